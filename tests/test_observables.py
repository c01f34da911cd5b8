import awkward as ak
import fastjet
import numpy as np
import pytest
from making import padded, random_jets, records

from latentjets import InputError, read_jets
from latentjets.physics.finding import find_jets
from latentjets.physics.fourier import fourier, spectrum
from latentjets.physics.particles import Events, Jets, four_momenta, kinematics
from latentjets.physics.reclustering import recluster

SIZES = [5, 6, 7, 8, 9, 16, 17, 31, 60, 64, 65, 200, 500] * 4
MEASURED = ["pt", "mass", "tau1", "tau2", "tau3", "tau4", "m_w", "m_min", "a1", "a3", "a10"]


def one_jet_each(jets, algorithm):
    return fastjet.ClusterSequence(records(jets), fastjet.JetDefinition(algorithm, 10.0))


@pytest.mark.parametrize("which", ["random", "simulated"])
def test_nsubjettiness_matches_fastjet(which, jets):
    jets = random_jets(0, SIZES) if which == "random" else jets
    theirs = one_jet_each(jets, fastjet.antikt_algorithm).njettiness(
        axes_definition="KT_Axes", njets=[1, 2, 3, 4], beta=1.0, R0=0.8
    )
    np.testing.assert_allclose(recluster(jets, 0.8).taus, ak.to_numpy(theirs), rtol=1e-9)


def test_lund_coordinates_match_fastjet():
    jets = random_jets(1, SIZES)
    theirs = one_jet_each(jets, fastjet.cambridge_algorithm).exclusive_jets_lund_declusterings(1)
    theirs = ak.flatten(theirs[theirs.kt > 1], axis=2)
    ours = recluster(jets, 1.5, splittings=True).lund
    assert np.diff(ours.offsets).tolist() == ak.num(theirs).tolist()
    flat = ak.flatten(theirs)
    np.testing.assert_allclose(ours.values.T, np.log([flat.kt, 1.5 / flat.Delta]), atol=1e-9)


def test_mass_words_match_a_walk_of_fastjets_tree():
    jets = random_jets(2, [2, 3, 20, 60, 150])
    ours = recluster(jets, 1.5, splittings=True).mass
    definition = fastjet.JetDefinition(fastjet.cambridge_algorithm, 10.0)
    for i in range(len(jets)):
        particles = [fastjet.PseudoJet(*row[1:], row[0]) for row in jets[[i]].p4.tolist()]
        sequence = fastjet.ClusterSequence(particles, definition)
        todo, theirs = list(sequence.inclusive_jets()), []
        while todo:
            node, parents = todo.pop(), [fastjet.PseudoJet(), fastjet.PseudoJet()]
            if node.m() > 30 and node.has_parents(*parents):
                theirs.append((node.m(), max(p.m() for p in parents) / node.m()))
                todo += parents
        own = ours.values[ours.offsets[i] : ours.offsets[i + 1]].tolist()
        np.testing.assert_allclose(sorted(own), sorted(theirs), rtol=1e-8)
    assert len(ours.values) > 20


def test_fourier_follows_the_papers_equations():
    jets = random_jets(3, [7, 30, 61])
    for ours, jet in zip(fourier(jets), np.split(jets.p4, jets.offsets[1:-1]), strict=True):
        momenta = np.vstack([jet, jet.sum(axis=0)])[:, 1:]
        theta = np.arccos(momenta[:, 2] / np.linalg.norm(momenta, axis=1))
        plane = momenta[:, 0] + 1j * momenta[:, 1]
        angle = np.arctan2(np.angle(plane[:-1] / plane[-1]), theta[:-1] - theta[-1])
        a = np.histogram(angle, 20, (-np.pi, np.pi))[0]
        waves = np.exp(-2j * np.pi * np.outer(np.arange(1, 11), np.arange(20)) / 20)
        moduli = np.abs(waves @ (a - a.mean()))
        np.testing.assert_allclose(ours, moduli / moduli.sum(), atol=1e-12)


