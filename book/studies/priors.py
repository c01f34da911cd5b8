"""The priors of the spectra, from labelled fits across every simulation.

Each simulation is varied in its mass, its range of pT, its resolution, its purity and earlier
cuts, and each variant is fitted with its labels.

The terms' values are then taken as draws from one normal distribution, which is estimated by
expectation-maximization: a mean, a few common factors and an independent width for each term.
`make priors` rewrites the package's tables, and those with each simulation left out.
"""

import csv
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from latentjets.arrays import Array, Floats
from latentjets.mixtures.components import (
    BACKGROUND_GROUP,
    FULL_TAGGING,
    GROOMING_FACTOR,
    SIGNAL_GROUP,
    SMEARING_FACTOR,
    SOFT_DROP_GROOMING,
    TAGGING_FACTOR,
)
from latentjets.mixtures.counting import PARTICLES, CountingModel
from latentjets.mixtures.histogram import Histogram, standardize
from latentjets.mixtures.priors import FACTOR_PREFIX, TABLE_DIRECTORY, parse_priors, tabulate_priors
from latentjets.mixtures.spectrum import Cells, Spectrum
from latentjets.options import MASSES, WINDOWS
from latentjets.stats.laplace import Mode, fit_mode
from latentjets.stats.likelihood import Component
from latentjets.stats.line_shapes import RESOLUTION
from latentjets.stats.parameters import Prior

from book.studies.pages import table_path
from book.studies.prior_terms import FIXED, TERMS
from book.studies.simulations import CMS, PROCESSES, VARIED_BENCHMARKS, add_taggers, load_simulation
from book.studies.tagger_priors import estimate_tagger_priors, regress_in_simulations

SIMULATIONS = (*PROCESSES, CMS)
PRIOR_CHOICES = ("shipped", "left out", "tripled")
FACTOR_COUNT = 5
# Each round fits the variants again, from the priors of the one before.
ROUNDS = 3
# A labelled fit weighs each kind of jet as this many at most. More would drive the terms along
# their degenerate directions to follow the small errors of a form, which is no real spread.
MAX_CLASS_SIZE, MAX_CONTINUUM_SIZE = 5_000, 50_000
EM_STEPS = 100
# Six simulations leave their spread uncertain, so a fit learns a factor on it with this log error.
SPREAD_ERROR = 0.4
# The vague priors count as this many variants, which keeps a width from collapsing to 0.
PSEUDO_COUNT = 1.0
# The kinds of jet that each truth flag marks; a jet with none of the flags is continuum.
TRUTH_FLAGS = {
    "top": {"label": ("top",), "is_unmerged": ("partly_merged", "w")},
    "w": {"is_w": ("w",), "is_partly_merged": ("partly_merged",), "label": ("top", "groomed_top")},
}
BACKGROUND_COMPONENTS = {
    "top": ("continuum", "containment"),
    "w": ("continuum", "containment", "threshold", "partly_merged", "lost_prong"),
}
_LOG_WIDTH_PER_SMEARING = 0.2
_EXCLUDED_LOG_RATE = -30.0


class Variant(NamedTuple):
    """One way in which a user's sample may differ from a simulation.

    Attributes:
        pt_ranks: The range of pT to keep, as quantiles among the particle's jets.
        scale: The factor on the mass.
        smearing: The further relative resolution of the mass.
        max_tau_rank: An earlier cut on the sliced ratio, as a quantile among the particle's jets.
        signal_weight: The factor on the weight of every jet that is not from a QCD process.
        ratio: The ratio of τN to slice, if not the particle's best.
        cut: An earlier cut on the substructure. CMS's skim lacks the columns for one.
        tagging: How far that cut goes toward a tagger that reads the masses, from 0 to 1.
    """

    pt_ranks: tuple[float, float] = (0.0, 1.0)
    has_pt: bool = True
    scale: float = 1.0
    smearing: float = 0.0
    max_tau_rank: float = 1.0
    signal_weight: float = 1.0
    ratio: str | None = None
    cut: str | None = None
    tagging: float = 0.0

    @property
    def smearing_factor(self) -> float:
        """How far the smearing widens a typical peak, in units of `SMEARING_FACTOR`."""
        return float(np.log1p((self.smearing / RESOLUTION) ** 2) / 2 / _LOG_WIDTH_PER_SMEARING)


