"""What a shard keeps of the selected jets."""

import numpy as np
import pyarrow as pa

from latentjets.io import shards
from latentjets.options import check_choice
from latentjets.physics.dijets import event_splittings
from latentjets.physics.observables import TAUS, substructure
from latentjets.physics.particles import Events, Jets, kinematics
from latentjets.simulate.recipes import EventRecipe, JetRecipe, Recipe

LIGHTEST = 30.0
# Constituents take room, so the reference recipe keeps only its window and sidebands.
REFERENCE_MASS = (100.0, 260.0)
_OF_DIJETS = (*TAUS, "constituents", "softdrop_mass")


def checked(recipe: Recipe, store: str | None) -> str:
    """What to store, if the recipe can."""
    kinds = ("constituents", "observables", "splittings")
    store = store or recipe.stores
    check_choice("store", store, kinds[:2] if isinstance(recipe, JetRecipe) else kinds)
    return store


def encode(recipe: Recipe, jets: Jets, store: str, first_event: int) -> pa.Table:
    """The shard's rows for one batch, whose events are numbered from `first_event`."""
    if isinstance(recipe, JetRecipe):
        return _single_jets(recipe, jets, store)
    return _dijets(recipe, jets, store, first_event)


def _single_jets(recipe: JetRecipe, jets: Jets, store: str) -> pa.Table:
    mass = kinematics(jets.total())["mass"]
    is_restricted = recipe.is_reference and store != "observables"
    low, high = REFERENCE_MASS if is_restricted else (LIGHTEST, np.inf)
    truth = {"label": jets.columns["label"]} if recipe.is_reference else jets.columns
    jets = Jets(jets.p4, jets.offsets, truth)[(low < mass) & (mass < high)]
    if store == "constituents":
        return shards.encode_particles(jets)
    columns = kinematics(jets.total()) | substructure(jets, recipe.radius) | jets.columns
    del columns["phi"], columns["tau32"]
    return shards.encode_observables(columns)


def _dijets(recipe: EventRecipe, jets: Jets, store: str, first_event: int) -> pa.Table:
    events = len(jets) // 2
    label = np.full(events, recipe.signal, dtype=np.int8)
    if store == "constituents":
        return shards.encode_particles(Events(jets.p4, jets.offsets[::2].copy(), {"label": label}))
    if store == "observables":
        measured = substructure(jets, recipe.radius, _OF_DIJETS)
        columns = kinematics(jets.total()) | {name: measured[name] for name in _OF_DIJETS}
        columns["event_number"] = first_event + jets.columns["event"]
        return shards.encode_observables(columns | {"label": label.repeat(2)})
    pairs = Jets(jets.p4, jets.offsets, {"event": np.arange(len(jets)) // 2})
    table = event_splittings(pairs, events, recipe.radius).drop_columns("selected")
    return shards.encode_splittings(table.append_column("label", [label]))
