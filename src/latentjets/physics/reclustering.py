"""One pass over some jets, which reads all that is wanted off their two trees."""

from typing import NamedTuple

import numpy as np

from latentjets.arrays import Floats, Ints
from latentjets.physics import tree as clustering
from latentjets.physics.grooming import softdrop_mass
from latentjets.physics.nsubjettiness import MOST_AXES, fill_taus
from latentjets.physics.particles import Jets, kernel
from latentjets.physics.splittings import Points, add_lund_points, add_mass_drops
from latentjets.physics.tree import Tree


class Reclustered(NamedTuple):
    """For each jet; NaN or empty where it is undefined or was not asked for.

    Attributes:
        taus: τ1 to τ4.
        subjets: The four-momenta of three exclusive-kT subjets.
        softdrop_mass: In GeV.
        lund: Primary Lund points, from the first declustering on.
        mass: Masses and mass drops.
    """

    taus: Floats
    subjets: Floats
    softdrop_mass: Floats
    lund: Points
    mass: Points


def recluster(
    jets: Jets, radius: float, *, taus: bool = True, groomed: bool = True, splittings: bool = False
) -> Reclustered:
    """Measure jets. `radius` is the R0 of N-subjettiness and the R of ln R/Δ."""
    count, room = len(jets), len(jets.p4) if splittings else 0
    found = Reclustered(
        np.full((count, MOST_AXES), np.nan),
        np.full((count, 3, 4), np.nan),
        np.full(count, np.nan),
        *(Points(np.empty((room, 2)), np.zeros(count + 1, dtype=np.int64)) for _ in range(2)),
    )
    tree = clustering.empty_tree(jets)
    _recluster(tree, jets.p4, jets.offsets, float(radius), taus, groomed, splittings, found)
    lund, mass = (Points(p.values[: p.offsets[-1]].copy(), p.offsets) for p in found[-2:])
    return found._replace(lund=lund, mass=mass)


@kernel
def _recluster(
    tree: Tree,
    p4: Floats,
    offsets: Ints,
    radius: float,
    taus: bool,
    groomed: bool,
    splittings: bool,
    found: Reclustered,
) -> None:
    for jet in range(len(offsets) - 1):
        n = offsets[jet + 1] - offsets[jet]
        clustering.load(tree, p4, offsets[jet], n)
        if taus and n > 0:
            clustering.recluster(tree, n, clustering.KT)
            fill_taus(tree, n, radius, found.taus[jet], found.subjets[jet])
        if groomed or splittings:
            clustering.recluster(tree, n, clustering.CAMBRIDGE_AACHEN)
        if groomed and n > 0:
            found.softdrop_mass[jet] = softdrop_mass(tree, n)
        if splittings:
            add_lund_points(tree, n, radius, found.lund, jet)
            add_mass_drops(tree, n, found.mass, jet)
