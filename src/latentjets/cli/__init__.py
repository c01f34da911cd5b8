"""The command line. It imports the heavy libraries only once a command needs them."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import typer

from latentjets import __version__
from latentjets.cli import calibrate, fetch, observables, search, simulate, sweep, tag, topics
from latentjets.cli.flags import in_flags, reads_input
from latentjets.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    tag.tag,
    calibrate.calibrate,
    search.search,
    topics.topics,
    observables.observables,
):
    app.command()(reads_input(command))
for plain_command in (sweep.sweep, simulate.simulate, fetch.fetch):
    app.command()(plain_command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"latentjets {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find top jets, count them and uncover rare patterns, with no labels or templates."""


def main() -> None:
    """Run a command. Whatever the user can mend ends in one message and no traceback."""
    # A batch system stops a job this way; leaving by an exception removes the staged files.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Most objects here are the libraries' own and live to the end. Searching them for garbage,
    # while they load and again at exit, would take a fifth of a short run.
    gc.set_threshold(20_000, 5, 1_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="latentjets")
    except InputError as error:
        sys.exit(f"Error: {in_flags(str(error))}")
    except MemoryError:
        sys.exit("Error: out of memory. Give fewer files at a time; earlier results are unchanged.")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(
            f"Error: {place}{error.strerror or error}. Check the permissions and the free space; "
            "earlier results are unchanged."
        )
