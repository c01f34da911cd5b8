"""The validation of the count: seeded draws of every kind of sample, from every simulation.

Each is fitted with the priors that were made without its simulation.
"""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from latentjets.errors import Withheld
from latentjets.mixtures.counting import CountingModel
from latentjets.mixtures.sample import MIN_JETS
from latentjets.options import MASSES, WINDOWS
from latentjets.parallel import serial_algebra
from latentjets.physics.observables import PEAK_MASSES
from latentjets.stats.parameters import PriorOverrides
from latentjets.stats.weighted import compute_effective_sample_size

from book.studies.priors import load_left_out_priors
from book.studies.simulations import (
    CMS,
    PROCESSES,
    TRUTH_COLUMNS,
    VARIED_BENCHMARKS,
    load_simulation,
)

# The jets in the window. The last stands for all that a simulation has.
SIZES = (150, 400, 1_200, 4_000, 12_000, 40_000, 10**9)
# The share of the window from top pairs or bosons. None is the simulation's own.
PURITIES = (0.0, 0.03, 0.15, 0.4, 0.7, 1.0, None)
type Treatment = Callable[[pd.DataFrame, str, np.random.Generator], pd.DataFrame]
type Row = dict[str, float | str | bool | None]


def _reweight(jets: pd.DataFrame, particle: str, random: np.random.Generator) -> pd.DataFrame:
    factors = random.lognormal(0, 0.4, len(jets)) * np.where(random.random(len(jets)) < 0.1, -1, 1)
    return jets.assign(weight=jets["weight"] * factors)


def _cut_pt(jets: pd.DataFrame, particle: str, random: np.random.Generator) -> pd.DataFrame:
    return jets[jets["pt"] > jets["pt"].quantile(random.uniform(0.2, 0.7))]


def _cut_prongs(jets: pd.DataFrame, particle: str, random: np.random.Generator) -> pd.DataFrame:
    ratio = jets["tau32" if particle == "top" else "tau21"]
    return jets[
        ratio < ratio[jets[TRUTH_COLUMNS[particle]] == 1].quantile(random.uniform(0.7, 0.95))
    ]


def _apply_trigger(jets: pd.DataFrame, particle: str, random: np.random.Generator) -> pd.DataFrame:
    threshold = PEAK_MASSES[particle] * random.uniform(0.6, 0.75)
    return jets[random.random(len(jets)) < expit((jets["mass"] / threshold - 1) / 0.1)]


def _distort_mass(jets: pd.DataFrame, particle: str, random: np.random.Generator) -> pd.DataFrame:
    factors = random.uniform(0.94, 1.06) * random.normal(1, random.uniform(0, 0.1), len(jets))
    return jets.assign(mass=jets["mass"] * factors)


# What is done to the jets before they are drawn. All of these leave an ordinary sample.
TREATMENTS: dict[str, Treatment] = {
    "none": lambda jets, particle, random: jets,
    "no pT": lambda jets, particle, random: jets.drop(columns="pt"),
    "weights": _reweight,
    "cut on pT": _cut_pt,
    "cut on the prongs": _cut_prongs,
    "trigger on the mass": _apply_trigger,
    "mass scale and resolution": _distort_mass,
}


class Case(NamedTuple):
    """One draw of the study."""

    simulation: str
    particle: str
    mass: str
    size: int
    purity: float | None
    treatment: str
    split: str = "test"


def list_cases(split: str = "test") -> Iterator[Case]:
    """A Latin square of size, purity and treatment, for each simulation, particle and mass."""
    simulations = [*PROCESSES, CMS, *(VARIED_BENCHMARKS if split == "test" else ())]
    for block, (simulation, particle, mass) in enumerate(product(simulations, WINDOWS, MASSES)):
        has_bosons = simulation not in ("benchmark", *VARIED_BENCHMARKS)
        # The varied benchmarks were stored only above 100 GeV of plain mass.
        if (particle == "w" and not has_bosons) or (
            simulation in VARIED_BENCHMARKS and mass != "plain"
        ):
            continue
        for (index, size), repeat in product(enumerate(SIZES), range(3)):
            purity = PURITIES[(index + block + 2 * repeat) % len(PURITIES)]
            treatment = list(TREATMENTS)[(2 * index + 3 * block + repeat) % len(TREATMENTS)]
            yield Case(simulation, particle, mass, size, purity, treatment, split)