def test_a_flat_histogram_has_no_spectrum_and_three_prongs_peak_at_three():
    assert np.isnan(spectrum(np.full((1, 20), 3.0))).all()
    assert spectrum(5 + np.cos(3 * np.linspace(0, 2 * np.pi, 21)[None, :-1])).argmax() == 2


@pytest.mark.parametrize("seed", range(3))
def test_order_padding_and_rotation_change_nothing(seed):
    jets, random = random_jets(seed, SIZES[:24]), np.random.default_rng(seed)
    own = kinematics(jets.p4)
    onto_pi = np.repeat(np.pi - kinematics(jets.total())["phi"], jets.counts)
    turned = Jets(
        four_momenta(own["pt"], own["eta"], own["phi"] + onto_pi, own["mass"]), jets.offsets
    )
    array = padded(turned, slots=600)[:, random.permutation(600)]
    np.testing.assert_allclose(
        read_jets(array)[MEASURED], read_jets(jets)[MEASURED], rtol=1e-7, atol=1e-9
    )


def test_jets_with_few_constituents_get_nulls():
    found = read_jets(padded(random_jets(4, [0, 1, 2, 3, 4, 30])))
    assert found["mass"].isna().tolist() == [True] + [False] * 5
    assert found["tau32"].isna().tolist() == [True] * 3 + [False] * 3
    assert found["tau32"][3] == 0 < found["tau32"][4]
    assert found["a3"].isna().tolist()[:2] == [True, True]


def test_bad_particles_are_handled_and_counted(jets, expected):
    array = padded(jets[:50], slots=200)
    array[0, 0, 0], array[1, 1, 2] = np.nan, np.inf
    array[2, -1], array[3, -1] = (-5, 1, 2, 3), (40, 0, 0, 40)
    array[4, -1] = array[4, 0]
    found = read_jets(array)
    assert found["tau32"].isna().tolist() == [True, True] + [False] * 48
    np.testing.assert_allclose(found["tau32"][2:4], expected["tau32"][2:4])
    said = " ".join(found.attrs["warnings"])
    for words in ("2 jets or", "1 particles with neg", "1 particles along", "1 particles repeat"):
        assert words in said


def test_float32_rounding_is_counted_and_harmless(jets, expected):
    found = read_jets(padded(jets).astype(np.float32))
    assert "m² < 0" in " ".join(found.attrs["warnings"])
    assert np.median(np.abs(found["tau32"] - expected["tau32"])) < 1e-5


def test_a_jet_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit is 4,000"):
        read_jets(padded(random_jets(0, [4_001])), units="GeV")


@pytest.mark.parametrize("which", ["random", "simulated"])
def test_the_soft_drop_mass_matches_fastjet(which, jets):
    jets = random_jets(5, SIZES) if which == "random" else jets
    theirs = one_jet_each(jets, fastjet.cambridge_algorithm).exclusive_jets_softdrop_grooming(
        njets=1, beta=0, symmetry_cut=0.1, R0=0.8
    )
    theirs, ours = ak.to_numpy(theirs.msoftdrop), read_jets(jets)["softdrop_mass"].to_numpy()
    # The mass of one massless constituent is its rounding error.
    np.testing.assert_allclose(ours[theirs > 1], theirs[theirs > 1], rtol=1e-9)
    np.testing.assert_allclose(ours, np.maximum(theirs, 0), atol=1e-4)


@pytest.mark.parametrize(("ours", "theirs"), [("antikt",) * 2, ("ca", "cambridge"), ("kt",) * 2])
def test_jets_found_in_busy_events_match_fastjet(ours, theirs):
    sprays = random_jets(6, [40] * 120)
    events = Events(sprays.p4, np.array([0, 0, 1, 200, 800, 4_800]))
    definition = fastjet.JetDefinition(getattr(fastjet, f"{theirs}_algorithm"), 0.7)
    wanted = fastjet.ClusterSequence(records(events)[1:], definition).inclusive_jets(25)
    pt = ak.flatten(ak.sort(np.hypot(wanted.px, wanted.py), ascending=False))
    np.testing.assert_allclose(kinematics(find_jets(events, ours, 0.7, 25).total())["pt"], pt)
