"""One sample in bins of pT, and how often its signal and its background pass a cut."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from latentjets.arrays import Floats, Mask
from latentjets.errors import InputError, Withheld
from latentjets.metrics import truth_of
from latentjets.mixtures.counting import PARTICLES, CountingModel, InclusiveFit
from latentjets.mixtures.histogram import Histogram
from latentjets.mixtures.sample import MIN_JETS, Sample
from latentjets.mixtures.summaries import get_spectrum
from latentjets.options import NO_LIMIT
from latentjets.stats.laplace import STATISTICAL, Mode, Statistic
from latentjets.stats.posterior import Z95, Posterior
from latentjets.stats.weighted import compute_effective_sample_size

Bin = tuple[float, float]
EVERY_PT = (0.0, NO_LIMIT)
# A bin needs this many jets of the particle, and they must stand out by this many σ.
FEWEST_SIGNAL, _CLEAR = 100, 3.0
# Where two samples lean on the same priors, their errors of the shapes are this much alike.
_SHARED = 0.95


class Rate(NamedTuple):
    """A fitted share.

    Attributes:
        statistical: One standard deviation, from the size of the sample.
        shape: One standard deviation, from everything else.
        responses: How the share changes as each prior's mean moves by its width.
    """

    value: float
    statistical: float
    shape: float
    responses: dict[str, Floats]

    @property
    def error(self) -> float:
        """Both parts, in quadrature."""
        return float(np.hypot(self.statistical, self.shape))


class Split(NamedTuple):
    """The failing and the passing jets, and their fit."""

    histograms: list[Histogram]
    posterior: Posterior


@dataclass(frozen=True)
class Uncut:
    """The jets before any cut.

    Attributes:
        inclusive: Their fit, from which the fit of each cut starts.
        bins: The bins of pT that can be measured.
        withheld: Why each other bin cannot.
    """

    model: CountingModel
    sample: Sample
    inclusive: InclusiveFit
    bins: list[Bin]
    withheld: dict[Bin, str]

    @classmethod
    def from_jets(cls, jets: pd.DataFrame, model: CountingModel, edges: Sequence[float]) -> Uncut:
        """Fit the jets, if they can be counted."""
        sample, name = model.select_sample(jets), PARTICLES[model.particle].name
        bins = list(pairwise(edges))
        if bins != [EVERY_PT] and "pt" not in sample.columns:
            raise InputError('`pt_bins` needs the jets\' pT. Name it with `columns={"pt": NAME}`.')
        inner = sample[sample.select_masses(model.window)]
        sizes = {one: compute_effective_sample_size(inner.weights[_in(inner, one)]) for one in bins}
        filled = [one for one in bins if sizes[one] >= MIN_JETS]
        if not filled:
            raise InputError(
                f"No bin of pT has the {MIN_JETS} jets in the mass window that a fit needs. "
                "Widen `pt_bins`, add files, or check the selection and the units."
            )
        sample = sample[np.any([_in(sample, one) for one in filled], axis=0)]
        histogram = model.build_histogram(sample, [low for low, _ in filled[1:]])
        inclusive = model.fit_inclusive(model.split_histogram(histogram, sample, []))
        model.check_uncut(inclusive)
        posterior = model.fit_posterior(inclusive.jets, inclusive)
        uncut = cls(model, sample, inclusive, filled, {})

        def is_measurable(one: Bin) -> bool:
            purity = posterior.estimate(partial(uncut._compute_purity, one))
            has_enough = purity.value * sizes[one] >= FEWEST_SIGNAL
            return has_enough and purity.value > _CLEAR * purity.error

        usable = list(filter(is_measurable, filled))
        reason = f"too few {name} jets stand out of the background"
        if not usable:
            raise Withheld(
                f"No efficiency is given, because {reason}. Add files, widen `pt_bins`, or select "
                "events that are richer in them."
            )
        remedy = f"{reason}; merge this bin with the next, or add files"
        return replace(uncut, bins=usable, withheld={b: remedy for b in bins if b not in usable})

    @property
    def histogram(self) -> Histogram:
        """The jets in bins."""
        return self.inclusive.jets.histograms[0]

    def pt_bins_of(self, one: Bin) -> Mask:
        """Which of the histogram's own bins of pT make up a bin."""
        pts = self.histogram.pts
        return (one[0] <= pts) & (pts < one[1]) if len(pts) else np.ones(1, dtype=bool)

    def _select_classes(self, one: Bin, mode: Mode) -> tuple[Mask, Mask]:
        """The masks of the particle and of all other jets, in the window and in one bin."""
        spectrum = get_spectrum(mode)
        cells = spectrum.data.signal_region & self.pt_bins_of(one)[spectrum.pt_bin, None, None]
        is_particle = self.model.select_particle(spectrum)
        return is_particle & cells, ~is_particle & cells

    def _compute_purity(self, one: Bin, mode: Mode) -> Statistic:
        signal, background = self._select_classes(one, mode)
        return mode.compute_ratio(signal, signal | background)

    def split(self, passes: Mask) -> Split:
        """Fit the jets in two categories. `passes` has a value for each row of the table."""
        categories = passes[self.sample.rows].astype(np.int64)
        jets = self.model.split_histogram(self.histogram, self.sample, [categories])
        return Split(jets.histograms, self.model.fit_posterior(jets, self.inclusive))

    def rates(self, split: Split, one: Bin) -> tuple[Rate, Rate]:
        """The efficiency and the mistag rate in one bin."""
        is_passing = np.arange(len(split.histograms))[:, None] == 1

        def estimate(index: int) -> Rate:
            def compute(mode: Mode) -> Statistic:
                jets = self._select_classes(one, mode)[index]
                return mode.compute_ratio(jets & is_passing, jets)

            rate, mode = split.posterior.estimate(compute), split.posterior.typical
            statistical = rate.uncertainties[STATISTICAL]
            responses = mode.compute_responses(compute(mode).gradient)
            by_term = mode.likelihood.parameters.split_vector(responses)
            return Rate(
                rate.value, statistical, max(rate.error**2 - statistical**2, 0) ** 0.5, by_term
            )

        return estimate(0), estimate(1)

    def true_rates(self, jets: pd.DataFrame, passes: Mask, one: Bin) -> Floats | None:
        """The same from the labels, if the jets have any. It is for comparison only."""
        labels = jets.get("label" if self.model.particle == "top" else "is_w")
        if labels is None or (truth := truth_of(labels)) is None:
            return None
        inner = self.sample[self.sample.select_masses(self.model.window)]
        weights = inner.weights * _in(inner, one) * (truth[inner.rows] == [[1], [0]])
        totals = weights.sum(axis=1)
        return np.asarray(weights @ passes[inner.rows] / np.where(totals > 0, totals, np.nan))


def scale_factor(data: Rate, simulation: Rate) -> tuple[float, float]:
    """The ratio of two efficiencies, and its error once what their fits share has cancelled."""
    shared = [
        k for k, v in data.responses.items() if len(v) == len(simulation.responses.get(k, ()))
    ]
    pulls = [np.concatenate([e.responses[name] for name in shared]) for e in (data, simulation)]
    alike = _SHARED * pulls[0] @ pulls[1] / (np.prod(np.linalg.norm(pulls, axis=1)) + 1e-300)
    first, second = (e.shape / e.value for e in (data, simulation))
    variance = sum((e.statistical / e.value) ** 2 for e in (data, simulation))
    variance += first**2 + second**2 - 2 * alike * first * second
    ratio = data.value / simulation.value
    return ratio, ratio * variance**0.5


def interval(value: float, error: float, most: float = 1.0) -> tuple[float, float]:
    """The 95% interval of a rate."""
    return max(value - Z95 * error, 0.0), min(value + Z95 * error, most)


def _in(sample: Sample, one: Bin) -> Mask:
    if one == EVERY_PT:
        return np.ones(len(sample.rows), dtype=bool)
    return (one[0] <= sample.columns["pt"]) & (sample.columns["pt"] < one[1])
