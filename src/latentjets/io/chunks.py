"""What every reader hands on: tasks, each of which reads one chunk when and where it is run."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from latentjets.errors import InputError
from latentjets.physics.particles import Events, Jets

# A data frame holds ready observables of jets; an Arrow table, the splittings of events.
type Chunk = Jets | Events | pd.DataFrame | pa.Table
# A chunk of padded arrays has about this many numbers.
NUMBERS = 2_000_000
MOST_ROWS = 100_000_000
READABLE = (
    "latentjets reads HDF5, ROOT, Parquet, NumPy, HepMC, and tables saved as UTF-8 text with a "
    "header."
)


class About(NamedTuple):
    """What a reader knows of a whole source.

    Attributes:
        weight_column: Where the weights come from, if there are any.
        made: How its jets were made, as far as the source says.
        remark: Something that the user should know.
    """

    weight_column: str | None = None
    made: Mapping[str, Any] = {}
    remark: str | None = None


class Task(NamedTuple):
    """`read()` gives the chunk whose first row is `start`; `done` is the share of the file read."""

    read: Callable[[], Chunk]
    start: int
    done: float
    about: About


def split_index(name: str) -> tuple[str, int | None]:
    """The array and the place along its last axis that a name such as "PFCands[3]" stands for."""
    match = re.fullmatch(r"(.+)\[(\d+)\]", name)
    return (match[1], int(match[2])) if match else (name, None)


class Batch(dict[str, Any]):
    """Some rows of a file, as an array for each named column."""

    def __missing__(self, name: str) -> Any:
        array, index = split_index(name)
        if index is None:
            raise KeyError(name)
        return self[array][..., index]

    def matrix(self, names: list[str]) -> NDArray[Any]:
        """The named columns side by side."""
        return np.stack([self[name] for name in names], axis=1)


class Plan(NamedTuple):
    """Which columns to read, how many rows at a time, and what to make of them."""

    names: list[str]
    rows: int
    build: Callable[[Batch], Chunk]
    about: About


def check_rows(total: int) -> None:
    """Refuse a source that declares too many rows, before any is read."""
    if total > MOST_ROWS:
        raise InputError(
            f"it has {total:,} rows, and the limit is {MOST_ROWS:,}. Select fewer jets first."
        )


def ranges(plan: Plan, total: int, read: Callable[[int, int], Batch]) -> Iterator[Task]:
    """Tasks for a file that can be read from any row, so that workers do the reading."""
    check_rows(total)
    for start in range(0, total, plan.rows):
        stop = min(start + plan.rows, total)
        job = partial(_read_and_build, plan.build, read, start, stop)
        yield Task(job, start, stop / total, plan.about)


def _read_and_build(
    build: Callable[[Batch], Chunk], read: Callable[[int, int], Batch], start: int, stop: int
) -> Chunk:
    return build(read(start, stop))


def from_arrow(column: pa.Array) -> Any:
    """A flat column for NumPy. Whole numbers with gaps are masked, as floats would round them."""
    if column.null_count and pa.types.is_integer(column.type):
        gaps = column.is_null().to_numpy(zero_copy_only=False)
        return np.ma.masked_array(column.fill_null(0).to_numpy(), gaps)
    return column.to_numpy(zero_copy_only=False)


def choose(what: str, found: list[str], member: str | None) -> str:
    """The one tree, key or array in a file, or the one that FILE:NAME asks for."""
    matching = [name for name in found if member in (None, name)]
    if not found:
        raise InputError(f"it holds no {what}. The manual lists the layouts that can be read.")
    if len(matching) != 1:
        raise InputError(f"choose a {what} by writing FILE:NAME. It has: {', '.join(found)}.")
    return matching[0]


def open_stream(path: Path) -> IO[bytes]:
    """A file's bytes, decompressed if its name says so."""
    stream: IO[bytes] = fsspec.filesystem("file").open(str(path), "rb", compression="infer")
    return stream


def head(path: Path) -> bytes:
    """The start of a file: enough for any header."""
    with open_stream(path) as stream:
        return stream.read(2**19)
