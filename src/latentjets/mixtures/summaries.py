"""What the posterior of a spectrum says beside the count: its yields, its peak and its draws."""

from functools import partial
from typing import cast

import numpy as np

from latentjets.arrays import Floats
from latentjets.mixtures.spectrum import Spectrum
from latentjets.physics.observables import PEAK_MASSES
from latentjets.stats.laplace import Mode, Statistic
from latentjets.stats.line_shapes import RESOLUTION
from latentjets.stats.posterior import Estimate, Posterior

DRAW_COUNT = 24
# The step, in standard deviations, over which a draw's change of the spectra is taken as linear.
_DRAW_STEP = 1e-3
# A linear change may not take a cell below this share of its mean.
_MIN_DRAWN_SHARE = 0.1


def get_spectrum(mode: Mode) -> Spectrum:
    """The likelihood of a fit to a spectrum."""
    return cast("Spectrum", mode.likelihood)


def group_kinds(mode: Mode, values: Floats | None = None) -> dict[str, Floats]:
    """Each kind's yield at a mode, or at other `values`, by (category, pT, τ, mass)."""
    spectrum = get_spectrum(mode)
    yields = (
        mode.yields
        if values is None
        else spectrum.compute_rates(values) * spectrum.data.unit_weight
    )
    grouped: dict[str, Floats] = {}
    for component, cells in zip(spectrum.kinds, yields, strict=True):
        grouped[component.kind] = grouped.get(component.kind, 0) + spectrum.expand_strata(cells)
    return grouped


def average_yields(posterior: Posterior) -> dict[str, Floats]:
    """The posterior mean of each kind's yield, with the dimensions (category, pT, τ, mass)."""
    totals: dict[str, Floats] = {}
    for weight, mode in posterior.weighted_modes:
        for kind, cells in group_kinds(mode).items():
            totals[kind] = totals.get(kind, 0) + weight * cells
    return totals


def estimate_peak(posterior: Posterior, particle: str) -> tuple[Estimate, Estimate]:
    """The position and the standard deviation of the core of the particle's peak, in GeV."""

    def compute(mode: Mode, unit: float, quantities: tuple[str, ...]) -> Statistic:
        names = [f"{particle}.{quantity}" for quantity in quantities]
        weights = (mode.yields * get_spectrum(mode).select_kind(particle)).sum(axis=0)
        logarithm, gradient = mode.compute_mean(names, weights)
        return Statistic(unit * np.exp(logarithm), unit * np.exp(logarithm) * gradient)

    mass = PEAK_MASSES[particle]
    return (
        posterior.estimate(partial(compute, unit=mass, quantities=("position",))),
        posterior.estimate(
            partial(compute, unit=mass * RESOLUTION, quantities=("position", "width"))
        ),
    )


def draw_spectra(posterior: Posterior, particle: str, random: np.random.Generator) -> Floats:
    """The background and the particle in each (τ, mass) cell, in draws from the posterior."""

    def compute_classes(mode: Mode, values: Floats) -> Floats:
        kinds = group_kinds(mode, values)
        signal = kinds.pop(particle)
        return np.array([sum(kinds.values()), signal]).sum(axis=(1, 2))

    weights, modes = zip(*posterior.weighted_modes, strict=True)
    draws = []
    for mode, count in zip(modes, random.multinomial(DRAW_COUNT, weights), strict=True):
        center = mode.optimum.values
        mean = compute_classes(mode, center)
        for values in mode.draw_parameters(count, random):
            # Counts are nearly linear in what the data determine; the parameters are far from it.
            change = compute_classes(mode, center + _DRAW_STEP * (values - center)) - mean
            draws.append(np.maximum(mean + change / _DRAW_STEP, _MIN_DRAWN_SHARE * mean))
    return np.array(draws)
