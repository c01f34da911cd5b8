"""`search` on the test samples: how little signal it needs, and how often QCD fools it."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from latentjets import read_jets
from latentjets.samples import shards
from latentjets.search import search
from latentjets.search.events import Dijets
from latentjets.search.result import Search

from book.studies.simulations import get_public_file

# S/√B counts the events within this many GeV of the resonance.
NEAR = 200


class Signal(NamedTuple):
    """A simulated resonance: its masses in GeV, and the values of S/√B at which it is tried."""

    name: str
    mjj: float
    masses: tuple[float, ...]
    sizes: tuple[float, ...]


SIGNALS = {
    "olympics": Signal("Olympics", 3500, (500, 100), (0.15, 0.22, 0.3, 0.45)),
    "olympics-four-prongs": Signal(
        "Four and two prongs", 3300, (300, 80.4), (0.15, 0.22, 0.3, 0.45)
    ),
    "olympics-tops": Signal("Two tops", 4000, (173, 173), (0.35, 0.5, 0.7, 1.0)),
    "olympics-bottoms": Signal("Frozen: bottoms", 4300, (220, 140), (0.15, 0.22, 0.3, 0.45)),
    "olympics-heavy": Signal("Frozen: four prongs", 3900, (480, 80.4), (0.15, 0.22, 0.3, 0.45)),
    "olympics-one-jet": Signal("One unusual jet", 3800, (250,), (1.0, 1.5, 2.2, 3.0)),
    "olympics-gluons": Signal("Two gluons", 3600, (), (5.0,)),
}


@cache
def jets_of(process: str) -> pd.DataFrame:
    """A process's test events, as two rows each."""
    return read_jets(shards(process, "test"), with_fourier=False).dropna(axis=1, how="all")


@cache
def _mjj(process: str) -> Any:
    return Dijets.of(jets_of(process)).mjj


def events(jets: pd.DataFrame, chosen: Any) -> pd.DataFrame:
    """The two rows of each chosen event."""
    return jets.iloc[np.arange(len(jets)).reshape(-1, 2)[chosen].ravel()]


def signal_rows(process: str, size: float, seed: int, background: int | None = None) -> Any:
    """Which events of a signal make this S/√B in the test QCD, or in its first events."""
    mjj = SIGNALS[process].mjj
    wanted = size * np.sum(np.abs(_mjj("olympics-qcd")[:background] - mjj) < NEAR) ** 0.5
    order = np.random.default_rng(seed).permutation(len(_mjj(process)))
    near = np.abs(_mjj(process)[order] - mjj) < NEAR
    return order[: np.searchsorted(near.cumsum(), wanted)]


def injected(process: str, size: float, seed: int, background: int | None = None) -> pd.DataFrame:
    """The QCD with those events of the signal, which `label` marks."""
    qcd = events(jets_of("olympics-qcd"), slice(background))
    signal = events(jets_of(process), signal_rows(process, size, seed, background))
    return pd.concat([qcd, signal], ignore_index=True)


def needed(rows: pd.DataFrame, column: str) -> float:
    """The S/√B at which the median of a column of significances crosses 5, by interpolation.

    Beyond the sizes that were tried, the significance is taken to grow as the size does.
    """
    medians = rows.groupby("size")[column].median().cummax()
    if medians.iloc[0] < 5 < medians.iloc[-1]:
        return float(np.interp(5, medians, medians.index))
    nearest = medians.index[0 if medians.iloc[0] >= 5 else -1]
    return float(5 * nearest / medians[nearest]) if medians[nearest] > 2 else np.nan


def row_of(found: Search, mjj: float | None = None) -> dict[str, Any]:
    """A search's results, with its limit at a dijet mass."""
    low, high = found.signal_events_interval
    row = {"global": found.global_significance, "p_value": found.global_p_value}
    row |= {"local": found.local_significance, "mjj": found.mjj}
    row |= {f"mass{i + 1}": mass or np.nan for i, mass in enumerate(found.jet_masses)}
    row |= {"events": found.signal_events, "low": low, "high": high}
    for name in ("signal_events", "two_jets") if mjj else ():
        row[f"limit_{name}"] = float(np.interp(mjj or 0, found.scan["mjj"], found.scan[name]))
    return row


def discoveries() -> pd.DataFrame:
    """Three draws of each signal at each size, in all the test QCD."""
    rows = []
    for process, signal in SIGNALS.items():
        for size, seed in product(signal.sizes, range(3)):
            jets = injected(process, size, seed)
            case = {"signal": process, "size": size, "seed": seed}
            case |= {"background": int((jets["label"] == 0).sum()) // 2}
            case |= {"injected": int(jets["label"].sum()) // 2}
            rows.append(case | row_of(search(jets), signal.mjj))
    return pd.DataFrame(rows)


def _pseudo_experiments(seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    random = np.random.default_rng(seed)
    fresh = jets_of("olympics-qcd")
    fresh = fresh[fresh["file"].astype(str).str.endswith("test-52.parquet")]

    def drawn(jets: pd.DataFrame, size: int) -> pd.DataFrame:
        return events(jets, np.sort(random.choice(len(jets) // 2, size, replace=False)))

    yield "no selection", drawn(fresh, 40_000)
    yield "pile-up", drawn(jets_of("olympics-pileup-qcd"), 30_000)
    jets = drawn(fresh, 80_000)
    masses = jets["mass"].to_numpy().reshape(-1, 2)
    yield (
        "mass trigger",
        events(jets, [masses.max(axis=1) > 300, masses.sum(axis=1) > 400][seed % 2]),
    )
    jets = drawn(fresh, 40_000)
    signs = random.choice([1, -1], 40_000, p=[0.95, 0.05])
    yield "weights", jets.assign(weight=np.repeat(signs * random.lognormal(0, 0.7, 40_000), 2))
    yield (
        "plain masses and τ only",
        drawn(fresh, 40_000).drop(columns=["softdrop_mass", "constituents", "tau4"]),
    )


def false_alarms() -> pd.DataFrame:
    """200 draws from QCD that played no part in the making of the method."""
    return pd.DataFrame(
        {"sample": name, "seed": seed} | row_of(search(jets))
        for seed in range(40)
        for name, jets in _pseudo_experiments(seed)
    )[["sample", "seed", "p_value", "global", "local"]]


def olympics_file() -> pd.DataFrame:
    """The LHC Olympics' own features: their QCD alone, and with 20 sets of 100 signal events."""
    jets = read_jets(get_public_file("lhco_features_100k.h5"))
    qcd, signal = jets[jets["label"] == 0], jets[jets["label"] == 1]
    sets = [slice(0), *(slice(start, start + 100) for start in range(2_000, 4_000, 100))]
    return pd.DataFrame(
        {"background": len(qcd) // 2, "injected": len(own) // 2}
        | row_of(search(pd.concat([qcd, own])), 3500)
        for own in (events(signal, one) for one in sets)
    )
