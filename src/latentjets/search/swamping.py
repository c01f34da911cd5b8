"""A signal so large that it shows in the dijet spectrum itself.

Such a signal fills its own sidebands, so the tests and the quick counts see too little of it. A
trigger can make a bump too, so this one is never evidence: it only places and sizes an excess.
"""

from typing import NamedTuple

import numpy as np

from latentjets.arrays import Floats, Ints

# The bump is counted in these bins around its centre. The sidebands start at these and end at that.
_PEAK, _GAP, _REACH = (-3, 2), (-6, 4), 12
# Of a signal's surplus, half or more has jets near its guess. Of a trigger's, a tenth at most.
_OWN = 0.3
# It must hold this many standard deviations, and this share of the smooth spectrum under it.
_CLEAR, _LARGE = 4.0, 0.12
# A turn-on rounds the spectrum for this many bins, so that a bump there must be larger.
_ROUNDED, _LARGE_IF_ROUNDED = 9, 0.3
# The share of a resonance's events that the surplus holds: as a rule, and at least.
_TYPICAL, _LEAST = 0.5, 0.2


class Bump(NamedTuple):
    """A surplus of central events over a smooth spectrum.

    Attributes:
        centre: Its bin of dijet mass.
        surplus: Its weight, in the bins of the peak.
        clarity: The same in standard deviations.
        smooth_share: The share of each bin of dijet mass that is not the bump.
    """

    centre: int
    surplus: float
    clarity: float
    smooth_share: Floats

    @property
    def events(self) -> float:
        """The weight of a resonance that would make it."""
        return self.surplus / _TYPICAL

    def is_made_of(self, some: Floats, spectrum: Floats, bins: slice) -> bool:
        """Whether `some` of the `spectrum`'s events, in these `bins`, make much of the surplus."""
        peak, every = _in_peak(np.arange(bins.start, bins.stop) - self.centre), spectrum[bins]
        usual = some[~peak].sum() / (every[~peak].sum() + 1e-300)
        return bool((some - usual * every)[peak].sum() > _OWN * self.surplus)

    def limits(self, centres: Ints) -> Floats:
        """The weight that it leaves possible for a resonance at each of the `centres`."""
        return np.where(np.abs(centres - self.centre) < _GAP[1], self.surplus / _LEAST, 0.0)


def largest_bump(spectrum: Floats, unit: Floats, summit: int, centres: Ints) -> Bump | None:
    """The clearest large bump at one of the `centres`, if there is one."""
    bumps = [bump for centre in centres if (bump := _bump(spectrum, unit, summit, centre))]
    return max(bumps, key=lambda bump: bump.clarity, default=None)


def _in_peak(distance: Ints) -> np.ndarray:
    return (_PEAK[0] <= distance) & (distance <= _PEAK[1])


def _bump(spectrum: Floats, unit: Floats, summit: int, centre: int) -> Bump | None:
    distance = np.arange(len(spectrum)) - centre
    peak = _in_peak(distance)
    first = max(min(summit + 3 - centre, _PEAK[0] - 1), -_REACH)
    gap = (max(_GAP[0], first) < distance) & (distance < _GAP[1])
    beside = (first <= distance) & (distance <= _REACH) & ~gap & (spectrum > 0)
    if beside.sum() < 6:
        return None
    precision = np.sqrt(spectrum[beside] / unit[beside])
    curve, covariance = np.polyfit(
        distance[beside], np.log(spectrum[beside]), 2, w=precision, cov="unscaled"
    )
    smooth = np.exp(np.polyval(curve, distance.clip(-_REACH, _REACH)))
    slopes = smooth[peak] @ np.vander(distance[peak], 3)
    surplus = (spectrum - smooth)[peak].sum()
    clarity = surplus / np.sqrt(smooth[peak] @ unit[peak] + slopes @ covariance @ slopes)
    large = _LARGE_IF_ROUNDED if centre < summit + _ROUNDED else _LARGE
    if clarity < _CLEAR or surplus < large * smooth[peak].sum():
        return None
    share = np.where(gap, smooth / np.maximum(spectrum, smooth), 1.0)
    return Bump(int(centre), float(surplus), float(clarity), share)
