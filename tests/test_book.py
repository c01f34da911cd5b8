"""The chapters' pairs, their tables, and the examples in the README and the manual."""

import re
import runpy
import shlex
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from latentjets import calibrate, event_sample, fit_mixture, fit_topics, jet_sample, search
from latentjets.samples import mix_jets
from latentjets.topics.engines import AUTHORS_SETTINGS
from latentjets.topics.landscape import scan

from book.studies import (
    cms,
    draws,
    fractions,
    ideas,
    lepton,
    resonances,
    sampling,
    searches,
    validation,
)
from book.studies.pages import table
from book.studies.priors import choose_priors

ROOT = Path(__file__).parents[1]
CHAPTERS = sorted((ROOT / "book").glob("*.py"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "book/manual").glob("*.md"))]
LIGHT = ["mass", "tau32"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def cell(name, column, **where):
    rows = table(name)
    for key, value in where.items():
        rows = rows[rows[key] == value]
    (value,) = rows[column]
    return pytest.approx(value, abs=2e-3)


@pytest.mark.parametrize("source", CHAPTERS, ids=lambda path: path.stem)
def test_a_notebook_is_its_source_and_has_parameters(source):
    text = source.with_suffix(".ipynb").read_text("utf-8")
    made = runpy.run_path(str(ROOT / "book/_tools/pair.py"))["notebook_text"](source)
    assert text == made, "run `make notebooks`"
    tags = [cell.metadata.get("tags", []) for cell in nbformat.reads(text, 4).cells]
    assert tags.count(["parameters"]) == 1
    # Plain Jupyter shows Sphinx's roles as they are typed.
    assert not re.search(r"\{(glue|doc|numref|cite)", text)
    assert f"book/{source.stem}\n" in (ROOT / "_toc.yml").read_text()


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python") + blocks(p, "console")])
def test_the_examples_run(page, run):
    for code in blocks(page, "python"):
        exec(code, {})
    for line in "".join(blocks(page, "console")).splitlines():
        assert run(*shlex.split(line, comments=True)[2:]).error is None, line


def test_the_readme_quotes_the_tables():
    joint, gamma, trials = table("joint_model"), table("tau32_gamma_mixture"), draws.load_trials()
    bias, templates = (
        draws.against_truth(trials.assign(qcd_fraction=trials[name]), "sample")["Worst bias"]
        for name in ("qcd_fraction", "template")
    )
    changed, search = ["shower", "calorimeter"], "signal == 'wprime' and words == 'lund'"
    ours, theirs = (
        table(name).query(search).groupby("model")["rejection"].mean()
        for name in ("seeds", "gensim")
    )
    worst = draws.against_truth(trials, "sample").loc["test split", "Worst fit"]
    counts = table("lepton_counts").query("priors == 'left out'")
    errors = (counts["share"] - counts["truth"]).abs().groupby(counts["simulation"]).max()
    tops, _, bosons = table("cms_collisions").query("priors == 'shipped'")["significance"]
    factors = table("scale_factors").query("part == 'all'")
    off = factors[["scale_factor", "template"]].sub(factors["true_scale_factor"], axis=0)
    rms = (off**2).mean() ** 0.5
    sizes = table("discoveries").groupby("signal").apply(resonances.needed, "global")
    kernel, fits = (pd.read_csv(ROOT / f"benchmarks/results/{n}.csv") for n in ("kernel", "fits"))
    jets, (pyro, gensim, _) = (t["Ratio"].str[:-1].astype(float) for t in (kernel, fits))
    assert pyro > 1_000
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    for text in (
        f"at most {worst:.2f} on the benchmark",
        f"top quark at {tops:.0f}σ, and the W and Z at {bosons:.0f}σ",
        f"paper's is off by {(draws.PAPER['qcd_fraction'] - draws.PAPER.index).abs().max():.2f}",
        f"by {errors.drop('towers').max():.2f} with pile-up, or {errors['towers']:.2f} in",
        f"off by {rms['scale_factor']:.3f} (rms), and a template fit's by {rms['template']:.3f}",
        f"S/√B = {sizes['olympics']:.2f} for",
        f"and {sizes['olympics-tops']:.1f} for two tops",
        f"| {bias[changed].max():.2f}; a supervised",
        f"off by up to {templates[changed].max():.2f} |",
        f"| {gamma['auc'].mean():.2f} and {gamma['rejection'].mean():.0f}, on our jets",
        f"| {joint['auc'].mean():.2f} and {joint['rejection'].mean():.0f} |",
        f"| About {round(theirs.max(), -1):.0f}, on our events",
        f"| About {round(ours['default'], -2):,.0f}, with",
        f"LDA {gensim:.0f} times",
        f"kernel is {jets.min():.0f} times",
        f"({kernel['If fastjet skips soft drop'].str[:-1].astype(float).min():.0f} times if",
    ):
        assert text in readme


def test_the_manual_names_every_option(run):
    manual = (ROOT / "book/manual/commands.md").read_text("utf-8")
    for command in ("tag", "calibrate", "search", "topics", "observables", "sweep", "simulate"):
        options = set(re.findall(r"--[a-z-]+", run(command, "--help").out)) - {"--help"}
        assert options and all(option in manual for option in options)


@pytest.mark.parametrize("page", PAGES[1:], ids=lambda page: page.name)
def test_the_manuals_tables_are_numbered_in_order(page):
    text = page.read_text("utf-8")
    before = re.findall(r"(.*)\n\n(?:\||```{csv-table})", text)
    assert all(line.startswith(f"**Table {n}.** ") for n, line in enumerate(before, 1))


@pytest.mark.parametrize(
    ("name", "model"),
    [("tau32_gamma_mixture", "tau32"), ("a3_beta_mixture", "a3"), ("joint_model", "joint")],
)
def test_the_sweeps_over_p_are_fresh(name, model):
    row = draws.repeated(model, 0.3, range(1)).iloc[0]
    assert row["auc"] == cell(name, "auc", p=0.3, seed=0)
    assert row["qcd_fraction"] == cell(name, "qcd_fraction", p=0.3, seed=0)


def test_the_studies_of_jets_are_fresh():
    jets = jet_sample(0.5, "test", jets=5_000)
    for priors in ("shipped", "left out"):
        fit = fit_mixture(jets, priors=choose_priors(priors, "top", "benchmark"))
        case = {"sample": "test split", "p": 0.5, "seed": 0, "priors": priors}
        assert fit.fraction.qcd == cell("trials", "qcd_fraction", **case)
    assert sampling.compare_with_nuts(0.5, draws=0)["laplace"] == cell("nuts", "laplace", p=0.5)
    assert sampling.run_calibration_draw(300, 0)["share"] == cell(
        "prior_calibration", "share", seed=0
    )
    jets = mix_jets(ideas.pool("train", gaussians=False), 0.5, 20_000)
    fit = fit_mixture(jets.assign(a3=jets["weighted_a3"]), "a3")
    assert fit.fraction.qcd == cell("outlook", "qcd_fraction", idea="Ã3 weighted by pT", p=0.5)


def test_the_studies_of_experiments_jets_are_fresh():
    case = {"simulation": "a14", "pt": "480-600", "mass": "softdrop", "priors": "left out"}
    assert lepton.count_lepton_jets(**case)["share"] == cell("lepton_counts", "share", **case)
    data = lepton.load_lepton_jets("pileup-shower").query("pt > 400")[::2]
    first = calibrate(data, "tau32<0.55", pt_bins=(400, 480, 600, 1200), mass="softdrop").results[0]
    case = {"mass": "softdrop", "part": "even", "passing": "tau32<0.55", "pt": 400}
    assert first["efficiency"] == cell("scale_factors", "efficiency", **case)


@pytest.mark.parametrize("particle", ["top", "w"])
def test_the_validation_is_fresh(particle):
    cases = (c for c in validation.list_cases() if (c.particle, c.size) == (particle, 1_200))
    row = validation.run_case(next(case for case in cases if case.purity))
    where = {key: row[key] for key in ("simulation", "particle", "mass", "treatment", "jets")}
    assert row["share"] == cell("validation", "share", **where)


@pytest.mark.parametrize("sample", ["tops, with the b-tag", "tops", "W and Z", "QCD alone: tops"])
def test_cms_simulation_is_counted_and_its_table_is_fresh(sample, public):
    row = cms.count_simulated(sample, "shipped")
    assert row["low"] <= row["truth"] <= row["high"] < 0.04
    (expected,) = table("cms_simulation").query("sample == @sample and priors == 'shipped'")[
        "share"
    ]
    assert row["share"] == pytest.approx(expected, abs=2e-4)


def test_the_binned_collisions_are_fresh(public):
    for particle in cms.DISCRIMINANTS:
        pairs = zip(
            cms.bin_collisions(particle), cms.load_binned_jets(particle).histograms, strict=True
        )
        assert all((fresh.counts == stored.counts).all() for fresh, stored in pairs)


def test_the_table_of_discoveries_is_fresh():
    found = search(resonances.injected("olympics", 0.3, 0))
    assert found.local_significance == cell(
        "discoveries", "local", signal="olympics", size=0.3, seed=0
    )


def test_the_table_of_real_jets_is_fresh(public):
    row = next(fractions.real_trials())
    where = {key: row[key] for key in ("model", "strays", "p", "seed")}
    assert row["qcd_fraction"] == cell("real_jets", "qcd_fraction", **where)


@pytest.mark.parametrize(
    ("signal", "chapter"), [("wprime", "wprime_search"), ("ttbar", "top_rediscovery")]
)
def test_the_sweeps_over_the_signal_are_fresh(signal, chapter):
    auc = searches.measure(fit_topics(searches.training_events(signal, 0), "mass"), signal)["auc"]
    case = {"words": "mass", "model": "default"}
    assert auc == cell(chapter, "auc", s_over_b=searches.SEARCHES[signal][0], **case)
    assert auc == cell("seeds", "auc", signal=signal, seed=0, **case)


def test_the_studies_of_events_are_fresh():
    fit = fit_topics(event_sample("wprime", 0.025, background=1_600))
    assert searches.measure(fit, "wprime")["auc"] == cell(
        "small_samples", "auc", qcd=1_600, model="default", seed=0
    )
    evidence = fit_topics(event_sample("ttbar", 0, "test", background=16_000)).evidence
    case = {"background": "ttbar", "split": "test", "words": "lund", "seed": 0}
    assert evidence.observed == cell("qcd_alone", "observed", **case)
    (fit,) = scan(searches.training_events("wprime", 0), "lund", [1.0], [0.1])
    assert searches.measure(fit, "wprime")["auc"] == cell("landscape", "test_auc", rho=1, sigma=0.1)


def test_the_table_of_gensim_is_fresh():
    row = searches.lda_row("ttbar", "mass", 0, engine="gensim", gensim_settings=AUTHORS_SETTINGS)
    assert row["auc"] == cell("gensim", "auc", signal="ttbar", model="authors")
