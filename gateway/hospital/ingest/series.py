"""Stores, moves and withdraws readings, and keeps their digests in step."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, delete, func, select, update

from gateway.domain.reading import FROM_THE_WARD, TYPED, WardReading
from gateway.domain.vitals import VITALS
from gateway.hospital.db.statements import insert_many
from gateway.hospital.db.tables import events, key_of, periods, readings, typed_readings
from gateway.hospital.ingest.digest import PERIOD, Digest
from gateway.hospital.ingest.parse import Record
from gateway.hospital.ingest.runs import Run
from gateway.hospital.storage import finding, packing
from gateway.hospital.storage.finding import Stored
from gateway.hospital.storage.pack import Row
from gateway.wire.records import implausible

# `bands` follows from the values.
_HAVE_COLUMNS = {"id", "time", "time_trusted", "patient", "sensor", "values", "bands"}


def store_readings(sql: Connection, found: Sequence[tuple[Run, Record]], now: float) -> None:
    rows, digest, updated = [], Digest(now), time.time()
    for run, record in found:
        if reading := record.reading:
            if reading["sensor"] == TYPED and _is_the_wards_own(sql, record.patient, reading, now):
                continue
            values = reading["values"]
            details = {name: value for name, value in record.fields.items() if name not in _HAVE_COLUMNS}
            if not values.keys() <= VITALS.keys():
                details["values"] = values
            header = (run.key, record.seq, record.patient, record.time, record.trusted, record.shift, updated)
            text = to_json(details).decode() if details else None
            rows.append((*header, reading["sensor"], *map(values.get, VITALS), text))
            digest.add(record.patient, record.time, values, reading)
    insert_many(sql, readings, rows)
    digest.save(sql)


def store_typed(sql: Connection, patient: str, typed: WardReading, by: str, now: float) -> None:
    header = (_typed_run(patient), typed.number, patient, typed.taken, True, None, time.time())
    details = to_json({"typed_by": by, "flags": typed.flags}).decode()
    insert_many(sql, readings, [(*header, f"typed by {by}", *map(typed.values.get, VITALS), details)])
    digest = Digest(now)
    digest.add(patient, typed.taken, typed.values, {})
    digest.save(sql)


def remove_typed(sql: Connection, patient: str, number: int, now: float) -> None:
    this = delete(readings).where(readings.c.run == _typed_run(patient), readings.c.seq == number)
    _recount(sql, finding.stored(tuple(sql.execute(this.returning(readings)).one())), None, now)


def _typed_run(patient: str) -> int:
    return key_of(patient, "typed on the ward")


def _is_the_wards_own(sql: Connection, patient: str, reading: Mapping[str, Any], now: float) -> bool:
    """A gateway returns what was typed on the ward. All that is news is what it took for an error."""
    marks = (re.fullmatch(FROM_THE_WARD + "([0-9]{1,10})", flag) for flag in reading.get("flags", ()))
    if not (mark := next(filter(None, marks), None)):
        return False
    if implausible(reading) and (own := finding.by_id(sql, _typed_run(patient), int(mark[1]))):
        flags = [flag for flag in reading["flags"] if flag != mark[0]]
        details = to_json(from_json(own.details or "{}") | {"flags": flags}).decode()
        this = (readings.c.run == own.run, readings.c.seq == own.seq)
        sql.execute(update(readings).where(*this).values(details=details, updated=time.time()))
        _recount(sql, own, own._replace(details=details), now)
    # One that was withdrawn has left the readings, and must not come back.
    typed = select(typed_readings).filter_by(patient=patient, number=int(mark[1]))
    return sql.execute(typed).first() is not None


def _recount(sql: Connection, was: Stored, is_now: Stored | None, now: float) -> None:
    """Once some of its values have ceased to count. The one before each may be the newest again."""
    before, after = Digest(now), Digest(now)
    before.add_stored(was)
    if is_now:
        after.add_stored(is_now)
    before.give_way_to(sql, after)
    p = periods.c
    for vital in was.values:
        earlier = select(func.max(p.start)).where(
            p.patient == was.patient, p.vital == vital, p.start < was.time
        )
        if start := sql.scalar(earlier):
            Digest.of(sql, was.patient, (start, start + PERIOD), now).save_latest(sql)


def correct_times(sql: Connection, run: Run, now: float) -> None:
    """Moves the stored records whose stamps `run` can now put right."""
    for first, last, shift in run.corrections():
        before, after = Digest(now), Digest(now)
        for each in map(finding.stored, _move(sql, run.key, first, last, shift)):
            before.add_stored(each)
            after.add_stored(each._replace(time=each.time - (each.shift or 0.0) + shift))
        before.give_way_to(sql, after)


def _move(sql: Connection, run: int, first: int, last: int, shift: float) -> Iterator[Row]:
    """Yields each reading that it moves, as it was."""
    for table in (events, readings):
        c = table.c
        wrong = (c.run == run) & c.seq.between(first, last) & c.shift.is_not(None)
        wrong &= (c.shift != shift) | ~c.trusted
        if table is readings:
            # Locked, or one that is packed meanwhile would be yielded twice.
            locked = select(readings).where(wrong).with_for_update()
            yield from map(tuple, sql.execute(locked, execution_options={"yield_per": 5000}))
        right = {"time": c.time - c.shift + shift, "shift": shift, "trusted": True, "updated": time.time()}
        sql.execute(update(table).where(wrong).values(right))
    yield from packing.correct_times(sql, run, first, last, shift)
