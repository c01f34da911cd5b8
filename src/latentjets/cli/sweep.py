"""`latentjets sweep`."""

from pathlib import Path
from typing import Annotated

import typer


def sweep(
    notebook: Annotated[Path, typer.Argument(help="A chapter's .ipynb file.")],
    param: Annotated[
        list[str], typer.Option(metavar="NAME=A,B,C", help="A parameter and its values.")
    ],
) -> None:
    """Run a chapter for each value, and rewrite its table."""
    from latentjets import sweep as sweeping

    typer.echo(f"Wrote {sweeping.sweep(notebook, dict(map(sweeping.parse_values, param)))}.")
