"""Event weights, put on the scale on which a likelihood can treat them as counts."""

from typing import Any

import numpy as np

from latentjets.arrays import Floats
from latentjets.errors import InputError, Withheld
from latentjets.stats.weighted import compute_effective_sample_size

# A weight may have this share of the sum, or else be this many times the mean.
_DOMINANT, _OUTLYING = 0.04, 30


def weights_of(given: Any, rows: int) -> Floats:
    """One weight a row: 1 if none are given, and NaN for one that is not finite."""
    values = np.ones(rows) if given is None else np.asarray(given, dtype=np.float64)
    if values.shape != (rows,):
        raise InputError(f"There are {values.size:,} weights for {rows:,} rows; give one a row.")
    return np.where(np.isfinite(values), values, np.nan)


def count_scale(weights: Floats, fewest: int, what: str, every: Floats | None = None) -> float:
    """The factor that makes weights sum to the number of unit weights with the same precision.

    `every` also has the weights of other rows that enter the fit.
    """
    largest = np.abs(weights if every is None else every).max(initial=0)
    size = np.abs(weights).sum()
    if largest > _DOMINANT * size and largest * len(weights) > _OUTLYING * size > 0:
        raise Withheld(
            f"One weight, {largest:g}, is {largest / size:.0%} of the sum for the {what}, so one "
            "row would decide the result. Remove that row, or cap the weights."
        )
    effective_size = compute_effective_sample_size(weights)
    if effective_size < fewest * (1 - 1e-9):
        worth = f", whose weights are worth {effective_size:,.0f}" * (len(weights) >= fewest)
        raise InputError(
            f"There are too few {what} to fit: {len(weights):,}{worth}. At least {fewest} are "
            "needed. Add files or loosen the selection."
        )
    return effective_size / float(weights.sum()) if effective_size else 0.0
