"""The statistical core on a toy model, against iminuit, Pyro and brute force."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pyro
import pytest
import torch
from iminuit import Minuit
from scipy import stats
from scipy.special import expit, logit, logsumexp

from latentjets import InputError
from latentjets.mixtures.pyro_models import spectrum_model
from latentjets.stats import optimizer
from latentjets.stats.laplace import STATISTICAL, fit_mode
from latentjets.stats.likelihood import BinnedData, BinnedLikelihood, Component
from latentjets.stats.parameters import Prior, build_radial_basis
from latentjets.stats.posterior import Z95, scan_models
from latentjets.stats.weighted import compute_effective_sample_size, estimate_unit_weights

from book.studies.sampling import draw_from_prior, run_nuts

X = np.linspace(-1, 1, 30)[None]
STRATA = np.linspace(-1, 1, 3)[:, None]
REGION = np.broadcast_to(np.abs(X) < 0.5, (3, 30))
AXES = {"x": X[..., None], "y": STRATA[..., None], "smooth": build_radial_basis(X, 0.5)}


def log_linear(cells, rate):
    return rate + 0 * cells.x


def log_normal(cells, rate, position, width):
    return rate - ((cells.x - position) / cells.xp.exp(width)) ** 2 / 2


BACKGROUND = Component("background", log_linear, {"rate:x": Prior(-1, 0.5)})
DEVIATION = Component(
    "deviation",
    log_linear,
    {"rate:smooth": Prior(0, 0.1, log_width_error=1.0)},
    multiplies=("background",),
)
PEAK = Component(
    "peak",
    log_normal,
    {
        "rate:y": Prior(1, 0.3),
        "position": Prior(0, 0.05, loadings={"factor_scale": 0.03}),
        "width": Prior(-1.7, 0.1, loadings={"factor_scale": 0.05}),
    },
)
STIFF, FLEXIBLE = (BACKGROUND, PEAK), (BACKGROUND, DEVIATION, PEAK)


def build_likelihood(components, counts, unit_weight=1.0):
    ones = np.ones(REGION.shape)
    data = BinnedData(counts * unit_weight, ones * unit_weight, ones, REGION)
    return BinnedLikelihood(
        components, data, AXES, lambda xp: SimpleNamespace(xp=xp, x=xp.asarray(X)), "peak.rate"
    )


def draw_counts(size, share, seed=0, ripple=0.0):
    background = np.exp(-0.8 * X + ripple * np.sin(3 * X)) + 0 * STRATA
    signal = np.exp(0.9 * STRATA - (X / 0.19) ** 2 / 2)
    rates = (1 - share) * background / background[REGION].sum()
    rates += share * signal / signal[REGION].sum()
    return np.random.default_rng(seed).poisson(size * rates).astype(float)


def select_signal(likelihood):
    return likelihood.is_signal[:, None, None] & REGION


def fit_posterior(components, counts, unit_weight=1.0):
    return scan_models({"": (1.0, fit_mode(build_likelihood(components, counts, unit_weight)))})


def estimate_share(components, counts, unit_weight=1.0):
    return fit_posterior(components, counts, unit_weight).estimate_fraction(select_signal)


def compute_reference_loss(counts, offset, slope, trend, position, width, factor):
    """The stiff model's negative log posterior, written without the package, and its share."""
    signal = np.exp(offset + trend * STRATA - ((X - position) / np.exp(width)) ** 2 / 2)
    total = np.exp(slope * X) + signal
    scale = counts.sum(axis=-1, keepdims=True) / total.sum(axis=-1, keepdims=True)
    shifts = np.array([slope + 1, trend - 1, position - 0.03 * factor, width + 1.7 - 0.05 * factor])
    penalty = (np.sum((shifts / [0.5, 0.3, 0.05, 0.1]) ** 2) + factor**2) / 2
    loss = penalty + (counts * np.log(counts.clip(1) / (total * scale))).sum()
    return loss, (signal * scale)[REGION].sum() / (total * scale)[REGION].sum()


def run_minuit(counts):
    minuit = Minuit(lambda x: compute_reference_loss(counts, *x)[0], [0, -1, 1, 0, -1.7, 0])
    minuit.errordef, minuit.strategy = Minuit.LIKELIHOOD, 2
    return minuit.migrad().hesse()


