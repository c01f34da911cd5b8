"""HDF5: plain arrays, or a data frame in pandas' fixed or table format. Nothing is unpickled."""

import pickletools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401  (registers the blosc filters)
import numpy as np
from numpy.typing import NDArray

from latentjets.io.arrays import plan_for_arrays
from latentjets.io.chunks import Batch, Task, choose, ranges
from latentjets.io.planning import plan_for
from latentjets.io.sources import File
from latentjets.options import Reading

# For each column of a data frame: the block that holds it, and its place there.
Places = dict[str, tuple[str, int]]
_NAME_OPCODES = ("UNICODE", "STRING", "INT", "INT1", "INT2", "LONG", "UNICODE8")


def tasks(file: File, reading: Reading, kind: Any) -> Iterator[Task]:
    """The chunks of the file's one data frame, or of its arrays."""
    with h5py.File(file.path, "r") as opened:
        keys: list[str] = []
        opened.visit(keys.append)
        if frames := [key for key in keys if _text(opened[key], "pandas_type").startswith("frame")]:
            key = choose("data frame written by pandas", frames, file.member)
            places, total = (_table if "table" in opened[key] else _fixed)(opened[key])
            plan = plan_for(list(places), reading)
            read = partial(_read_frame, file.path, key, {n: places[n] for n in plan.names})
        else:
            arrays, member = _arrays(opened, keys, file.member)
            shapes = {name: _shape(opened[key], field) for name, (key, field) in arrays.items()}
            plan, total = plan_for_arrays(shapes, member, reading, kind)
            read = partial(_read_arrays, file.path, {name: arrays[name] for name in plan.names})
    yield from ranges(plan, total, read)


def _text(node: Any, attribute: str) -> str:
    value = node.attrs.get(attribute, b"")
    return value if isinstance(value, str) else bytes(value).decode()


def _rows(dataset: h5py.Dataset, start: int, stop: int) -> NDArray[Any]:
    """Rows in the file's own type, since h5py cannot convert the bit field that holds a bool."""
    if dataset.dtype.hasobject:
        return np.asarray(dataset[start:stop])
    shape, space = (stop - start, *dataset.shape[1:]), dataset.id.get_space()
    space.select_hyperslab((start, *[0] * (len(shape) - 1)), shape)
    rows = np.empty(shape, dataset.dtype)
    dataset.id.read(h5py.h5s.create_simple(shape), space, rows, dataset.id.get_type())
    return rows


def _arrays(
    file: h5py.File, keys: list[str], member: str | None
) -> tuple[dict[str, tuple[str, str | None]], str | None]:
    """The data set and the field of each column, and `member` unless it chose a group or table."""
    keys = [key for key in keys if isinstance(file[key], h5py.Dataset)]
    if member in keys and file[member].dtype.names:
        keys, member = [member], None
    elif inside := [key for key in keys if key.startswith(f"{member}/")]:
        keys, member = inside, None
    paths = {
        (key, field): f"{key}/{field}" if field else key
        for key in keys
        for field in file[key].dtype.names or (None,)
    }
    # A column goes by its own name, unless another group has one like it.
    leaves = [path.rpartition("/")[2] for path in paths.values()]
    named = zip(paths.items(), leaves, strict=True)
    return {leaf if leaves.count(leaf) == 1 else path: at for (at, path), leaf in named}, member


def _shape(dataset: h5py.Dataset, field: str | None) -> tuple[int, ...]:
    return (*(dataset.shape or ()), *(dataset.dtype[field].shape if field else ()))


def _read_arrays(
    path: Path, arrays: dict[str, tuple[str, str | None]], start: int, stop: int
) -> Batch:
    with h5py.File(path, "r") as file:
        rows = {key: _rows(file[key], start, stop) for key, _ in set(arrays.values())}
    batch = Batch(
        {n: rows[key][field] if field else rows[key] for n, (key, field) in arrays.items()}
    )
    for name, values in batch.items():
        if values.dtype == object and isinstance(values[0], np.ndarray):
            import awkward as ak

            batch[name] = ak.unflatten(np.concatenate(values), list(map(len, values)))
    return batch


def _fixed(group: h5py.Group) -> tuple[Places, int]:
    places, total = {}, 0
    for number in range(group.attrs["nblocks"]):
        values = group[f"block{number}_values"]
        # Blocks of Python objects are pickles; empty blocks are placeholders with a "shape".
        if values.ndim == 2 and values.dtype.kind in "fiub":
            total = 0 if "shape" in values.attrs else len(values)
            for i, name in enumerate(group[f"block{number}_items"][:]):
                text = name.decode() if isinstance(name, bytes) else str(name)
                places[text] = (f"block{number}_values", i)
    return places, total


def _table(group: h5py.Group) -> tuple[Places, int]:
    table = group["table"]
    places: Places = {}
    for block in table.dtype.names[1:]:
        # The names exist only as a pickled list. Listing its opcodes runs none of them.
        opcodes = pickletools.genops(bytes(table.attrs[f"{block}_kind"]))
        names = [str(value) for code, value, _ in opcodes if code.name.endswith(_NAME_OPCODES)]
        if len(names) != np.prod(table.dtype[block].shape):
            raise ValueError("its column names are not plain text or numbers")
        places |= {name: (block, i) for i, name in enumerate(names)}
    return places, len(table)


class _Blocks(Batch):
    """Columns that are views of pandas' two-dimensional blocks."""

    def __init__(self, blocks: dict[str, NDArray[Any]], places: Places) -> None:
        self.blocks, self.places = blocks, places

    def __missing__(self, name: str) -> Any:
        block, place = self.places[name]
        return self.blocks[block][:, place]

    def matrix(self, names: list[str]) -> NDArray[Any]:
        block, first = self.places[names[0]]
        if [self.places[name] for name in names] != [(block, first + i) for i in range(len(names))]:
            return super().matrix(names)
        return self.blocks[block][:, first : first + len(names)]


def _read_frame(path: Path, key: str, places: Places, start: int, stop: int) -> Batch:
    blocks = {}
    with h5py.File(path, "r") as file:
        group = file[key]
        rows = _rows(group["table"], start, stop) if "table" in group else None
        for name in {block for block, _ in places.values()}:
            block = _rows(group[name], start, stop) if rows is None else rows[name]
            if categories := group.get(f"meta/{name}/meta/table"):
                known = _rows(categories, 0, len(categories))["values"]
                known = known.astype(str) if known.dtype.kind == "S" else known
                # The code -1 stands for a missing value.
                block = np.append(known.astype(object), np.nan)[block]
            blocks[name] = block.reshape(stop - start, -1)
    return _Blocks(blocks, places)
