"""Line shapes, as log densities up to a constant. `xp` is NumPy or PyTorch."""

from latentjets.arrays import Array, ArrayModule

# The relative resolution to which the log width of a peak refers.
RESOLUTION = 0.08
# Without a least power, a tail could be a second continuum.
MIN_TAIL_POWER = 0.5


def log_sigmoid(xp: ArrayModule, x: Array) -> Array:
    """The log of a smooth step, from 0 at negative `x` to 1 at positive `x`."""
    size = xp.abs(x)
    return (x - size) / 2 - xp.log1p(xp.exp(-size))


def log_student_t(
    xp: ArrayModule, x: Array, width: Array, skew: Array, low_tail: Array, high_tail: Array
) -> Array:
    """A Student-t peak at x = 0, with a width and a tail of its own on each side.

    The `width` is the log of the scale over `RESOLUTION`, and `skew` is added to it above the peak
    and subtracted below. Each tail is the log of the power with which the peak falls on that side.
    """
    scale = RESOLUTION * xp.exp(width + xp.sign(x) * skew)
    power = MIN_TAIL_POWER + xp.exp((x < 0) * low_tail + (x >= 0) * high_tail)
    return -width - power / 2 * xp.log1p((x / scale) ** 2 / power)
