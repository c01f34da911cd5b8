"""From some rows of a file's columns to jets, events or a table of observables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from latentjets.arrays import Ints
from latentjets.errors import InputError
from latentjets.io.chunks import Batch
from latentjets.io.layouts import Collection, Layout, Maximum
from latentjets.io.roles import MOMENTUM
from latentjets.io.values import converted, typed
from latentjets.options import Units
from latentjets.physics.particles import Events, Jets, kinematics, offsets_of

# Several columns are the factors of the weight, or else one for each of an event's jets.
Roles = dict[str, str | tuple[str, ...]]
Groups = Jets | Events

_NEUTRINOS = (12, 14, 16, 18)
_COORDINATES = ("E", "px", "py", "pz", "pt", "eta", "phi", "m")


def parts(columns: str | tuple[str, ...]) -> tuple[str, ...]:
    """A role's columns."""
    return (columns,) if isinstance(columns, str) else columns


def visible(pid: NDArray[Any], status: NDArray[Any]) -> NDArray[np.bool_]:
    """Which generator particles a detector sees: the Standard Model's final ones, bar neutrinos."""
    code = np.abs(pid)
    hadron = (code > 100) & (code < 1_000_000) | (code // 100_000 == 90) | (code >= 10**9)
    return np.asarray((status == 1) & ((code <= 25) & ~np.isin(code, _NEUTRINOS) | hadron))


def flat(values: Any) -> tuple[Any, Ints | None]:
    """A column's values in one run, and how many each row has; None if it is not a list a row."""
    if isinstance(values, np.ndarray):
        if values.ndim != 2:
            # A view of one column would keep all the chunk's others in memory.
            return values if values.flags.contiguous else values.copy(), None
        return values.ravel(), np.full(len(values), values.shape[1])
    import awkward as ak

    if values.ndim == 1:
        return ak.to_numpy(values), None
    return ak.to_numpy(ak.flatten(values)), ak.to_numpy(ak.fill_none(ak.num(values), 0))


def padded(kind: Any, array: NDArray[Any], order: Sequence[str], units: Units) -> Groups:
    """Jets or events from an array with one of them a row."""
    width = len(order)
    if array.ndim not in (2, 3) or array.shape[-1] % width or array.shape[2:] not in ((), (width,)):
        raise InputError(
            f"the particles have the shape {array.shape}, and the layout ({', '.join(order)}) "
            f"needs (rows, particles, {width}). Name every column of a particle with `layout`."
        )
    counts = np.full(len(array), int(np.prod(array.shape[1:])) // width)
    groups: Groups = kind.checked(array.reshape(-1, width), counts, order, units)
    return groups


def wide(
    kind: Any, names: list[str], order: Sequence[str], roles: Roles, units: Units, batch: Batch
) -> Groups:
    """A table with a column for each coordinate of each particle, or one padded array."""
    array = batch[names[0]] if len(names) == 1 else batch.matrix(names)
    return replace(padded(kind, array, order, units), columns=role_columns(roles, units, batch))


def listed(
    layout: Layout, collections: list[Collection], roles: Roles, units: Units, batch: Batch
) -> Groups:
    """A list a row for each of a particle's coordinates, from one collection or several."""
    jets_in_row = flat(batch[layout.marks[0]])[1] if "jet" in collections[0] else None
    order = [name for name in _COORDINATES if any(name in some for some in collections)]
    found = [_particles(some, order, batch, jets_in_row) for some in collections]
    values, owner = (np.concatenate(part) for part in zip(*found, strict=True))
    if len(found) > 1 or jets_in_row is not None:
        values = values[owner.argsort(kind="stable")]
    rows = len(next(iter(batch.values()))) if jets_in_row is None else jets_in_row.sum()
    assert layout.holds
    groups = layout.holds.checked(values, np.bincount(owner, minlength=rows), order, units)
    return replace(groups, columns=role_columns(roles, units, batch, jets_in_row))


def _particles(
    collection: Collection, order: Sequence[str], batch: Batch, jets_in_row: Ints | None
) -> tuple[NDArray[Any], Ints]:
    """One row a particle, and the jet or event of each."""
    lists: dict[str, Any] = {key: flat(batch[name]) for key, name in collection.items()}
    columns = {key: values for key, (values, _) in lists.items()}
    counts = lists[order[0]][1]
    if counts is None:
        raise InputError(f"the column {collection[order[0]]!r} must hold a list in each row.")
    zeros = np.zeros(counts.sum(), dtype=np.float32)
    values = np.ma.stack([columns.get(name, zeros) for name in order], axis=1).filled(np.nan)
    if "share" in columns:
        scaled = [name not in ("eta", "phi") for name in order]
        values[:, scaled] *= np.maximum(columns["share"], 0)[:, None]
    if jets_in_row is not None:
        row = np.repeat(np.arange(len(counts)), lists["jet"][1])
        linked = (columns["jet"] >= 0) & (columns["index"] >= 0)
        particle = offsets_of(counts)[row] + columns["index"]
        return values[particle[linked]], (offsets_of(jets_in_row)[row] + columns["jet"])[linked]
    owner = np.repeat(np.arange(len(counts)), counts)
    if "pid" in columns:
        seen = visible(columns["pid"], columns["status"])
        return values[seen], owner[seen]
    return values, owner


def table(roles: Roles, units: Units, batch: Batch) -> pd.DataFrame:
    """Observables, with a row for each jet or with a list of jets in each row."""
    jets_in_row = _values(roles.get("mass") or roles["softdrop_mass"], batch)[1]
    columns = role_columns(roles, units, batch, jets_in_row)
    if "px" in columns:
        momentum = [columns.pop(name) for name in MOMENTUM]
        axis = kinematics(np.column_stack([np.zeros_like(momentum[0]), *momentum]))
        columns = {name: axis[name] for name in ("pt", "eta", "phi")} | columns
    return pd.DataFrame(columns, copy=False)


def _values(columns: str | tuple[str, ...], batch: Batch) -> tuple[Any, Ints | None]:
    if isinstance(columns, Maximum):
        return flat(np.max(batch.matrix(list(columns)), axis=1))
    return flat(batch[columns] if isinstance(columns, str) else batch.matrix(list(columns)))


def role_columns(
    roles: Roles, units: Units, batch: Batch, jets_in_row: Ints | None = None
) -> dict[str, Any]:
    """Each role's values. With `jets_in_row`, rows are events, and the result has a row a jet."""
    row = None if jets_in_row is None else np.repeat(np.arange(len(jets_in_row)), jets_in_row)

    def per_jet(role: str, columns: str | tuple[str, ...]) -> Any:
        (values, counts), name = _values(columns, batch), parts(columns)[0]
        values = converted(role, name, typed(role, name, values), units)
        if counts is not None and jets_in_row is not None and np.array_equal(counts, jets_in_row):
            return values
        if counts is not None and (counts != 1).any():
            raise InputError(
                f"the column {name!r} does not have one value a jet, so it cannot be the {role}. "
                f'Choose another with `columns={{"{role}": NAME}}`.'
            )
        return values if row is None else values[row]

    columns = {role: per_jet(role, own) for role, own in roles.items() if role != "weight"}
    if "weight" in roles:
        factors = [per_jet("weight", name) for name in parts(roles["weight"])]
        columns["weight"] = np.prod(factors, axis=0)
    if jets_in_row is not None:
        columns["row"] = row
        columns["jet"] = np.arange(jets_in_row.sum()) - offsets_of(jets_in_row)[row]
    return columns
