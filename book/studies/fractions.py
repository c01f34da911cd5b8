"""Slow studies of the joint model's fraction: does its interval hold, and where does it stop?"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from latentjets import metrics
from latentjets.mixtures import fit_mixture
from latentjets.options import WINDOW, with_sidebands
from latentjets.samples import jet_pool, jet_sample, mix_jets

from book.studies.baselines import Supervised, in_window
from book.studies.draws import PAPER, estimate, measure
from book.studies.priors import PRIOR_CHOICES, choose_priors
from book.studies.simulations import get_public_file

_TABLE = ["mass", "tau32"]
_SEEDS = range(4)


def _samples(p: float, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each kind of "data", with as many jets in the window as its pool allows at every p."""
    nominal = jet_sample(p, "test", jets=5_000, seed=seed)
    yield "test split", nominal
    for source in ("shower", "calorimeter"):
        yield source, jet_sample(p, "test", jets=2_400, seed=seed, source=source)
    if seed < 2:
        yield "no sidebands", in_window(nominal)
        for name, factor in (("mass scale -10%", 0.9), ("mass scale +10%", 1.1)):
            yield name, nominal.assign(**{m: nominal[m] * factor for m in ("mass", "m_w", "m_min")})
        # Partly merged tops come with the merged ones, so the mix is by process.
        pool = jet_pool("test", "messy")
        process = pool["file"].astype(str).str.contains("top-messy").astype(int)
        mixed = mix_jets(pool.assign(merged=pool["label"], label=process), p, 2_000, seed)
        yield "messy", mixed.assign(any_top=mixed["label"], label=mixed["merged"])


def run_trial(p: float, seed: int) -> list[dict[str, Any]]:
    """The joint model beside a supervised classifier and its template fit, on each kind of data."""
    supervised, rows = _train_supervised(), []
    for name, jets in _samples(p, seed):
        inside = in_window(jets)
        labels = inside["label"]
        template, template_error = supervised.count(inside)
        case = {"sample": name, "p": p, "seed": seed, "jets": len(inside)}
        case |= {"truth": 1 - labels.mean(), "no_top": 1 - inside.get("any_top", labels).mean()}
        case |= {"template": template, "template_error": template_error}
        case["supervised_auc"] = metrics.auc(labels, supervised.score(inside))
        for choice in PRIOR_CHOICES if name == "test split" else ["left out"]:
            fit = fit_mixture(jets, priors=choose_priors(choice, "top", "benchmark"), seed=seed)
            auc = metrics.auc(labels, fit.score(inside))
            rows.append(case | {"priors": choice} | estimate(fit) | {"auc": auc})
    return rows


@cache
def _train_supervised() -> Supervised:
    return Supervised(jet_pool("train"))


def trials() -> pd.DataFrame:
    """Every p and seed. The priors were made without the benchmark, unless a row says otherwise."""
    with ProcessPoolExecutor() as executor:
        results = executor.map(run_trial, *zip(*product(PAPER.index, _SEEDS), strict=True))
        return pd.DataFrame(row for rows in results for row in rows)


def real_jets() -> pd.DataFrame:
    """Both mixtures on the observables of 19,824 jets from the reference data set."""
    return pd.DataFrame(real_trials())


def real_trials() -> Iterator[dict[str, Any]]:
    """Rows whose τ was spoiled by an unwrapped φ are left out, or else kept as a stray tail."""
    jets = pd.read_csv(get_public_file("top_reference_features.csv"))
    jets = jets.assign(tau32=jets["tau3"] / jets["tau2"], label=jets["is_top"])
    jets = jets[jets["mass"].between(*with_sidebands(WINDOW))]
    clean = jets[jets["phi_unwrapped"] == 0]
    qcd, top = np.bincount(in_window(clean)["label"]).tolist()
    balanced = mix_jets(clean, 0.5, 2 * qcd)
    for p, seed in product(PAPER.index, _SEEDS):
        mixed = mix_jets(jets, p, int(min(qcd / p, top / (1 - p))), seed)
        for model, strays in product(("joint", "tau32"), (False, True)):
            sample = mixed if strays else mixed[mixed["phi_unwrapped"] == 0]
            labels = in_window(sample)["label"]
            yield (
                {"model": model, "strays": strays, "p": p, "seed": seed, "jets": len(labels)}
                | {"truth": 1 - labels.mean()}
                | measure(fit_mixture(sample[_TABLE], model, seed=seed), balanced)
            )
