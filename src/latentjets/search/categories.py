"""The events around one guess, sorted by how near their masses are and how clear their prongs."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr, ndtri

from latentjets.arrays import Floats, Ints
from latentjets.search.cells import REACH, Cells
from latentjets.search.events import Dijets
from latentjets.search.guesses import CENTRAL, MASS_REACH, MASSES, Guess
from latentjets.search.prongs import Prongs, prong_scores
from latentjets.search.swamping import Bump

# The edges between rings of mass, in the height of the jets' peaks; the last ring is the nearest.
RINGS = np.array([0.01, 0.08, 0.25, 0.55])
# The edges between grades of score, which is standard normal for QCD.
GRADES = -ndtri([0.4, 0.15, 0.05, 0.015, 0.004])
# Edges in ln m/pT.
_ANGLES = np.linspace(-5, 1, 241)


def grade_shares(shift: float) -> Floats:
    """How scores with this mean fill the grades."""
    return np.diff(ndtr(np.r_[-np.inf, GRADES, np.inf] - shift))


class Data(NamedTuple):
    """What every test reads.

    Attributes:
        correlation: That of the two jets' scores, by their prongs.
        falling: How the density of all jets falls along _ANGLES.
    """

    events: Dijets
    cells: Cells
    prongs: dict[int, Prongs]
    correlation: dict[tuple[int, ...], float]
    falling: Floats

    @classmethod
    def of(cls, events: Dijets, cells: Cells) -> Data:
        """Score the jets. Pile-up and flavour tie the scores of an event's two jets together."""
        prongs, both = prong_scores(events, MASSES[0]), events.mass[1] >= MASSES[0]
        correlation: dict[tuple[int, ...], float] = {
            (first, second): heavy.score[0, both] @ light.score[1, both] / (both.sum() + 100)
            for (first, heavy), (second, light) in product(prongs.items(), repeat=2)
        }
        angles = np.log(np.maximum(events.mass, 1) / events.pt)
        density = gaussian_filter1d(np.histogram(angles, _ANGLES)[0] + 0.1, 2)
        # Where it rises, that may be a trigger on the mass, which does not move with pT.
        return cls(events, cells, prongs, correlation, np.maximum.accumulate(density[::-1])[::-1])

    def candidates(self, suits: np.ndarray, jets: int) -> tuple[Ints, Ints]:
        """The sides and events in which both jets suit a guess at two, or either a guess at one."""
        suits = suits & (self.cells.counts != 0)
        if jets == 2:
            return np.array([[0], [1]]), np.flatnonzero(suits[0] & suits[1])
        side, events = np.nonzero(suits)
        return side[None], events

    def score(self, guess: Guess, sides: Ints, events: Ints) -> tuple[Floats, float]:
        """The joint score of some jets, and its mean for the signal. `sides` has a row a jet."""
        mjj = np.exp(self.cells.log_mjj[guess.centre])
        own = [self.prongs[n] for n in guess.prongs]
        shifts = np.array(
            [p.shift * jet.clarity(mjj) for p, jet in zip(own, guess.jets, strict=True)]
        )
        scores = [p.score[side, events] for p, side in zip(own, sides, strict=True)]
        width = np.sqrt(shifts @ shifts + 2 * self.correlation.get(guess.prongs, 0) * shifts.prod())
        return shifts @ scores / width, float(shifts @ shifts / width)


class Categories(NamedTuple):
    """The counts around a guess, with the axes (dijet mass, gap, ring, grade).

    Attributes:
        bins: The bins of dijet mass that they span.
        qcd: How QCD would fill the rings of each cell, if it depended only on m/pT.
        signal: How the guess's signal would fill each ring and grade.
        places: The flat index among the counts of each of the `events`, with its jets' `sides`.
    """

    counts: Floats
    bins: slice
    qcd: Floats
    signal: Floats
    places: Ints
    events: Ints
    sides: Ints

    @classmethod
    def of(cls, data: Data, guess: Guess) -> Categories:
        """Count them."""
        cells, mass, groomed = data.cells, data.events.mass, data.events.groomed
        bins = slice(max(guess.centre - REACH, 0), min(guess.centre + REACH + 1, len(cells.unit)))
        centres = np.array([[jet.mass] for jet in guess.jets])
        near = (centres * np.exp(-MASS_REACH) < mass) & (mass < centres * np.exp(MASS_REACH))
        near &= (bins.start <= cells.mjj) & (cells.mjj < bins.stop)
        sides, events = data.candidates(near, len(centres))
        ring = RINGS.searchsorted(guess.height(mass[sides, events], groomed))
        score, shift = data.score(guess, sides, events)
        shape = (bins.stop - bins.start, len(CENTRAL), len(RINGS) + 1, len(GRADES) + 1)
        indices = (
            cells.mjj[events] - bins.start,
            cells.gap[events],
            ring,
            GRADES.searchsorted(score),
        )
        places = np.ravel_multi_index(indices, shape)
        counts = np.bincount(places, cells.counts[events], np.prod(shape)).reshape(shape)

        cell, log_pt = places // np.prod(shape[2:]), np.log(data.events.pt[sides, events])
        sums = [np.bincount(cell, x, np.prod(shape[:2])) for x in (None, *log_pt)]
        qcd, peak = _ring_shares(data, guess, np.array(sums[1:]) / np.maximum(sums[0], 1))
        signal = np.outer(peak, grade_shares(shift))
        return cls(
            np.maximum(counts, 0), bins, qcd.reshape(shape[:3]), signal, places, events, sides
        )

    def own_bump(self, cells: Cells) -> Bump | None:
        """The bump in the dijet spectrum, if it is these events that make it."""
        central = self.counts[:, :2].sum(axis=(1, 2, 3)) * cells.unit[self.bins]
        made = cells.bump and cells.bump.is_made_of(central, cells.spectrum, self.bins)
        return cells.bump if made else None


def _ring_shares(data: Data, guess: Guess, log_pt: Floats) -> tuple[Floats, Floats]:
    """QCD's shares of the rings at each jet's `log_pt` in each cell, and the signal's."""
    steps = np.linspace(-MASS_REACH, MASS_REACH, 49 if len(guess.jets) == 2 else 401)
    log_masses = np.log([[jet.mass] for jet in guess.jets]) + steps
    grid = np.exp(np.meshgrid(*log_masses, indexing="ij"))
    heights = guess.height(grid, data.events.groomed)
    rings = np.eye(len(RINGS) + 1)[RINGS.searchsorted(heights)] * (grid[0] >= grid[-1])[..., None]
    angles = log_masses[:, None] - log_pt[..., None]
    first, *second = np.interp(angles, (_ANGLES[1:] + _ANGLES[:-1]) / 2, data.falling)
    qcd = np.tensordot(first, rings, 1)
    for density in second:
        qcd = (density[:, None] @ qcd)[:, 0]
    peak = np.tensordot(heights, rings, heights.ndim)
    return qcd / qcd.sum(axis=1, keepdims=True) + 1e-4, peak / peak.sum()
