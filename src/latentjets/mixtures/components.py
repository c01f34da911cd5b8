"""The components that every spectrum has, and the pieces from which a reader can build another.

Positions and edges are in ln m. Rates, shares, widths and tails are logarithms. `spectrum` lists
the axes that a term may name.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from latentjets.arrays import Array
from latentjets.mixtures import shapes
from latentjets.mixtures.priors import load_priors
from latentjets.physics.observables import PEAK_MASSES
from latentjets.stats.likelihood import Component
from latentjets.stats.parameters import Prior

BACKGROUND_SOURCE, PEAK_SOURCE = "background_shape", "peak_shape"
# The groups of terms from the simulations, each of which learns one factor on its widths.
BACKGROUND_GROUP, SIGNAL_GROUP = "background", "signal"


SCULPTING = Component(
    "sculpting",
    shapes.log_factor,
    {
        "rate:mass": Prior(0, 2, "A tagger may favor heavy jets or light ones"),
        "rate:mass:mass": Prior(-2, 2, "It favors the particle's own mass"),
        "rate:mass:tau": Prior(0, 1, "It trades the mass against the prongs"),
        "rate:mass:mass:tau": Prior(-1, 1.5, "Far from that mass it asks for clearer prongs"),
        "rate:mass_narrow": Prior(0, 0.7, "It may turn on or off within a peak's width", 1.0),
        "rate:mass_narrow:tau": Prior(0, 0.3, "Where it does so depends on the prongs", 1.0),
    },
    multiplies=("all",),
    source="selection",
)


# The common factor that blurs every shape. One unit widens the peak by 22%.
SMEARING_FACTOR = "factor_smearing"
# The prior odds of a sample with a poor resolution, and the mean of that factor in it.
POOR_RESOLUTION_ODDS, POOR_RESOLUTION_SMEARING = 0.05, 3.5
# The common factor that grooms the mass, and its mean for soft drop. It is 0 for a plain mass.
GROOMING_FACTOR, SOFT_DROP_GROOMING = "factor_grooming", 4.0
# The prior odds that a column which is given as the plain mass was groomed.
GROOMING_ODDS = 0.3
# The common factor that a tagger's cut moves, and its value after one that reads the masses.
TAGGING_FACTOR, FULL_TAGGING = "factor_tagged", 8.0
# The prior odds of a sample that a tagger has selected, and the mean of that factor in it.
TAGGED_ODDS, TYPICAL_TAGGING = 0.15, 6.0


class Variation(NamedTuple):
    """One kind of sample that the jets may be. The data weigh each kind by its evidence.

    Attributes:
        name: What it stands for.
        odds: Its prior odds against the others.
        without: The components that such a sample lacks.
        smearing: The mean of `SMEARING_FACTOR` in it.
        grooming: The mean of `GROOMING_FACTOR`.
        tagging: The mean of `TAGGING_FACTOR`. Cuts differ, so a third of it adds to its width.
    """

    name: str
    odds: float = 1.0
    without: tuple[str, ...] = ()
    smearing: float = 0.0
    grooming: float = 0.0
    tagging: float = 0.0

    def blur(self) -> Variation:
        """The same with a far worse resolution of the mass than any simulation has."""
        name, odds = f"{self.name}, poor resolution", self.odds * POOR_RESOLUTION_ODDS
        return self._replace(name=name, odds=odds, smearing=POOR_RESOLUTION_SMEARING)

    def groom(self) -> Variation:
        """The same with a groomed mass."""
        name, odds = f"{self.name}, groomed", self.odds * GROOMING_ODDS
        return self._replace(name=name, odds=odds, grooming=SOFT_DROP_GROOMING)

    def adapt_priors(self, priors: Mapping[str, Prior]) -> dict[str, Prior]:
        """A model's priors, as they are in this kind of sample."""
        return {
            name: self._adapt_prior(prior)
            for name, prior in priors.items()
            if name.partition(".")[0] not in self.without
        }

    def _adapt_prior(self, prior: Prior) -> Prior:
        means = {
            SMEARING_FACTOR: self.smearing,
            GROOMING_FACTOR: self.grooming,
            TAGGING_FACTOR: self.tagging,
        }
        loadings = dict(prior.loadings)
        shift = sum(mean * loadings.get(factor, 0) for factor, mean in means.items())
        if TAGGING_FACTOR in loadings:
            loadings[TAGGING_FACTOR] *= 1 + self.tagging / 3
        return prior._replace(mean=prior.mean + shift, loadings=loadings)


def build_background(particle: str) -> tuple[Component, ...]:
    """The continuum under a particle, and the factors that the data may call for.

    Returns:
        The `continuum`, a stiff form in m/pT; its smooth `deviation`; the `containment` of any mass
        in a jet; an unknown earlier `selection`; and the `discrepancy`, which is whatever else the
        model misses, on the scale of a peak's width.
    """

    def build(
        name: str, multiplies: str, source: str, shape: Callable[..., Array] = shapes.log_factor
    ) -> Component:
        priors = load_priors(particle, name)
        return Component(name, shape, priors, multiplies=(multiplies,), source=source)

    stiff_form = partial(shapes.log_continuum, mass=PEAK_MASSES[particle])
    priors = load_priors(particle, "continuum")
    return (
        Component("continuum", stiff_form, priors, source=BACKGROUND_SOURCE),
        build("deviation", "continuum", BACKGROUND_SOURCE),
        build("containment", "all", BACKGROUND_SOURCE, shapes.log_containment),
        build("selection", "all", "selection"),
        build("discrepancy", "all", "discrepancy"),
    )


def build_tail(particle: str, name: str, side: int) -> Component:
    """The particle's jets that lost mass (`side` -1) or gained some (+1). They count as it does."""
    return Component(
        name,
        partial(shapes.log_tail, mass=PEAK_MASSES[particle], side=side),
        load_priors(particle, name),
        {quantity: f"{particle}.{quantity}" for quantity in ("rate", "position", "width")},
        counts_as=particle,
        source=PEAK_SOURCE,
    )


def peak(name: str, mass: float, prongs: int = 2) -> Component:
    """A further particle of about this `mass` in GeV, which decays to so many `prongs`."""
    priors = {
        "rate": Prior(0, 4, "It may be very rare or very common"),
        "rate:tau": Prior(-3 if prongs == 3 else 0, 1, "Only three prongs lower τ3/τ2"),
        "rate:tau21": Prior(-3 if prongs == 2 else 3, 1, "Only two prongs lower τ2/τ1"),
        "rate:pt": Prior(0, 0.7, "Its spectrum in pT is its own"),
        "rate:pt_bin": Prior(0, 0.2, "That spectrum need not be smooth", 0.7),
        "rate:slice": Prior(0, 0.2, "A slice may leave the trend", 0.7),
        "position": Prior(0, 0.05, "The mass scale is known to a few per cent"),
        "width": Prior(0, 0.3, "The resolution is about 8%"),
        "low_tail": Prior(3, 1, "The peak is nearly normal"),
        "high_tail": Prior(3, 1, "The peak is nearly normal"),
    }
    return Component(name, partial(shapes.log_peak, mass=mass), priors)
