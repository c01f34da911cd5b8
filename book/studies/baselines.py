"""What labels buy: the supervised fits that the book compares with. The product uses none."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.mixtures.fraction import template_fit
from latentjets.mixtures.paper import PaperFit
from latentjets.options import WINDOW
from latentjets.physics.observables import SUBSTRUCTURE
from latentjets.topics.words import Binning

_TEMPLATE_EDGES = np.linspace(0, 1, 21)


def in_window(jets: pd.DataFrame) -> pd.DataFrame:
    """The jets in the mass window."""
    return jets[jets["mass"].between(*WINDOW)]


def fit_each_class(fit: PaperFit, jets: pd.DataFrame) -> PaperFit:
    """The same model with each class fitted to its own labelled jets, and the true fraction."""
    sample = fit.sample(jets)
    x, labels = sample.columns[fit.model], jets["label"].to_numpy()[sample.rows]
    if len(set(labels)) < 2:
        raise InputError("A fit to each class needs jets of both. Choose p between 0 and 1.")
    parameters = [np.mean(labels == 0)]
    for own in (x[labels == 0], x[labels == 1]):
        if fit.model == "a3":
            parameters += stats.beta.fit(own, floc=0, fscale=1)[:2]
        else:
            shape, _, scale = stats.gamma.fit(own, floc=0)
            parameters += [shape, 1 / scale]
    fraction = replace(fit.fraction, qcd=float(parameters[0]))
    return replace(fit, parameters=np.array(parameters), fraction=fraction)


class Supervised:
    """Boosted trees on the joint model's inputs, and templates of their score from other jets."""

    def __init__(self, labelled: pd.DataFrame) -> None:
        jets = in_window(labelled)
        teach, held = jets.iloc[::2], jets.iloc[1::2]
        self.trees = HistGradientBoostingClassifier(class_weight="balanced", random_state=0)
        self.trees.fit(self._features(teach), teach["label"])
        counts = [self._histogram(held[held["label"] == label]) for label in (0, 1)]
        self.templates = [values / values.sum() for values in counts]

    @staticmethod
    def _features(jets: pd.DataFrame) -> Floats:
        ratios = [("tau2", "tau1"), ("tau4", "tau3"), ("m_w", "mass"), ("m_min", "mass")]
        return np.column_stack(
            [jets[["mass", *SUBSTRUCTURE[:-1]]], *(jets[a] / jets[b] for a, b in ratios)]
        )

    def _histogram(self, jets: pd.DataFrame) -> Floats:
        return np.histogram(self.score(jets), _TEMPLATE_EDGES)[0].astype(np.float64)

    def score(self, jets: pd.DataFrame) -> Floats:
        """Each jet's probability of being a top, in an even mixture."""
        return np.asarray(self.trees.predict_proba(self._features(jets))[:, 1])

    def count(self, jets: pd.DataFrame) -> tuple[float, float]:
        """The QCD fraction from a template fit, and its statistical error."""
        counts, (qcd, top) = self._histogram(jets), self.templates
        return template_fit(qcd, top, counts, counts)


def true_themes(events: pa.Table, binning: Binning) -> Floats:
    """The histograms of the words of QCD events and of signal events."""
    corpus, labels = binning.corpus(events), events["label"].to_numpy()
    counts = [np.bincount(corpus.take(labels == k).words, minlength=binning.size) for k in (0, 1)]
    return np.array([(values + 0.5) / (values + 0.5).sum() for values in counts])
