"""N-subjettiness and the three subjets, from a jet's exclusive-kT tree.

This is Eqs. 11-12 of the paper with β = 1. The axes come from exclusive kT with no minimisation,
and distances are in rapidity and wrapped φ.
"""

import math

import numpy as np

from latentjets.arrays import Floats
from latentjets.physics.tree import PHI, PT2, Tree, Y, angle2, helper

MOST_AXES = 4
# Below this, τ is the rounding error of constituents that share one direction.
_ROUNDING = 1e-13


@helper
def fill_taus(tree: Tree, n: int, radius: float, taus: Floats, subjets: Floats) -> None:
    """Write τ1 to τ4, and the four-momenta of three subjets if the jet has so many."""
    # The clustering is done, so its slots serve as scratch space.
    nodes, axes = tree.nodes, tree.partner
    pt, y, phi, closest = tree.weight, tree.y, tree.phi, tree.distance
    total = 0.0
    for i in range(n):
        pt[i], y[i], phi[i] = math.sqrt(nodes[i, PT2]), nodes[i, Y], nodes[i, PHI]
        total += pt[i]
    taus[:] = 0.0
    axes[0] = 2 * n - 2
    for count in range(1, min(n, MOST_AXES) + 1):
        for k in range(count - 1):
            # Undoing the latest merge that is left gives one more axis.
            if axes[k] == 2 * n - count:
                axes[k], axes[count - 1] = tree.children[axes[k], 0], tree.children[axes[k], 1]
        closest[:n] = np.inf
        for k in range(count):
            axis_y, axis_phi = nodes[axes[k], Y], nodes[axes[k], PHI]
            for i in range(n):
                closest[i] = min(closest[i], angle2(y[i] - axis_y, phi[i] - axis_phi))
        tau = 0.0
        for i in range(n):
            tau += pt[i] * math.sqrt(closest[i])
        taus[count - 1] = tau / total / radius if tau > _ROUNDING * total else 0.0
        if count == 3:
            for k in range(3):
                for part in range(4):
                    subjets[k, part] = nodes[axes[k], part]
