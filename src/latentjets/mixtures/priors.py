"""The tables of priors that ship with the package. `book/studies/priors.py` writes them."""

import csv
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from latentjets.stats.parameters import Prior

TABLE_DIRECTORY = Path(__file__).with_name("prior_tables")
FACTOR_PREFIX = "factor_"


def parse_priors(rows: Iterable[Mapping[str, str]]) -> dict[str, Prior]:
    """The priors in the rows of a table, by term."""
    return {
        row["term"]: Prior(
            float(row["mean"]),
            float(row["width"]),
            row.get("reason", ""),
            float(row["log_width_error"]),
            row["group"],
            {k: float(v) for k, v in row.items() if k.startswith(FACTOR_PREFIX) and float(v)},
        )
        for row in rows
    }


@cache
def _read_table(table: str) -> dict[str, Prior]:
    with (TABLE_DIRECTORY / f"{table}.csv").open(encoding="utf-8") as file:
        return parse_priors(csv.DictReader(file))


def load_priors(table: str, component: str) -> dict[str, Prior]:
    """The priors of one `component` in a `table`, under their names without the component's."""
    priors, prefix = _read_table(table), f"{component}."
    return {name.removeprefix(prefix): p for name, p in priors.items() if name.startswith(prefix)}


def tabulate_priors(priors: Mapping[str, Prior]) -> pd.DataFrame:
    """One row a term, in the layout that `parse_priors` reads."""
    table = pd.DataFrame(priors.values(), pd.Index(priors, name="term"))
    loadings = pd.DataFrame(map(dict, table.pop("loadings")), table.index).fillna(0.0)
    return table[["mean", "width", "log_width_error", "group"]].join(loadings).join(table["reason"])
