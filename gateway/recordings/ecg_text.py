"""Text files of numbers: one a line, or a named column of a table."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO, StringIO, TextIOWrapper
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Array

_STARTS_WITH_NUMBER = re.compile(r'[\s"]*([-+\u2212]?[.,]?\d|nan\b)', re.IGNORECASE)
# A spreadsheet's #N/A or #DIV/0! is no comment.
_BLANK_OR_COMMENT = re.compile(r"\s*($|#(?!N/A|[A-Z/0]+[!?]))")
_CHUNK_BYTES = 1 << 20


class _Column(NamedTuple):
    separator: str = "\t"
    place: int = 0
    of: int = 1


def read_numbers(path: Path, name: str, most_bytes: int, most_lines: float = inf) -> Array:
    """Of several columns, the one whose heading starts with `name` is read. An empty cell is NaN."""
    with path.open("rb") as file:
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise VitalgateError(f"{path} is over {most_bytes // 10**6} MB; split it into shorter recordings")
    if data.count(b"\n") > most_lines:
        raise VitalgateError(f"{path} has over {most_lines:,.0f} lines; split it into shorter recordings")
    try:
        numbers = np.concatenate([np.empty(0), *_chunks(TextIOWrapper(BytesIO(data), "utf-8-sig"), name)])
    except (UnicodeDecodeError, csv.Error):
        raise VitalgateError(
            f"{path} is not UTF-8 text of short lines; save it with one number a line, "
            "or put a WFDB record's .hea file beside it"
        ) from None
    except ValueError as error:
        raise VitalgateError(f"{path}, {error}") from None
    if not np.isfinite(numbers).any():
        raise VitalgateError(f"{path} holds no numbers; give a file with one number a line")
    return numbers


def _chunks(text: TextIOWrapper, name: str) -> Iterator[Array]:
    number, first = next(((number, line) for number, line in enumerate(text, 1) if _says(line)), (0, ""))
    if _STARTS_WITH_NUMBER.match(first):
        column, lines = _Column(), first
    else:
        column, lines, number = _find_column(first, name, number), "", number + 1
    while lines := lines + text.read(_CHUNK_BYTES) + text.readline():
        yield _parse(lines, number, column)
        number, lines = number + lines.count("\n"), ""


def _says(line: str) -> bool:
    return not _BLANK_OR_COMMENT.match(line)


def _find_column(heading: str, name: str, number: int) -> _Column:
    separator = max("\t;,", key=heading.count)
    titles = next(csv.reader([heading], delimiter=separator))
    if len(titles) <= 1:
        return _Column()
    places = [place for place, title in enumerate(titles) if title.strip().lower().startswith(name)]
    if len(places) != 1:
        raise ValueError(f"line {number}: of several columns, exactly one must have a heading like `{name}`")
    return _Column(separator, places[0], len(titles))


def _parse(lines: str, first_number: int, column: _Column) -> Array:
    if column.of == 1 and not lines.isspace():
        with suppress(ValueError):
            return np.loadtxt(StringIO(lines), comments=None, ndmin=2).squeeze(axis=1)
    numbered = enumerate(StringIO(lines), first_number)
    return np.array([_cell(line, number, column) for number, line in numbered if _says(line)])


def _cell(line: str, number: int, column: _Column) -> float:
    cells = next(csv.reader([line.rstrip()], delimiter=column.separator))
    cell = "".join(cells[column.place : column.place + 1]).strip()
    # Between semicolons a comma can only be a decimal point.
    with suppress(ValueError):
        if len(cells) <= column.of:
            return float((cell.replace(",", ".") if column.separator == ";" else cell) or "nan")
    remedy = "write one number a line, like -12.5, or give the columns headings"
    raise ValueError(f"line {number}: {line.strip()[:40]!r} is not a number; {remedy}")
