"""The default model: the rare theme is whatever an event's two jets have in common.

LDA's rare theme is often QCD's own variety, which lives within one jet. Here each jet's theme is
learned only from the *other* jet's tag, so only what ties the two jets together can enter it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit, xlogy

from latentjets.arrays import Floats, Ints
from latentjets.errors import InputError
from latentjets.physics.particles import kernel
from latentjets.topics.dijets import allowance_of
from latentjets.topics.fit import TopicFit
from latentjets.topics.pairs import Dijets
from latentjets.topics.selection import Selection
from latentjets.topics.words import Binning, Corpus

# How many bins on each axis make a cell of the first search, and how far themes are smoothed.
_CELL = {"lund": (2, 2), "mass": (3, 4)}
_SMOOTHING = {"lund": (1.0, 1.0), "mass": (0.6, 1.0)}
_TAGGED = 0.02
# A small sample tags more, up to this share, so that this many jets teach the theme.
_MOST_TAGGED, _TEACHERS = 0.2, 150
# Each grid's cell size and shift. A narrow resonance shows on a fine one, tops on a coarse one.
_GRIDS = ((1.0, 0.0), (1.0, 0.5), (1.5, 0.0), (2.0, 0.0), (2.0, 0.5))
_SEED_ALLOWANCE = 1.4
_NEARLY = 0.6
# Below this strength, which grid is the strongest is a matter of chance.
_STRONG = 3.0


def jet_scores(jets: Corpus, rates: Floats) -> Floats:
    """ln p(jet | theme) / p(jet | background), for each of the two kinds of jet.

    `rates` holds the background's and then the rare theme's mean count of each word in each kind.
    """
    background, rare = rates.reshape(2, 2, -1)
    return np.stack(
        [jets.sums(np.log(r / b)) - (r - b).sum() for b, r in zip(background, rare, strict=True)]
    )


def event_scores(scores: Floats) -> Floats:
    """The log likelihood ratio that an event has one jet of each kind, in either order."""
    first, second = scores
    return np.logaddexp(first[0::2] + second[1::2], first[1::2] + second[0::2]) - np.log(2)


def _log_likelihood_ratio(observed: Floats, chance: Floats, allowance: float) -> Floats:
    """The Poisson log likelihood ratio of an excess over chance."""
    observed, chance = np.maximum(observed, 0), allowance * np.maximum(chance, 0) + 0.5
    return np.where(observed > chance, xlogy(observed, observed / chance) - observed + chance, 0)


class SharedTheme:
    """What every fit to some of the same events shares."""

    def __init__(self, selection: Selection, binning: Binning) -> None:
        assert selection.dijets and selection.matched
        self.dijets, self.matched, self.binning = selection.dijets, selection.matched, binning

    def fit(self, weights: Floats) -> tuple[Floats, bool]:
        """The rates that `jet_scores` takes, and whether they are usable.

        The steps are fixed in number, so there is no optimum to miss. Events of weight 0 play no
        part.
        """
        fitted = _Fitted(self, weights)
        found = [fitted.grown(fitted.rates(fitted.seed(*grid))) for grid in _GRIDS]
        strengths = np.array([fitted.strength(rates) for rates in found])
        # Finer grids give sharper themes, so the finest that is nearly as strong as any is kept.
        best = found[np.argmax(strengths >= _NEARLY * strengths.max())]
        if strengths.max() < _STRONG:
            best = np.mean(found, axis=0)
        # A second round sharpens the theme. Later ones would drift toward QCD's own variety.
        best = fitted.grown(best)
        # The kind whose best jets are more often their event's heavier one goes first, as ℓ does.
        scores = jet_scores(self.dijets.jets, best)
        tagged = scores >= np.quantile(scores, 1 - _TAGGED / 4, axis=1)[:, None]
        first, second = (jets[0::2].sum() / max(jets.sum(), 1) for jets in tagged)
        rates = best.reshape(2, 2, -1)[:, :: 1 if first >= second else -1].reshape(2, -1)
        return rates, bool(np.isfinite(scores).all())


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SharedThemeFit(TopicFit):
    """A fit of the theme that an event's two jets share."""

    KIND = "shared theme"
    engine: str = "pairs"

    def is_sound(self) -> bool:
        """Whether there are two themes, over the words of two jets."""
        return super().is_sound() and len(self.themes) == 2 and self.binning.by_jet

    def _event_scores(self, selection: Selection) -> Floats:
        if not selection.dijets:
            raise InputError("This fit needs two jets an event; leave out `leading=1`.")
        return event_scores(self._jet_scores(selection.dijets))

    def _jet_scores(self, dijets: Dijets) -> Floats:
        return jet_scores(dijets.jets, self.themes)

    def describe(self) -> dict[str, str]:
        """The results and the fit's health, as lines of text."""
        return {
            **({"Evidence": str(self.evidence)} if self.evidence else {}),
            "Model": f"a theme that both jets share, on {self.binning.kind} words",
            "Fit": "complete" if self.converged else "FAILED",
        }


