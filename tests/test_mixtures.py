import numpy as np
import pandas as pd
import pyro
import pytest
import torch
from scipy import optimize, stats
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from latentjets import InputError, TopTagger, fit_mixture, jet_sample, load_fit, metrics
from latentjets.mixtures.families import FAMILIES

from book.studies.baselines import in_window

MODELS = ["joint", "tau32", "a3"]
LIGHT = ["mass", "tau32"]


@pytest.fixture(scope="module", params=MODELS)
def fit(request, table):
    return fit_mixture(table, request.param)


def two_gammas(seed, share, size):
    random = np.random.default_rng(seed)
    qcd = random.random(size) < share
    x = np.where(qcd, random.gamma(60, 1 / 80, size), random.gamma(12, 1 / 26, size))
    return pd.DataFrame({"mass": 170.0, "tau32": x})


def log_likelihood(parameters, x):
    share, a0, b0, a1, b1 = parameters
    qcd, top = stats.gamma.pdf(x, a0, scale=1 / b0), stats.gamma.pdf(x, a1, scale=1 / b1)
    return np.log(share * qcd + (1 - share) * top).sum()


def covers(fit, truth):
    return fit.fraction.interval[0] <= truth <= fit.fraction.interval[1]


@pytest.mark.parametrize("model", ["tau32", "a3"])
def test_densities_match_scipy(model):
    x, family = np.linspace(0.01, 0.99, 50), FAMILIES[model]
    ours = family.log_density(3.5, 9.0, family.statistics(x))
    theirs = stats.beta(3.5, 9) if model == "a3" else stats.gamma(3.5, scale=1 / 9)
    np.testing.assert_allclose(ours, theirs.logpdf(x))


def test_the_fast_fit_reaches_the_optimum_of_svi_and_of_scipy(table):
    x = in_window(table)["tau32"].to_numpy()
    fast, svi = fit_mixture(table, "tau32"), fit_mixture(table, "tau32", engine="svi")
    polished = optimize.minimize(
        lambda p: -log_likelihood(p, x), fast.parameters, method="Nelder-Mead"
    )
    assert svi.converged and not fast.at_edge
    assert log_likelihood(fast.parameters, x) > -polished.fun - 0.01
    assert log_likelihood(svi.parameters, x) == pytest.approx(-polished.fun, abs=0.05)
    assert not list(pyro.get_param_store())


def test_known_gammas_are_recovered_with_honest_errors():
    fits = [fit_mixture(two_gammas(seed, 0.3, 4_000), "tau32") for seed in range(30)]
    pulls = [(fit.fraction.qcd - 0.3) / fit.fraction.error for fit in fits]
    assert abs(np.mean(pulls)) < 0.6
    assert 0.7 < np.std(pulls) < 1.4
    assert np.median([fit.p_value for fit in fits]) > 0.2


def test_labels_never_reach_a_fit(fit, table):
    for changed in (table.assign(label=1 - table["label"]), table.drop(columns=["label", "file"])):
        again = fit_mixture(changed, fit.model)
        assert again.fraction == fit.fraction
        np.testing.assert_array_equal(again.score(changed), fit.score(table))


def test_scores_are_probabilities_in_the_window_alone(fit, table):
    scores = fit.score(table)
    assert np.array_equal(
        np.isnan(scores),
        ~table["mass"].between(145, 205) | (table["a3"] < 1e-12) & (fit.model == "a3"),
    )
    assert 0 <= np.nanmin(scores) < np.nanmax(scores) <= 1
    assert np.nanmean(scores) == pytest.approx(1 - fit.fraction.qcd, abs=0.02)
    assert (
        metrics.auc(table["label"], scores) > {"joint": 0.86, "tau32": 0.8, "a3": 0.55}[fit.model]
    )


def test_a_saved_fit_scores_and_counts_exactly(fit, tmp_path):
    fit.save(tmp_path / "fit.json")
    loaded, other = load_fit(tmp_path / "fit.json"), jet_sample(0.8, "test", jets=2_000)
    np.testing.assert_array_equal(loaded.score(other), fit.score(other))
    assert loaded.count(other) == fit.count(other)
    assert repr(loaded) == repr(fit)
    if fit.model == "joint":
        assert loaded.count(other).interval[0] < 0.8 < loaded.count(other).interval[1]


def test_the_scale_of_weights_and_undefined_jets_change_nothing(fit, table):
    broken = table[:40].assign(tau32=np.nan, a3=np.inf)
    again = fit_mixture(pd.concat([table, broken]).assign(weight=1e-6), fit.model)
    assert again.fraction.interval == pytest.approx(fit.fraction.interval, abs=5e-3)


