"""The one clustering kernel: the kT, Cambridge/Aachen or anti-kT tree, in the E-scheme.

Of n particles, nodes 0 to n - 1 are the particles and the later nodes are the merges in their
order. When a jet is reclustered, node 2n - 2 is the whole jet.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np

from latentjets.arrays import Floats, Ints
from latentjets.physics.particles import Events, Jets

E, PX, PY, PZ, PT2, Y, PHI = range(7)
# The power of pT² by which each algorithm weighs a pair's angle.
KT, CAMBRIDGE_AACHEN, ANTI_KT = 1, 0, -1
# With this R², everything merges.
_ENDLESS = 1e100
# A search returns a *key*: the bits of a distance, with the lowest ones replaced by the slot that
# has it. Keys order as their distances do, so one vectorised minimum finds both.
_SLOT = 2**17 - 1
_NO_KEY = int(np.float64(1e300).view(np.int64))

# Helpers allocate nothing, so they can skip the reference counting of their many arrays.
helper: Any = numba.njit(  # type: ignore[call-overload]
    cache=True, nogil=True, error_model="numpy", _nrt=False, forceinline=True
)


class Tree(NamedTuple):
    """Space for one jet or event at a time. Clusters that have yet to merge sit in front."""

    nodes: Floats
    children: Ints
    slot_of: Ints
    node_in: Ints
    partner: Ints
    y: Floats
    phi: Floats
    weight: Floats
    distance: Floats


def empty_tree(groups: Jets | Events) -> Tree:
    """Space for the largest of some jets or events."""
    groups.check_size()
    size = int(groups.counts.max(initial=0)) + 1
    links: Any = np.zeros((3, 2 * size), dtype=np.int64)
    children = np.zeros((2 * size, 2), dtype=np.int64)
    return Tree._make([np.zeros((2 * size, 8)), children, *links, *np.zeros((4, size))])


@helper
def _locate(nodes: Floats, i: int) -> None:
    px, py, pz = nodes[i, PX], nodes[i, PY], nodes[i, PZ]
    pt2 = max(px * px + py * py, 1e-300)
    energy = nodes[i, E]
    # As in fastjet, a negative m² from rounding counts as zero.
    transverse2 = max((energy + pz) * (energy - pz), pt2)
    nodes[i, PT2] = pt2
    nodes[i, Y] = math.copysign(0.5 * math.log((energy + abs(pz)) ** 2 / transverse2), pz)
    # Twice as fast as atan2. Only differences of φ are used, so (-π/2, 3π/2) will do.
    nodes[i, PHI] = math.atan(py / (px if px != 0 else 1e-300)) + (math.pi if px < 0 else 0.0)


@helper
def load(tree: Tree, p4: Floats, start: int, n: int) -> None:
    """Make particles the leaves, hardest first, which breaks ties alike for any input order.

    `tree.slot_of` then holds the leaf of each particle, until they are clustered.
    """
    keys = tree.partner
    for i in range(n):
        pt2 = np.float64(p4[start + i, PX] ** 2 + p4[start + i, PY] ** 2)
        keys[i] = (pt2.view(np.int64) | _SLOT) - i
    for i in range(n):
        rank, own = 0, keys[i]
        for j in range(n):
            rank += keys[j] > own
        tree.slot_of[i] = rank
        for k in range(4):
            tree.nodes[rank, k] = p4[start + i, k]
    for i in range(n):
        _locate(tree.nodes, i)


@helper
def _seat(tree: Tree, node: int, slot: int, power: int) -> None:
    tree.slot_of[node], tree.node_in[slot] = slot, node
    tree.y[slot], tree.phi[slot] = tree.nodes[node, Y], tree.nodes[node, PHI]
    pt2 = tree.nodes[node, PT2]
    tree.weight[slot] = pt2 if power == KT else 1 / pt2 if power == ANTI_KT else 1.0


@helper
def _vacate(tree: Tree, slot: int, last: int, power: int) -> None:
    """Close a gap with the last cluster."""
    _seat(tree, tree.node_in[last], slot, power)
    tree.distance[slot], tree.partner[slot] = tree.distance[last], tree.partner[last]


@helper
def _key(distance: float, slot: int) -> int:
    return int(np.float64(distance).view(np.int64) & ~_SLOT | slot)


@helper
def _closest(tree: Tree, size: int) -> int:
    """The slot with the smallest distance."""
    best, distance = _NO_KEY, tree.distance
    for slot in range(size):
        best = min(best, _key(distance[slot], slot))
    return best & _SLOT


@helper
def _find_partner(tree: Tree, slot: int, size: int, radius2: float) -> None:
    """A cluster that is closer to the beam than to any other is its own partner."""
    y, phi, weight = tree.y, tree.phi, tree.weight
    own_y, own_phi, own_weight = y[slot], phi[slot], weight[slot]
    key = _NO_KEY
    for other in range(size):
        pair = min(own_weight, weight[other]) * angle2(y[other] - own_y, phi[other] - own_phi)
        key = min(key, _key(pair, other) if other != slot else _NO_KEY)
    distance, to_beam = float(np.int64(key & ~_SLOT).view(np.float64)), own_weight * radius2
    tree.distance[slot] = min(distance, to_beam)
    tree.partner[slot] = tree.node_in[key & _SLOT if distance < to_beam else slot]


@helper
def cluster(tree: Tree, n: int, power: int, radius2: float, spare_pt: float) -> int:
    """Merge the loaded leaves into jets, and return the number of nodes.

    Each cluster remembers its closest partner. Of every pair, one member has looked at the other,
    so the smallest remembered distance is the smallest of all. A cluster whose partner has merged
    looks again only when it comes to the front. The work stops once finished jets have taken
    `spare_pt`, since what is left could not make a wanted jet.
    """
    for i in range(n):
        _seat(tree, i, i, power)
    for i in range(n):
        _find_partner(tree, i, i, radius2)
    size = node = n
    while size > 1 and spare_pt >= 0:
        a = _closest(tree, size)
        b = tree.slot_of[tree.partner[a]]
        if b < 0:
            _find_partner(tree, a, size, radius2)
            continue
        left, right = tree.node_in[a], tree.node_in[b]
        size -= 1
        _vacate(tree, max(a, b), size, power)
        tree.slot_of[left] = tree.slot_of[right] = -1
        if a == b:
            spare_pt -= math.sqrt(tree.nodes[left, PT2])
            continue
        tree.children[node, 0], tree.children[node, 1] = left, right
        for k in range(4):
            tree.nodes[node, k] = tree.nodes[left, k] + tree.nodes[right, k]
        _locate(tree.nodes, node)
        _seat(tree, node, min(a, b), power)
        _find_partner(tree, min(a, b), size, radius2)
        node += 1
    return node


@helper
def recluster(tree: Tree, n: int, power: int) -> None:
    """Merge the loaded leaves down to one node."""
    cluster(tree, n, power, _ENDLESS, 0.0)


@helper
def branches(tree: Tree, node: int) -> tuple[int, int]:
    """The harder and the softer of the two nodes that were merged into one."""
    left, right = tree.children[node, 0], tree.children[node, 1]
    return (right, left) if tree.nodes[left, PT2] < tree.nodes[right, PT2] else (left, right)


@helper
def angle2(dy: float, dphi: float) -> float:
    """ΔR², from differences in rapidity and in φ, which it wraps."""
    wrapped = min(abs(dphi), math.tau - abs(dphi))
    return dy * dy + wrapped * wrapped


@helper
def mass(nodes: Floats, i: int) -> float:
    """The mass of a node."""
    return math.sqrt(max(nodes[i, E] ** 2 - nodes[i, PZ] ** 2 - nodes[i, PT2], 0.0))
