"""The mixtures as Pyro models, made from the same descriptions as the fast fits."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.mixtures.families import Family
from latentjets.mixtures.histogram import Columns
from latentjets.mixtures.tagger import CLASSES, Tagger
from latentjets.stats.likelihood import SIGNAL_LOGIT, BinnedLikelihood
from latentjets.stats.parameters import Parameters

try:
    with warnings.catch_warnings():
        # In a notebook it warns of a progress bar that we never show.
        warnings.filterwarnings("ignore", "IProgress not found")
        import pyro
        import pyro.distributions as dist
        import torch
        from pyro.infer.autoguide import AutoDelta, init_to_value
except ImportError:
    raise InputError('This needs Pyro and PyTorch. Run: pip install ".[pyro]"') from None

SVI_STEPS = 3_000


def _sample_terms(parameters: Parameters) -> torch.Tensor:
    """One site for each term under its name, and one for the log factor on each learned width."""
    means, widths = map(parameters.split_vector, (parameters.mean, parameters.width))
    zero = torch.zeros((), dtype=torch.float64)
    log_factors = {
        group: pyro.sample(f"log_width/{group}", dist.Normal(zero, error))
        for group, error in parameters.width_groups.items()
    }
    values = []
    for name, prior in parameters.priors.items():
        width = torch.tensor(widths[name]) * log_factors.get(prior.group or name, zero).exp()
        # The logit of a share with a uniform prior is logistic.
        distribution = (
            dist.Logistic(zero[None], zero[None] + 1)
            if name == SIGNAL_LOGIT
            else dist.Normal(torch.tensor(means[name]), width)
        )
        values.append(pyro.sample(name, distribution.to_event(1)))
    return torch.cat(values)


def spectrum_model(spectrum: BinnedLikelihood) -> Callable[..., Any]:
    """A spectrum as a model. Call it with the cells' `counts`, or with none to generate them."""

    def model(counts: torch.Tensor | None = None) -> Any:
        expected = spectrum.compute_expected(_sample_terms(spectrum.parameters), torch).ravel()
        with pyro.plate("cells", len(expected)):
            # Weighted counts need not be whole numbers.
            observed = None if counts is None else counts.ravel()
            return pyro.sample("counts", dist.Poisson(expected, validate_args=False), obs=observed)

    return model


def tagger_model(tagger: Tagger, jets: Columns) -> Callable[..., Any]:
    """A tagger as a model of which of its `nodes` each jet's mass is nearest, given x."""
    terms = tagger.terms(jets)
    terms.mean = tagger.parameters[0]
    distance = torch.tensor(tagger.nodes[:, None] / tagger.centre - 1)

    def model(node: torch.Tensor | None = None) -> Any:
        own = terms.compute_quantities(_sample_terms(terms), torch)
        qcd, signal = (
            shape(torch, distance, *(own[f"tagger.{name}"] for name in names)).softmax(dim=0)
            for shape, names in CLASSES.items()
        )
        share = own["tagger.odds"].sigmoid()
        with pyro.plate("jets", len(share)):
            return pyro.sample(
                "node", dist.Categorical(((1 - share) * qcd + share * signal).T), obs=node
            )

    return model


def mixture_model(family: Family) -> Callable[..., Any]:
    """The paper's mixture, with the uniform prior of Eq. 10. Without `x` it generates the jets."""
    lower, upper = torch.from_numpy(family.limits)

    def model(weights: torch.Tensor, x: torch.Tensor | None = None) -> Any:
        share = pyro.sample("qcd_fraction", dist.Uniform(lower[0], upper[0]))
        with pyro.plate("classes", 2):
            alpha = pyro.sample("alpha", dist.Uniform(lower[1], upper[1]))
            beta = pyro.sample("beta", dist.Uniform(lower[2], upper[2]))
        classes = dist.Categorical(torch.stack([share, 1 - share]))
        mixture = dist.MixtureSameFamily(classes, getattr(dist, family.name)(alpha, beta))
        with pyro.plate("jets", len(weights)):
            x = pyro.sample("x", mixture, obs=x)
            # A scale cannot be negative, so each jet's weight beyond 1 is a factor of its own.
            if (weights != 1).any():
                pyro.factor("weights", (weights - 1) * mixture.log_prob(x))
        return x

    return model


def svi(family: Family, x: Floats, weights: Floats, start: Floats) -> tuple[Floats, bool]:
    """The MAP as the paper finds it, on every jet at each step, and whether its loss settled."""
    model, first = mixture_model(family), torch.from_numpy(start)
    values = {"qcd_fraction": first[0], "alpha": first[1::2], "beta": first[2::2]}
    with pyro.get_param_store().scope(), torch.enable_grad():
        guide = AutoDelta(model, init_loc_fn=init_to_value(values=values))
        adam = pyro.optim.PyroOptim(torch.optim.Adam, {"lr": 0.05})
        inference = pyro.infer.SVI(model, guide, adam, pyro.infer.Trace_ELBO())
        losses: list[float] = []
        settled = False
        while len(losses) < SVI_STEPS and not settled:
            losses.append(inference.step(torch.tensor(weights), torch.tensor(x)))
            settled = bool(len(losses) > 50 and np.ptp(losses[-50:]) < 1e-3)
        best = {name: value.numpy() for name, value in guide.median().items()}
    return np.r_[
        best["qcd_fraction"], np.column_stack([best["alpha"], best["beta"]]).ravel()
    ], settled
