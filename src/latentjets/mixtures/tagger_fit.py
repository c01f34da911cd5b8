"""Fitting the tagger to unlabelled jets, and calibrating it to the spectrum's count."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, ndtr

from latentjets.arrays import Floats, Ints
from latentjets.errors import InputError
from latentjets.mixtures.counting import Count, CountingModel
from latentjets.mixtures.features import FEATURES, feature
from latentjets.mixtures.sample import MIN_DEFINED_SHARE, Sample
from latentjets.mixtures.tagger import (
    NORMAL_SCORES,
    TAGGER_PREFIX,
    Tagger,
    build_tagger_priors,
    get_quantities,
)
from latentjets.stats.optimizer import Derivatives, Loss, differentiate, minimize
from latentjets.stats.parameters import Parameters, Prior, PriorOverrides
from latentjets.stats.weighted import compute_quantiles

# The tagger is fitted to this many jets at most, which bounds its time. The count uses them all.
MAX_TRAINING_JETS = 20_000
TOLERANCE = 0.4
# What suited the training split: the slope of the log odds, and the share of the signal whose
# substructure is just like QCD's.
_TYPICAL_SLOPE, _QCD_LIKE_SHARE = 1.15, 0.07
_SLOPES = np.geomspace(0.4, 1.8, 9)


def fit_tagger(
    count: Count,
    model: CountingModel,
    yields: Mapping[str, Floats],
    peak_mass: float,
    overrides: PriorOverrides,
    random: np.random.Generator,
) -> tuple[Tagger, bool]:
    """The tagger for the jets of a `count`, and whether its fit converged.

    Args:
        count: The fit of the spectrum.
        model: The model that it used.
        yields: Each kind's fitted yield, with the dimensions (category, pT, τ, mass).
        peak_mass: The position of the peak, in GeV.
        overrides: The user's priors, of which it takes the tagger's.
        random: Chooses the jets of a large sample.
    """
    if unknown := {k for k in overrides if k.startswith(TAGGER_PREFIX)} - set(
        build_tagger_priors()
    ):
        raise InputError(f"`priors` names {min(unknown)!r}, which is not a term of the tagger.")
    sample, histogram = count.sample, count.jets.histograms[0]
    signal, total = yields[model.particle], np.sum(list(yields.values()), axis=0) + 1e-300
    cells = histogram.find_cells(model.get_coordinates(sample))
    cells += count.jets.categories.indices * signal[0].size
    mass_range = (float(histogram.mass_edges[0]), float(histogram.mass_edges[-1]))

    def choose_jets(priority: Floats) -> Ints:
        keys = random.exponential(size=np.count_nonzero(priority)) / priority[priority > 0]
        return np.flatnonzero(priority)[np.sort(keys.argsort()[:MAX_TRAINING_JETS])]

    in_range = sample.select_masses(mass_range)
    knots = find_knots(sample[choose_jets(in_range.astype(np.float64))])
    priors = build_tagger_priors(model.particle, knots)
    priors |= {name: Prior(*overrides[name]) for name in overrides.keys() & priors.keys()}
    # The likelihood is conditional on the features, so choosing jets by them does not bias it.
    # Those in the purest slices and categories teach it most.
    purity = signal.sum(axis=(1, 3), keepdims=True) / total.sum(axis=(1, 3), keepdims=True)
    share = signal.sum() / total.sum()
    priority = np.broadcast_to(np.clip(purity, share, 1 / 4), signal.shape).ravel()[cells]
    tagger = Tagger(knots, mass_range, np.zeros(0), centre=peak_mass)
    training = sample[choose_jets(priority * in_range)]
    terms = tagger.terms(training.columns, priors)
    mean = terms.mean.copy()
    mean[terms.slices[f"{TAGGER_PREFIX}odds"]] += logit(np.clip(share, 0.01, 0.99))
    optimum = minimize(_build_loss(tagger, terms, training), mean, mean, terms.width, TOLERANCE)
    tagger = replace(tagger, parameters=np.stack([mean, optimum.values]))
    inner = choose_jets(sample.select_masses(model.window).astype(np.float64))
    return _calibrate(
        tagger, sample[inner], cells[inner], (signal / total).ravel()
    ), optimum.converged


def find_knots(sample: Sample) -> dict[str, Floats]:
    """The values of each available feature at even steps of its normal score."""
    knots = {}
    for name, definition in FEATURES.items():
        if set(definition.needs) <= set(sample.columns):
            values = feature(name, sample.columns)
            if (is_defined := np.isfinite(values)).mean() > MIN_DEFINED_SHARE:
                levels = ndtr(NORMAL_SCORES)
                knots[name] = compute_quantiles(
                    values[is_defined], levels, sample.weights[is_defined]
                )
    return knots


def _build_loss(tagger: Tagger, terms: Parameters, sample: Sample) -> Loss:
    """The negative log likelihood of the jets' masses, given their features."""
    weights = sample.weights * np.abs(sample.weights).sum() / (sample.weights @ sample.weights)
    classes, root = tagger.classes(sample.columns["mass"]), np.sqrt(np.abs(weights))

    def compute_loss(values: Floats) -> tuple[float, Callable[[], Derivatives]]:
        quantities = get_quantities(terms, values)
        odds = quantities["odds"]
        arguments = [{name: quantities[name] for name in names} for _, names in classes]
        qcd, signal = (log(**given) for (log, _), given in zip(classes, arguments, strict=True))
        log_density = np.logaddexp(qcd, odds + signal) - np.logaddexp(0, odds)

        def compute_derivatives() -> Derivatives:
            posterior = expit(odds + signal - qcd)
            derivatives = {"odds": posterior - expit(odds)}
            for (log, _), given, value, responsibility in zip(
                classes, arguments, (qcd, signal), (1 - posterior, posterior), strict=True
            ):
                slopes = differentiate(log, given, value)
                derivatives |= {name: responsibility * slope for name, slope in slopes.items()}
            scores = terms.compute_jacobian(
                {TAGGER_PREFIX + name: root * slope for name, slope in derivatives.items()}
            )
            return -(np.sign(weights) * root) @ scores, scores.T @ scores

        return float(-weights @ log_density), compute_derivatives

    return compute_loss


