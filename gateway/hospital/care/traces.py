"""A patient's readings for the charts. The work follows the number of points, not of readings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from math import ceil

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Double,
    Executable,
    Table,
    bindparam,
    func,
    literal_column,
    select,
)

from gateway.charts.trace import Extreme, Point, Trace, slot_start, trace_of
from gateway.charts.window import MOST_POINTS, Window
from gateway.domain.vitals import VITALS
from gateway.hospital.db.tables import SELDOM, hours, periods
from gateway.hospital.ingest.digest import PERIOD, SUMMARIES
from gateway.hospital.storage import values

# Points of up to this many seconds are summed from the readings themselves.
_LONGEST_RAW_STEP = 30
# A vital with no index of its own is picked out from no more values than this.
_MOST_SIFTED = 20_000
_SLOT, _VALUE = literal_column("slot", BigInteger), bindparam("value", type_=Double)
_ORIGIN, _STEP = bindparam("origin", type_=BigInteger), bindparam("step", type_=BigInteger)


def step_of(window: Window) -> int:
    return window.step if window.step <= _LONGEST_RAW_STEP else ceil(window.step / PERIOD) * PERIOD


def traces(sql: Connection, patient: str, window: Window) -> dict[str, Trace]:
    """In the order of `VITALS`. Values marked as measurement errors are left out."""
    step = step_of(window)
    summary = hours if step % SUMMARIES[hours] == 0 else periods
    summed, counts = _from_summaries(sql, patient, window, summary, max(step, PERIOD))
    found: dict[str, Trace | None] = {}
    for vital in filter(counts.get, VITALS):
        stretch = values.Stretch(patient, vital, window.start, window.end)
        if counts[vital] <= MOST_POINTS and (vital in SELDOM or counts.total() <= _MOST_SIFTED):
            rows = values.each(sql, stretch)
            found[vital] = trace_of([row[0] for row in rows], [row[1] for row in rows], window)
        elif step < PERIOD:
            points = values.summed(sql, stretch, int(slot_start(window.start, step, window)), step)
            found[vital] = _with_extremes(sql, patient, vital, points, step) if points else None
        if vital not in found or _lacks_its_beginning(found[vital], summed[vital], window):
            found[vital] = _with_extremes(sql, patient, vital, summed[vital], max(step, PERIOD))
    return {vital: trace for vital, trace in found.items() if trace}


def _lacks_its_beginning(trace: Trace | None, summed: list[Point], window: Window) -> bool:
    """Retention has removed readings, whose summaries are then drawn."""
    first = trace.points[0].start if trace else window.end
    return any(window.start <= each.start and each.end <= first for each in summed)


def _from_summaries(
    sql: Connection, patient: str, window: Window, summary: Table, step: int
) -> tuple[dict[str, list[Point]], Counter[str]]:
    """With the number of readings of each vital."""
    seconds = SUMMARIES[summary]
    origin = int(slot_start(window.start, step, window) // seconds * seconds)
    first = int(window.start // seconds * seconds)
    asked = {"patient": patient, "start": first, "end": ceil(window.end), "origin": origin, "step": step}
    points, counts = defaultdict(list), Counter[str]()
    for vital, slot, low, total, high, number in sql.execute(_summed(summary), asked).all():
        start = origin + slot * step
        points[vital].append(Point(max(start, first), start + step, low, total / int(number), high))
        counts[vital] += int(number)
    return points, counts


def _with_extremes(sql: Connection, patient: str, vital: str, points: list[Point], step: int) -> Trace:
    backwards: Sequence[Point] = points[::-1]
    lowest, highest = min(backwards, key=lambda p: p.low), max(backwards, key=lambda p: p.high)

    def extreme(point: Point, side: str) -> Extreme:
        """The point says where to look, and its summaries narrow that to five minutes of readings."""
        value = getattr(point, side)
        stretch = values.Stretch(patient, vital, point.start, point.end)
        asked = stretch._asdict() | {"value": value}
        if step > PERIOD and (start := sql.scalar(_last_period_with(side), asked)):
            stretch = stretch._replace(start=start, end=start + PERIOD)
        return Extreme(value, values.last_time_of(sql, stretch, value) or point.middle)

    return Trace(points, extreme(lowest, "low"), extreme(highest, "high"), step)


def _within(summary: Table) -> tuple[ColumnElement[bool], ...]:
    c = summary.c
    return c.patient == bindparam("patient"), c.start >= bindparam("start"), c.start < bindparam("end")


# Building a statement takes longer than running these, so each is built once.
@cache
def _summed(summary: Table) -> Executable:
    c = summary.c
    sums = (func.min(c.low), func.sum(c.total), func.max(c.high), func.sum(c.number))
    summed = select(c.vital, ((c.start - _ORIGIN) // _STEP).label("slot"), *sums)
    return summed.where(*_within(summary)).group_by(_SLOT, c.vital).order_by(_SLOT)


@cache
def _last_period_with(side: str) -> Executable:
    c = periods.c
    return select(func.max(c.start)).where(
        *_within(periods), c.vital == bindparam("vital"), c[side] == _VALUE
    )
