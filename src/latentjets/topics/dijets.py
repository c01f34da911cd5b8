"""Whether both jets of an event show the rare theme more often than QCD would have it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, ndtri

from latentjets.arrays import Floats

CLAIM = 3.0
# QCD's jets are tied more closely at a tight cut than the loose one can show.
_MARGIN = 1.25


def allowance_of(coincidences: Floats) -> float:
    """By what factor QCD may exceed its prediction, from the excess at the loosest cut.

    What ties QCD's jets together is broad, so it shows there, and a rare signal hardly does.
    """
    observed, chance, _ = coincidences[:, -1]
    return float(_MARGIN * max(observed / (chance + 1e-300), 1) ** 2) if chance > 0 else _MARGIN


@dataclass(frozen=True)
class Evidence:
    """The held-out events in which both jets pass the best of four cuts on the theme.

    Attributes:
        observed: How many there are. Weighted events count for as many as have their precision.
        expected: How many QCD may give: those of jets paired across like events, times `allowance`.
        significance: The Poisson tail of `observed` at `expected`, times four, in σ.
        allowance: The factor for what else ties QCD's jets together, measured at a loose cut.
    """

    observed: float
    expected: float
    significance: float
    allowance: float = 1.0

    @classmethod
    def of(cls, coincidences: Floats) -> Evidence:
        """The strongest of the cuts, from `Dijets.coincidences`."""
        observed, chance, variance = coincidences
        unit = (variance.sum() + 1e-9) / (chance.sum() + 1e-9)
        allowance = allowance_of(coincidences)
        # The prediction comes from the same finite sample, so it is never taken to be 0.
        found, expected = observed[:-1] / unit, allowance * chance[:-1] / unit + 0.5
        tails = gammainc(np.maximum(found, 1e-9), expected)
        best = tails.argmin()
        significance = abs(float(ndtri(np.clip(len(tails) * tails[best], 1e-300, 0.5))))
        return cls(float(found[best]), float(expected[best]), significance, allowance)

    @property
    def signal(self) -> bool:
        """Whether the excess is large enough to claim."""
        return self.significance >= CLAIM

    def __str__(self) -> str:
        verdict = "a signal" if self.signal else "no evidence of two unusual jets"
        return (
            f"{verdict}: {self.observed:,.0f} held-out events have the theme in both jets, where "
            f"QCD may give {self.expected:,.1f} ({self.significance:.1f}σ after trying four cuts)"
        )
