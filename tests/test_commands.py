import errno
import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from making import olympics_frame

from latentjets import InputError, load_fit, read_jets
from latentjets.cli.outcome import Outcome
from latentjets.samples import shards

FIXTURES = Path(__file__).parent / "fixtures/version-1"
RELEASED_FITS = sorted(
    path for path in FIXTURES.parent.glob("*/*.json") if path.stem not in ("scores", "counts")
)


@pytest.fixture
def csv(table, tmp_path):
    table[["pt", "eta", "mass", "tau2", "tau3", "label"]].to_csv(tmp_path / "a.csv", index=False)
    return "a.csv"


def test_tag_writes_the_contract_and_its_fit_applies(run):
    first = run("tag", "demo", "--out", "a")
    summary, scores = first.summary, first.scores
    assert (summary["format_version"], first.fit["format_version"]) == (1, 3)
    assert summary["jets_read"] == len(scores) and scores["event"].tolist() == list(
        range(len(scores))
    )
    assert np.array_equal(scores["p_top"].notna(), scores["mass"].between(145, 205))
    assert summary["jets_selected"] == scores["p_top"].count()
    low, high = summary["qcd_fraction_interval"]
    assert low < summary["true_qcd_fraction"] < high
    assert summary["significance"] > 5 and abs(summary["peak_mass"] - 174) < 4
    assert 0 < summary["peak_mass_error"] < summary["peak_width"] < 20
    errors = [summary[f"qcd_fraction_error_{part}"] for part in ("statistical", "shape")]
    assert np.linalg.norm([*summary["uncertainties"].values()]) == pytest.approx(np.hypot(*errors))
    assert "w_yield" not in summary
    assert summary["auc"] > 0.86 and summary["accuracy"] > 0.78
    assert f"{summary['qcd_fraction']:.3f}" in first.out

    again = run("tag", "demo", "--fit", "a/fit.json", "--out", "b")
    pd.testing.assert_frame_equal(again.scores, scores)
    assert again.fit == first.fit
    assert run("observables", "demo", "--out", "o.parquet").error is None
    pd.testing.assert_frame_equal(run("tag", "o.parquet", "--out", "c").scores, scores)


@pytest.mark.parametrize("options", [(), ("--words", "mass", "--rho", 0.1, "--sigma", 1)])
def test_topics_writes_the_contract_and_its_fit_applies(options, run):
    first = run("topics", "demo", *options, "--mjj", 2800, "inf", "--out", "a")
    summary, scores = first.summary, first.scores
    assert summary["events_read"] == len(scores)
    assert np.array_equal(scores["score"].notna(), scores["mjj"] >= 2800)
    assert summary["events_selected"] == scores["score"].count()
    assert (summary["perplexity"] is None) == (summary["rho"] is None) == (not options)
    again = run("topics", "demo", "--fit", "a/fit.json", "--out", "b")
    pd.testing.assert_frame_equal(again.scores, scores)
    assert again.summary["evidence"] == summary["evidence"]
    below = run("topics", "demo", "--fit", "a/fit.json", "--mjj", 0, 2799, "--out", "b").scores
    assert np.array_equal(below["score"].notna(), scores["mjj"] <= 2799)


def test_files_with_different_kinds_of_label(run, csv):
    pd.read_csv(csv).assign(label="top").to_csv("b.csv", index=False)
    done = run("tag", csv, "b.csv", "--model", "tau32", "--out", "a")
    assert set(done.scores["label"]) == {"0", "1", "top"} and "auc" not in done.summary


def test_topics_on_particles_with_one_jet_or_two(run, events):
    olympics_frame(events).to_hdf("a.h5", key="df")
    for leading in (1, 2):
        done = run("topics", "a.h5", "--leading", leading, "--radius", 1, "--out", "a")
        assert done.summary["events_selected"] == len(events)
        assert (done.summary["evidence"] is None) == (leading == 1)
    assert "--radius" in run("topics", "a.h5", "--fit", "a/fit.json", "--radius", 1.5).error


def test_labels_change_only_the_summary(run, csv):
    jets, results = pd.read_csv(csv), []
    for labels in (jets["label"], 1 - jets["label"], np.arange(len(jets)) % 7, None):
        jets.assign(label=labels).dropna(axis=1).to_csv(csv, index=False)
        results.append(run("tag", csv, "--model", "tau32", "--out", "a"))
    assert all(result.fit == results[0].fit for result in results)
    assert results[0].summary["auc"] == pytest.approx(1 - results[1].summary["auc"])
    assert ["auc" in result.summary for result in results] == [True, True, False, False]


