"""Finds a patient's readings, whether they are still rows or have been packed.

Rows are always read before packs. One that is packed between the two is then met twice, and never missed.
"""

from collections.abc import Collection, Iterator
from heapq import nlargest, nsmallest
from math import inf, isfinite
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, bindparam, func, literal, or_, select, tuple_, union_all

from gateway.domain.times import HOUR, rfc3339
from gateway.domain.vitals import VITALS
from gateway.hospital.db.tables import SELDOM, AnyRow, packs, readings
from gateway.hospital.storage.pack import Pack, Row, Unreadable, if_readable

# Readings are in the order of their time, run and sequence number.
Place = tuple[float, int, int]
# From the first, and before the second.
Span = tuple[float, float]
ALWAYS: Span = (-inf, inf)
_A_PAGE = 5000
_BEFORE_ANY, _AFTER_ANY = -(2.0**40), 2.0**40
_r, _p = readings.c, packs.c


class Stored(NamedTuple):
    """As in `tables.readings`."""

    run: int
    seq: int
    patient: str
    time: float
    trusted: bool
    shift: float | None
    updated: float
    sensor: str
    values: dict[str, float]
    details: str | None

    @property
    def place(self) -> Place:
        return self.time, self.run, self.seq


class Sought(NamedTuple):
    patient: str
    taken: Span = ALWAYS
    updated: Span = ALWAYS
    # A reading must have one of these, if any are named.
    vitals: Collection[str] = ()
    only_trusted: bool = False
    rising: bool = True
    # Where to begin. The reading there is found too.
    start: Place | None = None
    # A damaged pack is then passed over, and is no error.
    despite_damage: bool = False


def find(sql: Connection, sought: Sought, limit: int) -> list[Stored]:
    """The first `limit`, in order."""
    first_of = nsmallest if sought.rising else nlargest
    found = {_place(row): row for row in _rows(sql, sought, limit)}
    furthest = first_of(limit, found)[-1][0] if len(found) >= limit else None
    unpacked = 0
    for hour in _hours_of_packs(sql, sought, furthest):
        rows = [row for pack in hour for row in _unpacked(pack, sought, limit)]
        found |= {_place(row): row for row in rows}
        if (unpacked := unpacked + len(rows)) >= limit:
            break
    return [stored(found[place]) for place in first_of(limit, found)]


def following(sql: Connection, sought: Sought, before: list[Stored]) -> list[Stored]:
    """The page after that one, or the first. It is empty at the end."""
    last = before[-1].place if before else None
    return [each for each in find(sql, sought._replace(start=last), _A_PAGE) if each.place != last]


def every(sql: Connection, sought: Sought) -> Iterator[Stored]:
    page: list[Stored] = []
    while page := following(sql, sought, page):
        yield from page


def by_id(sql: Connection, run: int, seq: int) -> Stored | None:
    if row := sql.execute(select(readings).where(_r.run == run, _r.seq == seq)).first():
        return stored(tuple(row))
    around = select(packs).where(_p.run == run, _p.last_seq >= seq, _p.first_seq <= seq)
    for each in sql.execute(around).all():
        pack = _opened(each)
        for unpacked in pack.rows(run, each.patient, np.flatnonzero(pack.seq == seq)):
            return stored(unpacked)
    return None


_FIRST_PACK = select(_p.first_time).where(_p.patient == bindparam("patient")).order_by(_p.hour, _p.first_time)
_FIRST_TIMES = union_all(
    select(func.min(_r.time)).where(_r.patient == bindparam("patient")),
    select(_FIRST_PACK.limit(1).subquery()),
)


def first_time(sql: Connection, patient: str) -> float | None:
    times = sql.scalars(_FIRST_TIMES, {"patient": patient})
    return min((each for each in times if each is not None), default=None)


def holding_any(vitals: Collection[str]) -> list[ColumnElement[bool]]:
    """The condition on packs."""
    named = or_(*(_p.vitals.contains(literal(f" {name} ")) for name in vitals))
    return [named, _p.seldom.is_not(None)] if set(vitals) <= set(SELDOM) else [named]


