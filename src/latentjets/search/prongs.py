"""How much each jet looks like a decay to two, three or four prongs, beside jets like it.

The scores are normal for QCD at every mass and pT, so a cut on one cannot make a peak.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.search.events import Dijets

PRONGS = (2, 3, 4)
# How far below QCD's a feature lies for a decay to each number of prongs, in standard deviations.
# A decay has a low τN/τN-1 at its own N, and radiates little. The sizes are rounded from the
# training signals; they decide what is found easily, and play no part in the background.
SHIFTS = {
    "groomed": {
        "tau21": (1.1, -0.6, -0.6),
        "tau32": (0.2, 0.8, 0.6),
        "tau43": (0.15, 0.5, 1.3),
        "constituents": (1.2, 0.4, 0.6),
        "spread": (-1.0, -0.3, -0.7),
        "groomed_away": (1.0, 0.3, 0.5),
    },
    "plain": {
        "tau21": (1.2, 0.1, -0.2),
        "tau32": (0.35, 1.0, 0.6),
        "tau43": (0.2, 0.3, 1.2),
        "constituents": (0.6, 0.1, 0.5),
        "spread": (-1.3, -1.1, -1.1),
    },
}
_OWN_RATIO = ("tau21", "tau32", "tau43")
_JETS_IN_A_GROUP, _MOST_GROUPS = 1_500, 40
# Keeps two nearly equal features from being played against each other.
_RIDGE = 0.15


class Prongs(NamedTuple):
    """Each jet's normal `score` for one number of prongs, and the mean `shift` of such a decay."""

    score: Floats
    shift: float


def normal_scores(values: Floats) -> Floats:
    """The standard normal values with the same ranks. A missing one takes the middle."""
    known, scores = np.isfinite(values), np.zeros(len(values))
    _, which, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    scores[known] = ndtri((counts.cumsum() - counts / 2) / max(int(counts.sum()), 1))[which]
    return scores


def prong_scores(events: Dijets, lightest: float) -> dict[int, Prongs]:
    """The scores that the events' features allow. Jets below the `lightest` mass get 0."""
    table = SHIFTS["groomed" if events.groomed else "plain"]
    names = [name for name in table if name in events.features]
    possible = [i for i, name in enumerate(_OWN_RATIO) if name in names]
    if not possible:
        raise InputError(
            "The search needs a ratio of τN. Give jets with constituents, or name the columns, as "
            'with `columns={"tau1": NAME}` and `columns={"tau2": NAME}`.'
        )
    shifts = np.array([table[name] for name in names])[:, possible]
    mass, scores = events.mass.ravel(), np.zeros((len(possible), events.mass.size))
    order = np.flatnonzero(mass >= lightest)
    # QCD is nearly the same at every scale, and a detector blurs a jet by its opening angle.
    order = order[(mass / events.pt.ravel())[order].argsort()]
    groups = np.array_split(order, np.clip(len(order) // _JETS_IN_A_GROUP, 1, _MOST_GROUPS))
    separations = []
    for jets in groups:
        low = np.column_stack([-normal_scores(events.features[k].ravel()[jets]) for k in names])
        trends = _trends(events, jets)
        low -= trends @ np.linalg.lstsq(trends.T @ trends, trends.T @ low)[0]
        covariance = low.T @ low / len(jets) + _RIDGE * np.eye(len(names))
        directions = np.linalg.solve(covariance, shifts)
        scores[:, jets] = [normal_scores(one) for one in (low @ directions).T]
        separations.append(np.sqrt((directions * shifts).sum(axis=0)))
    found = zip(
        possible, scores.reshape(-1, *events.mass.shape), np.mean(separations, 0), strict=True
    )
    return {PRONGS[i]: Prongs(score, float(shift)) for i, score, shift in found}


def _trends(events: Dijets, jets: np.ndarray) -> Floats:
    """What substructure may follow in QCD, whose share of gluons changes with all of these."""
    logs = np.log([(events.mass / events.pt).ravel()[jets], events.pt.ravel()[jets]])
    angle, pt = logs - logs.mean(axis=1, keepdims=True)
    mjj, eta = np.log(events.mjj[jets % len(events.mjj)]), np.abs(events.eta.ravel()[jets])
    return np.column_stack(
        [np.ones(len(jets)), angle, pt, angle * pt, pt**2, mjj - mjj.mean(), eta]
    )