def test_a_saved_fit_keeps_its_selection_and_columns(run, csv):
    jets = pd.read_csv(csv)
    jets.assign(groomed=jets["mass"], mass=jets["mass"] + 20, u=2).to_csv("b.csv", index=False)
    options = ("--model", "tau32", "--pt", 560, "inf", "--max-eta", 1.5, "--column", "mass=groomed")
    first = run("tag", "b.csv", *options, "--column", "weight=u", "--out", "a")
    assert first.summary["weight_column"] == "u"
    assert first.scores["p_top"][(jets["pt"] < 560) | (jets["eta"].abs() > 1.5)].isna().all()
    for name in ("b.csv", csv):
        again = run("tag", name, "--fit", "a/fit.json", "--out", "b")
        np.testing.assert_array_equal(again.scores["p_top"], first.scores["p_top"])
    assert "groomed" in " ".join(again.summary["warnings"])
    assert "saved fit has tau32" in run("tag", csv, "--fit", "a/fit.json", "--model", "a3").error


def test_a_discriminant_is_saved_with_the_fit_and_applied(run, csv):
    jets = pd.read_csv(csv)
    score = np.random.default_rng(0).normal(2 * jets["label"])
    jets.assign(btag=score).to_csv("b.csv", index=False)
    first = run("tag", "b.csv", "--discriminant", "btag", "--out", "a")
    assert first.summary["settings"]["discriminant"] == ["btag"] and first.summary["auc"] > 0.93
    assert first.summary["uncertainties"]["discriminant"] > 0
    again = run("tag", "b.csv", "--fit", "a/fit.json", "--out", "b")
    pd.testing.assert_frame_equal(again.scores, first.scores)
    assert "btag" in run("tag", csv, "--fit", "a/fit.json").error


def test_names_stay_text_in_the_report(run, csv):
    name, column = "<img src=x onerror=alert(1)>.csv", "<script>u"
    pd.read_csv(csv).assign(**{column: 1}).to_csv(name, index=False)
    done = run("tag", name, "--model", "tau32", "--column", f"weight={column}", "--out", "a")
    parser, tags, text = HTMLParser(), [], []
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = text.append
    parser.feed(done.report)
    assert name in text and column in " ".join(text)
    assert "script" not in dict(tags)
    assert {a["src"][:10] for tag, a in tags if tag == "img"} == {"data:image"}


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_run_leaves_earlier_results_whole(failure, run, csv, monkeypatch):
    run("tag", csv, "--model", "tau32", "--out", "a")
    before = {path: path.read_bytes() for path in Path("a").iterdir()}

    def fail(self, figures):
        raise failure

    monkeypatch.setattr(Outcome, "report", fail)
    assert run("tag", csv, "--model", "tau32", "--max-eta", 1, "--out", "a").error
    assert {path: path.read_bytes() for path in Path("a").iterdir()} == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tag missing.h5", "missing.h5: there is no such file"),
        ("tag a.csv --pt 5000 6000", "a.csv: none of its"),
        ("tag a.csv --mass-window 205 145", "--mass-window"),
        ("tag a.csv --model a3", "a.csv: No selected jet has a value of a3"),
        ("tag a.csv --column mass", "ROLE=NAME"),
        ("tag a.csv --column mass=nope", "no column 'nope'"),
        ("tag a.csv --fit a.csv", "not a saved fit"),
        ("tag a.csv --out a.csv/b", "a file is in the way"),
        ("tag a.csv --seed -1", "--seed"),
        ("tag a.csv --discriminant nope", "no column 'nope'"),
        ("tag a.csv --discriminant label", "truth"),
        ("tag a.csv --discriminant pt --model tau32", "--discriminant"),
        ("topics a.csv", "Use `latentjets tag`"),
        ("topics demo --rho 0.1", "go together"),
        ("observables a.csv --out a.csv", "Parquet"),
        ("observables a.csv --pt 1 2 --out b.parquet", "passes the selection"),
        ("fetch nothing", "Choose from"),
        ("simulate nothing --events 5 --out b.parquet", "Choose from"),
    ],
)
def test_mistakes_get_one_message(words, message, run, csv):
    assert message in run(*words.split()).error
    assert [path.name for path in Path().iterdir()] == [csv]