def between(least: Any, most: Any, span: Span) -> list[ColumnElement[bool]]:
    """That something from `least` to `most` is in the span. An open end must not draw an index into use."""
    return [each for each, end in zip((most >= span[0], least < span[1]), span, strict=True) if isfinite(end)]


def _place(row: Row) -> Place:
    return row[3], row[0], row[1]


def stored(row: Row) -> Stored:
    values = {name: value for name, value in zip(VITALS, row[8:-1], strict=True) if value is not None}
    return Stored._make((*row[:8], values, row[-1]))


def _rows(sql: Connection, sought: Sought, limit: int) -> Iterator[Row]:
    key, start = (_r.time, _r.run, _r.seq), sought.start
    chosen = select(readings).where(
        _r.patient == sought.patient,
        *between(_r.time, _r.time, sought.taken),
        *between(_r.updated, _r.updated, sought.updated),
        *([_r.trusted] if sought.only_trusted else []),
    )
    if start and sought.rising:
        chosen = chosen.where(_r.time >= start[0], tuple_(*key) >= start)
    elif start:
        chosen = chosen.where(_r.time <= start[0], tuple_(*key) <= start)
    page = chosen.order_by(*(each if sought.rising else each.desc() for each in key)).limit(limit)
    measured: list[ColumnElement[bool]] = [_r[name].is_not(None) for name in sought.vitals]
    # A vital that is seldom measured has an index of its own, which only a query of its own can use.
    if not set(sought.vitals) <= set(SELDOM):
        measured = [or_(*measured)]
    for query in [page.where(each) for each in measured] or [page]:
        yield from map(tuple, sql.execute(query).all())


def _hours_of_packs(sql: Connection, sought: Sought, furthest: float | None) -> Iterator[list[AnyRow]]:
    """The packs that may hold what is sought, an hour's at a time. None beyond `furthest` is needed."""
    ends = (sought.start[0] if sought.start else None, furthest)
    earliest, latest = ends if sought.rising else ends[::-1]
    first = max(sought.taken[0], _BEFORE_ANY if earliest is None else earliest) // HOUR * HOUR
    last = min(sought.taken[1], _AFTER_ANY if latest is None else latest) // HOUR * HOUR
    fitting = (
        _p.patient == sought.patient,
        *between(_p.first_update, _p.last_update, sought.updated),
        *(holding_any(sought.vitals) if sought.vitals else ()),
    )
    nearest = select((func.min if sought.rising else func.max)(_p.hour)).correlate(None)
    while first <= last:
        hour = nearest.where(*fitting, _p.hour.between(int(first), int(last))).scalar_subquery()
        if not (found := sql.execute(select(packs).where(*fitting, _p.hour == hour)).all()):
            return
        yield list(found)
        first, last = (found[0].hour + HOUR, last) if sought.rising else (first, found[0].hour - HOUR)


def _opened(row: AnyRow) -> Pack:
    try:
        return Pack(row.body)
    except Unreadable as error:
        raise Unreadable(f"{row.patient}, in the hour from {rfc3339(row.hour)}: {error}") from None


def _unpacked(row: AnyRow, sought: Sought, limit: int) -> list[Row]:
    if not (pack := if_readable(row.body) if sought.despite_damage else _opened(row)):
        return []
    sign = 1 if sought.rising else -1
    fits = (pack.time >= sought.taken[0]) & (pack.time < sought.taken[1])
    fits &= (pack.updated >= sought.updated[0]) & (pack.updated < sought.updated[1])
    if sought.vitals:
        fits &= pack.has_any(sought.vitals)
    if sought.only_trusted:
        fits &= pack.trusted
    if sought.start:
        time, run, seq = sought.start
        wins_a_tie = sign * pack.seq >= sign * seq if row.run == run else sign * row.run > sign * run
        fits &= (sign * pack.time > sign * time) | ((pack.time == time) & wins_a_tie)
    in_order = np.lexsort((pack.seq, pack.time))[::sign]
    return pack.rows(row.run, row.patient, in_order[fits[in_order]][:limit])
