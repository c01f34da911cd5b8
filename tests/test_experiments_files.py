"""The experiments' own files: read right, or refused for the right reason."""

import shutil

import awkward as ak
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot
from making import lists, padded, same, write_tree

from latentjets import InputError, read_events, read_jets
from latentjets.physics.particles import Events

KINEMATICS = ["pt", "eta", "phi", "mass"]


@pytest.fixture
def few(expected):
    return expected[[*KINEMATICS, "tau2", "tau3", "tau32"]][:50].reset_index(drop=True)


def one_each(values):
    return ak.unflatten(np.array(values), 1)


@pytest.mark.parametrize(
    ("columns", "used"),
    [
        (["mcWeight"], "mcWeight"),
        (["evt_wgt"], "evt_wgt"),
        (["Event Weight", "weight_up", "sumOfWeights"], "Event Weight"),
        (["genWeight", "Generator_weight", "PSWeight", "L1PreFiringWeight_Nom"], "genWeight"),
        (["height"], None),
    ],
)
def test_a_column_that_looks_like_the_weight_is_used(columns, used, few):
    found = read_jets(few.assign(**dict.fromkeys(columns, 2.0)))
    assert found.attrs["weight_column"] == used and ("weight" in found) == bool(used)


@pytest.mark.parametrize("columns", [["mcWeight", "pileupWeight"], ["w"], ["weight", "sf"]])
def test_an_unclear_weight_stops_the_run_until_it_is_named(columns, few):
    jets = few.assign(**dict.fromkeys(columns, 2.0))
    with pytest.raises(InputError, match="not clear what the weight is"):
        read_jets(jets)
    found = read_jets(jets, columns={"weight": "*".join(columns)})
    assert set(found["weight"]) == {2 ** len(columns)}


def test_an_empty_weight_column_is_named(few):
    with pytest.raises(InputError, match="'mcWeight' is empty in every row"):
        read_jets(few.assign(mcWeight=np.nan))


def write_hepmc2(path, events, names, weights, extra=()):
    lines = ["HepMC::Version 2.06.09", "HepMC::IO_GenEvent-START_EVENT_LISTING"]
    for number, p4 in enumerate(np.split(events.p4, events.offsets[1:-1])):
        out = [*((22, *row) for row in p4), *extra]
        lines += [
            f"E {number} -1 -1 -1 -1 0 0 1 1 2 0 {len(weights)} " + " ".join(map(str, weights)),
            f"N {len(names)} " + " ".join(f'"{name}"' for name in names),
            "U GEV MM",
            f"V -1 0 0 0 0 0 1 {len(out)} 0",
            "P 1 2212 0 0 6500 6500 0.938 4 0 0 -1 0",
        ]
        lines += [
            f"P {i} {c} {x} {y} {z} {e} 0 1 0 0 0 0" for i, (c, e, x, y, z) in enumerate(out, 2)
        ]
    path.write_text("\n".join([*lines, "HepMC::IO_GenEvent-END_EVENT_LISTING", ""]))
    return path


def test_hepmc_takes_the_nominal_weight_by_name_and_no_invisible_particle(events, tmp_path):
    dark = [(code, 920, 0, -900, 0) for code in (1000022, -52, 4900211)]
    path = write_hepmc2(tmp_path / "a.hepmc", events[:3], ["MUR2", "Weight"], [1.7, 0.5], dark)
    same(found := read_jets(path), read_jets(events[:3]))
    assert set(found["weight"]) == {0.5}
    assert set(read_jets(path, columns={"weight": "MUR2"})["weight"]) == {1.7}
    with pytest.raises(InputError, match="not clear"):
        read_jets(write_hepmc2(path, events[:3], ["MUR2", "MUF2"], [1.7, 0.5]))


@pytest.mark.parametrize(
    ("role", "name", "factor"),
    [
        ("pt", "pt [TeV]", 1e-3),
        ("mass", "Mass (MeV/c^2)", 1e3),
        ("mass", "massMeV", 1e3),
        ("phi", "phi_deg", 180 / np.pi),
    ],
)
def test_a_unit_in_a_name_is_applied(role, name, factor, few):
    found = read_jets(few.drop(columns=role).assign(**{name: few[role] * factor}))
    np.testing.assert_allclose(found[role], few[role])


