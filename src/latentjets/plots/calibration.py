"""A calibration: the fits of the failing and the passing jets, and the results against pT."""

import numpy as np

from latentjets.mixtures.calibration.result import QUANTITIES, Calibration, pt_text
from latentjets.mixtures.summaries import average_yields
from latentjets.plots import Picture, canvas, finish
from latentjets.plots.mixtures import stack


def categories(calibration: Calibration, passing: str, mass: str = "mass") -> Picture:
    """One cut's fit over the data, with a row for each bin of pT."""
    uncut, split = calibration.uncut, calibration.splits[passing]
    rows, yields = len(uncut.bins), average_yields(split.posterior)
    figure, axes = canvas(2, 2 * rows, 0.7 + 2.2 * rows, sharex=True, height_ratios=(3, 1) * rows)
    for panels, one in zip(axes.reshape(rows, 2, 2), uncut.bins, strict=True):
        chosen = uncut.pt_bins_of(one)
        for side, (name, data) in enumerate(zip(("Fail", "Pass"), split.histograms, strict=True)):
            counts, variances = (x[chosen].sum(axis=(0, 1)) for x in (data.counts, data.variances))
            spectra = {kind: own[side, chosen].sum(axis=(0, 1)) for kind, own in yields.items()}
            particle = uncut.model.particle
            stack(panels[:, side], data.mass_edges, counts, variances, spectra, particle)
            panels[0, side].set_title(f"{name}, {pt_text(one)}", fontsize="medium")
        panels[0, 0].set_ylabel("Jets / GeV")
        panels[1, 0].set_ylabel("Pull")
    finish(axes[-1, 0], mass, "Pull")
    finish(axes[-1, 1], mass, "")
    handles = axes[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=3, frameon=False)
    return figure


def against_pt(calibration: Calibration) -> Picture:
    """The efficiencies, the mistag rates and any scale factors, with their errors (1σ)."""
    table = calibration.table()
    names = [name for name in QUANTITIES if name in table]
    pts = calibration.uncut.sample.columns.get("pt", np.zeros(1))
    figure, axes = canvas(1, len(names), 0.6 + 1.7 * len(names), sharex=True)
    for panel, name in zip(axes, names, strict=True):
        for text, rows in table.groupby("passing", sort=False):
            low, high = np.clip(np.array(list(rows["pt"])).T, np.nanmin(pts), np.nanmax(pts))
            values, errors = (rows[key].to_numpy(float) for key in (name, f"{name}_error"))
            # A dollar sign in a column's name must not start a formula.
            label = " " + str(text).replace("$", r"\$")
            panel.errorbar(
                (low + high) / 2, values, errors, (high - low) / 2, "o", ms=4, label=label
            )
        panel.set_ylabel(QUANTITIES[name].capitalize())
    axes[-1].set_xlabel("$p_T$ [GeV]")
    handles = axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=2, frameon=False)
    return figure
