"""The Laplace approximation: a mode of the posterior, and the normal distribution around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.special import chdtrc, expit, logit

from latentjets.arrays import Floats, Mask
from latentjets.stats.hyperparameters import LearnedWidths
from latentjets.stats.likelihood import BinnedLikelihood, Linearization
from latentjets.stats.optimizer import Optimum, factor_precision, invert_precision, minimize

# In units of log posterior.
TOLERANCE = 0.04
COARSE_TOLERANCE = 1.0
# The prior widths that fix the signal's logit, and that leave it unconstrained.
_FIXED_WIDTH, _FLAT_WIDTH = 1e-9, 1e6
# Pearson's χ² needs this expected count in a cell.
MIN_PEARSON_COUNT = 3.0
STATISTICAL, CORRELATED = "statistical", "correlated_shapes"


class Statistic(NamedTuple):
    """A function of the parameters at a mode, with its gradient."""

    value: float
    gradient: Floats


@dataclass(frozen=True)
class Mode:
    """A maximum of the posterior, with the learned widths at their own maximum.

    Attributes:
        likelihood: The model and the data.
        optimum: The parameters, their priors' widths and the Fisher information.
        log_prior_mass: What the hyperpriors add to the log evidence.
    """

    likelihood: BinnedLikelihood
    optimum: Optimum
    log_prior_mass: float

    @property
    def share(self) -> float:
        """The signal's share of the signal region."""
        return float(expit(self.optimum.values[0]))

    @property
    def parameters(self) -> dict[str, Floats]:
        """The best value of each term, with the shifts of the common factors added."""
        parameters, values = self.likelihood.parameters, self.optimum.values.copy()
        shifted = parameters.apply_factors(values)
        values[: len(shifted)] = shifted
        return parameters.split_vector(values)

    @cached_property
    def _factor(self) -> tuple[Floats, bool]:
        return factor_precision(self.optimum.information, self.optimum.width)

    @cached_property
    def _point(self) -> Linearization:
        return self.likelihood.linearize(self.optimum.values)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood, up to a constant that depends only on the data."""
        volume = np.log(self._factor[0].diagonal()).sum()
        return float(self.log_prior_mass - self.optimum.loss - volume)

    @property
    def yields(self) -> Floats:
        """The expected sum of weights of each kind (first dimension) in each cell."""
        return self._point.rates * self.likelihood.data.unit_weight

    def compute_ratio(self, numerator: Mask, denominator: Mask) -> Statistic:
        """The ratio of two yields, each selected by a mask that broadcasts against `yields`."""
        total = (self.yields * denominator).sum()
        value = (self.yields * numerator).sum() / total
        weights = (numerator - value * denominator) * self.likelihood.data.unit_weight / total
        return Statistic(float(value), self._point.compute_gradient(weights))

    def compute_mean(self, quantities: Sequence[str], weights: Floats) -> Statistic:
        """The mean over the cells, with these `weights`, of the sum of some `quantities`."""
        parameters, weights = self.likelihood.parameters, weights / weights.sum()
        values = parameters.compute_quantities(self.optimum.values)
        value = sum((values[name] * weights).sum() for name in quantities)
        derivatives = {name: weights * (name in quantities) for name in values}
        return Statistic(float(value), parameters.compute_gradient(derivatives))

    def compute_variance(self, gradient: Floats) -> float:
        """The posterior variance of a quantity with this gradient."""
        scaled = gradient * self.optimum.width
        return float(scaled @ cho_solve(self._factor, scaled))

    def compute_responses(self, gradient: Floats) -> Floats:
        """The change of a quantity as each prior's mean moves by its width; the share is free."""
        width = np.r_[_FLAT_WIDTH, self.optimum.width[1:]]
        responses = cho_solve(factor_precision(self.optimum.information, width), gradient * width)
        return np.asarray(responses)

    def decompose_variance(self, gradient: Floats) -> dict[str, float]:
        """The posterior variance of a quantity by source, with the share free.

        A source's part is the sum of its parameters' squared responses, and the statistical part is
        the variance that the data's fluctuations cause. The parts add up to the whole.
        """
        responses = self.compute_responses(gradient)
        shifts = responses * np.r_[_FLAT_WIDTH, self.optimum.width[1:]]
        variances = {STATISTICAL: float(shifts @ self.optimum.information @ shifts)}
        sources = {part.name: part.source or part.kind for part in self.likelihood.components}
        _, *terms = self.likelihood.parameters.split_vector(responses).items()
        for name, response in terms:
            source = sources.get(name.partition(".")[0], CORRELATED)
            variances[source] = variances.get(source, 0.0) + float(response @ response)
        return variances

    def compute_goodness_of_fit(self) -> float:
        """Pearson's p-value, with the effective number of parameters subtracted."""
        counts, expected = self.likelihood.counts, self._point.rates.sum(axis=0)
        used = expected > MIN_PEARSON_COUNT
        if not used.any():
            return 1.0
        chi_square = ((counts - expected)[used] ** 2 / expected[used]).sum()
        size = len(self.optimum.values)
        fitted = size - np.trace(invert_precision(self.optimum.information, self.optimum.width))
        fitted += len(counts)
        return float(chdtrc(max(used.sum() - fitted * used.mean(), 1), chi_square))

    def draw_parameters(self, count: int, random: np.random.Generator) -> Floats:
        """Rows of parameters, drawn from the normal approximation."""
        normal = random.standard_normal((len(self.optimum.values), count))
        steps = solve_triangular(self._factor[0], normal, lower=self._factor[1])
        return np.asarray(self.optimum.values + steps.T * self.optimum.width)


def fit_mode(
    likelihood: BinnedLikelihood,
    start: Mode | None = None,
    share: float | None = None,
    tolerance: float = TOLERANCE,
) -> Mode:
    """Maximize the posterior in the parameters, and the evidence in the learned widths.

    Args:
        likelihood: The model and the data.
        start: A fit to start from. Its terms are matched by name and size.
        share: Fixes the signal's share of the signal region.
        tolerance: In units of log posterior.
    """
    parameters = likelihood.parameters
    mean, values, width = (x.copy() for x in (parameters.mean, parameters.mean, parameters.width))
    for name, source in start.likelihood.parameters.slices.items() if start else ():
        target = parameters.slices.get(name)
        if start and target and len(values[target]) == len(start.optimum.values[source]):
            values[target] = start.optimum.values[source]
            if parameters.priors[name].log_width_error > 0:
                width[target] = start.optimum.width[source]
    if share is not None:
        mean[0] = values[0] = logit(share)
        width[0] = _FIXED_WIDTH
    if not (start and start.likelihood is likelihood):
        # Far from the mode, the widths would grow to absorb what other parameters describe.
        values = minimize(likelihood.compute_loss, values, mean, width, COARSE_TOLERANCE).values
    learned = LearnedWidths(parameters, mean, width)
    update = learned.update if learned.names else None
    optimum = minimize(likelihood.compute_loss, values, mean, width, tolerance, 0.0, update)
    return Mode(likelihood, optimum, learned.compute_log_prior_mass())
