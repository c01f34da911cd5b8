"""Tables as text, the way that people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from latentjets.errors import InputError
from latentjets.io import roles
from latentjets.io.chunks import READABLE, Batch, Chunk, Task, from_arrow, head, open_stream
from latentjets.io.planning import plan_for
from latentjets.io.sources import File
from latentjets.options import Reading

_DELIMITERS = ",;\t| "
_LINES_ABOVE = 200
_BLOCK = 2**22
_NOT_UTF8 = "its text is not in the UTF-8 encoding; it may be Latin-1. Save it again as UTF-8."
_SPREADSHEET_ERRORS = ["#n/a", "#div/0!", "#num!", "#value!", "#ref!"]
_NUMBER = re.compile(r"[-+−]?[\d.,]+(e.\d*)?", re.IGNORECASE)
_COMMENT = r"^\s*(#|//|%)"
_EMPTY = pa.array(["", "-", "na", "n/a", "nan", "null", "none", *_SPREADSHEET_ERRORS])


def tasks(file: File, reading: Reading, kind: Any) -> Iterator[Task]:
    """The chunks of a table whose header may stand below a title, and above a row of units."""
    lines = re.split(r"\r\n|\r|\n", head(file.path).decode("utf-8-sig", errors="replace"))
    number, delimiter, names = _header(lines[:_LINES_ABOVE], reading)
    rows = [_cells(line, delimiter) for line in lines[number + 1 : number + _LINES_ABOVE]]
    if rows and _are_units(rows[0]) and len(rows[0]) == len(names):
        names = [
            f"{name} {unit}" if roles.unit_of(f" {unit}") else name
            for name, unit in zip(names, rows[0], strict=True)
        ]
        number += 1
    plan = plan_for(names, reading)
    places = {name: names.index(name) for name in plan.names}
    decimal_comma = _has_decimal_commas([r[i] for r in rows for i in places.values() if i < len(r)])
    with open_stream(file.path) as stream:
        start = 0
        try:
            for count, block in enumerate(_blocks(stream, number + 1, delimiter, len(names)), 1):
                filled = np.any([pc.binary_length(c).to_numpy() for c in block], axis=0)
                filled &= ~_commented(block[0])
                text = {name: block[i].filter(filled) for name, i in places.items()}
                done = min(count * _BLOCK / file.path.stat().st_size, 1.0)
                yield Task(
                    partial(_build, plan.build, text, decimal_comma, start), start, done, plan.about
                )
                start += int(filled.sum())
        except pa.ArrowInvalid as error:
            if "Empty CSV" not in str(error):
                raise InputError(
                    f"a row does not match the header ({str(error)[:160]}). The file may be "
                    "truncated, or have unquoted decimal commas; mend or remove that row."
                ) from None


def _are_units(cells: list[str]) -> bool:
    numbers = any(re.match(r"[-+−]?[.,]?\d[\d.,]", cell) for cell in cells)
    marks = all(re.fullmatch(r"[-–—]+|[\[(].*[\])]", cell) for cell in cells)
    return not numbers and bool(cells) and (marks or any(roles.unit_of(f" {c}") for c in cells))


def _commented(first_cells: pa.Array) -> Any:
    marked = pc.match_substring_regex(first_cells, _COMMENT)
    error = pc.match_substring_regex(first_cells, f"(?i)^({'|'.join(_SPREADSHEET_ERRORS)})$")
    return pc.and_not(marked, error).to_numpy(zero_copy_only=False)


def _text(cells: pa.Array) -> pa.Array:
    try:
        return cells.cast(pa.string())
    except pa.ArrowInvalid:
        raise InputError(_NOT_UTF8) from None


def _blocks(stream: IO[bytes], skip: int, delimiter: str, width: int) -> Iterator[list[pa.Array]]:
    """The cells of each column, as bytes, some rows at a time."""

    def uneven(row: Any) -> str:
        blank = not row.text.strip(f" \t\x1a{delimiter}") or re.match(_COMMENT, row.text)
        return "skip" if blank else "error"

    # Arrow cannot take a run of spaces for one delimiter, so those lines are split afterwards.
    spaced = delimiter == " "
    names = [str(i) for i in range(1 if spaced else width)]
    for block in pyarrow.csv.open_csv(
        stream,
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=_BLOCK, skip_rows=skip, column_names=names
        ),
        pyarrow.csv.ParseOptions(
            delimiter="\x1f" if spaced else delimiter, invalid_row_handler=uneven
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
    ):
        if not spaced:
            yield block.columns
            continue
        lines = pc.ascii_trim_whitespace(_text(block[0].filter(~_commented(block[0]))))
        cells = pc.ascii_split_whitespace(lines.filter(pc.match_substring_regex(lines, ".")))
        if other := set(pc.list_value_length(cells).unique().to_pylist()) - {width}:
            raise pa.ArrowInvalid(f"it has {other.pop()} cells, and there are {width} names")
        yield [pc.list_element(cells, i) for i in range(width)]


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.lstrip("# ") if line.startswith("#") else line
    cells = line.split() if delimiter == " " else next(csv.reader([line], delimiter=delimiter))
    return [cell.strip() for cell in cells]


def _header(lines: list[str], reading: Reading) -> tuple[int, str, list[str]]:
    """The line that names most of the columns that we use, or else the first wide one."""
    found = []
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = _cells(line, delimiter)
            if len(names) > 1:
                known = roles.is_header(names, reading.columns)
                # A title is full of spaces, so they separate columns only if nothing else does.
                rank = (known > 0 and delimiter != " ", known, known and number, delimiter != " ")
                found.append(((*rank, -number, len(names)), number, delimiter, names))
    if not found or any("\0" in line for line in lines):
        raise InputError(f"this format is not read. {READABLE}")
    (_, known, *_), number, delimiter, names = max(found)
    if "\ufffd" in lines[number]:
        raise InputError(_NOT_UTF8)
    below = [_cells(line, delimiter) for line in lines[number + 1 :] if line.strip(" \t,;|")]
    rows = [row for row in below if any(map(_NUMBER.fullmatch, row))]
    if not known or delimiter == " ":
        rows = [row for row in rows if len(row) == len(names)]
    if len(rows) < max(len(below) / 4, not known):
        raise InputError(f"this format is not read: it is text, but no table. {READABLE}")
    return number, delimiter, names


def _has_decimal_commas(cells: list[str]) -> bool:
    numbers = filter(_NUMBER.fullmatch, cells)
    # "1,234" alone could be a thousand; "0,234" and "1,23" could not.
    return any(re.search(r"^\D?0,|,(\d{1,2}|\d{4,})(\D|$)", number) for number in numbers)


def _build(
    build: Callable[[Batch], Chunk], text: dict[str, pa.Array], decimal_comma: bool, start: int
) -> Chunk:
    return build(Batch({k: _numbers(k, cells, decimal_comma, start) for k, cells in text.items()}))


def _numbers(name: str, cells: pa.Array, decimal_comma: bool, start: int) -> Any:
    """The cells as numbers if all of them are, and as text otherwise."""
    text = pc.utf8_trim_whitespace(_text(cells))
    plain = pc.replace_substring(pc.ascii_lower(text), "−", "-")
    plain = pc.if_else(pc.is_in(plain, _EMPTY), None, plain)
    if decimal_comma:
        # Here a point could only group thousands, which we do not guess: make it fail.
        plain = pc.replace_substring(pc.replace_substring(plain, ".", "?"), ",", ".")
    for kind in (pa.int64(), pa.uint64(), pa.float64(), pa.bool_()):
        try:
            return from_arrow(plain.cast(kind))
        except pa.ArrowInvalid:
            continue
    number = pc.match_substring_regex(plain, r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$|inf")
    if pc.any(number).as_py():
        row = pc.index(number, False).as_py()
        raise InputError(
            f"the column {name!r} has {text[row].as_py()[:40]!r} in data row {start + row + 1}. "
            "Write plain numbers with one kind of decimal mark, or leave the cell empty."
        )
    return text.to_numpy(zero_copy_only=False)
