"""Slow studies of the topic models: many seeds, QCD alone, gensim and the landscape."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from latentjets import metrics
from latentjets.samples import event_sample
from latentjets.topics import fit_topics
from latentjets.topics.engines import AUTHORS_SETTINGS, DEFAULT_SETTINGS
from latentjets.topics.fit import TopicFit
from latentjets.topics.landscape import scan
from latentjets.topics.likelihood import Likelihood
from latentjets.topics.words import Binning

# Each signal's s/b, its number of QCD events, and the talk's (ρ, Σ) for it.
SEARCHES: dict[str, tuple[float, int, dict[str, Any]]] = {
    "wprime": (0.01, 100_000, {"rho": 0.1, "sigma": 1.0}),
    "ttbar": (0.05, 50_000, {"rho": 0.1, "sigma": 1.5}),
    "xy": (0.01, 100_000, {"rho": 0.1, "sigma": 1.0}),
}
RHOS, SIGMAS = np.geomspace(1, 3e-4, 32), np.geomspace(0.1, 20, 32)


def training_events(signal: str, seed: int) -> pa.Table:
    """One seed's mixture for a search."""
    s_over_b, background, _ = SEARCHES[signal]
    return event_sample(signal, s_over_b, background=background, seed=seed)


def measure(fit: TopicFit, signal: str) -> dict[str, Any]:
    """How well a fit tags every test event, and its own evidence."""
    test = event_sample(signal, split="test")
    labels, scores = test["label"].to_numpy(), fit.score(test)
    rejection = metrics.rejection(labels, scores)
    return {
        "auc": metrics.auc(labels, scores),
        "rejection": rejection.value,
        "rejection_error": rejection.error,
        "significance": fit.evidence.significance if fit.evidence else np.nan,
    }


def lda_row(signal: str, words: str, seed: int, **engine: Any) -> dict[str, Any]:
    """LDA at the talk's prior, with its perplexity on an unseen mixture."""
    s_over_b, _, prior = SEARCHES[signal]
    fit = fit_topics(training_events(signal, seed), words, folds=0, seed=seed, **prior, **engine)
    unseen = event_sample(signal, s_over_b, "test")
    return measure(fit, signal) | {"perplexity": fit.applied(unseen).perplexity}


def both_models(events: pa.Table, signal: str, seed: int) -> pd.DataFrame:
    """The default model and the exact LDA at the talk's prior, on each kind of word."""
    models = {"default": {}, "exact": SEARCHES[signal][2]}
    return pd.DataFrame(
        {"words": words, "model": name}
        | measure(fit_topics(events, words, seed=seed, **options), signal)
        for words, (name, options) in product(("lund", "mass"), models.items())
    )


def seeds() -> pd.DataFrame:
    """The default model and the exact LDA at the talk's prior, for each signal and kind of word."""
    rows = []
    for signal, words, seed in product(SEARCHES, ("lund", "mass"), range(10)):
        case = {"signal": signal, "words": words, "seed": seed}
        fit = fit_topics(training_events(signal, seed), words, seed=seed)
        rows.append(case | {"model": "default"} | measure(fit, signal))
        rows.append(case | {"model": "exact"} | lda_row(signal, words, seed))
    return pd.DataFrame(rows)


def gensim() -> pd.DataFrame:
    """gensim at the talk's prior, with the authors' settings and with 10 default passes."""
    cases = [("wprime", "lund", seed) for seed in range(10)] + [("ttbar", "mass", 0)]
    setups = {"authors": AUTHORS_SETTINGS, "10 passes": DEFAULT_SETTINGS}
    return pd.DataFrame(
        {"signal": signal, "words": words, "seed": seed, "model": name}
        | lda_row(signal, words, seed, engine="gensim", gensim_settings=settings)
        for (signal, words, seed), (name, settings) in product(cases, setups.items())
    ).drop(columns="significance")


def qcd_alone() -> pd.DataFrame:
    """The evidence where there is no signal, in random parts of both splits."""
    sizes = {("wprime", "train"): 80_000, ("wprime", "test"): 40_000}
    sizes |= {("ttbar", "train"): 40_000, ("ttbar", "test"): 16_000}
    rows = []
    for ((signal, split), size), words, seed in product(sizes.items(), ("lund", "mass"), range(10)):
        events = event_sample(signal, 0, split, background=size, seed=seed)
        evidence = fit_topics(events, words, seed=seed).evidence
        rows.append(
            {"background": signal, "split": split, "words": words, "seed": seed} | vars(evidence)
        )
    return pd.DataFrame(rows)


def small_samples() -> pd.DataFrame:
    """The talk's two small W′ samples, on Lund words without ℓ, beside the default model."""
    cases = [(10_000, 100, 0.0009, 5.2), (1_600, 40, 0.09, 4.0)]
    binning, rows = Binning.default("lund", by_jet=False), []
    for (qcd, signal, rho, sigma), seed in product(cases, range(30)):
        events = event_sample("wprime", signal / qcd, background=qcd, seed=seed)
        fits = {
            "exact": fit_topics(events, binning, rho=rho, sigma=sigma, folds=0, seed=seed),
            "default": fit_topics(events, seed=seed),
        }
        case = {"qcd": qcd, "signal": signal, "seed": seed}
        rows += [case | {"model": name} | measure(fit, "wprime") for name, fit in fits.items()]
    return pd.DataFrame(rows)


def landscape() -> pd.DataFrame:
    """1,024 exact fits to the W′ on Lund words, with their perplexity on unseen events."""
    binning = Binning.default("lund")
    splits = {"train": training_events("wprime", 0), "test": event_sample("wprime", split="test")}
    corpora = {name: binning.corpus(events) for name, events in splits.items()}
    unseen = binning.corpus(event_sample("wprime", SEARCHES["wprime"][0], "test"))
    likelihood, rows = Likelihood(unseen, np.ones(len(unseen.lengths))), []
    for fit in scan(splits["train"], "lund", RHOS.tolist(), SIGMAS.tolist()):
        log_perplexity = -likelihood.expectation(fit.themes, fit.alpha)[0] / len(unseen.words)
        row = {"rho": fit.rho, "sigma": fit.sigma, "perplexity": np.exp(log_perplexity)}
        for name, corpus in corpora.items():
            labels = splits[name]["label"].to_numpy()
            row[f"{name}_auc"] = metrics.auc(labels, corpus.sums(fit.word_scores()))
        rows.append(row)
    return pd.DataFrame(rows)
