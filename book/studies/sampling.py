"""Checks of the nested Laplace approximation: Pyro's NUTS, and simulation-based calibration."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyro
import torch
from pyro.infer.reparam import LocScaleReparam
from scipy.special import expit, logit

from latentjets.arrays import Floats
from latentjets.mixtures.counting import PARTICLES, CountingModel
from latentjets.mixtures.pyro_models import spectrum_model
from latentjets.mixtures.spectrum import Spectrum
from latentjets.options import WINDOW
from latentjets.parallel import serial_algebra
from latentjets.samples import jet_sample
from latentjets.stats.laplace import Mode, fit_mode
from latentjets.stats.likelihood import SIGNAL_LOGIT, BinnedLikelihood
from latentjets.stats.optimizer import invert_precision
from latentjets.stats.posterior import scan_models

CALIBRATION_SIZES, CALIBRATION_DRAWS = (300, 3_000, 30_000), 60


def run_nuts(mode: Mode, draws: int, warmup: int, max_tree_depth: int = 5) -> Floats:
    """Rows of parameters from NUTS, which samples the learned widths too.

    The approximation at `mode` only sets the first point and the mass matrix.
    """
    parameters, optimum = mode.likelihood.parameters, mode.optimum
    terms = [name for name in parameters.priors if name != SIGNAL_LOGIT]
    # Each term is sampled in units of its width, which removes the funnel between the two.
    model = pyro.poutine.reparam(
        spectrum_model(mode.likelihood), {name: LocScaleReparam(0.0) for name in terms}
    )
    unit = np.r_[1.0, optimum.width[1:]]
    start = parameters.split_vector(optimum.values)
    log_factors = parameters.split_vector(np.log(optimum.width / parameters.width))
    for name, prior in parameters.priors.items():
        if prior.log_width_error:
            start[f"log_width/{prior.group or name}"] = log_factors[name][0]
    covariance = invert_precision(optimum.information, optimum.width)
    covariance *= np.outer(optimum.width / unit, optimum.width / unit)
    blocks = [covariance, *([[(error / 3) ** 2]] for error in parameters.width_groups.values())]
    covariance = torch.block_diag(*map(torch.tensor, map(np.array, blocks)))
    sizes = [np.size(values) for values in start.values()]
    sites = [f"{name}_decentered" if name in terms else name for name in start]
    indices = dict(zip(sites, np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1]), strict=True))
    order = np.concatenate([indices[name] for name in sorted(sites)])
    initial = {name: torch.tensor(values) for name, values in start.items()}
    kernel = pyro.infer.NUTS(
        model,
        step_size=0.1,
        adapt_mass_matrix=False,
        full_mass=True,
        max_tree_depth=max_tree_depth,
        init_strategy=pyro.infer.autoguide.init_to_value(values=initial),
    )

    def set_mass_matrix(kernel: pyro.infer.NUTS, samples: object, stage: str, step: int) -> None:
        if stage == "Warmup" and step == 0:
            matrix = covariance[order][:, order]
            kernel.mass_matrix_adapter.inverse_mass_matrix = {tuple(sorted(sites)): matrix}

    chain = pyro.infer.MCMC(kernel, draws, warmup, hook_fn=set_mass_matrix, disable_progbar=True)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        chain.run(torch.tensor(mode.likelihood.counts))
    samples = {name: values.numpy() for name, values in chain.get_samples().items()}
    columns = [samples[SIGNAL_LOGIT]]
    for name in terms:
        prior = parameters.priors[name]
        log_factor = samples.get(f"log_width/{prior.group or name}", np.zeros(draws))[:, None]
        columns.append(
            prior.mean + prior.width * np.exp(log_factor) * samples[f"{name}_decentered"]
        )
    return np.hstack(columns)


def build_spectrum(jets: pd.DataFrame, variation: int) -> Spectrum:
    """The likelihood of some jets under one of the top's variations."""
    model = CountingModel.from_jets(jets, "top", WINDOW)
    binned = model.bin_jets(model.select_sample(jets))
    share = model.fit_inclusive(binned).share
    return model.build_spectrum(binned, PARTICLES["top"].variations[variation], share)


