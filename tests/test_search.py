"""`search`: it finds what was put in, and nothing in what only ties two jets together."""

import json

import numpy as np
import pandas as pd
import pytest
import vector
from scipy import stats

import latentjets as lj
from latentjets.search.categories import Data
from latentjets.search.cells import Cells
from latentjets.search.events import Dijets
from latentjets.search.guesses import MASSES, Guess, Jet
from latentjets.search.likelihood import fit_guess
from latentjets.search.screening import BOX, Screen

from book.studies.resonances import SIGNALS, events, injected, jets_of

EVENTS = 40_000


@pytest.fixture(scope="module")
def qcd():
    return events(jets_of("olympics-qcd"), slice(EVENTS))


@pytest.fixture(scope="module")
def data(qcd):
    dijets = Dijets.of(qcd)
    return Data.of(dijets, Cells.of(dijets))


def test_the_dijet_mass_is_vectors(qcd):
    jets = vector.zip({name: qcd[name].to_numpy()[:200] for name in ("pt", "eta", "phi", "mass")})
    np.testing.assert_allclose(Dijets.of(qcd[:200]).mjj, (jets[0::2] + jets[1::2]).mass)


def test_the_quick_count_is_a_plain_count(data):
    centres = data.cells.centres
    screen = Screen.of(data, (2, 3), centres, np.full(len(centres), 600.0))
    for row in (0, 57, 300):
        low, high = (MASSES[screen.masses[row] + side * BOX, None] for side in (-1, 1))
        inside = ((low <= data.events.mass) & (data.events.mass < high)).all(axis=0)
        inside &= (data.cells.gap < 2) & (np.abs(data.cells.mjj - centres[1]) <= BOX)
        assert screen.observed[row, 1].sum() == inside.sum()


def test_local_p_values_are_no_smaller_than_chance(data):
    random, found = np.random.default_rng(0), []
    for _ in range(150):
        masses = np.sort(random.choice(MASSES[6:40], random.integers(1, 3)))[::-1]
        jets = tuple(Jet(mass, int(random.integers(2, 5))) for mass in masses)
        found.append(
            fit_guess(data, Guess(random.choice(data.cells.centres[:20]), jets)).significance
        )
    assert np.sum(np.array(found) > 1) > 0 and np.sum(np.array(found) > 1.645) <= stats.binom.isf(
        0.01, 150, 0.05
    )


@pytest.mark.parametrize(
    ("process", "size", "mjj", "masses", "prongs"),
    [
        ("olympics", 1.0, 3500, (500, 100), [(2, 2)]),
        ("olympics-four-prongs", 1.0, 3300, (300, 80.4), [(4, 2), (3, 2)]),
        ("olympics-one-jet", 4.0, 3800, (250,), [(2, None)]),
    ],
)
def test_a_signal_is_found_and_described(process, size, mjj, masses, prongs):
    jets = injected(process, size, 0, EVENTS)
    found, truth = lj.search(jets.drop(columns="label")), jets["label"].sum() / 2
    assert found.global_significance > 5 and found.local_significance > found.global_significance
    assert found.mjj == pytest.approx(mjj, rel=0.03) and found.prongs in prongs
    assert [mass for mass in found.jet_masses if mass] == pytest.approx(masses, rel=0.08)
    assert found.signal_events_interval[0] < truth < found.signal_events_interval[1]
    assert truth < np.interp(mjj, found.scan["mjj"], found.scan["signal_events"])


@pytest.mark.parametrize(
    ("process", "signal", "background"),
    [
        ("olympics-heavy", 500, 40_000),
        ("olympics-bottoms", 1_500, 30_000),
        ("olympics-tops", 1_500, 30_000),
        ("olympics", 900, 5_000),
    ],
)
def test_a_very_large_signal_has_its_mass_and_yield(qcd, process, signal, background):
    jets = [events(qcd, slice(background)), events(jets_of(process), slice(signal))]
    found = lj.search(pd.concat(jets, ignore_index=True))
    assert found.signal_found and found.mjj == pytest.approx(SIGNALS[process].mjj, rel=0.04)
    assert found.jet_masses == pytest.approx(SIGNALS[process].masses, rel=0.08)
    assert found.signal_events_interval[0] < signal < found.signal_events_interval[1]
    assert signal < np.interp(SIGNALS[process].mjj, found.scan["mjj"], found.scan["two_jets"])


def test_a_signal_that_swamps_its_test_is_not_excluded(qcd):
    jets = [events(qcd, slice(10_000)), events(jets_of("olympics-tops"), slice(1_000))]
    found = lj.search(pd.concat(jets, ignore_index=True))
    assert "spectrum itself has a bump" in found.warnings[0]
    assert np.interp(4000, found.scan["mjj"], found.scan["best_jets"]) > 1_000


