"""The posterior of the signal's share, from a Laplace approximation at each point of a scan.

The share has a uniform prior. At each of its values the other parameters are integrated out, and
the learned widths are fitted again. Alternative models are averaged by their evidence. Intervals,
significances and impacts all come from this one marginal likelihood (Rue, Martino and Chopin,
2009, call the scheme a nested Laplace approximation).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import Akima1DInterpolator
from scipy.special import expit, logit, logsumexp, ndtri, softmax

from latentjets.arrays import Floats, Mask
from latentjets.stats.laplace import Mode, Statistic
from latentjets.stats.scan import MAX_SHARE, MIN_SHARE, SCAN_DEPTH, scan_share
from latentjets.stats.weighted import compute_quantiles

Z95 = 1.959964
# A model whose log odds are this far below another's is left out.
MODEL_DEPTH = 4.0
_ONE_SIGMA = 0.682689
_GRID_SIZE = 2_001
_NORMAL_NODES = ndtri((np.arange(101) + 0.5) / 101)

# For a likelihood, the mask of its kinds (first dimension) and cells that make up a yield.
type Selector[Likelihood] = Callable[[Likelihood], Mask]


class Estimate(NamedTuple):
    """A fitted value.

    Attributes:
        value: The estimate.
        error: One standard deviation, or the distance from `value` that holds 68% of the posterior.
        interval: The 95% interval.
        uncertainties: The `error` by source. Their squares add up to its square.
    """

    value: float
    error: float
    interval: tuple[float, float]
    uncertainties: dict[str, float]


@dataclass(frozen=True)
class Scan:
    """One model's fits at rising values of the signal's share.

    Attributes:
        name: What the model stands for.
        log_odds: Its log prior odds, against the other models of a posterior.
        modes: The fits. The first is the null hypothesis, which has no signal.
    """

    name: str
    log_odds: float
    modes: list[Mode]

    @cached_property
    def shares(self) -> Floats:
        """The scanned values, with 0 and 1 in place of the shares that stand for them."""
        return np.array([mode.share for mode in self.modes]).round(8)

    @cached_property
    def log_evidences(self) -> Floats:
        """The log marginal likelihood at each, times the model's prior odds."""
        return self.log_odds + np.array([mode.log_evidence for mode in self.modes])

    def interpolate(self, shares: Floats) -> Floats:
        """The `log_evidences` at other shares; minus infinity beyond the scan."""
        # The signed root of the likelihood ratio is nearly linear, however wide the steps are.
        depth = self.log_evidences.max() + 1 - self.log_evidences
        curve = Akima1DInterpolator(self.shares, np.sqrt(depth), method="makima")
        log_evidences = self.log_evidences.max() + 1 - curve(shares) ** 2
        return np.nan_to_num(log_evidences, nan=-np.inf)

    @cached_property
    def grid(self) -> Floats:
        """Fine steps over the shares that the posterior allows."""
        likely = np.flatnonzero(self.log_evidences > self.log_evidences.max() - 2 * SCAN_DEPTH)
        first, last = max(likely[0] - 1, 0), min(likely[-1] + 1, len(self.modes) - 1)
        return np.linspace(self.shares[first], self.shares[last], _GRID_SIZE)

    @cached_property
    def log_weights(self) -> Floats:
        """The log posterior mass of each mode: linear interpolation between them weighs it so."""
        log_density = self.interpolate(self.grid)
        hats = np.array([np.interp(self.grid, self.shares, row) for row in np.eye(len(self.modes))])
        with np.errstate(divide="ignore"):
            return np.asarray(logsumexp(log_density + np.log(hats * np.gradient(self.grid)), 1))


