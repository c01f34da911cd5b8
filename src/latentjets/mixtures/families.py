"""The densities of the paper's two mixtures, and their uniform priors."""

from collections.abc import Callable
from dataclasses import dataclass
from math import lgamma, log

import numpy as np

from latentjets.arrays import Floats


@dataclass(frozen=True)
class Family:
    """A density whose log is linear in two statistics of the observable.

    A mixture's parameters are (π0, α0, β0, α1, β1), where class 0 is QCD.

    Attributes:
        name: The distribution's name.
        support: The open range of the observable in which the density is finite.
        box: The range of the uniform prior on each α and β.
        top_is_lower: Whether three prongs lower the observable, which tells the classes apart.
    """

    name: str
    support: tuple[float, float]
    box: tuple[float, float]
    top_is_lower: bool
    statistics: Callable[[Floats], Floats]
    log_density: Callable[[float, float, Floats], Floats]
    from_moments: Callable[[float, float], tuple[float, float]]
    mean: Callable[[float, float], float]

    @property
    def limits(self) -> Floats:
        """The lower and the upper edge of each parameter's prior."""
        return np.array([(0.0, 1.0), *[self.box] * 4]).T

    def log_classes(self, parameters: Floats, statistics: Floats) -> Floats:
        """ln π_k p(x | k) for QCD and for top: the terms of Eqs. 9 and 13."""
        share, alpha0, beta0, alpha1, beta1 = parameters
        qcd = log(share) + self.log_density(alpha0, beta0, statistics)
        return np.stack([qcd, log(1 - share) + self.log_density(alpha1, beta1, statistics)])

    def log_mixture(self, parameters: Floats, statistics: Floats) -> Floats:
        """The log density of the mixture."""
        return np.asarray(np.logaddexp(*self.log_classes(parameters, statistics)))


def _log_gamma(alpha: float, beta: float, statistics: Floats) -> Floats:
    """Eq. 14, from (ln x, x)."""
    return alpha * log(beta) - lgamma(alpha) + (alpha - 1) * statistics[0] - beta * statistics[1]


def _log_beta(alpha: float, beta: float, statistics: Floats) -> Floats:
    """Eq. 8, from (ln x, ln(1 - x))."""
    norm = lgamma(alpha + beta) - lgamma(alpha) - lgamma(beta)
    return norm + (alpha - 1) * statistics[0] + (beta - 1) * statistics[1]


def _beta_from_moments(mean: float, variance: float) -> tuple[float, float]:
    total = mean * (1 - mean) / variance - 1
    return mean * total, (1 - mean) * total


FAMILIES = {
    "tau32": Family(
        "Gamma",
        (0.0, np.inf),
        (0.5, 500.0),
        True,
        lambda x: np.stack([np.log(x), x]),
        _log_gamma,
        lambda mean, variance: (mean**2 / variance, mean / variance),
        lambda alpha, beta: alpha / beta,
    ),
    "a3": Family(
        "Beta",
        (0.0, 1.0),
        (0.5, 500.0),
        False,
        lambda x: np.stack([np.log(x), np.log1p(-x)]),
        _log_beta,
        _beta_from_moments,
        lambda alpha, beta: alpha / (alpha + beta),
    ),
}
