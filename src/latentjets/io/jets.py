"""Any input as a table with a row for each jet."""

from collections import Counter
from collections.abc import Collection, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from latentjets.errors import InputError, naming
from latentjets.io.chunks import Chunk
from latentjets.io.roles import COMPANIONS, IDENTIFIERS, OWN
from latentjets.io.running import read_all
from latentjets.io.values import impossible
from latentjets.options import Reading, check_range
from latentjets.physics.finding import find_jets
from latentjets.physics.observables import (
    FOURIER,
    KINEMATICS,
    OBSERVABLES,
    SUBSTRUCTURE,
    ratio,
    substructure,
)
from latentjets.physics.particles import Events, Jets, kinematics


def read_jets(
    source: Any,
    *,
    mass: tuple[float, float] | None = None,
    with_fourier: bool = True,
    executor: Executor | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The observables of every jet in `source`, one row each and in order.

    Args:
        source: Files, folders, patterns, a data set's name, a data frame, or an array with one
            jet's particles a row.
        mass: Select only this range of jet masses, which saves measuring the other jets.
        with_fourier: Whether to compute Ã1 to Ã10.
        executor: Where to do the work; by default on this machine's cores.
        **options: Any field of `Reading`.

    Returns:
        A data frame. No row is dropped; `selected` says which pass the selection, and whatever is
        undefined is NaN. Its `attrs` hold the `warnings`, the `weight_column`, and in `reading`
        how the jets were made.
    """
    wanted = (*SUBSTRUCTURE, *(FOURIER if with_fourier else ()))
    table = jet_table(source, wanted, mass, executor, **options)
    return completed(table, [*OWN, *KINEMATICS, *wanted])


def completed(table: pd.DataFrame, first: list[str]) -> pd.DataFrame:
    """The table with the `first` columns in front, and NaN for any of them that it lacks."""
    nothing = pd.Series(np.full(len(table), np.nan, dtype=np.float32), table.index)
    table = table.assign(**{name: nothing for name in first if name not in table})
    return table[[*first, *(name for name in table if name not in first)]]


def jet_table(
    source: Any,
    wanted: Collection[str] = SUBSTRUCTURE,
    mass: tuple[float, float] | None = None,
    executor: Executor | None = None,
    usual: Mapping[str, Any] | None = None,
    demo: str = "jets",
    **options: Any,
) -> pd.DataFrame:
    """`read_jets` with only the columns that the input has, or that are `wanted` and measurable.

    `usual` holds a job's own defaults for the options, and `demo` names its demo sample.
    """
    reading = Reading(**{**(usual or {}), **options})
    check_range("mass", mass)
    convert = partial(_rows, reading, mass, (*wanted, *reading.keep))
    parts, notes = read_all(source, reading, options, False, convert, executor, demo)
    frames = []
    for name, chunks in parts:
        with naming(name):
            whole = pd.concat(chunks, ignore_index=True)
            chunks.clear()
            frames.append(_placed(name, whole, reading))
        pa.default_memory_pool().release_unused()
    table = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    table["file"] = table["file"].astype("category")
    if "label" in table and table["label"].dtype == object:
        table["label"] = table["label"].astype("string")
    for name in set(IDENTIFIERS) & set(table):
        table[name] = table[name].convert_dtypes()
    if (repeated := _repeated(table)).any():
        table["selected"] &= ~repeated
        notes["warnings"].append(
            f"{repeated.sum():,} jets repeat an earlier one of the same event, and were left out."
        )
    table.attrs = notes
    return table


def passes(columns: Mapping[str, Any], reading: Reading, count: int) -> NDArray[np.bool_]:
    """Which of `count` jets pass the cuts on pT and η."""
    keep = np.ones(count, dtype=bool)
    for cut, name in (("pt", "pt"), ("max_eta", "eta")):
        if getattr(reading, cut) is not None and name not in columns:
            raise InputError(
                f'`{cut}` needs the jets\' {name}. Name it with `columns={{"{name}": NAME}}`.'
            )
    if reading.pt:
        keep &= (reading.pt[0] <= columns["pt"]) & (columns["pt"] <= reading.pt[1])
    if reading.max_eta:
        keep &= np.abs(columns["eta"]) < reading.max_eta
    return keep


def _rows(
    reading: Reading,
    mass: tuple[float, float] | None,
    wanted: Collection[str],
    chunk: Chunk,
    start: int,
    repairs: Counter[str],
) -> pd.DataFrame:
    if isinstance(chunk, pa.Table):
        raise InputError("it holds the splittings of events and no jets. Use `fit_topics`.")
    if isinstance(chunk, Events):
        chunk = find_jets(chunk, reading.jet_algorithm, reading.radius, reading.min_pt)
        chunk.columns["row"] = chunk.columns.pop("event")
    given = _given(chunk, repairs)
    columns: dict[str, Any] = {}
    if isinstance(chunk, Jets):
        columns = kinematics(np.where(chunk.counts[:, None] > 0, chunk.total(), np.nan))
    columns |= given
    selected = passes(columns, reading, len(chunk)) & np.asarray(given.get("selected", True), bool)
    if mass and "mass" in columns:
        selected &= ~((columns["mass"] < mass[0]) | (columns["mass"] > mass[1]))
    if isinstance(chunk, Jets):
        measured = substructure(
            chunk if selected.all() else chunk[selected], reading.radius, wanted
        )
        for name in measured.keys() - given.keys():
            columns[name] = np.full(len(chunk), np.nan)
            columns[name][selected] = measured[name]
    chosen = {"tau2", "tau3"} & set(reading.columns) and "tau32" not in reading.columns
    if {"tau2", "tau3"} <= set(columns) and ("tau32" not in given or chosen):
        columns["tau32"] = ratio(columns["tau3"], columns["tau2"])
    rows = start + columns.get("row", np.arange(len(chunk)))
    # -1 marks a row that does not know its place among its event's jets.
    columns = {"event": rows, "jet": np.full(len(chunk), -1)} | columns | {"selected": selected}
    names = dict.fromkeys([*OWN, *OBSERVABLES, *COMPANIONS, *reading.keep])
    return pd.DataFrame({name: columns[name] for name in names if name in columns}, copy=False)


def _given(chunk: Jets | pd.DataFrame, repairs: Counter[str]) -> dict[str, Any]:
    """The input's own columns, with what no jet can have made undefined."""
    given: dict[str, Any] = dict(chunk.columns if isinstance(chunk, Jets) else chunk.items())
    for name, values in given.items():
        if isinstance(values, pd.Series):
            values = given[name] = values.array if name in IDENTIFIERS else values.to_numpy()
        if name in OBSERVABLES and (wrong := impossible(name, values)).any():
            repairs[f"values of {name} are impossible for a jet, and count as missing"] += (
                wrong.sum()
            )
            given[name] = np.where(wrong, np.nan, values)
    return given


def event_keys(table: pd.DataFrame) -> list[str]:
    """The columns that the jets of one event share."""
    if "event_number" in table and not table.duplicated(["file", "event"]).any():
        return ["file", *(key for key in IDENTIFIERS if key in table)]
    return ["file", "event"]


def _placed(name: str, table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """What needs a whole file: a jet's place in its event, since chunks may split an event."""
    if "file" not in table:
        codes = np.zeros(len(table), dtype=np.int8)
        table.insert(0, "file", pd.Categorical.from_codes(codes, [name]))
    if (table["jet"] < 0).any():
        numbered = "event_number" in table
        table["jet"] = table.groupby(event_keys(table), dropna=False).cumcount() if numbered else 0
    if reading.leading:
        pt = table["pt"].fillna(0) if "pt" in table else -table["jet"]
        rank = pt.groupby([table[key] for key in event_keys(table)]).rank("first", ascending=False)
        table["selected"] &= ~(rank > reading.leading)
    if "tau32" in table and table["tau32"].count() >= 20 and table["tau32"].median() > 1.05:
        raise InputError(
            f"the median τ3/τ2 is {table['tau32'].median():.3g}, and it should be below 1. Name "
            'the right columns with `columns={"tau2": NAME}` and `columns={"tau3": NAME}`.'
        )
    return table


def _repeated(table: pd.DataFrame) -> Any:
    """The jets that an earlier row has already, by their event's number and their values."""
    if "event_number" not in table:
        return np.zeros(0, dtype=bool)
    same = (*IDENTIFIERS, "pt", "eta", "mass", "softdrop_mass", "tau32", "weight")
    numbered = table["event_number"].notna() & table["selected"]
    return table.duplicated([name for name in same if name in table]) & numbered
