"""Fits to seeded draws of jets, scored on one balanced sample that no fit has seen."""

from typing import Any

import pandas as pd

from latentjets import metrics
from latentjets.mixtures import fit_mixture
from latentjets.mixtures.base import MixtureFit
from latentjets.samples import jet_sample

from book.studies.pages import table

# Table 1 of the paper: π0, accuracy and AUC at each true QCD share p.
PAPER = pd.DataFrame(
    {
        "qcd_fraction": [0.16, 0.30, 0.42, 0.54, 0.71],
        "accuracy": [0.69, 0.74, 0.75, 0.75, 0.74],
        "auc": [0.80, 0.81, 0.81, 0.81, 0.81],
    },
    pd.Index([0.1, 0.3, 0.5, 0.7, 0.9], name="p"),
)


def estimate(fit: MixtureFit) -> dict[str, Any]:
    """A fit's fraction with its errors, as a row of a table."""
    fraction, (low, high) = fit.fraction, fit.fraction.interval
    errors = {"statistical": fraction.statistical, "shape": fraction.shape}
    return {"qcd_fraction": fraction.qcd, "low": low, "high": high, **errors}


def measure(fit: MixtureFit, test: pd.DataFrame) -> dict[str, Any]:
    """A fit's fraction, and how well it tags labelled jets."""
    scores, labels = fit.score(test), test["label"]
    return estimate(fit) | {
        "accuracy": metrics.accuracy(labels, scores),
        "auc": metrics.auc(labels, scores),
        "rejection": metrics.rejection(labels, scores).value,
    }


def repeated(model: str, p: float, seeds: range, source: str = "simulation") -> pd.DataFrame:
    """One row for each seed's draw of 20,000 training jets."""
    test = jet_sample(0.5, "test", source=source)
    rows = []
    for seed in seeds:
        fit = fit_mixture(jet_sample(p, seed=seed, source=source), model, seed=seed)
        rows.append({"p": p, "seed": seed, **measure(fit, test)})
        if model == "joint":
            alike = jet_sample(p, "test", jets=5_000, source=source)
            said, true = metrics.reliability(alike["label"], fit.score(alike))
            rows[-1]["miscalibration"] = abs(said - true).mean()
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def load_trials() -> pd.DataFrame:
    """The trials on the benchmark and its variations, with priors that were made without them."""
    return table("trials").query("priors == 'left out'")


def against_truth(trials: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    """For each group of trials: the largest mean error over p, and how the intervals did."""

    def summary(rows: pd.DataFrame) -> pd.Series:
        errors = (rows["qcd_fraction"] - rows["truth"]).groupby(rows["p"]).mean()
        return pd.Series(
            {
                "Fits": len(rows),
                "Worst bias": errors.abs().max(),
                "Worst fit": (rows["qcd_fraction"] - rows["truth"]).abs().max(),
                "Covered": rows["truth"].between(rows["low"], rows["high"]).mean(),
                "Mean width": (rows["high"] - rows["low"]).mean(),
                "Jets": rows["jets"].mean(),
            }
        )

    return trials.groupby(by, sort=False).apply(summary).astype({"Fits": int, "Jets": int})