@pytest.mark.parametrize("model", ["joint", "tau32"])
def test_negative_weights_cancel_jets_and_widen_the_interval(model, table):
    extra = jet_sample(0.2, "test", jets=4_000)
    parts = [table.assign(weight=1.0), extra.assign(weight=1.0), extra.assign(weight=-1.0)]
    plain = fit_mixture(table[LIGHT], model).fraction
    weighted = fit_mixture(pd.concat(parts)[[*LIGHT, "weight"]], model).fraction
    assert weighted.qcd == pytest.approx(plain.qcd, abs=0.03)
    assert weighted.statistical > plain.statistical


@pytest.mark.parametrize("p", [0.0, 0.1, 0.9, 1.0])
def test_the_joint_interval_covers_pure_and_lopsided_samples(p):
    jets = jet_sample(p, jets=15_000)
    assert covers(fit_mixture(jets[LIGHT]), p)
    fit = fit_mixture(jets[[*LIGHT, "pt"]])
    assert covers(fit, p) and fit.converged
    assert fit.fraction.qcd == pytest.approx(p, abs=0.05)
    assert ("Upper limit" in fit.describe()) == (p == 1)


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_the_joint_model_follows_the_mass_scale(factor, table):
    scaled = table.assign(mass=table["mass"] * factor)
    fit = fit_mixture(scaled[LIGHT])
    assert fit.peak_mass == pytest.approx(176 * factor, abs=2.5 * fit.peak_mass_error)
    assert covers(fit, 1 - in_window(scaled)["label"].mean())


def test_saved_shapes_that_miss_new_jets_are_not_used_to_count_them(table):
    fit, other = fit_mixture(table[LIGHT]), jet_sample(0.2, "test", jets=5_000)
    assert not fit.count(other).mismatched
    shifted = other.assign(mass=other["mass"] * 1.07, tau32=other["tau32"] + 0.05)
    count = fit.count(shifted)
    assert count.mismatched
    assert count.interval[0] < 1 - in_window(shifted)["label"].mean() < count.interval[1]


def test_less_input_gives_a_wider_interval(table):
    whole = fit_mixture(table[LIGHT])
    for less in (in_window(table), jet_sample(0.5, jets=300)):
        fit = fit_mixture(less[LIGHT])
        assert covers(fit, 0.5)
        assert fit.fraction.error > 1.3 * whole.fraction.error


@pytest.mark.parametrize("model", MODELS)
def test_too_few_jets_are_refused(model, table):
    with pytest.raises(InputError, match="too few"):
        fit_mixture(table[:100], model)


@pytest.mark.parametrize("step", [10, 340])
def test_coarse_masses_are_refused(step, table):
    with pytest.raises(InputError, match="rounded"):
        fit_mixture(table.assign(mass=table["mass"] // step * step + 170 % step))


def test_a_tagger_that_needs_constituents_refuses_jets_without(table):
    with pytest.raises(InputError, match="fit these jets afresh"):
        fit_mixture(table[:1_000]).score(table[LIGHT])


def test_a_fit_leaves_global_state_alone(table):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        fit_mixture(table[LIGHT])
    assert torch.equal(state, torch.get_rng_state())
    assert (torch.get_num_threads(), torch.get_default_dtype()) == (threads, torch.float32)


def test_the_tagger_behaves_like_an_estimator(jets, expected):
    tagger = clone(TopTagger("tau32")).fit(jets)
    probabilities = tagger.predict_proba(jets)
    np.testing.assert_allclose(probabilities[:, 1], fit_mixture(expected, "tau32").score(expected))
    assert np.array_equal(tagger.predict(jets), probabilities[:, 1] > 0.5)
    with pytest.raises(TypeError):
        tagger.fit(jets, jets.columns["label"])


def test_metrics_match_scikit_learn_and_a_count_by_hand():
    random = np.random.default_rng(0)
    labels, weights = random.integers(2, size=500), random.random(500)
    scores = np.round(labels + random.normal(size=500), 1)
    theirs = roc_auc_score(labels, scores, sample_weight=weights)
    assert metrics.auc(labels, scores, weights) == pytest.approx(theirs)
    assert metrics.auc([0, 0, 0, 1], [1, 3, 3, 2], [1, 2, -1, 1]) == pytest.approx(0.5)
    assert metrics.rejection([0] * 8 + [1] * 3, [*range(8), 5, 6, 7]).value == 4
    assert metrics.truth_of([0, 1, 2]) is None and metrics.truth_of(["a", "b"]) is None