_SLOWEST, _SLOW, _FAST = (0.0, 0.12), (0.0, 0.3), (0.65, 1.0)
_COMMON_VARIANTS = (
    Variant(),
    Variant(_SLOW, scale=1.04),
    Variant(_FAST, scale=0.96),
    Variant(has_pt=False),
    Variant(_SLOWEST),
    Variant(_SLOW, has_pt=False, signal_weight=0.3),
    Variant(_FAST, has_pt=False),
    Variant(scale=0.93, smearing=0.06, signal_weight=0.1),
    Variant(scale=1.05, smearing=0.12),
    Variant(smearing=0.2),
    Variant(max_tau_rank=0.85),
)
VARIANTS = {
    "top": (
        *_COMMON_VARIANTS,
        Variant(cut="blind > 0.55", tagging=0.5),
        Variant(cut="m_min > 40 and 55 < m_w < 110", tagging=0.6),
        Variant(cut="sculpting > 0.7", tagging=1.0),
    ),
    "w": (*_COMMON_VARIANTS, *(v._replace(ratio="tau32") for v in _COMMON_VARIANTS[1:4])),
}


class LabelledFit(NamedTuple):
    """What one variant says about the terms.

    Attributes:
        information: The precision of its likelihood in the scalar terms, with the others
            integrated out. It is 0 for a term that the variant lacks.
        weighted_values: That precision times the values at the likelihood's maximum.
        log_widths: The log of each learned width.
        factors: Its known values of the factors for smearing, grooming and tagging.
    """

    simulation: str
    information: Floats
    weighted_values: Floats
    log_widths: dict[str, float]
    factors: dict[str, float]


def list_scalar_terms(particle: str) -> list[str]:
    """The terms whose mean and width are estimated."""
    return [k for k, prior in TERMS[particle].items() if not (prior.log_width_error or k in FIXED)]


def build_variant(simulation: str, particle: str, mass: str, variant: Variant) -> pd.DataFrame:
    """A simulation's training jets, varied. The column `mass` is the one to fit."""
    jets = load_simulation(simulation, "train")
    flag, ratio = next(iter(TRUTH_FLAGS[particle])), next(iter(PARTICLES[particle].separations))
    ratio, signal = variant.ratio or ratio, jets[jets[flag] == 1]
    low, high = signal["pt"].quantile(variant.pt_ranks)
    keep = jets["pt"].between(low, high) & (
        jets[ratio] <= signal[ratio].quantile(variant.max_tau_rank)
    )
    jets = add_taggers(jets[keep]).query(variant.cut) if variant.cut else jets[keep]
    noise = np.random.default_rng(0).normal(1, variant.smearing, len(jets))
    is_scaled = jets["is_top_pair"] | (jets["is_w"] == 1)
    jets = jets.assign(
        mass=jets[MASSES[mass]] * variant.scale * noise,
        weight=jets.get("weight", 1.0) * np.where(is_scaled, variant.signal_weight, 1.0),
        is_unmerged=jets["is_partly_merged"] | (jets["is_top_pair"] & (jets["is_w"] == 1)),
    )
    unused = ["pt"] * (not variant.has_pt) + ["tau21", "tau1"] * (ratio == "tau32")
    return jets.drop(columns=unused)


def _log_membership(cells: Cells, *, is_member: Floats) -> Array:
    return cells.xp.asarray(_EXCLUDED_LOG_RATE * (1 - is_member[:, None]))


def _limit_precision(histogram: Histogram, max_size: float) -> Histogram:
    """The same jets, with variances that make them worth no more than `max_size`."""
    size = histogram.counts.sum() ** 2 / histogram.variances.sum()
    return replace(histogram, variances=histogram.variances * max(size / max_size, 1))


def fit_with_labels(jets: pd.DataFrame, particle: str, priors: Mapping[str, Prior]) -> Mode:
    """Fit the spectrum with each jet's true kind as its category."""
    model = CountingModel.from_jets(jets, particle, WINDOWS[particle])
    sample = model.select_sample(jets)
    flags = {k: kinds for k, kinds in TRUTH_FLAGS[particle].items() if jets[k].sum() > 100}
    conditions = [jets[flag].to_numpy()[sample.rows] == 1 for flag in flags]
    categories = np.select(conditions, range(1, len(flags) + 1))
    histogram = model.build_histogram(sample)
    histograms = histogram.refill_by_category(
        model.get_coordinates(sample), sample.weights, categories, len(flags) + 1
    )
    histograms = [
        _limit_precision(h, MAX_CLASS_SIZE if n else MAX_CONTINUUM_SIZE)
        for n, h in enumerate(histograms)
    ]
    classes = [("continuum",), *flags.values()]
    labels = [
        Component(f"label{n}", partial(_log_membership, is_member=row), {}, multiplies=kinds)
        for n, (row, kinds) in enumerate(zip(np.eye(len(classes)), classes, strict=True))
    ]
    kinds = {kind for kinds in classes for kind in kinds}
    absent = {"z"} if jets["is_top_pair"].any() else set(PARTICLES["w"].variations[1].without)
    components = [
        part
        for part in model.components
        if (part.multiplies or part.kind in kinds) and part.name not in absent
    ]
    names = {part.name for part in components}
    totals = [h.counts[..., h.select_window(model.window)].sum() for h in histograms]
    separation = PARTICLES[particle].separations[histogram.ratio]
    spectrum = Spectrum(
        [*components, *labels],
        *standardize(histograms, model.window, totals[1] / sum(totals), separation),
        priors={name: prior for name, prior in priors.items() if name.split(".")[0] in names},
        particle=particle,
        window=model.window,
    )
    return fit_mode(spectrum, tolerance=0.1)


