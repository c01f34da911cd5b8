"""The MAP of a two-class mixture on one observable, by Newton's method on fine bins."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from latentjets.arrays import Floats
from latentjets.mixtures.families import Family
from latentjets.stats.optimizer import minimize

_BINS = 512
# Each start gives this share of the jets, from the low end, to one component.
_CUTS = (0.5, 0.2, 0.8)


class Binned(NamedTuple):
    """Fine bins of the observable. Each keeps its mean statistics, so binning costs nothing."""

    values: Floats
    statistics: Floats
    counts: Floats
    variances: Floats

    @classmethod
    def of(cls, family: Family, x: Floats, weights: Floats) -> Binned:
        """Bin jets evenly in √x, with negative weights apart so that every mean is a real one."""
        root = np.sqrt(x)
        end = min(root.max(), 3 * root.mean())
        index = np.minimum(root * (_BINS / end), _BINS).astype(np.int64) * 2 + (weights < 0)
        counts = np.bincount(index, weights)
        used = counts != 0
        means = [
            np.bincount(index, weights * s)[used] / counts[used] for s in (x, *family.statistics(x))
        ]
        variances = np.bincount(index, weights**2)[used]
        return cls(means[0], np.stack(means[1:]), counts[used], variances)

    def start(self, family: Family, cut: float = _CUTS[0]) -> Floats:
        """Parameters from the moments on either side of a cut, softened so that they overlap."""
        size = np.abs(self.counts)
        low = np.where(size.cumsum() - size / 2 < cut * size.sum(), 0.97, 0.03)
        parameters = [low @ size / size.sum()]
        for weights in (low * size, (1 - low) * size):
            mean = np.average(self.values, weights=weights)
            variance = np.average((self.values - mean) ** 2, weights=weights)
            parameters += family.from_moments(mean, variance + 1e-12)
        lower, upper = family.limits
        return np.clip(parameters, lower + 0.01, upper * 0.95)


def _derivatives(function: Callable[[Floats], Floats], values: Floats, step: Floats) -> Floats:
    """By each of a few parameters (first axis), from central differences."""
    nudges = zip(np.diag(step), step, strict=True)
    return np.array([(function(values + d) - function(values - d)) / (2 * h) for d, h in nudges])


def newton(family: Family, data: Binned) -> tuple[Floats, bool]:
    """The best optimum from several starts, and whether it converged."""
    lower, upper = family.limits

    def log_density(free: Floats) -> Floats:
        inside = lower + (upper - lower) * expit(np.clip(free, -30, 30))
        return family.log_mixture(inside, data.statistics)

    def loss(free: Floats) -> tuple[float, Callable[[], tuple[Floats, Floats]]]:
        def derivatives() -> tuple[Floats, Floats]:
            scores = _derivatives(log_density, free, np.full(len(free), 1e-5))
            return -scores @ data.counts, scores * np.abs(data.counts) @ scores.T

        return float(-data.counts @ log_density(free)), derivatives

    # So wide a prior only keeps a parameter on the box's edge finite.
    mean, width = np.zeros(len(lower)), np.full(len(lower), 100.0)
    starts = (logit((data.start(family, cut) - lower) / (upper - lower)) for cut in _CUTS)
    best = min((minimize(loss, start, mean, width, 1e-5) for start in starts), key=lambda o: o.loss)
    return lower + (upper - lower) * expit(best.values), best.converged


def error_of_share(family: Family, parameters: Floats, data: Binned) -> float:
    """The sandwich estimate, which holds for weights and for a model that is not quite right."""
    step = 1e-4 * np.r_[min(parameters[0], 1 - parameters[0]), parameters[1:]]

    def scores(values: Floats) -> Floats:
        return _derivatives(lambda v: family.log_mixture(v, data.statistics), values, step)

    curvature = _derivatives(lambda values: scores(values) @ data.counts, parameters, step)
    pull = np.linalg.pinv(curvature)[0] @ scores(parameters)
    return min(float(np.sqrt(data.variances @ pull**2)), 0.5)
