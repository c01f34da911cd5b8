"""What a fit of any mixture can do."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.mixtures.fraction import Fraction
from latentjets.mixtures.sample import Sample
from latentjets.options import MASSES, WINDOWS
from latentjets.parallel import serial_algebra
from latentjets.results import Fit

# Below this p-value, a fit says that it describes the data poorly.
POOR_FIT = 0.001


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class MixtureFit(Fit):
    """A mixture of QCD and the jets of one particle.

    Attributes:
        model: "joint", "tau32" or "a3".
        window: The range of jet masses, in GeV, that the fraction and the scores refer to.
        fraction: QCD's share of the fitted jets in the window.
        p_value: How often the model would give data that it fits worse than these.
        particle: "top" or "w".
        mass: "plain" or "softdrop".
    """

    model: str
    window: tuple[float, float]
    fraction: Fraction
    p_value: float
    particle: str = "top"
    mass: str = "plain"

    def is_sound(self) -> bool:
        """Whether it names a known particle and mass, and a window."""
        return self.particle in WINDOWS and self.mass in MASSES and self.window[0] < self.window[1]

    def sample(self, jets: pd.DataFrame, weights: ArrayLike | None = None) -> Sample:
        """The jets that this fit can score."""
        raise NotImplementedError

    def _probability(self, sample: Sample) -> Floats:
        raise NotImplementedError

    def _count(self, sample: Sample, jets: pd.DataFrame, weights: ArrayLike | None) -> Fraction:
        raise NotImplementedError

    def score(self, jets: pd.DataFrame) -> Floats:
        """Each jet's probability of being the particle; NaN outside the window or the selection."""
        self._check_alike(jets)
        sample, scores = self.sample(jets, np.ones(len(jets))), np.full(len(jets), np.nan)
        scores[sample.rows] = self._probability(sample)
        return scores

    def count(self, jets: pd.DataFrame, *, weights: ArrayLike | None = None) -> Fraction:
        """The QCD fraction of other jets, with the shapes held as they were fitted.

        If the joint model's shapes miss the jets, they are fitted afresh, with the fit's
        components, priors and discriminants, and the result is marked `mismatched`.
        """
        self._check_alike(jets)
        sample = self.sample(jets, weights)
        if not sample.weights.sum() > 0:
            raise InputError(
                f"No jet is left in the mass window of {self.window[0]:g} to {self.window[1]:g} "
                "GeV, or their weights cancel. Check the selection and the units."
            )
        with serial_algebra():
            return self._count(sample, jets, weights)

    def _health(self) -> dict[str, str]:
        p_value = f"= {self.p_value:.2g}" if self.p_value >= POOR_FIT else f"< {POOR_FIT}"
        state = "converged" if self.converged else "NOT converged"
        return {"Fit": f"{state}; goodness of fit p {p_value}"}
