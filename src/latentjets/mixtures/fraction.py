"""A background fraction with its uncertainty, and how to measure one when the shapes are given."""

from dataclasses import dataclass, field

import numpy as np

from latentjets.arrays import Floats
from latentjets.stats.laplace import STATISTICAL
from latentjets.stats.posterior import Z95, Estimate


@dataclass(frozen=True)
class Fraction:
    """The share of the jets in the mass window that are QCD, or anything but the particle counted.

    Attributes:
        qcd: The estimate.
        statistical: One standard deviation, from the size of the sample.
        shape: One standard deviation, from not knowing the shapes. None if the model ignores it.
        total: The jets in the window, or the sum of their weights.
        total_error: The Poisson error of `total`.
        mismatched: Whether these are other jets than the fitted ones, and the shapes miss them.
        particle: "top" or "w".
        likelihood_interval: The 95% interval from the likelihood ratio, if that was scanned.
        shape_sources: The `shape` error by named source, if it is known.
    """

    qcd: float
    statistical: float
    shape: float | None
    total: float
    total_error: float
    mismatched: bool = False
    particle: str = "top"
    likelihood_interval: tuple[float, float] | None = None
    shape_sources: dict[str, float] = field(default_factory=dict)

    @classmethod
    def from_estimate(cls, share: Estimate, totals: tuple[float, float], particle: str) -> Fraction:
        """The complement of the `particle`'s `share`. `totals` are `total` and `total_error`."""
        sources = dict(share.uncertainties)
        statistical = sources.pop(STATISTICAL)
        return cls(
            1 - share.value,
            statistical,
            float(np.linalg.norm(list(sources.values()))),
            *totals,
            particle=particle,
            likelihood_interval=(1 - share.interval[1], 1 - share.interval[0]),
            shape_sources=sources,
        )

    @property
    def error(self) -> float:
        """Both parts, in quadrature."""
        return float(np.hypot(self.statistical, self.shape or 0.0))

    @property
    def uncertainties(self) -> dict[str, float]:
        """One standard deviation by named source. Their squares add up to that of `error`."""
        shape = {} if self.shape is None else {"shapes": self.shape}
        return {STATISTICAL: self.statistical} | (self.shape_sources or shape)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval. If it reaches 1, its other end is an upper limit on the particle."""
        normal = max(self.qcd - Z95 * self.error, 0.0), min(self.qcd + Z95 * self.error, 1.0)
        return self.likelihood_interval or normal

    @property
    def signal_yield(self) -> float:
        """The number of jets of the particle in the window."""
        return (1 - self.qcd) * self.total

    @property
    def signal_yield_interval(self) -> tuple[float, float]:
        """The 95% interval of the yield, which includes the error of the total."""
        distances = np.abs(np.subtract(self.interval, self.qcd)) * self.total
        above, below = np.hypot(distances, Z95 * (1 - self.qcd) * self.total_error).tolist()
        return max(self.signal_yield - below, 0.0), min(self.signal_yield + above, self.total)

    def _require(self, particle: str) -> Fraction:
        if particle != self.particle:
            raise AttributeError(f"This fit counts particle={self.particle!r}, not {particle!r}.")
        return self

    @property
    def top_yield(self) -> float:
        """The `signal_yield` of a fit that counts tops."""
        return self._require("top").signal_yield

    @property
    def top_yield_interval(self) -> tuple[float, float]:
        """Its 95% interval."""
        return self._require("top").signal_yield_interval

    @property
    def w_yield(self) -> float:
        """The `signal_yield` of a fit that counts W and Z jets."""
        return self._require("w").signal_yield

    @property
    def w_yield_interval(self) -> tuple[float, float]:
        """Its 95% interval."""
        return self._require("w").signal_yield_interval

    def describe(self, name: str = "top") -> dict[str, str]:
        """The estimate, as lines of text. `name` is the particle's name in a sentence."""
        (low, high), (fewest, most) = self.interval, self.signal_yield_interval
        # A small error needs a further decimal.
        share, count = ".3f" if self.error >= 0.005 else ".4f", ",.0f"
        count = count if 100 <= self.total < 1e9 else ".3g"
        shape = "only" if self.shape is None else f"and ±{self.shape:{share}} from the shapes"
        lines = {
            "QCD fraction": f"{self.qcd:{share}}, 95% interval {low:{share}} to {high:{share}}",
            "Error (1σ)": f"±{self.statistical:{share}} statistical {shape}",
            f"{name.capitalize()} yield": f"{self.signal_yield:{count}} of "
            f"{self.total:{count}}, 95% interval {fewest:{count}} to {most:{count}}",
        }
        if high == 1:
            lines["Upper limit"] = (
                f"no evidence of {name} jets: their fraction is below {1 - low:{share}}"
            )
        return lines


def template_fit(
    qcd: Floats, top: Floats, counts: Floats, variances: Floats
) -> tuple[float, float]:
    """The QCD fraction and its error, given each class's probability or density in each cell."""
    top, contrast = top + 1e-12, qcd - top
    low, high = 0.0, 1.0
    while high - low > 1e-7:
        middle = (low + high) / 2
        rising = counts @ (contrast / (top + middle * contrast)) > 0
        low, high = (middle, high) if rising else (low, middle)
    scores = (contrast / (top + low * contrast)) ** 2
    return low, float(np.sqrt(variances @ scores) / max(counts @ scores, 1e-12))
