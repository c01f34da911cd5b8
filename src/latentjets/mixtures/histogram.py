"""Jets counted in bins of pT, slices of a ratio of τN, and bins of mass.

The number of bins does not depend on the number of jets, so no result jumps as a sample grows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from latentjets.arrays import Floats, Ints, Mask
from latentjets.stats.weighted import compute_quantiles

type Columns = Mapping[str, Floats]

# The ranks at which the slices end. They are thin where a rare signal lies.
SLICE_RANKS = (0.007, 0.02, 0.055, 0.13, 0.28, 0.5, 0.72, 0.9)
# The widths of the bins in ln m and in ln pT, beside a resolution of about 0.08.
MASS_STEP, PT_STEP = 0.035, 0.1
MAX_PT_BINS = 10
# The outer bins of pT are open, and hold at least this share of the jets.
_PT_TAIL = 0.02
# Only a cut leaves this many times more jets in one bin than in all those beyond it.
_MAX_DENSITY_DROP = 8
# The unit of the coordinate `tau`, in standard deviations of one class.
TAU_UNIT = 2.0
# The τ3/τ2 that is about 0 in that coordinate, and the difference in it that is about 1.
_TYPICAL_TAU32, _TAU32_UNIT = 0.6, 0.3


@dataclass(frozen=True)
class Histogram:
    """Sums of weights, and of their squares, with the dimensions (pT, τ, mass).

    Attributes:
        mass_edges: In GeV.
        tau_edges: The inner edges of the slices, so that the outer ones have no end.
        pt_edges: Likewise, in GeV.
        taus: Each slice's coordinate on the axis `tau`; see `standardize`.
        pts: The geometric mean of pT in each bin; empty if the jets had none.
        ratio: The ratio of τN that is sliced.
    """

    mass_edges: np.ndarray
    tau_edges: np.ndarray
    pt_edges: np.ndarray
    taus: np.ndarray
    pts: np.ndarray
    counts: np.ndarray
    variances: np.ndarray
    ratio: str = "tau32"

    @classmethod
    def from_jets(
        cls,
        jets: Columns,
        weights: Floats,
        window: tuple[float, float],
        ratio: str = "tau32",
        required_pt_edges: Sequence[float] = (),
    ) -> Histogram:
        """Count jets by their columns `mass`, `ratio` and, if they have it, `pt`."""
        inside = (jets["mass"] >= window[0]) & (jets["mass"] <= window[1])
        tau_edges = compute_quantiles(jets[ratio][inside], SLICE_RANKS, weights[inside])
        empty = pt_edges = pts = np.zeros(0)
        if "pt" in jets:
            pt_edges, pts = _choose_pt_bins(jets["pt"], weights, required_pt_edges)
        mass_edges, taus = _choose_mass_edges(jets["mass"], window), np.zeros(len(tau_edges) + 1)
        bins = cls(mass_edges, tau_edges, pt_edges, taus, pts, empty, empty, ratio)
        return bins.refill(jets, weights)

    @classmethod
    def of_counts(cls, mass_edges: ArrayLike, counts: ArrayLike, tau32: float = 0.6) -> Histogram:
        """A published spectrum, which has only masses. `tau32` is its jets' typical τ3/τ2."""
        cells, empty = np.asarray(counts, dtype=np.float64)[None, None], np.zeros(0)
        taus = approximate_tau_coordinate(np.array([tau32]))
        return cls(np.asarray(mass_edges, float), empty, empty, taus, empty, cells, cells)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The number of bins along each dimension."""
        return len(self.pt_edges) + 1, len(self.tau_edges) + 1, len(self.mass_edges) - 1

    @property
    def centers(self) -> Floats:
        """The middle of each bin of mass."""
        return (self.mass_edges[1:] + self.mass_edges[:-1]) / 2

    def select_window(self, window: tuple[float, float]) -> Mask:
        """Which bins of mass lie in a range."""
        return (self.centers > window[0]) & (self.centers < window[1])

    def find_cells(self, jets: Columns) -> Ints:
        """The flat index of each jet's cell, or of the nearest one."""
        pt = np.searchsorted(self.pt_edges, jets["pt"], side="right") if len(self.pts) else 0
        tau = np.searchsorted(self.tau_edges, jets[self.ratio], side="right")
        mass = np.searchsorted(self.mass_edges[1:-1], jets["mass"], side="right")
        return (pt * self.shape[1] + tau) * self.shape[2] + mass

    def refill(self, jets: Columns, weights: Floats) -> Histogram:
        """The same bins with other jets in them."""
        return self.refill_by_category(jets, weights, np.zeros(1, dtype=np.int64), 1)[0]

    def refill_by_category(
        self, jets: Columns, weights: Floats, categories: Ints, category_count: int
    ) -> list[Histogram]:
        """The same bins for each category of other jets."""
        size, mass = int(np.prod(self.shape)), jets["mass"]
        cells = categories * size + self.find_cells(jets)
        weights = weights * ((mass >= self.mass_edges[0]) & (mass <= self.mass_edges[-1]))
        sums = (
            np.bincount(cells, weights**power, category_count * size).reshape(-1, *self.shape)
            for power in (1, 2)
        )
        return [replace(self, counts=c, variances=v) for c, v in zip(*sums, strict=True)]

    def sum_over_pt(self) -> Histogram:
        """The same with one bin of pT."""
        counts, variances = (x.sum(axis=0, keepdims=True) for x in (self.counts, self.variances))
        empty = np.zeros(0)
        return replace(self, pt_edges=empty, pts=empty, counts=counts, variances=variances)