def test_values_that_no_jet_has_are_undefined_and_counted(few):
    jets = few.assign(constituents=30.0)
    jets.loc[0, "tau32"], jets.loc[1, "tau32"], jets.loc[2, "constituents"] = 999, -1, -1
    found = read_jets(jets)
    assert found["tau32"].isna().sum() == 2 and found["constituents"].isna().sum() == 1
    assert "2 values of tau32" in " ".join(found.attrs["warnings"])


@pytest.mark.parametrize("filler", [-999, -1, 999, np.nan])
@pytest.mark.parametrize("layout", ["E,px,py,pz", "pt,eta,phi"])
def test_padding_with_any_filler_is_padding(filler, layout, jets, expected):
    array = padded(jets[:50], layout.split(","), 200)
    array[~array.any(axis=2)] = filler
    same(found := read_jets(array, layout=layout), expected[:50], 1e-6)
    assert "dropped" not in " ".join(found.attrs["warnings"])


def test_delphes_uses_the_detectors_jets_unless_the_generator_is_chosen(events, tmp_path):
    own = lists(some := Events(events[:5].p4, events[:5].offsets))
    leaves = {"PT": "pt", "Eta": "eta", "Phi": "phi", "Mass": "mass"}
    branches = {f"Particle.{leaf}": own[name] for leaf, name in leaves.items()}
    branches |= {
        f"Particle.{k}": ak.full_like(own["pt"], v, dtype="i4")
        for k, v in (("PID", 22), ("Status", 1))
    }
    branches |= {
        f"Jet.{leaf}": one_each([50.0 if leaf != "Eta" else 1.0] * 5)
        for leaf in ("PT", "Eta", "Mass")
    }
    write_tree(path := tmp_path / "a.root", "Delphes", branches)
    assert read_jets(path)["mass"].tolist() == [50] * 5
    same(generated := read_jets(f"{path}:Particle"), read_jets(some), 1e-6)
    assert "generator" in generated.attrs["warnings"][0]
    with pytest.raises(InputError, match="FILE:Particle"):
        read_events(path)


def test_delphes_keeps_its_taus_in_one_array(few, tmp_path):
    taus = few[["tau2", "tau2", "tau3", "tau3", "tau3"]].to_numpy().copy()
    fat = {"FatJet.Mass": one_each(few["mass"]), "FatJet.Tau[5]": ak.unflatten(taus, 1)}
    ak.to_parquet(ak.Array(fat), tmp_path / "a.parquet")
    same(read_jets(tmp_path / "a.parquet"), few, names=["mass", "tau32"])


def test_folders_patterns_and_repeats(few, tmp_path):
    (tmp_path / "parts/_temporary").mkdir(parents=True)
    for name, rows in (("a", few[:20]), ("b", few[20:]), ("_temporary/c", few)):
        rows.to_parquet(tmp_path / f"parts/{name}.parquet")
    copy = shutil.copy(tmp_path / "parts/a.parquet", tmp_path / "copy.parquet")
    for source in (tmp_path / "parts", tmp_path / "parts/*.parquet", [tmp_path / "parts", copy]):
        same(found := read_jets(source), few, names=["mass"])
    assert "read once" in found.attrs["warnings"][0]
    numbered = few.assign(event_number=range(50))
    assert read_jets(pd.concat([numbered, numbered[:9]]))["selected"].sum() == 50


def test_large_event_numbers_survive_an_empty_cell(tmp_path):
    (tmp_path / "a.csv").write_text(f"event,mass\n{2**60 + 1},170\n,171\n{2**60 + 2},172\n")
    pq.write_table(
        pa.table({"event": [2**60 + 1, None, 2**60 + 2], "mass": [170.0] * 3}),
        tmp_path / "a.parquet",
    )
    for name in ("a.csv", "a.parquet"):
        assert read_jets(tmp_path / name)["event_number"].dropna().tolist() == [
            2**60 + 1,
            2**60 + 2,
        ]


