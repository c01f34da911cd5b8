"""The joint model: the mass spectrum gives the fraction, and then teaches the tagger."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from latentjets.arrays import Floats
from latentjets.errors import InputError, Withheld
from latentjets.mixtures import summaries
from latentjets.mixtures.base import POOR_FIT, MixtureFit
from latentjets.mixtures.counting import PARTICLES, CountingModel
from latentjets.mixtures.features import FEATURE_COLUMNS, attach_discriminants
from latentjets.mixtures.fraction import Fraction
from latentjets.mixtures.histogram import Histogram
from latentjets.mixtures.sample import MIN_JETS, Sample
from latentjets.mixtures.stored_model import StoredModel
from latentjets.mixtures.tagger import Tagger
from latentjets.mixtures.tagger_fit import fit_tagger
from latentjets.mixtures.templates import fit_templates
from latentjets.options import with_sidebands
from latentjets.results import NOT_SAVED
from latentjets.stats.parameters import PriorOverrides
from latentjets.stats.posterior import Z95
from latentjets.weights import count_scale

# Saved shapes whose goodness of fit to other jets is below this are not used to count them.
MIN_TEMPLATE_P_VALUE = 0.01
# The warning about sidebands is for masses that end within this factor of the window.
_MIN_SIDEBAND_FACTOR = 1.05


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class JointFit(MixtureFit):
    """A fit of the joint model. Counts are in the units of the jets' weights.

    Attributes:
        histogram: The fitted data, in slices of a ratio of τN and bins of mass.
        spectra: The expected jets of each kind in each of its cells.
        draws: The same for the background and the signal, in draws from the posterior.
        significance: Of the particle's peak, in standard deviations, with the freedom of its shape
            paid for. Like the errors below, it is None in a fit saved in format 1 or 2.
        peak_mass: Where the core of the peak lies, in GeV.
        peak_width: The standard deviation of that core, in GeV.
        discriminants: The columns that were fitted as further categories.
        variation: The kind of sample that the jets most likely are.
        parameters: The best value of each of that variation's terms.
        stored_model: The user's components and priors, with which `count` refits.
        tagger: What gives each jet's probability.
    """

    KIND = "joint"
    histogram: Histogram
    spectra: dict[str, np.ndarray]
    draws: np.ndarray
    peak_mass: float
    tagger: Tagger
    significance: float | None = None
    peak_mass_error: float | None = None
    peak_width: float | None = None
    peak_width_error: float | None = None
    discriminants: tuple[str, ...] = ()
    variation: str = ""
    parameters: dict[str, np.ndarray] = field(default_factory=dict)
    stored_model: StoredModel = field(default_factory=StoredModel)
    # The user's own `Component`s, which hold code. A loaded fit has only `stored_model`.
    user_components: Any = field(default=None, metadata=NOT_SAVED)

    def is_sound(self) -> bool:
        """Whether the arrays have the shapes that the bins call for."""
        data, cells = self.histogram, self.histogram.shape[1:]
        return (
            super().is_sound()
            and self.particle in self.spectra
            and data.ratio in PARTICLES[self.particle].separations
            and all(values.shape == cells for values in self.spectra.values())
            and data.counts.shape == data.variances.shape == (1, *cells)
            and self.draws.shape[1:] == (2, *cells)
            and all(
                x.ndim == 1 and (np.diff(x) >= 0).all() for x in (data.mass_edges, data.tau_edges)
            )
            and self.tagger.is_sound()
            and self.stored_model.is_sound(self.particle)
        )

    @property
    def yields(self) -> dict[str, float]:
        """The fitted jets of each kind in the window."""
        inside = self.histogram.select_window(self.window)
        return {kind: float(values[:, inside].sum()) for kind, values in self.spectra.items()}

    @property
    def components(self) -> Floats:
        """The expected background and signal in each cell."""
        signal = self.spectra[self.particle]
        return np.array([sum(self.spectra.values()) - signal, signal])

    @property
    def has_evidence(self) -> bool:
        """Whether the interval excludes a sample without the particle."""
        return self.fraction.interval[1] < 1

    def sample(self, jets: pd.DataFrame, weights: ArrayLike | None = None) -> Sample:
        """The jets that this fit can score."""
        jets, needed = attach_discriminants(jets, self.discriminants), self.tagger.needs
        needed = [*needed, self.histogram.ratio]
        sample = Sample.from_jets(jets, self.window, ["tau32"], needed, weights, self.mass)
        if missing := [name for name in needed if name not in sample.columns]:
            raise InputError(
                f"This fit's tagger needs {missing[0]}, which no selected jet has. Give jets with "
                "constituents, or fit these jets afresh."
            )
        return sample

    def _probability(self, sample: Sample) -> Floats:
        return np.asarray(expit(self.tagger.log_odds(sample.columns)))

    def _count(self, sample: Sample, jets: pd.DataFrame, weights: ArrayLike | None) -> Fraction:
        scale = count_scale(sample.weights, 0, "jets in the mass window")
        data = self.histogram.refill(sample.columns, sample.weights * scale)
        fraction, p_value = fit_templates(self, data, sample.weights)
        matches = p_value > MIN_TEMPLATE_P_VALUE
        if data.counts.sum() < MIN_JETS:
            if not matches:
                raise Withheld(
                    "The saved shapes miss these jets, which are too few to fit afresh. Give jets "
                    "that were selected as the fitted ones were."
                )
            return fraction
        # A selection can turn QCD into what the shapes take for signal, so the jets are fitted too.
        components = self.user_components or self.stored_model.build_components(self.particle)
        priors = self.stored_model.priors if components or self.stored_model.is_complete else {}
        model = CountingModel.from_jets(
            jets, self.particle, self.window, components, priors, self.mass
        )
        refitted = model.count(jets, weights, self.discriminants).fraction
        if matches and abs(refitted.qcd - fraction.qcd) < Z95 * refitted.error:
            return fraction
        if self.user_components is None and not self.stored_model.is_complete:
            raise Withheld(
                "The saved shapes miss these jets, and a new fit needs `components` that the file "
                "does not hold. Fit these jets with the same `components`; `score` works."
            )
        return replace(refitted, mismatched=True)

    def describe(self) -> dict[str, str]:
        """The results and the fit's health, as lines of text."""
        low, high = self.histogram.mass_edges[[0, -1]]
        name = PARTICLES[self.particle].name
        lines = self.fraction.describe(name)
        if self.has_evidence:
            peak = f"{self.peak_mass:.1f} GeV"
            if self.significance is not None:
                peak = (
                    f"{self.significance:.1f}σ, at {self.peak_mass:.1f} ± "
                    f"{self.peak_mass_error:.1f} GeV, with a width of {self.peak_width:.1f} ± "
                    f"{self.peak_width_error:.1f} GeV"
                )
            lines[f"{name.capitalize()} peak"] = peak
        counted = "fully merged hadronic tops" if self.particle == "top" else "W and Z jets"
        lines["Model"] = (
            f"joint, fitted from {low:.0f} to {high:.0f} GeV; it counts {counted} in "
            f"{self.window[0]:g} to {self.window[1]:g} GeV"
        )
        if self.discriminants:
            lines["Discriminants"] = ", ".join(self.discriminants)
        inputs = ["mass", *self.tagger.list_inputs(self.discriminants)]
        return lines | {"Tagger's inputs": ", ".join(inputs)} | self._health()


