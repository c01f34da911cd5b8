"""The jets that a fit may see: named observables and weights, and never a label."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from latentjets.arrays import Floats, Mask
from latentjets.errors import InputError, MissingColumn
from latentjets.io.roles import TRUTH, listing
from latentjets.options import MASSES
from latentjets.physics.observables import column
from latentjets.weights import weights_of

# A fit needs this many jets in the window, or weights that are worth as many.
MIN_JETS = 100
# An optional column is used if this share of the jets have a value.
MIN_DEFINED_SHARE = 0.9


@dataclass(frozen=True)
class Sample:
    """Some columns of the jets that a model can use, their weights, and which rows they are."""

    columns: Mapping[str, Floats]
    weights: Floats
    rows: NDArray[np.intp]

    @classmethod
    def from_jets(
        cls,
        jets: pd.DataFrame,
        mass_range: tuple[float, float],
        required: Iterable[str],
        optional: Iterable[str] = (),
        weights: ArrayLike | None = None,
        mass: str = "plain",
    ) -> Sample:
        """The selected jets in a `mass_range` whose `required` columns are all defined.

        The column "mass" is the one that is fitted, and "plain_mass" is always the ungroomed one.
        """
        sources = {"mass": MASSES[mass], "plain_mass": "mass"}
        keep = np.array(jets.get("selected", np.ones(len(jets))), dtype=bool)
        for name in ("mass", *required):
            if (values := column(jets, sources.get(name, name))) is None:
                raise _build_missing_error(sources.get(name, name), jets)
            low, high = mass_range if name == "mass" else (0, np.finfo(float).max)
            keep &= (low <= values) & (values <= high)
        row_weights = weights_of(jets.get("weight") if weights is None else weights, len(jets))
        rows = np.flatnonzero(keep & ~np.isnan(row_weights))
        # Where every jet is used, the table's own columns serve and nothing is copied.
        index = slice(None) if len(rows) == len(jets) else rows
        names = dict.fromkeys(["mass", *required, *optional])
        available = ((name, column(jets, sources.get(name, name))) for name in names)
        columns = {name: values[index] for name, values in available if values is not None}
        return cls(columns, row_weights[index], rows)

    def __getitem__(self, index: slice | Mask | NDArray[np.intp]) -> Sample:
        columns = {name: values[index] for name, values in self.columns.items()}
        return Sample(columns, self.weights[index], self.rows[index])

    def select_masses(self, mass_range: tuple[float, float]) -> Mask:
        """Which jets lie in a narrower range of mass."""
        return (mass_range[0] <= self.columns["mass"]) & (self.columns["mass"] <= mass_range[1])

    def has_column(self, name: str) -> bool:
        """Whether nearly every jet has a positive, finite value in a column."""
        values = self.columns.get(name, np.zeros(1))
        return bool(np.mean(np.isfinite(values) & (values > 0)) > MIN_DEFINED_SHARE)

    def impute_column(self, name: str) -> Floats:
        """A column in which a jet without a positive, finite value takes the median."""
        values = self.columns[name]
        is_defined = np.isfinite(values) & (values > 0)
        if is_defined.all():
            return values
        return np.where(is_defined, values, np.median(values[is_defined]))


def sum_weights(weights: Floats) -> tuple[float, float]:
    """The sum of some weights, and its Poisson error."""
    return float(weights.sum()), float(np.linalg.norm(weights))


def read_score(jets: pd.DataFrame, name: str) -> Floats:
    """The column that a discriminant, a cut or a distribution is in."""
    if name in TRUTH:
        raise InputError(f"{name} is the truth, which never reaches a fit. Name another column.")
    try:
        values = column(jets, name)
    except TypeError, ValueError:
        raise InputError(f"The column {name!r} does not hold numbers. Name another.") from None
    if values is None:
        raise MissingColumn(
            f"No jet has a value of {name!r}. Name one of {listing(list(map(str, jets)))}, or "
            "read the jets with that column in `keep`."
        )
    return values


def _build_missing_error(name: str, jets: pd.DataFrame) -> InputError:
    if name == "mass" and column(jets, "softdrop_mass") is not None:
        return InputError('These jets have only a soft-drop mass. Pass `mass="softdrop"`.')
    return InputError(
        f"No selected jet has a value of {name}. Check the selection, give jets with constituents, "
        f'or name the column with `columns={{"{name}": NAME}}`'
        + (", or those of tau2 and tau3." if name == "tau32" else ".")
    )