@pytest.mark.parametrize("step", [3_400, 4_100])
def test_a_triggers_bump_neither_moves_a_signal_nor_adds_to_it(step):
    jets = injected("olympics", 1.5, 0, 100_000)
    mjj = Dijets.of(jets).mjj
    jets = events(jets, (mjj > step) | (np.random.default_rng(0).random(len(mjj)) < 0.6))
    found = lj.search(jets)
    assert found.data.cells.bump and found.mjj == pytest.approx(3500, rel=0.03)
    low, high = found.signal_events_interval
    assert 0 < low < jets["label"].sum() / 2 < high


def test_qcd_has_no_bump_at_its_turn_on():
    dijets = Dijets.of(jets_of("olympics-qcd"))
    for kept in (dijets.mjj > 0, dijets.pt.min(axis=0) > 1_500, dijets.mass[0] > 300):
        assert Cells.of(dijets.take(kept)).bump is None


def test_a_signal_that_is_the_spectrums_summit_is_scanned(qcd):
    jets = pd.concat([qcd, events(jets_of("olympics"), slice(1_500))], ignore_index=True)
    tau21 = (jets["tau2"] / jets["tau1"]).to_numpy().reshape(-1, 2)
    found = lj.search(events(jets, (tau21 < 0.35).all(axis=1)))
    assert found.signal_found and found.mjj == pytest.approx(3500, rel=0.03)


def test_a_blinded_window_is_not_scanned():
    jets = injected("olympics", 6.0, 0, EVENTS)
    found = lj.search(events(jets, np.abs(Dijets.of(jets).mjj - 3500) > 200))
    assert not found.signal_found and "blinded" in found.warnings[0]
    assert not found.scan["mjj"].between(3200, 3800).any()


def continuum(qcd):
    """The signal's jets at every dijet mass, as top pairs would be."""
    jets = events(jets_of("olympics"), slice(400)).copy()
    wanted = 2_400 * np.random.default_rng(0).random(400) ** -0.2
    factor = np.repeat(wanted / Dijets.of(jets).mjj, 2)
    jets[["tau1", "tau2", "tau3", "tau4"]] /= factor[:, None]
    return pd.concat([qcd, jets.assign(pt=jets["pt"] * factor)], ignore_index=True)


def triggered(qcd):
    mass, pt = (qcd[name].to_numpy().reshape(-1, 2).max(axis=1) for name in ("mass", "pt"))
    return events(qcd, (mass > 200) | (pt > 1_550))


def repeated(qcd):
    copies = [qcd[:20_000].assign(file=str(copy)) for copy in range(10)]
    return pd.concat(copies, ignore_index=True)


def weighted(qcd):
    return qcd.assign(weight=np.random.default_rng(0).lognormal(0, 1, len(qcd) // 2).repeat(2))


@pytest.mark.parametrize("change", [continuum, triggered, repeated, weighted])
def test_what_acts_at_every_mass_is_no_resonance(qcd, change):
    found = lj.search(change(qcd))
    assert found.global_p_value > 0.05 and found.signal_events_interval[0] == 0


def test_a_signal_without_weight_is_not_there():
    jets = injected("olympics", 1.0, 0, EVENTS)
    assert not lj.search(jets.assign(weight=np.where(jets["label"] == 1, 0.01, 1))).signal_found


def test_the_command_reads_a_shuffled_table_of_masses_and_taus(run, tmp_path):
    jets = injected("olympics", 1.5, 0, 20_000)
    jets = jets.assign(event=np.arange(len(jets)) // 2)[1:].sample(frac=1, random_state=0)
    jets[["event", "pt", "eta", "phi", "mass", "tau1", "tau2", "label"]].to_csv(
        "a.csv", index=False
    )
    assert run("search", "a.csv", "--mjj", 3200, 4000, "--out", "out").error is None
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["signal_found"] and summary["mjj"] == pytest.approx(3500, rel=0.03)
    assert all(3200 <= limit["mjj"] <= 4000 for limit in summary["limits"]) and summary["auc"] > 0.9
    scores = pd.read_parquet("out/scores.parquet").set_index("event_number")
    assert len(scores) == jets["event"].nunique()
    assert scores.index[scores["score"].isna()].tolist() == [0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda jets: jets[::2], {}, "two selected jets"),
        (lambda jets: jets[:500], {}, "too few"),
        (lambda jets: jets.drop(columns="eta"), {}, "eta"),
        (lambda jets: jets.drop(columns=["tau1", "tau3", "tau32"]), {}, "ratio of τN"),
        (lambda jets: events(jets, Dijets.of(jets).gap > 1.3), {}, "before the cut on Δη"),
        (lambda jets: jets, {"mjj": (500, 1000)}, "can be scanned from"),
    ],
)
def test_bad_input_gets_its_remedy(qcd, change, options, message):
    with pytest.raises(lj.InputError, match=message):
        lj.search(change(qcd), **options)
