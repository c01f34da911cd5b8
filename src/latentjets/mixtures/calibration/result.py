"""What `calibrate` returns, and its file in the conventions of correctionlib."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from latentjets import __version__
from latentjets.errors import InputError
from latentjets.mixtures.calibration.efficiency import EVERY_PT, Split, Uncut
from latentjets.results import Result, to_json
from latentjets.staging import staged

QUANTITIES = {"efficiency": "efficiency", "mistag": "mistag rate", "scale_factor": "scale factor"}
_SYSTEMATICS = {"nom": 0, "up": 1, "down": -1}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Calibration(Result):
    """The efficiencies of some cuts, for jets in the mass window.

    Attributes:
        results: An entry for each cut and bin of pT, as in `summary.json`.
        uncut: The data before the cuts.
        splits: For each cut, the data's failing and passing jets with their fit.
    """

    results: list[dict[str, Any]]
    uncut: Uncut
    splits: dict[str, Split]

    def table(self) -> pd.DataFrame:
        """The `results`, one a row."""
        return pd.DataFrame(self.results)

    def describe(self) -> dict[str, str]:
        """The results, as lines of text."""
        lines = {}
        for entry in self.results:
            parts = [
                f"{name} {entry[key]:.3f} ± {entry[f'{key}_error']:.3f}"
                for key, name in QUANTITIES.items()
                if entry.get(key) is not None
            ]
            where = f"{entry['passing']}, {pt_text(entry['pt'])}"
            lines[where] = ", ".join(parts) or "not measured"
        return lines

    def save_correction(self, path: str | os.PathLike[str]) -> None:
        """Write the scale factors for correctionlib, with each cut as a working point."""
        if "scale_factor" not in self.results[0]:
            raise InputError("There are no scale factors without a `simulation`.")
        points = {text: [e for e in self.results if e["passing"] == text] for text in self.splits}
        by_point = {
            text: _category("systematic", {k: _by_pt(own, n) for k, n in _SYSTEMATICS.items()})
            for text, own in points.items()
        }
        inputs = {
            "eta": ("real", "The jet's pseudorapidity, on which nothing depends"),
            "pt": ("real", "The jet's pT in GeV. It is an error outside the measured bins"),
            "systematic": ("string", "nom, or up or down by one standard deviation"),
            "workingpoint": ("string", "The cut, as it was given"),
        }
        model = self.uncut.model
        correction = {
            "name": f"{model.particle}_tagging",
            "description": "Efficiency in data over that in simulation, for jets of "
            f"{model.window[0]:g} to {model.window[1]:g} GeV. latentjets {__version__}",
            "version": 1,
            "inputs": [{"name": k, "type": t, "description": d} for k, (t, d) in inputs.items()],
            "output": {"name": "weight", "type": "real"},
            "data": _category("workingpoint", by_point),
        }
        path = Path(path)
        with staged(path.parent) as scratch:
            (scratch / path.name).write_bytes(
                to_json({"schema_version": 2, "corrections": [correction]})
            )


def pt_text(edges: tuple[float, float]) -> str:
    """A bin of pT, in words."""
    if edges[1] == EVERY_PT[1]:
        return f"pT above {edges[0]:g} GeV" if edges[0] else "all pT"
    return f"pT {edges[0]:g} to {edges[1]:g} GeV"


def _category(name: str, content: dict[str, Any]) -> dict[str, Any]:
    items = [{"key": key, "value": value} for key, value in content.items()]
    return {"nodetype": "category", "input": name, "content": items}


def _by_pt(entries: list[dict[str, Any]], shift: int) -> dict[str, Any]:
    # A category without keys cannot be evaluated, so a bin that was not measured has no value.
    content = [
        _category("systematic", {})
        if entry["scale_factor"] is None
        else max(entry["scale_factor"] + shift * entry["scale_factor_error"], 0.0)
        for entry in entries
    ]
    edges = [entries[0]["pt"][0], *(entry["pt"][1] for entry in entries)]
    return {
        "nodetype": "binning",
        "input": "pt",
        "edges": edges,
        "content": content,
        "flow": "error",
    }
