"""What a gateway's records and manifests change about its alerts."""

from collections.abc import Collection
from typing import Any, get_args

from sqlalchemy import Connection, bindparam, select, update

from gateway.domain.records import AlertRecord, Ending
from gateway.domain.times import MINUTE
from gateway.hospital.care import orders
from gateway.hospital.care.alerts import ENDS, OPEN
from gateway.hospital.care.kinds import response_of
from gateway.hospital.care.patients import note, summary_of, touch
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import alerts, key_of
from gateway.hospital.settings import OFFLINE_AFTER

_STILL_NEWS = 5 * MINUTE
_MOST_LISTED = 500
_UNANSWERED = {"responder": None, "former_responder": None, "ending": None, "unconfirmed": False}
_a = alerts.c
_UNCONFIRMED_SINCE = select(_a.key, _a.alert).where(
    _a.gateway == bindparam("gateway"), _a.unconfirmed, _a.changed < bindparam("since")
)


def follow(sql: Connection, gateway: str, patient: str, record: AlertRecord, time: float, now: float) -> None:
    """Records come in any order, so the gateway's ending is final and only a newer one changes the rest."""
    key = key_of(gateway, record.alert)
    known = sql.execute(select(alerts).where(_a.key == key).with_for_update()).first()
    row: dict[str, Any] = {"gateway": gateway, "alert": record.alert, "patient": patient, "kind": record.kind}
    fresh = {"key": key, "opened": time, "changed": time, "live": False, "revision": 0, "worse_at": 0}
    row |= known._asdict() if known else fresh | _UNANSWERED | {"ward_serial": 0}
    if record.revision > row["revision"]:
        row["last_sign"] = time
        if record.change not in get_args(Ending):
            _void_outdated_answer(sql, row, record)
    newest = (record.revision, time) >= (row["revision"], row["changed"])
    if newest:
        row |= {"changed": time, "kind": record.kind, "causes": record.causes, "reasons": record.reasons}
        row |= {"revision": record.revision, "worse_at": record.worse_at}
    row["opened"] = min(row["opened"], time)
    if record.role == "doctor" and record.change in ("acknowledged", *ENDS.values()):
        row["answered"] = min(row.get("answered") or time, time)
    row["live"] = row["live"] or now - time < _STILL_NEWS or record.alert in _listed_open(sql, gateway)
    if record.change in get_args(Ending):
        if row["unconfirmed"] and record.change == "superseded":
            _note_void(sql, row)
        if row["unconfirmed"] or not row["ending"]:
            row |= {"ending": record.change, "unconfirmed": False, "responder": record.by or row["responder"]}
    elif not row["ending"] and record.revision >= row["worse_at"]:
        _follow_responder(sql, row, record, newest)
    row["ward_serial"] = max(row["ward_serial"], record.ward_serial)
    upsert(sql, alerts, row)


def _follow_responder(sql: Connection, row: dict[str, Any], record: AlertRecord, newest: bool) -> None:
    responder = row["responder"]
    if record.change == "declined" and newest and record.by == responder:
        row |= {"responder": None, "former_responder": responder}
    if record.change != "acknowledged" or response_of(record.kind).taken_by not in (None, record.role):
        return
    # It may be the echo of an answer that they have since given up.
    given_up = record.by == row["former_responder"] and (
        record.ward_serial < row["ward_serial"] or not newest
    )
    if record.by != responder and not given_up and (newest or not responder):
        row["responder"] = record.by
        if responder:
            row["former_responder"] = responder
            note(
                sql, row["patient"], f"{record.by} answered the home's text, and takes over from {responder}"
            )


def _void_outdated_answer(sql: Connection, row: dict[str, Any], record: AlertRecord) -> None:
    """The gateway would refuse it, so the alert is unanswered again."""
    is_worse = not row["ending"] and row["responder"] and record.worse_at > row["revision"]
    if row["unconfirmed"] or is_worse:
        _note_void(sql, row)
        row |= _UNANSWERED
        orders.withdraw_subject(sql, row["gateway"], row["alert"])


def _note_void(sql: Connection, row: dict[str, Any]) -> None:
    note(sql, row["patient"], f"The answer of {row['responder']} did not count: the home had further news")


def causes_of(sql: Connection, key: int | None) -> list[str]:
    return sql.scalar(select(_a.causes).where(_a.key == key)) or []


def _listed_open(sql: Connection, gateway: str) -> Collection[str]:
    return (summary_of(sql, gateway) or {}).get("alerts") or ()


def still_open(sql: Connection, gateway: str, ids: Collection[str], now: float) -> None:
    """`ids` are those that a manifest lists. That confirms an ending whose own record never comes."""
    listed = list(ids)[:_MOST_LISTED]
    if listed:
        found = update(alerts).where(_a.gateway == gateway, OPEN, ~_a.live, _a.alert.in_(listed))
        touch(sql, *set(sql.scalars(found.values(live=True).returning(_a.patient))))
    # Manifests wait behind readings, so one that comes sooner may be older than the alert itself.
    long_asked = sql.execute(_UNCONFIRMED_SINCE, {"gateway": gateway, "since": now - OFFLINE_AFTER})
    if keys := [key for key, alert in long_asked if alert not in listed]:
        # One that is listed and not yet known may be what has superseded it.
        known = sql.scalars(select(_a.key).where(_a.key.in_([key_of(gateway, each) for each in listed])))
        if len(known.all()) == len(set(ids)):
            confirmed = update(alerts).where(_a.key.in_(keys)).values(unconfirmed=False)
            touch(sql, *set(sql.scalars(confirmed.returning(_a.patient))))
