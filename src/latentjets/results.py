"""What every fit shares: it is frozen, says whether to trust it, prints well and saves as JSON."""

import html
import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from latentjets import __version__
from latentjets.io.provenance import check_alike, notes_of
from latentjets.staging import staged

FORMAT_VERSION = 3
# The metadata of a field that `save` leaves out and `load_fit` ignores.
NOT_SAVED = {"saved": False}


def to_json(value: Any) -> bytes:
    """Indented JSON, in which NaN is null."""
    plain = msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
    return msgspec.json.format(plain, indent=1) + b"\n"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result:
    """What a fit found.

    Attributes:
        converged: Whether the optimiser reached an optimum.
        warnings: Every reason for doubt, in plain words. Empty for a healthy fit.
    """

    converged: bool
    warnings: tuple[str, ...] = ()

    def describe(self) -> dict[str, str]:
        """The results and the fit's health, as lines of text."""
        raise NotImplementedError

    def _lines(self) -> list[tuple[str, str]]:
        return [*(("Warning", text) for text in self.warnings), *self.describe().items()]

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {text}" for name, text in self._lines())

    def _repr_html_(self) -> str:
        cell = '<{0} style="text-align: left">{1}</{0}>'
        rows = (
            f"<tr>{cell.format('th', html.escape(name))}{cell.format('td', html.escape(text))}</tr>"
            for name, text in self._lines()
        )
        return f'<table class="dataframe">{"".join(rows)}</table>'


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Fit(Result):
    """A fitted model, which can be saved and applied to other data.

    Attributes:
        settings: The seed and the selection that it was made with.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    KIND: ClassVar[str]

    def is_sound(self) -> bool:
        """Whether its parts fit together, which a damaged file's would not."""
        raise NotImplementedError

    def _check_alike(self, table: Any) -> None:
        check_alike(self.settings.get("reading", {}), notes_of(table)["reading"], "the fitted ones")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as JSON, which `load_fit` reads back exactly."""
        path = Path(path)
        head = {"format_version": FORMAT_VERSION, "package_version": __version__, "kind": self.KIND}
        saved = {f.name: getattr(self, f.name) for f in fields(self) if f.metadata != NOT_SAVED}
        with staged(path.parent) as scratch:
            (scratch / path.name).write_bytes(to_json(head | saved))
