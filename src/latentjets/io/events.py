"""Any input of whole events as a table of their splittings."""

import json
from collections import Counter
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from latentjets.errors import InputError
from latentjets.io.chunks import Chunk
from latentjets.io.jets import passes
from latentjets.io.provenance import NOTES
from latentjets.io.roles import COMPANIONS
from latentjets.io.running import read_all
from latentjets.options import Reading
from latentjets.physics.dijets import event_splittings
from latentjets.physics.finding import find_jets
from latentjets.physics.particles import Events, kinematics
from latentjets.physics.softkiller import without_pileup
from latentjets.physics.splittings import COORDINATES

EVENT_JETS: dict[str, Any] = {"jet_algorithm": "ca", "radius": 1.5, "leading": 2}


def read_events(
    source: Any, *, words: str | None = None, executor: Executor | None = None, **options: Any
) -> pa.Table:
    """The splittings of every event's two leading jets, one row an event and in order.

    Pile-up is removed from each event first.

    Args:
        source: Files, a data set's name, or an array with one event's particles a row.
        words: "lund" or "mass" keeps only the splittings for those words, to save memory.
        executor: Where to do the work; by default on this machine's cores.
        **options: Any field of `Reading`. Jets default to Cambridge/Aachen with R = 1.5.

    Returns:
        An Arrow table. No row is dropped; `selected` says which events have their jets.
    """
    reading = Reading(**(EVENT_JETS | options))
    if reading.leading not in (1, 2):
        raise InputError(f"`leading` is {reading.leading}; words come from 1 or 2 jets an event.")
    parts, notes = read_all(
        source, reading, options, True, partial(_rows, reading, words), executor
    )
    tables = []
    for name, chunks in parts:
        table = pa.concat_tables(chunks, promote_options="permissive")
        files = pa.DictionaryArray.from_arrays(np.zeros(len(table), dtype=np.int32), [name])
        tables.append(table.add_column(0, "file", files))
    table = pa.concat_tables(tables, promote_options="permissive")
    return table.replace_schema_metadata({NOTES: json.dumps(notes)})


def to_events(array: Any, **options: Any) -> Events:
    """Mark an array of particles as whole events, so that `read_jets` finds the jets in them."""
    from latentjets.io.memory import particles

    events: Events = particles(Events, array, Reading(**options))
    return events


def _rows(
    reading: Reading, words: str | None, chunk: Chunk, start: int, repairs: Counter[str]
) -> pa.Table:
    leading = reading.leading or 2
    if isinstance(chunk, Events):
        jets = find_jets(
            without_pileup(chunk), reading.jet_algorithm, reading.radius, reading.min_pt
        )
        keep = passes(kinematics(jets.total()), reading, len(jets))
        keep &= jets.columns["jet"] < leading
        table = event_splittings(jets[keep], len(chunk), reading.radius, leading)
        for name in dict.fromkeys([*COMPANIONS, *reading.keep]):
            if name in chunk.columns:
                table = table.append_column(name, pa.array(chunk.columns[name]))
    elif not isinstance(chunk, pa.Table):
        raise InputError(
            "it holds jets, and topics need the particles of whole events. Use `fit_mixture` or "
            "`search`; for the generator's particles of a Delphes file, write FILE:Particle."
        )
    elif leading != 2 or reading.max_eta:
        raise InputError(
            "it holds the splittings of two jets and no particles, so `leading` and `max_eta` "
            "cannot apply."
        )
    else:
        selected = chunk["selected"].to_numpy()
        for name in ("pt1", "pt2"):
            selected = selected & passes({"pt": chunk[name].to_numpy()}, reading, len(chunk))
        table = chunk.set_column(0, "selected", [selected])
    for kind, coordinates in COORDINATES.items():
        if words not in (None, kind) and f"{kind}_jet" in table.column_names:
            table = table.drop_columns([f"{kind}_jet", *coordinates])
    return table.add_column(0, "event", [start + np.arange(len(table))])
