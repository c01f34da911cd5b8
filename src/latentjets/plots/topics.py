"""Themes drawn in the plane of their words."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from latentjets.arrays import Floats
from latentjets.plots import GREY, QCD, SIGNAL, Picture, canvas
from latentjets.topics.fit import TopicFit
from latentjets.topics.shared_theme import SharedThemeFit
from latentjets.topics.words import Binning

PLANE_AXES = {
    "lund": (r"$\ln(R/\Delta)$", r"$\ln(k_t$ / GeV$)$"),
    "mass": (r"$m_{j_0}$ [GeV]", r"$m_{j_1}/m_{j_0}$"),
}


def theme_planes(
    binning: Binning, rows: Mapping[str, Floats], masses: Mapping[str, float] | None = None
) -> Picture:
    """One row of planes for each named theme, the first being background; one plane for each jet.

    Dotted lines mark the named `masses`, in the plane of mass words.
    """
    jets, lund = binning.shape[0], binning.kind == "lund"
    figure, axes = canvas(
        jets, len(rows), 0.5 + 2 * len(rows), sharex=True, sharey=True, squeeze=False
    )
    planes = np.array([theme / theme.sum() for theme in rows.values()]).reshape(-1, *binning.shape)
    for row, (name, panels) in enumerate(zip(rows, axes, strict=True)):
        colours = LinearSegmentedColormap.from_list("", ["white", SIGNAL if row else QCD, "black"])
        norm = PowerNorm(0.7, 0, planes[row].max())
        for jet, panel in enumerate(panels):
            plane, edges = planes[row, jet], (binning.first.edges, binning.second.edges)
            arguments = (*edges[::-1], plane) if lund else (*edges, plane.T)
            mesh = panel.pcolormesh(*arguments, cmap=colours, norm=norm)
            which = ("heavier jet", "lighter jet")[jet] if jets > 1 else "both jets"
            panel.set_title(f"{name},\n{which}", fontsize="medium")
            panel.set(xlabel=PLANE_AXES[binning.kind][0], ylabel=PLANE_AXES[binning.kind][1])
            panel.label_outer()
            for label, mass in (masses or {}).items():
                panel.axvline(mass, color=GREY, linestyle=":", linewidth=1)
                panel.annotate(label, (mass, 0.68), xytext=(3, 0), textcoords="offset points")
        figure.colorbar(mesh, ax=panels, label="Share of words", aspect=14)
    if not lund:
        # The vocabulary reaches far higher masses than most samples do.
        below = planes.sum(axis=(1, 3)).cumsum(axis=1).min(axis=0)
        axes[0, 0].set_xlim(0, binning.first.edges[np.searchsorted(below, 0.95)] + 100)
    return figure


def themes(fit: TopicFit, masses: Mapping[str, float] | None = None) -> Picture:
    """A fit's background and rare theme. For the default model, what the rare one has in excess."""
    rare = {"Rare theme": fit.themes[-1]}
    if isinstance(fit, SharedThemeFit):
        rare = {"Rare theme's excess": np.maximum(fit.themes[-1] - fit.background, 1e-12)}
    return theme_planes(fit.binning, {"Background": fit.background, **rare}, masses)
