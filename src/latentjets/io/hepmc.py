"""HepMC 2 and 3 text files: each event's visible final state."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyhepmc

from latentjets.arrays import Floats
from latentjets.io.building import visible
from latentjets.io.chunks import About, Task, open_stream
from latentjets.io.roles import find_roles
from latentjets.io.sources import File
from latentjets.io.weighting import nominal_weight
from latentjets.options import CARTESIAN, Reading, Units
from latentjets.physics.particles import Events

_EVENTS = 500
# Real files often lack the line, when their writer was never closed or `head` cut them.
_UNCLOSED = (
    "The HepMC file lacks its closing line: its events are whole, but more may have been cut off."
)


def tasks(file: File, reading: Reading, kind: Any) -> Iterator[Task]:
    """The file's chunks. The weight is the nominal one, wherever it stands in the list."""
    numbered = "event_number" in find_roles(["event_number"], reading.columns, ["event_number"])
    total, closed = _count_events(file.path)
    start = 0
    with pyhepmc.open(file.path) as opened:
        for first in islice(opened, 1):
            names = list(first.run_info.weight_names) if first.run_info else []
            names = names or ["weight", *map(str, range(1, len(first.weights)))]
            factors = nominal_weight(names if first.weights else [], reading.columns.get("weight"))
            label = "*".join("weight" if name in ("", "0") else name for name in factors) or None
            about = About(label, {"grooming": "none"}, None if closed else _UNCLOSED)
            places = [names.index(name) for name in factors]
            events = (_final_state(event, places) for event in chain([first], opened))
            while rows := list(islice(events, _EVENTS)):
                job = partial(_build, rows, bool(factors), numbered)
                yield Task(job, start, (start + len(rows)) / total, about)
                start += len(rows)
    if start < total:
        raise EOFError(f"event {start + 1} is incomplete")


def _count_events(path: Path) -> tuple[int, bool]:
    """How many events begin, and whether the listing closes: pyhepmc stops silently at a flaw."""
    total, tail = 0, b""
    with open_stream(path) as stream:
        while block := stream.read(2**22):
            total += (tail[-2:] + block).count(b"\nE ")
            tail = (tail + block)[-200:]
    closed = tail.rstrip().endswith(b"END_EVENT_LISTING")
    if not closed and not tail.endswith(b"\n"):
        raise EOFError("it ends in the middle of a line")
    return total, closed


def _final_state(event: Any, factors: list[int]) -> tuple[Floats, float, int]:
    particles = event.numpy.particles
    p4 = np.stack([particles.e, particles.px, particles.py, particles.pz], axis=1)
    if event.momentum_unit == pyhepmc.Units.MEV:
        p4 /= 1000
    weight = math.prod(event.weights[place] for place in factors)
    return p4[visible(particles.pid, particles.status)], weight, event.event_number


def _build(rows: list[tuple[Floats, float, int]], weighted: bool, numbered: bool) -> Events:
    p4, weight, number = zip(*rows, strict=True)
    counts = np.array([len(particles) for particles in p4])
    events = Events.checked(np.concatenate(p4), counts, CARTESIAN, Units(named=True))
    if weighted:
        events.columns["weight"] = np.array(weight, dtype=np.float64)
    if numbered:
        events.columns["event_number"] = np.array(number)
    return events
