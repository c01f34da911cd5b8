"""The log densities, in ln m, of which a spectrum is made. Each runs on NumPy and on PyTorch."""

import math

from latentjets.arrays import Array
from latentjets.mixtures.spectrum import TYPICAL_PT, Cells
from latentjets.stats.line_shapes import RESOLUTION, log_sigmoid, log_student_t

# Particles within R = 0.8 of a jet's axis can hardly make a larger mass than this share of its pT.
MAX_MASS_OVER_PT = 0.45
# The unit of the continuum's polynomial, in ln m.
_POLYNOMIAL_UNIT = 0.4
# The distance from a peak, in ln m, at which a tail's `share` applies.
_TAIL_PIVOT = 0.25


def log_factor(cells: Cells, rate: Array) -> Array:
    """A factor that has no form but that of its terms."""
    return rate


def log_containment(cells: Cells, edge: Array, softness: Array, cutoff: Array) -> Array:
    """The probability that a jet of this pT can hold this mass.

    It falls as a logistic step around the `edge`, and ever faster beyond it, as `cutoff` says.
    """
    headroom = math.log(MAX_MASS_OVER_PT) + edge + cells.log_pt - cells.log_mass
    step = log_sigmoid(cells.xp, headroom / (0.06 * cells.xp.exp(softness)))
    return step - cells.xp.exp(cutoff) * step**2


def log_threshold(cells: Cells, edge: Array, softness: Array, *, mass: float) -> Array:
    """A turn-on at an `edge` in ln m from `mass`, at which it is 1."""
    width = RESOLUTION * cells.xp.exp(softness)
    step = log_sigmoid(cells.xp, (cells.log_mass - math.log(mass) - edge) / width)
    return step - log_sigmoid(cells.xp, -edge / width)


def _evaluate_cubic(x: Array, slope: Array, bend: Array, twist: Array) -> Array:
    x = x / _POLYNOMIAL_UNIT
    return (slope + (bend + twist * x) * x) * x


def log_continuum(cells: Cells, slope: Array, bend: Array, twist: Array, *, mass: float) -> Array:
    """QCD, as a cubic in ρ = ln(m/pT). It is 1 at `mass`."""
    origin = math.log(TYPICAL_PT) - cells.log_pt
    rho = cells.log_mass - math.log(mass) + origin
    return _evaluate_cubic(rho, slope, bend, twist) - _evaluate_cubic(origin, slope, bend, twist)


def log_peak(
    cells: Cells,
    rate: Array,
    position: Array,
    width: Array,
    skew: Array = 0.0,
    low_tail: Array = 1.5,
    high_tail: Array = 1.5,
    *,
    mass: float,
) -> Array:
    """A particle of about this `mass`, all of whose decay is in the jet."""
    x = cells.log_mass - math.log(mass) - position
    return rate + log_student_t(cells.xp, x, width, skew, low_tail, high_tail)


def log_companion(
    cells: Cells,
    share: Array,
    rate: Array,
    position: Array,
    width: Array,
    shift: Array = 0.0,
    broadening: Array = 0.0,
    **line_shape: Array,
) -> Array:
    """A peak whose size is a `share` of another one's `rate`. `line_shape` goes to `log_peak`."""
    return log_peak(cells, rate + share, position + shift, width + broadening, **line_shape)


def log_polynomial(
    cells: Cells,
    rate: Array,
    slope: Array,
    bend: Array,
    twist: Array = 0.0,
    share: Array = 0.0,
    *,
    mass: float,
) -> Array:
    """A cubic in ln m, whose size at `mass` is a `share` of a `rate`."""
    return rate + share + _evaluate_cubic(cells.log_mass - math.log(mass), slope, bend, twist)


def log_branching(cells: Cells, odds: Array, *, sign: int) -> Array:
    """The share of one branch (`sign` +1) with these log `odds`, or of the other (-1)."""
    return log_sigmoid(cells.xp, sign * odds)


def log_tail(
    cells: Cells,
    share: Array,
    slope: Array,
    rate: Array,
    position: Array,
    width: Array,
    *,
    mass: float,
    side: int,
) -> Array:
    """Jets of a peak that lost mass (`side` -1) or gained some (+1). It sets in over the peak."""
    xp, x = cells.xp, side * (cells.log_mass - math.log(mass) - position)
    softness = 0.6 * RESOLUTION * xp.exp(width)
    onset = log_sigmoid(xp, x / softness)
    distance = x - softness * onset - _TAIL_PIVOT
    return rate + share + onset - xp.exp(slope) * distance


def log_shoulder(
    cells: Cells,
    share: Array,
    rise: Array,
    edge: Array,
    softness: Array,
    halo: Array,
    rate: Array,
    position: Array,
    *,
    mass: float,
) -> Array:
    """Part of a decay: it rises to an edge below the peak, and radiation leaves a halo beyond."""
    xp, x = cells.xp, cells.log_mass - math.log(mass) - position - edge
    decay = rise * x + log_sigmoid(xp, -x / (0.1 * xp.exp(softness)))
    return rate + share + xp.logaddexp(decay, halo)
