"""A department's week, as the pager will read it from the rota."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from gateway.hospital.care.routing import Shift

_A_MONDAY = date(2024, 1, 1)


class Stretch(NamedTuple):
    start: time
    # Midnight is the end of the day.
    end: time
    # Those who are texted first. With nobody, it is a gap.
    names: tuple[str, ...]


def week_of(shifts: Sequence[Shift]) -> list[list[Stretch]]:
    """Each day from Monday, in stretches that cover all of it."""
    return _week_of(tuple(shifts))


@lru_cache(maxsize=256)
def _week_of(shifts: tuple[Shift, ...]) -> list[list[Stretch]]:
    edges = sorted({time(0), *(edge for shift in shifts if shift.hours for edge in shift.hours)})
    return [_day(shifts, _A_MONDAY + timedelta(days), edges) for days in range(7)]


def _day(shifts: Sequence[Shift], day: date, edges: Sequence[time]) -> list[Stretch]:
    alike = groupby(edges, lambda edge: _first_rank(shifts, datetime.combine(day, edge)))
    starts = [(next(together), names) for names, together in alike]
    ends = [*(start for start, _ in starts[1:]), time(0)]
    return [Stretch(start, end, names) for (start, names), end in zip(starts, ends, strict=True)]


def _first_rank(shifts: Sequence[Shift], local: datetime) -> tuple[str, ...]:
    on = [shift for shift in shifts if shift.covers(local)]
    first = min((shift.backup for shift in on), default=0)
    return tuple(sorted({shift.name for shift in on if shift.backup == first}))
