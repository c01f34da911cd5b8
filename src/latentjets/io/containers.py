"""One reader a kind of file, chosen by the file's first bytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from latentjets.errors import InputError, naming
from latentjets.io.chunks import READABLE, Task, head
from latentjets.io.sources import IN_MEMORY, File
from latentjets.options import Reading
from latentjets.physics.particles import Events, Jets

_READERS = {
    b"\x89HDF": "hdf5",
    b"root\0": "root",
    b"PAR1": "parquet",
    b"HepMC::": "hepmc",
    b"\x93NUMPY": "arrays",
    b"PK\x03\x04": "arrays",
}
_STREAMED = ("hepmc", "delimited")
_UNREAD = {
    (b"<LesHouchesEvents",): "a Les Houches (LHE) file, whose partons are not yet showered",
    (b"<",): "XML or HTML",
    (b"{", b"[{", b"[[", b"[\n", b"[\r", b"[ "): "JSON",
    (b"\xff\xfe", b"\xfe\xff"): "UTF-16 text",
    (b"ARROW1", b"FEA1"): "an Arrow (Feather) file",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which is never opened",
    (b"\xd0\xcf\x11\xe0",): "an Excel workbook",
    (
        b"\x1f\x8b",
        b"\x28\xb5\x2f\xfd",
        b"BZh",
        b"\xfd7zXZ",
    ): "compressed under a name that hides it",
}


def tasks(source: Any, reading: Reading, events: bool) -> Iterator[Task]:
    """The chunks of one source. Bare arrays of particles are `events`, or else jets."""
    reader = _reader_for(source) if isinstance(source, File) else "memory"
    # Each reader's library takes a while to load, so only the one that is needed is imported.
    module = import_module(f"latentjets.io.{reader}")
    found: Iterator[Task] = module.tasks(source, reading, Events if events else Jets)
    return found


def _reader_for(file: File) -> str:
    start = head(file.path).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        raise InputError("the file is empty. Write or copy it again.")
    for marks, what in _UNREAD.items():
        if start.startswith(marks):
            raise InputError(f"this format is not read: it is {what}. {READABLE}")
    reader = next((name for mark, name in _READERS.items() if start.startswith(mark)), "delimited")
    if reader not in _STREAMED and file.path.suffix in (".gz", ".zst", ".bz2", ".xz"):
        raise InputError("only text is read while compressed. Decompress it first.")
    return reader


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever goes wrong while reading into one message that names the file."""
    with naming(name):
        try:
            yield
        except InputError, MemoryError, PermissionError:
            raise
        # The readers' libraries report a damaged file with a dozen unrelated exceptions.
        except Exception as error:
            if name == IN_MEMORY:
                raise
            cause = " ".join(str(error).split())[:160] or type(error).__name__
            raise InputError(
                f"cannot be read ({cause}). It may be truncated or damaged; write or copy it again."
            ) from error
