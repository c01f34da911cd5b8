"""Topic models of events: a rare theme among the splittings of their jets, found without labels."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from latentjets.arrays import Floats
from latentjets.errors import InputError
from latentjets.io.provenance import notes_of
from latentjets.options import check_range, check_seed, finite
from latentjets.parallel import in_order, serial_algebra
from latentjets.topics.fit import TopicFit
from latentjets.topics.lda import Lda
from latentjets.topics.selection import Selection
from latentjets.topics.shared_theme import SharedTheme, SharedThemeFit
from latentjets.topics.words import Binning
from latentjets.weights import count_scale

FEWEST_EVENTS = 10
_ROUGH = 1_000


def fit_topics(
    events: pa.Table,
    words: str | Binning = "lund",
    *,
    rho: float | None = None,
    sigma: float | None = None,
    eta: float | None = None,
    themes: int = 2,
    engine: str | None = None,
    mjj: tuple[float, float] | None = None,
    weights: Any = None,
    folds: int = 5,
    seed: int = 0,
    gensim_settings: Mapping[str, Any] | None = None,
    executor: Executor | None = None,
) -> TopicFit:
    """Find the rare theme of some events. The `label` column is never read.

    By default the theme is what the two jets of an event have in common. Any of `rho`, `sigma`,
    `eta`, `themes` and `engine` asks for the talk's LDA instead.

    Args:
        events: A table from `read_events`.
        words: "lund", "mass", or a `Binning`.
        rho: α2/α1 of the prior on an event's theme shares. Give it with `sigma`; LDA's default is
            the talk's 0.1.
        sigma: α1 + α2; LDA's default is 1.
        eta: The Dirichlet prior on each theme; LDA's default is 0.5.
        themes: How many. More than two ask for LDA.
        engine: "exact", which is the default of LDA, or "gensim".
        mjj: Keep events with a dijet mass in this range, in GeV.
        weights: One an event. By default the `weight` column, if there is one.
        folds: Held-out scores, perplexity and evidence take this many more fits. With 0 they are
            skipped, and the fit must score only other events.
        seed: Makes the fit repeat.
        gensim_settings: Arguments for gensim's LdaModel, in place of its defaults with 10 passes.
            They ask for that engine.
        executor: Where to fit the folds; by default on this machine's cores.
    """
    check_range("mjj", mjj)
    check_seed(seed)
    if folds != 0 and not 2 <= folds <= FEWEST_EVENTS:
        raise InputError(f"`folds` is {folds}; give 0, or from 2 to {FEWEST_EVENTS}.")
    engine = engine or ("gensim" if gensim_settings else None)
    lda = Lda.of(themes, engine, rho=rho, sigma=sigma, eta=eta)
    binning = words if isinstance(words, Binning) else Binning.default(words)
    mjj = None if mjj is None else finite(mjj)
    selection = Selection(events, binning, mjj, weights)
    repeats, weights = selection.drop_repeats(), selection.weights
    weights *= count_scale(weights[weights != 0], FEWEST_EVENTS, "selected events")
    fold = selection.folds(folds, seed) if folds else None
    subsets = [weights, *(weights * (fold != k) for k in range(folds))]
    if not all(subset @ selection.corpus.lengths > 0 for subset in subsets):
        raise InputError(
            f"Too few distinct events have {binning.kind} words. Add events, or check the units."
        )

    fit_one: Callable[[Floats], tuple[Floats, bool]]
    result: Callable[..., TopicFit]
    if (rho, sigma, eta, themes, engine) == (None, None, None, 2, None) and selection.two_jets:
        binning = replace(binning, by_jet=True)
        fit_one, result = SharedTheme(selection, binning).fit, SharedThemeFit
    else:
        fit_one = partial(lda.fit, selection.corpus, binning, seed, gensim_settings or {})
        result = lda.result
    with serial_algebra():
        found, converged = zip(*in_order(fit_one, subsets, executor), strict=True)
        doubts = {
            "The fit did not converge; do not rely on it.": not all(converged),
            f"{repeats:,} events repeat an earlier one, and were left out.": repeats > 0,
            f"With fewer than {_ROUGH:,} events, the themes are mostly noise.": len(weights)
            < _ROUGH,
        }
        fit = result(
            binning=binning,
            themes=found[0],
            fold_themes=np.array(found[1:]),
            mjj=mjj,
            converged=all(converged),
            warnings=tuple(text for text, applies in doubts.items() if applies),
            settings={"seed": int(seed), "reading": notes_of(events)["reading"]},
        )
        return fit.evaluated(selection) if folds else fit
