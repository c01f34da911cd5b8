"""From what the user named to the files that it stands for, each of them once."""

import filecmp
import glob
import os
from pathlib import Path
from typing import Any, NamedTuple

from latentjets.errors import InputError, naming
from latentjets.io import datasets

IN_MEMORY = "the input"


class File(NamedTuple):
    """A file, and the tree, table or array in it that FILE:NAME asked for."""

    path: Path
    member: str | None = None


def sources(given: Any, demo: str) -> tuple[list[tuple[str, Any]], list[str]]:
    """Each `File` with its name, or the one object in memory; and the names that repeat another."""
    items = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return [(IN_MEMORY, items if isinstance(given, tuple) else given)], []
    if not items:
        raise InputError("There is no input: the list of files is empty.")
    distinct, repeats = [], []
    by_size: dict[tuple[int, str | None], list[Path]] = {}
    for item in map(os.fspath, items):
        for name, file in files_of(item, demo):
            alike = by_size.setdefault((file.path.stat().st_size, file.member), [])
            if any(filecmp.cmp(file.path, other, shallow=False) for other in alike):
                repeats.append(name)
            else:
                alike.append(file.path)
                distinct.append((name, file))
    return distinct, repeats


def files_of(name: str, demo: str) -> list[tuple[str, File]]:
    """The files that a path, a folder, a pattern or a data set stands for, with their names."""
    with naming(name):
        return _files(name, demo)


def _files(name: str, demo: str) -> list[tuple[str, File]]:
    if not Path(name).is_file() and (named := datasets.locate(name, demo)):
        return [(name if len(named) == 1 else f"{name}/{p.name}", File(p)) for p in named]
    before, _, member = name.rpartition(":")
    for pattern, chosen in ((name, None), (before, member.strip("/"))):
        if paths := _paths(pattern):
            suffix = "" if chosen is None else f":{member}"
            return [(path + suffix, File(Path(path).absolute(), chosen)) for path in paths]
    names = ", ".join(["demo", *datasets.DOWNLOADS])
    raise InputError(f"there is no such file. Check the path, or name a data set: {names}.")


def _paths(pattern: str) -> list[str]:
    pattern = os.path.expanduser(pattern)  # noqa: PTH111  (a Path would tidy the user's name)
    if not pattern or Path(pattern).is_file():
        return [pattern] if pattern else []
    if Path(pattern).is_dir():
        return _parquet_files(Path(pattern))
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207  (it may be absolute)
    return [match for match in matches if Path(match).is_file()]


def _parquet_files(folder: Path) -> list[str]:
    """The parts of a table, without the hidden and bookkeeping files that its writer left."""
    parts = [
        str(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.suffix.lower() in (".parquet", ".parq", ".pq")
        and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]
    if not parts:
        raise InputError(f"this folder has no Parquet files. Name its files, as in {folder / '*'}.")
    return parts
