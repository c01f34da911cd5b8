"""Every labelled simulation that we have, in one layout: the priors' and the validation's input."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from latentjets import read_jets
from latentjets.errors import InputError
from latentjets.physics.observables import column
from latentjets.samples import jet_pool, shards

# For each of our simulations: its top-pair process, and those of its background.
PROCESSES = {
    "benchmark": ("top", "qcd"),
    "pileup": ("lepton-top", "lepton-wjets", "qcd-pileup"),
    "pileup-shower": ("lepton-top-shower", "lepton-wjets-shower"),
    "a14": ("lepton-top-a14", "lepton-wjets-a14"),
    "towers": ("lepton-top-towers", "lepton-wjets-towers"),
}
CMS = "cms"
TRUTH_COLUMNS = {"top": "label", "w": "is_w"}
# Variations of the benchmark. They have only a test split, and never reach the priors.
VARIED_BENCHMARKS = ("shower", "calorimeter", "messy")
_CMS_PROCESSES = ("TT", "QCD", "WQQ", "ZQQ")
_CMS_RADIUS = 0.8

_MASSLESS_INPUTS = ("tau32", "tau43", "constituents", "pt_dispersion", "z_min")
TAGGER_INPUTS = {
    "blind": _MASSLESS_INPUTS,
    "sculpting": (*_MASSLESS_INPUTS, "tau21", "mass", "softdrop_mass", "m_w", "m_min", "pt"),
}


def get_public_file(name: str) -> Path:
    """A file that others made, which is not part of this project."""
    if "LATENTJETS_PUBLIC_FILES" not in os.environ:
        raise InputError(f"Set LATENTJETS_PUBLIC_FILES to the directory of {name}.")
    return Path(os.environ["LATENTJETS_PUBLIC_FILES"], name)


@cache
def load_simulation(name: str, split: str = "test") -> pd.DataFrame:
    """A simulation's jets, with their truth.

    `label` marks a merged top, `is_w` a W or Z, `is_partly_merged` a top's other pairs of quarks,
    and `is_top_pair` every jet of that process. CMS's simulation has no splits.
    """
    if name == CMS:
        return _load_cms()
    if name in VARIED_BENCHMARKS:
        jets = jet_pool("test", name)
        is_top_pair = jets["file"].astype(str).str.contains(f"top-{name}")
        return jets.assign(tau21=column(jets, "tau21"), is_w=0, is_top_pair=is_top_pair)
    parts = []
    for index, process in enumerate(PROCESSES[name]):
        is_benchmark = name == "benchmark"
        files = shards(process, f"observables-{split}" if is_benchmark else split)
        jets = read_jets(files, with_fourier=False, keep=[] if is_benchmark else ["top_quarks"])
        jets = jets.assign(is_w=0, top_quarks=0) if is_benchmark else jets
        parts.append(jets.assign(is_top_pair=index == 0, process=process))
    jets = pd.concat(parts, ignore_index=True)
    is_other = (jets["label"] == 0) & (jets["is_w"] == 0)
    return jets.assign(
        tau21=column(jets, "tau21"), is_partly_merged=is_other & (jets["top_quarks"] >= 2)
    )


def _load_cms() -> pd.DataFrame:
    files = {name: get_public_file(f"cms_2016g/{name}.parquet") for name in _CMS_PROCESSES}
    rows = pd.concat(
        (pd.read_parquet(path).assign(process=name) for name, path in files.items()),
        ignore_index=True,
    )
    has_boson = (rows["gen_V_pdg"].fillna(0) != 0) & rows["gen_qq_dRmax"].between(0, _CMS_RADIUS)
    has_bottom = (rows["gen_V_from_top"] == 1) & rows["gen_b_dR"].between(0, _CMS_RADIUS)
    columns = {
        "pt": rows["fj_pt"],
        "mass": rows["fj_mass"],
        "softdrop_mass": rows["fj_msoftdrop"],
        **{f"tau{n}": rows[f"fj_tau{n}"] for n in range(1, 5)},
        "tau32": rows["fj_tau3"] / rows["fj_tau2"],
        "tau21": rows["fj_tau2"] / rows["fj_tau1"],
        "constituents": rows["fj_nConstituents"],
        "btag": np.maximum(rows["sj1_btagDeepB"], rows["sj2_btagDeepB"]),
        "weight": rows["weight"].astype(float),
        "label": (has_boson & has_bottom).astype(np.int8),
        "is_w": (has_boson & ~has_bottom).astype(np.int8),
        # The skim does not say whether one of the W's quarks is in the jet as well.
        "is_partly_merged": has_bottom & ~has_boson,
        "is_top_pair": rows["process"] == "TT",
        "process": rows["process"].astype("category"),
    }
    return pd.DataFrame(columns)


@cache
def _train_tagger(name: str) -> HistGradientBoostingClassifier:
    jets = load_simulation("pileup", "train").query("label == 1 or process == 'qcd-pileup'")
    jets = jets.query("pt > 400 and mass > 60")
    trees = HistGradientBoostingClassifier(max_iter=60, max_depth=4, class_weight="balanced")
    return trees.set_params(random_state=0).fit(_stack_inputs(jets, name), jets["label"])


def _stack_inputs(jets: pd.DataFrame, name: str) -> np.ndarray:
    return np.column_stack([np.asarray(column(jets, feature)) for feature in TAGGER_INPUTS[name]])


def add_taggers(jets: pd.DataFrame) -> pd.DataFrame:
    """The jets with the scores of two taggers, trained with labels as an experiment's would be."""
    scores = {k: _train_tagger(k).predict_proba(_stack_inputs(jets, k)) for k in TAGGER_INPUTS}
    return jets.assign(**{name: score[:, 1] for name, score in scores.items()})
