"""Inputs of any size, made by repeating the bundled samples. They serve for speed and size only."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyhepmc
import uproot

from latentjets import jet_sample
from latentjets.io.shards import decode_particles
from latentjets.physics.particles import Events, Jets, four_momenta, kinematics
from latentjets.samples import shards

from book.studies.constituents import bundled_jets
from book.studies.resonances import jets_of

CARTESIAN = ("E", "px", "py", "pz")
_BLOCK = 25_000


def even_jets(count: int, constituents: int) -> Jets:
    """Jets of one size, with a falling spectrum of constituents around three prongs."""
    random, shape = np.random.default_rng(constituents), (count, constituents)
    prong = random.integers(3, size=shape)
    eta, phi = (
        np.take_along_axis(random.normal(0, 0.25, (count, 3)), prong, 1)
        + random.laplace(0, 0.08, shape)
        for _ in range(2)
    )
    p4 = four_momenta(random.lognormal(1, 1.4, shape), eta, phi + random.uniform(-3, 3, (count, 1)))
    return Jets(p4.reshape(-1, 4), np.arange(count + 1) * constituents)


@cache
def _jets() -> Jets:
    jets = bundled_jets("test", (0, 1e3))
    return jets[np.random.default_rng(0).permutation(len(jets))]


def jets(count: int) -> Jets:
    """Simulated jets from 100 to 260 GeV, half of them in the window."""
    return _jets()[np.arange(count) % len(_jets())]


def events(count: int, seed: int = 0) -> Events:
    """Simulated dijet events with their particles, each scaled a little so that none repeats."""
    batch = pq.read_table(shards("wprime-qcd", "constituents")[0]).combine_chunks().to_batches()[0]
    some = decode_particles(batch)[np.arange(count) % len(batch)]
    scale = np.repeat(np.random.default_rng(seed).uniform(0.9, 1.1, count), some.counts)
    return Events(some.p4 * scale[:, None], some.offsets, some.columns)


def table(in_window: int) -> pd.DataFrame:
    """Observables of an even mixture, with its sidebands."""
    return jet_sample(0.5).sample(frac=in_window / 20_000, replace=True, random_state=0)


def dijet_table(count: int) -> pd.DataFrame:
    """Observables of QCD dijets, each event scaled a little so that none repeats."""
    jets = jets_of("olympics-qcd").drop(columns=["file", "event", "jet", "selected"])
    jets = jets.iloc[np.arange(2 * count) % len(jets)].reset_index(drop=True)
    jets[["pt", "mass", "softdrop_mass"]] *= (
        np.random.default_rng(0).normal(1, 0.02, (count, 1)).repeat(2, 0)
    )
    return jets.assign(event_number=np.arange(2 * count) // 2)


def lists(groups: Jets | Events) -> dict[str, ak.Array]:
    """One list a row of each of a particle's coordinates."""
    named = dict(zip(CARTESIAN, groups.p4.T, strict=True)) | kinematics(groups.p4)
    return {name: ak.unflatten(values.copy(), groups.counts) for name, values in named.items()}


def padded(groups: Jets | Events, names: tuple[str, ...], slots: int) -> np.ndarray:
    """An array of (rows, slots, coordinates), in float32."""
    named, array = lists(groups), np.zeros((len(groups), slots, len(names)), dtype=np.float32)
    filled = np.arange(slots) < groups.counts[:, None]
    array[filled] = np.stack([ak.to_numpy(ak.flatten(named[name])) for name in names], axis=1)
    return array


def _append(path: Path, count: int, frame: Callable[[int], pd.DataFrame]) -> None:
    with pd.HDFStore(path, "w", complib="blosc", complevel=5) as store:
        for start in range(0, count, _BLOCK):
            store.append("table", frame(start)[: count - start], index=False, expectedrows=count)


def write_reference(path: Path, count: int) -> None:
    """The reference data set's layout."""
    some = jets(min(count, _BLOCK))
    names = [f"{part.upper()}_{i}" for i in range(200) for part in CARTESIAN]
    frame = pd.DataFrame(padded(some, CARTESIAN, 200).reshape(len(some), -1), columns=names)
    frame = frame.assign(is_signal_new=some.columns["label"].astype(np.int64))
    _append(path, count, lambda _: frame)


def write_olympics(path: Path, count: int) -> None:
    """The LHC Olympics' columns."""

    def frame(start: int) -> pd.DataFrame:
        some = events(min(count, _BLOCK), seed=start)
        return pd.DataFrame(padded(some, ("pt", "eta", "phi"), 700).reshape(len(some), -1))

    _append(path, count, frame)


def _jetclass(count: int) -> dict[str, ak.Array]:
    named = lists(jets(count))
    return {"part_energy": named["E"]} | {f"part_{k}": named[k] for k in CARTESIAN[1:]}


def _write_tree(path: Path, branches: dict[str, ak.Array]) -> None:
    with uproot.recreate(path) as file:
        tree = file.mktree("tree", {name: values.type.content for name, values in branches.items()})
        for start in range(0, len(next(iter(branches.values()))), 1_000):
            tree.extend({name: values[start : start + 1_000] for name, values in branches.items()})


def _write_delphes(path: Path, count: int) -> None:
    named, leaves = lists(events(count)), {"PT": "pt", "Eta": "eta", "Phi": "phi"}
    _write_tree(path, {f"ParticleFlowCandidate.{leaf}": named[k] for leaf, k in leaves.items()})


def _write_hepmc(path: Path, count: int) -> None:
    some = events(count)
    with pyhepmc.open(path, "w") as file:
        for number, p4 in enumerate(np.split(some.p4, some.offsets[1:-1])):
            event, ones = pyhepmc.GenEvent(), np.ones(len(p4), dtype=np.int32)
            event.from_hepevt(number, *p4.T[[1, 2, 3, 0]], 0.0 * ones, 211 * ones, ones)
            file.write(event)


# Each format's file name, usual number of rows and writer.
FORMATS: dict[str, tuple[str, int, Callable[[Path, int], object]]] = {
    "reference HDF5": ("a.h5", 20_000, write_reference),
    "JetClass ROOT": ("a.root", 20_000, lambda path, n: _write_tree(path, _jetclass(n))),
    "JetClass Parquet": (
        "a.parquet",
        20_000,
        lambda path, n: ak.to_parquet(ak.Array(_jetclass(n)), path),
    ),
    "NumPy": ("a.npy", 20_000, lambda path, n: np.save(path, padded(jets(n), CARTESIAN, 200))),
    "CSV": (
        "a.csv",
        100_000,
        lambda path, n: table(n)[:n][["pt", "mass", "tau2", "tau3"]].to_csv(path),
    ),
    "LHC Olympics": ("b.h5", 2_000, write_olympics),
    "Delphes": ("b.root", 2_000, _write_delphes),
    "HepMC": ("b.hepmc", 500, _write_hepmc),
}
