"""`calibrate`, against the labels that it never sees and against correctionlib."""

import json

import correctionlib
import numpy as np
import pandas as pd
import pytest

from latentjets import InputError, calibrate, jet_sample, signal_distribution
from latentjets.mixtures.calibration.cuts import Cut
from latentjets.mixtures.calibration.efficiency import Rate, scale_factor
from latentjets.options import WINDOW

from book.studies.lepton import load_lepton_jets
from book.studies.simulations import add_taggers, load_simulation


@pytest.fixture(scope="module")
def lepton():
    jets = add_taggers(load_lepton_jets("pileup-shower", "train").query("480 < pt < 600"))
    passes = np.random.default_rng(0).random(len(jets)) < np.where(jets["label"] == 1, 0.65, 0.1)
    return jets.assign(independent=passes.astype(float))


def covers(entry, name):
    low, high = entry[f"{name}_interval"]
    return low <= entry[f"true_{name}"] <= high


@pytest.mark.parametrize("mass", ["plain", "softdrop"])
def test_each_kind_of_tagger_is_measured(lepton, mass):
    found = calibrate(lepton, ["tau32<0.55", "independent>0.5", "sculpting>0.95"], mass=mass)
    for entry in found.results:
        assert covers(entry, "efficiency") and covers(entry, "mistag"), entry
        assert abs(entry["efficiency"] - entry["true_efficiency"]) < 0.04
        assert entry["efficiency_error"] < 0.04


def test_w_jets_are_measured_with_weights():
    jets = load_lepton_jets("pileup", "train").query("pt < 400")
    jets = jets.assign(weight=np.random.default_rng(0).uniform(0.5, 1.5, len(jets)))
    (entry,) = calibrate(jets, "tau21<0.4", particle="w", mass="softdrop").results
    assert covers(entry, "efficiency"), entry
    assert abs(entry["mistag"] - entry["true_mistag"]) < 2.5 * entry["mistag_error"]


def test_a_w_taggers_interval_knows_of_the_qcd_under_a_wide_peak():
    jets = load_lepton_jets("pileup", "train").query("pt > 400")
    (entry,) = calibrate(jets, "tau21<0.35", particle="w").results
    assert covers(entry, "efficiency") and covers(entry, "mistag"), entry


def test_a_stand_in_for_no_score_is_no_earlier_cut():
    scores = np.random.default_rng(0).random(5_000)
    Cut.of("score>0.5").check(np.where(scores < 0.2, -10, scores))
    with pytest.raises(InputError, match="already cut"):
        Cut.of("score>0.5").check(scores[scores > 0.3])


def test_labels_never_reach_the_fit_and_weights_have_no_unit(table):
    first, second = (
        calibrate(jets, "tau32<0.5").results[0]
        for jets in (table, table.drop(columns="label").assign(weight=1e-3))
    )
    for name in ("efficiency", "mistag", "efficiency_error"):
        assert first[name] == pytest.approx(second[name], abs=1e-3)
    assert "true_efficiency" not in second


def test_what_two_fits_share_cancels_in_their_ratio():
    def estimate(value, pulls):
        return Rate(value, 0.01 * value, 0.05 * value, {"a": np.array(pulls)})

    ratio, alike = scale_factor(estimate(0.6, [1.0, 0]), estimate(0.5, [2.0, 0]))
    _, unlike = scale_factor(estimate(0.6, [1.0, 0]), estimate(0.5, [0, 1.0]))
    assert ratio == pytest.approx(1.2)
    assert unlike == pytest.approx(1.2 * np.sqrt(2 * (0.01**2 + 0.05**2)))
    assert 1.2 * np.sqrt(2) * 0.01 < alike < unlike / 3


def test_a_distribution_is_the_signals(lepton):
    edges = [0, 0.4, 0.55, 0.7, 2]
    found = signal_distribution(lepton, "tau21", edges)
    tops = lepton[lepton["mass"].between(*WINDOW) & (lepton["label"] == 1)]
    true = np.histogram(tops["tau2"] / tops["tau1"], edges)[0] / len(tops)
    assert (np.abs(found["share"] - true) < 2.5 * found["error"]).all()
    assert found["share"].sum() == pytest.approx(1) and found["error"].max() < 0.04


def test_the_command_writes_a_correction_and_spares_the_good_bins(run, tmp_path):
    name = "my $score$"
    for file, seed, loss in (("data.csv", 0, 0.8), ("simulation.csv", 1, 1.0)):
        jets = jet_sample(0.4, jets=6_000, seed=seed)
        score = np.random.default_rng(seed).random(len(jets)) < np.where(
            jets["label"] == 1, 0.7 * loss, 0.1
        )
        jets.assign(**{name: score * 1})[["pt", "mass", "tau32", "label", name]].to_csv(file)
    cut = f"{name}>0.5"
    words = ("--passing", cut, "--pt-bins", "400,500,600,700", "--simulation", "simulation.csv")
    assert run("calibrate", "data.csv", *words, "--out", "out").error is None
    thin, *good = json.loads((tmp_path / "out/summary.json").read_text())["results"]
    assert thin["pt"] == [400, 500] and thin["efficiency"] is None and "merge" in thin["withheld"]
    correction = correctionlib.CorrectionSet.from_file("out/correction.json")["top_tagging"]
    for entry in good:
        low, high = entry["scale_factor_interval"]
        assert entry["passing"] == cut and low < 0.8 < high < 1
        nominal, up, down = (
            correction.evaluate(0.0, entry["pt"][0] + 1.0, shift, cut)
            for shift in ("nom", "up", "down")
        )
        assert nominal == pytest.approx(entry["scale_factor"])
        assert up - nominal == pytest.approx(nominal - down) == entry["scale_factor_error"]
    for pt in (450.0, 800.0):
        with pytest.raises((RuntimeError, IndexError)):
            correction.evaluate(0.0, pt, "nom", cut)
    for figure in ("efficiency.pdf", "fit-1.pdf"):
        assert (tmp_path / "out" / figure).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("text", ["tau32", "tau32<x", "0.3<tau32<0.5", "a<1 or True", "tau32<nan"])
def test_a_cut_is_parsed_and_never_evaluated(text):
    with pytest.raises(InputError, match="one column"):
        Cut.of(text)


@pytest.mark.parametrize(
    ("selection", "options", "message"),
    [
        ("pt > 0", {"passing": "score>0.5"}, "No jet has a value of 'score'"),
        ("pt > 0", {"passing": "label>0.5"}, "truth"),
        ("pt > 0", {"passing": "tau32<5"}, "passes every jet"),
        ("pt > 0", {"passing": "tau32>5"}, "passes no jet"),
        ("pt > 0", {"passing": "tau32<0.5", "pt_bins": [600, 500]}, "rising"),
        ("pt > 0", {"passing": "tau32<0.5", "pt_bins": [900, 1000]}, "No bin"),
        ("label == 0", {"passing": "tau32<0.5"}, "too few top jets"),
        ("tau32 < 0.7", {"passing": "tau32<0.5"}, "already cut"),
    ],
)
def test_bad_input_gets_its_remedy(table, selection, options, message):
    with pytest.raises(InputError, match=message):
        calibrate(pd.DataFrame(table).query(selection), **options)


def test_jets_that_a_tagger_has_sculpted_are_refused():
    qcd = add_taggers(load_simulation("pileup", "train").query("not is_top_pair"))
    with pytest.raises(InputError, match="before that cut"):
        calibrate(qcd.query("sculpting > 0.5"), "tau32<0.5")
