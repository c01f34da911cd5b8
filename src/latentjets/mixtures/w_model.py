"""The spectrum in which W and Z jets are counted. `prior_tables/w.csv` has its terms."""

from functools import partial

from latentjets.mixtures import shapes
from latentjets.mixtures.components import (
    BACKGROUND_SOURCE,
    PEAK_SOURCE,
    Variation,
    build_background,
    build_tail,
)
from latentjets.mixtures.priors import load_priors
from latentjets.physics.observables import W_MASS, Z_MASS
from latentjets.stats.likelihood import Component

_FROM_W = {
    name: f"w.{name}" for name in ("rate", "position", "width", "skew", "low_tail", "high_tail")
}
# The masses, in GeV, at which the shares of the smooth components from top pairs apply.
_QUARK_PAIR_MASS, _LIGHT_TOP_MASS = 105.0, 130.0

THRESHOLD = Component(
    "threshold",
    partial(shapes.log_threshold, mass=W_MASS),
    load_priors("w", "threshold"),
    multiplies=("continuum",),
    source=BACKGROUND_SOURCE,
)
W = Component("w", partial(shapes.log_peak, mass=W_MASS), load_priors("w", "w"), source=PEAK_SOURCE)
Z = Component(
    "z",
    partial(shapes.log_companion, mass=Z_MASS),
    load_priors("w", "z"),
    _FROM_W,
    counts_as="w",
    source=PEAK_SOURCE,
)
RADIATION = build_tail("w", "radiation", 1)
# What else top pairs leave at these masses is smooth. Its size is not tied to the W's, so that only
# a peak is evidence of W jets.
PARTLY_MERGED = Component(
    "partly_merged",
    partial(shapes.log_polynomial, mass=_QUARK_PAIR_MASS),
    load_priors("w", "partly_merged"),
)
LOST_PRONG = Component(
    "lost_prong",
    partial(shapes.log_polynomial, mass=_LIGHT_TOP_MASS),
    load_priors("w", "lost_prong"),
    {"rate": "partly_merged.rate"},
    counts_as="top",
    source="partly_merged",
)
# A merged top whose b quark is groomed away looks just like a W. It takes a share of the peak and
# leaves the sum as it is, so the data say nothing about that share, and its prior is its error.
LOST_BOTTOM = (
    *(
        Component(f"lost_bottom_{part.name}", part.shape, {}, part.arguments, "groomed_top")
        for part in (W, RADIATION)
    ),
    Component(
        "lost_bottom",
        partial(shapes.log_branching, sign=1),
        load_priors("w", "lost_bottom"),
        multiplies=("groomed_top",),
        source="partly_merged",
    ),
    Component(
        "kept_bottom",
        partial(shapes.log_branching, sign=-1),
        {},
        {"odds": "lost_bottom.odds"},
        multiplies=("w",),
    ),
)
_FROM_TOP_PAIRS = (PARTLY_MERGED, LOST_PRONG, *LOST_BOTTOM)
COMPONENTS = (*build_background("w"), THRESHOLD, W, Z, RADIATION, *_FROM_TOP_PAIRS)
VARIATIONS = (
    Variation("top pairs", 1.0, ("z",)),
    Variation("no tops", 1.0, tuple(part.name for part in _FROM_TOP_PAIRS)),
)
