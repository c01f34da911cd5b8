"""A cut such as "tau32<0.5". It is parsed, and never evaluated."""

import operator
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latentjets.arrays import Floats
from latentjets.errors import InputError, Withheld
from latentjets.physics.observables import KINEMATICS

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORM = re.compile(
    r"\s*([^<>]*[^<>\s])\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
)
# Scores end at these values by themselves.
_NATURAL_ENDS = np.array([-1.0, 0.0, 1.0])


class Cut(NamedTuple):
    """A column, a comparison and a number, with the `text` that they came from."""

    text: str
    column: str
    comparison: str
    value: float

    @classmethod
    def of(cls, text: str) -> Cut:
        """Parse one."""
        if not (match := _FORM.fullmatch(str(text))):
            raise InputError(
                f"`passing` is {text!r}. Give one column, < or >, and a number, such as "
                "'tau32<0.5'. In a shell it needs those quotes."
            )
        return cls(text, match[1], match[2], float(match[3]))

    def passes(self, values: Floats) -> NDArray[np.bool_]:
        """Which values pass. One that is missing does not."""
        return np.asarray(_COMPARISONS[self.comparison](values, self.value))

    def check(self, values: Floats) -> None:
        """Refuse a cut that does not divide the window's `values`, or that was made before."""
        known = values[np.isfinite(values)]
        passing = self.passes(values)
        if passing.all() or not passing.any():
            span = f"runs from {known.min():.4g} to {known.max():.4g}" if len(known) else "is empty"
            raise InputError(
                f"{self.text} passes {'every' if passing.all() else 'no'} jet in the mass window, "
                f"where {self.column} {span}. Give the jets from before the cut, and a `passing` "
                "value within their range."
            )
        if self.column in (*KINEMATICS, "softdrop_mass") or len(np.unique(known)) < 300:
            return
        side = 1 if self.comparison[0] == "<" else -1
        # A last value that many jets share stands in for "no score", or is where scores saturate.
        if np.mean(side * known == np.max(side * known)) > 0.02:
            return
        end = side * np.quantile(side * known, 0.999)
        if np.abs(end - _NATURAL_ENDS).min() > 0.15 and _ends_sharply(side * known):
            raise Withheld(
                f"These jets were already cut: {self.column} ends at a sharp edge, at {end:.3g}. "
                "The efficiency needs those that failed too. Give the jets from before that cut."
            )


def _ends_sharply(values: Floats) -> bool:
    """Whether a distribution's upper end is an edge, and not a tail."""
    first, third, near, last = np.nanquantile(values, (0.25, 0.75, 0.97, 0.999))
    return bool(last - near < 0.15 * (third - first))
