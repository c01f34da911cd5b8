"""Statistics of weighted entries."""

from collections.abc import Sequence

import numpy as np

from latentjets.arrays import Floats

# A local unit weight is drawn toward the overall one as if by this many entries.
_PSEUDO_COUNT = 10


def compute_quantiles(values: Floats, levels: Floats | Sequence[float], weights: Floats) -> Floats:
    """Quantiles, each of which is one of the `values`. A negative weight counts by its size."""
    return np.quantile(values, levels, weights=np.abs(weights), method="inverted_cdf")


def compute_effective_sample_size(weights: Floats) -> float:
    """The number of unit weights whose sum has the same relative precision."""
    return float(max(weights.sum(), 0) ** 2 / (weights @ weights)) if weights.any() else 0.0


def estimate_unit_weights(sums: Floats, squares: Floats) -> Floats:
    """The variance for each unit of weight in each cell, from the sums of weights and of squares.

    One cell's ratio is too noisy, so it is the product of a factor for each row and a factor for
    each index of the last dimension.
    """
    overall = squares.sum() / sums.sum()

    def compute_factor(expected: Floats, axis: int | tuple[int, ...]) -> Floats:
        prior = _PSEUDO_COUNT * overall**2
        observed, reference = (x.sum(axis, keepdims=True) for x in (squares, expected))
        return np.asarray((observed + prior) / (np.maximum(reference, 0) + prior))

    by_row = overall * compute_factor(overall * sums, -1)
    return np.asarray(by_row * compute_factor(by_row * sums, tuple(range(sums.ndim - 1))))