def test_nanoaod_as_an_rntuple_and_with_v15s_constituents(few, jets, expected, tmp_path):
    fat = {f"FatJet_{name}": one_each(few[name]) for name in (*KINEMATICS, "tau2", "tau3")}
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("Events", ak.Array({"_collection0": ak.zip(fat), **fat}))
    same(read_jets(tmp_path / "a.root"), few, names=["mass", "tau32"])
    own = lists(jets[:50])
    index = ak.local_index(own["pt"])
    links = {"FatJetPFCand_jetIdx": 0 * index, "FatJetPFCand_pfCandIdx": index}
    write_tree(
        tmp_path / "b.root", "Events", fat | links | {f"PFCand_{k}": own[k] for k in KINEMATICS}
    )
    same(read_jets(tmp_path / "b.root"), expected[:50], 1e-5, ["constituents", "m_min"])


@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_pandas_hdf5_with_bools_and_categories(layout, few, tmp_path):
    flags = np.arange(50) % 3 == 0
    few.assign(is_top=flags, other=~flags).to_hdf(tmp_path / "a.h5", key="df", format=layout)
    assert read_jets(tmp_path / "a.h5")["label"].tolist() == flags.tolist()
    label = pd.Categorical(flags.astype(int), categories=[1, 0])
    few.assign(label=label).to_hdf(tmp_path / "b.h5", key="df", format="table")
    assert read_jets(tmp_path / "b.h5")["label"].tolist() == flags.tolist()


def test_plain_hdf5_and_big_endian_numbers(few, tmp_path):
    columns = {
        "mass": few["mass"].to_numpy(">f8"),
        "tau32": few["tau32"],
        "event": np.arange(50).astype(">i8"),
    }
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_group("jets").update(columns)
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["jets"] = np.rec.fromarrays(list(columns.values()), names=list(columns))
    np.savez(tmp_path / "c.npz", **columns)
    for path in tmp_path.iterdir():
        same(found := read_jets(path), few, names=["mass", "tau32"])
        assert found["event_number"].tolist() == list(range(50))


@pytest.mark.parametrize(("mc_weight", "weight"), [(0.5, 1.0), (0.0, None)])
def test_atlas_open_data(mc_weight, weight, few, tmp_path):
    large = {"pt": few["pt"] * 1e3, "m": few["mass"] * 1e3, "tau32": few["tau32"]}
    branches = {f"largeRjet_{name}": one_each(values) for name, values in large.items()}
    branches |= {
        "jet_pt": ak.unflatten(np.full(100, 3e4), 2),
        "jet_eta": ak.unflatten(np.ones(100), 2),
    }
    branches |= {"mcWeight": np.full(50, mc_weight), "scaleFactor_PILEUP": np.full(50, 2.0)}
    write_tree(tmp_path / "a.root", "mini", branches)
    same(found := read_jets(tmp_path / "a.root"), few, names=["pt", "mass", "tau32"])
    assert found.get("weight", [None])[0] == weight


def test_atlas_top_tagging_and_aspen(few, jets, expected, tmp_path):
    cylindrical = padded(jets[:50], ("pt", "eta", "phi"), 200) * (1e3, 1, 1)
    with h5py.File(tmp_path / "atlas.h5", "w") as file:
        file.update(
            {f"fjet_clus_{k}": cylindrical[..., i] for i, k in enumerate(("pt", "eta", "phi"))}
        )
        file.update(fjet_pt=few["pt"] * 1e3, fjet_m=few["mass"] * 1e3, labels=np.ones(50, int))
    candidates = np.zeros((50, 200, 11))
    candidates[..., :4], candidates[..., 10] = (
        2 * padded(jets[:50], ("px", "py", "pz", "E"), 200),
        0.5,
    )
    with h5py.File(tmp_path / "aspen.h5", "w") as file:
        file.update(PFCands=candidates, jet_kinematics=few[KINEMATICS].to_numpy())
    for path in tmp_path.iterdir():
        same(read_jets(path), expected[:50], 1e-6)


def test_text_that_is_not_utf8_is_named(tmp_path):
    for encoding in ("latin-1", "utf-16"):
        (tmp_path / "a.csv").write_bytes("mass,tau32,señal\n170,0.5,1\n".encode(encoding))
        with pytest.raises(InputError, match="UTF-8"):
            read_jets(tmp_path / "a.csv")


def test_a_file_that_declares_too_many_rows_is_refused_at_once(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name in ("mass", "tau32"):
            file.create_dataset(name, (10**12,), "f4", chunks=(1000,))
    with pytest.raises(InputError, match="limit is 100,000,000"):
        read_jets(tmp_path / "a.h5")
