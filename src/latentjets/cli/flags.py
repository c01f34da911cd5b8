"""The options that commands share, and the flags that stand for the library's parameters."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from latentjets.errors import PARAMETER, InputError
from latentjets.options import Reading, check_seed

Range = tuple[float, float] | None
Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Files, folders, or a data set such as demo.")
]
SavedFit = Annotated[Path | None, Option("--fit", help="Apply this fit.json instead of fitting.")]
Folder = Annotated[Path | None, Option(metavar="DIR", help="Write the results and a report here.")]
Seed = Annotated[int, Option(help="Makes the run repeat.")]
Particle = Annotated[str | None, Option(help="top, or w for W and Z jets. [default: top]")]
Mass = Annotated[str | None, Option(help="plain or softdrop. [default: plain]")]
Window = Annotated[
    Range,
    Option(metavar="MIN MAX", help="Jet masses to count, in GeV. [default: 145 205; 65 105 for w]"),
]

_SPELLED = {
    "columns": "--column",
    "window": "--mass-window",
    "fit_mixture": "`latentjets tag`",
    "fit_topics": "`latentjets topics`",
    "calibrate": "`latentjets calibrate`",
    "search": "`latentjets search`",
}
_SAME = {
    *("pt", "max_eta", "leading", "units", "layout", "jet_algorithm", "radius", "keep", "seed"),
    *("model", "particle", "mass", "words", "rho", "sigma", "eta", "themes", "engine", "mjj"),
    *("scheduler", "param", "events", "out", "store", "passing", "pt_bins", "simulation"),
    "discriminant",
}


def in_flags(message: str) -> str:
    """A message of the library's, with `units="MeV"` as --units MeV, and so on."""

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in (*_SAME, *_SPELLED):
            return match[0]
        spelled = _SPELLED.get(name, f"--{name.replace('_', '-')}")
        words = re.sub('[{}"]', "", value or "").replace(": ", "=")
        return f"{spelled} {words}".strip()

    return PARAMETER.sub(flag, message)


def _shared(
    seed: Seed = 0,
    pt: Annotated[Range, Option(metavar="MIN MAX", help="Keep jets with this pT, in GeV.")] = None,
    max_eta: Annotated[float | None, Option(help="Keep jets with a smaller |eta|.")] = None,
    leading: Annotated[int | None, Option(help="Keep each event's N hardest jets.")] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=NAME", help="The column for mass, tau32, label, weight and so on."),
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="NAME", help="Copy this column into the output.")
    ] = None,
    units: Annotated[str | None, Option(help="GeV, MeV or TeV; rad or deg; or MeV,deg.")] = None,
    layout: Annotated[str | None, Option(help="A particle's columns, such as pt,eta,phi.")] = None,
    jet_algorithm: Annotated[
        str | None, Option(help="antikt, ca or kt. [default: antikt; ca for topics]")
    ] = None,
    radius: Annotated[
        float | None, Option(help="Jet radius. [default: 0.8; 1 for search; 1.5 for topics]")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
) -> None:
    """Only its signature is used: the options of every command that reads an input."""


def reads_input(command: Callable[..., None]) -> Callable[..., None]:
    """The command with the shared options, which it gets as `reading`, `seed` and `executor`."""
    shared = inspect.signature(_shared).parameters

    @wraps(command)
    def run(**options: Any) -> None:
        given = {name: value for name in shared if (value := options.pop(name)) is not None}
        seed, scheduler = given.pop("seed"), given.pop("scheduler", None)
        check_seed(seed)
        given["columns"] = {}
        for text in given.pop("column", []):
            role, equals, name = text.partition("=")
            if not equals:
                raise InputError(f"--column is {text!r}. Write it as ROLE=NAME, such as mass=mj.")
            given["columns"][role.strip().lower()] = name.strip()
        Reading(**given)
        from latentjets.parallel import connect

        with connect(scheduler) as executor:
            command(**options, seed=seed, executor=executor, reading=given)

    own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.KEYWORD_ONLY]
    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {}
    return run
