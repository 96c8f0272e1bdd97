"""The care team's letters to a patient: writing one, offering it to the gateway, and what became of it."""

import unicodedata
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from gateway.domain.errors import VitalgateError
from gateway.domain.letters import LONGEST_LETTER, MOST_LETTERS, Letter
from gateway.domain.records import LetterRecord
from gateway.domain.times import DAY
from gateway.hospital.care import orders
from gateway.hospital.care.patients import note, own_summary, patient_row
from gateway.hospital.db.parameters import LIMIT, PATIENT
from gateway.hospital.db.tables import AnyRow, letters, patients
from gateway.wire.messages import LetterOrder, Summary

# Advice that has waited longer may have become wrong.
OFFERED_FOR = 7 * DAY
# Controls, and the marks that make text read in another order than it was typed.
_REORDERING = {"LRO", "RLO", "LRE", "RLE", "PDF", "LRI", "RLI", "FSI", "PDI"}
_l = letters.c
_NEWEST = select(letters).where(_l.patient == PATIENT).order_by(_l.number.desc()).limit(LIMIT)
_LATER = (
    select(letters)
    .where(_l.patient == bindparam("patient"), _l.number > bindparam("has"), _l.written > bindparam("since"))
    .order_by(_l.number)
)


class NotSent(VitalgateError):
    """Its words say what to change."""


def obstacle(gateway: str | None, summary: dict[str, Any] | None) -> str | None:
    """Why no letter can reach this home. A gateway that has yet to connect may well take one."""
    if not gateway:
        return "this patient has no gateway"
    if summary and not _takes_letters(summary):
        return "this home's gateway has software that cannot take messages; ring the patient"
    return None


def _takes_letters(summary: dict[str, Any]) -> bool:
    return LetterOrder.channel in (summary.get("understands") or {}).get("orders", ())


def write(sql: Connection, patient: str, author: str, typed: str, now: float) -> int:
    """Returns its number."""
    text = _checked(typed)
    sql.execute(select(patients.c.id).where(patients.c.id == patient).with_for_update())
    row = patient_row(sql, patient)
    summary = own_summary(row)
    if reason := obstacle(row.gateway, summary):
        raise NotSent(reason)
    has = summary.get("letters_version", 0) if summary else 0
    if sum("delivered" not in each.changes for each in _owed(sql, patient, has, now)) >= MOST_LETTERS:
        raise NotSent(f"{MOST_LETTERS} messages are already waiting for this home; ring the patient")
    # By the clock, so that a database restored from a backup uses no number again.
    last = sql.scalar(select(func.max(_l.number)).where(_l.patient == patient)) or 0
    number = max(int(now * 1000), last + 1, has + 1)
    stored = {"author": author, "text": text, "written": now, "changes": {}}
    sql.execute(insert(letters).values(patient=patient, number=number, **stored))
    note(sql, patient, f'{author} wrote to the patient: "{text}"', now)
    if summary:
        _offer(sql, row.gateway, patient, has, now)
    return number


def _checked(typed: str) -> str:
    text = "".join(
        character
        for character in " ".join(typed.split())
        if unicodedata.category(character) != "Cc" and unicodedata.bidirectional(character) not in _REORDERING
    ).strip()
    if not any(map(str.isalnum, text)):
        raise NotSent("the message has no words")
    if len(text) > LONGEST_LETTER:
        raise NotSent(f"the message has {len(text)} characters; shorten it to {LONGEST_LETTER}")
    return text


def follow(sql: Connection, gateway: str, summary: Summary, now: float) -> None:
    """Takes a manifest from the patient's own gateway."""
    understood = summary.understands and LetterOrder.channel in summary.understands.orders
    if not (understood and _offer(sql, gateway, summary.patient, summary.letters_version, now)):
        orders.withdraw(sql, gateway, LetterOrder.channel)


def _offer(sql: Connection, gateway: str, patient: str, has: int, now: float) -> bool:
    """All in one order, as a gateway takes no letter after a later one. False if there is none."""
    owed = tuple(
        Letter(each.number, each.author, each.text, datetime.fromtimestamp(each.written, UTC))
        for each in _owed(sql, patient, has, now)[-MOST_LETTERS:]
    )
    if owed:
        order = LetterOrder(gateway=gateway, patient=patient, letters=owed)
        orders.place(sql, order, order.channel, owed[-1].number)
    return bool(owed)


def _owed(sql: Connection, patient: str, has: int, now: float) -> list[AnyRow]:
    """A gateway that takes another's place also gets what was unread on that one's screen."""
    return [
        each
        for each in sql.execute(_LATER, {"patient": patient, "has": has, "since": now - OFFERED_FOR})
        if "read" not in each.changes and (not each.ways or "screen" in each.ways)
    ]


def follow_record(sql: Connection, patient: str, record: LetterRecord, time: float) -> None:
    """Records come twice and in any order, so each change keeps its latest time."""
    this = (_l.patient == patient, _l.number == record.letter)
    row = sql.execute(select(letters).where(*this).with_for_update()).first()
    if row and time >= row.changes.get(record.change, time):
        ways = record.ways if record.change == "delivered" else row.ways
        sql.execute(
            update(letters).where(*this).values(changes=row.changes | {record.change: time}, ways=ways)
        )


def newest(sql: Connection, patient: str, limit: int) -> list[AnyRow]:
    return list(sql.execute(_NEWEST, {"patient": patient, "limit": limit}))