def test_observables_never_overwrites_its_input(run, table):
    table.to_parquet("a.parquet")
    assert "this is the input" in run("observables", "a.parquet", "--out", "./a.parquet").error


def test_a_real_process_fails_without_a_traceback_and_help_stays_light():
    done = subprocess.run([sys.executable, "-m", "latentjets", "tag", "x"], capture_output=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    check = "import sys, latentjets.cli; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("path", RELEASED_FITS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_fits_saved_by_a_release_still_score_the_same(path, demo_events):
    fit = load_fit(path)
    scores = json.loads(path.with_stem("scores").read_text())[path.stem]
    rows = read_jets("demo") if hasattr(fit, "window") else demo_events
    if path.stem == "w":
        rows = read_jets(shards("lepton-top", "train"))
    np.testing.assert_allclose(fit.score(rows[: len(scores)]), np.array(scores, float), rtol=1e-6)
    if expected := json.loads(path.with_stem("counts").read_text()).get(path.stem):
        rows = rows.query("pt < 400") if path.stem == "w" else rows
        # The slices' edges are these jets' own τ3/τ2, whose last bits depend on the processor.
        # The factor keeps each such jet above its edge, where it was when the count was stored.
        rows = rows.assign(tau32=rows["tau32"] * (1 + 1e-12))
        assert fit.count(rows).qcd == pytest.approx(expected, abs=1e-4)


def test_a_damaged_or_newer_fit_is_refused(run):
    saved = json.loads((FIXTURES / "tau32.json").read_text())
    changes = {"newer": {"format_version": 4}, "damaged": {"window": "wide"}}
    for message, change in changes.items():
        Path("fit.json").write_text(json.dumps(saved | change))
        assert message in run("tag", "demo", "--fit", "fit.json").error
    assert "latentjets topics" in run("tag", "demo", "--fit", FIXTURES / "exact.json").error


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("joint", ["tagger", "parameters", 1]),
        ("joint", ["tagger", "knots", "tau32"]),
        ("joint", ["histogram", "mass_edges"]),
        ("joint", ["components"]),
        ("tau32", ["parameters"]),
        ("exact", ["themes"]),
        ("pairs", ["themes"]),
    ],
)
def test_a_fit_with_a_shortened_array_is_refused(kind, path, tmp_path):
    saved = array = json.loads((FIXTURES / f"{kind}.json").read_text())
    for key in path:
        array = array[key]
    for row in array if path == ["themes"] else [array]:
        row.pop()
    (tmp_path / "fit.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        load_fit(tmp_path / "fit.json")


def test_no_command_overwrites_its_input(run, table):
    Path("mine").mkdir()
    table.to_parquet("mine/scores.parquet")
    for name in ("mine/scores.parquet", "mine", "mine/*.parquet"):
        assert "this is the input" in run("tag", name, "--out", "mine").error


def test_no_output_is_replaced_unless_all_can_be_and_stale_folders_go(run, csv):
    run("tag", csv, "--model", "tau32", "--out", "a")
    before = Path("a/fit.json").read_bytes()
    Path("a/.staging-left/over").mkdir(parents=True)
    Path("a/summary.json").unlink()
    Path("a/summary.json").mkdir()
    assert "in the way" in run("tag", csv, "--model", "tau32", "--max-eta", 1, "--out", "a").error
    assert Path("a/fit.json").read_bytes() == before
    assert len(list(Path("a").iterdir())) == 4


def test_running_out_of_memory_gives_a_plain_message(run, csv, monkeypatch):
    monkeypatch.setattr(pd, "concat", lambda *_, **__: np.empty(2**50))
    assert "out of memory" in run("tag", csv).error


def test_scores_keep_the_columns_that_are_named(run, csv):
    jets = pd.read_csv(csv)
    jets.assign(Net=jets["pt"] / 1e3).to_csv(csv, index=False)
    done = run("tag", csv, "--model", "tau32", "--keep", "Net", "--keep", "tau32", "--out", "a")
    np.testing.assert_allclose(done.scores["Net"], jets["pt"] / 1e3)
    np.testing.assert_allclose(done.scores["tau32"], jets["tau3"] / jets["tau2"])
    assert "none; every row" in done.out
