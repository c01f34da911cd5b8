"""Each peer beside us, in the same run and on the same input, with the results compared."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import awkward as ak
import fastjet
import inputs
import numpy as np
import pandas as pd
import plain_script
import tomotopy
import torch
from gensim.models import LdaModel, LdaMulticore
from timing import COMMAND, process, text, timed

from latentjets import event_sample, fit_mixture, fit_topics, read_jets
from latentjets.parallel import in_order, serial_algebra
from latentjets.physics.particles import Jets
from latentjets.physics.reclustering import recluster
from latentjets.search.events import Dijets
from latentjets.topics.engines import bags
from latentjets.topics.likelihood import Likelihood

from book.studies.baselines import in_window
from book.studies.peers import tree_scores

Rows = Iterator[dict[str, Any]]


def _ours(jets: Jets) -> tuple[np.ndarray, ...]:
    trees = recluster(jets, 0.8, groomed=True, splittings=True)
    return trees.taus[:, :3], trees.lund.values[:, 0], trees.softdrop_mass


def _fastjet(particles: ak.Array, groomed: bool = True) -> tuple[ak.Array, ...]:
    definition = fastjet.JetDefinition(fastjet.cambridge_algorithm, 10.0)
    sequence = fastjet.ClusterSequence(particles, definition)
    taus = sequence.njettiness(axes_definition="KT_Axes", njets=[1, 2, 3], beta=1.0, R0=0.8)
    lund, drop = sequence.exclusive_jets_lund_declusterings(1), {"beta": 0, "symmetry_cut": 0.1}
    if not groomed:
        return taus, lund
    return taus, lund, sequence.exclusive_jets_softdrop_grooming(1, R0=0.8, **drop).msoftdrop


def kernel() -> Rows:
    """τ1 to τ3, the soft-drop mass and the Lund splittings, a jet."""
    for size in (20, 60, 200):
        jets = inputs.even_jets(400_000 // size, size)
        named = inputs.lists(jets)
        particles = ak.zip({k: named[k] for k in inputs.CARTESIAN})
        theirs, (taus, lund, mass) = timed(_fastjet, particles, repeats=2)
        ungroomed, _ = timed(_fastjet, particles, groomed=False)
        ours, (own_taus, ln_kt, own_mass) = timed(_ours, jets, repeats=7)
        kt = ak.to_numpy(ak.flatten(lund.kt, axis=None))
        np.testing.assert_allclose(own_taus, ak.to_numpy(taus), rtol=1e-9)
        np.testing.assert_allclose(ln_kt, np.log(kt[kt > 1]), atol=1e-9)
        np.testing.assert_allclose(own_mass, np.maximum(ak.to_numpy(mass), 0), rtol=1e-9, atol=1e-4)
        one, _ = timed(lambda chunks: list(map(_ours, chunks)), [jets] * 8)
        two, _ = timed(lambda chunks: list(in_order(_ours, chunks)), [jets] * 8)
        yield {
            "Constituents": size,
            "fastjet": text(theirs / len(jets)),
            "latentjets": text(ours / len(jets)),
            "Ratio": f"{theirs / ours:.1f}×",
            "If fastjet skips soft drop": f"{ungroomed / ours:.1f}×",
            "On two cores": f"{one / two:.2f}× more",
        }


def _row(work: str, peer: str, theirs: float, ours: float, agreement: str) -> dict[str, str]:
    times = {"Its time": text(theirs), "latentjets": text(ours), "Ratio": f"{theirs / ours:.0f}×"}
    return {"Work": work, "Peer": peer, **times, "Agreement": agreement}


def _gamma_map() -> Rows:
    jets = in_window(inputs.table(200_000))[["mass", "tau32"]]
    ours, fit = timed(fit_mixture, jets, "tau32", repeats=7)
    x = jets["tau32"].to_numpy().copy()
    optimum = -float(
        plain_script.mixture(torch.tensor(fit.parameters)).log_prob(torch.tensor(x)).sum()
    )
    theirs, zeta = timed(plain_script.fit_by_svi, x, optimum + 0.1, repeats=1)
    difference = abs(float(zeta[0]) - fit.fraction.qcd)
    assert difference < fit.fraction.statistical
    yield _row("Two-Gamma MAP", "Pyro SVI", theirs, ours, f"π0 within {difference:.4f}")


def _lda() -> Rows:
    events = event_sample("wprime", 0.01, background=99_000, seed=11)
    ours, fit = timed(fit_topics, events, rho=0.1, sigma=1.0, folds=0, repeats=5)
    corpus, unseen = map(fit.binning.corpus, (events, event_sample("wprime", 0.01, "test")))
    likelihood = Likelihood(unseen, np.ones(len(unseen.lengths)))

    def perplexity(themes: np.ndarray) -> float:
        themes = themes.astype(float) / themes.astype(float).sum(axis=1, keepdims=True)
        return float(np.exp(-likelihood.expectation(themes, fit.alpha)[0] / len(unseen.words)))

    own, documents, runs = perplexity(fit.themes), bags(corpus), []
    settings = {"num_topics": 2, "alpha": fit.alpha, "eta": 0.5, "random_state": 0}
    settings |= {"id2word": {word: str(word) for word in range(corpus.size)}, "eval_every": None}
    for kind, extra in ((LdaModel, {}), (LdaMulticore, {"workers": 1})):
        tried = []
        for passes in (1, 2, 4):
            seconds, model = timed(kind, documents, passes=passes, repeats=1, **settings, **extra)
            tried.append(
                (seconds, perplexity(model.get_topics()), f"{kind.__name__}, passes={passes}")
            )
        best = min(run[1] for run in tried)
        assert own <= best
        runs.append(min(run for run in tried if run[1] < best * 1.001))
    theirs, reached, name = min(runs)
    yield _row(
        "Two-theme LDA", f"gensim {name}", theirs, ours, f"perplexity {reached:.1f}; ours {own:.1f}"
    )

    sampler = tomotopy.LDAModel(k=2, alpha=fit.alpha.tolist(), eta=0.5, seed=0)
    sampler.optim_interval = 0
    for words in np.split(corpus.words, corpus.offsets[1:-1]):
        sampler.add_doc([str(word) for word in words])
    theirs, reached, themes = 0.0, np.inf, np.full_like(fit.themes, 0.5)
    while reached > own * 1.002:
        assert sampler.global_step < 5_000
        theirs += timed(sampler.train, 10, workers=1, repeats=1)[0]
        counts = [sampler.get_topic_word_dist(k, normalize=False) for k in (0, 1)]
        themes[:, [int(word) for word in sampler.used_vocabs]] = counts
        reached = perplexity(themes)
    name = f"tomotopy, {sampler.global_step} sweeps"
    yield _row("Two-theme LDA", name, theirs, ours, f"perplexity {reached:.1f}; ours {own:.1f}")


def fits() -> Rows:
    """The Gamma mixture on 200,000 jets, and LDA on 100,000 events."""
    # Each of our fits takes one thread, so all are held to one core.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with serial_algebra():
        rows = [*_gamma_map(), *_lda()]
    os.sched_setaffinity(0, cores)
    yield from rows


def script() -> Rows:
    """The paper's 1.2 million jets in the reference layout, from the file to scores."""
    with tempfile.TemporaryDirectory() as scratch:
        file, scores = Path(scratch, "a.h5"), Path(scratch, "theirs.parquet")
        inputs.write_reference(file, 1_200_000)
        ours = min(
            process(*COMMAND, "tag", file, "--model", "tau32", "--out", scratch) for _ in range(3)
        )
        theirs = process(sys.executable, plain_script.__file__, file, scores)
        both = [
            pd.read_parquet(path)["p_top"] for path in (scores, Path(scratch, "scores.parquet"))
        ]
    np.testing.assert_allclose(*both, atol=0.01)
    for name, (seconds, memory) in (("The plain script", theirs), ("latentjets tag", ours)):
        yield {"Program": name, "Time": text(seconds), "Peak memory": f"{memory:.2f} GB"}
    time, memory = np.divide(theirs, ours)
    yield {"Program": "Ratio", "Time": f"{time:.1f}×", "Peak memory": f"{memory:.1f}×"}


def scan() -> Rows:
    """A search of a million events from a table, beside the trees in windows 200 GeV apart."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "a.parquet")
        inputs.dijet_table(1_000_000).to_parquet(file)
        ours, memory = process(*COMMAND, "search", file, "--out", scratch)
        events = Dijets.of(read_jets(file, with_fourier=False))
    windows = np.arange(3_100, 6_000, 200)
    theirs = sum(timed(tree_scores, events, mjj, repeats=1)[0] for mjj in windows)
    yield {"Program": f"Boosted trees, {len(windows)} windows", "Time": text(theirs)}
    yield {"Program": "latentjets search", "Time": text(ours), "Peak memory": f"{memory:.2f} GB"}
    yield {"Program": "Ratio", "Time": f"{theirs / ours:.0f}×"}
