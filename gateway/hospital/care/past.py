"""A patient's past: their stored events."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Executable, Text, bindparam, func, select, union_all

from gateway.domain.responses import MESSAGE
from gateway.hospital.db.parameters import IDS
from gateway.hospital.db.tables import AnyRow, events, patients
from gateway.hospital.ingest.parse import stored_event

_e = events.c
STORED = (_e.run, _e.seq, _e.time, _e.trusted, _e.body)
# Later than any event.
ENDLESS = 2.0**40
# These only track a fallback text. Bodies are compact JSON, in which text has its quotes escaped.
_TRACKS_A_MESSAGE = (_e.type == "alert") & _e.body.contains(f'"kind":"{MESSAGE.kind}"')
_KIND, _earlier = bindparam("kind", type_=Text), events.alias().c
_OF_A_KIND = select(_e.patient, *STORED).where(_e.type == _KIND)
_RECENT = _OF_A_KIND.where(_e.patient.in_(IDS), _e.time > bindparam("since")).order_by(
    _e.time.desc(), _e.seq.desc()
)
_LAST_TIME = select(func.max(_earlier.time)).where(_earlier.patient == patients.c.id, _earlier.type == _KIND)
_NEWEST_OF_EACH = _OF_A_KIND.join_from(patients, events, _e.patient == patients.c.id).where(
    patients.c.id.in_(IDS), _e.time == _LAST_TIME.correlate(patients).scalar_subquery()
)


class Stored(NamedTuple):
    run: int
    seq: int
    time: float
    trusted: bool
    # One of `domain.records`, of the type that was asked for.
    record: Any


def stored(row: AnyRow) -> Stored:
    return Stored(row.run, row.seq, row.time, row.trusted, stored_event(row.body))


def newest_events(
    sql: Connection, patient: str, types: Collection[str], limit: int, before: float = ENDLESS
) -> list[Stored]:
    rows = sql.execute(_newest(tuple(types), limit), {"patient": patient, "before": before}).all()
    newest = sorted(rows, key=lambda row: (row.time, row.seq), reverse=True)[:limit]
    return list(map(stored, newest))


def newest_of_each(sql: Connection, ids: Collection[str], kind: str) -> dict[str, Stored]:
    """Each patient's newest event of one type."""
    rows = sql.execute(_NEWEST_OF_EACH, {"ids": list(ids), "kind": kind})
    return {row.patient: stored(row) for row in sorted(rows, key=lambda row: row.seq)}


def recent_of_each(sql: Connection, ids: Collection[str], kind: str, since: float) -> dict[str, list[Stored]]:
    """Each patient's events of one type, newest first."""
    found = defaultdict(list)
    for row in sql.execute(_RECENT, {"ids": list(ids), "kind": kind, "since": since}).all():
        found[row.patient].append(stored(row))
    return found


@cache
def _newest(types: tuple[str, ...], limit: int) -> Executable:
    """One statement, in which each type reads only the end of its own stretch of the index."""
    own = select(*STORED).where(
        _e.patient == bindparam("patient"), _e.time < bindparam("before"), ~_TRACKS_A_MESSAGE
    )
    newest = own.order_by(_e.time.desc(), _e.seq.desc()).limit(limit)
    return union_all(*(select(newest.where(_e.type == each).subquery()) for each in types))


def newest_event(sql: Connection, patient: str, *types: str) -> Stored | None:
    return next(iter(newest_events(sql, patient, types, 1)), None)
