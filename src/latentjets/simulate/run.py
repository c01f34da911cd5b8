"""Seeded, resumable and parallel production of one shard."""

import hashlib
import shutil
import zlib
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from latentjets.errors import InputError
from latentjets.io import shards
from latentjets.physics.particles import Jets, kinematics
from latentjets.simulate import delphes, pileup, storing
from latentjets.simulate.recipes import RECIPES, JetRecipe
from latentjets.simulate.selection import select_events, select_jets

BATCH = 5_000
SPECTRUM_EDGES = np.arange(0.0, 401.0, 2.0)
_LARGEST_PYTHIA_SEED = 900_000_000


def simulate(
    process: str, events: int, seed: int, out: Path, executor: Executor, store: str | None = None
) -> dict[str, Any]:
    """Generate `events` collisions, store those that pass the selection, and return the provenance.

    Finished batches wait beside `out`, so the same call resumes an interrupted run. `store` is
    "constituents", "observables" or "splittings"; by default it is the recipe's choice.
    """
    if process not in RECIPES:
        raise InputError(f"There is no process {process!r}. Choose from: {', '.join(RECIPES)}.")
    if events < 1:
        raise InputError(f"`events` is {events}; ask for at least 1.")
    if out.exists():
        raise InputError(f"{out} exists already. Choose another `out`, or delete it first.")
    recipe = RECIPES[process]
    store = storing.checked(recipe, store)
    cards = [f"{name}.cmnd" for name in recipe.pythia] + [f"{recipe.delphes}.tcl"]
    about = {"process": process, "seed": seed, "cards": cards, "versions": delphes.versions()}
    about |= {"jets": [recipe.jet_algorithm, recipe.radius], "stores": store}
    settings = repr((about, recipe)).encode()
    folder = out.with_name(f"{out.name}.{hashlib.sha256(settings).hexdigest()[:8]}.parts")
    sizes = [min(BATCH, events - start) for start in range(0, events, BATCH)]
    batch = partial(_batch, process, seed, store, folder)
    parts = list(executor.map(batch, range(len(sizes)), sizes))

    table = pa.concat_tables(pq.read_table(part) for part in parts)
    about |= {"generated": events, "stored": len(table)}
    if isinstance(recipe, JetRecipe):
        spectra = [shards.provenance(part)["mass_spectrum"] for part in parts]
        about["mass_spectrum"] = np.sum(spectra, axis=0).tolist()
    shards.write(table, about, out)
    shutil.rmtree(folder)
    return about


def collide(process: str, seed: int, index: int, size: int) -> Jets:
    """The selected jets of one batch of collisions."""
    recipe = RECIPES[process]
    stream = np.random.default_rng([zlib.crc32(process.encode()), seed, index])
    pythia_seed = int(stream.integers(1, _LARGEST_PYTHIA_SEED))
    collisions = delphes.generate(recipe.pythia, recipe.delphes, size, pythia_seed)
    if recipe.pileup:
        pool = pileup.minimum_bias(recipe.delphes)
        collisions = collisions._replace(events=pileup.overlay(collisions.events, pool, stream))
    if isinstance(recipe, JetRecipe):
        return select_jets(recipe, collisions)
    return select_events(recipe, collisions.events)


def _batch(process: str, seed: int, store: str, folder: Path, index: int, size: int) -> Path:
    path = folder / f"{index}-{size}.parquet"
    if not path.exists():
        jets = collide(process, seed, index, size)
        # The last bin is the overflow.
        spectrum = np.histogram(kinematics(jets.total())["mass"], [*SPECTRUM_EDGES, np.inf])[0]
        table = storing.encode(RECIPES[process], jets, store, index * BATCH)
        shards.write(table, {"mass_spectrum": spectrum.tolist()}, path)
    return path
