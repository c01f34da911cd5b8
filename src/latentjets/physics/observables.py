"""The columns of a table of jets, and how the substructure among them is measured."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from latentjets.arrays import Floats, Ints
from latentjets.physics.fourier import fourier
from latentjets.physics.particles import Jets, kernel, kinematics
from latentjets.physics.reclustering import recluster

TOP_MASS, W_MASS, Z_MASS = 172.5, 80.4, 91.2
PEAK_MASSES = {"top": TOP_MASS, "w": W_MASS}

KINEMATICS = ("pt", "eta", "phi", "mass")
TAUS = ("tau1", "tau2", "tau3", "tau4")
SUBJETS = ("m_w", "m_min", "z_min")
SUBSTRUCTURE = (*TAUS, "tau32", "constituents", *SUBJETS, "pt_dispersion", "softdrop_mass")
FOURIER = tuple(f"a{order}" for order in range(1, 11))
OBSERVABLES = (*KINEMATICS, *SUBSTRUCTURE, *FOURIER)
RATIOS = {"tau21": ("tau2", "tau1"), "tau32": ("tau3", "tau2"), "tau43": ("tau4", "tau3")}


def ratio(numerator: Any, denominator: Any) -> Floats:
    """A quotient, which is NaN unless the denominator is positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def column(jets: Mapping[str, Any], name: str) -> Floats | None:
    """A column as numbers, or None if no jet has it. A ratio of τN is made from its parts."""
    if name in jets and not np.all(pd.isna(jets[name])):
        return np.asarray(pd.Series(jets[name], copy=False).to_numpy(np.float64, na_value=np.nan))
    parts = [column(jets, part) for part in RATIOS.get(name, ())]
    return ratio(*parts) if parts and all(part is not None for part in parts) else None


def substructure(
    jets: Jets, radius: float, wanted: Collection[str] = SUBSTRUCTURE
) -> dict[str, Floats]:
    """The `wanted` observables of each jet, and any that come free; NaN where undefined."""
    groomed = "softdrop_mass" in wanted
    trees = recluster(jets, radius, groomed=groomed)
    found = dict(zip(TAUS, trees.taus.T, strict=True))
    found["tau32"] = ratio(found["tau3"], found["tau2"])
    found["constituents"] = jets.counts.astype(np.float64)
    if groomed:
        found["softdrop_mass"] = trees.softdrop_mass
    if not set(SUBJETS).isdisjoint(wanted):
        found |= _of_subjets(trees.subjets)
    if "pt_dispersion" in wanted:
        found["pt_dispersion"] = _pt_dispersion(jets.p4, jets.offsets)
    if not set(FOURIER).isdisjoint(wanted):
        found |= dict(zip(FOURIER, fourier(jets).T, strict=True))
    return found


def _of_subjets(subjets: Floats) -> dict[str, Floats]:
    pairs = subjets + np.roll(subjets, 1, axis=1)
    pair_mass = kinematics(pairs.reshape(-1, 4))["mass"].reshape(-1, 3)
    jet_mass = kinematics(subjets.sum(axis=1))["mass"]
    nearest_w = np.abs(pair_mass - W_MASS / TOP_MASS * jet_mass[:, None]).argmin(axis=1)
    subjet_pt = np.hypot(subjets[..., 1], subjets[..., 2])
    return {
        "m_w": pair_mass[np.arange(len(subjets)), nearest_w],
        "m_min": pair_mass.min(axis=1),
        "z_min": subjet_pt.min(axis=1) / subjet_pt.sum(axis=1),
    }


@kernel
def _pt_dispersion(p4: Floats, offsets: Ints) -> Floats:
    """√(Σ pT²)/Σ pT."""
    dispersion = np.empty(len(offsets) - 1)
    for jet in range(len(dispersion)):
        sum_pt = sum_pt2 = 0.0
        for i in range(offsets[jet], offsets[jet + 1]):
            pt2 = p4[i, 1] ** 2 + p4[i, 2] ** 2
            sum_pt, sum_pt2 = sum_pt + np.sqrt(pt2), sum_pt2 + pt2
        dispersion[jet] = np.sqrt(sum_pt2) / sum_pt
    return dispersion
