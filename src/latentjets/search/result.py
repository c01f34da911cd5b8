"""What `search` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri_exp

from latentjets.arrays import Floats
from latentjets.results import Result
from latentjets.search.categories import Data
from latentjets.search.excess import measured, signal_events
from latentjets.search.guesses import CENTRAL, MASSES, Guess, mjj_peak
from latentjets.search.likelihood import Test
from latentjets.search.scan import Scan

CLAIM = 3.0
# A resonance's true mass lies within this many bins of its best guess.
_SPREAD = 3


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Search(Result):
    """The largest excess at one dijet mass, and the limits. Masses are in GeV.

    Attributes:
        global_p_value: An upper bound on the chance that QCD gives as large an excess anywhere.
        global_significance: The same in standard deviations, and 0 if the bound is above a half.
        local_significance: The same had this one guess been made beforehand.
        jet_masses: The heavier jet's first, and None for an ordinary jet. Likewise `prongs`.
        signal_events: The signal's events in the input, or the sum of their weights.
        signal_events_interval: Its 95% interval, which starts at 0 unless a signal is found.
        scan: For each `mjj`: the largest `local_significance` that was tested, and 95% upper limits
            on the signal's events. `signal_events` holds for one unusual jet or two, `two_jets`
            for any two, and `best_jets` for the jets of the largest excess.
        events: A row for each event with two jets, with its masses, its `score` (the log likelihood
            ratio for the largest excess, up to a constant), and its heavier jet's `row`.
    """

    global_p_value: float
    global_significance: float
    local_significance: float
    mjj: float
    jet_masses: tuple[float, float | None]
    prongs: tuple[int, int | None]
    signal_events: float
    signal_events_interval: tuple[float, float]
    scan: pd.DataFrame
    events: pd.DataFrame
    data: Data
    best: Test

    @property
    def signal_found(self) -> bool:
        """Whether the excess is of at least 3σ, globally."""
        return self.global_significance >= CLAIM

    @classmethod
    def of(cls, data: Data, scan: Scan, warnings: tuple[str, ...]) -> Search:
        """Describe a scan's largest excess."""
        best, strongest, events = scan.description(data), scan.strongest, data.events
        log_p = min(scan.log_p(strongest), 0.0)
        significance = max(-float(ndtri_exp(log_p)), 0.0)
        mjj, jets = measured(data, best)
        masses, prongs = zip(*jets, strict=True)
        signal, interval = signal_events(data, best, significance >= CLAIM)
        if significance < CLAIM and (bump := data.cells.bump):
            at = np.exp(data.cells.log_mjj[bump.centre])
            warnings += (
                f"The dijet spectrum itself has a bump near {at:,.0f} GeV. A trigger can make one, "
                "so it is no evidence here, but the limits allow for it. If no trigger sets in "
                "there, fit the spectrum: the signal may be too large for this search, or have no "
                "unusual jets.",
            )
        table = {"row": events.rows[0], "mjj": events.mjj, "mass1": events.mass[0]}
        return cls(
            converged=strongest.converged,
            warnings=warnings,
            global_p_value=float(np.exp(log_p)),
            global_significance=significance,
            local_significance=strongest.significance,
            mjj=mjj,
            jet_masses=(*masses, None)[:2],  # type: ignore[arg-type]
            prongs=(*prongs, None)[:2],  # type: ignore[arg-type]
            signal_events=signal,
            signal_events_interval=interval,
            scan=_by_mass(data, scan, best.guess, interval[1] * (significance >= CLAIM)),
            events=pd.DataFrame(table | {"mass2": events.mass[1], "score": _scores(data, best)}),
            data=data,
            best=best,
        )

    def describe(self) -> dict[str, str]:
        """The results, as lines of text."""
        jets = [
            "an ordinary jet" if mass is None else f"{mass:.0f} GeV with {prongs} prongs"
            for mass, prongs in zip(self.jet_masses, self.prongs, strict=True)
        ]
        low, high = self.signal_events_interval
        digits = ",.0f" if 10 <= high < 1e9 else ".3g"
        first, last = self.scan["mjj"].iloc[[0, -1]]
        mass = "soft-drop" if self.data.events.groomed else "plain"
        return {
            "Significance": f"{self.global_significance:.1f}σ global, "
            f"{self.local_significance:.1f}σ local",
            "Resonance" if self.signal_found else "Largest excess": f"{self.mjj:,.0f} GeV",
            "Jets": ", and ".join(jets),
            "Signal events": f"{self.signal_events:{digits}}, 95% interval {low:{digits}} to "
            f"{high:{digits}}",
            "Scanned": f"{first:,.0f} to {last:,.0f} GeV, with the {mass} mass and "
            + ", ".join(self.data.events.features),
        }


def _by_mass(data: Data, scan: Scan, guess: Guess, claimed: float) -> pd.DataFrame:
    """The scan's table. No limit excludes the `claimed` events, or those that a bump may hold."""
    screen = scan.screens[guess.prongs]
    own = (MASSES[screen.masses] == [jet.mass for jet in guess.jets]).all(axis=1)
    local = dict.fromkeys(screen.centres, 0.0)
    for tried, found in scan.tests.items():
        local[tried.centre] = max(local[tried.centre], found.significance)
    unit, two = data.cells.unit[screen.centres], scan.limits(2)
    # A bin without events has no weights of its own.
    unit = np.where(unit > 0, unit, np.median(unit[unit > 0]))
    limits = {
        "signal_events": np.maximum(scan.limits(1), two),
        "two_jets": two,
        "best_jets": screen.limits(own),
    }
    least = claimed * (np.abs(screen.centres - guess.centre) <= _SPREAD)
    if bump := data.cells.bump:
        least = np.maximum(least, bump.limits(screen.centres))
    return pd.DataFrame(
        {"mjj": np.exp(data.cells.log_mjj[screen.centres]), "local_significance": [*local.values()]}
        | {name: np.maximum(counts * unit, least) for name, counts in limits.items()}
    )


def _scores(data: Data, best: Test) -> Floats:
    events, cells, guess = data.events, data.cells, best.guess
    gap = np.minimum(cells.gap, len(CENTRAL) - 1)
    crowd = (cells.totals + 1e-6 * cells.totals.max())[cells.mjj, gap] / cells.totals.sum()
    peak = mjj_peak(np.log(events.mjj) - cells.log_mjj[guess.centre])
    jets = []
    for sides in [[[0], [1]]] if len(guess.jets) == 2 else [[[0]], [[1]]]:
        score, shift = data.score(guess, np.array(sides), np.arange(len(gap)))
        masses = np.maximum(events.mass[np.ravel(sides)], 1)
        jets.append(np.log(guess.height(masses, events.groomed)) + shift * (score - shift / 2))
    central = np.r_[CENTRAL, CENTRAL[-1] / 10][cells.gap]
    return np.asarray(np.log(peak * central / crowd) + np.logaddexp.reduce(jets))
