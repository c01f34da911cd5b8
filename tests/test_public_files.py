"""Real files that other people made."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import uproot

from latentjets import fit_mixture, fit_topics, metrics, read_events, read_jets
from latentjets.samples import jet_pool, mix_jets

from book.studies.baselines import in_window
from book.studies.reference import REAL_JETS, spectrum_quartiles


@pytest.fixture(scope="module")
def real(public):
    path = public / "top_reference_features.csv"
    return read_jets(path).assign(stray=pd.read_csv(path)["phi_unwrapped"] == 1)


def test_the_quoted_figures_are_the_real_jets(real):
    clean = in_window(real[~real["stray"]])
    for label, name in enumerate(("qcd", "top")):
        quartiles = real["mass"][real["label"] == label].quantile([0.25, 0.5, 0.75])
        np.testing.assert_allclose(quartiles, REAL_JETS[f"{name} quartiles"], atol=0.06)
        np.testing.assert_allclose(quartiles, spectrum_quartiles(name), atol=8)
    for jets, tolerance in ((clean, 1e-3), (in_window(jet_pool()), 0.03)):
        medians = jets.groupby("label")["tau32"].median()
        np.testing.assert_allclose(medians, REAL_JETS["tau32 medians"], atol=tolerance)
    assert metrics.auc(clean["label"], -clean["tau32"]) == pytest.approx(REAL_JETS["auc"], abs=1e-3)


def test_a_stray_tail_takes_no_component(real):
    jets = mix_jets(real, 0.3, 3_500)
    with_tail, without = fit_mixture(jets).fraction, fit_mixture(jets[~jets["stray"]]).fraction
    assert with_tail.qcd == pytest.approx(without.qcd, abs=0.05)
    assert with_tail.interval[0] < 0.3 < with_tail.interval[1]


def test_one_row_of_the_reference_data_set(public):
    row = json.loads((public / "top_reference_row.json").read_text())
    (jet,) = read_jets(pd.DataFrame([row])).to_dict("records")
    assert (jet["pt"], jet["mass"]) == pytest.approx((617.08, 37.40), abs=0.01)
    assert (jet["constituents"], jet["label"]) == (23, 0)


def test_jetclass_in_both_containers(public):
    root, parquet = (read_jets(public / f"JetClassII_example.{end}") for end in ("root", "parquet"))
    stored = uproot.open(public / "JetClassII_example.root")["tree"]["jet_pt"].array()
    np.testing.assert_allclose(root["pt"], stored, rtol=1e-4)
    np.testing.assert_allclose(root["tau32"], parquet["tau32"])
    assert "label" not in root


def test_pfnano(public):
    jets = read_jets(public / "pfnano.root")
    stored = uproot.open(public / "pfnano.root")["Events"]["FatJet_mass"].array()
    np.testing.assert_allclose(jets["mass"], np.concatenate(stored.tolist()))
    assert len(jets) == 24
    assert jets["tau32"].median() < 1


def test_delphes_and_hepmc(public):
    assert read_jets(public / "events_delphes_example.root")["event"].nunique() > 5
    assert len(read_events(public / "sk_example_HS.hepmc.zst")) == 25
    assert read_jets(public / "sk_example_HS.hepmc.zst", pt=(20, 1e4))["pt"].min() > 20


def test_lhc_olympics(public):
    events = read_events(public / "events_anomalydetection_tiny.h5")
    labels = events["label"].to_numpy()
    assert (len(events), labels.sum()) == (1000, 93)
    assert metrics.auc(labels, fit_topics(events).score(events)) > 0.7


def authors_events(path, label):
    """The authors' text format, which lists each splitting's mass and mass drop."""
    for event in gzip.decompress(path.read_bytes()).decode().split("doc_start")[1:]:
        jets = [
            [line.split() for line in jet.splitlines() if line[:1].isdigit()]
            for jet in event.split("jet_start")[1:3]
        ]
        jets = sorted(
            ([(float(m), float(d)) for m, d, *_ in jet[1:]] for jet in jets), reverse=True
        )
        words = [(i, m, drop) for i, jet in enumerate(jets) for m, drop in jet if m > 30]
        names = ("mass_jet", "mass_parent", "mass_drop")
        yield {name: [word[i] for word in words] for i, name in enumerate(names)} | {
            "label": label,
            "selected": True,
            "pt1": 300.0,
            "pt2": 300.0,
        }


def test_the_authors_own_events(public):
    files = (public / f"{name}_events_test_a.dat.gz" for name in ("jj", "tt"))
    events = pa.Table.from_pylist([e for i, f in enumerate(files) for e in authors_events(f, i)])
    for prior in ({}, {"rho": 1, "sigma": 1}):
        auc = metrics.auc(events["label"], fit_topics(events, "mass", **prior).score(events))
        print(f"{len(events)} events, {prior}: AUC {auc:.3f}")
        assert auc > 0.75
