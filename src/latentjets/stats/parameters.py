"""Named parameters with normal priors, and the quantities that are linear in them.

A *quantity*, such as the width of a peak, has a value in each cell of the data. It is a sum of
*terms*, each with a name and a prior: "top.width" is constant, "top.width:tau" is its trend along
the axis `tau`, and "top.width:tau:pt" is the interaction of two axes.

The first array dimension of the cells indexes *strata*. Most terms are constant within a stratum,
so the design matrix is stored as the product of a stratum basis and a few cell features.
"""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
from numba import njit

from latentjets.arrays import Array, ArrayModule, Floats, Ints
from latentjets.errors import InputError


class Prior(NamedTuple):
    """A normal distribution for the parameters of one term, and the reason for it.

    Attributes:
        mean: Its center.
        width: Its standard deviation.
        reason: Why, as the table of priors shows it.
        log_width_error: If positive, the width is learned from the data. Its logarithm then has a
            normal hyperprior around ln `width`, with this standard deviation.
        group: Terms that name the same group learn one common factor on their widths.
        loadings: The shift of the mean for each unit of a named common factor. A factor is a
            standard normal parameter through which the priors of several terms are correlated.
    """

    mean: float
    width: float
    reason: str = ""
    log_width_error: float = 0.0
    group: str = ""
    loadings: Mapping[str, float] = {}


type PriorOverrides = Mapping[str, Prior | tuple[float, float]]


def get_quantity(term: str) -> str:
    """The quantity that a term adds to."""
    return term.partition(":")[0]


def override_priors(priors: Mapping[str, Prior], overrides: PriorOverrides) -> dict[str, Prior]:
    """The priors with some replaced, or with new terms for the quantities that they have."""
    quantities = set(map(get_quantity, priors))
    merged = dict(priors)
    for name, override in overrides.items():
        if get_quantity(name) not in quantities:
            raise InputError(
                f"`priors` names {name!r}. The quantities are: {', '.join(sorted(quantities))}."
            )
        merged[name] = prior = Prior(*override)
        if not (np.isfinite([prior.mean, prior.width]).all() and prior.width > 0):
            raise InputError(f"`priors` needs a finite mean and a positive width for {name!r}.")
    return merged


class _FeatureBlock(NamedTuple):
    """Functions of the cells within a stratum, whose coefficients add to one quantity."""

    quantity: str
    basis: Floats
    columns: slice


