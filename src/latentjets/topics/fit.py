"""What every topic model's result can do."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.results import Fit
from latentjets.topics.dijets import Evidence
from latentjets.topics.pairs import Dijets
from latentjets.topics.selection import Selection
from latentjets.topics.words import Binning


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class TopicFit(Fit):
    """Themes over words, of which the last is the rare one: a `SharedThemeFit` or an `LdaFit`.

    Attributes:
        engine: What fitted it: "pairs", "exact" or "gensim".
        binning: What makes a word.
        themes: One row a theme. For LDA it holds probabilities, and otherwise a jet's mean counts.
        rho: The ρ of LDA's prior, or None for the shared theme. Likewise `sigma` and `eta`.
        mjj: The range of dijet masses that was selected, in GeV.
        perplexity: LDA's, of events held out from the fit; None without folds.
        evidence: Whether the rare theme is a signal, or None without folds or with one jet.
        fold_themes: The themes as fitted without each fold. An event's own contents decide its
            fold, so no event is ever scored by themes that it helped to fit.
    """

    KIND: ClassVar[str]
    engine: str
    binning: Binning
    themes: np.ndarray
    rho: float | None = None
    sigma: float | None = None
    eta: float | None = None
    mjj: tuple[float, float] | None = None
    perplexity: float | None = None
    evidence: Evidence | None = None
    fold_themes: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def is_sound(self) -> bool:
        """Whether every theme is positive, and has a value for each word of the binning."""
        every = [self.themes, *self.fold_themes]
        shape = (max(len(np.atleast_1d(self.themes)), 2), self.binning.size)
        return all(np.shape(themes) == shape and (themes > 0).all() for themes in every)

    @property
    def background(self) -> Floats:
        """Every theme but the rare one, averaged."""
        return np.asarray(self.themes[:-1].mean(axis=0))

    def word_scores(self) -> Floats:
        """The log of the rare theme over the background, for each word."""
        return np.log(self.themes[-1] / self.background)

    def score(self, events: pa.Table) -> Floats:
        """Each event's log likelihood ratio of signal to background; NaN outside the selection.

        For LDA this is the log of the talk's classifier, and 0 for an event without words.
        """
        selection = self._select(events)
        scores = np.empty(len(selection))
        for fit, held_out in self._folds(selection):
            scores[held_out] = fit._event_scores(selection)[held_out]
        return selection.spread(scores)

    def rare_share(self, events: pa.Table) -> Floats:
        """LDA's posterior mean of ω, the rare theme's share of each event; NaN if not selected."""
        raise InputError("Only LDA has theme shares. Fit with `rho` and `sigma`.")

    def applied(self, events: pa.Table, *, weights: Any = None) -> Self:
        """The same themes, with the `perplexity` and the `evidence` that other events give."""
        selection = self._select(events, weights)
        selection.drop_repeats()
        if not selection.weights.sum() > 0:
            raise InputError("No event passes the selection. Check `mjj`, `pt` and the units.")
        return self.evaluated(selection)

    def evaluated(self, selection: Selection) -> Self:
        """`applied`, for events that are already selected."""
        if not (dijets := selection.matched):
            return replace(self, evidence=None)
        counts = [
            dijets.coincidences(fit._jet_scores(dijets), selection.weights * held_out)
            for fit, held_out in self._folds(selection)
        ]
        return replace(self, evidence=Evidence.of(np.sum(counts, axis=0)))

    def _event_scores(self, selection: Selection) -> Floats:
        raise NotImplementedError

    def _jet_scores(self, dijets: Dijets) -> Floats:
        """How much each jet looks like the rare theme's heavier jet, and like its lighter one."""
        raise NotImplementedError

    def _select(self, events: pa.Table, weights: Any = None) -> Selection:
        self._check_alike(events)
        return Selection(events, self.binning, self.mjj, weights)

    def _folds(self, selection: Selection) -> Iterator[tuple[Self, NDArray[np.bool_]]]:
        """Each fold's events, with the fit that did not see them."""
        every = self.fold_themes if len(self.fold_themes) else [self.themes]
        fold = selection.folds(len(every), self.settings.get("seed", 0))
        for k in np.unique(fold):
            yield replace(self, themes=every[k]), fold == k
