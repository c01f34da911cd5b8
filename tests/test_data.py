"""The bundled samples, and the code that makes them."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import awkward as ak
import numpy as np
import pytest

from latentjets import InputError, event_sample, jet_sample, read_events, read_jets
from latentjets.io.datasets import DEMO, data_folder
from latentjets.io.shards import decode_particles, encode_particles
from latentjets.simulate import delphes, run
from latentjets.simulate.selection import truth

from book.studies.baselines import in_window


def test_the_manifest_lists_every_shard_unchanged():
    folder = data_folder()
    listed = json.loads((folder / "manifest.json").read_text())["shards"]
    files = {path.relative_to(folder).as_posix(): path for path in folder.glob("*/*.parquet")}
    assert set(listed) == set(files)
    for name, entry in listed.items():
        assert hashlib.sha256(files[name].read_bytes()).hexdigest() == entry["sha256"]
    made = {(entry["process"], entry["seed"], entry.get("stores")) for entry in listed.values()}
    assert len(made) == len(listed)
    sizes = [entry["bytes"] for entry in listed.values()]
    assert sum(sizes) < 145e6 and max(sizes) < 25e6
    assert sum(path.stat().st_size for path in DEMO.iterdir()) < 5e6


@pytest.mark.parametrize("p", [0.1, 0.9])
def test_a_mix_has_its_share_in_the_window_and_repeats_no_jet(p):
    jets = jet_sample(p)
    assert in_window(jets)["label"].value_counts()[[0, 1]].tolist() == [
        round(20_000 * x) for x in (p, 1 - p)
    ]
    assert not jets.duplicated(["file", "event"]).any()
    assert jets["mass"].min() < 101 and jets["mass"].max() > 250


def test_bad_mixes_are_refused():
    for mix in (
        lambda: jet_sample(1.5),
        lambda: jet_sample("half"),
        lambda: event_sample("wprime", 1),
    ):
        with pytest.raises(InputError):
            mix()


def test_storage_keeps_observables_to_a_part_in_a_thousand():
    from making import random_jets

    jets = random_jets(0, [60] * 200, massive=False)
    stored = read_jets(decode_particles(encode_particles(jets).to_batches()[0]))
    for name in ("mass", "tau32"):
        assert np.quantile(np.abs(stored[name] / read_jets(jets)[name] - 1), 0.95) < 1e-3


def test_missing_programs_and_data_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("LATENTJETS_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"environment\.yml"):
        run.simulate("top", 10, 0, tmp_path / "a.parquet", ThreadPoolExecutor(1))
    with pytest.raises(InputError, match="LATENTJETS_DATA"):
        data_folder()


def test_an_interrupted_simulation_resumes(events, monkeypatch, tmp_path):
    seeds = []

    def generate(pythia, detector, size, seed):
        seeds.append(seed)
        if len(seeds) == 3:
            raise KeyboardInterrupt
        return delphes.Collisions(events[:size], None, None)

    monkeypatch.setattr(delphes, "generate", generate)
    monkeypatch.setattr(delphes, "versions", dict)
    monkeypatch.setattr(run, "BATCH", 10)
    arguments = ("wprime-qcd", 30, 0, tmp_path / "a.parquet", ThreadPoolExecutor(1))
    with pytest.raises(KeyboardInterrupt):
        run.simulate(*arguments)
    about = run.simulate(*arguments)
    assert len(set(seeds)) == 3 and seeds[3:] == [seeds[2]]
    assert len(read_events(tmp_path / "a.parquet")) == about["stored"] > 20
    with pytest.raises(InputError, match="exists already"):
        run.simulate(*arguments)


@pytest.mark.skipif(not shutil.which("DelphesPythia8"), reason="Delphes is not installed")
def test_pythia_and_delphes_repeat_from_a_seed(tmp_path):
    for name in "ab":
        run.simulate("top", 100, 3, tmp_path / name, ThreadPoolExecutor(1))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert 160 < read_jets(tmp_path / "a")["mass"].median() < 190


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        ((6, 5, 2, -1), (1, 0, 3)),
        ((-6, -5, -4, 3), (1, 0, 3)),
        ((6, 2, -1), (0, 1, 2)),
        ((6, 5, 2), (0, 0, 2)),
        ((6, -5, 2, -1), (0, 1, 2)),
        ((), (0, 0, 0)),
    ],
)
def test_truth_follows_the_quarks_within_the_radius(inside, expected):
    # The jet lies at φ = π, so the partons inside it straddle the wrap.
    partons = [
        {"PID": code, "Eta": 0.5, "Phi": -np.pi + (0.6 if code in inside else 0.7)}
        for code in (6, 5, 2, -1, -6, -5, -4, 3)
    ]
    found = truth(ak.Array([partons]), np.zeros(1), np.full(1, np.pi))
    assert (found["label"][0], found["is_w"][0], found["top_quarks"][0]) == expected


def test_stored_observables_keep_a_per_cent_and_show_no_grid(jets, expected, tmp_path):
    from latentjets.io import shards
    from latentjets.simulate import storing
    from latentjets.simulate.recipes import RECIPES

    shards.write(storing.encode(RECIPES["qcd"], jets, "observables", 0), {}, tmp_path / "a.parquet")
    stored = read_jets(tmp_path / "a.parquet")
    np.testing.assert_allclose(stored["mass"], expected["mass"], rtol=0.004)
    np.testing.assert_allclose(stored["tau32"], expected["tau32"], rtol=0.032)
    assert stored["mass"].nunique() == len(stored)