def approximate_tau_coordinate(tau32: Floats) -> Floats:
    """The coordinate `tau` for values of τ3/τ2 whose ranks are not known."""
    return (tau32 - _TYPICAL_TAU32) / _TAU32_UNIT


def standardize(
    histograms: Sequence[Histogram], window: tuple[float, float], share: float, separation: float
) -> list[Histogram]:
    """The categories of a sample, with each slice's coordinate `tau` set from its ranks alone.

    The coordinate is that in which the window's signal and background would be normal, with equal
    widths and with their means `separation` standard deviations apart (the binormal model of a ROC
    curve). It is the same for any rising map of the ratio, and nearly so for any `share` of signal.
    """
    first = histograms[0]
    if not len(first.tau_edges):
        return list(histograms)
    counts = sum(h.counts[..., first.select_window(window)].sum(axis=(0, 2)) for h in histograms)
    # Half a jet in each slice gives an empty one a finite coordinate.
    sizes = np.maximum(counts, 0) + sum(h.variances.sum() for h in histograms) / sum(
        2 * h.counts.sum() for h in histograms
    )
    ranks = (sizes.cumsum() - sizes / 2) / sizes.sum()
    latent = np.linspace(-6, 6, 1_201)
    cumulative = share * ndtr(latent + separation / 2) + (1 - share) * ndtr(latent - separation / 2)
    taus = np.interp(ranks, cumulative, latent) / TAU_UNIT
    return [replace(histogram, taus=taus) for histogram in histograms]


def _choose_pt_bins(
    pt: Floats, weights: Floats, required_edges: Sequence[float]
) -> tuple[Floats, Floats]:
    """Inner edges that are about evenly spaced in ln pT, and each bin's geometric mean."""
    log_pt, sizes = np.log(pt), np.abs(weights)
    low, high = compute_quantiles(log_pt, (_PT_TAIL, 1 - _PT_TAIL), sizes)
    step = max(PT_STEP, (high - low) / MAX_PT_BINS)
    edges = np.arange(low + step, high - step / 2, step)
    for edge in np.log(required_edges):
        edges = edges[np.abs(edges - edge) > step / 2]
    edges = np.sort([*np.exp(edges), *required_edges])
    totals = np.bincount(np.searchsorted(edges, pt, side="right"), sizes, len(edges) + 1)
    edges = edges[totals[1:] > 0]
    index = np.searchsorted(edges, pt, side="right")
    return edges, np.exp(np.bincount(index, sizes * log_pt) / np.bincount(index, sizes))


def _choose_mass_edges(mass: Floats, window: tuple[float, float]) -> Floats:
    """Bins that span the masses up to any cut on them, with the window's edges among theirs."""
    low, high = np.clip(find_cuts(mass), mass.min(), mass.max())
    limits = pairwise([low, *(edge for edge in window if low + 1 < edge < high - 1), high])
    pieces = [
        np.geomspace(start, stop, max(round(np.log(stop / start) / MASS_STEP), 1) + 1)
        for start, stop in limits
    ]
    return _align_with_grid(np.unique(np.concatenate(pieces)), mass)


def find_cuts(mass: Floats) -> Floats:
    """The lower and the upper cut on some masses, which a few may slip past; 0 and inf if none."""
    log_mass = np.sort(np.log(mass))
    return np.exp([-_find_upper_cut(-log_mass[::-1]), _find_upper_cut(log_mass)])


def _find_upper_cut(log_mass: Floats) -> float:
    rank = np.arange(len(log_mass))
    below = rank - np.searchsorted(log_mass, log_mass - MASS_STEP)
    above = len(log_mass) - rank
    drop = below / (above + 4) * (log_mass > log_mass[len(log_mass) // 2])
    return float(log_mass[drop.argmax()]) if drop.max() > _MAX_DENSITY_DROP else np.inf


def _align_with_grid(edges: Floats, mass: Floats) -> Floats:
    """Move each edge halfway between the rounded masses beside it, so that no bin is overfilled.

    The outermost rounded values are left out, since a cut may have taken part of their interval.
    """
    values, repeats = np.unique(mass, return_counts=True)
    if len(values) > len(mass) / 2 or len(values) < len(edges):
        return edges
    above = np.searchsorted(values, edges).clip(1, len(values) - 1)
    is_rounded = (repeats[above] > 1) & (repeats[above - 1] > 1)
    return np.unique(np.where(is_rounded, (values[above] + values[above - 1]) / 2, edges))