def summarize_fit(
    simulation: str, particle: str, mode: Mode, factors: dict[str, float]
) -> LabelledFit:
    """The normal approximation to a fit's likelihood in the scalar terms."""
    parameters, optimum, terms = (
        mode.likelihood.parameters,
        mode.optimum,
        list_scalar_terms(particle),
    )
    present = [n for n, name in enumerate(terms) if name in parameters.slices]
    inner = np.array([parameters.slices[terms[n]].start for n in present])
    outer = np.setdiff1d(np.arange(len(optimum.values)), inner)
    coupling = optimum.information[np.ix_(inner, outer)]
    nuisance = optimum.information[np.ix_(outer, outer)] + np.diag(optimum.width[outer] ** -2)
    marginal = optimum.information[np.ix_(inner, inner)]
    marginal = marginal - coupling @ np.linalg.solve(nuisance, coupling.T)
    information, weighted = np.zeros((len(terms), len(terms))), np.zeros(len(terms))
    information[np.ix_(present, present)] = marginal
    values, mean, width = (x[inner] for x in (optimum.values, parameters.mean, optimum.width))
    weighted[present] = marginal @ values + (values - mean) / width**2
    log_widths = {
        name: float(np.log(optimum.width[parameters.slices[name].start]))
        for name, prior in parameters.priors.items()
        if prior.log_width_error
    }
    return LabelledFit(simulation, information, weighted, log_widths, factors)


def fit_simulation(particle: str, priors: Mapping[str, Prior], name: str) -> list[LabelledFit]:
    """The labelled fit of every variant of one simulation."""
    if particle == "w" and name == "benchmark":
        return []
    fits = []
    for index, (mass, variant) in enumerate(product(MASSES, VARIANTS[particle])):
        if variant.cut and name == CMS:
            continue
        jets = build_variant(name, particle, mass, variant)
        if particle == "w" and name == CMS:
            # A spectrum ties the partly merged tops to one source of W jets.
            omitted = ["TT"] if index % 3 else ["WQQ", "ZQQ"]
            jets = jets[~jets["process"].isin(omitted)]
        factors = {
            SMEARING_FACTOR: variant.smearing_factor,
            GROOMING_FACTOR: SOFT_DROP_GROOMING * (mass == "softdrop"),
            TAGGING_FACTOR: FULL_TAGGING * variant.tagging,
        }
        fits.append(summarize_fit(name, particle, fit_with_labels(jets, particle, priors), factors))
    return fits


def estimate_priors(particle: str, fits: Sequence[LabelledFit]) -> dict[str, Prior]:
    """The priors from which the terms of the `fits` are most likely drawn."""
    vague, terms = TERMS[particle], list_scalar_terms(particle)
    # In units of the vague priors, around their means.
    origin, unit = np.array([(vague[name].mean, vague[name].width) for name in terms]).T
    information = np.array([fit.information for fit in fits])
    weighted = (np.array([fit.weighted_values for fit in fits]) - information @ origin) * unit
    information = information * unit * unit[:, None]
    design = np.array([(1.0, *fit.factors.values()) for fit in fits])
    (mean, *known), loadings, variance, values = _fit_factor_model(information, weighted, design)
    simulations = pd.Series([fit.simulation for fit in fits])
    between = pd.DataFrame(values).groupby(simulations).mean().var().to_numpy()
    count = simulations.nunique()
    variance = np.maximum(variance, between) * (1 + 1 / count)
    priors = dict(vague)
    for index, name in enumerate(terms):
        shifts = {f"{FACTOR_PREFIX}{n + 1}": x * unit[index] for n, x in enumerate(loadings[index])}
        for factor, slopes in zip(fits[0].factors, known, strict=True):
            shifts[factor] = slopes[index] * unit[index]
        priors[name] = vague[name]._replace(
            mean=origin[index] + mean[index] * unit[index],
            width=variance[index] ** 0.5 * unit[index],
            log_width_error=SPREAD_ERROR,
            group=BACKGROUND_GROUP
            if name.startswith(BACKGROUND_COMPONENTS[particle])
            else SIGNAL_GROUP,
            loadings=shifts,
        )
    log_widths = pd.DataFrame([fit.log_widths for fit in fits])
    for name in set(log_widths) - FIXED:
        priors[name] = vague[name]._replace(width=float(np.exp(log_widths[name].mean())))
    return priors


