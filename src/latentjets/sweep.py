"""Running a chapter through papermill for several values, and keeping what it records."""

import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from latentjets.errors import InputError
from latentjets.io.datasets import data_folder
from latentjets.staging import staged

_ROWS = "application/vnd.latentjets.rows+json"


def find_book() -> None:
    """In a chapter: let `book.studies` be imported, from wherever the notebook is run."""
    sys.path.append(str(data_folder().parent))


def record(rows: pd.DataFrame) -> None:
    """In a chapter: hand rows to the sweep. A column named as a parameter is checked against it."""
    from IPython.display import publish_display_data

    # No front end shows this type of output, so the page stays clean.
    publish_display_data({_ROWS: json.loads(rows.to_json(orient="records")), "text/plain": ""})


def write_table(rows: pd.DataFrame, path: Path) -> None:
    """Replace a table at once, with the digits that repeat from one machine to the next."""
    with staged(path.parent) as scratch:
        rows.to_csv(scratch / path.name, index=False, float_format="%.5g")


def parse_values(text: str) -> tuple[str, list[Any]]:
    """A parameter's name and values from text such as "p=0.1,0.3"."""
    name, _, values = (part.strip() for part in text.partition("="))
    words = [word.strip() for word in values.split(",")]
    if not all(words):
        raise InputError(f"`param` is {text!r}. Write it as NAME=VALUE,VALUE, such as p=0.1,0.3.")

    def number(word: str) -> Any:
        try:
            return pd.to_numeric(word).item()
        except ValueError, AttributeError:
            return word

    return name, [number(word) for word in words]


def sweep(notebook: Path, parameters: Mapping[str, Sequence[Any]]) -> Path:
    """Run every combination of values, then rewrite and return `tables/NAME.csv` beside it."""
    try:
        import papermill
    except ImportError:
        raise InputError('A sweep needs papermill. Run: pip install ".[book]"') from None
    notebook = notebook.with_suffix(".ipynb")
    try:
        known = papermill.inspect_notebook(notebook)
    except (OSError, ValueError) as error:
        raise InputError(f"{notebook}: cannot be read as a notebook ({error}).") from None
    if unknown := set(parameters) - set(known):
        raise InputError(
            f"{notebook}: it has no parameter {min(unknown)!r}. Its parameters cell has: "
            f"{', '.join(known) or 'nothing'}."
        )
    runs = [dict(zip(parameters, values, strict=True)) for values in product(*parameters.values())]
    table = notebook.parent / "tables" / f"{notebook.stem}.csv"
    write_table(pd.concat([_run(notebook, values) for values in runs]), table)
    return table


def _run(notebook: Path, values: dict[str, Any]) -> pd.DataFrame:
    import papermill
    from traitlets.config import Config

    run = f"{notebook}: the run with {', '.join(f'{k} = {v!r}' for k, v in values.items())}"
    # A socket's path holds about 100 characters, which a long TMPDIR would use up.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        try:
            done = papermill.execute_notebook(
                notebook,
                Path(scratch, notebook.name),
                values,
                progress_bar=False,
                request_save_on_cell_execute=False,
                shutdown_kernel="immediate",
                # Socket files in a private folder, in place of ports that other users can reach.
                config=Config(KernelManager={"transport": "ipc", "ip": f"{scratch}/kernel"}),
            )
        except papermill.PapermillExecutionError as error:
            cause = f"{error.ename}: {error.evalue}".rstrip(". ")
            raise InputError(f"{run} failed ({cause}). The table is unchanged.") from None
        except RuntimeError as error:
            raise InputError(f"{run} failed ({error}). The table is unchanged.") from None
    outputs = (output.get("data", {}) for cell in done.cells for output in cell.get("outputs", []))
    rows = pd.DataFrame(row for data in outputs for row in data.get(_ROWS, []))
    # A lost `parameters` tag, or a value set again later on, would run the default in silence.
    if rows.empty or any(k in rows and (rows[k] != v).any() for k, v in values.items()):
        raise InputError(
            f"{run} did not record a result for those values. The chapter must pass its rows to "
            "latentjets.sweep.record. The table is unchanged."
        )
    return rows.assign(**{name: value for name, value in values.items() if name not in rows})
