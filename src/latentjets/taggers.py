"""The fits under the method names that scikit-learn users expect."""

from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from latentjets.arrays import Floats
from latentjets.io.events import read_events
from latentjets.io.jets import read_jets
from latentjets.mixtures import fit_mixture
from latentjets.options import WINDOW, with_sidebands
from latentjets.topics import fit_topics


class TopTagger(BaseEstimator):
    """Tags top jets. `fit` takes no labels, and leaves a `MixtureFit` in `result_`.

    `X` is anything that `read_jets` reads, with `reading` as its options.
    """

    def __init__(
        self,
        model: str = "joint",
        *,
        window: tuple[float, float] = WINDOW,
        seed: int = 0,
        reading: dict[str, Any] | None = None,
    ) -> None:
        self.model, self.window, self.seed, self.reading = model, window, seed, reading

    def _jets(self, source: Any) -> pd.DataFrame:
        mass, fourier = with_sidebands(self.window), self.model == "a3"
        return read_jets(source, mass=mass, with_fourier=fourier, **(self.reading or {}))

    def fit(self, X: Any, *, sample_weight: Any = None) -> Self:
        """Fit the mixture."""
        self.result_ = fit_mixture(
            self._jets(X), self.model, window=self.window, weights=sample_weight, seed=self.seed
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each jet's probability of being QCD and of being top; NaN outside the mass window."""
        check_is_fitted(self)
        top = self.result_.score(self._jets(X))
        return np.column_stack([1 - top, top])

    def predict(self, X: Any) -> Any:
        """1 for a jet that is more likely a top, and 0 for any other, in the window or not."""
        return (self.predict_proba(X)[:, 1] > 0.5).astype(np.int64)


class ThemeTagger(BaseEstimator):
    """Scores events by their rare theme. `fit` leaves a `TopicFit` in `result_`.

    `X` is anything that `read_events` reads, with `reading` as its options, or a table from it.
    """

    def __init__(
        self,
        words: str = "lund",
        *,
        rho: float | None = None,
        sigma: float | None = None,
        seed: int = 0,
        reading: dict[str, Any] | None = None,
    ) -> None:
        self.words, self.rho, self.sigma, self.seed, self.reading = words, rho, sigma, seed, reading

    def _events(self, source: Any) -> pa.Table:
        if isinstance(source, pa.Table):
            return source
        return read_events(source, words=self.words, **(self.reading or {}))

    def fit(self, X: Any, *, sample_weight: Any = None) -> Self:
        """Fit the themes."""
        self.result_ = fit_topics(
            self._events(X),
            self.words,
            rho=self.rho,
            sigma=self.sigma,
            weights=sample_weight,
            seed=self.seed,
        )
        return self

    def decision_function(self, X: Any) -> Floats:
        """Each event's score, which is higher for signal; NaN if it lacks its jets."""
        check_is_fitted(self)
        return self.result_.score(self._events(X))
