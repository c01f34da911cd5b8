"""`latentjets simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from latentjets.cli.flags import Seed
from latentjets.options import check_seed


def simulate(
    process: Annotated[str, Argument(help="Such as qcd, top, lepton-top or wprime.")],
    events: Annotated[int, Option(help="Collisions to generate, before the selection.")],
    out: Annotated[Path, Option(metavar="F.parquet", help="The file to write.")],
    seed: Seed = 0,
    store: Annotated[
        str | None, Option(help="observables or splittings. [default: the process's own]")
    ] = None,
    constituents: Annotated[
        bool, Option("--constituents", help="Store the jets' particles.")
    ] = False,
) -> None:
    """Make a sample with Pythia 8 and Delphes. Run it again to resume."""
    from latentjets.cli.inputs import check_outputs
    from latentjets.parallel import connect
    from latentjets.simulate import run

    check_seed(seed)
    check_outputs([out], [])
    with connect() as executor:
        kind = "constituents" if constituents else store
        about = run.simulate(process, events, seed, out, executor, kind)
    echo(f"Wrote {out}: {about['stored']:,} rows from {events:,} collisions.")
