"""The spectrum in which top jets are counted. `prior_tables/top.csv` has its terms."""

from functools import partial

from latentjets.mixtures import shapes
from latentjets.mixtures.components import (
    PEAK_SOURCE,
    TAGGED_ODDS,
    TYPICAL_TAGGING,
    Variation,
    build_background,
    build_tail,
)
from latentjets.mixtures.priors import load_priors
from latentjets.physics.observables import TOP_MASS, W_MASS
from latentjets.stats.likelihood import Component

CONTINUUM, DEVIATION, CONTAINMENT, SELECTION, DISCREPANCY = BACKGROUND = build_background("top")
TOP = Component(
    "top", partial(shapes.log_peak, mass=TOP_MASS), load_priors("top", "top"), source=PEAK_SOURCE
)
LOST_PRONG = build_tail("top", "lost_prong", -1)
LEAKAGE = build_tail("top", "leakage", -1)
RADIATION = build_tail("top", "radiation", 1)
PARTLY_MERGED = Component(
    "partly_merged",
    partial(shapes.log_shoulder, mass=TOP_MASS),
    load_priors("top", "partly_merged"),
    {"rate": "top.rate", "position": "top.position"},
)
NEARLY_MERGED = Component(
    "nearly_merged",
    partial(shapes.log_companion, mass=TOP_MASS),
    load_priors("top", "nearly_merged"),
    {name: f"top.{name}" for name in ("rate", "position", "width")},
    counts_as="partly_merged",
)
W = Component(
    "w",
    partial(shapes.log_companion, mass=W_MASS),
    load_priors("top", "w"),
    {"rate": "top.rate"},
    source="partly_merged",
)
COMPONENTS = (*BACKGROUND, TOP, LOST_PRONG, LEAKAGE, RADIATION, PARTLY_MERGED, NEARLY_MERGED, W)
VARIATIONS = (
    Variation("top pairs"),
    # Only a simulation's truth can keep the partly merged tops out, as benchmarks do.
    Variation("merged tops only", 0.25, ("partly_merged", "nearly_merged", "w")),
    # A cut on the substructure keeps the partly merged tops, and the QCD, that look most like tops.
    Variation("tagged top pairs", TAGGED_ODDS, tagging=TYPICAL_TAGGING),
)