def _fit_factor_model(
    information: Floats, weighted: Floats, design: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Factor analysis of values that are seen only through normal likelihoods.

    Args:
        information: The precision of each fit's likelihood.
        weighted: That precision times the likelihood's maximum.
        design: Each fit's known covariates, on which the mean is regressed.

    Returns:
        The coefficients of the covariates, the loadings, the independent variances, and each fit's
        posterior mean less what the covariates explain.
    """
    count, size = weighted.shape
    variance, loadings = np.ones(size), np.zeros((size, FACTOR_COUNT))
    coefficients = np.zeros((design.shape[1], size))
    gram = design.T @ design + PSEUDO_COUNT * np.eye(design.shape[1])
    for _ in range(EM_STEPS):
        precision = np.linalg.inv(loadings @ loadings.T + np.diag(variance))
        covariances = np.linalg.inv(information + precision)
        values = (covariances @ (weighted + design @ coefficients @ precision)[..., None])[..., 0]
        coefficients = np.linalg.solve(gram, design.T @ values)
        residuals = values - design @ coefficients
        scatter = residuals.T @ residuals + covariances.sum(axis=0)
        scatter = (scatter + PSEUDO_COUNT * np.eye(size)) / (count + PSEUDO_COUNT)
        scale = np.sqrt(variance)
        eigenvalues, vectors = np.linalg.eigh(scatter / scale / scale[:, None])
        strengths = np.sqrt(np.maximum(eigenvalues[::-1][:FACTOR_COUNT] - 1, 0))
        loadings = scale[:, None] * vectors[:, ::-1][:, :FACTOR_COUNT] * strengths
        variance = np.maximum(scatter.diagonal() - (loadings**2).sum(axis=1), 1e-4)
    return coefficients, loadings * np.sign(loadings.sum(axis=0)), variance, residuals


def remove_factors(priors: Mapping[str, Prior]) -> dict[str, Prior]:
    """Independent priors with the same marginal widths."""
    return {
        name: prior._replace(
            width=float(np.hypot.reduce([prior.width, *prior.loadings.values()])),
            loadings={},
            group="",
            log_width_error=0.0 if prior.group else prior.log_width_error,
        )
        for name, prior in priors.items()
    }


def fit_simulations(particle: str) -> list[LabelledFit]:
    """Every simulation's labelled fits, after `ROUNDS` of estimating the priors from them."""
    priors = TERMS[particle]
    for _ in range(ROUNDS):
        with ProcessPoolExecutor() as executor:
            by_simulation = executor.map(
                partial(fit_simulation, particle, priors), SIMULATIONS[::-1]
            )
            fits = [fit for fits in by_simulation for fit in fits]
        estimated = remove_factors(estimate_priors(particle, fits))
        priors = priors | {name: estimated[name] for name in list_scalar_terms(particle)}
    return fits


def write_tables() -> None:
    """Rewrite the package's priors, and the book's table of those with one simulation left out."""
    left_out = []
    for particle in TERMS:
        fits, weights = fit_simulations(particle), regress_in_simulations(particle)
        tables = {
            particle: estimate_priors(particle, fits),
            f"{particle}_tagger": estimate_tagger_priors(weights),
        }
        for name, priors in tables.items():
            tabulate_priors(priors).to_csv(TABLE_DIRECTORY / f"{name}.csv", float_format="%.4g")
        for name in SIMULATIONS:
            priors = estimate_priors(particle, [fit for fit in fits if fit.simulation != name])
            priors |= estimate_tagger_priors(weights.drop(name, errors="ignore"))
            rows = tabulate_priors(priors).drop(columns="reason").reset_index()
            left_out.append(rows.assign(particle=particle, left_out=name))
    pd.concat(left_out).to_csv(table_path("left_out_priors"), index=False, float_format="%.4g")


@cache
def load_left_out_priors(particle: str, simulation: str) -> dict[str, Prior]:
    """The priors that were made without a simulation, or without the benchmark that it varies."""
    name = "benchmark" if simulation in VARIED_BENCHMARKS else simulation
    with table_path("left_out_priors").open(encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return parse_priors(r for r in rows if (r["particle"], r["left_out"]) == (particle, name))


def choose_priors(choice: str, particle: str, simulation: str) -> dict[str, Prior]:
    """The overrides for one of the `PRIOR_CHOICES`. "tripled" also leaves the simulation out."""
    priors = {} if choice == "shipped" else load_left_out_priors(particle, simulation)
    factor = 3 if choice == "tripled" else 1
    return {
        name: prior._replace(
            width=prior.width * factor,
            loadings={key: loading * factor for key, loading in prior.loadings.items()},
        )
        for name, prior in priors.items()
    }


if __name__ == "__main__":
    write_tables()
