"""What a resonance would look like: a peak in the dijet mass, and jets with a peak and prongs.

The numbers are rounded from the training signals. They decide what is found easily and what a
count of events means, and play no part in the background.
"""

from typing import NamedTuple

import numpy as np

from latentjets.arrays import Floats

# The guesses at a jet's mass are about a resolution apart: 5.5%, and at least 5 GeV.
MASSES = np.r_[np.arange(30.0, 90, 5), 90 * 1.055 ** np.arange(60)]
LIGHTEST = 60.0
MJJ_STEP, MJJ_RESOLUTION = 0.02, 0.031
# A heavy particle decays centrally: these shares of it lie below each gap in η.
GAP_EDGES, CENTRAL = np.array([0.6, 1.2, 2.2]), np.array([0.42, 0.33, 0.25])
# A central jet has about this share of the dijet mass as its pT.
PT_OVER_MJJ = 0.45
# The m/pT at which the scores of the prongs have their usual mean.
TYPICAL_ANGLE = 0.12
# The jets within this distance in ln m of a guess take part in its test.
MASS_REACH = 0.4
# By a decay's prongs: the share of its jets that its peak describes, the relative error of that,
# and its share of the trials.
CONTAINED = {2: 0.8, 3: 0.52, 4: 0.68}
DOUBT = {2: 0.15, 3: 0.25, 4: 0.25}
ODDS = {2: 0.5, 3: 0.25, 4: 0.25}
# A top's softest prong is often groomed away or falls outside the jet, which widens its peak.
BREADTH = {2: 1.0, 3: 1.4, 4: 1.0}


def student(x: Floats, low: float, high: float) -> Floats:
    """A peak of height 1 and width 1, with these degrees of freedom below and above it."""
    power = np.where(x < 0, low, high)
    return np.asarray((1 + x**2 / power) ** (-(power + 1) / 2))


def mjj_peak(distance: Floats) -> Floats:
    """The resonance's peak at a `distance` in ln mjj. Radiation leaves a tail below it."""
    return student(distance / MJJ_RESOLUTION, 3.5, 8.0)


class Jet(NamedTuple):
    """A guess at one unusual jet, with its mass in GeV."""

    mass: float
    prongs: int

    def peak(self, distance: Floats, groomed: bool) -> Floats:
        """Its peak at a `distance` in ln m. Stray radiation leaves a tail above a plain mass."""
        width = BREADTH[self.prongs] * np.hypot(0.04, (7.0 if groomed else 9.0) / self.mass)
        tails = (3.0, 3.0) if groomed else (5.0, 2.0)
        return student(distance / width, *(tails if self.prongs == 2 else (1.5, 2.0)))

    def clarity(self, mjj: float) -> float:
        """A factor on its score's mean: the narrower two prongs are, the less they radiate."""
        angle = self.mass / (PT_OVER_MJJ * mjj)
        return (
            float(np.clip((angle / TYPICAL_ANGLE) ** -0.35, 0.65, 1.3)) if self.prongs == 2 else 1.0
        )


class Guess(NamedTuple):
    """A resonance in the bin `centre` of dijet mass, with its unusual jets, heavier first."""

    centre: int
    jets: tuple[Jet, ...]

    @property
    def prongs(self) -> tuple[int, ...]:
        """Those of each jet."""
        return tuple(jet.prongs for jet in self.jets)

    def height(self, masses: Floats, groomed: bool) -> Floats:
        """The product of the jets' peaks at some `masses`, which have a row for each jet."""
        pairs = zip(self.jets, masses, strict=True)
        return np.prod([jet.peak(np.log(mass / jet.mass), groomed) for jet, mass in pairs], axis=0)
