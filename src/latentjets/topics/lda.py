"""The talk's model: latent Dirichlet allocation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.options import ENGINES, check_choice
from latentjets.topics import engines
from latentjets.topics.fit import TopicFit
from latentjets.topics.likelihood import Likelihood, prior
from latentjets.topics.pairs import Dijets
from latentjets.topics.selection import Selection
from latentjets.topics.words import Binning, Corpus

MOST_THEMES = 100
# Each one's default, which is the talk's, and its range.
_PRIOR = {"rho": (0.1, 1e-6, 1e6), "sigma": (1.0, 1e-3, 1e3), "eta": (0.5, 1e-6, 1e6)}


class Lda(NamedTuple):
    """The model before it is fitted."""

    rho: float
    sigma: float
    eta: float
    themes: int
    engine: str

    @classmethod
    def of(cls, themes: int = 2, engine: str | None = None, **given: float | None) -> Lda:
        """The model that some options ask for, checked."""
        if not 2 <= themes <= MOST_THEMES:
            raise InputError(f"`themes` is {themes}; give from 2 to {MOST_THEMES}.")
        if (given.get("rho") is None) != (given.get("sigma") is None):
            raise InputError("`rho` and `sigma` go together. Give both, or neither.")
        values = {}
        for name, (default, low, high) in _PRIOR.items():
            value = given.get(name)
            values[name] = float(default if value is None else value)
            if not low <= values[name] <= high:
                raise InputError(f"`{name}` is {value}; give a number from {low:g} to {high:g}.")
        if values["rho"] > 1:
            raise InputError(
                "`rho` is above 1, which makes the rare theme the common one. Give 1/ρ."
            )
        engine = engine or "exact"
        check_choice("engine", engine, ENGINES)
        return cls(**values, themes=themes, engine=engine)

    def fit(
        self,
        corpus: Corpus,
        binning: Binning,
        seed: int,
        settings: Mapping[str, Any],
        weights: Floats,
    ) -> tuple[Floats, bool]:
        """The themes, and whether they converged. Events of weight 0 play no part."""
        corpus = corpus if weights.all() else corpus.take(weights != 0)
        alpha, weights = prior(self.rho, self.sigma, self.themes), weights[weights != 0]
        if self.engine == "exact":
            likelihood = Likelihood(corpus, weights, self.themes)
            start = engines.first_themes(likelihood, self.eta, seed, binning)
            themes, converged = engines.exact(likelihood, alpha, self.eta, start, binning)
        elif np.ptp(weights) > 1e-9:
            raise InputError(
                'gensim takes no weights. Use `engine="exact"`, or `columns={"weight": "none"}`.'
            )
        else:
            themes, converged = engines.with_gensim(corpus, alpha, self.eta, seed, **settings)
        # Of themes with the same prior, the one with the hardest splittings counts as the rare one.
        if np.ptp(alpha) < 1e-9:
            themes = np.array(sorted(themes, key=binning.hardness))
        return themes, converged

    def result(self, **fields: Any) -> LdaFit:
        """A fit of this model."""
        return LdaFit(engine=self.engine, rho=self.rho, sigma=self.sigma, eta=self.eta, **fields)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LdaFit(TopicFit):
    """A fit of LDA."""

    KIND = "lda"
    rho: float
    sigma: float
    eta: float

    def is_sound(self) -> bool:
        """Whether the themes have their shapes, and the prior is one."""
        return super().is_sound() and self.rho > 0 and self.sigma > 0

    @property
    def alpha(self) -> Floats:
        """The Dirichlet prior on an event's theme shares."""
        return prior(self.rho, self.sigma, len(self.themes))

    def rare_share(self, events: pa.Table) -> Floats:
        """The posterior mean of ω, the rare theme's share of each event; NaN if not selected."""
        selection = self._select(events)
        return selection.spread(self._each_event(selection)[1])

    def evaluated(self, selection: Selection) -> Self:
        """With the perplexity too."""
        weights, perplexity = selection.weights, None
        if (words := weights @ selection.corpus.lengths) > 0:
            perplexity = float(np.exp(-weights @ self._each_event(selection)[0] / words))
        return replace(super().evaluated(selection), perplexity=perplexity)

    def _event_scores(self, selection: Selection) -> Floats:
        return selection.corpus.sums(self.word_scores())

    def _jet_scores(self, dijets: Dijets) -> Floats:
        size = dijets.jets.size
        halves = np.broadcast_to(self.word_scores().reshape(-1, size), (2, size))
        return np.stack([dijets.jets.sums(half) for half in halves])

    def _each_event(self, selection: Selection) -> Floats:
        """Each event's ln p and mean ω: exact for two themes, and sampled for more."""
        values = np.empty((2, len(selection)))
        for fit, held_out in self._folds(selection):
            corpus = selection.corpus.take(held_out)
            likelihood = Likelihood(corpus, np.ones(held_out.sum()), len(self.themes))
            values[:, held_out] = likelihood.each_event(fit.themes, self.alpha)
        return values

    def describe(self) -> dict[str, str]:
        """The results and the fit's health, as lines of text."""
        untested = ". LDA can also find one unusual jet, which this does not test"
        values = f"ρ = {self.rho:g}, Σ = {self.sigma:g}, η = {self.eta:g}"
        evidence = self.evidence and str(self.evidence) + untested * (not self.evidence.signal)
        return {
            **({"Evidence": evidence} if evidence else {}),
            "Model": f"LDA ({self.engine}) with {len(self.themes)} themes, {values}, on "
            f"{self.binning.kind} words",
            **({"Perplexity": f"{self.perplexity:.1f}, held out"} if self.perplexity else {}),
            "Fit": "converged" if self.converged else "NOT converged",
        }