def fit_joint(
    jets: pd.DataFrame,
    model: CountingModel,
    priors: PriorOverrides,
    weights: ArrayLike | None,
    discriminants: Sequence[str],
    seed: int,
) -> JointFit:
    """Fit the spectrum, and then the tagger."""
    count = model.count(jets, weights, discriminants, FEATURE_COLUMNS)
    posterior, random = count.posterior, np.random.default_rng(seed)
    yields = summaries.average_yields(posterior)
    peak_mass, peak_width = summaries.estimate_peak(posterior, model.particle)
    tagger, converged = fit_tagger(count, model, yields, peak_mass.value, priors, random)
    histogram = count.jets.sum_categories().histograms[0]
    p_value = posterior.best.compute_goodness_of_fit()
    low, high = with_sidebands(model.window, model.particle)
    lacks_sidebands = model.window[0] < _MIN_SIDEBAND_FACTOR * histogram.mass_edges[0]
    conditions = {
        f"The jets lack mass sidebands, so the count rests on the priors. Keep jets from {low:g} "
        f"to {high:g} GeV to improve it.": lacks_sidebands,
        "The model describes the data poorly. Look at the pulls in the report.": p_value < POOR_FIT,
        "Without τ2/τ1, a peak of W jets can hardly be told from QCD's own maximum. Give tau1 and "
        "tau2 to narrow the interval.": model.particle == "w" and histogram.ratio != "tau21",
    }
    return JointFit(
        model="joint",
        window=model.window,
        particle=model.particle,
        mass=model.mass,
        fraction=count.fraction,
        p_value=p_value,
        converged=converged and posterior.converged,
        warnings=tuple(text for text, applies in conditions.items() if applies),
        histogram=histogram.sum_over_pt(),
        spectra={kind: values.sum(axis=(0, 1)) for kind, values in yields.items()},
        draws=summaries.draw_spectra(posterior, model.particle, random),
        significance=count.significance,
        peak_mass=peak_mass.value,
        peak_mass_error=peak_mass.error,
        peak_width=peak_width.value,
        peak_width_error=peak_width.error,
        discriminants=tuple(discriminants),
        variation=posterior.best_scan.name,
        parameters=posterior.best.parameters,
        tagger=tagger,
    )
