"""From jets to the posterior of one particle's share of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from latentjets.arrays import Ints, Mask
from latentjets.errors import InputError, Withheld
from latentjets.io.provenance import notes_of
from latentjets.mixtures import top_model, w_model
from latentjets.mixtures.components import SCULPTING, SIGNAL_GROUP, Variation
from latentjets.mixtures.discriminants import (
    Categories,
    bin_score,
    build_efficiencies,
    combine_categories,
)
from latentjets.mixtures.features import DISCRIMINANT_COLUMNS, attach_discriminants
from latentjets.mixtures.fraction import Fraction
from latentjets.mixtures.histogram import Columns, Histogram, find_cuts, standardize
from latentjets.mixtures.sample import MIN_JETS, Sample, sum_weights
from latentjets.mixtures.spectrum import TYPICAL_RADIUS, Spectrum
from latentjets.mixtures.tagger import TAGGER_PREFIX
from latentjets.options import with_sidebands
from latentjets.physics.observables import PEAK_MASSES
from latentjets.stats.laplace import COARSE_TOLERANCE, Mode, fit_mode
from latentjets.stats.likelihood import Component, collect_priors
from latentjets.stats.parameters import Prior, PriorOverrides, override_priors
from latentjets.stats.posterior import Posterior, scan_models, select_models
from latentjets.stats.scan import MIN_SHARE
from latentjets.weights import count_scale


class Particle(NamedTuple):
    """What can be counted.

    Attributes:
        name: Its name in a sentence.
        separations: The ratios of τN in which to slice, best first. Each has the distance between
            the particle's jets and the others in standard deviations, which defines the axis `tau`.
        mass_step: The coarsest rounding of the masses, in GeV, that leaves the peak's shape.
    """

    name: str
    components: Sequence[Component]
    variations: Sequence[Variation]
    separations: Mapping[str, float]
    mass_step: float


PARTICLES = {
    "top": Particle("top", top_model.COMPONENTS, top_model.VARIATIONS, {"tau32": 1.5}, 2.0),
    "w": Particle("W", w_model.COMPONENTS, w_model.VARIATIONS, {"tau21": 1.0, "tau32": 0.0}, 1.25),
}
# The masses must span this many of those steps.
_MIN_SPAN = 15
# Sculpting moves the terms of the shapes by about this many times their spread between simulations.
DISTORTION = 5.0
# The log likelihood ratios beyond which the tests for sculpting and for a discriminant's conflict
# withhold the count. The first was chosen on the training split, and the validation study
# measures how often it refuses an ordinary sample.
MAX_SCULPTING_STATISTIC, MAX_CONFLICT_STATISTIC = 1.0, 3.0


class BinnedJets(NamedTuple):
    """A histogram for each of the `categories` of a sample."""

    histograms: list[Histogram]
    categories: Categories

    def sum_categories(self) -> BinnedJets:
        """The same jets in one category."""
        counts, variances = np.sum([(h.counts, h.variances) for h in self.histograms], axis=0)
        total = replace(self.histograms[0], counts=counts, variances=variances)
        return BinnedJets([total], combine_categories([], np.zeros(0)))


class InclusiveFit(NamedTuple):
    """The `jets` in one category, the particle's approximate `share`, and each variation's mode."""

    jets: BinnedJets
    share: float
    modes: dict[Variation, Mode]

    def rank_variations(self) -> list[Variation]:
        """The variations, by falling posterior odds."""
        return sorted(self.modes, key=lambda v: -np.log(v.odds) - self.modes[v].log_evidence)


class Count(NamedTuple):
    """A count, with the `sample` and the binned `jets` that it was fitted to."""

    sample: Sample
    jets: BinnedJets
    posterior: Posterior
    fraction: Fraction
    significance: float


@dataclass(frozen=True)
class CountingModel:
    """The model with which one particle is counted.

    Attributes:
        particle: "top" or "w".
        window: The range of masses to count, in GeV.
        components: The spectrum's model.
        priors: Priors to use in place of the components' own.
        mass: "plain" for the column `mass`, which may have been groomed, or "softdrop".
        radius: The jets' radius, as far as it is known.
    """

    particle: str
    window: tuple[float, float]
    components: Sequence[Component]
    priors: PriorOverrides = field(default_factory=dict)
    mass: str = "plain"
    radius: float = TYPICAL_RADIUS

    @classmethod
    def from_jets(
        cls,
        jets: pd.DataFrame,
        particle: str,
        window: tuple[float, float],
        components: Sequence[Component] | None = None,
        priors: PriorOverrides | None = None,
        mass: str = "plain",
    ) -> CountingModel:
        """The model for a particle among these jets, if the window can hold its peak.

        Of the `priors`, it takes those that are not the tagger's.
        """
        definition, peak_mass = PARTICLES[particle], PEAK_MASSES[particle]
        if not window[0] < 1.08 * peak_mass or not 0.92 * peak_mass < window[1]:
            raise InputError(
                f"The `window` of {window[0]:g} to {window[1]:g} GeV leaves out the "
                f"{definition.name} peak, near {peak_mass:g} GeV, so there would be nothing to "
                "count. Move it, or choose another `particle`; the manual shows how to add a peak "
                "of your own."
            )
        components = definition.components if components is None else tuple(components)
        quantities = {name for part in components for name in part.arguments.values()}
        if not {f"{particle}.{name}" for name in ("rate", "position", "width")} <= quantities:
            raise InputError(f"`components` needs a peak called {particle!r}.")
        if "continuum" not in {component.kind for component in components}:
            raise InputError("`components` needs a background called 'continuum'.")
        own = {k: prior for k, prior in (priors or {}).items() if not k.startswith(TAGGER_PREFIX)}
        override_priors(collect_priors(components), own)
        radius = notes_of(jets)["reading"].get("radius")
        radius = radius if isinstance(radius, float) else TYPICAL_RADIUS
        return cls(particle, window, components, own, mass, radius)

    def select_sample(
        self,
        jets: pd.DataFrame,
        weights: ArrayLike | None = None,
        optional: Sequence[str] = (),
    ) -> Sample:
        """The jets of the window and of its sidebands, with the `optional` columns as well."""
        mass_range = with_sidebands(self.window, self.particle)
        names = ["pt", "plain_mass", *PARTICLES[self.particle].separations, *optional]
        sample = Sample.from_jets(jets, mass_range, ["tau32"], names, weights, self.mass)
        sample = sample if sample.weights.all() else sample[sample.weights != 0]
        if self.mass == "plain" or not sample.has_column("plain_mass"):
            return sample
        # Grooming only removes mass. So a lower cut on the plain mass spares the groomed masses
        # above it, and an upper cut sculpts those below it, which takes a sideband to absorb.
        low, high = find_cuts(sample.impute_column("plain_mass"))
        if low > self.window[0] or high < (self.window[1] + mass_range[1]) / 2:
            raise Withheld(
                "No count is given, because the plain mass was cut at "
                f"{low if low > self.window[0] else high:.0f} GeV, which can make a peak in the "
                'soft-drop mass. Give the jets from before that cut, or use `mass="plain"`.'
            )
        return sample[sample.columns["mass"] >= low]

    def get_coordinates(self, sample: Sample) -> Columns:
        """The columns that the jets are binned in: the mass, pT if known, and one ratio of τN."""
        ratio = next(filter(sample.has_column, PARTICLES[self.particle].separations), "tau32")
        names = filter(sample.has_column, {"pt", ratio} - {"tau32"})
        required = {name: sample.columns[name] for name in ("mass", "tau32")}
        return required | {name: sample.impute_column(name) for name in names}

    def build_histogram(self, sample: Sample, pt_edges: Sequence[float] = ()) -> Histogram:
        """The jets in bins, if they can be counted. The `pt_edges` are among the bins' edges."""
        definition, mass = PARTICLES[self.particle], PEAK_MASSES[self.particle]
        coordinates, inside = self.get_coordinates(sample), sample.select_masses(self.window)
        count_scale(sample.weights[inside], MIN_JETS, "jets in the mass window", sample.weights)
        if (
            np.diff(np.unique(coordinates["mass"][inside])).min(initial=np.inf)
            > definition.mass_step
        ):
            raise InputError(
                f"The masses are rounded to more than {definition.mass_step:g} GeV, which hides "
                'the peak\'s shape. Save them with more digits, or use `model="tau32"`.'
            )
        ratio = next(name for name in definition.separations if name in coordinates)
        histogram = Histogram.from_jets(coordinates, sample.weights, self.window, ratio, pt_edges)
        (low, high), span = histogram.mass_edges[[0, -1]], _MIN_SPAN * definition.mass_step
        if high - low < span or not low < mass < high:
            raise InputError(
                f"The jets span only {low:.0f} to {high:.0f} GeV, and the joint model needs to see "
                f"the {definition.name} peak: at least {span:.0f} GeV around {mass} GeV. Loosen "
                'the cut on the mass or `window`, or use `model="tau32"`.'
            )
        return histogram

    def bin_jets(self, sample: Sample, scores: Sequence[str] = ()) -> BinnedJets:
        """The jets in bins, and in the categories of the sample's columns that `scores` names."""
        histogram, inside = self.build_histogram(sample), sample.select_masses(self.window)
        columns = [
            bin_score(sample.columns[k], sample.weights, inside, len(scores)) for k in scores
        ]
        return self.split_histogram(histogram, sample, columns)

    def split_histogram(
        self, histogram: Histogram, sample: Sample, columns: Sequence[Ints]
    ) -> BinnedJets:
        """The jets in the bins of `histogram`, by their category in each of the `columns`."""
        categories = combine_categories(columns, sample.weights)
        histograms = histogram.refill_by_category(
            self.get_coordinates(sample),
            sample.weights,
            categories.indices,
            categories.levels.shape[1],
        )
        return BinnedJets(histograms, categories)

    @property
    def all_priors(self) -> dict[str, Prior]:
        """The components' priors, with the user's in their place."""
        return override_priors(collect_priors(self.components), self.priors)

    def build_spectrum(self, jets: BinnedJets, variation: Variation, share: float) -> Spectrum:
        """The likelihood under one variation, with the axis `tau` set for this `share`."""
        components = [part for part in self.components if part.name not in variation.without]
        kinds = list(dict.fromkeys(part.kind for part in components if not part.multiplies))
        separation = PARTICLES[self.particle].separations[jets.histograms[0].ratio]
        return Spectrum(
            [*components, *build_efficiencies(jets.categories, kinds, self.particle)],
            *standardize(jets.histograms, self.window, share, separation),
            priors=variation.adapt_priors(self.all_priors),
            particle=self.particle,
            window=self.window,
            radius=self.radius,
            category_axes=jets.categories.axes,
        )

    def select_particle(self, spectrum: Spectrum) -> Mask:
        """The mask of the particle's jets in the window."""
        return spectrum.select_kind(self.particle)

    def fit_inclusive(self, jets: BinnedJets) -> InclusiveFit:
        """The mode of each variation, with the jets' categories summed."""
        variations, inclusive = PARTICLES[self.particle].variations, jets.sum_categories()
        if self.mass == "softdrop":
            variations = [variation.groom() for variation in variations]
        mode: Mode | None = None
        share = 0.5
        # The axis `tau` depends weakly on the particle's share, so two coarse fits settle it.
        for _ in range(2):
            spectrum = self.build_spectrum(inclusive, variations[0], share)
            mode = fit_mode(spectrum, mode, tolerance=COARSE_TOLERANCE)
            in_window = mode.yields * spectrum.data.signal_region
            share = float((in_window * self.select_particle(spectrum)).sum() / in_window.sum())
        modes = {v: fit_mode(self.build_spectrum(inclusive, v, share), mode) for v in variations}
        fit = InclusiveFit(inclusive, share, modes)
        for modify in [Variation.groom] * (self.mass == "plain") + [Variation.blur]:
            best = fit.rank_variations()[0]
            spectrum = self.build_spectrum(inclusive, modify(best), share)
            modes[modify(best)] = fit_mode(spectrum, modes[best])
        return fit

    def compute_sculpting_statistic(self, fit: InclusiveFit) -> float:
        """The log ratio of the marginal likelihoods of a sculpted sample and of an uncut one.

        A sample that a tagger has sculpted looks like QCD times a sculpting factor, like the whole
        spectrum times one, or like a peak whose shape is far from that of every simulation. The
        likeliest of the three counts.
        """
        variation = next(v for v in fit.rank_variations() if not v.tagging)
        priors = self.all_priors
        uncut, first = fit.modes[variation], next(iter(fit.modes))
        sculpted = replace(self, components=(*self.components, SCULPTING))
        qcd_alone = sculpted.build_spectrum(fit.jets, variation, 0.0)
        whole = sculpted.build_spectrum(fit.jets, first, fit.share)
        priors |= {
            k: p._replace(width=p.width * DISTORTION)
            for k, p in priors.items()
            if p.group == SIGNAL_GROUP
        }
        distorted = replace(self, priors=priors).build_spectrum(fit.jets, variation, fit.share)
        alternatives = (
            fit_mode(qcd_alone, uncut, MIN_SHARE, COARSE_TOLERANCE),
            fit_mode(whole, fit.modes[first], fit.modes[first].share, COARSE_TOLERANCE),
            fit_mode(distorted, uncut, uncut.share, COARSE_TOLERANCE),
        )
        null = fit_mode(uncut.likelihood, uncut, uncut.share)
        return max(mode.log_evidence for mode in alternatives) - null.log_evidence

    def check_uncut(self, fit: InclusiveFit) -> None:
        """Withhold the count if an earlier selection may have made the peak."""
        if (statistic := self.compute_sculpting_statistic(fit)) > MAX_SCULPTING_STATISTIC:
            raise Withheld(
                "No count is given, because an earlier selection may have made the "
                f"{PARTICLES[self.particle].name} peak out of QCD: a sculpted spectrum describes "
                f"these jets better than any uncut one, with a log likelihood ratio of "
                f"{statistic:.1f}. Give the jets from before that cut or tagger; `calibrate` then "
                "measures what passes it."
            )

    def _build_categories(
        self, jets: BinnedJets, variation: Variation, start: InclusiveFit
    ) -> Spectrum:
        """The likelihood of the categories. They may not distort the peak to describe a score."""
        mode = start.modes[variation]
        widths = mode.likelihood.parameters.split_vector(mode.optimum.width)
        fixed = {
            name: prior._replace(width=widths[name][0], log_width_error=0.0)
            for name, prior in self.all_priors.items()
            if prior.group == SIGNAL_GROUP and name in widths
        }
        model = replace(self, priors={**self.priors, **fixed})
        return model.build_spectrum(jets, variation, start.share)

    def fit_posterior(self, jets: BinnedJets, start: InclusiveFit) -> Posterior:
        """The posterior of the signal's share, averaged over the particle's variations."""
        modes = start.modes
        if len(jets.histograms) > 1:
            # The resolution is the inclusive fit's, since a blurred peak could stand for a second
            # population of QCD. A variation that it has ruled out is not worth the larger fit.
            smearing = start.rank_variations()[0].smearing
            candidates = select_models(
                {v: (v.odds, mode) for v, mode in modes.items() if v.smearing <= smearing}
            )
            first, *others = (v for v in start.rank_variations() if v in candidates)
            modes = {first: fit_mode(self._build_categories(jets, first, start), modes[first])}
            for variation in others:
                spectrum = self._build_categories(jets, variation, start)
                modes[variation] = fit_mode(spectrum, modes[first])
        return scan_models({v.name: (v.odds, mode) for v, mode in modes.items()})

    def check_consistent(self, posterior: Posterior, start: InclusiveFit) -> None:
        """Withhold a count with discriminants that the inclusive spectrum contradicts."""
        (mode,) = (mode for v, mode in start.modes.items() if v.name == posterior.best_scan.name)
        free, fixed = (fit_mode(mode.likelihood, mode, m.share) for m in (mode, posterior.best))
        if (statistic := free.log_evidence - fixed.log_evidence) > MAX_CONFLICT_STATISTIC:
            raise Withheld(
                "No count is given, because the one with the `discriminant` contradicts the mass "
                f"spectrum of all the jets, with a log likelihood ratio of {statistic:.1f}. A "
                "score that follows the mass closely can cause this. Count without it."
            )

    def count(
        self,
        jets: pd.DataFrame,
        weights: ArrayLike | None = None,
        discriminants: Sequence[str] = (),
        optional: Sequence[str] = (),
    ) -> Count:
        """Count the particle in a table of jets. The sample also keeps the `optional` columns."""
        scores = DISCRIMINANT_COLUMNS[: len(discriminants)]
        jets = attach_discriminants(jets, discriminants)
        sample = self.select_sample(jets, weights, [*scores, *optional])
        binned = self.bin_jets(sample, scores)
        inclusive = self.fit_inclusive(binned)
        self.check_uncut(inclusive)
        posterior = self.fit_posterior(binned, inclusive)
        if discriminants:
            self.check_consistent(posterior, inclusive)
        share, significance = posterior.estimate_fraction(self.select_particle)
        totals = sum_weights(sample.weights[sample.select_masses(self.window)])
        fraction = Fraction.from_estimate(share, totals, self.particle)
        return Count(sample, binned, posterior, fraction, significance)
