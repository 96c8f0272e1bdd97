"""The summaries and newest values of some readings, which keep the pages quick and outlast retention."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic_core import from_json
from sqlalchemy import Connection, Delete, Table, case, delete

from gateway.domain.reading import IMPLAUSIBLE
from gateway.domain.vitals import VITALS
from gateway.hospital.db.statements import insert_many
from gateway.hospital.db.tables import hours, latest, periods
from gateway.hospital.storage import finding
from gateway.hospital.storage.finding import Sought, Span, Stored
from gateway.wire.records import implausible

PERIOD, _HOUR = 300, 3600
# The seconds that a row of each sums up.
SUMMARIES = {periods: PERIOD, hours: _HOUR}
# A reading dated further ahead than this would pass for the newest until that date came.
_CLOCKS_DIFFER_BY = 120.0
# By patient, start and vital: the lowest, the highest, the total and the number.
_Sums = dict[tuple[str, int, str], tuple[float, float, float, int]]
_NOTHING = (0.0, 0.0, 0.0, 0)


class Digest:
    def __init__(self, now: float) -> None:
        self._now, self._horizon = now, now + _CLOCKS_DIFFER_BY
        self._periods: _Sums = {}
        self._latest: dict[tuple[str, str], tuple[float, float, float | None]] = {}
        # Each patient and hour of the stored readings that were added.
        self._hours: set[tuple[str, int]] = set()

    @classmethod
    def of(cls, sql: Connection, patient: str, taken: Span, now: float) -> Self:
        """Of the readings that can still be read."""
        digest = cls(now)
        for each in finding.every(sql, Sought(patient, taken, despite_damage=True)):
            digest.add_stored(each)
        return digest

    def add_stored(self, reading: Stored) -> None:
        self._hours.add((reading.patient, _hour(reading.time)))
        self.add(reading.patient, reading.time, reading.values, from_json(reading.details or "{}"))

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
            _include(hourly, (patient, _hour(start), vital), *sums)
        for table, rows in ((periods, self._periods), (hours, hourly)):
            insert_many(sql, table, [(*key, *sums) for key, sums in rows.items()], _add_up)
        self.save_latest(sql)

    def save_latest(self, sql: Connection) -> None:
        insert_many(sql, latest, [(*key, *newest) for key, newest in self._latest.items()], _keep_newer)

    def give_way_to(self, sql: Connection, other: "Digest") -> None:
        """Once its stored readings have been removed, or have become those of `other`."""
        for patient, hour in self._hours:
            in_the_hour = (latest.c.patient == patient, latest.c.time >= hour, latest.c.time < hour + _HOUR)
            for (_, vital), (newest, _, _) in self._latest.items():
                sql.execute(
                    delete(latest).where(*in_the_hour, latest.c.vital == vital, latest.c.time <= newest)
                )
        other.save(sql)
        for patient, hour in sorted(self._hours):
            self._leave(sql, patient, hour)

    def _leave(self, sql: Connection, patient: str, hour: int) -> None:
        """The hour is summed afresh, except where a summary is all that is left of some readings."""
        afresh = Digest.of(sql, patient, (hour, hour + _HOUR), self._now)
        for row in sql.execute(_delete_the_hour(periods, patient, hour).returning(periods)).all():
            key = (patient, row.start, row.vital)
            *_, total, number = self._periods.get(key, _NOTHING)
            if row.number - number > afresh._periods.get(key, _NOTHING)[-1]:
                afresh._periods[key] = (row.low, row.high, row.total - total, row.number - number)
        sql.execute(_delete_the_hour(hours, patient, hour))
        afresh.save(sql)


def _hour(time: float) -> int:
    return int(time // _HOUR) * _HOUR


def _delete_the_hour(summary: Table, patient: str, hour: int) -> Delete:
    return delete(summary).where(
        summary.c.patient == patient, summary.c.start.between(hour, hour + _HOUR - 1)
    )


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