class Parameters:
    """The parameters of some terms and of their common factors, laid out in one vector.

    Args:
        priors: The terms, by name.
        axes: The basis functions of each axis. The last dimension indexes the functions, and the
            others broadcast against the cells. A term has one parameter for each product of its
            axes' functions, and none if an axis has no function.

    Attributes:
        priors: The terms that have parameters, followed by the common factors.
        slices: The indices of each term's parameters.
        mean: The prior mean of each parameter. The priors are independent: a term's parameter
            excludes the shift that the common factors add to it.
        width: The prior standard deviation of each parameter.
        stratum_basis: The coefficient of each parameter (column) in each stratum (row).
    """

    def __init__(self, priors: Mapping[str, Prior], axes: Mapping[str, Floats]) -> None:
        self.priors: dict[str, Prior] = {}
        self.slices: dict[str, slice] = {}
        self._blocks: dict[tuple[str, ...], _FeatureBlock] = {}
        self._quantities = list(dict.fromkeys(map(get_quantity, priors)))
        stratum_count = max(len(basis) for basis in axes.values())
        constant = np.ones((stratum_count, *[1] * (next(iter(axes.values())).ndim - 1)))
        stratum_bases, feature_indices = [], []
        for name in sorted(priors, key=lambda term: self._quantities.index(get_quantity(term))):
            quantity, *axis_names = name.split(":")
            if unknown := set(axis_names) - set(axes):
                raise InputError(
                    f"{name!r} names the axis {min(unknown)!r}. Choose from: {', '.join(axes)}."
                )
            if not all(axes[axis].size for axis in axis_names):
                continue
            inner = [axis for axis in axis_names if np.prod(axes[axis].shape[1:-1]) > 1]
            outer = tuple(axis for axis in axis_names if axis not in inner)
            block = self._add_block(quantity, inner, [constant, *(axes[axis] for axis in inner)])
            basis = _multiply_bases([constant, *(axes[axis] for axis in outer)])
            basis = basis.reshape(stratum_count, -1)
            features = np.arange(block.columns.start, block.columns.stop)
            stratum_bases.append(basis.repeat(len(features), axis=1))
            feature_indices.append(np.tile(features, basis.shape[1]))
            self._add_term(name, priors[name], len(feature_indices[-1]))
        self.stratum_basis = np.hstack(stratum_bases)
        self._feature_index = np.concatenate(feature_indices)
        self._term_size = len(self._feature_index)
        self._feature_map = np.eye(self._feature_index.max() + 1)[self._feature_index]

        factors = sorted({factor for prior in self.priors.values() for factor in prior.loadings})
        loadings = [[p.loadings.get(f, 0.0) for f in factors] for p in self.priors.values()]
        self._loadings = self._expand(loadings)
        for factor in factors:
            self._add_term(factor, Prior(0.0, 1.0, "It correlates the priors of other terms"), 1)
        self.mean = self._expand([prior.mean for prior in self.priors.values()])
        self.width = self._expand([prior.width for prior in self.priors.values()])

    def _add_block(self, quantity: str, axes: list[str], bases: list[Floats]) -> _FeatureBlock:
        key = (quantity, *axes)
        if key not in self._blocks:
            basis = _multiply_bases(bases)
            start = sum(block.basis.shape[-1] for block in self._blocks.values())
            columns = slice(start, start + basis.shape[-1])
            self._blocks[key] = _FeatureBlock(quantity, basis, columns)
        return self._blocks[key]

    def _add_term(self, name: str, prior: Prior, size: int) -> None:
        start = max((indices.stop for indices in self.slices.values()), default=0)
        self.priors[name] = prior
        self.slices[name] = slice(start, start + size)

    def _expand(self, per_term: list[float] | list[list[float]]) -> Floats:
        sizes = [indices.stop - indices.start for indices in self.slices.values()]
        return np.repeat(np.array(per_term, dtype=np.float64), sizes, axis=0)

    @property
    def width_groups(self) -> dict[str, float]:
        """The `log_width_error` of each group of terms that learns a factor on its widths."""
        learned = ((k, prior) for k, prior in self.priors.items() if prior.log_width_error > 0)
        return {prior.group or name: prior.log_width_error for name, prior in learned}

    def apply_factors(self, values: Array, xp: ArrayModule = np) -> Array:
        """The terms' parameters with the shifts of the common factors added."""
        return values[: self._term_size] + xp.asarray(self._loadings) @ values[self._term_size :]

    def compute_quantities(self, values: Array, xp: ArrayModule = np) -> dict[str, Array]:
        """Each quantity, shaped to broadcast against the cells. `xp` is NumPy or PyTorch."""
        by_feature = xp.asarray(self._feature_map) * self.apply_factors(values, xp)[:, None]
        coefficients = xp.asarray(self.stratum_basis) @ by_feature
        quantities = dict.fromkeys(self._quantities, xp.asarray(np.zeros(1)))
        for quantity, basis, columns in self._blocks.values():
            rows = xp.asarray(basis).reshape(len(basis), -1, basis.shape[-1])
            contribution = (rows @ coefficients[:, columns, None]).reshape(basis.shape[:-1])
            quantities[quantity] = quantities[quantity] + contribution
        return quantities

    def compute_features(self, derivatives: Mapping[str, Floats]) -> Floats:
        """The derivative of each cell by the coefficient of each feature.

        Args:
            derivatives: The derivative of each cell by each quantity, with the cells' full shape.

        Returns:
            An array with the dimensions (stratum, feature, cell).
        """
        stratum_count, *cell_shape = next(iter(derivatives.values())).shape
        features = np.empty((stratum_count, self._feature_map.shape[1], *cell_shape))
        for quantity, basis, columns in self._blocks.values():
            functions = np.moveaxis(basis, -1, 1)
            np.multiply(functions, derivatives[quantity][:, None], out=features[:, columns])
        return features.reshape(*features.shape[:2], -1)

    def compute_gradient(self, derivatives: Mapping[str, Floats]) -> Floats:
        """The gradient of a sum over the cells, from each cell's derivative by each quantity."""
        by_feature = np.empty((len(self.stratum_basis), self._feature_map.shape[1]))
        for quantity, basis, columns in self._blocks.values():
            constant_dimensions = tuple(n for n in range(1, basis.ndim - 1) if basis.shape[n] == 1)
            cells = derivatives[quantity].sum(constant_dimensions).reshape(len(by_feature), 1, -1)
            by_feature[:, columns] = (cells @ basis.reshape(len(basis), cells.shape[2], -1))[:, 0]
        return self.contract_gradient(by_feature)

    def contract_gradient(self, by_feature: Floats) -> Floats:
        """The gradient in the parameters, from that in each stratum's features."""
        gradient = (self.stratum_basis * by_feature[:, self._feature_index]).sum(axis=0)
        return np.concatenate([gradient, gradient @ self._loadings])

    def contract_information(self, by_feature: Floats) -> Floats:
        """The Fisher information in the parameters, from that in each stratum's features."""
        information, size = np.empty((len(self.mean), len(self.mean))), self._term_size
        _contract_strata(self.stratum_basis.T.copy(), by_feature, self._feature_index, information)
        information[:size, size:] = information[:size, :size] @ self._loadings
        information[size:] = self._loadings.T @ information[:size]
        return information

    def compute_jacobian(self, derivatives: Mapping[str, Floats]) -> Floats:
        """The derivative of each stratum by each term's parameter, for strata of one cell."""
        by_feature = self.compute_features(derivatives)[..., 0]
        return np.asarray(self.stratum_basis * (by_feature @ self._feature_map.T))

    def split_vector(self, values: Floats) -> dict[str, Floats]:
        """The parts of a vector, by term."""
        return {name: values[indices] for name, indices in self.slices.items()}


