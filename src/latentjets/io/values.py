"""A column's values as their role needs them: numbers, in GeV and radians, and possible."""

import math
from typing import Any

import numpy as np
import pandas as pd

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.io.roles import IDENTIFIERS, MOMENTUM, TRUTH, unit_of
from latentjets.options import TO_GEV, TO_RADIANS, Units
from latentjets.physics.observables import FOURIER, OBSERVABLES, TAUS
from latentjets.physics.particles import USUAL_PT, Jets, check_energy_scale

_MASSES = ("mass", "softdrop_mass", "m_w", "m_min")
_ENERGIES = ("pt", *MOMENTUM, *_MASSES)
_USUAL = {"pt": USUAL_PT, "mass": (0.5, 3_000.0)} | dict.fromkeys(_MASSES[1:], (0.0, 3_000.0))
# What any jet can have. τN may be in the file's own unit, and a ratio of them a little above 1.
_POSSIBLE = {
    "pt": (1e-9, 1e5),
    "eta": (-8.9, 8.9),
    "phi": (-math.tau - 0.01, math.tau + 0.01),
    "tau32": (0.0, 5.0),
    "constituents": (1, Jets.LIMIT),
    **dict.fromkeys(_MASSES, (0.0, 1e5)),
    **dict.fromkeys(TAUS, (0.0, 1e8)),
    **dict.fromkeys(("z_min", "pt_dispersion", *FOURIER), (0.0, 1.0 + 1e-6)),
}
_NINES = (99.0, 999.0, 9999.0, 99999.0, 999999.0)


def typed(role: str, name: str, values: Any) -> Any:
    """A flat column as numbers. Labels and kept columns may stay text, and event numbers whole."""
    values = np.asanyarray(values)
    if values.ndim != 1:
        raise InputError(f"the column {name!r} has several values a row; it cannot be the {role}.")
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    numeric = role in (*OBSERVABLES, *MOMENTUM, "weight")
    if values.dtype.kind in "OSU" and role != "file":
        values = values.astype(str) if values.dtype.kind == "S" else values
        try:
            values = np.asarray(pd.to_numeric(values.astype(object)))
        except (ValueError, TypeError) as error:
            if numeric or role in IDENTIFIERS:
                raise InputError(f"the column {name!r} must hold numbers: {error}.") from None
    if role in IDENTIFIERS and values.dtype.kind == "f" and np.any(np.modf(values)[0] > 0):
        raise InputError(
            f"the column {name!r} must hold whole numbers. Write them without a mark between the "
            f'thousands, or switch it off with `columns={{"{role}": "none"}}`.'
        )
    if role in IDENTIFIERS and values.dtype.kind in "iu":
        whole = np.ma.getdata(values)
        whole = whole.astype(np.int64) if whole.max(initial=0) < 2**63 else whole
        return pd.arrays.IntegerArray(whole, np.ma.getmaskarray(values))
    if numeric or np.ma.is_masked(values):
        return np.ma.filled(values.astype(np.float64), np.nan)
    values = np.asarray(values)
    return values.astype(np.int8) if role in TRUTH and values.dtype == bool else values


def converted(role: str, name: str, values: Any, units: Units) -> Any:
    """In GeV or radians, from the unit in the column's name or else the input's."""
    own = unit_of(name)
    if role in _ENERGIES:
        if units.named and own in TO_GEV and own != units.energy:
            raise InputError(f"the column {name!r} names its unit, and `units` names another.")
        values = values * TO_GEV.get(own or "", units.to_gev)
        if not units.named and role in _USUAL:
            check_energy_scale(role, values, _USUAL[role])
    if role == "phi":
        values = values * TO_RADIANS.get(own or "", units.to_radians)
    return values


def impossible(role: str, values: Floats) -> Any:
    """Which values no jet can have. They stand for missing ones, like -1 or 999."""
    low, high = _POSSIBLE[role]
    # A jet can have 99 constituents, or a mass or pT that was rounded to 999 GeV.
    nines = _NINES if role in TAUS else _NINES[1:] if role == "constituents" else _NINES[2:]
    return (values < low) | (values > high) | np.isin(values, nines)
