"""The events in cells of dijet mass and of the gap in η."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from latentjets.arrays import Floats, Ints
from latentjets.search.events import Dijets
from latentjets.search.guesses import CENTRAL, GAP_EDGES, MJJ_STEP, mjj_peak
from latentjets.search.swamping import Bump, largest_bump

# The sidebands reach this many bins of dijet mass to each side.
REACH = 17
# The scan starts this many bins above the spectrum's summit, and needs these events beyond a mass.
_PAST_THE_SUMMIT, _FEWEST_ABOVE = 4, 30
# A summit with more of the events below it may be a large signal's.
_MOST_BELOW_SUMMIT = 0.4
# A bin with less than this share of what a bin on each side of it has is a hole.
_HOLE = 0.3


class Cells(NamedTuple):
    """Each event's place, and what the cells hold.

    Attributes:
        log_mjj: The middle of each bin of dijet mass.
        mjj: Each event's bin of it.
        gap: Each event's bin of the gap; the last holds those that are too wide to use.
        counts: What each event counts for, which is 1 unless it is weighted or unused.
        totals: The sum of the weights in each cell.
        unit: The weight that one count stands for, in each bin of dijet mass.
        bump: A large one in the dijet spectrum itself, if there is one.
    """

    log_mjj: Floats
    mjj: Ints
    gap: Ints
    counts: Floats
    totals: Floats
    unit: Floats
    bump: Bump | None = None

    @classmethod
    def of(cls, events: Dijets) -> Cells:
        """Bin them."""
        steps = np.floor(np.log(events.mjj) / MJJ_STEP).astype(np.int64)
        mjj, gap = steps - steps.min(), np.searchsorted(GAP_EDGES, events.gap)
        weights, bins = events.weights * (gap < len(GAP_EDGES)), mjj.max() + 1
        sums, squares = (np.bincount(mjj, weights**n, bins) for n in (1, 2))
        typical = np.where(sums > 0, squares / np.maximum(sums, 1e-300), np.inf)
        # No event may count for more than one, or a few heavy ones would pass for a peak.
        counts = np.clip(weights / typical[mjj], -1, 1)
        totals = np.transpose([np.bincount(mjj, weights * (gap == i), bins) for i in range(3)])
        unit = np.maximum(sums, 0) / np.maximum(np.bincount(mjj, counts, bins), 1e-9)
        log_mjj = (steps.min() + np.arange(bins) + 0.5) * MJJ_STEP
        cells = cls(log_mjj, mjj, gap, counts, np.maximum(totals, 0), unit)
        return cells._replace(bump=largest_bump(cells.spectrum, unit, cells.summit, cells.centres))

    @property
    def spectrum(self) -> Floats:
        """The central events in each bin of dijet mass."""
        return np.asarray(self.totals[:, :2].sum(axis=1))

    @property
    def summit(self) -> int:
        """The bin of dijet mass at which any turn-on ends."""
        spectrum = self.spectrum
        highest = gaussian_filter1d(spectrum, 1, mode="constant").argmax()
        latest = spectrum.cumsum().searchsorted(_MOST_BELOW_SUMMIT * spectrum.sum())
        return int(min(highest, latest))

    @property
    def centres(self) -> Ints:
        """The bins of dijet mass that are past any turn-on and have a sideband on each side."""
        bins = np.arange(len(self.unit))
        events = np.bincount(self.mjj, self.counts != 0)
        above = events.sum() - events.cumsum()
        beside_hole = maximum_filter1d(self.holes, 2 * _PAST_THE_SUMMIT + 1)
        past_turn_on = bins >= self.summit + _PAST_THE_SUMMIT
        return bins[past_turn_on & (above >= _FEWEST_ABOVE) & ~beside_hole]

    @property
    def holes(self) -> np.ndarray:
        """The bins of dijet mass whose central events were taken out, as blinding does."""
        events = np.bincount(self.mjj, self.counts * (self.gap < 2))
        return (self.spectrum < _HOLE * _rim(self.spectrum)) & (_rim(events) >= _FEWEST_ABOVE)

    def signal_odds(self, centre: int) -> Floats:
        """A resonance's odds against the background in each cell; 1 in its central one."""
        smooth = self.totals * self.bump.smooth_share[:, None] if self.bump else self.totals
        every = smooth + self.unit[:, None] + 1e-9 * self.totals.max()
        odds = mjj_peak(self.log_mjj - self.log_mjj[centre])[:, None] * CENTRAL / every
        return np.asarray(
            odds * (np.abs(np.arange(len(odds)) - centre) <= REACH)[:, None] / odds[centre, 0]
        )


def _rim(values: np.ndarray) -> Floats:
    """The lesser of the largest value below each bin and the largest above it."""
    return np.asarray(
        np.minimum(np.maximum.accumulate(values), np.maximum.accumulate(values[::-1])[::-1])
    )
