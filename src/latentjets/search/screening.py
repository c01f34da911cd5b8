"""A quick count for every guess. It picks those that are worth a test, and it sets the limits.

It counts the central events in a box around each guess, by grade, and predicts them from the same
box at the neighbouring dijet masses.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammainccinv

from latentjets.arrays import Floats, Ints
from latentjets.search.categories import GRADES, Data, grade_shares
from latentjets.search.cells import REACH
from latentjets.search.guesses import LIGHTEST, MASSES, PT_OVER_MJJ, TYPICAL_ANGLE, Guess, Jet

# The box reaches this many bins to each side in every mass, and the wide box so many in a jet's.
BOX, _WIDE = 2, 7
# The limits assume a signal that is less clear than ours are: the share of its jets in the box, by
# their prongs; the share at its dijet mass and central; and the factor on its mean score.
_IN_BOX, _AT_THE_MASS, _CLARITY = {2: 0.55, 3: 0.4, 4: 0.5}, 0.45, 0.7
_QCD_GRADES = grade_shares(0.0)


def heaviest(data: Data, centres: Ints) -> Floats:
    """The largest mass that a jet can hold, at each dijet mass."""
    widest = np.quantile(data.events.mass[0] / data.events.pt[0], 0.997)
    return np.asarray(widest * PT_OVER_MJJ * np.exp(data.cells.log_mjj[centres]))


class Screen(NamedTuple):
    """Every guess with the same `prongs`.

    Attributes:
        masses: For each guess at the jets, each one's place in MASSES.
        centres: The bins of dijet mass.
        possible: Whether jets of each dijet mass can hold each guess.
        observed: The counts, with the axes (guess, centre, grade).
        expected: What the sidebands predict for them.
        shift: The signal's mean score.
    """

    prongs: tuple[int, ...]
    masses: Ints
    centres: Ints
    possible: np.ndarray
    observed: Floats
    expected: Floats
    shift: float

    @classmethod
    def of(cls, data: Data, prongs: tuple[int, ...], centres: Ints, most: Floats) -> Screen:
        """Count them. `most` is the heaviest jet at each centre."""
        most = np.minimum(most, MASSES[-_WIDE - 1])
        tried = np.arange(MASSES.searchsorted(LIGHTEST), MASSES.searchsorted(most.max(), "right"))
        every = product(tried, repeat=len(prongs))
        masses = np.array([m for m in every if m[0] >= m[-1]], dtype=int).reshape(-1, len(prongs))
        mass = TYPICAL_ANGLE * PT_OVER_MJJ * np.exp(data.cells.log_mjj[centres[0]])
        typical = Guess(centres[0], tuple(Jet(mass, n) for n in prongs))
        below, shift = _cumulative(data, typical, tried.max(initial=0) + _WIDE)
        box = _within(below, masses - BOX, masses + BOX)
        wide = _within(below.sum(axis=-1), np.maximum(masses - _WIDE, 0), masses + _WIDE)
        found = _predicted(np.maximum(box, 0), np.maximum(wide - box.sum(axis=2), 0), centres)
        return cls(prongs, masses, centres, MASSES[masses[:, :1]] <= most, *found, shift)

    def guess(self, row: int, column: int) -> Guess:
        """One of them."""
        jets = map(Jet, MASSES[self.masses[row]].tolist(), self.prongs, strict=True)
        return Guess(int(self.centres[column]), tuple(jets))

    def promise(self) -> Floats:
        """Roughly the log likelihood ratio that a test would find."""
        shares = grade_shares(self.shift).astype(np.float32)
        excess = self.observed - self.expected
        signal = np.maximum(excess @ np.ones_like(shares), 1)[..., None] * shares
        for _ in range(2):
            weights = shares / (self.expected + signal)
            size = np.einsum("...k,...k", weights, excess) / (weights @ shares)
            signal = np.maximum(size, 0)[..., None] * shares
        gains = self.observed * np.log1p(signal / self.expected) - signal
        return np.where(self.possible, gains @ np.ones_like(shares), -np.inf)

    def limits(self, rows: np.ndarray | slice = slice(None)) -> Floats:
        """At each centre, the largest of some guesses' 95% upper limits on the signal's counts."""
        clear = (np.arange(len(_QCD_GRADES)) >= 2).astype(np.float32)
        observed, expected = (x[rows] @ clear for x in (self.observed, self.expected))
        # The exact limit is slow, so it is taken only for the guess with the largest rough one.
        rough = np.maximum(observed - expected, 0) + 2 * np.sqrt(observed + 1)
        worst = rough.argmax(axis=0), np.arange(len(self.centres))
        observed, expected = observed[worst].astype(float), expected[worst].astype(float)
        # With a flat prior on the signal, a downward fluctuation cannot exclude too much.
        chance = np.maximum(gammaincc(observed + 1, expected), 1e-100)
        most = np.maximum(gammainccinv(observed + 1, 0.05 * chance) - expected, 3)
        efficiency = grade_shares(_CLARITY * self.shift) @ clear * _AT_THE_MASS
        return np.asarray(most / (efficiency * np.prod([_IN_BOX[n] for n in self.prongs])))


def _cumulative(data: Data, guess: Guess, bins: int) -> tuple[Floats, float]:
    """The central events below each mass of each jet, by dijet mass and grade."""
    cells, jets = data.cells, len(guess.jets)
    usable = (MASSES[0] <= data.events.mass) & (data.events.mass < MASSES[bins]) & (cells.gap < 2)
    sides, events = data.candidates(usable, jets)
    score, shift = data.score(guess, sides, events)
    mass = MASSES.searchsorted(data.events.mass[sides, events], side="right")
    shape = (*(bins + 1,) * jets, len(cells.unit), len(_QCD_GRADES))
    flat = np.ravel_multi_index((*mass, cells.mjj[events], GRADES.searchsorted(score)), shape)
    below = np.bincount(flat, cells.counts[events], np.prod(shape)).reshape(shape)
    for axis in range(jets):
        np.cumsum(below, axis, out=below)
    return np.asarray(below, dtype=np.float64), shift


def _within(below: Floats, lows: Ints, highs: Ints) -> Floats:
    """The sums over some boxes, from the cumulative sums at their corners."""
    corners = product((0, 1), repeat=lows.shape[1])
    terms = ((-1) ** sum(c) * below[tuple(np.where(c, lows, highs).T)] for c in corners)
    return np.asarray(sum(terms), dtype=np.float32)


def _predicted(box: Floats, beside: Floats, centres: Ints) -> tuple[Floats, Floats]:
    """The counts in the `box` at each centre, and those that the events `beside` it imply."""
    distance = (np.arange(box.shape[1]) - centres[:, None]).astype(np.float32)
    on = (np.abs(distance) <= BOX).astype(np.float32)
    off = (np.abs(distance) <= REACH) - on
    # A straight line through the sidebands' ratio of the two, held flat where they are thin.
    total, first, second = ((beside + 1e-3) @ (off * distance**n).T for n in range(3))
    level, lever = (box.sum(axis=2) @ (off * distance**n).T for n in range(2))
    second = second * (1 + 30 / (level + 1)) + 1e-3
    ratio = ((level + 0.5) * second - lever * first) / ((total + 4) * second - first**2)
    ratio = np.maximum(ratio, 0.3 * (level + 0.5) / (total + 4))
    qcd = _QCD_GRADES.astype(np.float32)
    grades = qcd * (off @ box + 10) / (level[..., None] * qcd + 10)
    return on @ box, (ratio * (beside @ on.T + 1))[..., None] * grades
