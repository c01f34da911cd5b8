"""How a chapter reads its tables, and hands numbers, figures and tables to the page."""

import warnings
from itertools import count
from pathlib import Path
from textwrap import dedent
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown, display, publish_display_data

from latentjets.io.datasets import data_folder
from latentjets.plots import Picture

# Pyro imports a progress bar that asks for widgets, which no chapter shows.
warnings.filterwarnings("ignore", "IProgress not found")

# Each chapter runs in its own process, so these count within a chapter.
_FIGURES, _TABLES = count(1), count(1)


def table_path(name: str) -> Path:
    """Where `make tables` keeps a table."""
    return data_folder().parent / "book" / "tables" / f"{name}.csv"


def table(name: str) -> pd.DataFrame:
    """The committed results of a sweep or a study."""
    return pd.read_csv(table_path(name))


def say(text: str) -> None:
    """Show running text that holds computed numbers. It reads alike in the book and in Jupyter."""
    display(Markdown(dedent(text)))


def draw(figure: Picture, caption: str) -> None:
    """Show a numbered figure, with its caption below it."""
    publish_display_data({"image/png": figure.png()}, {"image/png": {"width": 560}})
    say(f"**Figure {next(_FIGURES)}.** {' '.join(caption.split())}")


def show(rows: pd.DataFrame, caption: str, digits: int = 3) -> None:
    """Show a numbered table with its index, unless that only counts the rows."""
    say(f"**Table {next(_TABLES)}.** {' '.join(caption.split())}")
    flat = rows.reset_index(drop=not any(rows.index.names))

    def text(value: Any) -> Any:
        return f"{value:,.{digits if abs(value) < 100 else 1}f}"

    whole = dict.fromkeys(flat.select_dtypes("integer"), "{:,}".format)
    whole |= {name: "{:g}".format for name in ("p", "True p") if name in flat}
    page = flat.to_html(index=False, border=0, na_rep="", float_format=text, formatters=whole)
    display(HTML(page))


def spread(rows: pd.DataFrame, by: str | list[str], names: dict[str, str]) -> pd.DataFrame:
    """Some columns' mean and standard deviation in each group, as text under new names."""

    def text(values: pd.Series) -> str:
        size = abs(values.mean())
        digits = 3 if size < 2 else 1 if size < 1_000 else 0
        return f"{values.mean():,.{digits}f} ±\u00a0{values.std():,.{digits}f}"

    return rows.groupby(by, sort=False)[list(names)].agg(text).rename(columns=names)
