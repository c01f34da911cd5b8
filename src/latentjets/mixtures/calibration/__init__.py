"""The efficiency of any cut, and the distribution of any column, for the signal among some jets."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from latentjets.errors import InputError, naming
from latentjets.io.provenance import check_alike, notes_of
from latentjets.mixtures.calibration.cuts import Cut
from latentjets.mixtures.calibration.efficiency import (
    EVERY_PT,
    Bin,
    Split,
    Uncut,
    interval,
    scale_factor,
)
from latentjets.mixtures.calibration.result import Calibration, pt_text
from latentjets.mixtures.counting import CountingModel
from latentjets.mixtures.sample import read_score
from latentjets.options import MASSES, NO_LIMIT, check_choice, edges_of, window_of
from latentjets.parallel import in_order, serial_algebra

MOST_CUTS = 50


def calibrate(
    jets: pd.DataFrame,
    passing: str | Sequence[str],
    *,
    pt_bins: Sequence[float] | None = None,
    simulation: pd.DataFrame | None = None,
    particle: str = "top",
    mass: str = "plain",
    window: tuple[float, float] | None = None,
    executor: Executor | None = None,
) -> Calibration:
    """Measure how often the particle's jets, and all others, pass some cuts. No label is fitted.

    Args:
        jets: The jets from before the cuts, as for `fit_mixture`, with any `weight` column.
        passing: One cut or several, each a column, < or >, and a number, such as "tau32<0.5".
        pt_bins: The edges of the bins of pT, in GeV. By default there is one bin.
        simulation: Jets to fit in the same way, for the scale factors.
        particle: "top", or "w" for W and Z jets together.
        mass: "plain" fits the column `mass`, groomed or not, and "softdrop" `softdrop_mass`.
        window: The jet masses that the results refer to.
        executor: Where to fit the cuts; by default on this machine's cores.

    Raises:
        InputError: If a cut cannot be applied, or the jets cannot settle any efficiency.
    """
    cuts = cuts_of(passing)
    edges = EVERY_PT if pt_bins is None else edges_of("pt_bins", pt_bins)
    measure = partial(_measured, cuts, edges, particle, mass, window, executor)
    data, splits, entries, warnings = measure(jets)
    if simulation is not None:
        with naming("The simulation"):
            check_alike(notes_of(jets)["reading"], notes_of(simulation)["reading"], "the data's")
            _, _, others, doubts = measure(simulation)
        warnings += [f"In the simulation: {text}" for text in doubts]
        for entry, other in zip(entries, others, strict=True):
            entry |= _compared(entry, other)
    return Calibration(
        results=[{k: v for k, v in entry.items() if k != "estimate"} for entry in entries],
        uncut=data,
        splits=splits,
        converged=all(split.posterior.converged for split in splits.values()),
        warnings=tuple(warnings),
    )


def signal_distribution(
    jets: pd.DataFrame,
    column: str,
    bins: Sequence[float],
    *,
    particle: str = "top",
    mass: str = "plain",
    window: tuple[float, float] | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """The distribution of any column for the particle's jets in the window, without background.

    Each bin is a category, which is fitted against all other jets as a cut's passing ones are.

    Returns:
        A row for each bin between the edges `bins`, with its `low` and `high` edge, the `share` of
        the particle's jets that lie in it, and that share's `error` (1σ). The errors of different
        bins are correlated. `background_share` and `background_error` are those of the other jets.
    """
    edges = edges_of("bins", bins, -NO_LIMIT)
    uncut, values = _uncut(jets, EVERY_PT, particle, mass, window), read_score(jets, column)
    categories = [(low <= values) & (values < high) for low, high in pairwise(edges)]
    categories[-1] |= values == edges[-1]
    with serial_algebra():
        rates = [uncut.rates(s, EVERY_PT) for s in in_order(uncut.split, categories, executor)]
    table = pd.DataFrame(
        [
            (*ends, own.value, own.error, rest.value, rest.error)
            for ends, (own, rest) in zip(pairwise(edges), rates, strict=True)
        ],
        columns=["low", "high", "share", "error", "background_share", "background_error"],
    )
    inner = uncut.sample.rows[uncut.sample.select_masses(uncut.model.window)]
    if np.any(categories, axis=0)[inner].all():
        table[["share", "background_share"]] /= table[["share", "background_share"]].sum()
    return table


def cuts_of(passing: str | Sequence[str]) -> list[Cut]:
    """Each cut, once."""
    texts = dict.fromkeys([passing] if isinstance(passing, str) else passing)
    if not 0 < len(texts) <= MOST_CUTS:
        raise InputError(f"`passing` has {len(texts)} cuts. Give from 1 to {MOST_CUTS}.")
    return [Cut.of(text) for text in texts]


def _uncut(
    jets: pd.DataFrame, edges: Sequence[float], particle: str, mass: str, window: Bin | None
) -> Uncut:
    check_choice("mass", mass, MASSES)
    if not isinstance(jets, pd.DataFrame):
        raise InputError("This takes a data frame of jets. Make one with read_jets(...).")
    model = CountingModel.from_jets(jets, particle, window_of(particle, window), mass=mass)
    with serial_algebra():
        return Uncut.from_jets(jets, model, edges)


def _measured(
    cuts: list[Cut],
    edges: Sequence[float],
    particle: str,
    mass: str,
    window: Bin | None,
    executor: Executor | None,
    jets: pd.DataFrame,
) -> tuple[Uncut, dict[str, Split], list[dict[str, Any]], list[str]]:
    """One sample's fits, its entries of the results, and its warnings."""
    uncut = _uncut(jets, edges, particle, mass, window)
    inner = uncut.sample.rows[uncut.sample.select_masses(uncut.model.window)]
    warnings = [f"At {pt_text(one)}, {why}." for one, why in uncut.withheld.items()]
    passes = {}
    for cut in cuts:
        values = read_score(jets, cut.column)
        cut.check(values[inner])
        passes[cut.text] = cut.passes(values)
        if missing := np.isnan(values[inner]).sum():
            warnings.append(f"{missing:,} jets have no {cut.column}, and count as failing.")
    entries = []
    with serial_algebra():
        splits = dict(zip(passes, in_order(uncut.split, passes.values(), executor), strict=True))
        for text, split in splits.items():
            for one in pairwise(edges):
                entry: dict[str, Any] = {"passing": text, "pt": one}
                efficiency, mistag = uncut.rates(split, one) if one in uncut.bins else (None, None)
                for name, rate in (("efficiency", efficiency), ("mistag", mistag)):
                    entry |= _entry(name, rate and (rate.value, rate.error))
                if (truth := uncut.true_rates(jets, passes[text], one)) is not None:
                    entry["true_efficiency"], entry["true_mistag"] = truth.tolist()
                entries.append(
                    entry | {"withheld": uncut.withheld.get(one), "estimate": efficiency}
                )
    return uncut, splits, entries, list(dict.fromkeys(warnings))


def _compared(data: dict[str, Any], simulation: dict[str, Any]) -> dict[str, Any]:
    """What the simulation adds to an entry."""
    rates = {f"simulation_{k}": v for k, v in simulation.items() if "efficiency" in k}
    estimates = data["estimate"], simulation["estimate"]
    # A ratio to next to nothing has no normal error.
    if all(estimates) and estimates[1].value > 3 * estimates[1].statistical:
        return _entry("scale_factor", scale_factor(*estimates), np.inf) | rates
    why = data["withheld"] or f"in the simulation, {simulation['withheld'] or 'too few jets pass'}"
    return _entry("scale_factor", None) | rates | {"withheld": why}


def _entry(name: str, found: tuple[float, float] | None, most: float = 1.0) -> dict[str, Any]:
    value, error = map(float, found) if found else (None, None)
    return {
        name: value,
        f"{name}_error": error,
        f"{name}_interval": found and interval(*found, most),
    }