def draw_jets(case: Case) -> pd.DataFrame:
    """The jets of a case. The column `mass` is the one to fit."""
    random = np.random.default_rng(zlib.crc32(repr(case).encode()))
    jets = load_simulation(case.simulation, case.split)
    names = ["pt", "tau32", "tau21", "label", "is_w", "is_top_pair"]
    jets = jets[names].assign(mass=jets[MASSES[case.mass]], weight=jets.get("weight", 1.0))
    jets = TREATMENTS[case.treatment](jets, case.particle, random)
    is_signal = (jets["is_top_pair"] | (jets["is_w"] == 1) & (case.particle == "w")).to_numpy()
    inside = jets["mass"].between(*WINDOWS[case.particle]).to_numpy()
    classes = np.array([is_signal & inside, ~is_signal & inside])
    totals = classes @ jets["weight"].to_numpy()
    shares = (
        totals / totals.sum() if case.purity is None else np.array([case.purity, 1 - case.purity])
    )
    rates = shares / totals
    rates /= rates.max()
    size = compute_effective_sample_size(jets["weight"].to_numpy()[inside]) / inside.sum()
    rates *= min(case.size / (size * rates @ classes.sum(axis=1)), 1)
    return jets[random.random(len(jets)) < np.where(is_signal, *rates)]


def count_jets(
    jets: pd.DataFrame,
    particle: str = "top",
    mass: str = "plain",
    priors: PriorOverrides | None = None,
    discriminants: tuple[str, ...] = (),
) -> Row:
    """The particle's share of the window beside any truth. `refused` says if it is withheld."""
    window = WINDOWS[particle]
    inside = jets[jets[MASSES[mass]].between(*window) & jets["tau32"].notna()]
    weights = inside.get("weight", pd.Series(1.0, inside.index)).to_numpy()
    row: Row = {
        "jets": round(compute_effective_sample_size(weights)),
        "total": weights.sum(),
    }
    if TRUTH_COLUMNS[particle] in inside:
        row["truth"] = weights @ inside[TRUTH_COLUMNS[particle]] / weights.sum()
    model = CountingModel.from_jets(jets, particle, window, priors=priors, mass=mass)
    try:
        with serial_algebra():
            count = model.count(jets, discriminants=discriminants)
    except Withheld:
        return row | {"refused": True}
    fraction = count.fraction
    return row | {
        "refused": False,
        "share": 1 - fraction.qcd,
        "error": fraction.error,
        "low": 1 - fraction.interval[1],
        "high": 1 - fraction.interval[0],
        "significance": count.significance,
        "converged": count.posterior.converged,
    }


def run_case(case: Case) -> Row | None:
    """A case's row of the study, or None if its draw is too small to fit."""
    jets = draw_jets(case)
    inside = jets["mass"].between(*WINDOWS[case.particle])
    if compute_effective_sample_size(jets["weight"][inside].to_numpy()) < MIN_JETS:
        return None
    priors = load_left_out_priors(case.particle, case.simulation)
    return case._asdict() | count_jets(jets, case.particle, priors=priors)


def validation(split: str = "test") -> pd.DataFrame:
    """Every case's fit."""
    with ProcessPoolExecutor() as executor:
        rows = pd.DataFrame(filter(None, executor.map(run_case, list_cases(split), chunksize=7)))
    # Several sizes may each be all that a simulation has.
    key = ["simulation", "particle", "mass", "purity", "treatment", "jets"]
    return rows.drop_duplicates(key).drop(columns=["size", "split"])


def summarize_pulls(rows: pd.DataFrame) -> pd.Series:
    """The refusal rate of some fits, and the pulls and the coverage of the others."""
    fitted = rows[~rows["refused"]]
    pulls = (fitted["share"] - fitted["truth"]) / fitted["error"]
    return pd.Series(
        {
            "Fits": len(rows),
            "Refused": rows["refused"].mean(),
            "Mean pull": pulls.mean(),
            "RMS pull": (pulls**2).mean() ** 0.5,
            "Covered": fitted["truth"]
            .round(6)
            .clip(0, 1)
            .between(fitted["low"], fitted["high"])
            .mean(),
            "Mean error": fitted["error"].mean(),
        }
    )
