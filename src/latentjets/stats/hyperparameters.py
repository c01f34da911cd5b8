"""Prior widths that are learned from the data, by maximizing the marginal likelihood."""

import numpy as np

from latentjets.arrays import Floats
from latentjets.stats.optimizer import Derivatives, invert_precision
from latentjets.stats.parameters import Parameters

# The largest change of a log width in one step, beyond which its quadratic model fails.
MAX_LOG_STEP = 1.0


class LearnedWidths:
    """The widths of the terms that have a hyperprior, and the Fisher scoring that updates them.

    Under the Laplace approximation, the derivative of the log marginal likelihood by a term's log
    width is |z|² - γ, where z are its parameters in units of that width and γ is the number of them
    that the data determine.

    Args:
        parameters: The model's parameters.
        mean: The mean of each prior.
        width: The initial width of each prior.

    Attributes:
        names: The groups of terms whose widths are learned.
        log_factors: The log of each group's widths over their priors' medians.
        curvature: The precision of the `log_factors` at the last update.
    """

    def __init__(self, parameters: Parameters, mean: Floats, width: Floats) -> None:
        self._mean, self._width, self._median = mean, width.copy(), parameters.width
        errors, groups = parameters.width_groups, np.full(len(width), "", dtype=object)
        for name, prior in parameters.priors.items():
            if prior.log_width_error > 0:
                groups[parameters.slices[name]] = prior.group or name
        self.names, self._log_error = list(errors), np.array(list(errors.values()))
        self._indices = np.flatnonzero(groups != "")
        self._membership = 1.0 * (groups[self._indices, None] == np.array(self.names, dtype=object))
        log_factors = np.log(width / self._median)[self._indices]
        self.log_factors = log_factors @ self._membership / self._membership.sum(axis=0)
        self.curvature = np.diag(self._log_error**-2)
        self._rates, self._last_step = np.ones(len(errors)), np.zeros(len(errors))

    def update(self, values: Floats, derivatives: Derivatives) -> tuple[Floats, float]:
        """One step on the likelihood's quadratic model: the new widths, and the expected gain."""
        (gradient, information), width, indices = derivatives, self._width, self._indices
        covariance = invert_precision(information, width)[:, indices]
        pulls = (width * (information @ (values - self._mean) - gradient)) @ covariance
        determined = np.eye(len(indices)) - covariance[indices]
        score = (pulls**2 - determined.diagonal()) @ self._membership
        score -= self.log_factors / self._log_error**2
        expected = 2 * self._membership.T @ determined**2 @ self._membership
        self.curvature = expected + np.diag(self._log_error**-2)
        # The average of the observed and the expected information, as in AI-REML, keeps the step
        # from overshooting where the parameters are far larger than their width.
        grouped = self._membership * pulls[:, None]
        average = 2 * grouped.T @ determined @ grouped + self.curvature
        step = np.linalg.solve((average + np.diag(self._log_error**-2)) / 2, score)
        # A width that overshot takes shorter steps from then on.
        self._rates[step * self._last_step < 0] /= 2
        self._last_step = step = step * self._rates
        step /= max(np.abs(step).max(initial=0) / MAX_LOG_STEP, 1)
        self.log_factors = self.log_factors + step
        self._width = width.copy()
        self._width[indices] = self._median[indices] * np.exp(self._membership @ self.log_factors)
        return self._width, float(step @ score / 2)

    def compute_log_prior_mass(self) -> float:
        """The log of the hyperprior's integral over the posterior of the log widths."""
        pulls = self.log_factors / self._log_error
        volume = np.linalg.slogdet(self.curvature * self._log_error * self._log_error[:, None])[1]
        return float(-(pulls @ pulls + volume) / 2)
