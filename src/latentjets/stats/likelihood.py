"""The binned likelihood: named components over the cells of a histogram.

The total of each stratum is taken as given, so its cells are multinomial. That is the Poisson
likelihood with a free level in each stratum, and with those levels profiled out.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.optimize import brentq

from latentjets.arrays import Array, ArrayModule, Floats, Mask
from latentjets.errors import InputError
from latentjets.stats.optimizer import FINITE_DIFFERENCE_STEP, Derivatives, differentiate
from latentjets.stats.parameters import (
    Parameters,
    Prior,
    PriorOverrides,
    get_quantity,
    override_priors,
)

# The parameter of interest: the logit of the signal's share of the signal region. Its prior here
# only keeps the search for a mode finite; the posterior is scanned with a uniform prior.
SIGNAL_LOGIT = "signal_logit"
_SIGNAL_PRIOR = Prior(0.0, 4.0, "The signal may be very rare or very common")
# Keeps the likelihood bounded where negative weights leave a cell below zero.
MIN_EXPECTED_COUNT = 1e-3
_MIN_RATE, _MAX_OFFSET = 1e-100, 100.0


@dataclass(frozen=True)
class Component:
    """One kind of entry in the histogram, or one factor on several kinds.

    Attributes:
        name: Its parameters are called "NAME.quantity".
        shape: The log of its density in ln m, as `shape(cells, **quantities)`.
        priors: The terms of its quantities.
        borrows: Other components' quantities that `shape` also takes, by the argument's name.
        counts_as: The yield that it adds to; by default its own name.
        multiplies: Makes it a factor on the components that count as one of these, or on "all".
        source: The name under which the impact of its priors is reported; by default its own.
    """

    name: str
    shape: Callable[..., Array]
    priors: Mapping[str, Prior]
    borrows: Mapping[str, str] = field(default_factory=dict)
    counts_as: str | None = None
    multiplies: tuple[str, ...] = ()
    source: str | None = None

    @property
    def kind(self) -> str:
        """The yield that it adds to."""
        return self.counts_as or self.name

    @property
    def arguments(self) -> dict[str, str]:
        """The full name of the quantity behind each of the shape's arguments."""
        quantities = map(get_quantity, self.priors)
        return {name: f"{self.name}.{name}" for name in quantities} | dict(self.borrows)


def collect_priors(components: Sequence[Component]) -> dict[str, Prior]:
    """Every prior of a model, by its full name."""
    if len({component.name for component in components}) < len(components):
        raise InputError("Two of the `components` have the same name.")
    return {
        f"{component.name}.{name}": prior
        for component in components
        for name, prior in component.priors.items()
    }


@dataclass(frozen=True)
class BinnedData:
    """The observed cells. All arrays have the cells' shape, whose first dimension is the stratum.

    Attributes:
        sums: The sum of the weights in each cell.
        unit_weight: The variance for each unit of weight. Divided by it, `sums` are Poisson counts.
        volume: The size of each cell, which turns a density into a rate.
        signal_region: The cells to which the signal's share refers.
    """

    sums: Floats
    unit_weight: Floats
    volume: Floats
    signal_region: Mask