def _calibrate(tagger: Tagger, sample: Sample, cells: Ints, purities: Floats) -> Tagger:
    """The tagger whose probabilities average to the signal's `purities` in the jets' `cells`."""
    odds, weights = tagger.log_odds(sample.columns), np.abs(sample.weights)
    totals = np.bincount(cells, weights, len(purities))
    target = np.clip(purities @ totals / totals.sum(), 1e-4, 1 - 1e-4)

    def set_slope(slope: float) -> Tagger:
        least_odds = float(_QCD_LIKE_SHARE * target / (1 - target))
        trial = replace(tagger, slope=slope, least_odds=least_odds)
        for _ in range(12):
            p = expit(trial.calibrate_odds(odds))
            mean, variance = (np.average(x, weights=weights) for x in (p, p * (1 - p)))
            step = (logit(target) - logit(mean)) * mean * (1 - mean) / (variance + 1e-12)
            trial = replace(trial, offset=trial.offset + float(np.clip(step, -5, 5)))
        return trial

    def compute_cross_entropy(slope: float) -> float:
        p = expit(set_slope(slope).calibrate_odds(odds))
        mean = (np.bincount(cells, weights * p, len(purities)) + 1e-6) / (totals + 2e-6)
        return float(-totals @ (purities * np.log(mean) + (1 - purities) * np.log1p(-mean)))

    # The cells say little about the features that they leave out, so the typical slope has an equal
    # weight.
    best = min(_SLOPES.tolist(), key=compute_cross_entropy)
    return set_slope(float(np.sqrt(_TYPICAL_SLOPE * best)))
