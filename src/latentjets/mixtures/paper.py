"""The paper's models: two Gammas on τ3/τ2, or two Betas on Ã3."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.mixtures.base import POOR_FIT, MixtureFit
from latentjets.mixtures.binned import Binned, error_of_share, newton
from latentjets.mixtures.families import FAMILIES, Family
from latentjets.mixtures.fraction import Fraction, template_fit
from latentjets.mixtures.sample import MIN_JETS, Sample, sum_weights
from latentjets.stats.weighted import compute_quantiles
from latentjets.weights import count_scale

_NAMES = ("π0", "α0", "β0", "α1", "β1")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PaperFit(MixtureFit):
    """A fit of one of the paper's mixtures, whose `parameters` are (π0, α0, β0, α1, β1).

    `at_edge` says whether an α or a β lies on the edge of its prior.
    """

    KIND = "paper"
    parameters: np.ndarray
    at_edge: bool

    def is_sound(self) -> bool:
        """Whether the parameters are five, and within their priors."""
        if not (super().is_sound() and self.model in FAMILIES and self.parameters.shape == (5,)):
            return False
        return bool(0 < self.parameters[0] < 1 and (self.parameters > 0).all())

    def sample(self, jets: pd.DataFrame, weights: Any = None) -> Sample:
        """The jets that this fit can score."""
        return usable(jets, self.model, self.window, weights, self.mass)

    def densities(self, x: Floats) -> Floats:
        """The QCD and the top density at values of the observable, each of unit area."""
        return np.exp(_log_classes(FAMILIES[self.model], np.r_[0.5, self.parameters[1:]], x)) * 2

    def p_top(self, x: Floats) -> Floats:
        """The tagger of Eqs. 3 and 15, at values of the observable."""
        qcd, top = _log_classes(FAMILIES[self.model], self.parameters, x)
        return np.asarray(expit(top - qcd))

    def _probability(self, sample: Sample) -> Floats:
        return self.p_top(sample.columns[self.model])

    def _count(self, sample: Sample, jets: pd.DataFrame, weights: Any) -> Fraction:
        qcd, top = _log_classes(
            FAMILIES[self.model], np.r_[0.5, self.parameters[1:]], sample.columns[self.model]
        )
        share, counts = expit(qcd - top), sample.weights / sample.weights.sum()
        return Fraction(
            *template_fit(share, 1 - share, counts, counts**2), None, *sum_weights(sample.weights)
        )

    def describe(self) -> dict[str, str]:
        """The results and the fit's health, as lines of text."""
        values = ", ".join(f"{n} = {v:.3g}" for n, v in zip(_NAMES, self.parameters, strict=True))
        return {
            **self.fraction.describe(),
            "Model": f"the paper's {FAMILIES[self.model].name} mixture on {self.model}, in "
            f"{self.window[0]:g} to {self.window[1]:g} GeV",
            "Parameters": values,
            **self._health(),
        }


def usable(
    jets: pd.DataFrame, model: str, window: tuple[float, float], weights: Any, mass: str
) -> Sample:
    """The jets in the window at which the model's density is finite."""
    sample = Sample.from_jets(jets, window, [model], weights=weights, mass=mass)
    low, high = FAMILIES[model].support
    # Rounding can leave an exact 0 of Ã3 just above it.
    return sample[(sample.columns[model] > low + 1e-12) & (sample.columns[model] < high - 1e-12)]


def _log_classes(family: Family, parameters: Floats, x: Floats) -> Floats:
    return family.log_classes(parameters, family.statistics(np.asarray(x, dtype=np.float64)))


def fit_paper(
    jets: pd.DataFrame,
    model: str,
    window: tuple[float, float],
    mass: str,
    weights: Any,
    engine: str,
) -> PaperFit:
    """The MAP of the mixture on the observable called `model`."""
    family, sample = FAMILIES[model], usable(jets, model, window, weights, mass)
    x = sample.columns[model]
    counts = sample.weights * count_scale(sample.weights, MIN_JETS, "jets in the mass window")
    data = Binned.of(family, x, counts)
    if len(data.counts) < 8:
        raise InputError(
            f"{model} takes only {len(data.counts)} distinct values. Check its column."
        )
    if engine == "svi":
        from latentjets.mixtures.pyro_models import svi

        parameters, converged = svi(family, x, counts, data.start(family))
    else:
        parameters, converged = newton(family, data)
    if (family.mean(*parameters[1:3]) < family.mean(*parameters[3:])) == family.top_is_lower:
        parameters = np.r_[1 - parameters[0], parameters[3:], parameters[1:3]]
    at_edge = bool(np.any(np.abs(np.log(parameters[1:, None] / family.box)) < 0.02))
    p_value = _goodness(family, parameters, data)
    doubts = {
        "The interval is statistical only. This model's fraction can be off by 0.2 or more, and "
        "it finds two classes even in a pure sample; the joint model counts reliably.": True,
        "A parameter is on the edge of its prior.": at_edge,
        f"Two {family.name}s describe the data poorly.": p_value < POOR_FIT,
    }
    error = error_of_share(family, parameters, data)
    return PaperFit(
        model=model,
        window=window,
        mass=mass,
        fraction=Fraction(float(parameters[0]), error, None, *sum_weights(sample.weights)),
        p_value=p_value,
        converged=converged,
        warnings=tuple(text for text, applies in doubts.items() if applies),
        parameters=parameters,
        at_edge=at_edge,
    )


def _goodness(family: Family, parameters: Floats, data: Binned) -> float:
    """Pearson's test, on bins that hold about equal numbers of jets."""
    bins = int(np.clip(np.sqrt(data.counts.sum()) / 2, 8, 30))
    middles = (data.values[1:] + data.values[:-1]) / 2
    edges = np.unique(compute_quantiles(middles, np.arange(1, bins) / bins, data.counts[:-1]))
    grid = np.linspace(0, edges[-1], 4001)
    density = np.exp(_log_classes(family, parameters, (grid[1:] + grid[:-1]) / 2)).sum(axis=0)
    below = np.interp(edges, grid, np.r_[0, density.cumsum() * grid[1]])
    expected = np.diff(np.r_[0, below, 1]) * data.counts.sum()
    index = np.searchsorted(edges, data.values)
    counts, variances = (
        np.bincount(index, w, len(expected)) for w in (data.counts, data.variances)
    )
    chi2 = ((counts - expected) ** 2 / np.maximum(variances, 1)).sum()
    return float(chdtrc(max(len(expected) - 1 - len(parameters), 1), chi2))
