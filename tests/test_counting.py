"""The count on jets as experiments have them: right, or withheld. All on the training split."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from latentjets import InputError, fit_mixture, jet_sample
from latentjets.errors import Withheld
from latentjets.options import MASSES, WINDOW

from book.studies.lepton import load_lepton_jets
from book.studies.priors import load_left_out_priors
from book.studies.simulations import add_taggers, load_simulation
from book.studies.validation import count_jets


@cache
def load_sample(name):
    jets = load_simulation("pileup", "train")
    qcd, tops = jets.query("process == 'qcd-pileup'"), jets.query("is_top_pair")
    parts = {
        "lepton": [load_lepton_jets("pileup", "train")],
        "qcd": [qcd],
        "mixed": [tops.sample(frac=0.15, random_state=0), qcd],
    }
    jets = add_taggers(pd.concat(parts[name], ignore_index=True))
    uniform = np.random.default_rng(0).random(len(jets))
    return jets.assign(
        triggered=uniform < expit((jets["mass"] - 140) / 10),
        early_trigger=uniform < expit((jets["mass"] - 125) / 15),
    )


def draw_lepton_jets(row_count, seed=0):
    return load_sample("lepton").sample(row_count, random_state=seed)


def smear(jets, column, resolution):
    factors = np.random.default_rng(0).normal(1, resolution, len(jets))
    return jets.assign(**{column: jets[column] * factors})


def is_covered(row):
    return not row["refused"] and row["low"] <= row["truth"] <= row["high"]


def assert_unbiased(samples, particle="top", mass="plain"):
    rows = pd.DataFrame([count_jets(jets, particle, mass) for jets in samples])
    pulls = (rows["share"] - rows["truth"]) / rows["error"]
    assert not rows["refused"].any() and rows["converged"].all()
    # The draws share the error that comes from the priors, so their mean keeps it.
    assert abs(pulls.mean()) < 1.5 and pulls.abs().max() < 2.6


@pytest.mark.parametrize("mass", MASSES)
@pytest.mark.parametrize("selection", ["pt > 0", "pt < 400", "pt > 600", "tau32 < 0.75"])
def test_plain_cuts_are_counted_and_never_refused(selection, mass):
    row = count_jets(load_sample("lepton").query(selection), "top", mass)
    assert is_covered(row) and abs(row["share"] - row["truth"]) < 0.05
    assert row["high"] - row["low"] < 0.16


def test_small_samples_are_not_undercounted():
    assert_unbiased(draw_lepton_jets(1_500, seed) for seed in range(8))


def test_negative_weights_do_not_undercount():
    signs = np.where(np.arange(4_000) % 5, 1.0, -1.0)
    assert_unbiased(draw_lepton_jets(4_000, seed).assign(weight=signs) for seed in range(6))


@pytest.mark.parametrize("mass", MASSES)
def test_a_table_without_pt_is_not_undercounted(mass):
    columns = [MASSES[mass], "tau32", "label"]
    assert_unbiased((draw_lepton_jets(12_000, seed)[columns] for seed in range(4)), mass=mass)


def test_a_monotone_map_of_tau32_changes_nothing():
    jets = draw_lepton_jets(12_000)[["mass", "tau32", "pt"]]
    expected = fit_mixture(jets).fraction
    for tau32 in (jets["tau32"] ** 1.5, 0.85 * jets["tau32"]):
        assert fit_mixture(jets.assign(tau32=tau32)).fraction.qcd == pytest.approx(expected.qcd)


def test_fast_groomed_tops_are_counted_in_a_detector_that_the_priors_lack():
    jets = load_simulation("a14", "train").query("is_top_pair and pt > 600")
    assert is_covered(count_jets(jets, "top", "softdrop", load_left_out_priors("top", "a14")))


@pytest.mark.parametrize("mass", MASSES)
@pytest.mark.parametrize(
    "selection", ["sculpting > 0.5", "triggered", "m_min > 40 and 55 < m_w < 110", "pt > 600"]
)
def test_no_tops_are_claimed_in_qcd(selection, mass):
    priors = load_left_out_priors("top", "pileup")
    row = count_jets(load_sample("qcd").query(selection), "top", mass, priors)
    assert row["low"] == 0 if not row["refused"] else selection != "pt > 600"


@pytest.mark.parametrize("mass", MASSES)
@pytest.mark.parametrize("selection", ["early_trigger", "softdrop_mass > 80", "blind > 0.5"])
def test_a_mild_earlier_cut_is_covered(selection, mass):
    row = count_jets(load_sample("mixed").query(f"pt > 400 and {selection}"), "top", mass)
    assert is_covered(row)


def test_a_refusal_points_to_calibrate():
    with pytest.raises(Withheld, match="from before that cut or tagger; `calibrate`"):
        fit_mixture(load_sample("qcd").query("sculpting > 0.5"))


@pytest.mark.parametrize(
    ("name", "selection", "mass"),
    [
        ("lepton", "pt < 400", "plain"),
        ("lepton", "pt > 0", "softdrop"),
        ("lepton", "tau21 < 0.3", "softdrop"),
        ("qcd", "pt > 0", "plain"),
        ("qcd", "softdrop_mass > 50", "plain"),
        ("qcd", "constituents < 50", "softdrop"),
    ],
)
def test_w_jets_are_counted_with_and_without_tau21(name, selection, mass):
    jets = load_sample(name).query(selection)
    assert is_covered(count_jets(jets, "w", mass))
    assert is_covered(count_jets(jets.drop(columns=["tau1", "tau21"]), "w", mass))


@pytest.mark.xfail(strict=True, reason="The fit gives 5% of these jets to top pairs")
def test_w_jets_alone_are_covered():
    assert is_covered(count_jets(load_sample("lepton").query("is_w == 1"), "w", "softdrop"))


@pytest.mark.xfail(strict=True, reason="With pile-up, the W's plain peak absorbs the sculpted QCD")
def test_w_jets_after_a_tagger_are_never_miscounted():
    row = count_jets(load_sample("mixed").query("tau21 + constituents / 200 < 0.75"), "w")
    assert row["refused"] or is_covered(row)


@pytest.mark.parametrize(("particle", "selection"), [("w", "mass > 80"), ("top", "mass < 200")])
def test_a_cut_on_the_plain_mass_withholds_a_groomed_count(particle, selection):
    with pytest.raises(Withheld, match=f"plain mass was cut at {selection.split()[-1]} GeV"):
        fit_mixture(load_sample("qcd").query(selection), particle=particle, mass="softdrop")


def test_a_low_cut_on_the_plain_mass_only_shortens_the_sideband():
    fit = fit_mixture(draw_lepton_jets(20_000).query("mass > 120"), mass="softdrop")
    assert fit.histogram.mass_edges[0] == pytest.approx(120, abs=1)


def test_a_groomed_mass_in_the_plain_column_is_recognized():
    jets = load_sample("lepton").query("pt > 600")
    fit = fit_mixture(jets[["tau32", "pt"]].assign(mass=jets["softdrop_mass"]))
    assert "groomed" in fit.variation


def test_a_w_count_covers_a_tagger_that_only_thins_the_lower_sideband():
    jets = load_sample("lepton")
    efficiency = np.interp(jets["softdrop_mass"], (45, 65), (0.35, 1))
    passes = np.random.default_rng(0).random(len(jets)) < efficiency
    assert is_covered(count_jets(jets[passes], "w", "softdrop"))


def test_w_jets_are_counted_beside_a_second_peak():
    jets = load_simulation("pileup", "train")
    qcd = jets.query("not is_top_pair").sample(20_000, random_state=0)
    bosons = jets.query("is_w == 1").sample(3_000, random_state=0)
    higgs = bosons[1_500:].assign(is_w=0, softdrop_mass=bosons["softdrop_mass"] * 125 / 80.4)
    row = count_jets(pd.concat([qcd, bosons[:1_500], higgs]), "w", "softdrop")
    assert is_covered(row) and row["significance"] > 3


@pytest.mark.parametrize(
    ("particle", "mass", "scale", "resolution"),
    [
        ("w", "softdrop", 1.0, 0.2),
        ("w", "softdrop", 1.1, 0.0),
        ("top", "plain", 1.0, 0.18),
        ("top", "softdrop", 1.0, 0.18),
    ],
)
def test_a_shifted_or_smeared_peak_is_covered(particle, mass, scale, resolution):
    jets = smear(draw_lepton_jets(25_000), MASSES[mass], resolution)
    scaled = jets.assign(**{MASSES[mass]: jets[MASSES[mass]] * scale})
    assert is_covered(count_jets(scaled, particle, mass))


def test_a_peak_that_is_smeared_alone_is_covered():
    jets = jet_sample(0.75, jets=6_500)
    masses = np.where(jets["label"], smear(jets, "mass", 0.15)["mass"], jets["mass"])
    assert is_covered(count_jets(jets.assign(mass=masses)))


def test_another_window_is_not_refused():
    jets, window = draw_lepton_jets(20_000), (140, 200)
    low, high = fit_mixture(jets, mass="softdrop", window=window).fraction.interval
    assert low < 1 - jets["label"][jets["softdrop_mass"].between(*window)].mean() < high


@pytest.mark.parametrize("selection", ["constituents > 65", "pt_dispersion < 0.22"])
def test_a_cut_on_the_radiation_makes_no_tops_among_slow_jets(selection):
    jets = load_simulation("pileup", "train").query("not is_top_pair")
    assert is_covered(count_jets(jets.query(f"pt < 450 and {selection}")))


@pytest.fixture(scope="module")
def rare_tops():
    """A sample with 5% of tops, and a score that knows them as a b-tag does."""
    jets = jet_sample(0.95, jets=12_000)[["mass", "tau32", "pt", "label"]]
    return jets.assign(score=np.random.default_rng(0).normal(2.0 * jets["label"]))


def test_a_discriminant_sharpens_the_count_in_either_direction(rare_tops):
    plain, row = count_jets(rare_tops), count_jets(rare_tops, discriminants=("score",))
    assert is_covered(row) and row["error"] < 0.8 * plain["error"]
    assert row["significance"] > 1.5 * plain["significance"]
    mapped = count_jets(
        rare_tops.assign(score=np.exp(rare_tops["score"])), discriminants=("score",)
    )
    assert mapped["share"] == pytest.approx(row["share"])
    flipped = count_jets(rare_tops.assign(score=-rare_tops["score"]), discriminants=("score",))
    assert flipped["share"] == pytest.approx(row["share"], abs=row["error"] / 2)


def test_a_useless_discriminant_changes_little(rare_tops):
    noise = rare_tops.assign(score=np.random.default_rng(1).random(len(rare_tops)))
    plain, row = count_jets(noise), count_jets(noise, discriminants=("score",))
    assert row["share"] == pytest.approx(plain["share"], abs=0.7 * plain["error"])


def test_a_discriminant_that_sculpts_qcd_makes_no_tops():
    jets = load_sample("qcd").query("450 < pt < 550")
    row = count_jets(jets, discriminants=("sculpting",))
    assert row["refused"] or is_covered(row)


def test_a_fit_has_only_its_own_particles_yield(table):
    fraction = fit_mixture(table[["mass", "tau32"]]).fraction
    tops = table["label"][table["mass"].between(*WINDOW)].sum()
    assert fraction.top_yield_interval[0] < tops < fraction.top_yield_interval[1]
    assert not hasattr(fraction, "w_yield") and not hasattr(fraction, "w_yield_interval")


def test_a_saved_fit_finds_no_tops_in_qcd_that_was_cut(table):
    qcd = jet_sample(1.0, "test", jets=4_000).query("tau32 < 0.65")
    fraction = fit_mixture(table).count(qcd)
    assert fraction.mismatched and fraction.interval[1] == 1


def test_a_window_without_the_peak_is_refused(table):
    with pytest.raises(InputError, match="leaves out the top peak"):
        fit_mixture(table, window=(110, 140))


def test_one_huge_weight_is_refused(table):
    weights = np.ones(len(table))
    weights[np.argmin(np.abs(table["mass"] - 175))] = 1e4
    with pytest.raises(InputError, match="weight"):
        fit_mixture(table.assign(weight=weights))
