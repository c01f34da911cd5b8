"""How a table was made. It travels with the table and into fits; what is lost is "unknown"."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from latentjets.errors import InputError
from latentjets.io.chunks import About
from latentjets.options import Reading

UNKNOWN = "unknown"
DEFINITION = ("jet_algorithm", "radius", "grooming")
CUTS = ("pt", "max_eta", "leading")
NOTES = b"latentjets.notes"
# Where pandas keeps a data frame's `attrs` in a Parquet file.
_ATTRS = b"PANDAS_ATTRS"


def notes_in(schema: pa.Schema) -> dict[str, Any]:
    """The notes that one of our tables was saved with, or none."""
    metadata = schema.metadata or {}
    return dict(json.loads(metadata.get(NOTES) or metadata.get(_ATTRS) or "{}"))


def notes_of(table: pd.DataFrame | pa.Table) -> dict[str, Any]:
    """The `warnings`, the `weight_column` and the `reading` of a table."""
    notes = notes_in(table.schema) if isinstance(table, pa.Table) else getattr(table, "attrs", {})
    lost: dict[str, Any] = {
        "warnings": [],
        "weight_column": None,
        "reading": dict.fromkeys(DEFINITION, UNKNOWN),
    }
    return lost | dict(notes)


def carried(about: About, notes: Mapping[str, Any], reading: Reading) -> About:
    """What is known of a table that was read before, with its notes from then."""
    earlier = notes.get("reading")
    made = dict(earlier) if isinstance(earlier, dict) else {}
    if "mass" in reading.columns:
        made.pop("grooming", None)
    return about._replace(made=made | dict(about.made))


def recorded(
    reading: Reading, stated: Collection[str], made: Mapping[str, Any], applied: Collection[str]
) -> dict[str, Any]:
    """The `reading` of a table's notes.

    Args:
        reading: The options of this reading.
        stated: Those of them that the user gave.
        made: What the source says of itself.
        applied: The options that had an effect, since the source had particles.
    """
    record = reading.stored()
    for name in DEFINITION:
        known = made.get(name, UNKNOWN)
        if name in stated and name not in applied and known not in (UNKNOWN, record[name]):
            raise InputError(
                f"it was made with the {name} {known}, and has no particles to apply "
                f"`{name}={record[name]}` to."
            )
        if name not in (*stated, *applied):
            record[name] = known
    for name in CUTS:
        if given := [cut for cut in (record[name], made.get(name)) if cut is not None]:
            lows_and_highs = zip(*given, strict=True) if name == "pt" else ()
            both = [pick(ends) for pick, ends in zip((max, min), lows_and_highs, strict=False)]
            record[name] = both or min(given)
    return record


def check_alike(first: Mapping[str, Any], second: Mapping[str, Any], whose: str) -> None:
    """Refuse jets that are known to be defined otherwise than the `first` ones."""
    for name in DEFINITION:
        values = [record.get(name, UNKNOWN) for record in (first, second)]
        if UNKNOWN not in values and values[0] != values[1]:
            remedy = "the same mass" if name == "grooming" else f"`{name}={values[0]}`"
            raise InputError(
                f"these jets have the {name} {values[1]}, and {whose} have {values[0]}. Read "
                f"them with {remedy}, or fit them on their own."
            )
