from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from scipy import integrate, special, stats

from latentjets import (
    InputError,
    ThemeTagger,
    event_sample,
    fit_topics,
    load_fit,
    metrics,
    read_events,
)
from latentjets.physics.particles import offsets_of
from latentjets.topics import engines
from latentjets.topics.dijets import Evidence
from latentjets.topics.landscape import scan
from latentjets.topics.likelihood import Likelihood, prior
from latentjets.topics.words import Axis, Binning, Corpus

from book.studies.ties import TIES

TALK = {"rho": 0.1, "sigma": 1.0}
MODELS = {
    "pairs": {},
    "exact": TALK,
    "three themes": {"themes": 3, "folds": 2},
    "gensim": {"themes": 3, "gensim_settings": {"passes": 1}, "folds": 2},
}


def drawn(themes, alpha, lengths, seed=0):
    random = np.random.default_rng(seed)
    mixes = random.dirichlet(alpha, len(lengths)) @ themes
    words = [random.choice(len(mix), n, p=mix) for mix, n in zip(mixes, lengths, strict=True)]
    return Corpus(
        np.concatenate(words).astype(np.int32), offsets_of(np.array(lengths)), len(mixes[0])
    )


@pytest.fixture(scope="module")
def few():
    return event_sample("wprime", 0.1, background=2_000)


@pytest.fixture(scope="module", params=MODELS)
def fitted(request, few):
    return fit_topics(few, **MODELS[request.param]), MODELS[request.param]


@pytest.mark.parametrize(("rho", "sigma"), [(0.1, 1), (0.75, 1.8), (0.0009, 5.2), (1, 20)])
def test_the_likelihood_matches_brute_force_integration(rho, sigma):
    themes, alpha = np.random.default_rng(1).dirichlet(np.ones(40), 2), prior(rho, sigma)
    corpus = drawn(themes, [1, 1], [0, 1, 15, 16, 25, 80, 400, 900])
    ours = Likelihood(corpus, np.ones(8)).each_event(themes, alpha)
    for words, log_p, mean in zip(np.split(corpus.words, corpus.offsets[1:-1]), *ours, strict=True):

        def moment(power, words=words, log_p=log_p):
            def ratio(w):
                return w**power * np.exp(np.log([1 - w, w] @ themes[:, words]).sum() - log_p)

            value = integrate.quad(ratio, 0, 1, weight="alg", wvar=alpha[::-1] - 1, epsabs=0)[0]
            return value / special.beta(*alpha)

        assert (moment(0), moment(1)) == pytest.approx((1, mean), rel=1e-6)


def test_known_themes_are_recovered_and_gensim_does_no_better():
    themes, alpha = np.random.default_rng(2).dirichlet(np.full(30, 0.5), 2), prior(0.2, 1)
    lengths = stats.poisson(25).rvs(2_500, random_state=0)
    corpus, unseen = drawn(themes, alpha, lengths), drawn(themes, alpha, lengths, seed=1)
    likelihood, held_out = (Likelihood(c, np.ones(len(lengths))) for c in (corpus, unseen))
    binning = Binning("lund", Axis(0, 1, 30), Axis(0, 1, 1), False)
    start = engines.first_themes(likelihood, 0.5, 0, binning)
    found, converged = engines.exact(likelihood, alpha, 0.5, start, binning)
    theirs, settled = engines.with_gensim(corpus, alpha, 0.5, 0)
    assert (
        settled
        and not engines.with_gensim(corpus, alpha, 0.5, 0, passes=1, iterations=1, chunksize=2_500)[
            1
        ]
    )
    assert converged
    assert np.abs(found - themes).sum(axis=1).max() < 0.08
    assert held_out.expectation(found, alpha)[0] >= held_out.expectation(theirs, alpha)[0]


def test_three_known_themes_are_recovered_and_gensim_does_no_better():
    themes, alpha = np.random.default_rng(3).dirichlet(np.full(30, 0.5), 3), prior(0.2, 1, 3)
    corpus, unseen = (drawn(themes, alpha, [25] * 2_500, seed) for seed in (0, 1))
    likelihood, held_out = (Likelihood(c, np.ones(2_500), 3) for c in (corpus, unseen))
    binning = Binning("lund", Axis(0, 1, 30), Axis(0, 1, 1), False)
    start = engines.first_themes(likelihood, 0.5, 0, binning)
    found, converged = engines.exact(likelihood, alpha, 0.5, start, binning)
    theirs, _ = engines.with_gensim(corpus, alpha, 0.5, 0)
    distances = np.abs(found[:, None] - themes).sum(axis=2)
    assert converged and distances.min(axis=0).max() < 0.1 and distances[-1].argmin() == 2
    assert held_out.expectation(found, alpha)[0] >= held_out.expectation(theirs, alpha)[0]


