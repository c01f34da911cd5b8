"""The count on jets as experiments have them: with pile-up, falling pT and earlier cuts."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from latentjets.errors import Withheld
from latentjets.mixtures import fit_mixture
from latentjets.mixtures.sample import MIN_JETS
from latentjets.options import MASSES, WINDOW
from latentjets.samples import jet_sample

from book.studies.priors import PRIOR_CHOICES, choose_priors, load_left_out_priors
from book.studies.simulations import PROCESSES, add_taggers, load_simulation
from book.studies.validation import Row, count_jets

LEPTON_SIMULATIONS = [name for name in PROCESSES if name != "benchmark"]
PT_BINS = {"400-480": (400, 480), "480-600": (480, 600), "600-1200": (600, 1200), "all": (0, 1e9)}
# A sample has this many merged tops in the window, if its simulation has as many.
TOPS = 5_000


def load_lepton_jets(simulation: str = "pileup", split: str = "test") -> pd.DataFrame:
    """Top pairs with one muon, and W+jets."""
    return load_simulation(simulation, split).query("process != 'qcd-pileup'")


def count_lepton_jets(simulation: str, pt: str, mass: str, priors: str) -> Row:
    """The tops in one bin of pT, with one of the `PRIOR_CHOICES`."""
    jets = load_lepton_jets(simulation)
    jets = jets[jets["pt"].between(*PT_BINS[pt])]
    tops = jets.loc[jets[MASSES[mass]].between(*WINDOW), "label"].sum()
    jets = jets.sample(frac=min(TOPS / tops, 1), random_state=0)
    case: Row = {"simulation": simulation, "pt": pt, "mass": mass, "priors": priors}
    return case | count_jets(jets, "top", mass, choose_priors(priors, "top", simulation))


def lepton_counts() -> pd.DataFrame:
    """Every simulation, bin of pT, mass and choice of priors."""
    cases = product(LEPTON_SIMULATIONS, PT_BINS, MASSES, PRIOR_CHOICES)
    with ProcessPoolExecutor() as executor:
        return pd.DataFrame(executor.map(count_lepton_jets, *zip(*cases, strict=True)))


def _cuts(random: np.random.Generator) -> dict[str, Callable[[pd.DataFrame], Any]]:
    """Ordinary selections, each at a random working point."""
    u = random.uniform
    return {
        "pT cut": lambda j: j["pt"] > u(300, 620),
        "cut on τ3/τ2": lambda j: j["tau32"] < u(0.6, 0.85),
        "mass turn-on": lambda j: random.random(len(j)) < expit((j["mass"] - u(120, 160)) / 10),
        "cuts on subjet masses": lambda j: (j["m_min"] > u(25, 50)) & j["m_w"].between(55, 110),
        "tagger without masses": lambda j: j["blind"] > u(0.2, 0.75),
        "tagger with masses": lambda j: j["sculpting"] > u(0.3, 0.9),
    }


def _cut_samples(seed: int) -> Iterator[tuple[str, str, str, pd.DataFrame]]:
    """The kind of sample, the cut, the simulation and the jets."""
    random, simulation = np.random.default_rng(seed), LEPTON_SIMULATIONS[seed // 2 % 4]
    # Draws from one pool share its fluctuations, so the seeds take turns among the simulations.
    source = list(PROCESSES)[seed // 2 % len(PROCESSES)]
    qcd = add_taggers(load_simulation(source).query("not is_top_pair"))
    mixed = add_taggers(load_lepton_jets(simulation).query("pt > 400"))
    for name, cut in _cuts(random).items():
        some = qcd.sample(frac=random.choice([0.2, 0.5, 1.0]), random_state=seed)
        yield "QCD alone", name, source, some[cut(some)]
        if seed < 8:
            some = mixed.sample(10_000, random_state=seed)
            yield "with tops", name, simulation, some[cut(some)]


def count_cut_samples(seed: int) -> list[Row]:
    """The counts after each of one seed's cuts."""
    mass, rows = list(MASSES)[seed % 2], []
    for sample, cut, simulation, jets in _cut_samples(seed):
        if jets[MASSES[mass]].between(*WINDOW).sum() >= MIN_JETS:
            priors = load_left_out_priors("top", simulation)
            case: Row = {"sample": sample, "cut": cut, "seed": seed}
            rows.append(case | count_jets(jets, "top", mass, priors))
    return rows


def earlier_cuts() -> pd.DataFrame:
    """Samples that were selected before the count, and a saved fit that is applied to such jets."""
    with ProcessPoolExecutor() as executor:
        rows = [row for rows in executor.map(count_cut_samples, range(20)) for row in rows]
    saved = fit_mixture(jet_sample(0.5))
    qcd = jet_sample(1.0, "test", jets=5_000).query("tau32 < 0.65")
    for seed in range(10):
        row: Row = {
            "sample": "QCD alone",
            "cut": "saved fit, cut on τ3/τ2",
            "seed": seed,
            "truth": 0,
        }
        try:
            fraction = saved.count(qcd.sample(3_000, random_state=seed))
        except Withheld:
            rows.append(row | {"refused": True})
            continue
        high, low = (1 - end for end in fraction.interval)
        rows.append(row | {"refused": False, "share": 1 - fraction.qcd, "low": low, "high": high})
    return pd.DataFrame(rows)
