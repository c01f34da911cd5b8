"""Each format, on a file that the test writes with the format's own library."""

import gzip
import pickle

import awkward as ak
import fastjet
import h5py
import numpy as np
import pandas as pd
import pyhepmc
import pytest
import uproot
import vector
from making import lists, olympics_frame, padded, records, reference_frame, same, write_tree

from latentjets import InputError, read_events, read_jets, to_events
from latentjets.io import containers
from latentjets.io.sources import sources
from latentjets.options import Reading
from latentjets.physics.particles import Events, four_momenta, kinematics


@pytest.fixture(scope="module")
def found_jets(events):
    return read_jets(events)


@pytest.fixture(scope="module")
def massless(events):
    own = kinematics(events.p4)
    return Events(four_momenta(own["pt"], own["eta"], own["phi"]), events.offsets, events.columns)


@pytest.mark.parametrize("layout", ["table", "fixed"])
def test_reference_hdf5(layout, jets, expected, tmp_path):
    frame = reference_frame(jets, np.float64)
    frame.to_hdf(tmp_path / "a.h5", key="table", format=layout, complib="blosc", complevel=5)
    found = read_jets(tmp_path / "a.h5")
    same(found, expected)
    assert found["label"].tolist() == jets.columns["label"].tolist()


def test_a_label_does_not_keep_its_chunk_of_particles_in_memory(jets, tmp_path):
    reference_frame(jets, np.float32).to_hdf(tmp_path / "a.h5", key="table", format="table")
    [(_, file)], _ = sources(tmp_path / "a.h5", "jets")
    labels = next(containers.tasks(file, Reading(), False)).read().columns["label"]
    while labels.base is not None:
        labels = labels.base
    assert labels.nbytes <= 8 * len(jets)