@pytest.mark.parametrize("size", [1_000, 1_000_000])
def test_mode_and_errors_match_iminuit(size):
    counts = draw_counts(size, 0.3)
    minuit, mode = run_minuit(counts), fit_mode(build_likelihood(STIFF, counts), tolerance=1e-6)
    best, covariance = np.array(minuit.values), np.array(minuit.covariance)
    gradients = np.eye(len(best))
    gradients[3:5, 5] = 0.03, 0.05
    errors = np.sqrt([mode.compute_variance(gradient) for gradient in gradients])
    values = np.concatenate(list(mode.parameters.values()))
    assert np.abs((values - best) / errors)[1:].max() < 0.05
    # Minuit has the observed information and we have the expected one, which agree asymptotically.
    tolerance = 4 / np.sqrt(size)
    np.testing.assert_allclose(errors[1:], np.sqrt(covariance.diagonal())[1:], rtol=tolerance)

    share = compute_reference_loss(counts, *best)[1]
    shifted = [compute_reference_loss(counts, *(best + step))[1] for step in 1e-6 * np.eye(6)]
    gradient = (np.array(shifted) - share) / 1e-6
    error = np.sqrt(gradient @ covariance @ gradient)
    estimate, _ = estimate_share(STIFF, counts)
    assert estimate.value == pytest.approx(share, abs=0.15 * error)
    assert estimate.error == pytest.approx(error, rel=0.07)
    expected_interval = (share - Z95 * error, share + Z95 * error)
    assert estimate.interval == pytest.approx(expected_interval, abs=0.2 * error)


def test_significance_matches_a_brute_force_marginal_likelihood():
    counts = draw_counts(1_500, 0.08)
    posterior = fit_posterior(STIFF, counts)
    likelihood, share = posterior.best.likelihood, posterior.best.share
    parameters = likelihood.parameters
    draws = np.random.default_rng(0).normal(parameters.mean, parameters.width, (6_000, 6))

    def integrate(share):
        draws[:, 0] = logit(share)
        return logsumexp([-likelihood.compute_loss(values)[0] for values in draws])

    expected = np.sqrt(2 * (integrate(share) - integrate(1e-9)))
    assert expected > 2
    assert posterior.estimate_fraction(select_signal)[1] == pytest.approx(expected, abs=0.15)


def test_gradient_matches_pyros():
    likelihood = build_likelihood(FLEXIBLE, draw_counts(3_000, 0.3))
    parameters = likelihood.parameters
    start = np.random.default_rng(0).normal(parameters.mean, parameters.width / 4)
    values = torch.tensor(start, requires_grad=True)
    sites = parameters.split_vector(values) | {"log_width/deviation.rate:smooth": torch.tensor(0.0)}
    model = pyro.poutine.trace(pyro.condition(spectrum_model(likelihood), sites))
    trace = model.get_trace(torch.tensor(likelihood.counts))
    trace.log_prob_sum(lambda name, site: name == "counts").backward()
    gradient, _ = likelihood.compute_loss(start)[1]()
    np.testing.assert_allclose(gradient, -values.grad, rtol=1e-3, atol=0.01)


def test_posterior_matches_nuts_with_learned_widths():
    posterior = fit_posterior(FLEXIBLE, draw_counts(10_000, 0.3, ripple=0.15))
    estimate, _ = posterior.estimate_fraction(select_signal)
    shares = expit(run_nuts(fit_mode(posterior.best.likelihood), 400, 60, max_tree_depth=4)[:, 0])
    assert shares.mean() == pytest.approx(estimate.value, abs=0.3 * estimate.error)
    assert shares.std() == pytest.approx(estimate.error, rel=0.2)


