"""ROOT trees and RNTuples."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import uproot

from latentjets.errors import InputError
from latentjets.io.chunks import Batch, Plan, Task, choose, ranges
from latentjets.io.layouts import GENERATOR
from latentjets.io.planning import plan_for
from latentjets.io.sources import File
from latentjets.options import Reading


def tasks(file: File, reading: Reading, kind: Any) -> Iterator[Task]:
    """The chunks of the one tree that holds jets or events.

    FILE:NAME chooses a tree, or one of Delphes' collections, such as FatJet or Particle.
    """
    plans, failures = {}, []
    with uproot.open(file.path) as opened:
        if opened.file.fEND > file.path.stat().st_size:
            raise EOFError("the file is shorter than its header says")
        names = opened.keys(filter_classname=["TTree", "TNtuple*", "ROOT::RNTuple"], cycle=False)
        trees = {name: _leaves(opened[name]) for name in names}
        branch = any(f"{file.member}.Mass" in leaves for leaves in trees.values()) and file.member
        if not trees or (file.member and not branch):
            names = [choose("tree", names, file.member)]
        for name in names:
            try:
                plans[name] = _plan(trees[name], reading, branch or None)
            except InputError as failure:
                failures.append((len(trees[name]), failure))
        # The widest tree is the one that the user means; the rest are bookkeeping.
        if not plans:
            raise max(failures, key=lambda pair: pair[0])[1]
        name = choose("tree", list(plans), None)
        total = opened[name].num_entries
    yield from ranges(plans[name], total, partial(_read, file.path, name, plans[name].names))


def _plan(leaves: list[str], reading: Reading, branch: str | None) -> Plan:
    if branch == "Particle":
        return plan_for(leaves, reading, [GENERATOR])
    if branch:
        reading = replace(reading, columns={"mass": f"{branch}.Mass", **reading.columns})
    return plan_for(leaves, reading)


def _leaves(tree: Any) -> list[str]:
    """The branches that hold values. Delphes' "Weight", for one, only holds other branches."""
    # An RNTuple lists a collection's fields twice, once inside an anonymous collection.
    names = list(dict.fromkeys(tree.keys(full_paths=not isinstance(tree, uproot.TTree))))
    parents = {name.rpartition(".")[0] for name in names}
    return [name for name in names if name not in parents and not name.startswith("_collection")]


def _read(path: Path, name: str, columns: list[str], start: int, stop: int) -> Batch:
    with uproot.open(path, array_cache=None) as file:
        tree = file[name]
        return Batch({c: tree[c].array(entry_start=start, entry_stop=stop) for c in columns})