class BinnedLikelihood:
    """The expected count in each cell, and the likelihood of the observed ones.

    Args:
        components: The model.
        data: The observed cells.
        axes: The basis functions along which the terms vary, as for `Parameters`.
        build_cells: Gives the first argument of each shape, for NumPy or PyTorch.
        signal_rate: The quantity that the signal's components take. Together they are scaled to
            the share that the parameter `SIGNAL_LOGIT` gives.
        priors: Priors to use in place of the components' own.

    Attributes:
        kinds: The components that are not factors.
        is_signal: Which of the `kinds` make up the signal.
        counts: The data as Poisson counts.
    """

    def __init__(
        self,
        components: Sequence[Component],
        data: BinnedData,
        axes: Mapping[str, Floats],
        build_cells: Callable[[ArrayModule], object],
        signal_rate: str,
        priors: PriorOverrides | None = None,
    ) -> None:
        self.components, self.data, self._build_cells = tuple(components), data, build_cells
        self.kinds = [component for component in components if not component.multiplies]
        self.is_signal = np.array([signal_rate in kind.arguments.values() for kind in self.kinds])
        merged = override_priors(collect_priors(components), priors or {})
        for component in components:
            if missing := set(component.borrows.values()) - set(map(get_quantity, merged)):
                raise InputError(
                    f"{component.name!r} needs {min(missing)!r}, which `components` lacks."
                )
        self.parameters = Parameters({SIGNAL_LOGIT: _SIGNAL_PRIOR} | merged, axes)
        self.counts = data.sums / data.unit_weight
        self._totals = _sum_strata(self.counts)
        self._applies = np.array(
            [[_is_part_of(component, kind) for component in components] for kind in self.kinds]
        )

    def _evaluate_shapes(self, values: Array, xp: ArrayModule) -> tuple[list[Array], list[Array]]:
        """The arguments and the value of each component's shape."""
        quantities, cells = self.parameters.compute_quantities(values, xp), self._build_cells(xp)
        arguments = [
            {argument: quantities[name] for argument, name in component.arguments.items()}
            for component in self.components
        ]
        pairs = zip(self.components, arguments, strict=True)
        return arguments, [component.shape(cells, **given) for component, given in pairs]

    def _combine_shapes(self, logs: list[Array], signal_logit: Array, xp: ArrayModule) -> Array:
        exposure = xp.asarray(self.data.volume / self.data.unit_weight)
        log_rates = (sum(logs[index] for index in np.flatnonzero(row)) for row in self._applies)
        rates = xp.stack([(xp.exp(log_rate) + _MIN_RATE) * exposure for log_rate in log_rates])
        is_signal = xp.asarray(self.is_signal.astype(float)).reshape(-1, *[1] * exposure.ndim)
        signal, background = (rates * is_signal).sum(0), (rates * (1 - is_signal)).sum(0)
        rates = rates * xp.exp(is_signal * self._solve_offset(signal, background, signal_logit, xp))
        return rates * (xp.asarray(self._totals) / _sum_strata(rates.sum(0)))

    def _solve_offset(
        self, signal: Array, background: Array, signal_logit: Array, xp: ArrayModule
    ) -> Array:
        """The log of the factor on `signal` that gives it the share `expit(signal_logit)`."""
        region = xp.asarray(self.data.signal_region * self.data.unit_weight * self._totals)
        signal_sum, background_sum = _sum_strata(signal), _sum_strata(background)
        inner_signal, inner_background = (_sum_strata(x * region) for x in (signal, background))

        def compute_residual(offset: float) -> Array:
            scale = 1 / (float(np.exp(offset)) * signal_sum + background_sum)
            odds = (inner_signal * scale).sum() / (inner_background * scale).sum()
            return offset + xp.log(odds) - signal_logit

        limit = _MAX_OFFSET
        if not compute_residual(-limit) < 0 < compute_residual(limit):
            return signal_logit * np.nan
        root = brentq(lambda offset: compute_residual(offset).item(), -limit, limit, xtol=1e-8)
        residual = compute_residual(root)
        slope = (compute_residual(root + FINITE_DIFFERENCE_STEP) - residual).item()
        # A last Newton step gives PyTorch the derivative of the root.
        return root - residual * FINITE_DIFFERENCE_STEP / slope

    def compute_rates(self, values: Array, xp: ArrayModule = np) -> Array:
        """The expected count of each of the `kinds` (first dimension) in each cell."""
        return self._combine_shapes(self._evaluate_shapes(values, xp)[1], values[0], xp)

    def compute_expected(self, values: Array, xp: ArrayModule = np) -> Array:
        """The expected count in each cell."""
        return self.compute_rates(values, xp).sum(0) + MIN_EXPECTED_COUNT

    def linearize(self, values: Floats) -> Linearization:
        """The expected counts at `values`, with their derivatives on demand."""
        return Linearization(self, values)

    def compute_loss(self, values: Floats) -> tuple[float, Callable[[], Derivatives]]:
        """The negative log likelihood, and a function for its gradient and Fisher information."""
        point = self.linearize(values)
        expected = point.rates.sum(axis=0) + MIN_EXPECTED_COUNT
        return float(-(self.counts * np.log(expected)).sum()), point.compute_derivatives


