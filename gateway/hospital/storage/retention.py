"""Removes streamed readings once they are older than the hospital chooses to keep. By default none is."""

from collections.abc import Iterator

from sqlalchemy import Connection, delete, func, select, tuple_

from gateway.domain.times import DAY, HOUR, rfc3339
from gateway.hospital.admin import audit
from gateway.hospital.care import alerts
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from gateway.hospital.db.tables import latest, packs
from gateway.hospital.settings import Retention

_PACKS_AT_ONCE = 100
_p, _a = packs.c, tables.alerts.c


def in_words(retention: Retention) -> str:
    if retention.streams is None:
        return "Everything is kept for ever. `streams` under [retention] would limit that."
    return (
        f"Streamed readings are removed after {retention.streams / DAY:g} days, except from the day before an"
        " alert that is still open. Their five-minute summaries, single readings, alerts, events, ECG strips,"
        " recordings, notes, plans and the audit trail are kept for ever."
    )


def kept_since(sql: Connection, retention: Retention, now: float) -> float | None:
    """The homes' clocks must agree that the time has passed, so this server's cannot wipe the record."""
    if retention.streams is None or (newest := sql.scalar(select(func.max(latest.c.time)))) is None:
        return None
    return float((min(now, newest) - retention.streams) // DAY * DAY)


def remove_before(database: Database, patient: str, since: float) -> Iterator[int]:
    """Yields the number of readings that each transaction removed."""
    with database.reading() as sql:
        is_due = sql.scalar(select(_p.hour).where(_p.patient == patient, _p.hour < int(since)).limit(1))
    while is_due is not None and (removed := database.write_from_a_thread(_remove_some, patient, since)):
        yield removed


def _remove_some(sql: Connection, patient: str, since: float) -> int:
    opened = sql.scalar(select(func.min(_a.opened)).where(_a.patient == patient, alerts.OPEN))
    before = since if opened is None else min(since, opened - DAY)
    # One that came late, or with a wrong date, still has its full term.
    old = (_p.patient == patient, _p.hour <= int(before - HOUR), _p.last_update < since)
    oldest = select(_p.run, _p.last_seq).where(*old).order_by(_p.hour).limit(_PACKS_AT_ONCE)
    chosen = delete(packs).where(tuple_(_p.run, _p.last_seq).in_(oldest))
    if removed := sum(sql.scalars(chosen.returning(_p.number))):
        detail = f"{removed} from before {rfc3339(before)}"
        audit.record(sql, "retention", "local", "removed streamed readings", patient, detail)
    return int(removed)
