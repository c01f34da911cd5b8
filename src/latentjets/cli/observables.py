"""`latentjets observables`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from latentjets.cli.flags import Inputs
from latentjets.errors import InputError


def observables(
    inputs: Inputs,
    out: Annotated[Path, Option(metavar="F.parquet", help="The table to write.")],
    *,
    seed: int,
    executor: Any,
    reading: dict[str, Any],
) -> None:
    """Write each jet's kinematics, soft-drop mass, N-subjettiness and Fourier coefficients."""
    from latentjets.cli.inputs import check_outputs, named
    from latentjets.cli.outcome import counted, settings_line, weights_line, write_rows
    from latentjets.io.jets import read_jets

    if out.suffix.lower() not in (".parquet", ".pq") or out.is_dir():
        raise InputError(f"{out}: the table is one Parquet file. Give --out a name like F.parquet.")
    check_outputs([out], inputs)
    jets = read_jets(inputs, executor=executor, **reading)
    selected, notes = jets["selected"], jets.attrs
    if not selected.any():
        raise InputError(
            f"{named(inputs)}: none of its {len(jets):,} jets passes the selection. Check --pt, "
            "--max-eta and --units; in events, jets are found above 200 GeV unless --pt is lower."
        )
    write_rows(jets, out)
    undefined = {
        f"jets have no {name}, which is null there": selected & jets[name].isna()
        for name in ("mass", "tau32", "a3")
    }
    echo(f"Wrote {out}: {len(jets):,} jets, {selected.sum():,} selected.")
    echo(f"Weights: {weights_line(notes['weight_column'])}")
    echo(f"Settings: {settings_line(notes['reading'])}")
    for text in (*notes["warnings"], *counted(undefined)):
        echo(f"Warning: {text}")
