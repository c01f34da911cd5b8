"""The Cambridge/Aachen splittings that become words: primary Lund points and mass drops."""

import math
from typing import NamedTuple

from latentjets.arrays import Floats, Ints
from latentjets.physics.tree import PHI, PT2, Tree, Y, angle2, branches, helper, mass

MIN_KT = 1.0
MIN_MASS = 30.0
COORDINATES = {
    "lund": ("lund_ln_kt", "lund_ln_inverse_angle"),
    "mass": ("mass_parent", "mass_drop"),
}


class Points(NamedTuple):
    """Jet `i` has the two-dimensional points `values[offsets[i]:offsets[i + 1]]`."""

    values: Floats
    offsets: Ints


@helper
def add_lund_points(tree: Tree, n: int, radius: float, points: Points, jet: int) -> None:
    """Append (ln kt, ln R/Δ) along the harder branch, where kt > MIN_KT."""
    nodes, end, node = tree.nodes, points.offsets[jet], 2 * n - 2
    while node >= max(n, 1):
        node, soft = branches(tree, node)
        delta2 = angle2(nodes[node, Y] - nodes[soft, Y], nodes[node, PHI] - nodes[soft, PHI])
        if nodes[soft, PT2] * delta2 > MIN_KT**2:
            points.values[end, 0] = 0.5 * math.log(nodes[soft, PT2] * delta2)
            points.values[end, 1] = 0.5 * math.log(radius**2 / delta2)
            end += 1
    points.offsets[jet + 1] = end


@helper
def add_mass_drops(tree: Tree, n: int, points: Points, jet: int) -> None:
    """Append (m_j0, m_j1/m_j0) over the whole tree, where m_j0 > MIN_MASS and j1 is the heavier."""
    nodes, children, end = tree.nodes, tree.children, points.offsets[jet]
    for node in range(2 * n - 2, n - 1, -1):
        parent = mass(nodes, node)
        if parent > MIN_MASS:
            heavier = max(mass(nodes, children[node, 0]), mass(nodes, children[node, 1]))
            points.values[end, 0], points.values[end, 1] = parent, heavier / parent
            end += 1
    points.offsets[jet + 1] = end
