"""The exceptions that mean "your input", as opposed to "our bug"."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# A message names a parameter as Python writes it, between backticks: `radius`, or `units="MeV"`.
PARAMETER = re.compile(r"`(\w+)(?:=([^`]*))?`")


class InputError(ValueError):
    """A file, array or option that cannot be used. The message names the cause and the remedy."""

    @property
    def parameters(self) -> list[str]:
        """The parameters or functions that would mend it."""
        return list(dict.fromkeys(name for name, _ in PARAMETER.findall(str(self))))


class MissingColumn(InputError):
    """The input has no column of a name that was asked for."""


class Withheld(InputError):
    """The input is sound, but it cannot settle the answer, so none is given."""


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put the input's name before the message of an error."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from None
