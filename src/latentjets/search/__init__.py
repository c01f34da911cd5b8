"""A search for a resonance that decays to two jets, with no guess of any mass and no labels."""

import sys
from concurrent.futures import Executor
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from latentjets.errors import InputError, Withheld
from latentjets.io.jets import jet_table
from latentjets.io.roles import OWN
from latentjets.options import check_range
from latentjets.parallel import serial_algebra
from latentjets.search.categories import Data
from latentjets.search.cells import Cells
from latentjets.search.events import WANTED, Dijets
from latentjets.search.guesses import GAP_EDGES, LIGHTEST, MJJ_STEP
from latentjets.search.result import Search
from latentjets.search.scan import Scan
from latentjets.search.screening import heaviest
from latentjets.weights import count_scale

FEWEST_EVENTS = 1_000
# Wide enough for a decay of a third of the jet's pT, as in the LHC Olympics.
JETS = {"radius": 1.0}


def search(
    jets: Any, *, mjj: tuple[float, float] | None = None, executor: Executor | None = None
) -> Search:
    """Look for an excess at one dijet mass, among events with one unusual jet or two.

    An unusual jet has a peak in its mass, and two, three or four prongs. No label is read.

    Args:
        jets: A table from `read_jets`, or anything that it reads, with two jets an event. They need
            pT, η, a mass and a ratio of τN; any `weight` column is used.
        mjj: Scan only these dijet masses, in GeV. The events beside them still serve as sidebands.
        executor: Where to read the input; by default on this machine's cores.

    Raises:
        InputError: If the events cannot be paired, or leave no dijet mass to scan.
    """
    check_range("mjj", mjj)
    if not (isinstance(jets, pd.DataFrame) and set(OWN) <= set(jets)):
        jets = jet_table(jets, WANTED, executor=executor, usual=JETS, demo="dijets")
    events = Dijets.of(jets)
    repeated, usable = events.repeated, np.isfinite(events.weights) & (events.mjj > LIGHTEST)
    left_out = {
        "events repeat an earlier one, and were left out": repeated,
        "events have no dijet mass or no finite weight, and were left out": ~usable,
    }
    events = events.take(usable & ~repeated)
    count_scale(events.weights[events.weights != 0], FEWEST_EVENTS, "events with two jets")
    cells = Cells.of(events)
    _check_central(cells)
    with serial_algebra():
        data = Data.of(events, cells)
        scan = Scan.of(data, _centres(data, mjj))
        warnings = [f"{rows.sum():,} {text}." for text, rows in left_out.items() if rows.any()]
        if len(hole := cells.log_mjj[cells.holes]):
            low, high = np.exp(hole[[0, -1]] + np.array([-1, 1]) * MJJ_STEP)
            warnings.append(
                f"Events are missing from about {low:,.0f} to {high:,.0f} GeV, as if "
                "blinded or prescaled. Those dijet masses and the ones next to them were not "
                "scanned."
            )
        return Search.of(data, scan, tuple(warnings))


def _check_central(cells: Cells) -> None:
    # Without a cut, the first bin of the gap has at least half as many events as the second.
    first, second, _ = cells.totals.sum(axis=0)
    if first <= second / 4:
        raise Withheld(
            f"Hardly an event has its jets within {GAP_EDGES[0]} in η, where a resonance has the "
            "most, so neither a search nor a limit would mean anything. Give the events from "
            "before the cut on Δη."
        )


def _centres(data: Data, mjj: tuple[float, float] | None) -> np.ndarray:
    centres = data.cells.centres
    centres = centres[heaviest(data, centres) >= LIGHTEST]
    masses = np.exp(data.cells.log_mjj[centres])
    if not len(centres):
        low, high = np.quantile(data.events.mjj, (0.01, 0.99))
        raise InputError(
            f"The dijet masses, mostly {low:,.0f} to {high:,.0f} GeV, leave none with a sideband "
            f"on each side and with jets above {LIGHTEST:g} GeV. Loosen the cuts on the masses, or "
            "check the units."
        )
    if mjj and not (chosen := (mjj[0] <= masses) & (masses <= mjj[1])).any():
        raise InputError(
            f"`mjj` is {mjj}. These events can be scanned from {masses[0]:,.0f} to "
            f"{masses[-1]:,.0f} GeV, where they are past their turn-on and have sidebands."
        )
    return centres[chosen] if mjj else centres


class _CallableModule(ModuleType):
    """`latentjets.search` names both this folder and its function."""

    __call__ = staticmethod(search)


sys.modules[__name__].__class__ = _CallableModule
