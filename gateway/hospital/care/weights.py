"""How each patient's weight has moved: since the day before, and over the week."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, func, select

from gateway.domain.reading import IMPLAUSIBLE
from gateway.domain.times import DAY, HOUR
from gateway.hospital.db.tables import latest, readings

# Nobody weighs at the same minute each day, and two weighings of one morning are not a change.
_WEEK, _ANOTHER_DAY = 7 * DAY + 6 * HOUR, 16 * HOUR


class Change(NamedTuple):
    kilograms: float
    days: int


def changes(sql: Connection, ids: Collection[str]) -> dict[str, list[Change]]:
    """Of the latest weight: from the last on an earlier day, and from the first within a week of it."""
    found: dict[str, list[Change]] = defaultdict(list)
    for patient, time, weight, *earlier in sql.execute(_statement(), {"ids": list(ids)}):
        for then, was in dict(zip(earlier[::2], earlier[1::2], strict=True)).items():
            if then is not None:
                found[patient].append(Change(round(weight - was, 1), round((time - then) / DAY)))
    return found


@cache
def _statement() -> Select[*tuple[Any, ...]]:
    # A weight is never packed.
    r, newest = readings.c, latest.c
    believed = r.weight.is_not(None) & ~func.coalesce(r.details, "").contains(f'"{IMPLAUSIBLE}weight"')
    before = (r.patient == newest.patient, believed, r.time <= newest.time - _ANOTHER_DAY)
    earlier = (
        select(column).where(*before, *within).order_by(order).limit(1).scalar_subquery()
        for order, within in ((r.time.desc(), ()), (r.time, (r.time >= newest.time - _WEEK,)))
        for column in (r.time, r.weight)
    )
    theirs = newest.patient.in_(bindparam("ids", expanding=True))
    return select(newest.patient, newest.time, newest.value, *earlier).where(theirs, newest.vital == "weight")
