"""One row an event: its leading jets and their splittings."""

import numpy as np
import pyarrow as pa

from latentjets.physics.particles import Jets, kinematics, offsets_of
from latentjets.physics.reclustering import recluster
from latentjets.physics.splittings import COORDINATES


def event_splittings(jets: Jets, events: int, radius: float, leading: int = 2) -> pa.Table:
    """One row for each of `events` events, from the jets that `find_jets` found in them.

    An event is `selected` if it has `leading` jets (1 or 2). They are numbered by falling mass, and
    give `mjj`, `mass1`, `mass2`, `pt1`, `pt2` and lists of splittings with their jet's number.
    """
    event = jets.columns["event"]
    selected = np.bincount(event, minlength=events) >= leading
    rank = np.arange(len(event)) - np.searchsorted(event, event)
    rows = np.flatnonzero(selected[event] & (rank < leading))
    total = jets.total()
    axis = kinematics(total)
    rows = rows[np.lexsort((-axis["mass"][rows], event[rows]))]
    columns = {name: np.full(events, np.nan) for name in ("mjj", "mass1", "mass2", "pt1", "pt2")}
    for i in range(leading):
        for name in ("mass", "pt"):
            columns[f"{name}{i + 1}"][selected] = axis[name][rows[i::leading]]
    if leading == 2:
        columns["mjj"][selected] = kinematics(total[rows[::2]] + total[rows[1::2]])["mass"]
    lists = {}
    trees = recluster(jets[rows], radius, taus=False, groomed=False, splittings=True)
    for kind, points in (("lund", trees.lund), ("mass", trees.mass)):
        per_jet = np.diff(points.offsets)
        per_event = np.zeros(events, dtype=np.int64)
        per_event[selected] = per_jet.reshape(-1, leading).sum(axis=1)
        offsets = pa.array(offsets_of(per_event), pa.int32())
        number = np.repeat(np.arange(len(rows)) % leading, per_jet).astype(np.int8)
        names = (f"{kind}_jet", *COORDINATES[kind])
        for name, values in zip(names, (number, *points.values.T.astype(np.float32)), strict=True):
            lists[name] = pa.ListArray.from_arrays(offsets, values)
    return pa.table({"selected": selected, **columns, **lists})
