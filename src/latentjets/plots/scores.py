"""The scores, and the events that have the highest."""

import numpy as np
import pandas as pd

from latentjets.arrays import Floats
from latentjets.plots import DATA, QCD, SIGNAL, Picture, canvas, finish


def distribution(scores: Floats, weights: Floats, name: str, what: str) -> Picture:
    """A histogram of the scores that are defined."""
    known = np.isfinite(scores + weights)
    counts, edges = np.histogram(scores[known], 40, weights=weights[known])
    figure, axes = canvas(height=2.6)
    axes.stairs(counts, edges, color=DATA)
    finish(axes, name, f"{what} / {edges[1] - edges[0]:.2g}", yscale="log")
    return figure


def candidates(rows: pd.DataFrame, weights: Floats, share: float = 0.005) -> Picture:
    """The masses of the events with the highest scores, over those of all scored events."""
    scored = np.isfinite(rows["score"].to_numpy() + weights)
    rows, weights = rows[scored], weights[scored]
    best = rows["score"].rank(ascending=False).to_numpy() <= max(share * len(rows), 10)
    names = [name for name in ("mjj", "mass1", "mass2") if rows[name].notna().any()]
    figure, axes = canvas(1, len(names), 2.0 * len(names), squeeze=False)
    for panel, name in zip(axes.flat, names, strict=True):
        values = rows[name].to_numpy()
        edges = np.histogram_bin_edges(np.r_[values[best], np.quantile(values, (0.02, 0.98))], 30)
        every = np.histogram(values, edges, weights=weights)[0] * best.mean()
        panel.stairs(every, edges, fill=True, color=QCD, alpha=0.5, label="All events, scaled")
        own = np.histogram(values[best], edges, weights=weights[best])[0]
        panel.stairs(own, edges, color=SIGNAL, linewidth=1.5, label="Candidates")
        finish(panel, name, "Events")
    return figure
