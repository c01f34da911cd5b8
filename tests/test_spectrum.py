"""The joint model's one description: its priors, its Pyro model, and a user's changes to it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyro
import pytest
import torch

from latentjets import InputError, fit_mixture, jet_sample, load_fit, read_jets
from latentjets.errors import Withheld
from latentjets.mixtures import shapes, top_model, w_model
from latentjets.mixtures.components import peak
from latentjets.mixtures.priors import Prior
from latentjets.mixtures.pyro_models import spectrum_model, tagger_model
from latentjets.mixtures.spectrum import Component
from latentjets.mixtures.tagger import build_tagger_priors
from latentjets.stats.likelihood import collect_priors

from book.studies import sampling
from book.studies.prior_terms import TERMS

LIGHT = ["mass", "tau32"]


@pytest.mark.parametrize(("particle", "model"), [("top", top_model), ("w", w_model)])
def test_the_shipped_priors_have_the_scripts_terms_and_reasons(particle, model):
    priors = collect_priors(model.COMPONENTS)
    assert {k: p.reason for k, p in priors.items()} == {
        name: prior.reason for name, prior in TERMS[particle].items()
    }
    priors |= build_tagger_priors(particle)
    assert all(prior.reason and prior.width > 0 for prior in priors.values())


def test_pyro_has_the_fast_fits_gradient(table):
    spectrum = sampling.build_spectrum(table[[*LIGHT, "pt"]], variation=0)
    parameters = spectrum.parameters
    values = torch.tensor(parameters.mean, requires_grad=True)
    model = pyro.condition(spectrum_model(spectrum), parameters.split_vector(values))
    trace = pyro.poutine.trace(model).get_trace(torch.tensor(spectrum.counts))
    trace.log_prob_sum(lambda name, site: name == "counts").backward()
    gradient, _ = spectrum.compute_loss(parameters.mean)[1]()
    np.testing.assert_allclose(gradient, -values.grad, rtol=1e-3, atol=0.05)


def test_the_taggers_model_makes_masses_that_peak_for_likely_tops(table):
    fit = fit_mixture(table[LIGHT])
    model = tagger_model(fit.tagger, {"tau32": np.repeat([0.3, 0.9], 500)})
    named = fit.tagger.terms({"tau32": np.ones(1)}).split_vector(fit.tagger.parameters[1])
    mass = fit.tagger.nodes[pyro.condition(model, {k: torch.tensor(v) for k, v in named.items()})()]
    in_peak = (np.abs(mass - 175) < 20).reshape(2, -1).mean(axis=1)
    assert in_peak[0] > 2 * in_peak[1]


def test_a_count_keeps_the_users_components_and_priors_when_it_refits(tmp_path):
    options = {
        "components": [*top_model.COMPONENTS, peak("higgs", 125)],
        "priors": {"top.width": (0.0, 0.02)},
    }
    jets, masses = (
        jet_sample(0.7, jets=8_000)[LIGHT],
        np.random.default_rng(0).normal(125, 9, 4_000),
    )
    jets = pd.concat([jets, jets.sample(4_000, random_state=0).assign(mass=masses)])
    fit = fit_mixture(jets, **options)
    assert fit.spectra["higgs"].sum() == pytest.approx(4_000, rel=0.25)
    assert fit.fraction.interval[0] < 0.7 < fit.fraction.interval[1]

    other = jets.assign(mass=jets["mass"] * 1.05)
    expected = replace(fit_mixture(other, **options).fraction, mismatched=True)
    assert abs(expected.qcd - fit_mixture(other).fraction.qcd) > 1e-3
    fit.save(tmp_path / "fit.json")
    assert fit.count(other) == load_fit(tmp_path / "fit.json").count(other) == expected


def test_a_saved_fit_without_its_custom_code_withholds_a_refit(table, tmp_path):
    tilt = Component("tilt", shapes.log_factor, {"rate:mass": Prior(0, 0.1)}, multiplies=("all",))
    fit = fit_mixture(table[LIGHT], components=[*top_model.COMPONENTS, tilt])
    fit.save(tmp_path / "fit.json")
    loaded, other = load_fit(tmp_path / "fit.json"), table.assign(mass=table["mass"] * 1.08)
    assert loaded.count(table) == fit.count(table) and fit.count(other).mismatched
    with pytest.raises(Withheld, match="`components`"):
        loaded.count(other)


def test_a_user_can_change_a_prior(table):
    jets = table[LIGHT]
    pinned = fit_mixture(
        jets, priors={"top.position": (0.01, 1e-5), "tagger.odds:tau32": (-2, 1e-5)}
    )
    assert pinned.parameters["top.position"] == pytest.approx(0.01, abs=1e-4)
    assert pinned.tagger.parameters[1, 1] == pytest.approx(-2, abs=1e-3)
    with pytest.raises(InputError, match=r"top\.widht"):
        fit_mixture(jets, priors={"top.widht": (0, 1)})


def test_how_a_table_was_made_travels_with_it(tmp_path):
    wide = read_jets("demo", radius=1.0)
    wide.to_parquet(tmp_path / "a.parquet")
    wide.to_csv(tmp_path / "a.csv")
    fit = fit_mixture(read_jets(tmp_path / "a.parquet"), "tau32")
    assert fit.settings["reading"]["radius"] == 1.0
    assert read_jets(tmp_path / "a.csv").attrs["reading"]["radius"] == "unknown"
    with pytest.raises(InputError, match="radius"):
        fit.score(read_jets("demo"))
    with pytest.raises(InputError, match="radius"):
        read_jets(tmp_path / "a.parquet", radius=0.8)