@kernel
def _add_words(jets: Corpus, weights: Floats, groups: Ints, sums: Floats) -> None:
    for jet in range(len(weights)):
        if weights[jet] != 0:
            for i in range(jets.offsets[jet], jets.offsets[jet + 1]):
                sums[groups[jet], jets.words[i]] += weights[jet]


@kernel
def _add_cells(
    dijets: Dijets, cell: Ints, weights: Floats, alone: Floats, together: Floats
) -> None:
    """Count the jets of each stratum that have a cell, and the events with a pair."""
    jets, strata = dijets.jets, dijets.strata
    present = np.empty((2, len(together)), dtype=np.int64)
    latest, counts = np.full(len(together), -1), np.zeros(2, dtype=np.int64)
    for event in range(len(weights)):
        for side in range(2):
            jet, counts[side] = 2 * event + side, 0
            for i in range(jets.offsets[jet], jets.offsets[jet + 1]):
                own = cell[jets.words[i]]
                if latest[own] != jet:
                    latest[own], present[side, counts[side]] = jet, own
                    counts[side] += 1
                    alone[strata[jet], own] += weights[event]
        for i in range(counts[0]):
            for j in range(counts[1]):
                together[present[0, i], present[1, j]] += weights[event]


class _Fitted:
    """The steps of one fit."""

    def __init__(self, model: SharedTheme, weights: Floats) -> None:
        self.dijets, self.matched, self.binning = model.dijets, model.matched, model.binning
        self.weights = weights
        sums = self._words(weights.repeat(2))
        self.typical = sums * self.dijets.per_jet(weights)
        self.background = (np.maximum(sums.sum(axis=0), 0) + 0.5) / (2 * weights.sum())

    def _words(self, weights: Floats) -> Floats:
        """The count of each word in each stratum, for jets of these `weights`."""
        jets, strata, _ = self.dijets
        sums = np.zeros((strata.max() + 1, jets.size))
        _add_words(jets, weights, strata, sums)
        return sums

    def seed(self, scale: float, shift: float) -> Floats:
        """For each jet, whether it has each of the two cells that coincide most surprisingly."""
        bins = np.indices(self.binning.shape[1:]).reshape(2, -1)
        cells = (bins / (scale * np.array(_CELL[self.binning.kind])[:, None]) + shift).astype(int)
        cell = np.ravel_multi_index(tuple(cells), cells.max(axis=1) + 1)
        dijets = self.matched
        size, per_jet = cell.max() + 1, dijets.per_jet(self.weights)
        alone, together = np.zeros((len(per_jet), size)), np.zeros((size, size))
        _add_cells(dijets, cell, self.weights, alone, together)
        rates = alone * per_jet
        chance = rates.T @ (dijets.pairs(self.weights * dijets.usual) @ rates)
        observed, chance = (m + m.T - np.diag(m.diagonal()) for m in (together, chance))
        pair = divmod(int(_log_likelihood_ratio(observed, chance, _SEED_ALLOWANCE).argmax()), size)
        return np.array([self.dijets.jets.sums(cell == one) > 0 for one in pair], dtype=float)

    def grown(self, rates: Floats) -> Floats:
        """New rates, from the partners of the jets that these score highest."""
        share = np.clip(_TEACHERS / len(self.dijets.strata), _TAGGED, _MOST_TAGGED)
        scores = jet_scores(self.dijets.jets, rates)
        cuts = np.quantile(scores[:, np.repeat(self.weights != 0, 2)], 1 - share, axis=1)
        # A soft cut, whose width follows the scores: a diluted theme gives small ones.
        spread = scores.std(axis=1, keepdims=True) + 1e-12
        return self.rates(expit(2 * (scores - cuts[:, None]) / spread))

    def strength(self, rates: Floats) -> float:
        """How far the two kinds of jet coincide beyond chance."""
        scores = jet_scores(self.matched.jets, rates)
        counts = self.matched.coincidences(scores, self.weights)
        return float(_log_likelihood_ratio(counts[0], counts[1], allowance_of(counts)).max())

    def rates(self, tags: Floats) -> Floats:
        """Each kind's theme, from the partners of the jets that are tagged as the other kind."""
        rare = np.concatenate([self._partner_theme(kind) for kind in tags[::-1]])
        return np.stack([np.tile(self.background, 2), rare])

    def _partner_theme(self, tags: Floats) -> Floats:
        """The background, times how much more the tagged jets' partners have of each word."""
        partners = (tags.reshape(-1, 2)[:, ::-1] * self.weights[:, None]).ravel()
        typical = np.bincount(self.dijets.strata, partners) @ self.typical
        counts = np.array([self._words(partners).sum(axis=0), typical])
        planes = np.maximum(counts, 0).reshape(2, *self.binning.shape[1:])
        observed, expected = gaussian_filter(
            planes, (0, *_SMOOTHING[self.binning.kind]), mode="nearest"
        )
        return np.asarray(self.background * ((observed + 1) / (expected + 1)).ravel())
