"""Soft drop with β = 0, on a jet's Cambridge/Aachen tree."""

import math

from latentjets.physics.tree import PT2, Tree, branches, helper, mass

Z_CUT = 0.1


@helper
def softdrop_mass(tree: Tree, n: int) -> float:
    """The mass that is left once every branch with less than Z_CUT of the pT has been dropped."""
    node = 2 * n - 2
    while node >= n:
        hard, soft = branches(tree, node)
        hard_pt, soft_pt = math.sqrt(tree.nodes[hard, PT2]), math.sqrt(tree.nodes[soft, PT2])
        if soft_pt > Z_CUT * (hard_pt + soft_pt):
            break
        node = hard
    return float(mass(tree.nodes, node))
