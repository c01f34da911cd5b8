"""The talk's landscape: an exact two-theme fit at every point of a grid of priors."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

import pyarrow as pa

from latentjets.parallel import in_order, serial_algebra
from latentjets.topics import engines
from latentjets.topics.lda import LdaFit
from latentjets.topics.likelihood import Likelihood, prior
from latentjets.topics.selection import Selection
from latentjets.topics.words import Binning
from latentjets.weights import count_scale


def scan(
    events: pa.Table,
    words: str,
    rhos: Sequence[float],
    sigmas: Sequence[float],
    *,
    eta: float = 0.5,
    seed: int = 0,
    executor: Executor | None = None,
) -> Iterator[LdaFit]:
    """A fit for each Σ and ρ. Each Σ is one task for the `executor`."""
    binning = Binning.default(words)
    selection = Selection(events, binning)
    scale = count_scale(selection.weights, 1, "selected events")
    likelihood = Likelihood(selection.corpus, selection.weights * scale)
    with serial_algebra():
        for line in in_order(
            partial(_line, likelihood, binning, rhos, eta, seed), sigmas, executor
        ):
            yield from line


def _line(
    likelihood: Likelihood,
    binning: Binning,
    rhos: Sequence[float],
    eta: float,
    seed: int,
    sigma: float,
) -> list[LdaFit]:
    """Each fit starts from its neighbour's themes, which saves most of the work."""
    themes = engines.first_themes(likelihood, eta, seed, binning)
    fits: list[LdaFit] = []
    made = partial(LdaFit, engine="exact", binning=binning, sigma=float(sigma), eta=eta)
    for rho in map(float, rhos):
        themes, converged = engines.exact(likelihood, prior(rho, sigma), eta, themes, binning)
        fits.append(made(rho=rho, themes=themes, converged=converged))
    return fits
