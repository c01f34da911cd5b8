"""A search: its candidates over their background, its scan and its limits."""

import numpy as np

from latentjets.plots import DATA, GREY, OURS, QCD, THEIRS, THIRD, Picture, canvas, finish
from latentjets.plots.mixtures import stack
from latentjets.search.categories import GRADES, grade_shares
from latentjets.search.cells import REACH
from latentjets.search.guesses import MASS_REACH, MJJ_STEP
from latentjets.search.result import Search
from latentjets.search.screening import BOX

# The candidates are the purest events that hold this share of the signal.
_KEPT = 0.6
_CLEAR = 2


def dijet_mass(found: Search) -> Picture:
    """The candidates' dijet mass, over the fitted background and signal."""
    best, cells = found.best, found.data.cells
    around = best.categories
    qcd, signal = best.expected.sum(axis=1)
    order = np.argsort(-signal / (qcd + 1e-300), axis=None)
    before = np.r_[0, signal.ravel()[order].cumsum()[:-1]]
    chosen = order[before <= _KEPT * signal.sum()]
    counts, qcd, signal = (
        x.reshape(len(x), -1)[:, chosen].sum(axis=1) * cells.unit[around.bins]
        for x in (around.counts, *best.expected)
    )
    middles = cells.log_mjj[around.bins]
    edges = np.exp(np.r_[middles, middles[-1] + MJJ_STEP] - MJJ_STEP / 2)
    figure, axes = canvas(1, 2, 3.8, sharex=True, height_ratios=(3, 1))
    name = "signal" if found.signal_found else "excess"
    stack(
        axes,
        edges,
        counts,
        counts * cells.unit[around.bins],
        {"continuum": qcd, name: signal},
        name,
    )
    finish(axes[0], "", "Candidates / GeV")
    finish(axes[1], "mjj", "Pull")
    return figure


def jet_masses(found: Search) -> Picture:
    """Each unusual jet's mass in clear events at the peak, over what the sidebands predict."""
    data, guess = found.data, found.best.guess
    events, cells = data.events, data.cells
    distance = np.abs(cells.mjj - guess.centre)
    sides, rows = data.candidates(
        (distance <= REACH) & (cells.gap < 2) & (events.mass > 0), len(guess.jets)
    )
    offsets = np.log(events.mass[sides, rows] / [[jet.mass] for jet in guess.jets])
    at_peak, weights = distance[rows] <= BOX, events.weights[rows]
    clear = data.score(guess, sides, rows)[0] > GRADES[_CLEAR - 1]
    # QCD's scores do not depend on its masses, so the sidebands' events of any score can serve.
    scale = grade_shares(0)[_CLEAR:].sum() * weights[at_peak].sum() / (weights[~at_peak].sum() or 1)
    figure, axes = canvas(1, len(guess.jets), 0.4 + 2.2 * len(guess.jets), squeeze=False)
    for side, (panel, jet) in enumerate(zip(axes.flat, guess.jets, strict=True)):
        others = (np.abs(np.delete(offsets, side, axis=0)) < 0.12).all(axis=0)
        mass = events.mass[sides, rows][side]
        edges = jet.mass * np.linspace(np.exp(-MASS_REACH), np.exp(MASS_REACH), 17)
        own, squares, beside = (
            np.histogram(mass[others & kept], edges, weights=weights[others & kept] ** power)[0]
            for kept, power in ((at_peak & clear, 1), (at_peak & clear, 2), (~at_peak, 1))
        )
        panel.stairs(beside * scale, edges, fill=True, color=QCD, alpha=0.7, label="From sidebands")
        middles = (edges[1:] + edges[:-1]) / 2
        panel.errorbar(middles, own, np.sqrt(squares), fmt=".", color=DATA, label="Data")
        name = f"mass{side + 1}" if len(guess.jets) == 2 else "mass"
        finish(panel, name, f"Events / {edges[1] - edges[0]:.2g} GeV")
    return figure


def scan(found: Search) -> Picture:
    """The largest local significance at each dijet mass."""
    figure, axes = canvas(height=2.6)
    axes.plot(found.scan["mjj"], found.scan["local_significance"], ".-", color=OURS)
    axes.axhline(0, color=GREY, linewidth=0.8)
    finish(axes, "mjj", "Local significance [σ]")
    return figure


def limits(found: Search) -> Picture:
    """The upper limits against the dijet mass."""
    names = {"signal_events": "One unusual jet or two", "two_jets": "Any two unusual jets"}
    figure, axes = canvas()
    for (key, name), colour in zip(
        (names | {"best_jets": "The largest excess's jets"}).items(),
        (THEIRS, THIRD, OURS),
        strict=True,
    ):
        axes.plot(found.scan["mjj"], found.scan[key], color=colour, label=name)
    finish(axes, "mjj", "95% upper limit [events]", yscale="log")
    return figure
