"""`calibrate` against the truth, with one shower as data and the other as simulation."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from latentjets import calibrate
from latentjets.mixtures.calibration.cuts import Cut
from latentjets.options import MASSES, WINDOW, with_sidebands

from book.studies.lepton import load_lepton_jets
from book.studies.simulations import add_taggers

EDGES = (400, 480, 600, 1200)
# Each tagger's loose, medium and tight working point.
TAGGERS = {
    "τ3/τ2": ("tau32<0.65", "tau32<0.55", "tau32<0.48"),
    "no masses": ("blind>0.6", "blind>0.75", "blind>0.88"),
    "sculpting": ("sculpting>0.85", "sculpting>0.93", "sculpting>0.96"),
}
# The scale and the resolution of the mass by which the templates may differ from the data.
_SCALE, _SMEARING = 0.03, 0.05


def samples(split: str = "test") -> tuple[pd.DataFrame, pd.DataFrame]:
    """The "data" and the "simulation", with the taggers' scores."""
    data, simulation = (
        load_lepton_jets(s, split).query("pt > 400") for s in ("pileup-shower", "pileup")
    )
    return add_taggers(data), add_taggers(simulation)


def template_fit(
    data: pd.DataFrame, simulation: pd.DataFrame, passing: str, mass: str
) -> tuple[float, float]:
    """The scale factor and its error, from simulated templates with labels, fitted by pyhf.

    Tops, W jets and the rest each have a free size among the passing and among the failing jets.
    """
    import pyhf

    pyhf.set_backend("numpy", "minuit")
    cut, edges = Cut.of(passing), np.linspace(*with_sidebands(WINDOW), 17)
    noise = np.random.default_rng(0).normal(1, _SMEARING, len(simulation))
    kind = np.select([simulation["label"] == 1, simulation["is_w"] == 1], ["top", "w"], "rest")
    masses, channels, tops = simulation[mass].to_numpy(), [], []

    def template(rows: Any, factor: Any = 1.0) -> list[float]:
        return list(np.histogram((masses * factor)[rows], edges)[0] + 0.1)

    def shape(name: str, low: Any, high: Any) -> dict[str, Any]:
        return {"name": name, "type": "histosys", "data": {"lo_data": low, "hi_data": high}}

    for side in (False, True):
        own = []
        for name in ("top", "w", "rest"):
            rows = (cut.passes(simulation[cut.column].to_numpy()) == side) & (kind == name)
            nominal, blurred = template(rows), template(rows, noise)
            sharper = list(np.maximum(2 * np.array(nominal) - blurred, 0.1))
            modifiers = [
                {"name": f"{name}_{side}", "type": "normfactor", "data": None},
                shape("scale", template(rows, 1 - _SCALE), template(rows, 1 + _SCALE)),
                shape("resolution", sharper, blurred),
            ]
            own.append({"name": name, "data": nominal, "modifiers": modifiers})
            tops += [(rows & (WINDOW[0] < masses) & (masses < WINDOW[1])).sum()] * (name == "top")
        channels.append({"name": f"passing_{side}", "samples": own})
    model = pyhf.Model({"channels": channels}, poi_name=None)
    passes = cut.passes(data[cut.column].to_numpy())
    observed = [np.histogram(data[mass][passes == side], edges)[0] for side in (False, True)]
    observed = [*np.concatenate(observed), *model.config.auxdata]
    values, found = pyhf.infer.mle.fit(observed, model, return_result_obj=True)
    places = [model.config.par_slice(f"top_{side}").start for side in (False, True)]
    sizes = values[places]
    efficiency = sizes[1] * tops[1] / (sizes @ tops)
    slopes = efficiency * (1 - efficiency) * np.array([-1, 1]) / sizes
    error = np.sqrt(slopes @ np.array(found.hess_inv)[np.ix_(places, places)] @ slopes)
    simulated = tops[1] / sum(tops)
    return efficiency / simulated, np.hypot(
        error, efficiency * (1 / tops[1] - 1 / sum(tops)) ** 0.5
    ) / simulated


def scale_factors() -> pd.DataFrame:
    """Every working point in every bin: on all test jets, and on each of their two halves."""
    tagger_of = {cut: name for name, cuts in TAGGERS.items() for cut in cuts}
    parts = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}
    both, rows = samples(), []
    for mass, (part, chosen) in product(MASSES, parts.items()):
        data, simulation = (jets[chosen] for jets in both)
        found = calibrate(data, list(tagger_of), pt_bins=EDGES, simulation=simulation, mass=mass)
        for entry in found.results:
            row = {"mass": mass, "part": part, "tagger": tagger_of[entry["passing"]]}
            row |= {k: v for k, v in entry.items() if "interval" not in k} | {"pt": entry["pt"][0]}
            row["true_scale_factor"] = row["true_efficiency"] / row["simulation_true_efficiency"]
            if part == "all":
                data_bin, simulation_bin = (j[j["pt"].between(*entry["pt"])] for j in both)
                fitted = template_fit(data_bin, simulation_bin, entry["passing"], MASSES[mass])
                row["template"], row["template_error"] = fitted
            rows.append(row)
    return pd.DataFrame(rows).drop(columns="withheld")
