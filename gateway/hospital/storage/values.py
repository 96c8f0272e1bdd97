"""One vital's values for a chart, packed or not. Those marked as measurement errors are left out.

The database sums the rows. The same statement brings the packs, so both are of one moment.
"""

from collections.abc import Callable, Iterator
from functools import cache
from operator import add
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Double,
    Executable,
    LargeBinary,
    Select,
    bindparam,
    case,
    cast,
    func,
    literal_column,
    null,
    select,
    union_all,
)

from gateway.charts.trace import Point
from gateway.domain.reading import IMPLAUSIBLE
from gateway.domain.times import HOUR
from gateway.hospital.db.tables import packs, readings
from gateway.hospital.storage.columns import Floats
from gateway.hospital.storage.finding import holding_any
from gateway.hospital.storage.pack import if_readable

_r, _p = readings.c, packs.c
_START, _END, _VALUE = (bindparam(name, type_=Double) for name in ("start", "end", "value"))
_ORIGIN, _STEP = bindparam("origin", type_=BigInteger), bindparam("step", type_=BigInteger)
# For a slot's first and last time, its lowest and highest value, their total and their number.
_JOINS: tuple[Callable[[Any, Any], Any], ...] = (min, max, min, max, add, add)
_OfRows = Callable[[str], Select[*tuple[Any, ...]]]


class Stretch(NamedTuple):
    """Both ends belong to it."""

    patient: str
    vital: str
    start: float
    end: float


def each(sql: Connection, stretch: Stretch) -> list[tuple[float, float]]:
    """Times and values, in order."""
    rows, times, values = _read(sql, _each, stretch)
    return sorted([*map(tuple, rows), *zip(times.tolist(), values.tolist(), strict=True)])


def last_time_of(sql: Connection, stretch: Stretch, value: float) -> float | None:
    [[of_rows]], times, values = _read(sql, _last_time, stretch, value=value)
    return max(times[values == value].tolist() + ([] if of_rows is None else [of_rows]), default=None)


def summed(sql: Connection, stretch: Stretch, origin: int, step: int) -> list[Point]:
    """A point for each `step` seconds from `origin` that has a value."""
    rows, times, values = _read(sql, _summed, stretch, origin=origin, step=step)
    sums: dict[int, list[Any]] = {}
    for slot, *figures in [*rows, *_sums_by_slot(times, values, origin, step)]:
        if known := sums.get(slot):
            figures = [join(*pair) for join, *pair in zip(_JOINS, known, figures, strict=True)]
        sums[slot] = figures
    in_order = (sums[slot] for slot in sorted(sums))
    return [
        Point(first, last, low, total / number, high) for first, last, low, high, total, number in in_order
    ]


def _sums_by_slot(times: Floats, values: Floats, origin: int, step: int) -> Iterator[tuple[Any, ...]]:
    """As `_summed` selects them, for each run of neighbours that share a slot."""
    slots = (times - origin).astype(np.int64) // step
    firsts = np.flatnonzero(np.diff(slots, prepend=slots[:1] - 1))
    extents = [end.reduceat(each, firsts) for each in (times, values) for end in (np.minimum, np.maximum)]
    columns = slots[firsts], *extents, np.add.reduceat(values, firsts), np.diff(firsts, append=len(slots))
    return zip(*(each.tolist() for each in columns), strict=True)


def _read(
    sql: Connection, of_rows: _OfRows, stretch: Stretch, **more: float
) -> tuple[list[list[Any]], Floats, Floats]:
    """What `of_rows` selects, and the times and values that are packed."""
    patient, vital, start, end = stretch
    hours = {"first_hour": int(start // HOUR * HOUR), "last_hour": int(end)}
    asked = {"patient": patient, "start": start, "end": end} | hours | more
    rows, times, values = [], [np.empty(0)], [np.empty(0)]
    for *row, body in sql.execute(_with_packs(of_rows, vital), asked).all():
        if body is None:
            rows.append(row)
        elif pack := if_readable(body):
            believed = pack.has_any([vital]) & ~pack.details_hold(_mark(vital))
            believed &= (pack.time >= start) & (pack.time <= end)
            times.append(pack.time[believed])
            values.append(pack.values[vital][believed])
    return rows, np.concatenate(times), np.concatenate(values)


# Building a statement takes longer than running these, so each is built once.
@cache
def _with_packs(of_rows: _OfRows, vital: str) -> Executable:
    rows = of_rows(vital)
    within = _p.hour.between(bindparam("first_hour"), bindparam("last_hour"))
    bodies = select(*(null() for _ in rows.selected_columns), _p.body)
    return union_all(
        rows.add_columns(cast(null(), LargeBinary)),
        bodies.where(_p.patient == bindparam("patient"), within, *holding_any([vital])),
    )


def _mark(vital: str) -> str:
    return f'"{IMPLAUSIBLE}{vital}"'


def _believed(vital: str) -> tuple[ColumnElement[bool], ...]:
    marked = case((_r.details.contains(_mark(vital)), True), else_=False)
    return _r.patient == bindparam("patient"), _r.time.between(_START, _END), _r[vital].is_not(None), ~marked


def _each(vital: str) -> Select[*tuple[Any, ...]]:
    return select(_r.time, _r[vital]).where(*_believed(vital))


def _last_time(vital: str) -> Select[*tuple[Any, ...]]:
    return select(func.max(_r.time)).where(*_believed(vital), _r[vital] == _VALUE)


def _summed(vital: str) -> Select[*tuple[Any, ...]]:
    whole = cast(since := _r.time - _ORIGIN, BigInteger)
    # PostgreSQL may round up as it casts, and SQLite has no floor of its own.
    slot = (case((whole > since, whole - 1), else_=whole) // _STEP).label("slot")
    extents = (func.min(_r.time), func.max(_r.time), func.min(_r[vital]), func.max(_r[vital]))
    sums = select(slot, *extents, func.sum(_r[vital]), func.count())
    return sums.where(*_believed(vital)).group_by(literal_column("slot"))
