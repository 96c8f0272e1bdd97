"""Stores readings, with the summaries and newest values that keep the pages quick."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, case, delete, func, select, update

from gateway.domain.reading import FROM_THE_WARD, IMPLAUSIBLE, TYPED, WardReading
from gateway.domain.vitals import VITALS
from gateway.hospital.db.statements import insert_many
from gateway.hospital.db.tables import events, hours, key_of, latest, periods, readings, typed_readings
from gateway.hospital.ingest.parse import Record
from gateway.hospital.ingest.runs import Run
from gateway.hospital.storage import finding, packing
from gateway.wire.records import implausible

PERIOD, _HOUR = 300, 3600
# The seconds that a row of each sums up.
SUMMARIES = {periods: PERIOD, hours: _HOUR}
# A reading dated further ahead than this would pass for the newest until that date came.
_CLOCKS_DIFFER_BY = 120.0
# `bands` follows from the values.
_HAVE_COLUMNS = {"id", "time", "time_trusted", "patient", "sensor", "values", "bands"}
# By patient, start and vital: the lowest, the highest, the total and the number.
_Sums = dict[tuple[str, int, str], tuple[float, float, float, int]]


def store_readings(sql: Connection, found: Sequence[tuple[Run, Record]], now: float) -> None:
    rows, digest, updated = [], _Digest(now), time.time()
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
    digest = _Digest(now)
    digest.add(patient, typed.taken, typed.values, {})
    digest.save(sql)


def remove_typed(sql: Connection, patient: str, number: int, taken: float, now: float) -> None:
    this = delete(readings).where(readings.c.run == _typed_run(patient), readings.c.seq == number)
    row = sql.execute(this.returning(readings)).one()
    _digest_without(sql, patient, taken, [each for each in VITALS if getattr(row, each) is not None], now)


def _typed_run(patient: str) -> int:
    return key_of(patient, "typed on the ward")


def _is_the_wards_own(sql: Connection, patient: str, reading: Mapping[str, Any], now: float) -> bool:
    """A gateway returns what was typed on the ward. All that is news is what it took for an error."""
    marks = (re.fullmatch(FROM_THE_WARD + "([0-9]{1,10})", flag) for flag in reading.get("flags", ()))
    if not (mark := next(filter(None, marks), None)):
        return False
    this = (readings.c.run == _typed_run(patient), readings.c.seq == int(mark[1]))
    own = sql.execute(select(readings.c.time, readings.c.details).where(*this)).first()
    if own and (errors := implausible(reading)):
        details = from_json(own.details) | {"flags": [flag for flag in reading["flags"] if flag != mark[0]]}
        sql.execute(
            update(readings).where(*this).values(details=to_json(details).decode(), updated=time.time())
        )
        _digest_without(sql, patient, own.time, errors, now)
    # One that was withdrawn has left the readings, and must not come back.
    typed = select(typed_readings).filter_by(patient=patient, number=int(mark[1]))
    return sql.execute(typed).first() is not None


def _digest_without(sql: Connection, patient: str, taken: float, vitals: Iterable[str], now: float) -> None:
    """Once those values have ceased to count. The one before each may be the newest again."""
    _digest_again(sql, patient, taken, taken, now)
    for vital in vitals:
        earlier = (periods.c.patient == patient, periods.c.vital == vital, periods.c.start < taken)
        if start := sql.scalar(
            select(periods.c.start).where(*earlier).order_by(periods.c.start.desc()).limit(1)
        ):
            _digest_of(sql, patient, start, start + PERIOD, now).save_latest(sql)


def correct_times(sql: Connection, run: Run, now: float) -> None:
    """Moves the stored records whose stamps `run` can now put right."""
    for first, last, shift in run.corrections():
        spans: Iterable[Any] = ()
        for table in (events, readings):
            c = table.c
            wrong = (c.run == run.key) & c.seq.between(first, last) & c.shift.is_not(None)
            wrong &= (c.shift != shift) | ~c.trusted
            if table is readings:
                moved = c.time - c.shift + shift
                extents = (func.min(c.time), func.max(c.time), func.min(moved), func.max(moved))
                spans = sql.execute(select(c.patient, *extents).where(wrong).group_by(c.patient)).all()
            right = {
                "time": c.time - c.shift + shift,
                "shift": shift,
                "trusted": True,
                "updated": time.time(),
            }
            sql.execute(update(table).where(wrong).values(right))
        for patient, was_from, was_to, now_from, now_to in spans:
            _digest_again(sql, patient, was_from, was_to, now)
            _digest_again(sql, patient, now_from, now_to, now)
        for patient, hour in packing.correct_times(sql, run.key, first, last, shift):
            _digest_again(sql, patient, hour, hour, now)


def _digest_again(sql: Connection, patient: str, first: float, last: float, now: float) -> None:
    start, end = first // _HOUR * _HOUR, (last // _HOUR + 1) * _HOUR
    for table, column in ((periods, periods.c.start), (hours, hours.c.start), (latest, latest.c.time)):
        sql.execute(delete(table).where(table.c.patient == patient, column >= start, column < end))
    _digest_of(sql, patient, start, end, now).save(sql)


def _digest_of(sql: Connection, patient: str, start: float, end: float, now: float) -> "_Digest":
    digest = _Digest(now)
    for each in finding.every(sql, finding.Sought(patient, (start, end), despite_damage=True)):
        digest.add(patient, each.time, each.values, from_json(each.details or "{}"))
    return digest


class _Digest:
    def __init__(self, now: float) -> None:
        self._horizon = now + _CLOCKS_DIFFER_BY
        self._periods: _Sums = {}
        self._latest: dict[tuple[str, str], tuple[float, float, float | None]] = {}

    def add(self, patient: str, time: float, values: Mapping[str, float], details: Mapping[str, Any]) -> None:
        start, interval, marked = int(time // PERIOD) * PERIOD, details.get("interval"), implausible(details)
        for vital, value in values.items():
            if vital not in VITALS:
                continue
            # The newest marked value is kept beside the newest of the rest, under its flag.
            newest = (patient, IMPLAUSIBLE + vital if vital in marked else vital)
            if self._latest.get(newest, (time,))[0] <= time <= self._horizon:
                self._latest[newest] = (time, value, interval)
            if vital not in marked:
                _include(self._periods, (patient, start, vital), value, value, value, 1)

    def save(self, sql: Connection) -> None:
        hourly: _Sums = {}
        for (patient, start, vital), sums in self._periods.items():
            _include(hourly, (patient, start // _HOUR * _HOUR, vital), *sums)
        for table, rows in ((periods, self._periods), (hours, hourly)):
            insert_many(sql, table, [(*key, *sums) for key, sums in rows.items()], _add_up)
        self.save_latest(sql)

    def save_latest(self, sql: Connection) -> None:
        insert_many(sql, latest, [(*key, *newest) for key, newest in self._latest.items()], _keep_newer)


def _include(
    sums: _Sums, key: tuple[str, int, str], low: float, high: float, total: float, number: int
) -> None:
    was = sums.get(key, (low, high, 0.0, 0))
    sums[key] = (min(was[0], low), max(was[1], high), was[2] + total, was[3] + number)


def _add_up(old: Any, new: Any) -> tuple[dict[str, Any], None]:
    return {
        "low": case((new.low < old.low, new.low), else_=old.low),
        "high": case((new.high > old.high, new.high), else_=old.high),
        "total": old.total + new.total,
        "number": old.number + new.number,
    }, None


def _keep_newer(old: Any, new: Any) -> tuple[dict[str, Any], Any]:
    return {name: new[name] for name in ("time", "value", "interval")}, new.time >= old.time
