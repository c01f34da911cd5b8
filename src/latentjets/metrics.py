"""How good scores are, measured against truth. Nothing here feeds a fit."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from latentjets.arrays import Floats


class Rejection(NamedTuple):
    """One over the share of background that passes a cut, and its statistical error.

    If none passes, the value is a lower limit at one event, with an error as large as itself.
    """

    value: float
    error: float


def truth_of(labels: Any) -> Floats | None:
    """Labels as 0 and 1, with NaN where there is none; None if they are not such a flag."""
    given = pd.Series(np.asarray(labels))
    if given.count() == 0 or not given.dropna().isin([0, 1]).all():
        return None
    return np.asarray(given.to_numpy(np.float64, na_value=np.nan))


def _scored(labels: Any, scores: Any, weights: Any = None) -> tuple[Any, Floats, Floats]:
    labels, scores = (np.asarray(values, dtype=np.float64) for values in (labels, scores))
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights, dtype=np.float64)
    known = np.isfinite(labels + weights) & ~np.isnan(scores)
    return labels[known] == 1, scores[known], weights[known]


def roc(labels: Any, scores: Any, weights: Any = None) -> tuple[Floats, Floats]:
    """The background's and the signal's efficiency at each cut. Unscored rows are left out."""
    signal, scores, weights = _scored(labels, scores, weights)
    cut = np.unique(-scores, return_inverse=True)[1]
    passing = [np.r_[0, np.bincount(cut, weights * own).cumsum()] for own in (~signal, signal)]
    return passing[0] / passing[0][-1], passing[1] / passing[1][-1]


def auc(labels: Any, scores: Any, weights: Any = None) -> float:
    """The area under the ROC curve. Unlike scikit-learn's own, it takes negative weights."""
    background, signal = roc(labels, scores, weights)
    return float(np.trapezoid(signal, background))


def accuracy(labels: Any, scores: Any, weights: Any = None, cut: float = 0.5) -> float:
    """The share of rows that a cut on the score sorts rightly."""
    signal, scores, weights = _scored(labels, scores, weights)
    return float(np.average((scores > cut) == signal, weights=weights))


def rejection(labels: Any, scores: Any) -> Rejection:
    """The background rejection at 50% signal efficiency."""
    signal, scores, _ = _scored(labels, scores)
    passing = max(np.sum(scores[~signal] >= np.median(scores[signal])), 1)
    value = float(np.sum(~signal) / passing)
    return Rejection(value, value / float(np.sqrt(passing)))


def reliability(labels: Any, scores: Any, bins: int = 12) -> tuple[Floats, Floats]:
    """The mean probability and the true share of signal, in bins that hold equally many rows."""
    signal, scores, _ = _scored(labels, scores)
    index = scores.argsort().argsort() * bins // len(scores)
    said, true = (np.bincount(index, values) / np.bincount(index) for values in (scores, signal))
    return said, true


def against_truth(labels: Any, scores: Any, weights: Any, cut: float) -> dict[str, float | None]:
    """What a summary adds when the scored rows have labels. One class alone has no AUC."""
    signal, scores, weights = _scored(labels, scores, weights)
    if not weights.sum() > 0:
        return {}
    both = weights[signal].sum() > 0 and weights[~signal].sum() > 0
    return {
        "auc": auc(signal, scores, weights) if both else None,
        "accuracy": accuracy(signal, scores, weights, cut),
        "true_qcd_fraction": float(np.average(~signal, weights=weights)),
    }
