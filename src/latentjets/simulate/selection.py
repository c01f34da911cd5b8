"""What a recipe keeps of the generated events, and the truth about each jet."""

from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from latentjets.arrays import Floats
from latentjets.physics.finding import find_jets
from latentjets.physics.particles import Events, Jets, kinematics, offsets_of
from latentjets.physics.softkiller import without_pileup
from latentjets.simulate.delphes import Collisions
from latentjets.simulate.recipes import EventRecipe, JetRecipe

HARDEST = 200
MUON_DISTANCE = 1.2
_MUON = 13
# A top decays to b, an up-type quark and a down-type antiquark; an antitop to their opposites.
_TOP, _BOTTOM, _UP_TYPE, _DOWN_TYPE = (6,), (5,), (2, 4), (-1, -3)


def select_jets(recipe: JetRecipe, collisions: Collisions) -> Jets:
    """The jets that pass the recipe, with their truth."""
    jets = find_jets(collisions.events, recipe.jet_algorithm, recipe.radius, recipe.pt[0])
    if recipe.muon:
        partons = collisions.partons[jets.columns["event"]]
        # The W's muon stands in the record before any from a hadron's decay.
        muon = partons[abs(partons.PID) == _MUON][:, :1]
        axis = kinematics(jets.total())
        near = _distance(muon, axis["eta"], axis["phi"]) < MUON_DISTANCE
        jets = jets[~np.asarray(ak.any(near, axis=1))]
    event, axis = jets.columns["event"], kinematics(jets.total())
    rank = np.arange(len(event)) - np.searchsorted(event, event)
    columns = truth(collisions.partons[event], axis["eta"], axis["phi"])
    keep = (rank < recipe.leading) & (axis["pt"] < recipe.pt[1]) & (np.abs(axis["eta"]) < 2)
    if recipe.merged_only:
        keep &= columns["label"] == 1
    columns["unflatten"] = collisions.weights[event]
    chosen = Jets(jets.p4, jets.offsets, columns)[keep]
    return _hardest(chosen) if recipe.is_reference else chosen


def select_events(recipe: EventRecipe, events: Events) -> Jets:
    """The two leading jets of the events that pass the recipe. `event` is the event's row."""
    if recipe.pileup and recipe.stores == "splittings":
        events = without_pileup(events)
    jets = find_jets(events, recipe.jet_algorithm, recipe.radius, recipe.min_pt[1])
    total = jets.total()
    axis = kinematics(total)
    second = np.flatnonzero(jets.columns["jet"] == 1)
    first = second - 1
    central = np.abs(axis["eta"]) < 2.5
    mjj = kinematics(total[first] + total[second])["mass"]
    keep = central[first] & central[second] & (axis["pt"][first] > recipe.min_pt[0])
    keep &= (recipe.mjj[0] < mjj) & (mjj < recipe.mjj[1])
    return jets[np.column_stack([first[keep], second[keep]]).ravel()]


def truth(partons: ak.Array, eta: Floats, phi: Floats) -> dict[str, NDArray[Any]]:
    """What lies within the radius of each jet's axis.

    `label` is 1 for a top with its three quarks, and `is_w` for the W's two without the b.
    `top_quarks` counts the quarks of one top's decay.
    """
    inside = partons.PID[_distance(partons, eta, phi) < JetRecipe.radius]
    from_a_top = np.asarray(ak.any(abs(partons.PID) == _TOP[0], axis=1))

    def has(codes: tuple[int, ...]) -> NDArray[np.bool_]:
        """A row for the top, and one for the antitop."""
        found = [[ak.any(inside == sign * code, axis=1) for code in codes] for sign in (1, -1)]
        return np.asarray(np.any(np.array(found, dtype=bool), axis=1) & from_a_top)

    bottom, up, down = has(_BOTTOM), has(_UP_TYPE), has(_DOWN_TYPE)
    top = (has(_TOP) & bottom & up & down).any(axis=0)
    columns = {
        "label": top,
        "is_w": (up & down & ~bottom).any(axis=0) & ~top,
        "top_quarks": np.sum([bottom, up, down], axis=0).max(axis=0),
    }
    return {name: values.astype(np.int8) for name, values in columns.items()}


def _distance(partons: ak.Array, eta: Floats, phi: Floats) -> ak.Array:
    return np.hypot(partons.Eta - eta, (partons.Phi - phi + np.pi) % (2 * np.pi) - np.pi)


def _hardest(jets: Jets) -> Jets:
    """As in the reference data set, which has room for only so many constituents."""
    owner = np.repeat(np.arange(len(jets)), jets.counts)
    order = np.lexsort((-kinematics(jets.p4)["pt"], owner))
    keep = np.arange(len(owner)) - jets.offsets[owner] < HARDEST
    return Jets(jets.p4[order][keep], offsets_of(np.minimum(jets.counts, HARDEST)), jets.columns)
