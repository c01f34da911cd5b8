"""Reading a saved fit back."""

import os
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from latentjets.errors import InputError
from latentjets.results import FORMAT_VERSION, NOT_SAVED

_HOMES = {
    "joint": ("mixtures.joint", "JointFit"),
    "paper": ("mixtures.paper", "PaperFit"),
    "shared theme": ("topics.shared_theme", "SharedThemeFit"),
    "lda": ("topics.lda", "LdaFit"),
}


def _from_version_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 2 names each topic model and each kind of jet, and its bins have a pT."""
    if saved["kind"] == "topics":
        return saved | {"kind": "shared theme" if saved["engine"] == "pairs" else "lda"}
    if saved["kind"] != "joint":
        return saved
    old = saved["histogram"]
    histogram = old | {name: [old[name]] for name in ("counts", "variances")}
    histogram |= {"pt_edges": [], "pts": [], "taus": []}
    spectra = dict(zip(("continuum", "top"), saved["components"], strict=True))
    return saved | {"histogram": histogram, "spectra": spectra}


def _from_version_2(saved: dict[str, Any]) -> dict[str, Any]:
    """Version 3 names the fraction's particle, and records a user's components."""
    if saved["kind"] != "joint":
        return saved
    from latentjets.mixtures.histogram import approximate_tau_coordinate

    particle, histogram = saved.get("particle", "top"), saved["histogram"]
    taus = approximate_tau_coordinate(np.array(histogram["taus"], dtype=np.float64)).tolist()
    saved = saved | {
        "fraction": saved["fraction"] | {"particle": particle},
        "histogram": histogram | {"taus": taus},
    }
    # Version 2 kept a user's further components only as their spectra.
    further = set(saved["spectra"]) - {"continuum", "top", "partly_merged", "w"}
    components = [{"name": name, "is_custom": True} for name in sorted(further)]
    return saved | {"stored_model": {"components": components or None}}


_MIGRATIONS = (_from_version_1, _from_version_2)


def _array(kind: type, values: Any) -> Any:
    array = np.array(values, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError("an array holds something that is not a number")
    return array


def load_fit(path: str | os.PathLike[str]) -> Any:
    """The `MixtureFit` or `TopicFit` in a `fit.json`. It scores exactly as it did when saved."""
    remedy = "Give the fit.json that `tag` or `topics` wrote."
    try:
        saved = msgspec.json.decode(Path(path).read_bytes(), type=dict)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {remedy}") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: this is not a saved fit ({error}). {remedy}") from None
    version = saved.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{path}: a newer latentjets wrote it. Upgrade the package.")
    if version not in range(1, FORMAT_VERSION + 1) or str(saved.get("kind")) not in (
        *_HOMES,
        "topics",
    ):
        raise InputError(f"{path}: this is not a saved fit. {remedy}")
    try:
        for migrate in _MIGRATIONS[saved["format_version"] - 1 :]:
            saved = migrate(saved)
        module, name = _HOMES[saved["kind"]]
        kind = getattr(import_module(f"latentjets.{module}"), name)
        unsaved = {field.name for field in fields(kind) if field.metadata == NOT_SAVED}
        fit = msgspec.convert({k: saved[k] for k in saved.keys() - unsaved}, kind, dec_hook=_array)
        if not fit.is_sound():
            raise ValueError("its arrays do not have the shapes or the values that its model needs")
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the saved fit is damaged ({error}). Fit again.") from None
    return fit
