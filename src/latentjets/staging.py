"""Writing files so that an interrupted run or a full disk leaves earlier ones whole."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".staging-"


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files then move into `folder`: all of them, or none."""
    folder.mkdir(parents=True, exist_ok=True)
    for other in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(other) as stale:
            if stale:
                shutil.rmtree(other)
    # It takes its name only once it is locked, so that no other run takes it for stale.
    new = Path(tempfile.mkdtemp(dir=folder, prefix=".new-"))
    with _locked(new):
        scratch = new.rename(folder / new.name.replace(".new-", _PREFIX))
        try:
            yield scratch
            _replace_all(sorted(scratch.iterdir()), folder, scratch)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Whether the folder could be locked. The system lifts a lock when its process ends."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked = True
        except OSError:
            locked = False
        yield locked
    finally:
        os.close(handle)


def _replace_all(files: list[Path], folder: Path, scratch: Path) -> None:
    with ExitStack() as undo:
        for file in files:
            target = folder / file.name
            if target.is_dir():
                raise IsADirectoryError(0, "a folder is in the way of this file", str(target))
            # One rename is all or nothing as it is.
            if len(files) > 1 and os.path.lexists(target):
                undo.callback(target.replace(scratch / f"{file.name}.old").replace, target)
            file.replace(target)
            undo.callback(target.unlink)
        undo.pop_all()