@dataclass(frozen=True)
class Posterior:
    """The scans of alternative models of the same data."""

    scans: list[Scan]

    @cached_property
    def modes(self) -> list[Mode]:
        """Every fit of every scan."""
        return [mode for scan in self.scans for mode in scan.modes]

    @cached_property
    def weights(self) -> Floats:
        """The posterior mass of each of the `modes`."""
        return np.asarray(softmax(np.concatenate([scan.log_weights for scan in self.scans])))

    @property
    def best_scan(self) -> Scan:
        """The scan with the highest evidence."""
        return max(self.scans, key=lambda scan: scan.log_evidences.max())

    @property
    def best(self) -> Mode:
        """The fit with the highest evidence."""
        return self.best_scan.modes[int(self.best_scan.log_evidences.argmax())]

    @property
    def converged(self) -> bool:
        """Whether every fit within the posterior's bulk converged."""
        return all(mode.optimum.converged for _, mode in self.weighted_modes)

    @property
    def weighted_modes(self) -> list[tuple[float, Mode]]:
        """The fits that carry the posterior, each with its mass."""
        indices = np.flatnonzero(self.weights > np.exp(-SCAN_DEPTH) * self.weights.max())
        total = self.weights[indices].sum()
        return [(self.weights[index] / total, self.modes[index]) for index in indices]

    @property
    def typical(self) -> Mode:
        """The heaviest fit in which both the signal and the background exist."""
        interior = [2 * MIN_SHARE < mode.share < 1 - 2 * MIN_SHARE for mode in self.modes]
        return self.modes[int(np.argmax((self.weights + 1) * interior))]

    def estimate(self, compute: Callable[[Mode], Statistic]) -> Estimate:
        """The posterior mean of a statistic, with a normal interval."""
        moments = []
        for weight, mode in self.weighted_modes:
            value, gradient = compute(mode)
            moments.append((weight, value, mode.compute_variance(gradient)))
        weights, values, variances = np.transpose(moments)
        mean = float(weights @ values)
        error = float(weights @ (variances + (values - mean) ** 2)) ** 0.5
        interval = mean - Z95 * error, mean + Z95 * error
        return Estimate(mean, error, interval, self._split_error(compute(self.typical), error))

    def estimate_fraction(self, part: Selector[Any]) -> tuple[Estimate, float]:
        """The share that a `part` of the signal has of the signal region, and its significance.

        The estimate maximizes the marginal likelihood. The interval spans the values whose
        likelihood ratio to it is under 1.96σ, and the likeliest 95% of the posterior; the two agree
        unless there are several modes or a boundary. The significance is that ratio at no signal,
        so it includes the cost of every parameter that exists only with a signal.
        """
        grid = np.linspace(0, max(scan.grid[-1] for scan in self.scans), _GRID_SIZE)
        log_density = logsumexp([_compute_log_density(s, part, grid) for s in self.scans], axis=0)
        null = logsumexp([scan.log_evidences[0] for scan in self.scans])
        log_density[0] = null
        depth = log_density.max() - log_density
        value, density = float(grid[depth.argmin()]), np.exp(-depth)
        error = float(compute_quantiles(np.abs(grid - value), [_ONE_SIGMA], density)[0])
        max_depth = max(Z95**2 / 2, *compute_quantiles(depth, [0.95], density))
        low, high = grid[depth <= max_depth][[0, -1]].tolist()
        likelihood = self.typical.likelihood
        fraction = self.typical.compute_ratio(part(likelihood), likelihood.data.signal_region)
        uncertainties = self._split_error(fraction, error)
        return Estimate(value, error, (low, high), uncertainties), float(np.sqrt(2 * depth[0]))

    def _split_error(self, statistic: Statistic, error: float) -> dict[str, float]:
        """The `error` of a statistic by source, in the proportions of the `typical` fit."""
        variances = self.typical.decompose_variance(statistic.gradient)
        total = sum(variances.values()) or 1.0
        return {source: error * (part / total) ** 0.5 for source, part in variances.items()}


def _compute_log_density(scan: Scan, part: Selector[Any], grid: Floats) -> Floats:
    """The log marginal likelihood at each value in `grid` of the share that `part` has.

    At a given share of the whole signal, the logit of the part's share of it is normal.
    """
    likelihood = scan.modes[0].likelihood
    region = likelihood.data.signal_region
    signal = likelihood.is_signal.reshape(-1, *[1] * region.ndim) & region
    if np.array_equal(part(likelihood), signal):
        return scan.interpolate(grid)
    moments = []
    for mode in scan.modes:
        value, gradient = mode.compute_ratio(part(likelihood), signal)
        value = np.clip(value, MIN_SHARE, MAX_SHARE)
        moments.append((logit(value), mode.compute_variance(gradient) ** 0.5 / value / (1 - value)))
    shares = np.union1d(scan.grid, scan.shares)
    center, spread = (np.interp(shares, scan.shares, row) for row in np.transpose(moments))
    curves = np.maximum.accumulate(shares * expit(center + spread * _NORMAL_NODES[:, None]), axis=1)
    log_evidences = scan.interpolate(shares)
    log_densities = [np.interp(grid, curve, log_evidences, right=-np.inf) for curve in curves]
    return np.asarray(logsumexp(log_densities, axis=0) - np.log(len(curves)))


def select_models[Key](models: Mapping[Key, tuple[float, Mode]]) -> dict[Key, tuple[float, Mode]]:
    """The models whose posterior odds are not negligible, from each one's prior odds and mode."""
    log_odds = {key: np.log(odds) + mode.log_evidence for key, (odds, mode) in models.items()}
    return {
        key: models[key] for key in models if log_odds[key] > max(log_odds.values()) - MODEL_DEPTH
    }


def scan_models(models: Mapping[str, tuple[float, Mode]]) -> Posterior:
    """Scan the named models, each with its prior odds and its fit with the share free."""
    selected = select_models(models).items()
    return Posterior(
        [Scan(name, np.log(odds), scan_share(mode)) for name, (odds, mode) in selected]
    )
