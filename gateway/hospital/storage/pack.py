"""The format of a pack: rows of `tables.readings`, of one patient and run, as one compressed value.

It is a version byte, and then columns in the order in which `packed` writes them. A stored pack must open
for ever: to change anything, add a version.
"""

import re
import zlib
from collections.abc import Hashable, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray
from pydantic_core import from_json, to_json

from gateway.domain.errors import VitalgateError
from gateway.domain.vitals import VITALS
from gateway.hospital.storage.columns import Floats, Integers, Reader, Writer

log = structlog.get_logger()

# In the order of the table's columns.
Row = tuple[Any, ...]

_VERSION = b"\x01"
# Beat intervals are all that differs between one reading's details and the next. They are taken out as
# tenths of a millisecond, if that gives back the same text.
_BEATS = '"rr_ms":['
_IN_TENTHS = re.compile(r"[1-9][0-9]{0,5}\.[0-9](?:,[1-9][0-9]{0,5}\.[0-9])*(?=])")
_DAMAGED = (
    "some packed readings are damaged. Have the database's disk checked. To get them, restore an earlier"
    " backup into another folder, as in a rehearsal"
)


class Unreadable(VitalgateError):
    """A pack that is damaged, or in a later format."""


def packed(rows: Sequence[Row]) -> bytes:
    _, seq, _, time, trusted, shift, updated, sensor, *values, details = zip(*rows, strict=True)
    measured = {name: each for name, each in zip(VITALS, values, strict=True) if each.count(None) < len(rows)}
    forms, beats = zip(*map(_without_beats, details), strict=True)
    (sensors, which_sensor), (known_forms, which_form) = _numbered(sensor), _numbered(forms)
    writer = Writer()
    writer.text(to_json([list(measured), sensors, known_forms]))
    for integers in (seq, trusted, which_sensor, which_form, [each.count(".") for each in beats]):
        writer.integers(integers)
    writer.integers([int(each) for each in " ".join(beats).replace(".", "").replace(",", " ").split()])
    for floats in (time, shift, updated, *measured.values()):
        writer.floats(floats)
    return _VERSION + writer.finish()


def _numbered(column: Iterable[Hashable]) -> tuple[list[Hashable], list[int]]:
    """The distinct values, and the place of each value among them."""
    known: dict[Hashable, int] = {}
    places = [known.setdefault(each, len(known)) for each in column]
    return list(known), places


def _without_beats(details: str | None) -> tuple[str | None, str]:
    before, mark, after = (details or "").partition(_BEATS)
    if mark and (beats := _IN_TENTHS.match(after)):
        return before + mark + after[beats.end() :], beats[0]
    return details, ""


class Pack:
    """Its columns, with NaN for null. Making rows takes far longer, so choose by the columns first."""

    def __init__(self, body: bytes) -> None:
        if not body.startswith(_VERSION):
            raise Unreadable("some readings were packed by a newer vitalgate; upgrade this one")
        try:
            reader = Reader(body[1:])
        except zlib.error:
            raise Unreadable(_DAMAGED) from None
        vitals, self._sensors, self._forms = from_json(reader.text())
        self.seq, self.trusted = reader.integers(), reader.integers() == 1
        self._sensor, self._form = reader.integers(), reader.integers()
        self._beats_before = np.concatenate(([0], reader.integers().cumsum()))
        self._beats = reader.integers()
        self.time, self.shift, self.updated = reader.floats(), reader.floats(), reader.floats()
        self.values: dict[str, Floats] = {name: reader.floats() for name in vitals}

    def has_any(self, vitals: Iterable[str]) -> NDArray[np.bool_]:
        found = np.zeros(len(self.seq), np.bool_)
        for name in self.values.keys() & vitals:
            found |= ~np.isnan(self.values[name])
        return found

    def details_hold(self, text: str) -> NDArray[np.bool_]:
        return np.array([text in (each or "") for each in self._forms])[self._form]

    def rows(self, run: int, patient: str, places: Integers | None = None) -> list[Row]:
        """All of them, or those at `places`."""
        at = np.arange(len(self.seq)) if places is None else places
        columns = (
            repeat(run),
            self.seq[at].tolist(),
            repeat(patient),
            self.time[at].tolist(),
            self.trusted[at].tolist(),
            _or_none(self.shift[at]),
            self.updated[at].tolist(),
            [self._sensors[each] for each in self._sensor[at].tolist()],
            *(_or_none(self.values[name][at]) if name in self.values else repeat(None) for name in VITALS),
            self._details(at),
        )
        return list(zip(*columns, strict=False))

    def _details(self, at: Integers) -> list[str | None]:
        details = [self._forms[each] for each in self._form[at].tolist()]
        beats, firsts, ends = self._beats.tolist(), self._beats_before[at], self._beats_before[at + 1]
        for place, (first, end) in enumerate(zip(firsts.tolist(), ends.tolist(), strict=True)):
            if first < end:
                listed = ",".join([f"{each // 10}.{each % 10}" for each in beats[first:end]])
                details[place] = details[place].replace(_BEATS, _BEATS + listed, 1)
        return details


def if_readable(body: bytes) -> Pack | None:
    """For ingest and the patient's page, which matter more than one hour of the past."""
    try:
        return Pack(body)
    except Unreadable as error:
        log.error("an hour of readings is passed over", reason=str(error))
        return None


def _or_none(column: Floats) -> list[float | None]:
    found = column.astype(object)
    found[np.isnan(column)] = None
    return list(found)