def test_words_follow_their_bins_and_overflow():
    row = {"mass_jet": [0, 1, 1], "mass_parent": [35.0, 175.0, 1e5], "mass_drop": [0.0, 0.47, 1.0]}
    binning = Binning.default("mass")
    words = binning.corpus(pa.Table.from_pylist([row])).words
    assert np.transpose(np.unravel_index(words, binning.shape)).tolist() == [
        [0, 0, 0],
        [1, 14, 9],
        [1, 97, 19],
    ]
    with pytest.raises(InputError, match="limit"):
        Binning("lund", Axis(0, 0.001, 1000), Axis(0, 0.001, 1000))


def test_storing_splittings_moves_no_word(events):
    from latentjets.io.shards import decode_splittings, encode_splittings

    table = read_events(events).drop_columns(["file", "event", "selected"])
    stored = decode_splittings(encode_splittings(table).to_batches()[0])
    for binning in map(Binning.default, ("lund", "mass")):
        np.testing.assert_array_equal(binning.corpus(stored).words, binning.corpus(table).words)


def test_labels_never_reach_a_fit_and_a_seed_repeats_it(fitted, few):
    fit, options = fitted
    again = fit_topics(few.drop_columns("label"), executor=ThreadPoolExecutor(1), **options)
    np.testing.assert_array_equal(again.score(few), fit.score(few))


def test_a_saved_fit_scores_exactly(fitted, demo_events, tmp_path):
    fit, events = fitted[0], demo_events[:500]
    fit.save(tmp_path / "fit.json")
    loaded = load_fit(tmp_path / "fit.json")
    np.testing.assert_array_equal(loaded.score(events), fit.score(events))
    np.testing.assert_array_equal(loaded.score(events[7:9]), fit.score(events)[7:9])
    assert repr(loaded) == repr(fit)


def test_no_words_and_unseen_words_have_a_score(fitted):
    axis = {"selected": True, "pt1": 900.0, "pt2": 800.0}
    names = ("lund_jet", "lund_ln_kt", "lund_ln_inverse_angle")
    rows = [
        axis | dict(zip(names, words, strict=True))
        for words in ([[], [], []], [[1], [50.0], [50.0]])
    ]
    assert np.isfinite(fitted[0].score(pa.Table.from_pylist(rows))).all()


def test_the_score_is_the_talks_product_of_ratios(few):
    fit = fit_topics(few, folds=0, **TALK)
    corpus = fit.binning.corpus(few[:1])
    ratios = fit.themes[1, corpus.words] / fit.themes[0, corpus.words]
    assert fit.score(few)[0] == pytest.approx(np.log(ratios.prod()))
    assert stats.spearmanr(fit.score(few), fit.rare_share(few))[0] > 0.8


def test_fitted_qcd_passes_a_cut_no_more_often_than_unseen_qcd():
    train = event_sample("wprime", 0, background=3_000)
    unseen, passing = event_sample("wprime", 0, "test"), {}
    for folds in (0, 5):
        fit = fit_topics(train, rho=0.01, sigma=1, eta=0.05, folds=folds)
        passing[folds] = np.mean(fit.score(train) > np.quantile(fit.score(unseen), 0.99))
    assert passing[5] < 0.016 < passing[0]


@pytest.mark.parametrize(
    ("signal", "s_over_b", "words", "auc"),
    [("wprime", 0.01, "lund", 0.95), ("wprime", 0.01, "mass", 0.95), ("ttbar", 0.05, "mass", 0.9)],
)
def test_the_default_finds_a_signal_and_claims_none_without(signal, s_over_b, words, auc):
    fit = fit_topics(event_sample(signal, s_over_b, background=40_000), words)
    test = event_sample(signal, split="test")
    assert metrics.auc(test["label"], fit.score(test)) > auc
    assert fit.evidence.signal
    assert not fit.applied(event_sample(signal, 0, "test")).evidence.signal
    assert not fit_topics(event_sample(signal, 0, background=20_000), words).evidence.signal


