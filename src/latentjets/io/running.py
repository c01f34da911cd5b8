"""Reading every chunk of every source, in parallel and in order."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from latentjets.errors import InputError, naming
from latentjets.io import containers, provenance
from latentjets.io.chunks import About, Chunk, Task, check_rows
from latentjets.io.sources import sources
from latentjets.options import Reading
from latentjets.parallel import in_order
from latentjets.physics.particles import Events, Jets

# Gives a chunk's rows, and adds to the counts of what was wrong with it.
Convert = Callable[[Chunk, int, Counter[str]], Any]
_APPLIED: dict[type, tuple[str, ...]] = {Events: ("jet_algorithm", "radius"), Jets: ("radius",)}


class _Part(NamedTuple):
    source: int
    done: float
    about: About
    kind: type
    rows: Any
    repairs: Counter[str]


def read_all(
    source: Any,
    reading: Reading,
    stated: Collection[str],
    events: bool,
    convert: Convert,
    executor: Executor | None,
    demo: str = "events",
) -> tuple[list[tuple[str, list[Any]]], dict[str, Any]]:
    """Each source's name with its converted chunks, and the notes of the whole table."""
    found, repeats = sources(source, demo)

    def jobs() -> Iterator[tuple[int, str, Task]]:
        for number, (name, item) in enumerate(found):
            with containers.blaming(name):
                task = None
                for task in containers.tasks(item, reading, events):
                    check_rows(task.start)
                    yield number, name, task
                if task is None:
                    raise InputError("it has no rows. Check how it was written.")

    chunks: list[list[Any]] = [[] for _ in found]
    last: dict[str, _Part] = {}
    repairs: Counter[str] = Counter()
    form = "Reading {percentage:3.0f}% |{bar}| {remaining} left"
    with tqdm(total=len(found), bar_format=form, leave=False, disable=None, delay=1) as bar:
        for part in in_order(partial(_run, convert), jobs(), executor):
            chunks[part.source].append(part.rows)
            repairs.update(part.repairs)
            last[found[part.source][0]] = part._replace(rows=None)
            bar.update(part.source + part.done - bar.n)

    weights = {name: part.about.weight_column for name, part in last.items()}
    warnings = [f"{name} is the same as an earlier file, and was read once." for name in repeats]
    warnings += {part.about.remark for part in last.values() if part.about.remark}
    for (name, _), parts in zip(found, chunks, strict=True):
        if not (weights[name] and any(map(len, parts))):
            continue
        values = np.concatenate([rows["weight"].to_numpy() for rows in parts])
        if np.isnan(values).all():
            raise InputError(
                f"{name}: the column {weights[name]!r} is empty in every row. Fill in the weights, "
                "or switch them off by naming none as the weight in `columns`."
            )
        # ATLAS' collision data, for one, keep the simulation's column and fill it with zeros.
        if not values.any():
            warnings.append(f"{name}: {weights[name]} is 0 in every row, so there are no weights.")
            parts[:] = [_without_weights(rows) for rows in parts]
            weights[name] = None
    notes = {
        "warnings": warnings + [f"{count:,} {what}." for what, count in repairs.items() if count],
        "weight_column": _weight_column(weights),
        "reading": _record(reading, stated, last),
    }
    return [(name, parts) for (name, _), parts in zip(found, chunks, strict=True)], notes


def _run(convert: Convert, job: tuple[int, str, Task]) -> _Part:
    number, name, task = job
    with containers.blaming(name):
        chunk = task.read()
        repairs = Counter(chunk.repairs if isinstance(chunk, Jets | Events) else {})
        rows = convert(chunk, task.start, repairs)
    return _Part(number, task.done, task.about, type(chunk), rows, repairs)


def _without_weights(rows: Any) -> Any:
    return (
        rows.drop_columns("weight") if isinstance(rows, pa.Table) else rows.drop(columns="weight")
    )


def _weight_column(weights: dict[str, str | None]) -> str | None:
    columns = {column: name for name, column in weights.items()}
    if None in columns and len(columns) > 1:
        raise InputError(
            f"{columns[None]}: it has no weights, and other files do. Give it a weight column, or "
            'ignore them all with `columns={"weight": "none"}`.'
        )
    return ", ".join(column for column in columns if column) or None


def _record(reading: Reading, stated: Collection[str], parts: dict[str, _Part]) -> dict[str, Any]:
    """How all the jets were made. What the sources do not share is unknown."""
    records: list[dict[str, Any]] = []
    for name, part in parts.items():
        with naming(name):
            applied = _APPLIED.get(part.kind, ())
            record = provenance.recorded(reading, stated, part.about.made, applied)
            for other in records:
                provenance.check_alike(other, record, "those of an earlier file")
        records += [record] * (record not in records)
    lost = dict.fromkeys(provenance.DEFINITION, provenance.UNKNOWN)
    return {
        key: value if all(other[key] == value for other in records) else lost.get(key)
        for key, value in records[0].items()
    }