@njit(cache=True, nogil=True, fastmath=True)
def _contract_strata(basis: Floats, by_feature: Floats, features: Ints, result: Floats) -> None:
    """result[p, q] = Σ basis[p] × basis[q] × by_feature[:, features[p], features[q]], by strata."""
    for feature in range(by_feature.shape[1]):
        rows = by_feature[:, feature].T.copy()
        for p in np.flatnonzero(features == feature):
            weighted = rows * basis[p]
            for q in range(p + 1):
                total, row = 0.0, weighted[features[q]]
                for stratum in range(len(row)):
                    total += row[stratum] * basis[q, stratum]
                result[p, q] = result[q, p] = total


def _multiply_bases(bases: Iterable[Floats]) -> Floats:
    """The tensor product of basis functions, which the last dimension indexes."""

    def multiply(first: Floats, second: Floats) -> Floats:
        product = first[..., :, None] * second[..., None, :]
        return product.reshape(*product.shape[:-2], -1)

    return reduce(multiply, bases)


def build_radial_basis(x: Floats, length: float) -> Floats:
    """Gaussian basis functions that cover `x`, in a new last dimension.

    With independent standard normal coefficients, their sum is a Gaussian process of unit variance
    whose correlation falls to 0.78 over one `length`.
    """
    first, last = np.floor(x.min() / length), np.ceil(x.max() / length)
    basis = np.exp(-((x[..., None] / length - np.arange(first, last + 1)) ** 2) / 2)
    return np.asarray(basis / np.pi**0.25)
