"""Named arrays, as NumPy's files and plain HDF5 hold them."""

import math
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latentjets.errors import InputError
from latentjets.io import building
from latentjets.io.chunks import NUMBERS, Batch, Plan, Task, check_rows, choose
from latentjets.io.layouts import Layout
from latentjets.io.planning import about_of, columns_of, plan_for, roles_for
from latentjets.io.sources import File
from latentjets.options import Reading, parse_layout, parse_units

Shapes = Mapping[str, tuple[int, ...]]


def plan_for_arrays(
    shapes: Shapes, member: str | None, reading: Reading, kind: Any
) -> tuple[Plan, int]:
    """The plan for a known layout or for one padded array of this `kind`, and its rows."""
    shapes = {name: shape for name, shape in shapes.items() if shape}
    deep = [name for name, shape in shapes.items() if len(shape) > 1]
    try:
        if deep and (reading.layout or member):
            plan = _padded_plan(shapes, choose("padded array", deep, member), reading, kind)
        else:
            plan = plan_for(list(shapes), reading)
    except InputError as error:
        if not deep or "known layout" not in str(error):
            raise
        plan = _padded_plan(shapes, deep[0], reading, kind)
    lengths = {shapes[name][0] for name in plan.names}
    if len(lengths) > 1:
        raise InputError(f"the arrays {', '.join(plan.names)} differ in length. Save them again.")
    check_rows(total := lengths.pop())
    width = sum(math.prod(shapes[name][1:]) for name in plan.names)
    if width > NUMBERS:
        raise InputError(f"a row has {width:,} numbers, and the limit is {NUMBERS:,}.")
    return plan._replace(rows=min(plan.rows, NUMBERS // max(width, 1))), total


def _padded_plan(shapes: Shapes, name: str, reading: Reading, kind: Any) -> Plan:
    if reading.layout is None:
        raise InputError(
            f"an array of shape {shapes[name]} does not say what its columns are. Name them "
            "with `layout`, such as E,px,py,pz or pt,eta,phi."
        )
    layout = Layout("A padded array", kind)
    roles = roles_for([other for other in shapes if other != name], reading, layout)
    order, units = parse_layout(reading.layout), parse_units(reading.units)
    build = partial(building.wide, kind, [name], order, roles, units)
    return Plan(columns_of(roles, [name], set(shapes)), NUMBERS, build, about_of(roles, layout))


def tasks(file: File, reading: Reading, kind: Any) -> Iterator[Task]:
    """The chunks of an .npy or .npz file, whose padded rows are of the given `kind`."""
    if not zipfile.is_zipfile(file.path):
        with file.path.open("rb") as stream:
            _check_header(stream)
        yield from _tasks({file.path.stem: file.path}, file.member, reading, kind)
        return
    # An array inside an archive cannot be mapped to memory, and may be too large to load.
    with zipfile.ZipFile(file.path) as archive, tempfile.TemporaryDirectory() as scratch:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        if not names:
            raise InputError("this archive holds no NumPy array. Save a spreadsheet as CSV.")
        files = {name[:-4]: Path(scratch, f"{number}.npy") for number, name in enumerate(names)}
        for name, path in zip(names, files.values(), strict=True):
            with archive.open(name) as packed, path.open("wb") as unpacked:
                _check_header(packed)
                packed.seek(0)
                shutil.copyfileobj(packed, unpacked)
        yield from _tasks(files, file.member, reading, kind)


def _check_header(stream: Any) -> None:
    short = np.lib.format.read_magic(stream) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(stream)
    check_rows(shape[0] if shape else 0)
    if dtype.hasobject:
        raise InputError(
            "it holds pickled Python objects, which are never opened. Save a padded array of "
            "numbers instead."
        )


def _tasks(
    files: dict[str, Path], member: str | None, reading: Reading, kind: Any
) -> Iterator[Task]:
    def columns() -> dict[str, NDArray[Any]]:
        found: dict[str, NDArray[Any]] = {}
        for name, path in files.items():
            array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
            found |= {field: array[field] for field in array.dtype.names or ()} or {name: array}
        return found

    shapes = {name: array.shape for name, array in columns().items()}
    plan, total = plan_for_arrays(shapes, member, reading, kind)
    for start in range(0, total, plan.rows):
        # Mapping afresh lets go of the pages that the last chunk touched.
        mapped = columns()
        batch = Batch({name: mapped[name][start : start + plan.rows].copy() for name in plan.names})
        done = min(1.0, (start + plan.rows) / total)
        yield Task(partial(plan.build, batch), start, done, plan.about)
