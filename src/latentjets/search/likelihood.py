"""The test of one guess.

Each cell's total is taken as given, and only its split among the rings and grades is modelled. So
the dijet spectrum needs no form, and a turn-on in it can make no peak. For QCD the split changes
smoothly with the dijet mass; a resonance adds to it at one mass.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from latentjets.arrays import Floats
from latentjets.search.backgrounds import COMMON, QCD, RARE, STEPS
from latentjets.search.categories import Categories, Data, grade_shares
from latentjets.search.guesses import Guess, mjj_peak
from latentjets.stats.optimizer import Optimum, minimize
from latentjets.stats.parameters import Parameters, Prior

_STEP_PLACES, _STEP_WIDTH = np.array([0.04, 0.11, 0.19]), 0.02
# How far ln pT lies below that of a central event, in each bin of the gap.
_PT_LOST = np.log(np.cosh(np.array([0.3, 0.9, 1.5]) / 2))
# A smaller log likelihood ratio is no evidence in any case.
_SLIGHT = 5.0
_NEAR = np.array([0, 0.4, 0.7, 0.9, 1.0])
_QCD_GRADES = grade_shares(0.0)
_SCORES = ndtri(_QCD_GRADES.cumsum() - _QCD_GRADES / 2)


class Test(NamedTuple):
    """What one guess gave.

    Attributes:
        significance: The local one, in standard deviations.
        over_qcd: The same if the background is plain QCD. It tells which guess fits an excess best.
        signal: The fitted weight of the signal in the rings.
        error: The error of its logarithm.
        expected: The background's and the signal's counts, with the axes of the categories'.
    """

    guess: Guess
    significance: float
    over_qcd: float
    signal: float
    error: float
    categories: Categories
    expected: Floats
    converged: bool


class _Fit(NamedTuple):
    null: Optimum
    best: Optimum
    expected: Floats
    error: float


def fit_guess(data: Data, guess: Guess) -> Test:
    """The likelihood ratio for a resonance, with QCD's terms profiled."""
    categories = Categories.of(data, guess)
    fit = plain = _fit(data, guess, categories, QCD.priors)
    without, with_signal = fit.null.loss, fit.best.loss
    for background in (RARE, COMMON, *STEPS):
        cost = background.costs[len(guess.jets) - 1]
        called_for = background is not COMMON or fit is not plain
        if called_for and without - with_signal > max(cost, _SLIGHT):
            other = _fit(data, guess, categories, background.priors)
            without = min(without, other.null.loss + cost)
            if other.best.loss + cost < with_signal:
                fit, with_signal = other, other.best.loss + cost
    # A strong signal's own tails may pass for a continuum, so its size lies between the two fits'.
    unit = data.cells.unit[categories.bins]
    sizes = np.log([one.expected[1].sum(axis=(1, 2, 3)) @ unit + 1e-300 for one in (fit, plain)])
    return Test(
        guess,
        significance=float(np.sqrt(2 * max(without - with_signal, 0))),
        over_qcd=float(np.sqrt(2 * max(plain.null.loss - plain.best.loss, 0))),
        signal=float(np.exp(sizes.mean())),
        error=float(np.hypot(fit.error, np.ptp(sizes) / 2)),
        categories=categories,
        expected=fit.expected,
        converged=fit.null.converged and fit.best.converged,
    )


def _fit(data: Data, guess: Guess, categories: Categories, priors: Mapping[str, Prior]) -> _Fit:
    """The optimum without a signal and with one. The last parameter is the log of its size."""
    shape = categories.counts.shape
    filled = categories.counts.sum(axis=(2, 3)) > 0
    filled[guess.centre - categories.bins.start] = True
    mjj, gap, ring, grade = np.indices(shape)[:, filled].reshape(4, -1)
    counts = categories.counts[filled].reshape(-1, shape[2] * shape[3])
    totals, log_mjj = counts.sum(axis=1, keepdims=True), data.cells.log_mjj
    qcd_rings = categories.qcd[filled]
    edge = np.log(qcd_rings / qcd_rings[:, :1])
    distance = log_mjj[categories.bins][mjj, None] - log_mjj[guess.centre]
    in_pt = distance - _PT_LOST[gap, None]
    axes = {
        "bump": mjj_peak(distance / 1.3),
        "below": expit((-in_pt - _STEP_PLACES) / _STEP_WIDTH),
        "above": expit((in_pt - _STEP_PLACES) / _STEP_WIDTH),
        "edge": (edge - totals.T @ edge / max(totals.sum(), 1e-9))
        .reshape(-1, 1)
        .repeat(shape[3], 0),
        "mjj": distance / 0.18,
        "gap": gap[:, None] - 1.0,
        "near": _NEAR[ring, None],
        "ring": np.eye(shape[2])[ring],
        "score": _SCORES[grade, None],
        "grade": np.eye(shape[3])[grade],
    }
    terms = Parameters(priors, axes)
    basis = np.ascontiguousarray(terms.stratum_basis).reshape(*counts.shape, len(terms.mean))
    smooth = (qcd_rings[..., None] * _QCD_GRADES).reshape(counts.shape)
    odds = data.cells.signal_odds(guess.centre)[categories.bins][filled]
    resonance = np.outer(odds, categories.signal)

    def shares(values: Floats) -> tuple[Floats, Floats]:
        qcd, signal = smooth * np.exp(basis @ values[:-1]), np.exp(values[-1]) * resonance
        total = (qcd + signal).sum(axis=1, keepdims=True)
        return qcd / total, signal / total

    def loss(values: Floats) -> tuple[float, Callable[[], tuple[Floats, Floats]]]:
        qcd, signal = shares(values)
        both = qcd + signal

        def derivatives() -> tuple[Floats, Floats]:
            slopes = np.dstack([basis * (qcd / both)[..., None], signal / both])
            slopes = (slopes - both[:, None] @ slopes).reshape(counts.size, len(values))
            return -counts.ravel() @ slopes, slopes.T * (totals * both).ravel() @ slopes

        return float(-(counts * np.log(both)).sum()), derivatives

    def optimum(start: Floats, size: float, freedom: float) -> Optimum:
        mean, width = np.r_[terms.mean, size], np.r_[terms.width, freedom]
        return minimize(loss, np.r_[start, size], mean, width, 0.02, damping=0.0)

    null = optimum(terms.mean, -60.0, 1e-6)
    size = min(np.arange(-7.0, 3.0, 1.5), key=lambda size: loss(np.r_[null.values[:-1], size])[0])
    best = optimum(null.values[:-1], size, 30.0)
    qcd, signal = shares(best.values)
    expected = np.zeros((2, *shape))
    expected[:, filled] = (np.array([qcd, signal]) * totals).reshape(2, -1, *shape[2:])
    # In each cell, the signal's share rises with its own size and falls with QCD's rate.
    weights = totals * signal.sum(axis=1, keepdims=True) * qcd / ((totals * signal).sum() + 1e-300)
    change = np.r_[-np.tensordot(weights, basis), weights.sum()]
    precision = best.information + np.diag(np.r_[terms.width, 1.0] ** -2)
    return _Fit(null, best, expected, float(change @ np.linalg.solve(precision, change)) ** 0.5)
