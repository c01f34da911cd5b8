"""The bundled jets with their constituents, for studies that need more than the observables."""

from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq

from latentjets.io.shards import STEPS, decode_particles
from latentjets.options import WINDOW
from latentjets.physics.particles import Jets, four_momenta, kinematics
from latentjets.samples import shards


def bundled_jets(split: str, mass: tuple[float, float] = WINDOW) -> Jets:
    """Every QCD and top jet of a split in a range of mass, with its `label`."""
    parts = []
    for path in (*shards("qcd", split), *shards("top", split)):
        for batch in pq.read_table(path).to_batches():
            jets = decode_particles(batch)
            own = kinematics(jets.total())["mass"]
            parts.append(jets[(mass[0] <= own) & (own <= mass[1])])
    return Jets.concatenate(parts)  # type: ignore[arg-type]


def shaken(jets: Jets, seed: int = 0) -> Jets:
    """The jets with every stored number moved at random by as much as rounding moved it."""
    random, own = np.random.default_rng(seed), kinematics(jets.p4)
    pt, eta, phi = (
        random.uniform(-0.5, 0.5, len(jets.p4)) * STEPS[name]
        for name in ("ln_pt", "delta_eta", "delta_phi")
    )
    return replace(
        jets, p4=four_momenta(own["pt"] * np.exp(pt), own["eta"] + eta, own["phi"] + phi)
    )
