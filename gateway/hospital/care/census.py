"""The state of each patient now. Silence is not health: an old level or value is never given as current."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Executable,
    Select,
    Text,
    bindparam,
    case,
    exists,
    func,
    select,
)

from gateway.domain import freshness
from gateway.domain.careplan import CarePlan
from gateway.domain.reading import IMPLAUSIBLE
from gateway.domain.vitals import VITALS
from gateway.hospital.care import alerts, kinds, retirement
from gateway.hospital.care.clock_steps import CLOCKS_DIFFER_BY
from gateway.hospital.care.patients import expected_home, plans_of
from gateway.hospital.db import tables
from gateway.hospital.db.parameters import IDS, NOW, PATIENT
from gateway.hospital.db.tables import AnyRow, gateways, latest, patients
from gateway.hospital.settings import OFFLINE_AFTER

_p, _g, _a = patients.c, gateways.c, tables.alerts.c
_owner = patients.alias("owner")
WITH_GATEWAY = patients.outerjoin(gateways, _g.id == _p.gateway)
# One whose earlier gateway has not been heard to stop may have lost their monitoring.
AWAITS_A_KIT = (
    _p.gateway.is_not(None)
    & _g.last_contact.is_(None)
    & _g.awaited_since.is_(None)
    & _p.id.not_in(select(tables.assignments.c.patient).where(retirement.IS_LISTED))
)
KIT_AWAITED = "awaited"


class Value(NamedTuple):
    value: float
    time: float
    fresh: bool


class Instant(NamedTuple):
    """The parameters of `state`."""

    now: float
    today: str
    # Normal counts only if it was heard after this, until when news may have been missed.
    heard_since: float = 0.0


def reachable(now: float | ColumnElement[float]) -> ColumnElement[bool]:
    lately = (now - OFFLINE_AFTER, now + CLOCKS_DIFFER_BY)
    return func.coalesce(_g.online & _g.last_contact.between(*lately), False)


# From a statement that selects patients' ids, whether a row of `patients` is among them.
Among = Callable[[Select[Any]], ColumnElement[bool]]

_TODAY, _HEARD_SINCE = bindparam("today", type_=Text), bindparam("heard_since", type_=Double)
REACHABLE = reachable(NOW)
# Only a manifest says that nothing was missed. A gateway that has no key sends none.
_UNHEARD = (func.coalesce(_g.manifest_time, 0) < _HEARD_SINCE) & _g.summary.is_not(None)
_NUMBER_UNHEARD = select(func.count()).select_from(WITH_GATEWAY).where(REACHABLE, _UNHEARD)
_SUMMARIES = select(_p.id, _g.summary).select_from(WITH_GATEWAY).where(_p.id.in_(IDS))
_LATEST = select(latest).where(latest.c.patient.in_(IDS))
_REVISION = select(func.sum(_p.revision + 1))
_OWN_REVISION = _REVISION.where(_p.id == PATIENT)


def count_unheard(sql: Connection, now: float, since: float) -> int:
    """Of the homes that would be shown as online."""
    return sql.scalar(_NUMBER_UNHEARD, {"now": now, "heard_since": since}) or 0


def state(among: Among) -> ColumnElement[str]:
    """A column of `WITH_GATEWAY`, at an `Instant`."""
    emergencies = select(_a.patient).where(kinds.whose_row(kinds.is_emergent), _a.live)
    emergent = among(emergencies.where(alerts.OPEN)) | among(emergencies.where(alerts.UNCONFIRMED))
    own_gateway = exists().where(_owner.c.id == _a.patient, _owner.c.gateway == _a.gateway)
    of_an_earlier_gateway = select(_a.patient).where(
        alerts.OPEN, kinds.whose_row(lambda row: row.level is not None), ~own_gateway
    )
    unjudged = select(_a.patient).where(alerts.OPEN, _a.kind.in_([row.kind for row in kinds.UNJUDGED]))
    in_doubt = (_HEARD_SINCE > 0) & ((_HEARD_SINCE > NOW) | _UNHEARD)
    return case(
        ((_p.level == "emergent") | emergent, "emergent"),
        (among(of_an_earlier_gateway), "serious"),
        (~expected_home(_TODAY) & ~(REACHABLE & (_p.level == "serious")), _p.status),
        (~REACHABLE, "offline"),
        (among(unjudged), "serious"),
        (in_doubt & (_p.level == "normal"), "unknown"),
        else_=_p.level,
    )


def shown_state(state: str, awaits_a_kit: bool) -> str:
    """The pages do not call a kit that has never been switched on Offline."""
    return KIT_AWAITED if awaits_a_kit and state == "offline" else state


def patient_states(sql: Connection, ids: Collection[str], instant: Instant) -> dict[str, AnyRow]:
    return {row.id: row for row in sql.execute(_states(), {"ids": list(ids), **instant._asdict()}).all()}


@cache
def _states() -> Executable:
    columns = (
        state(_p.id.in_).label("state"),
        REACHABLE.label("reachable"),
        AWAITS_A_KIT.label("awaits_a_kit"),
        _g.last_contact,
        _g.manifest_time,
        _g.manifest_run,
        _g.manifest_seq,
    )
    return select(patients, *columns).select_from(WITH_GATEWAY).where(_p.id.in_(IDS))


def latest_values(sql: Connection, ids: Collection[str], now: float) -> dict[str, dict[str, Value]]:
    found: dict[str, dict[str, Value]] = defaultdict(dict)
    plans, theirs = plans_of(sql, ids), {"ids": list(ids)}
    gaps = {
        patient: summary.get("expected_gaps", {})
        for patient, summary in sql.execute(_SUMMARIES, theirs).all()
        if summary and summary["patient"] == patient
    }
    for patient, vital, time, value, interval in sql.execute(_LATEST, theirs).all():
        if vital in VITALS:
            lasts = _lasts(vital, interval, plans[patient], gaps.get(patient, {}))
            found[patient][vital] = Value(value, time, now - time < lasts)
    return found


def unrepeated(sql: Connection, patient: str) -> dict[float, dict[str, float]]:
    """The values marked as likely errors that are still the last of their vital, by time, newest first."""
    rows = {row.vital: row for row in sql.execute(_LATEST, {"ids": [patient]})}
    found: dict[float, dict[str, float]] = defaultdict(dict)
    for vital in VITALS:
        marked, other = rows.get(IMPLAUSIBLE + vital), rows.get(vital)
        if marked and (other is None or other.time < marked.time):
            found[marked.time][vital] = marked.value
    return dict(sorted(found.items(), reverse=True))


def _lasts(vital: str, interval: float | None, plan: CarePlan, gaps: Mapping[str, float]) -> float:
    """As at the gateway, a vital with no stream limits counts as single readings however it comes."""
    if interval and any(limit.vital == vital and limit.kind == "stream" for limit in plan.limits):
        return freshness.stream_lasts(interval)
    return freshness.spot_lasts(gaps.get(vital) or freshness.expected_gap(plan.due_times.get(vital, ()), ()))


def open_alerts(sql: Connection, ids: Collection[str]) -> dict[str, list[AnyRow]]:
    """For each patient, the urgent and unanswered first."""
    return _alerts_of(sql, ids, alerts.OPEN)


def unconfirmed_endings(sql: Connection, ids: Collection[str]) -> dict[str, list[AnyRow]]:
    """For each patient, the alerts that were ended here and may be going on at home. The gravest lead."""
    return _alerts_of(sql, ids, alerts.UNCONFIRMED)


def _alerts_of(sql: Connection, ids: Collection[str], which: ColumnElement[bool]) -> dict[str, list[AnyRow]]:
    found = defaultdict(list)
    for alert in sorted(sql.execute(_with_reviews(which), {"ids": list(ids)}).all(), key=kinds.by_gravity):
        found[alert.patient].append(alert)
    return found


@cache
def _with_reviews(which: ColumnElement[bool]) -> Executable:
    """Each alert has the key and the owner of its open review, if there is one."""
    r = tables.reviews.c
    its_own = (r.patient == _a.patient) & (r.alert == _a.key) & r.closed.is_(None)
    of_its_review = (
        select(column).where(its_own).order_by(r.key).limit(1).label(name)
        for name, column in (("review", r.key), ("review_owner", r.owner))
    )
    return select(tables.alerts, *of_its_review).where(which, _a.patient.in_(IDS))


def revision(sql: Connection, patient: str | None = None) -> int:
    """Changes whenever something happens that a page, or the pager, should see at once."""
    return int(sql.scalar(_OWN_REVISION if patient else _REVISION, {"patient": patient}) or 0)
