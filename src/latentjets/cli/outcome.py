"""What a command produces, and how it is printed and written."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from typer import echo

from latentjets import __version__, metrics
from latentjets.results import to_json
from latentjets.staging import staged

SUMMARY_VERSION = 1
FILES = ("summary.json", "scores.parquet", "fit.json", "report.html")
IDENTIFIERS = ("file", "event", "jet", "run", "lumi", "event_number")


def write_rows(rows: pd.DataFrame, path: Path) -> None:
    """Write a table as Parquet, in which NaN is null."""
    with staged(path.parent) as scratch:
        rows.to_parquet(scratch / path.name, index=False, use_dictionary=["file"])


def settings_text(settings: dict[str, Any]) -> dict[str, str]:
    """The settings that are in use, as text."""

    def text(value: Any) -> str:
        if isinstance(value, dict):
            return " ".join(f"{role}={name}" for role, name in value.items())
        if isinstance(value, list | tuple):
            return " ".join(map(text, value))
        return f"{value:g}" if isinstance(value, float) else str(value)

    return {k: text(v) for k, v in settings.items() if v not in (None, {}, []) and k != "input"}


def settings_line(settings: dict[str, Any]) -> str:
    """The same on one line."""
    return ", ".join(f"{name} {text}" for name, text in settings_text(settings).items())


def weights_line(column: str | None) -> str:
    """Where the weights came from."""
    return f"from the column {column}" if column else "none; every row counts once"


def counted(what: dict[str, Any]) -> list[str]:
    """A warning for each kind of row that occurs, from masks of such rows."""
    return [f"{np.sum(rows):,} {text}." for text, rows in what.items() if np.any(rows)]


def against_labels(
    labels: Any, scores: Any, weights: Any, cut: float
) -> tuple[dict[str, Any], list[str]]:
    """The summary's entries from truth, if there is any, and warnings."""
    if labels is None:
        return {}, []
    truth = metrics.truth_of(labels)
    if truth is None:
        return {}, ["The label column is not a flag of 0 and 1, so it is not taken for truth."]
    return metrics.against_truth(truth, scores, weights, cut), []


@dataclass(frozen=True)
class Outcome:
    """One run's results.

    Attributes:
        title: The report's heading.
        verdict: What was found, in a plain sentence.
        lines: The results as text, by name.
        summary: The contents of summary.json, with its `settings` and `warnings`.
        figures: Draws the report's figures, by caption.
        table: The report's heading for some rows, and the rows.
        files: What writes each further file, by its name.
        terms: The words that the report must explain.
    """

    title: str
    verdict: str
    lines: dict[str, str]
    summary: dict[str, Any]
    figures: Callable[[], dict[str, Any]]
    table: tuple[str, pd.DataFrame]
    files: dict[str, Callable[[Path], Any]]
    terms: dict[str, str] = field(default_factory=dict)

    @property
    def details(self) -> dict[str, str]:
        """The lines, with those about weights and truth."""
        lines = self.lines | {"Weights": weights_line(self.summary["weight_column"])}
        if "true_qcd_fraction" in self.summary:
            auc = "" if self.summary["auc"] is None else f", AUC {self.summary['auc']:.3f}"
            truth = self.summary["true_qcd_fraction"]
            lines["Labels"] = f"true QCD fraction {truth:.3f}{auc} (not used in the fit)"
        return lines

    def __str__(self) -> str:
        lines = [("Warning", text) for text in self.summary["warnings"]]
        lines += [*self.details.items(), ("Settings", settings_line(self.summary["settings"]))]
        width = max(len(name) for name, _ in lines) + 2
        return "\n".join([self.verdict, "", *(f"{name:<{width}}{text}" for name, text in lines)])

    def report(self, figures: dict[str, Any]) -> str:
        """One self-contained page. Whatever came from the user is escaped."""
        from jinja2 import Environment, PackageLoader

        pages = Environment(loader=PackageLoader("latentjets.cli", "."), autoescape=True)
        return pages.get_template("report.html").render(
            outcome=self,
            settings=settings_text(self.summary["settings"]),
            figures={
                text: base64.b64encode(figure.png()).decode() for text, figure in figures.items()
            },
            version=__version__,
        )

    def finish(self, folder: Path | None) -> None:
        """Print it, and write its files. None replaces an earlier one until all are complete."""
        if folder:
            head = {"format_version": SUMMARY_VERSION, "package_version": __version__}
            with staged(folder) as scratch:
                (scratch / "summary.json").write_bytes(to_json(head | self.summary))
                for name, write in self.files.items():
                    write(scratch / name)
                page = self.report(self.figures())
                (scratch / "report.html").write_text(page, "utf-8", errors="replace")
        echo(f"{self}\nOpen {folder / 'report.html'} for the plots." if folder else self)


def highest(scores: pd.DataFrame, score: str) -> tuple[str, pd.DataFrame]:
    """The report's table of the best rows, with the score in front."""
    best = scores.loc[scores[score].dropna().nlargest(10).index].dropna(axis=1, how="all")
    measured = [name for name in best if name not in (score, *IDENTIFIERS)]
    return "The highest scores", best[
        [score, *measured, *(n for n in IDENTIFIERS[::-1] if n in best)]
    ]


def scored_files(
    scores: pd.DataFrame, fit: Any, fit_file: Path | None, out: Path | None
) -> dict[str, Any]:
    """What writes the scores and the fit. A saved fit that is in place already stays as it is."""
    files = {"scores.parquet": lambda path: write_rows(scores, path), "fit.json": fit.save}
    if out and fit_file and (out / "fit.json").exists() and fit_file.samefile(out / "fit.json"):
        del files["fit.json"]
    return files
