"""`latentjets fetch`."""

from typing import Annotated

import typer


def fetch(
    name: Annotated[str, typer.Argument(help="Such as reference-test or 1largeRjet1lep.")],
) -> None:
    """Download a public data set, check it and cache it."""
    from latentjets.io import datasets

    typer.echo("\n".join(map(str, datasets.fetch(name))))
