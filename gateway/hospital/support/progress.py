"""A support order from its making to its end.

A gateway's oldest open order is sent in reply to each of its manifests, until one brings the outcome. Only
such a reply is obeyed, so an order that the hospital no longer sends cannot be carried out later.
"""

from contextlib import suppress
from enum import StrEnum, auto

from pydantic import ValidationError
from sqlalchemy import ColumnElement, Connection, bindparam, exists, select, update

from gateway.domain.signatures import Untrusted
from gateway.hospital.admin import audit
from gateway.hospital.care import orders
from gateway.hospital.care.patients import note
from gateway.hospital.db.tables import AnyRow, patients, support_orders
from gateway.hospital.support import identities
from gateway.wire.messages import Manifest
from gateway.wire.support import Outcome, SupportOrder


class State(StrEnum):
    WAITING = auto()
    SENT = auto()
    # The gateway's own word.
    DOING = auto()
    DONE = auto()
    REFUSED = auto()
    UNDONE = auto()
    # It never left.
    DROPPED = auto()
    # It may have left, and is no longer sent. An outcome that comes after all takes the place of this.
    UNANSWERED = auto()


OPEN = (State.WAITING, State.SENT, State.DOING)
# Clinicians should know of these, as they change where readings come from.
ABOUT_SENSORS = ("sensor", "pair")
_s = support_orders.c
IS_OPEN = _s.state.in_(OPEN)
KIT_IS_STILL_THEIRS = exists().where(patients.c.id == _s.patient, patients.c.gateway == _s.gateway)
_OPEN_FOR_A_GATEWAY = select(support_orders).where(_s.gateway == bindparam("id"), IS_OPEN).order_by(_s.made)


def follow(sql: Connection, gateway: str, manifest: Manifest, now: float) -> None:
    news, understands = manifest.support, manifest.summary.understands
    if not understands or not understands.jobs:
        return
    if news and news.outcome:
        with suppress(Untrusted, ValidationError):
            _take_outcome(sql, gateway, news.order, news.outcome)
    if news and news.identity:
        identities.keep(sql, gateway, news.identity)
        give_up(sql, (_s.gateway == gateway) & (_s.key != news.identity.key), "the gateway has a new key")
    for row in sql.execute(_OPEN_FOR_A_GATEWAY, {"id": gateway}).all():
        if row.until > now:
            send(sql, SupportOrder.model_validate_json(row.body), manifest.token)
            if row.state == State.WAITING:
                sql.execute(update(support_orders).where(_s.id == row.id, IS_OPEN).values(state=State.SENT))
            return


def send(sql: Connection, order: SupportOrder, token: str) -> None:
    orders.place(sql, order.model_copy(update={"token": token}), order.channel)


def _take_outcome(sql: Connection, gateway: str, order: str, packed: str) -> None:
    unsettled = IS_OPEN | (_s.state == State.UNANSWERED)
    this = (_s.id == order, _s.gateway == gateway, unsettled)
    if not (row := sql.execute(select(support_orders).where(*this).with_for_update()).first()):
        return
    outcome = Outcome.unpacked(packed, row.key, row.reply_key)
    if outcome.state != "doing":
        lines = [_printable(line) for line in outcome.lines]
        _end(sql, row, State(outcome.state), _printable(outcome.summary), lines, by=f"gateway {gateway}")
    elif row.state in OPEN:
        sql.execute(update(support_orders).where(*this).values(state=State.DOING))


def _printable(words: str) -> str:
    """They come from the gateway, and must not drive a terminal."""
    return "".join(filter(str.isprintable, words))


def give_up(
    sql: Connection,
    which: ColumnElement[bool],
    why: str,
    *,
    by: str = "the server",
    may_have_left: bool = False,
) -> None:
    for row in sql.execute(select(support_orders).where(which, IS_OPEN).with_for_update()).all():
        has_stayed = row.state == State.WAITING and not may_have_left
        orders.withdraw(sql, row.gateway, SupportOrder.channel)
        _end(sql, row, State.DROPPED if has_stayed else State.UNANSWERED, why, None, by=by)


def give_up_all(sql: Connection, gateway: str, why: str) -> None:
    give_up(sql, _s.gateway == gateway, why)


def after_a_restore(sql: Connection) -> None:
    """Since the backup, each may have been carried out or cancelled."""
    give_up(sql, IS_OPEN, "a backup was restored", may_have_left=True)


def provider_changed(sql: Connection, gateway: str, patient: str) -> bool:
    """From afar, on this kit or on one of this patient's."""
    theirs = (_s.gateway == gateway) | (_s.patient == patient)
    return bool(sql.scalar(select(exists().where(theirs, _s.kind == "sms", _s.state == State.DONE))))


def _end(
    sql: Connection, row: AnyRow, state: State, summary: str, lines: list[str] | None, *, by: str
) -> None:
    ended = {"state": state, "summary": summary, "lines": lines, "body": None}
    ended["reply_key"] = row.reply_key if state is State.UNANSWERED else None
    sql.execute(update(support_orders).where(_s.id == row.id).values(ended))
    detail = f"{row.gateway} {row.id}: {row.words}: {summary}"
    audit.record(sql, by, "local", f"ended a support order as {state}", row.patient, detail)
    is_theirs = select(_s.id).where(_s.id == row.id, KIT_IS_STILL_THEIRS)
    if state is State.DONE and row.kind in ABOUT_SENSORS and sql.scalar(is_theirs):
        note(sql, row.patient, f"On an order from {row.author}, {summary} ({row.words})")
