"""Turns the rows of settled streams into packs, an hour of one patient's run at a time.

A pack is made and checked outside any transaction. One short transaction then exchanges the rows for it.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import structlog
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from gateway.domain.errors import VitalgateError
from gateway.domain.times import HOUR, MINUTE
from gateway.hospital.db.database import Database
from gateway.hospital.db.tables import SELDOM, AnyRow, packs, readings
from gateway.hospital.storage.pack import Pack, Row, if_readable, packed

log = structlog.get_logger()

# From the end of an hour. What comes later still gets a pack of its own.
SETTLED_AFTER = 15 * MINUTE
# It bounds the transaction, and the work of finding one reading.
_MOST_IN_A_PACK = 4000
_r, _p = readings.c, packs.c
# Single readings stay rows: they are few, and may be withdrawn. So do all weights, for `care.weights`.
_IS_STREAMED = _r.details.contains('"interval":') & _r.weight.is_(None)
_RUN, _SEQ, _PATIENT, _TIME, _UPDATED, _SENSOR = (
    readings.c.keys().index(name) for name in ("run", "seq", "patient", "time", "updated", "sensor")
)


class NotTheSame(VitalgateError):
    """A pack and the rows that it is to replace differ."""


class _Overtaken(Exception):
    """The rows were changed, or packed by another process, while their pack was made."""


def pack_settled(database: Database, patient: str, now: float) -> Iterator[int]:
    """Yields the number of readings in each pack, once that is committed."""
    start, settled = -(2.0**40), _hour(now - SETTLED_AFTER)
    while True:
        with database.reading() as sql:
            if not (first := _oldest(sql, patient, start, settled)):
                return
            rows = _rows_of_one_pack(sql, patient, first.run, start := _hour(first.time))
        try:
            if not rows:
                raise _Overtaken
            database.write_from_a_thread(_exchange, rows, _verified(rows))
        except _Overtaken:
            start += HOUR
        except NotTheSame as error:
            log.warning("an hour of readings stays unpacked for now", reason=str(error))
            start += HOUR
        else:
            yield len(rows)


def _hour(moment: float) -> int:
    return int(moment // HOUR * HOUR)


def _streamed(patient: str, start: float, end: float) -> tuple[ColumnElement[bool], ...]:
    return _r.patient == patient, _r.time >= start, _r.time < end, _IS_STREAMED


def _oldest(sql: Connection, patient: str, start: float, end: float) -> AnyRow | None:
    oldest = select(_r.run, _r.time).where(*_streamed(patient, start, end)).order_by(_r.time).limit(1)
    return sql.execute(oldest).first()


def _rows_of_one_pack(sql: Connection, patient: str, run: int, hour: int) -> list[Row]:
    chosen = select(readings).where(*_of_one_pack(patient, run, hour))
    return list(map(tuple, sql.execute(chosen.order_by(_r.time, _r.seq).limit(_MOST_IN_A_PACK)).all()))


def _of_one_pack(patient: str, run: int, hour: int) -> tuple[ColumnElement[bool], ...]:
    # Adding nothing keeps the planner off the run's own index, in which an hour is not a range.
    return *_streamed(patient, hour, hour + HOUR), _r.run + 0 == run


def _verified(rows: Sequence[Row]) -> dict[str, Any]:
    """The row of `packs` for them, which has been unpacked again and compared."""
    # One sensor's values are close to each other.
    rows = sorted(rows, key=itemgetter(_SENSOR, _SEQ))
    run, patient, body = rows[0][_RUN], rows[0][_PATIENT], packed(rows)
    pack = Pack(body)
    if pack.rows(run, patient) != rows:
        raise NotTheSame("the pack does not give back its readings")
    return {
        "run": run,
        "last_seq": int(pack.seq.max()),
        "first_seq": int(pack.seq.min()),
        "patient": patient,
        "hour": _hour(pack.time[0]),
        "first_time": float(pack.time.min()),
        "first_update": float(pack.updated.min()),
        "last_update": float(pack.updated.max()),
        "number": len(rows),
        "vitals": f" {' '.join(pack.values)} ",
        "seldom": True if pack.values.keys() & SELDOM else None,
        "correctable": not np.isnan(pack.shift).all(),
        "body": body,
    }


def _exchange(sql: Connection, rows: Sequence[Row], pack: dict[str, Any]) -> None:
    """`rows` are in order of time. Any that has changed since it was read has a new `updated`."""
    last = rows[-1]
    up_to_the_last = (_r.time < last[_TIME]) | ((_r.time == last[_TIME]) & (_r.seq <= last[_SEQ]))
    those = delete(readings).where(*_of_one_pack(pack["patient"], pack["run"], pack["hour"]), up_to_the_last)
    removed = sql.execute(those.returning(_r.seq, _r.updated)).all()
    if set(map(tuple, removed)) != set(map(itemgetter(_SEQ, _UPDATED), rows)):
        raise _Overtaken
    sql.execute(insert(packs), pack)


def correct_times(sql: Connection, run: int, first: int, last: int, shift: float) -> Iterator[Row]:
    """Gives `shift` to the stamps that were not trusted. Yields each reading that it moves, as it was.

    It must follow the same correction of the rows, which waits for any pack that is being made of them.
    """
    around = (_p.run == run, _p.last_seq >= first, _p.first_seq <= last, _p.correctable)
    for key in sql.scalars(select(_p.last_seq).where(*around)).all():
        this = (_p.run == run, _p.last_seq == key)
        # Retention may have taken it since.
        stored = sql.execute(select(packs).where(*this).with_for_update()).first()
        if not stored or not (pack := if_readable(stored.body)):
            continue
        wrong = (pack.seq >= first) & (pack.seq <= last) & ~np.isnan(pack.shift)
        wrong &= (pack.shift != shift) | ~pack.trusted
        if not wrong.any():
            continue
        yield from pack.rows(run, stored.patient, np.flatnonzero(wrong))
        pack.time[wrong] = pack.time[wrong] - pack.shift[wrong] + shift
        pack.shift[wrong], pack.trusted[wrong], pack.updated[wrong] = shift, True, time.time()
        sql.execute(delete(packs).where(*this))
        in_order = pack.rows(run, stored.patient, np.argsort(pack.time))
        for _, rows in groupby(in_order, lambda row: _hour(row[_TIME])):
            sql.execute(insert(packs), _verified(list(rows)))