def compute_top_share(spectrum: Spectrum, values: Floats) -> float:
    """The tops' share of the window at some parameters."""
    yields = spectrum.compute_rates(values) * spectrum.data.unit_weight
    return float(
        (yields * spectrum.select_kind("top")).sum() / (yields * spectrum.data.signal_region).sum()
    )


def compare_with_nuts(p: float, draws: int = 160) -> dict[str, float]:
    """The tops' share from the scan and from NUTS, for 5,000 benchmark jets without their pT."""
    with serial_algebra():
        spectrum = build_spectrum(jet_sample(p, jets=5_000)[["mass", "tau32"]], variation=1)
        mode = fit_mode(spectrum)
        posterior = scan_models({"": (1.0, mode)})
        estimate, _ = posterior.estimate_fraction(lambda own: own.select_kind("top"))
        row = {"p": p, "laplace": estimate.value, "laplace_error": estimate.error}
        if not draws:
            return row
        shares = expit(run_nuts(mode, draws, 25)[:, 0])
    effective = pyro.ops.stats.effective_sample_size(torch.tensor(shares[None]))
    return row | {"nuts": shares.mean(), "nuts_error": shares.std(), "effective": int(effective)}


def nuts() -> pd.DataFrame:
    """The comparison at two purities. Each draw takes seconds."""
    with ProcessPoolExecutor() as executor:
        return pd.DataFrame(executor.map(compare_with_nuts, (0.5, 0.9)))


def draw_from_prior(likelihood: BinnedLikelihood, random: np.random.Generator) -> Floats:
    """Parameters from the whole prior: a uniform share, the learned widths, and then the terms."""
    parameters = likelihood.parameters
    factors = {k: np.exp(random.normal(0, error)) for k, error in parameters.width_groups.items()}
    width = parameters.width.copy()
    for name, prior in parameters.priors.items():
        width[parameters.slices[name]] *= factors.get(prior.group or name, 1.0)
    return np.r_[logit(random.random()), random.normal(parameters.mean, width)[1:]]


def run_calibration_draw(size: int, seed: int) -> dict[str, float]:
    """Draw parameters and counts from the model, and fit those counts with it."""
    random = np.random.default_rng([size, seed])
    with serial_algebra():
        source = build_spectrum(jet_sample(0.5, jets=3_000)[["mass", "tau32", "pt"]], variation=0)
        values = draw_from_prior(source, random)
        counts = random.poisson(source.compute_expected(values) * size / 3_000).astype(float)
        cells = source.expand_strata(counts)[0]
        spectrum = Spectrum(
            source.components, replace(source.histogram, counts=cells, variances=cells)
        )
        posterior = scan_models({"": (1.0, fit_mode(spectrum))})
        estimate, _ = posterior.estimate_fraction(lambda own: own.select_kind("top"))
    (scan,) = posterior.scans
    density = np.exp(scan.interpolate(scan.grid) - scan.log_evidences.max())
    return {
        "jets": size,
        "seed": seed,
        "rank": density[scan.grid < expit(values[0])].sum() / density.sum(),
        "truth": compute_top_share(source, values),
        "share": estimate.value,
        "error": estimate.error,
        "low": estimate.interval[0],
        "high": estimate.interval[1],
    }


def prior_calibration() -> pd.DataFrame:
    """Simulation-based calibration. If the posterior is right, the truth's ranks are uniform."""
    sizes = np.repeat(CALIBRATION_SIZES, CALIBRATION_DRAWS).tolist()
    with ProcessPoolExecutor() as executor:
        return pd.DataFrame(executor.map(run_calibration_draw, sizes, range(len(sizes))))