@pytest.mark.parametrize("size", [200, 200_000])
def test_simulation_based_calibration_gives_uniform_ranks(size):
    random, ranks, pulls = np.random.default_rng(size), [], []
    source = build_likelihood(FLEXIBLE, np.full(REGION.shape, size / REGION.size))
    for _ in range(80):
        values = draw_from_prior(source, random)
        posterior = fit_posterior(FLEXIBLE, random.poisson(source.compute_expected(values)) * 1.0)
        (scan,), truth = posterior.scans, expit(values[0])
        density = np.exp(scan.interpolate(scan.grid) - scan.log_evidences.max())
        ranks.append(density[scan.grid < truth].sum() / density.sum())
        estimate, _ = posterior.estimate_fraction(select_signal)
        pulls.append((estimate.value - truth) / estimate.error)
    assert stats.kstest(ranks, "uniform").pvalue > 0.01
    assert 0.8 < np.sqrt(np.mean(np.square(pulls))) < 1.25


@cache
def fit_rippled(components_name, size, ripple):
    components = {"stiff": STIFF, "flexible": FLEXIBLE}[components_name]
    return fit_posterior(components, draw_counts(size, 0.0, ripple=ripple))


def test_learned_width_follows_the_data():
    def get_width(ripple):
        mode = fit_rippled("flexible", 1_000_000, ripple).best
        widths = mode.likelihood.parameters.split_vector(mode.optimum.width)
        return widths["deviation.rate:smooth"][0]

    assert get_width(0.0) < 0.02 and get_width(0.3) > 0.15


def test_goodness_of_fit_rejects_only_the_stiff_model_of_a_rippled_background():
    assert fit_rippled("stiff", 1_000_000, 0.3).best.compute_goodness_of_fit() < 1e-3
    flexible = fit_rippled("flexible", 1_000_000, 0.3)
    assert flexible.best.compute_goodness_of_fit() > 0.01
    assert flexible.estimate_fraction(select_signal)[0].interval[0] == 0


def test_uncertainties_add_up_and_the_statistical_one_is_the_spread_of_refits():
    estimates = [estimate_share(FLEXIBLE, draw_counts(5_000, 0.3, seed))[0] for seed in range(60)]
    sources = estimates[0].uncertainties
    assert set(sources) >= {STATISTICAL, "background", "deviation", "peak"}
    assert np.linalg.norm(list(sources.values())) == pytest.approx(estimates[0].error)
    quoted = np.mean([estimate.uncertainties[STATISTICAL] for estimate in estimates])
    assert np.std([estimate.value for estimate in estimates]) == pytest.approx(quoted, rel=0.25)


def test_the_unit_of_weight_changes_nothing():
    counts = draw_counts(2_000, 0.2)
    (plain, _), (scaled, _) = (estimate_share(FLEXIBLE, counts, unit) for unit in (1.0, 1e-7))
    assert scaled.interval == pytest.approx(plain.interval, abs=1e-4)


def test_error_falls_smoothly_as_the_sample_grows():
    expected = draw_counts(1e12, 0.3) / 1e12
    sizes = np.geomspace(100, 1e7, 21)
    estimates = [estimate_share(FLEXIBLE, expected * size)[0] for size in sizes]
    ratios = np.exp(np.diff(np.log([estimate.error for estimate in estimates])))
    assert ratios.min() > 0.7 and ratios.max() < 1
    assert all(abs(estimate.value - 0.3) < estimate.error / 2 for estimate in estimates)


def test_an_interrupted_fit_is_not_converged(monkeypatch):
    counts = draw_counts(1_000_000, 0.05, ripple=0.3)
    assert fit_mode(build_likelihood(FLEXIBLE, counts)).optimum.converged
    monkeypatch.setattr(optimizer, "MAX_ITERATIONS", 1)
    assert not fit_mode(build_likelihood(FLEXIBLE, counts)).optimum.converged


def test_unit_weights_follow_rows_and_columns():
    units = np.outer([1.0, 4.0, 0.5], np.linspace(1, 3, 30))
    sums = 1e4 * units
    np.testing.assert_allclose(estimate_unit_weights(sums, sums * units), units, rtol=0.02)
    assert compute_effective_sample_size(np.array([2.0, 2.0, 2.0, -2.0])) == 1


def test_an_unknown_axis_is_named():
    tilted = Component("background", log_linear, {"rate:z": Prior(0, 1)})
    with pytest.raises(InputError, match="axis 'z'"):
        build_likelihood((tilted, PEAK), draw_counts(100, 0.3))
