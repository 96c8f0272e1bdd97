"""Whom each alert has reached, from the home and from the hospital, and what they answered."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, Literal

from sqlalchemy import Connection, select

from gateway.alerts.outbox import ALERTING
from gateway.alerts.wording import QUESTIONS
from gateway.domain.records import AlertRecord, SmsRecord
from gateway.hospital.db.parameters import IDS
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import AnyRow, reach

Sender = Literal["home", "hospital"]

# A provider's acceptance counts until a report says otherwise.
_GOT_THROUGH = ("accepted", "delivered")
_ANSWERS = ("acknowledged", "declined", "deferred")
# A key of PostgreSQL's must be short.
_LONGEST_NAME = 200
_UNTEXTED = {"outcome": None, "time": 0.0, "seq": 0, "was_reached": False, "answer": None, "answered": 0.0}
_r = reach.c
_OF_ALERTS = select(reach).where(_r.alert.in_(IDS)).order_by(_r.sender, _r.role, _r.name)


def texted(sql: Connection, alert: int, sender: Sender, text: SmsRecord, time: float, seq: int = 0) -> None:
    """Only a text that raises the alarm counts. Records come in any order."""
    if text.purpose not in (*ALERTING, *QUESTIONS):
        return
    row = _row(sql, alert, sender, text.role, text.to)
    row["was_reached"] |= text.outcome == "delivered"
    if (time, seq) >= (row["time"], row["seq"]):
        # Any outcome but a report is that of a further text.
        row["was_reached"] |= row["outcome"] == "accepted" and text.outcome != "undelivered"
        row |= {"outcome": text.outcome, "time": time, "seq": seq}
    upsert(sql, reach, row)


def answered(
    sql: Connection, alert: int, sender: Sender, role: str, name: str, answer: str, time: float
) -> None:
    row = _row(sql, alert, sender, role, name)
    if time >= row["answered"]:
        upsert(sql, reach, row | {"answer": answer, "answered": time})


def follow(sql: Connection, alert: int, record: AlertRecord, time: float) -> None:
    if record.change in _ANSWERS and record.by and record.role:
        answered(sql, alert, "home", record.role, record.by, record.change, time)


def of_alerts(sql: Connection, keys: Collection[int]) -> dict[int, list[AnyRow]]:
    found = defaultdict(list)
    for row in sql.execute(_OF_ALERTS, {"ids": list(keys)}).all():
        found[row.alert].append(row)
    return found


def got_through(contact: AnyRow) -> bool:
    return bool(contact.was_reached or contact.answer or contact.outcome in _GOT_THROUGH)


def _row(sql: Connection, alert: int, sender: Sender, role: str, name: str) -> dict[str, Any]:
    key = {"alert": alert, "sender": sender, "role": role, "name": name[:_LONGEST_NAME]}
    known = sql.execute(select(reach).filter_by(**key)).first()
    return known._asdict() if known else key | _UNTEXTED
