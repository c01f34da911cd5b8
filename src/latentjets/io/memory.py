"""Input that is already in Python: NumPy, awkward and vector arrays, and data frames."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa

from latentjets.errors import InputError
from latentjets.io.building import flat, padded
from latentjets.io.chunks import About, Batch, Task, from_arrow, ranges
from latentjets.io.planning import plan_for
from latentjets.io.provenance import carried
from latentjets.options import CARTESIAN, Reading, parse_layout, parse_units
from latentjets.physics.particles import Events, Jets

_ROWS = 4_000
# The vector library's other names for the same coordinates.
_SYNONYMS = {"x": "px", "z": "pz", "t": "E", "rho": "pt", "tau": "m", "rapidity": "y"}


def tasks(source: Any, reading: Reading, kind: type[Any]) -> Iterator[Task]:
    """The chunks of an object in memory, whose rows of particles are of the given `kind`."""
    records = isinstance(source, ak.Array | np.ndarray) and source.ndim == 1
    names = source.fields if isinstance(source, ak.Array) else getattr(source, "dtype", None)
    if isinstance(source, pd.DataFrame | Mapping):
        columns = {str(name): _column(source[name]) for name in source}
    elif records and (fields := getattr(names, "names", names)):
        columns = {name: source[name] for name in fields}
    elif isinstance(source, ak.Array | np.ndarray | Jets | Events | list):
        weighted = isinstance(source, Jets | Events) and "weight" in source.columns
        about = About("weight" if weighted else None, {"grooming": "none"})
        for start in range(0, len(source), _ROWS):
            job = partial(particles, kind, source[start : start + _ROWS], reading)
            yield Task(job, start, min(1.0, (start + _ROWS) / len(source)), about)
        return
    else:
        raise InputError(
            f"a {type(source).__name__} cannot be read. Pass files, a data frame, or a NumPy or "
            "awkward array of particles."
        )
    plan = plan_for(list(columns), reading)
    plan = plan._replace(about=carried(plan.about, getattr(source, "attrs", {}), reading))
    used = {name: columns[name] for name in plan.names}
    yield from ranges(plan, len(used[plan.names[0]]), partial(_rows, used))


def particles(kind: Any, array: Any, reading: Reading) -> Any:
    """Jets or events from an array with one of them a row. Masked particles are left out."""
    if isinstance(array, Jets | Events):
        return array
    order = parse_layout(reading.layout) if reading.layout else CARTESIAN
    if isinstance(array, np.ndarray) and array.dtype.kind in "fiu":
        if np.ma.is_masked(array):
            array = np.where(
                np.ma.getmaskarray(array).all(axis=-1, keepdims=True),
                0,
                np.ma.filled(array.astype(float), np.nan),
            )
        return padded(kind, np.asarray(array), order, parse_units(reading.units))
    if isinstance(array, np.ndarray) and array.dtype.names:
        array = ak.zip({name: np.asanyarray(array[name]) for name in array.dtype.names})
    elif not isinstance(array, ak.Array):
        array = ak.from_iter(array)
    if array.ndim != (2 if array.fields else 3):
        raise InputError(
            f"an array of type {array.type} is not a list of particles a row. Pass one of shape "
            "(rows, particles, 4), or of records such as (pt, eta, phi, mass)."
        )
    array = ak.values_astype(ak.drop_none(ak.fill_none(array, [], axis=0), axis=1), np.float64)
    if array.fields:
        fields = {_SYNONYMS.get(name, name).lower(): name for name in array.fields}
        if "x" in array.fields:
            fields["py"] = fields.pop("y")
        order, names = _coordinates(fields)
        lists = [flat(array[name]) for name in names]
    elif ak.all(ak.num(array, axis=2) == len(order)):
        lists = [flat(array[:, :, i]) for i in range(len(order))]
    else:
        raise InputError(f"each particle needs {len(order)} numbers; name them with `layout`.")
    values = np.ma.stack([values for values, _ in lists], axis=1).filled(np.nan)
    return kind.checked(values, lists[0][1], order, parse_units(reading.units))


def _coordinates(fields: dict[str, str]) -> tuple[tuple[str, ...], list[str]]:
    """One complete set of coordinates among a record's fields, and the fields' own names."""
    for direction in (("px", "py", "pz"), ("pt", "eta", "phi"), ("pt", "y", "phi")):
        if set(direction) <= set(fields):
            scales = ("m", "mass") if "y" in direction else ("e", "energy", "m", "mass")
            used = [*direction, *[name for name in scales if name in fields][:1]]
            return parse_layout(",".join(used)), [fields[name] for name in used]
    raise InputError(
        f"the fields {', '.join(fields.values())} are not a momentum. Use px, py, pz or pt, eta, "
        "phi, with E or mass; a vector array converts with .to_pxpypzenergy()."
    )


def _column(values: Any) -> Any:
    if isinstance(values, ak.Array) or not np.any(pd.isna(values)):
        return values if isinstance(values, ak.Array) else np.asarray(values)
    values = pd.Series(values)
    if pd.api.types.is_integer_dtype(values):
        return from_arrow(pa.array(values))
    return values.to_numpy(object if values.dtype.kind in "Ob" else float, na_value=np.nan)


def _rows(columns: dict[str, Any], start: int, stop: int) -> Batch:
    return Batch({name: values[start:stop] for name, values in columns.items()})
