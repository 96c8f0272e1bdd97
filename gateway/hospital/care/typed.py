"""Readings that a clinician types in. They are stored at once, and the home's monitor judges them.

Until it has, the hospital holds one that is past a limit as an alert of its own.
"""

from collections.abc import Collection, Mapping
from math import inf
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update

from gateway.domain.careplan import CarePlan
from gateway.domain.errors import VitalgateError
from gateway.domain.limits import Limit
from gateway.domain.reading import COUNTS_AS_NOW, Reading, WardReading, with_off_scale
from gateway.domain.records import Ending
from gateway.domain.responses import NOTE
from gateway.domain.times import DAY, MINUTE, roughly
from gateway.domain.vitals import VITALS, describe
from gateway.hospital.care import alerts, kinds, orders
from gateway.hospital.care.patients import NotFound, note, own_summary, patient_row, plan_of, touch
from gateway.hospital.db import tables
from gateway.hospital.db.parameters import LIMIT, PATIENT
from gateway.hospital.db.tables import AnyRow, key_of, latest, patients, typed_readings
from gateway.hospital.ingest.series import remove_typed, store_typed
from gateway.hospital.settings import OFFLINE_AFTER
from gateway.risk.late import NEWER_MAY_FOLLOW
from gateway.risk.spots import single_reason
from gateway.wire.messages import MOST_WARD_READINGS, ReadingOrder, Summary

# The gateway takes a second dangerous reading as proof of the first, so none may be entered twice.
_SAME_MEASUREMENT = 10 * MINUTE
_STILL_A_DANGER = DAY
_GIVES_WAY_WITHIN = 5 * MINUTE
_t = typed_readings.c
_THEIRS = select(typed_readings).where(_t.patient == PATIENT)
_NEWEST = _THEIRS.order_by(_t.number.desc()).limit(LIMIT)
_UNJUDGED = (
    _THEIRS.where(_t.judged.is_(None), _t.withdrawn_by.is_(None))
    .order_by(_t.number)
    .limit(MOST_WARD_READINGS)
)
_JUDGED_SINCE = _THEIRS.where(_t.judged > bindparam("since"))


def add(sql: Connection, patient: str, reading: Reading, by: str, now: float) -> None:
    """`reading.age` says when it was taken."""
    sql.execute(select(patients.c.id).where(patients.c.id == patient).with_for_update())
    row, taken = patient_row(sql, patient), now - reading.age
    if not row.gateway:
        raise VitalgateError("they have been discharged, so nothing would judge it; readmit them first")
    newest = {each.vital: each for each in sql.execute(select(latest).where(latest.c.patient == patient))}
    if reading.values and all(_repeats(newest.get(v), each, taken) for v, each in reading.values.items()):
        raise VitalgateError("that reading is here already; one entered twice would seem to confirm itself")
    summary = own_summary(row) or {}
    # The clock keeps the numbers rising through a restore of the database.
    last = sql.scalar(select(func.max(_t.number)).where(_t.patient == patient)) or 0
    number = max(int(now), last + 1, summary.get("ward_readings", 0) + 1)
    entry = {"measured": dict(reading.values), "flags": list(reading.flags), "author": by, "typed": now}
    sql.execute(insert(typed_readings).values(patient=patient, number=number, taken=taken, **entry))
    store_typed(sql, patient, WardReading(number, taken, reading.values, reading.flags), by, now)
    ago = f", taken {roughly(reading.age)} earlier" if reading.age >= MINUTE else ""
    note(sql, patient, f"{by} typed in {in_words(reading.values, reading.flags)}{ago}")
    values = with_off_scale(reading.values, reading.flags)
    outdated = {vital for vital in values if vital in newest and newest[vital].time > taken}
    _hold(sql, row, number, values, set(values) if reading.age > _STILL_A_DANGER else outdated, by, now)
    if can_judge(summary):
        _send(sql, row.gateway, patient, _waiting(sql, patient), now)


def withdraw(sql: Connection, patient: str, number: int, by: str, now: float) -> AnyRow:
    """For one that was mistyped, or is someone else's. A gateway that has it already cannot forget it."""
    sql.execute(select(patients.c.id).where(patients.c.id == patient).with_for_update())
    entry = sql.execute(select(typed_readings).where(_t.patient == patient, _t.number == number)).first()
    if entry is None:
        raise NotFound("there is no such typed reading")
    if entry.withdrawn_by:
        raise VitalgateError(f"{entry.withdrawn_by} has withdrawn that reading already")
    sql.execute(update(typed_readings).where(*_this(entry)).values(withdrawn_by=by))
    remove_typed(sql, patient, number, now)
    _end_alert(sql, entry, "false_alarm", now)
    note(sql, patient, f"{by} withdrew {in_words(entry.measured, entry.flags)}, typed in by {entry.author}")
    row = patient_row(sql, patient)
    orders.withdraw(sql, row.gateway, ReadingOrder.channel)
    if can_judge(own_summary(row) or {}):
        _send(sql, row.gateway, patient, _waiting(sql, patient), now)
    return entry


