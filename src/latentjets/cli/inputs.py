"""What commands do with their inputs before a fit: guard them, and read them as a saved fit did."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from latentjets.errors import InputError, MissingColumn
from latentjets.io.provenance import CUTS, UNKNOWN
from latentjets.io.roles import TRUTH
from latentjets.io.sources import files_of
from latentjets.loading import load_fit
from latentjets.options import finite
from latentjets.physics.observables import OBSERVABLES
from latentjets.results import Fit


def named(inputs: Sequence[str]) -> str:
    """The input, for a message."""
    return inputs[0] if len(inputs) == 1 else f"{inputs[0]} and {len(inputs) - 1} more"


def check_outputs(outputs: Sequence[Path], inputs: Sequence[str], demo: str = "jets") -> None:
    """Fail before the work, and never write over an input."""
    files = [file.path for name in inputs for _, file in files_of(name, demo)]
    for output in outputs:
        folder = next(path for path in output.absolute().parents if path.exists())
        if not folder.is_dir():
            raise InputError(
                f"{folder}: a file is in the way of this folder. Choose another --out."
            )
        if output.exists() and any(output.samefile(file) for file in files):
            raise InputError(
                f"{output}: this is the input, which would be lost. Choose another --out."
            )


def saved_fit(path: Path, kind: type[Fit], other_command: str) -> Any:
    """The fit in a file, if it is of the kind that the command applies."""
    fit = load_fit(path)
    if not isinstance(fit, kind):
        raise InputError(f"{path}: this fit belongs to `latentjets {other_command}`. Use that.")
    return fit


def refuse_conflicts(given: dict[str, Any], saved: dict[str, Any]) -> None:
    """Refuse an option that would change what a saved fit fixes."""
    for name, value in given.items():
        stored = finite(value) if isinstance(value, tuple) else value
        if value is not None and saved.get(name, stored) not in (stored, UNKNOWN):
            raise InputError(
                f"`{name}` is {value}, and the saved fit has {saved[name]}. Leave out the option, "
                "or leave out --fit to fit again."
            )


def read_data_and_simulation(
    read: Callable[..., Any], inputs: list[str], simulation: list[str] | None, given: dict[str, Any]
) -> tuple[Any, Any]:
    """Read both with the same options, but for a weight or a label that only the simulation has."""
    if not simulation:
        return read(inputs, **given), None
    simulated = read(simulation, **given)
    columns = {k: name for k, name in given["columns"].items() if k not in (*TRUTH, "weight")}
    try:
        return read(inputs, **given), simulated
    except MissingColumn:
        return read(inputs, **given | {"columns": columns}), simulated


def read_as_fitted(
    read: Callable[..., Any], given: dict[str, Any], fit: Fit | None
) -> tuple[Any, list[str]]:
    """Read with a saved fit's jets, cuts and observables, where the user names no others."""
    saved = fit.settings.get("reading", {}) if fit else {}
    definition = ("jet_algorithm", "radius")
    refuse_conflicts({name: given.get(name) for name in definition}, saved)
    carried = {k: saved[k] for k in (*definition, *CUTS) if saved.get(k) not in (None, UNKNOWN)}
    options = carried | given
    kept = {
        role: name
        for role, name in saved.get("columns", {}).items()
        if role in OBSERVABLES and role not in given["columns"]
    }
    try:
        return read(**options | {"columns": kept | given["columns"]}), []
    except MissingColumn:
        if not kept:
            raise
    note = f"The fit used the columns {', '.join(kept.values())}; this input's usual ones stand in."
    return read(**options), [note]
