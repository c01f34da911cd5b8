"""A mixture drawn over its data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from latentjets.arrays import Floats
from latentjets.mixtures.base import MixtureFit
from latentjets.mixtures.families import FAMILIES
from latentjets.mixtures.joint import JointFit
from latentjets.mixtures.paper import PaperFit
from latentjets.options import MASSES
from latentjets.plots import (
    DATA,
    GREY,
    LABELS,
    OTHER,
    PARTLY_MERGED,
    QCD,
    SIGNAL,
    Picture,
    canvas,
    finish,
)

# The ranks at which the three panels' ranges of τ end, for a common particle and for a rare one.
_PANEL_RANKS, _RARE_PANEL_RANKS, _RARE_SHARE = (0.28, 0.72), (0.02, 0.13), 0.05
_COLOURS = {"continuum": QCD, "partly_merged": PARTLY_MERGED}
_NAMES = {"continuum": "QCD", "partly_merged": "Partly merged"}


def fit_over_data(fit: MixtureFit, jets: pd.DataFrame) -> Picture:
    """The QCD and top components, stacked under the data, with the pulls below.

    For the joint model these are the fitted jets, in three ranges of the sliced ratio, and the
    band holds 95% of the data sets that the posterior predicts.
    """
    if isinstance(fit, JointFit):
        return _spectra(fit)
    assert isinstance(fit, PaperFit)
    sample = fit.sample(jets)
    x, total = sample.columns[fit.model], sample.weights.sum()
    edges = np.linspace(0, min(np.quantile(x, 0.999) * 1.1, FAMILIES[fit.model].support[1]), 41)
    counts, variances = (np.histogram(x, edges, weights=sample.weights**n)[0] for n in (1, 2))
    fine = np.linspace(edges[0], edges[-1], 401)
    areas = (fit.densities((fine[1:] + fine[:-1]) / 2) * fine[1]).reshape(2, 40, -1).sum(axis=2)
    shares = np.array([[fit.fraction.qcd], [1 - fit.fraction.qcd]])
    figure, axes = canvas(1, 2, 4.0, sharex=True, height_ratios=(3, 1))
    qcd, top = areas * shares * total
    stack(axes, edges, counts, variances, {"continuum": qcd, "top": top}, "top")
    finish(axes[0], "", "Jets / unit")
    finish(axes[1], fit.model, "Pull")
    return figure


def window_over_data(fit: JointFit, jets: pd.DataFrame) -> Picture:
    """A saved fit's shapes, at the fraction that it now holds, over other jets in the window."""
    sample = fit.sample(jets)
    data = fit.histogram.refill(sample.columns, sample.weights)
    inside = np.flatnonzero(data.select_window(fit.window))
    shapes = fit.components.sum(axis=1)[:, inside]
    yields = np.array([fit.fraction.qcd, 1 - fit.fraction.qcd]) * sample.weights.sum()
    edges = data.mass_edges[inside[0] : inside[-1] + 2]
    counts, variances = (
        values.sum(axis=(0, 1))[inside] for values in (data.counts, data.variances)
    )
    figure, axes = canvas(1, 2, 3.6, sharex=True, height_ratios=(3, 1))
    qcd, signal = shapes * (yields / shapes.sum(axis=1))[:, None]
    stack(axes, edges, counts, variances, {"continuum": qcd, fit.particle: signal}, fit.particle)
    finish(axes[0], "", "Jets / GeV")
    finish(axes[1], MASSES[fit.mass], "Pull")
    return figure


def _spectra(fit: JointFit) -> Picture:
    data = fit.histogram
    is_rare = 1 - fit.fraction.qcd < _RARE_SHARE
    ranks = data.counts[0][:, data.select_window(fit.window)].sum(axis=1).cumsum()
    targets = np.array(_RARE_PANEL_RANKS if is_rare else _PANEL_RANKS)[:, None]
    first, second = np.abs(ranks[:-1] / ranks[-1] - targets).argmin(axis=1) + 1
    groups = (slice(0, first), slice(first, second), slice(second, None))
    cuts = [f"{data.tau_edges[index - 1]:.2f}" for index in (first, second)]
    titles = (f"< {cuts[0]}", f"from {cuts[0]} to {cuts[1]}", f"> {cuts[1]}")
    figure, axes = canvas(1, 6, 7.4, sharex=True, height_ratios=(3, 1) * 3)
    for panels, group, title in zip(axes.reshape(3, 2), groups, titles, strict=True):
        counts, variances = (x[0, group].sum(axis=0) for x in (data.counts, data.variances))
        spread = fit.draws[:, :, group].sum(axis=(1, 2)).std(axis=0)
        spectra = {kind: values[group].sum(axis=0) for kind, values in fit.spectra.items()}
        stack(panels, data.mass_edges, counts, variances, spectra, fit.particle, spread)
        panels[0].set_title(f"{LABELS[data.ratio]} {title}", fontsize="medium")
        for edge in fit.window:
            panels[0].axvline(edge, color=GREY, linestyle=":", linewidth=1)
        panels[0].set_ylabel("Jets / GeV")
        panels[1].set_ylabel("Pull")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    finish(axes[-1], MASSES[fit.mass], "Pull")
    return figure


def stack(
    axes: Any,
    edges: Floats,
    counts: Floats,
    variances: Floats,
    spectra: Mapping[str, Floats],
    signal: str,
    spread: Any = 0.0,
) -> None:
    """Draw the kinds of jet under the data, with the signal on top, and the pulls below."""
    above, below = axes
    centres, widths, total = (edges[1:] + edges[:-1]) / 2, np.diff(edges), 0 * counts
    for kind in sorted(spectra, key=lambda kind: kind == signal):
        if spectra[kind].sum() > 0:
            colour = SIGNAL if kind == signal else _COLOURS.get(kind, OTHER)
            label = _NAMES.get(kind, kind.replace("_", " ").capitalize())
            heights = {"values": (total + spectra[kind]) / widths, "baseline": total / widths}
            above.stairs(edges=edges, fill=True, color=colour, alpha=0.7, label=label, **heights)
        total = total + spectra[kind]
    errors = np.sqrt(variances) / widths
    above.errorbar(
        centres, counts / widths, errors, fmt=".", ms=3, lw=0.8, color=DATA, label="Data"
    )
    unit = variances.sum() / max(abs(counts.sum()), 1e-300)
    noise = np.sqrt(unit * np.maximum(total, unit)) + 1e-300
    band = 1.96 * np.hypot(1, spread / noise) * np.ones(len(total))
    below.stairs(band, edges, baseline=-band, fill=True, color=GREY, alpha=0.25)
    below.plot(centres, (counts - total) / noise, ".", ms=3, color=DATA)