def can_judge(summary: Mapping[str, Any]) -> bool:
    return ReadingOrder.channel in (summary.get("understands") or {}).get("orders", ())


def in_words(values: Mapping[str, float], flags: Collection[str]) -> str:
    return ", ".join(
        f"{VITALS[vital].label} {'HI' if value > 0 else 'LO'}"
        if abs(value) == inf
        else describe(vital, value)
        for vital, value in with_off_scale(values, flags).items()
    )


def newest_typed(sql: Connection, patient: str, limit: int) -> list[AnyRow]:
    return list(sql.execute(_NEWEST, {"patient": patient, "limit": limit}))


def follow(sql: Connection, gateway: str, summary: Summary, now: float) -> None:
    """Takes a manifest from the patient's own gateway."""
    if not summary.understands or ReadingOrder.channel not in summary.understands.orders:
        return
    waiting = _waiting(sql, summary.patient)
    for each in waiting:
        if each.number <= summary.ward_readings:
            sql.execute(update(typed_readings).where(*_this(each)).values(judged=now))
            touch(sql, each.patient)
    _give_way(sql, summary.patient, now)
    _send(sql, gateway, summary.patient, [e for e in waiting if e.number > summary.ward_readings], now)


def _waiting(sql: Connection, patient: str) -> list[AnyRow]:
    return list(sql.execute(_UNJUDGED, {"patient": patient}))


def _send(sql: Connection, gateway: str, patient: str, waiting: list[AnyRow], now: float) -> None:
    if waiting:
        readings = [
            WardReading(each.number, each.taken, each.measured, tuple(each.flags)) for each in waiting
        ]
        order = ReadingOrder(gateway=gateway, patient=patient, sent=now, readings=tuple(readings))
        orders.place(sql, order, order.channel, waiting[-1].number)


def _this(entry: AnyRow) -> tuple[ColumnElement[bool], ...]:
    return _t.patient == entry.patient, _t.number == entry.number


def _give_way(sql: Connection, patient: str, now: float) -> None:
    """The hospital's alerts end once the gateway has had time to raise its own."""
    for each in sql.execute(_JUDGED_SINCE, {"patient": patient, "since": now - _GIVES_WAY_WITHIN}).all():
        is_present = each.judged - each.taken < COUNTS_AS_NOW
        # One that grew old while it waited is mere history to the gateway, so a clinician must end its alert.
        came_at_once = each.judged - each.typed < OFFLINE_AFTER
        if is_present or (came_at_once and now - each.judged > NEWER_MAY_FOLLOW):
            _end_alert(sql, each, "superseded", now)


def _end_alert(sql: Connection, entry: AnyRow, ending: Ending, now: float) -> None:
    held = update(tables.alerts).where(
        tables.alerts.c.key == _alert_key(entry.patient, entry.number), alerts.OPEN
    )
    if sql.execute(held.values(ending=ending, changed=now)).rowcount:
        touch(sql, entry.patient)


def _hold(
    sql: Connection,
    row: AnyRow,
    number: int,
    values: Mapping[str, float],
    past: set[str],
    by: str,
    now: float,
) -> None:
    """`past` are the vitals for which it no longer says how the patient is."""
    plan = plan_of(sql, row.id)
    passed = [limit for vital, value in values.items() if (limit := _gravest_limit(plan, vital, value))]
    if not passed:
        return
    urgent = any(limit.response.urgent and limit.vital not in past for limit in passed)
    kind = (kinds.TYPED_PAGE if urgent else kinds.TYPED_REVIEW).kind
    reasons = [
        f"{single_reason(each.vital, each.rule.bound, values[each.vital])}, typed by {by}" for each in passed
    ]
    names = {"key": _alert_key(row.id, number), "gateway": row.gateway, "alert": kind, "patient": row.id}
    findings = {"kind": kind, "causes": [str(limit.cause) for limit in passed], "reasons": reasons}
    sql.execute(insert(tables.alerts).values(**names, **findings, opened=now, changed=now, live=True))


def _gravest_limit(plan: CarePlan, vital: str, value: float) -> Limit | None:
    """Without the monitor's memory, only the limits on one value by itself can be tried."""
    own = (each for each in plan.limits if each.kind == "spot" and each.vital == vital and each.rule.plain)
    passed = [each for each in own if each.rule.bound.passed_by(value) and each.response is not NOTE]
    return max(passed, key=lambda limit: (limit.response.urgency, limit.depth), default=None)


def _repeats(newest: AnyRow | None, value: float, taken: float) -> bool:
    if newest is None or newest.interval:
        return False
    return bool(round(newest.value, 1) == round(value, 1) and abs(newest.time - taken) < _SAME_MEASUREMENT)


def _alert_key(patient: str, number: int) -> int:
    return key_of(patient, f"typed reading {number}")
