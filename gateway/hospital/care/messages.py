"""People's words on the worklist. Each is an entry of its own, and stays open until someone has read it."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, insert, select, update

from gateway.hospital import clock
from gateway.hospital.care.patients import NotFound, note, touch
from gateway.hospital.db.parameters import LIMIT, PATIENT
from gateway.hospital.db.tables import AnyRow, reviews

# No review's cause holds a slash, so none is ever taken for a message.
_CAUSE = "message/words"
# The patient of words that cannot be told to be about anyone.
NO_PATIENT = ""
# The role of someone who replies to the hospital's own texts.
ON_CALL = "on call"
# The role of a gateway, where the server has put what it sent into words.
GATEWAY = "gateway"
_r = reviews.c
IS_MESSAGE = _r.cause == _CAUSE
UNREAD = IS_MESSAGE & _r.closed.is_(None)
_OLDEST_UNREAD = select(reviews).where(UNREAD, _r.patient == PATIENT).order_by(_r.key).limit(LIMIT)
_WHOSE_UNREAD = select(_r.patient).where(UNREAD)


class Words(NamedTuple):
    """Stored as the entry's `reasons`, in this order."""

    text: str
    by: str
    role: str
    phone: str | None
    # By the gateway's clock, if that was set. Timers never use it.
    written: float | None = None

    @property
    def author(self) -> str:
        return f"{self.by} ({self.role}), {self.phone}" if self.phone else f"{self.by} ({self.role})"


def words_of(entry: AnyRow) -> Words | None:
    """None for a review."""
    return Words(*entry.reasons) if entry.cause == _CAUSE else None


def forward(sql: Connection, patient: str, words: Words, received: float, alert: int | None) -> None:
    """From a gateway. `alert` names the message there, so one that is recorded again is known."""
    if alert is None or not _is_listed(sql, patient, words, IS_MESSAGE & (_r.alert == alert)):
        _add(sql, patient, words, received, alert)


def keep_once(sql: Connection, patient: str, words: Words, received: float) -> bool:
    """False if the same words are still unread."""
    is_new = not _is_listed(sql, patient, words, UNREAD)
    if is_new:
        _add(sql, patient, words, received, None)
    return is_new


def remind(sql: Connection, patient: str, words: Words, now: float, every: float) -> None:
    """Of something that goes on. Once read, the same words wait that many seconds."""
    if not _is_listed(sql, patient, words, UNREAD | (IS_MESSAGE & (_r.closed > now - every))):
        _add(sql, patient, words, now, None)


def keep_reply(sql: Connection, patient: str, words: Words, received: float) -> None:
    """From someone on call. A phone that answers every page with the same words is listed once."""
    if keep_once(sql, patient, words, received) and patient != NO_PATIENT:
        note(sql, patient, f'{words.author} texted the hospital: "{words.text}"')


def _is_listed(sql: Connection, patient: str, words: Words, among: ColumnElement[bool]) -> bool:
    listed = (Words(*each) for each in sql.scalars(select(_r.reasons).where(_r.patient == patient, among)))
    return (words.text, words.author) in [(each.text, each.author) for each in listed]


def _add(sql: Connection, patient: str, words: Words, received: float, alert: int | None) -> None:
    entry = {"patient": patient, "cause": _CAUSE, "reasons": list(words), "opened": received, "alert": alert}
    sql.execute(insert(reviews).values(entry))
    touch(sql, patient)


def mark_read(sql: Connection, key: int, by: str) -> AnyRow:
    """The first reader is the one remembered."""
    entry = sql.execute(select(reviews).where(_r.key == key, IS_MESSAGE).with_for_update()).first()
    if entry is None:
        raise NotFound("there is no such message")
    if entry.closed is None:
        sql.execute(update(reviews).where(_r.key == key).values(owner=by, outcome="read", closed=clock.now()))
        if entry.patient != NO_PATIENT:
            note(sql, entry.patient, f"{by} read the message from {Words(*entry.reasons).by}")
    return entry


def unread(sql: Connection, patient: str, limit: int) -> list[AnyRow]:
    """Oldest first."""
    return list(sql.execute(_OLDEST_UNREAD, {"patient": patient, "limit": limit}))


def count_unread(sql: Connection) -> dict[str, int]:
    """By patient."""
    return Counter(sql.scalars(_WHOSE_UNREAD).all())
