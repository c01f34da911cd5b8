"""Benchmark samples, mixed from our simulation. Truth sets the mix and rides along as `label`."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from latentjets.errors import InputError
from latentjets.io.datasets import data_folder
from latentjets.io.events import read_events
from latentjets.io.jets import read_jets
from latentjets.options import WINDOW, with_sidebands

# How many jets in the window a sample has by default; each class has at least 90% as many.
JETS = {"train": 20_000, "test": 10_000}


def shards(process: str, split: str) -> list[Path]:
    """The bundled files of one process."""
    files = sorted((data_folder() / process).glob(f"{split}-*.parquet"))
    if not files:
        raise InputError(f"There is no bundled {split} sample of {process!r}; see data/README.md.")
    return files


@cache
def _jets(source: str, split: str) -> pd.DataFrame:
    if source == "reference":
        jets = read_jets(f"reference-{split}", mass=with_sidebands(WINDOW))
        return jets[jets["selected"]]
    suffix = "" if source == "simulation" else f"-{source}"
    processes = ["qcd", "top", "wjets"] if source == "messy" else ["qcd", "top"]
    return read_jets([file for name in processes for file in shards(name + suffix, split)])


def jet_pool(split: str = "train", source: str = "simulation") -> pd.DataFrame:
    """Every jet of a split between 100 and 260 GeV, with its observables and its `label`.

    Args:
        split: "train" or "test".
        source: "simulation", or "reference" for the public data set once it has been fetched. The
            changed simulations "shower", "calorimeter" and "messy" have a test split only.
    """
    return _jets(source, split).copy()


def mix_jets(pool: pd.DataFrame, p: float, jets: int, seed: int = 0) -> pd.DataFrame:
    """Draw from labelled jets, so that the window has `jets` of them and a QCD share of `p`.

    Each class is scaled as a whole, so it brings its natural sidebands along. No jet repeats.
    """
    if isinstance(p, bool) or not isinstance(p, int | float) or not 0 <= p <= 1:
        raise InputError(f"p is {p!r}; the QCD share must be a number from 0 to 1.")
    random = np.random.default_rng(seed)
    inside = pool["mass"].between(*WINDOW).to_numpy()
    rows = []
    for label, wanted in enumerate((round(p * jets), jets - round(p * jets))):
        order = random.permutation(np.flatnonzero(pool["label"] == label))
        if inside[order].sum() < wanted:
            raise InputError(
                f"That needs {wanted:,} {('QCD', 'top')[label]} jets in the window, and there "
                f"are {inside[order].sum():,}. Ask for fewer."
            )
        rows.append(order[: np.searchsorted(inside[order].cumsum(), wanted) + (wanted > 0)])
    return pool.iloc[random.permutation(np.concatenate(rows))].reset_index(drop=True)


def jet_sample(
    p: float,
    split: str = "train",
    *,
    jets: int | None = None,
    seed: int = 0,
    source: str = "simulation",
) -> pd.DataFrame:
    """Jets with a QCD share of `p` in the window, and their sidebands.

    The window has 20,000 `jets` from the training split, or 10,000 from the test split.
    """
    return mix_jets(_jets(source, split), p, JETS[split] if jets is None else jets, seed)


@cache
def _events(process: str, split: str) -> pa.Table:
    return read_events(shards(process, split)).combine_chunks()


def event_sample(
    signal: str,
    s_over_b: float | None = None,
    split: str = "train",
    *,
    background: int | None = None,
    seed: int = 0,
) -> pa.Table:
    """QCD dijets with a signal mixed in, shuffled.

    Args:
        signal: "wprime", "wprime-pileup", "ttbar", or "xy", which shares the W′'s background.
        s_over_b: Signal events for each QCD event; by default every one that the split has.
        split: "train" or "test".
        background: How many QCD events; by default all of the split's.
        seed: Chooses the events.
    """
    if s_over_b is not None and not (isinstance(s_over_b, int | float) and s_over_b >= 0):
        raise InputError(f"s/b is {s_over_b!r}; it must be a number, 0 or above.")
    random = np.random.default_rng(seed)
    qcd = _events("wprime-qcd" if signal == "xy" else f"{signal}-qcd", split)
    rare = _events(signal, split)
    n_qcd = len(qcd) if background is None else background
    n_rare = len(rare) if s_over_b is None else round(s_over_b * n_qcd)
    if n_qcd > len(qcd) or n_rare > len(rare):
        raise InputError(
            f"That needs {n_qcd:,} QCD and {n_rare:,} signal events, and there are {len(qcd):,} "
            f"and {len(rare):,}. Ask for fewer."
        )
    rows = [random.permutation(len(qcd))[:n_qcd], len(qcd) + random.permutation(len(rare))[:n_rare]]
    return pa.concat_tables([qcd, rare]).take(random.permutation(np.concatenate(rows)))
