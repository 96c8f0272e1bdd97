"""What clinicians write about a patient: notes, calls, and that they have seen them. None is ever changed."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import Connection, func, insert, select

from gateway.hospital.care.patients import patient_row, touch
from gateway.hospital.db.parameters import IDS, LIMIT, PATIENT
from gateway.hospital.db.tables import AnyRow, notes

Kind = Literal["note", "call", "no_answer", "seen"]

LONGEST = 2000
_DID: dict[Kind, str] = {
    "note": "noted",
    "call": "spoke with them by phone",
    "no_answer": "rang, and nobody answered",
    "seen": "marked them as seen",
}
_n = notes.c
_WRITTEN = _n.kind.is_not(None)
_SEEN = _n.kind == "seen"
_NEWEST = select(notes).where(_n.patient == PATIENT, _WRITTEN, ~_SEEN).order_by(_n.time.desc()).limit(LIMIT)
_LAST = select(func.max(_n.key)).where(_n.patient.in_(IDS), _WRITTEN).group_by(_n.patient)
_LAST_SEEN = select(notes).where(_n.key.in_(_LAST.where(_SEEN)))
_LAST_SAID = select(notes).where(_n.key.in_(_LAST.where(~_SEEN)))


def add(sql: Connection, patient: str, kind: Kind, by: str, words: str, now: float) -> None:
    text = f"{by} {_DID[kind]}: {words}" if words else f"{by} {_DID[kind]}"
    entry = {"patient": patient_row(sql, patient).id, "time": now, "text": text, "kind": kind, "author": by}
    sql.execute(insert(notes).values(entry))
    touch(sql, patient)


def newest(sql: Connection, patient: str, limit: int) -> list[AnyRow]:
    return list(sql.execute(_NEWEST, {"patient": patient, "limit": limit}))


def last_seen(sql: Connection, ids: Collection[str]) -> dict[str, AnyRow]:
    return {row.patient: row for row in sql.execute(_LAST_SEEN, {"ids": list(ids)})}


def last_note_or_call(sql: Connection, ids: Collection[str]) -> dict[str, AnyRow]:
    return {row.patient: row for row in sql.execute(_LAST_SAID, {"ids": list(ids)})}
