"""Counting other jets with a saved fit's shapes as templates."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc, xlogy

from latentjets.arrays import Floats
from latentjets.mixtures.fraction import Fraction, template_fit
from latentjets.mixtures.histogram import Histogram
from latentjets.mixtures.sample import sum_weights
from latentjets.stats.likelihood import MIN_EXPECTED_COUNT

if TYPE_CHECKING:
    from latentjets.mixtures.joint import JointFit


def fit_templates(fit: JointFit, data: Histogram, weights: Floats) -> tuple[Fraction, float]:
    """The fraction in the window of `data`, and the p-value of the shapes for those jets.

    Args:
        fit: Whose shapes to use.
        data: The other jets in the fit's bins, as Poisson counts.
        weights: Their weights.
    """
    inside = data.select_window(fit.window)
    counts, variances = (x[0][:, inside] for x in (data.counts, data.variances))

    def fit_shapes(components: Floats) -> tuple[float, float, Floats]:
        qcd, signal = (shape[:, inside] / shape[:, inside].sum() for shape in components)
        value, error = template_fit(qcd.ravel(), signal.ravel(), counts.ravel(), variances.ravel())
        return value, error, counts.sum() * (value * qcd + (1 - value) * signal)

    value, error, expected = fit_shapes(fit.components)
    spread = np.sqrt(np.mean([(fit_shapes(draw)[0] - value) ** 2 for draw in fit.draws]))
    # The shapes are no more certain than the fit that they came from.
    shape_error = float(max(spread, fit.fraction.error))
    fraction = Fraction(value, error, shape_error, *sum_weights(weights), particle=fit.particle)
    template_size = (fit.fraction.total / fit.fraction.total_error) ** 2
    return fraction, _compute_p_value(counts, expected, template_size)


def _compute_p_value(counts: Floats, expected: Floats, template_size: float) -> float:
    """A test of the distributions in τ and in mass, against templates from so many jets."""
    p_values = []
    for axis in (0, 1):
        observed, mean = np.maximum(counts.sum(axis), 0), expected.sum(axis) + MIN_EXPECTED_COUNT
        deviance = 2 * (mean - observed + xlogy(observed, observed / mean)).sum()
        p_values.append(chdtrc(len(observed) - 1, deviance / (1 + counts.sum() / template_size)))
    return len(p_values) * float(min(p_values))