@pytest.mark.parametrize("model", ["pairs", "exact"])
def test_weights_of_zero_remove_the_signal(model, few):
    qcd = few["label"].to_numpy() == 0
    assert fit_topics(few, weights=np.full(len(few), 1e-5)).evidence.signal
    fit = fit_topics(few, weights=3.0 * qcd, **MODELS[model])
    assert not fit.evidence.signal
    if model == "exact":
        np.testing.assert_allclose(
            fit.themes, fit_topics(few.filter(qcd), **TALK).themes, rtol=1e-4
        )


def test_an_even_prior_calls_the_harder_theme_rare():
    events = event_sample("ttbar", 1, background=3_000)
    for seed in range(4):
        fit = fit_topics(events, "mass", rho=1, sigma=1, folds=0, seed=seed)
        assert metrics.auc(events["label"], fit.score(events)) > 0.85


def test_the_landscape_agrees_with_single_fits(few):
    fits = list(scan(few, "lund", [0.3, 0.1], [1.0, 2.0]))
    assert [(fit.rho, fit.sigma) for fit in fits] == [(0.3, 1), (0.1, 1), (0.3, 2), (0.1, 2)]
    single = fit_topics(few, folds=0, **TALK).applied(few).perplexity
    assert fits[1].applied(few).perplexity == pytest.approx(single, rel=1e-3)


def test_the_tagger_behaves_like_an_estimator(few):
    np.testing.assert_array_equal(
        ThemeTagger().fit(few).decision_function(few), fit_topics(few).score(few)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rho": 0.1}, "go together"),
        ({"rho": -1, "sigma": 1}, "`rho`"),
        ({"themes": 1}, "`themes`"),
        ({"mjj": (1, 2)}, "too few"),
        ({"words": "other"}, "`words`"),
    ],
)
def test_bad_options_are_refused(options, message, few):
    with pytest.raises(InputError, match=message):
        fit_topics(few, **options)


def test_evidence_is_the_poisson_tail_of_the_best_cut_after_its_trials():
    observed, chance = np.array([3, 60, 130, 1100]), np.array([2.0, 10.0, 100.0, 1000.0])
    evidence = Evidence.of(np.array([observed, chance, chance]))
    assert evidence.allowance == pytest.approx(1.25 * 1.1**2)
    assert evidence.observed == pytest.approx(60)
    assert evidence.expected == pytest.approx(10 * evidence.allowance + 0.5)
    tail = stats.poisson.sf(59, evidence.expected)
    assert evidence.significance == pytest.approx(stats.norm.isf(3 * tail))
    # Weights of 5 carry no more information, and a deficit is no evidence.
    heavy = Evidence.of(np.array([5 * observed, 5 * chance, 25 * chance]))
    assert heavy.significance == pytest.approx(evidence.significance)
    assert Evidence.of(np.array([chance / 2, chance, chance])).significance == 0


@pytest.mark.parametrize("tie", TIES)
def test_what_ties_qcd_jets_together_is_no_signal(tie):
    qcd = TIES[tie](event_sample("wprime", 0, background=30_000), np.random.default_rng(0))
    assert not fit_topics(qcd).evidence.signal


def test_a_signal_is_found_through_pileup():
    fit = fit_topics(event_sample("wprime-pileup", 0.01))
    test = event_sample("wprime-pileup", split="test")
    assert fit.evidence.signal and metrics.auc(test["label"], fit.score(test)) > 0.95
    assert not fit_topics(event_sample("wprime-pileup", 0)).evidence.signal


def test_softkiller_empties_half_of_the_patches_and_spares_a_quiet_event():
    from latentjets.physics.particles import Events, four_momenta, kinematics
    from latentjets.physics.softkiller import without_pileup

    random = np.random.default_rng(0)
    pt, eta, phi = (
        random.exponential(1, 900),
        *random.uniform([[-2.4], [0]], [[2.4], [6.28]], (2, 900)),
    )
    left = kinematics(without_pileup(Events(four_momenta(pt, eta, phi), np.array([0, 900]), {})).p4)
    patches = np.histogram2d(
        left["eta"], left["phi"] % (2 * np.pi), (8, 10), [(-2.4, 2.4), (0, 2 * np.pi)]
    )
    assert (patches[0] > 0).sum() == 40 and left["pt"].min() > np.median(pt)
    few = Events(four_momenta(pt[:30], eta[:30], phi[:30]), np.array([0, 30]), {})
    assert without_pileup(few) is few


def test_a_fit_refuses_events_of_another_radius(events, few):
    with pytest.raises(InputError, match="radius"):
        fit_topics(few, folds=0).score(read_events(events, radius=1.0))
