"""Jets from events."""

import math

import numpy as np

from latentjets.arrays import Floats, Ints
from latentjets.physics import tree as clustering
from latentjets.physics.particles import Events, Jets, kernel
from latentjets.physics.tree import PT2, Tree

_POWERS = {"antikt": clustering.ANTI_KT, "ca": clustering.CAMBRIDGE_AACHEN, "kt": clustering.KT}


def find_jets(
    events: Events, algorithm: str = "antikt", radius: float = 0.8, min_pt: float = 200.0
) -> Jets:
    """Every jet above `min_pt` GeV, hardest first within each event, as fastjet finds them.

    Jets inherit their event's columns, and gain `event` (its row in `events`) and `jet` (the rank).
    """
    members, offsets, event = _find(
        clustering.empty_tree(events),
        events.p4,
        events.offsets,
        _POWERS[algorithm],
        float(radius),
        float(min_pt),
    )
    rank = np.arange(len(event)) - np.searchsorted(event, event)
    columns = {name: values[event] for name, values in events.columns.items()}
    return Jets(events.p4.take(members, axis=0), offsets, {**columns, "event": event, "jet": rank})


@kernel
def _find(
    tree: Tree, p4: Floats, offsets: Ints, power: int, radius: float, min_pt: float
) -> tuple[Ints, Ints, Ints]:
    """The particles of each jet in turn, where each jet's begin, and each jet's event."""
    members, event_of = np.empty(len(p4), np.int64), np.empty(len(p4), np.int64)
    starts = np.zeros(len(p4) + 1, np.int64)
    jets = filled = 0
    for event in range(len(offsets) - 1):
        first, n = offsets[event], offsets[event + 1] - offsets[event]
        clustering.load(tree, p4, first, n)
        leaf_of = tree.slot_of[:n].copy()
        spare_pt = np.sqrt(tree.nodes[:n, PT2]).sum() - min_pt
        nodes = clustering.cluster(tree, n, power, radius * radius, spare_pt)
        root = np.arange(nodes)
        for node in range(nodes - 1, n - 1, -1):
            root[tree.children[node, 0]] = root[tree.children[node, 1]] = root[node]
        pt2 = tree.nodes[:nodes, PT2]
        hard = np.array([i for i in range(nodes) if root[i] == i and math.sqrt(pt2[i]) >= min_pt])
        for jet in hard[np.argsort(-pt2[hard])]:
            for particle in range(n):
                if root[leaf_of[particle]] == jet:
                    members[filled] = first + particle
                    filled += 1
            event_of[jets], starts[jets + 1] = event, filled
            jets += 1
    return members[:filled], starts[: jets + 1].copy(), event_of[:jets].copy()
