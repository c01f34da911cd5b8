"""Figures in one style, with one colour a class. None of them touches matplotlib's global state."""

import io
from typing import Any

from matplotlib.figure import Figure

# From the palette of Okabe and Ito, which colour-blind readers can tell apart. Each colour has one
# meaning: QCD, the signal, other kinds of jet, the data, our method, and others' methods.
QCD, TOP = "#0072B2", "#D55E00"
SIGNAL = TOP
PARTLY_MERGED, OTHER = "#56B4E9", "#F0E442"
DATA, OURS, THEIRS, THIRD, GREY = "black", "#009E73", "#CC79A7", "#E69F00", "#777777"
LABELS = {
    "mass": "Jet mass [GeV]",
    "softdrop_mass": "Soft-drop mass [GeV]",
    "mass1": "Heavier jet's mass [GeV]",
    "mass2": "Lighter jet's mass [GeV]",
    "mjj": "Dijet mass [GeV]",
    "pt": "$p_T$ [GeV]",
    "tau32": r"$\tau_3/\tau_2$",
    "tau21": r"$\tau_2/\tau_1$",
    "a3": r"$\tilde A_3$",
    "p_top": r"$p_\mathrm{top}$",
    "p_w": "$p_W$",
    "score": "Score (log likelihood ratio)",
}
# So narrow a figure keeps its text readable on a phone.
WIDTH = 5.0


class Picture(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def png(self) -> bytes:
        """The figure as a PNG file."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=160, facecolor="white")
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()


def canvas(
    columns: int = 1, rows: int = 1, height: float = 3.0, **grid: Any
) -> tuple[Picture, Any]:
    """A figure and its axes. `grid` goes to `Figure.subplots`."""
    figure = Picture(figsize=(WIDTH, height), layout="constrained")
    axes = figure.subplots(rows, columns, **grid)
    for panel in figure.axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_prop_cycle(color=[OURS, THEIRS, THIRD, GREY, DATA])
    return figure, axes


def finish(axes: Any, x: str, y: str, **settings: Any) -> None:
    """Label the axes, add a legend if anything is named, and pass `settings` to `Axes.set`."""
    axes.set(xlabel=LABELS.get(x, x), ylabel=LABELS.get(y, y), **settings)
    axes.title.set_fontsize("medium")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False)
