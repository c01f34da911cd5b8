"""Categories of a score, such as a b-tag, and each kind of jet's probability to fall in them.

The categories are the leaves of a tree of cuts. A kind's probabilities add up to 1, so the
categories add up to the inclusive spectrum, and no score can make a peak in it however it sculpts
the jets that pass. Nothing is assumed about a score's direction or efficiency.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from latentjets.arrays import Array, Floats, Ints, Mask
from latentjets.mixtures.spectrum import Cells
from latentjets.stats.likelihood import Component
from latentjets.stats.line_shapes import log_sigmoid
from latentjets.stats.parameters import Prior
from latentjets.stats.weighted import compute_quantiles

# For each number of discriminants, the ranks at which each one's categories end.
CATEGORY_RANKS = {1: (0.06, 0.25, 0.75, 0.94), 2: (0.12, 0.88), 3: (0.5,)}
MAX_DISCRIMINANTS = max(CATEGORY_RANKS)
SOURCE = "discriminant"

# A common factor: the more a score follows the prongs, the more it favors the particle among jets
# with equal prongs.
_TAGGING = "factor_tagging"

# The log odds that QCD passes a cut. Whatever varies in the data and has no term here would be
# taken for a gap between the kinds of jet, so there are many, and each learns its width.
ODDS_PRIORS = {
    "odds": Prior(0, 3, "A cut may be loose or tight"),
    "odds:pt": Prior(0, 1, "It may follow pT"),
    "odds:mass": Prior(0, 1, "It may follow the mass"),
    "odds:mass:pt": Prior(0, 0.2, "That trend may change with pT"),
    "odds:slice": Prior(0, 0.2, "It may be a cut on the sliced ratio itself", 2.0),
    "odds:pt_bin": Prior(0, 0.1, "A bin of pT may leave the trend", 1.5),
    "odds:tau_smooth:pt": Prior(0, 0.1, "The trends with the prongs and pT may interact", 1.5),
    "odds:mass:tau_smooth": Prior(0, 0.05, "So may those with the prongs and the mass", 1.5),
    "odds:mass_smooth": Prior(0, 0.1, "The trend with the mass need not be even", 1.5),
    "odds:rho_smooth": Prior(0, 0.05, "Substructure follows m/pT", 1.5),
    "odds:rho_smooth:tau": Prior(0, 0.05, "It does so differently for clear prongs", 1.5),
    "odds:mass_narrow": Prior(0, 0.05, "A tagger may favor the peak's own mass", 2.0),
    "odds:mass_narrow:tau": Prior(0, 0.03, "It may do so most for clear prongs", 2.0),
}
# What every cut adds to them, for each unit of the score's normal quantile.
TREND_PRIORS = {
    "trend:tau": Prior(0, 0.6, "A score may follow the prongs", loadings={_TAGGING: -2.0}),
    "trend:mass": Prior(0, 0.2, "It may be nearly a function of the mass", 1.5),
    "trend:mass:mass": Prior(0, 0.05, "That function may bend", 1.5),
    "trend:mass:tau": Prior(0, 0.1, "It may change with the prongs", 1.5),
    "trend:slice:pt_bin": Prior(0, 0.03, "A stratum may leave the trends", 1.5),
    "trend:mass_bin": Prior(0, 0.01, "A tagger may cut on the mass itself", 2.0),
    "trend:mass_smooth:pt": Prior(0, 0.03, "The masses that it favors may move with pT", 1.5),
    "trend:mass_smooth:tau_smooth": Prior(0, 0.03, "It trades the mass against the prongs", 1.5),
    "trend:mass:tau_smooth:pt": Prior(0, 0.02, "QCD's mix of quarks and gluons changes", 1.5),
}
# What the counted particle adds, in the same unit.
GAP_PRIORS = {
    "gap": Prior(0, 0.3, "Its score may be higher or lower", 1.0, loadings={_TAGGING: 0.5}),
    "gap:tau": Prior(0, 0.15, "The gap may change with the prongs"),
    "gap:pt": Prior(0, 0.08, "It may change with pT"),
    "gap:mass": Prior(0, 0.15, "It may change with the mass"),
}
CUT_PRIORS = {"offset": Prior(0, 0.3, "One cut may leave the trend of the others")}
# What each other kind of jet adds to `OTHER_KIND_SHARE` of that gap.
OTHER_KIND_PRIORS = {
    "offset": Prior(0, 0.3, "Part of a decay lies between the whole and QCD"),
    "offset:tau": Prior(0, 0.15, "Where it lies may change with the prongs"),
    "offset:pt": Prior(0, 0.07, "It may change with pT"),
    "offset:mass": Prior(0, 0.2, "It may change with the mass"),
}
OTHER_KIND_SHARE = 0.5


class Cut(NamedTuple):
    """One node of a discriminant's tree.

    Attributes:
        sides: For each category: 1 if it passes, -1 if it fails, and 0 if it is in another branch.
        contrast: The mean normal quantile of the passing jets' scores, less that of the failing.
    """

    sides: Floats
    contrast: float


class Categories(NamedTuple):
    """The joint categories of some discriminants.

    Attributes:
        indices: The category of each jet.
        levels: For each discriminant (row), its own category in each joint one (column).
        trees: The cuts of each discriminant.
    """

    indices: Ints
    levels: Ints
    trees: list[list[Cut]]

    @property
    def axes(self) -> dict[str, Floats]:
        """For each discriminant, the axis that has each of its categories on its own."""
        return {f"category{n}": np.eye(row.max() + 1)[row] for n, row in enumerate(self.levels)}


def bin_score(score: Floats, weights: Floats, in_window: Mask, count: int) -> Ints:
    """Each jet's category of a `score`, one of `count` scores. NaN is lower than any value."""
    score = np.nan_to_num(score, nan=-np.inf, posinf=np.inf, neginf=-np.inf)
    values, sizes = score[in_window], np.abs(weights[in_window])
    ranks = CATEGORY_RANKS[count]
    categories = np.zeros(len(score), dtype=np.int64)
    for rank, edge in zip(ranks, compute_quantiles(values, ranks, sizes), strict=True):
        # Ties stay together, on the side that leaves the cut nearer to its rank.
        shares = [sizes @ below / sizes.sum() for below in (values < edge, values <= edge)]
        distances = np.abs(ndtri(shares) - ndtri(rank))
        categories += score >= edge if distances[0] < distances[1] else score > edge
    occupied = np.flatnonzero(np.bincount(categories[in_window]))
    return np.searchsorted(occupied[1:], categories, side="right")


