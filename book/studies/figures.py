"""Figures that more than one chapter draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from latentjets import metrics
from latentjets.arrays import Floats
from latentjets.mixtures.counting import BinnedJets
from latentjets.mixtures.paper import PaperFit
from latentjets.plots import DATA, GREY, LABELS, OURS, QCD, TOP, Picture, canvas, finish


def classes_and_sum(fit: PaperFit, supervised: PaperFit, jets: pd.DataFrame) -> Picture:
    """The paper's Figs. 2 and 3: each class with both fits, and then their sums."""
    sample = fit.sample(jets)
    x, labels = sample.columns[fit.model], jets["label"].to_numpy()[sample.rows]
    edges = np.linspace(0, np.quantile(x, 0.999) * 1.1, 45)
    grid, unit = np.linspace(1e-3, edges[-1], 300), 1 / (len(x) * edges[1])
    figure, (above, below) = canvas(1, 2, 5.2, sharex=True)
    for label, (name, colour) in enumerate((("QCD", QCD), ("Top", TOP))):
        counts = np.histogram(x[labels == label], edges)[0]
        above.stairs(counts * unit, edges, fill=True, color=colour, alpha=0.3, label=name)
    below.stairs(
        np.histogram(x, edges)[0] * unit, edges, fill=True, color=GREY, alpha=0.3, label="Data"
    )
    for model, style, name in ((fit, "-", "No labels"), (supervised, "--", "With labels")):
        qcd, top = model.densities(grid) * [[model.fraction.qcd], [1 - model.fraction.qcd]]
        above.plot(grid, qcd, style, color=QCD)
        above.plot(grid, top, style, color=TOP)
        below.plot(grid, qcd + top, style, color=DATA, label=name)
    finish(above, "", "Density")
    finish(below, fit.model, "Density")
    return figure


def fractions_against_truth(
    axes: Any, series: Mapping[str, tuple[pd.DataFrame, str]], title: str = ""
) -> None:
    """Draw each named table's mean `qcd_fraction` at each `p`, in its colour."""
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    for name, (rows, colour) in series.items():
        fractions = rows.groupby("p")["qcd_fraction"]
        mean, style = fractions.mean(), "o-" if colour == OURS else "s--"
        errors = fractions.std().fillna(0)
        axes.errorbar(mean.index, mean, errors, fmt=style, ms=4, lw=1, color=colour, label=name)
    finish(axes, "True QCD share $p$", "Fitted QCD fraction", xlim=(0, 1), ylim=(0, 1), title=title)


def intervals(axes: Any, trials: pd.DataFrame) -> None:
    """Draw each trial's error and interval, with the draws of one `p` side by side."""
    place = trials["p"] + 0.016 * (trials["seed"] - trials["seed"].mean())
    axes.axhline(0, color=GREY, linestyle=":")
    axes.vlines(
        place, trials["low"] - trials["truth"], trials["high"] - trials["truth"], OURS, lw=1
    )
    axes.plot(place, trials["qcd_fraction"] - trials["truth"], "o", ms=3, color=OURS)
    finish(axes, "True QCD share $p$", "Fitted minus true", xticks=trials["p"].unique())


def by_class(axes: Any, values: Any, labels: Any, bins: Any, signal: str = "Top") -> None:
    """Draw the density of each true class."""
    values, labels = np.asarray(values), np.asarray(labels)
    for label, (name, colour) in enumerate((("QCD", QCD), (signal, TOP))):
        own = values[(labels == label) & np.isfinite(values)]
        density = np.histogram(own, bins)[0] / len(own) / np.diff(bins)
        axes.stairs(density, bins, color=colour, label=name)
        axes.stairs(density, bins, color=colour, fill=True, alpha=0.12)


def rejection_curves(
    axes: Any, labels: Any, scores: Mapping[str, Any], signal: str = "Top"
) -> None:
    """Draw each tagger's QCD rejection against its efficiency, with its AUC in the legend."""
    for name, values in scores.items():
        background, efficiency = metrics.roc(labels, values)
        shown = background > 0
        legend = f"{name}, AUC {metrics.auc(labels, values):.3f}"
        axes.plot(efficiency[shown], 1 / background[shown], label=legend)
    finish(axes, f"{signal} efficiency", "QCD rejection", yscale="log", xlim=(0, 1))


def reliability(axes: Any, labels: Any, scores: Floats) -> float:
    """Draw the true top share against `p_top`, and return their mean distance."""
    known = np.isfinite(scores)
    said, true = metrics.reliability(labels, scores)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    errors = np.sqrt(true * (1 - true) * len(true) / known.sum())
    axes.errorbar(said, true, errors, fmt="o", ms=4, color=TOP)
    finish(axes, "p_top", "True share of tops")
    return float(np.abs(true - said).mean())


def draw_peak(
    jets: BinnedJets, yields: Mapping[str, Floats], particle: str, slice_count: int
) -> Picture:
    """The last category's first slices over their fit, and below with the background subtracted."""
    histogram = jets.histograms[-1]
    edges, widths = histogram.mass_edges, np.diff(histogram.mass_edges)
    counts = histogram.counts[:, :slice_count].sum(axis=(0, 1))
    spectra = {kind: cells[-1, :, :slice_count].sum(axis=(0, 1)) for kind, cells in yields.items()}
    signal = spectra.pop(particle) / widths
    background, errors = sum(spectra.values()) / widths, np.sqrt(counts) / widths
    figure, axes = canvas(1, 2, 4.8, sharex=True)
    axes[0].stairs(background, edges, fill=True, color=QCD, alpha=0.7, label="Background")
    name = {"top": "Top", "w": "W and Z"}[particle]
    for panel, baseline in zip(axes, (background, 0 * background), strict=True):
        style = {"fill": True, "color": TOP, "alpha": 0.7, "label": name}
        panel.stairs(baseline + signal, edges, baseline=baseline, **style)
        points = counts / widths - background + baseline
        panel.errorbar(histogram.centers, points, errors, fmt=".", color=DATA, label="Collisions")
    cut = f"{LABELS[histogram.ratio]} < {histogram.tau_edges[slice_count - 1]:.2f}"
    finish(axes[0], "", "Jets / GeV", title=cut)
    axes[1].set(xlabel=LABELS["softdrop_mass"], ylabel="Minus background")
    return figure