class Linearization:
    """A likelihood's expected counts at one point, and their first derivatives.

    Attributes:
        rates: The expected count of each kind (first dimension) in each cell.
    """

    def __init__(self, likelihood: BinnedLikelihood, values: Floats) -> None:
        self._likelihood = likelihood
        self._arguments, self._logs = likelihood._evaluate_shapes(values, np)
        self.rates: Floats = likelihood._combine_shapes(self._logs, values[0], np)
        self._shape_derivatives: list[dict[str, Floats]] = []

    def _differentiate(self, weights: Floats) -> dict[str, Floats]:
        """Each cell's derivative of Σ weights × log rate by each quantity, before normalization."""
        likelihood, cells = self._likelihood, self._likelihood._build_cells(np)
        if not self._shape_derivatives:
            shapes = (partial(component.shape, cells) for component in likelihood.components)
            self._shape_derivatives = list(
                map(differentiate, shapes, self._arguments, self._logs, strict=True)
            )
        totals = {SIGNAL_LOGIT: weights[likelihood.is_signal].sum(axis=0)}
        by_component = np.tensordot(likelihood._applies.T.astype(float), weights, 1)
        for component, weight, derivatives in zip(
            likelihood.components, by_component, self._shape_derivatives, strict=True
        ):
            for argument, name in component.arguments.items():
                totals[name] = totals.get(name, 0) + weight * derivatives[argument]
        return totals

    def _compute_offset_gradient(self, weights: Floats) -> Floats:
        """The gradient of Σ weights × rates, if the first parameter were the signal's offset."""
        selected = weights * self.rates
        share = _sum_strata(selected.sum(axis=0)) / self._likelihood._totals
        derivatives = self._differentiate(selected - share * self.rates)
        return self._likelihood.parameters.compute_gradient(derivatives)

    def _compute_offset_shift(self) -> Floats:
        """The gradient of the signal's offset, less that of the first parameter."""
        data = self._likelihood.data
        is_signal = self._likelihood.is_signal.reshape(-1, *[1] * data.sums.ndim)
        region = data.signal_region * data.unit_weight
        signal, background = (region * mask for mask in (is_signal, ~is_signal))
        weights = (
            signal / (signal * self.rates).sum() - background / (background * self.rates).sum()
        )
        by_offset = self._compute_offset_gradient(weights)
        shift = -by_offset / by_offset[0]
        shift[0] += 1 / by_offset[0]
        return shift

    def compute_gradient(self, weights: Floats) -> Floats:
        """The gradient of Σ weights × rates, where `weights` broadcasts against `rates`."""
        gradient = self._compute_offset_gradient(weights)
        return gradient + gradient[0] * self._compute_offset_shift()

    def compute_derivatives(self) -> Derivatives:
        """The gradient and the Fisher information of the negative log likelihood."""
        likelihood, total = self._likelihood, self.rates.sum(axis=0)
        parameters = likelihood.parameters
        features = parameters.compute_features(self._differentiate(self.rates / total))
        observed = likelihood.counts * total / (total + MIN_EXPECTED_COUNT)
        total, observed = (cells.reshape(len(cells), -1, 1) for cells in (total, observed))
        # Each stratum's total is given, so only the features' variation within it counts.
        features -= features @ (total / total.sum(axis=1, keepdims=True))
        gradient = -parameters.contract_gradient((features @ observed)[..., 0])
        features *= np.sqrt(total).mT
        information = parameters.contract_information(features @ features.mT)
        shift = self._compute_offset_shift()
        information += np.outer(shift, information[0])
        information += np.outer(information[:, 0], shift)
        return gradient + gradient[0] * shift, information


def _is_part_of(component: Component, kind: Component) -> bool:
    return component is kind or not {"all", kind.kind}.isdisjoint(component.multiplies)


def _sum_strata(cells: Array) -> Array:
    """The sum over each stratum's cells, with the dimensions kept."""
    return cells.reshape(len(cells), -1).sum(1).reshape(-1, *[1] * (cells.ndim - 1))