def combine_categories(columns: Sequence[Ints], weights: Floats) -> Categories:
    """The joint categories, from each discriminant's category of each jet."""
    sizes = [int(column.max()) + 1 for column in columns]
    levels = np.indices(sizes).reshape(len(sizes), int(np.prod(sizes)))
    indices = np.ravel_multi_index(tuple(columns), sizes) if columns else np.zeros(1, np.int64)
    totals = (np.bincount(column, np.abs(weights)) for column in columns)
    return Categories(
        np.asarray(indices), levels, list(map(_build_tree, levels, totals, strict=True))
    )


def _build_tree(levels: Ints, totals: Floats) -> list[Cut]:
    """Cuts that halve the categories until each stands alone."""
    densities = np.exp(-(ndtri(np.r_[0, totals.cumsum()] / totals.cumsum()[-1]) ** 2) / 2)
    moments = -np.diff(densities) / np.sqrt(2 * np.pi) * totals.sum()

    def split(start: int, stop: int) -> list[Cut]:
        if stop - start < 2:
            return []
        edge = (start + stop + 1) // 2
        failing, passing = slice(start, edge), slice(edge, stop)
        low, high = (moments[side].sum() / totals[side].sum() for side in (failing, passing))
        sides = np.zeros(len(totals))
        sides[failing], sides[passing] = -1, 1
        return [Cut(sides[levels], high - low), *split(start, edge), *split(edge, stop)]

    return split(0, len(totals))


def log_efficiency(
    cells: Cells,
    odds: Array,
    trend: Array,
    gap: Array = 0.0,
    offset: Array = 0.0,
    *,
    share: float,
    cut: Cut,
) -> Array:
    """The log of the probability to pass a `cut`, or in a failing category to fail it."""
    log_odds = odds + cut.contrast * (trend + share * gap) + offset
    applies, fails = (cells.xp.asarray(1.0 * x[:, None]) for x in (cut.sides != 0, cut.sides < 0))
    return applies * log_sigmoid(cells.xp, log_odds) - fails * log_odds


def build_efficiencies(
    categories: Categories, kinds: Sequence[str], particle: str
) -> list[Component]:
    """For each cut, a factor on each of the `kinds` of jet."""
    factors = []
    for number, tree in enumerate(categories.trees):
        correlations = {
            f"odds:category{earlier}": Prior(0, 1, "Two scores may be correlated", 1.0)
            for earlier in range(number)
        }
        for node, cut in enumerate(tree):
            first, name = (f"{SOURCE}{number}_cut{index}" for index in (0, node))
            odds = {"odds": f"{name}_continuum.odds", "trend": f"{first}_continuum.trend"}
            gap = {"gap": f"{first}_{particle}.gap"}
            for kind in kinds:
                if kind == "continuum":
                    priors, borrows = (
                        ODDS_PRIORS | correlations | ({} if node else TREND_PRIORS),
                        odds,
                    )
                elif kind == particle:
                    priors, borrows = (CUT_PRIORS | ({} if node else GAP_PRIORS)), odds | gap
                else:
                    priors = {} if node else OTHER_KIND_PRIORS
                    borrows = odds | gap | {"offset": f"{first}_{kind}.offset"}
                shape = partial(
                    log_efficiency, share=1.0 if kind == particle else OTHER_KIND_SHARE, cut=cut
                )
                factors.append(
                    Component(f"{name}_{kind}", shape, priors, borrows, None, (kind,), SOURCE)
                )
    return factors