def test_a_pickle_in_hdf5_is_never_run(jets, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    reference_frame(jets[:5]).to_hdf(tmp_path / "a.h5", key="table", format="table")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["table/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(Trap(), 0))
    np.save(tmp_path / "b.npy", np.array([Trap()]), allow_pickle=True)
    for name in ("a.h5", "b.npy"):
        with pytest.raises(InputError):
            read_jets(tmp_path / name, layout="E,px,py,pz")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("container", ["tree", "rntuple", "parquet"])
def test_jetclass(container, jets, expected, tmp_path):
    own, path = lists(jets), tmp_path / "jets"
    branches = {f"part_{k}": own[k] for k in ("px", "py", "pz")} | {"part_energy": own["E"]}
    branches["jet_label"] = np.arange(len(jets)) % 2
    if container == "parquet":
        ak.to_parquet(ak.Array(branches), path)
    elif container == "tree":
        write_tree(path, "tree", branches)
    else:
        with uproot.recreate(path) as file:
            file.mkrntuple("tree", ak.Array(branches))
    found = read_jets(path)
    same(found, expected)
    assert "label" not in found


def test_pfnano_weights_candidates_and_keeps_the_stored_mass(jets, expected, tmp_path):
    pairs = jets.counts.reshape(-1, 2).sum(axis=1)
    own = {k: ak.unflatten(ak.flatten(v), pairs) for k, v in lists(jets).items()}
    puppi = ak.unflatten(np.random.default_rng(0).uniform(0.2, 1, pairs.sum()), pairs)
    owner = ak.unflatten(np.repeat(np.arange(len(jets)) % 2, jets.counts), pairs)
    stored = {k: ak.unflatten(expected[k].to_numpy() * 1.08, 2) for k in ("pt", "eta", "mass")}
    branches = {f"PFCands_{k}": own[k] for k in ("eta", "phi", "mass")}
    branches |= {"PFCands_pt": own["pt"] / puppi, "PFCands_puppiWeight": puppi}
    branches |= {"FatJetPFCands_jetIdx": owner, "FatJetPFCands_pFCandsIdx": ak.local_index(owner)}
    branches |= {f"FatJet_{k}": ak.from_regular(v) for k, v in stored.items()}
    branches |= {"event": np.arange(len(pairs)) + 10**12, "genWeight": np.full(len(pairs), -2.0)}
    write_tree(tmp_path / "a.root", "Events", branches)
    found = read_jets(tmp_path / "a.root")
    same(found, expected.assign(mass=expected["mass"] * 1.08), 1e-6, ["mass", "tau32"])
    assert found["event_number"][3] == 10**12 + 1
    assert found["jet"].tolist()[:4] == [0, 1, 0, 1]
    assert found.attrs["weight_column"] == "genWeight"


def test_nanoaod_with_a_soft_drop_mass_and_the_leading_jet(tmp_path):
    fat = {"pt": [[300, 500], [], [400]], "mass": [[170, 80], [], [90]]}
    fat |= {"msoftdrop": [[160, 70], [], [85]], "tau2": [[0.2, 0.4], [], [0.5]]}
    fat |= {"tau3": [[0.1, 0.3], [], [0.1]]}
    write_tree(tmp_path / "a.root", "Events", {f"FatJet_{k}": ak.Array(v) for k, v in fat.items()})
    found = read_jets(tmp_path / "a.root", columns={"mass": "FatJet_msoftdrop"}, leading=1)
    assert found["mass"].tolist() == [160, 70, 85]
    assert found["tau32"].tolist() == pytest.approx([0.5, 0.75, 0.2])
    assert found["event"].tolist() == [0, 0, 2]
    assert found["selected"].tolist() == [False, True, True]


@pytest.mark.parametrize("layout", ["E,px,py,pz", "px,py,pz,E", "pt,eta,phi", "pt,y,phi,m"])
def test_numpy_files(layout, jets, expected, tmp_path):
    array = padded(jets, layout.split(","))
    np.save(tmp_path / "a.npy", array)
    np.savez_compressed(tmp_path / "a.npz", jets=array, weight=np.arange(len(jets)))
    same(read_jets(tmp_path / "a.npy", layout=layout), expected, 1e-6)
    found = read_jets(tmp_path / "a.npz", layout=layout)
    same(found, expected, 1e-6)
    assert found["weight"][7] == 7
    with pytest.raises(InputError, match="`layout`"):
        read_jets(tmp_path / "a.npy")


def test_arrays_in_memory(jets, expected):
    array, cylindrical = padded(jets), records(jets, ("pt", "eta", "phi", "mass"))
    spoiled = np.where(array == 0, 7.0, array)
    for source in (
        array,
        np.asfortranarray(array),
        np.ma.masked_array(spoiled, array == 0),
        records(jets),
        vector.Array(cylindrical),
        ak.pad_none(cylindrical, 200),
        ak.concatenate([cylindrical[:7], cylindrical])[7:],
        [row[row[:, 0] > 0] for row in array],
        reference_frame(jets, np.float64),
    ):
        same(read_jets(source), expected, 1e-6)
    same(read_jets(records(jets)[::-3]), expected[::-3])


@pytest.mark.parametrize(
    ("names", "factor", "remedy", "option"),
    [
        ("E,px,py,pz", 1000, "MeV", {"units": "MeV"}),
        ("pt,eta,phi", (1, 1, 180 / np.pi), "deg", {"units": "deg"}),
        ("pt,eta,phi", (1000, 1, 180 / np.pi), "`units", {"units": "MeV,deg"}),
    ],
)
def test_wrong_units_are_refused_with_the_remedy(names, factor, remedy, option, jets, expected):
    array = padded(jets, names.split(",")) * factor
    with pytest.raises(InputError, match=remedy):
        read_jets(array, layout=names)
    same(read_jets(array, layout=names, **option), expected, 1e-6)


@pytest.mark.parametrize(
    ("real", "claimed"),
    [
        ("px,py,pz,E", "E,px,py,pz"),
        ("E,px,py,pz", "px,py,pz,E"),
        ("pt,eta,phi,m", "E,px,py,pz"),
        ("E,px,py,pz", "pt,eta,phi,m"),
        ("eta,phi,pt", "pt,eta,phi"),
    ],
)
def test_wrong_column_order_is_refused(real, claimed, jets):
    with pytest.raises(InputError, match="`layout`"):
        read_jets(padded(jets, real.split(",")), layout=claimed)


def test_phi_may_run_from_zero_to_two_pi(jets, expected):
    array = padded(jets, ("pt", "eta", "phi"))
    array[..., 2] %= 2 * np.pi
    same(read_jets(array, layout="pt,eta,phi"), expected, 1e-6)


def test_jets_found_in_events_are_fastjets(events, found_jets):
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, 0.8)
    theirs = fastjet.ClusterSequence(records(events), definition).inclusive_jets(200)
    pt = ak.sort(np.hypot(theirs.px, theirs.py), ascending=False)
    np.testing.assert_allclose(found_jets["pt"], ak.flatten(pt))
    assert found_jets["jet"].tolist() == ak.flatten(ak.local_index(pt)).tolist()
    same(read_jets(to_events(padded(events))), found_jets)


@pytest.mark.parametrize("labelled", [True, False])
def test_lhc_olympics(labelled, massless, tmp_path):
    frame = olympics_frame(massless, labelled)
    frame.iloc[3] = 0.0
    frame.to_hdf(tmp_path / "a.h5", key="df", complib="blosc", complevel=5)
    found, wanted = read_events(tmp_path / "a.h5"), read_events(massless)
    assert found["selected"].to_pylist() == [i != 3 for i in range(len(massless))]
    np.testing.assert_allclose(found["mjj"].to_numpy()[4:], wanted["mjj"].to_numpy()[4:])
    assert ("label" in found.column_names) == labelled
    assert (wanted["mass1"].to_numpy() >= wanted["mass2"].to_numpy()).all()


def test_stock_delphes_counts_nothing_twice(massless, tmp_path):
    own, branches = lists(massless), {}
    kind = ak.local_index(own["pt"]) % 3
    parts = {"EFlowTrack": kind == 0, "EFlowPhoton": kind == 1, "EFlowNeutralHadron": kind == 2}
    for name, mask in (parts | {"Tower": kind >= 0}).items():
        leaves = {"PT" if name == "EFlowTrack" else "ET": "pt", "Eta": "eta", "Phi": "phi"}
        branches |= {f"{name}.{leaf}": own[k][mask] for leaf, k in leaves.items()}
    write_tree(tmp_path / "a.root", "Delphes", branches)
    same(read_jets(tmp_path / "a.root"), read_jets(massless), 1e-6)


def write_hepmc(path, events, version, unit=pyhepmc.Units.GEV):
    scale = 1000 if unit == pyhepmc.Units.MEV else 1
    with pyhepmc.open(path, "w", format=version, precision=16) as file:
        for number, p4 in enumerate(np.split(events.p4 * scale, events.offsets[1:-1])):
            event, vertex = pyhepmc.GenEvent(unit, pyhepmc.Units.MM), pyhepmc.GenVertex()
            event.event_number, event.weights = number, [0.5]
            vertex.add_particle_in(pyhepmc.GenParticle((0, 0, 6500, 6500), 2212, 4))
            rows = [(row, 211, 1) for row in p4] + [(p4[0] * 50, -14, 1), (p4[0] * 50, 21, 2)]
            for (energy, *momentum), pid, status in rows:
                vertex.add_particle_out(pyhepmc.GenParticle((*momentum, energy), pid, status))
            event.add_vertex(vertex)
            file.write(event)


@pytest.mark.parametrize(
    ("name", "version", "unit"),
    [
        ("a.hepmc", "hepmc2", "MEV"),
        ("a.hepmc.gz", "hepmc3", "GEV"),
        ("a.hepmc.zst", "hepmc2", "GEV"),
    ],
)
def test_hepmc_keeps_the_visible_final_state(name, version, unit, events, tmp_path):
    write_hepmc(tmp_path / name, events[:8], version, getattr(pyhepmc.Units, unit))
    found = read_jets(tmp_path / name)
    same(found, read_jets(events[:8]), 1e-6)
    assert set(found["weight"]) == {0.5}


@pytest.mark.parametrize("version", ["hepmc2", "hepmc3"])
@pytest.mark.parametrize("whole_line", [True, False])
def test_truncated_hepmc_is_refused(version, whole_line, events, tmp_path):
    write_hepmc(tmp_path / "a.hepmc", events[:4], version)
    text = (tmp_path / "a.hepmc").read_text()[:-3000]
    (tmp_path / "a.hepmc").write_text(text[: text.rindex("\n") + 1] if whole_line else text)
    with pytest.raises(InputError, match="truncated"):
        read_jets(tmp_path / "a.hepmc")


def test_truncated_empty_and_unknown_files_are_refused(jets, expected, tmp_path):
    reference_frame(jets).to_hdf(tmp_path / "a.h5", key="table")
    expected.to_parquet(tmp_path / "a.parquet")
    write_tree(tmp_path / "a.root", "t", {k: expected[k].to_numpy() for k in ("mass", "tau32")})
    np.save(tmp_path / "a.npy", padded(jets))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(expected.to_csv().encode()))
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    (tmp_path / "empty").touch()
    (tmp_path / "noise").write_bytes(np.random.default_rng(0).bytes(5000))
    for path in [*tmp_path.iterdir(), tmp_path / "missing", tmp_path]:
        with pytest.raises(InputError, match=path.name):
            read_jets(path, layout="E,px,py,pz")


def test_what_observables_writes_reads_back(expected, tmp_path):
    expected.to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(read_jets(tmp_path / "a.parquet"), expected)
