"""A patient's row, care plan and timeline notes."""

import json
from collections.abc import Collection, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, insert, select, update

from gateway.domain import plan_parts
from gateway.domain.careplan import CarePlan
from gateway.domain.errors import VitalgateError
from gateway.domain.model import STORED
from gateway.hospital import clock
from gateway.hospital.care import orders, search
from gateway.hospital.db.documents import Conflict
from gateway.hospital.db.parameters import IDS, PATIENT
from gateway.hospital.db.tables import AnyRow, gateways, notes, patients, plans, stays
from gateway.wire.messages import PlanOrder

_plan_from_json = lru_cache(maxsize=4096)(partial(CarePlan.model_validate_json, context=STORED))
_NEWEST_PLANS = select(patients.c.id, plans.c.body).join(
    plans, (plans.c.patient == patients.c.id) & (plans.c.version == patients.c.plan_version)
)
_NEWEST_PLAN = _NEWEST_PLANS.where(patients.c.id == PATIENT)
_THEIR_PLANS = _NEWEST_PLANS.where(patients.c.id.in_(IDS))
_WITH_GATEWAY = (
    select(patients, gateways.c.online, gateways.c.last_contact, gateways.c.summary)
    .outerjoin(gateways, gateways.c.id == patients.c.gateway)
    .where(patients.c.id == PATIENT)
)


class NotFound(VitalgateError):
    """No such patient, alert or review."""


def patient_row(sql: Connection, patient: str) -> AnyRow:
    """With the columns of their gateway."""
    if not (row := sql.execute(_WITH_GATEWAY, {"patient": patient}).first()):
        raise NotFound(f"no patient has the id {patient}")
    return row


def own_summary(row: AnyRow) -> dict[str, Any] | None:
    """The last summary of the gateway in a `patient_row`, unless it is about someone else."""
    return row.summary if row.summary and row.summary["patient"] == row.id else None


def summary_of(sql: Connection, gateway: str) -> dict[str, Any] | None:
    summary: dict[str, Any] | None = sql.scalar(select(gateways.c.summary).where(gateways.c.id == gateway))
    return summary


def patient_ids(sql: Connection, chosen: Collection[str]) -> list[str]:
    """Those chosen, if they exist, or else everyone."""
    return [patient_row(sql, each).id for each in chosen] or sorted(sql.scalars(select(patients.c.id)))


def expected_home(today: str | ColumnElement[str]) -> ColumnElement[bool]:
    p = patients.c
    return (p.status == "active") | ((p.status == "away") & (p.away_until <= today))


def plans_of(sql: Connection, ids: Collection[str]) -> dict[str, CarePlan]:
    found = sql.execute(_THEIR_PLANS, {"ids": list(ids)}).all()
    return {patient: _plan_from_json(body) for patient, body in found}


def plan_of(sql: Connection, patient: str) -> CarePlan:
    return _plan_from_json(_newest_plan(sql, patient))


def plan_mark(sql: Connection, patient: str) -> tuple[int, str]:
    """The version and digest of their plan, at a small part of the cost of reading it."""
    return _mark_of(_newest_plan(sql, patient))


def _newest_plan(sql: Connection, patient: str) -> str:
    if not (row := sql.execute(_NEWEST_PLAN, {"patient": patient}).first()):
        raise NotFound(f"no patient has the id {patient}")
    return str(row.body)


@lru_cache(maxsize=2**15)
def _mark_of(body: str) -> tuple[int, str]:
    plan = _plan_from_json(body)
    return plan.version, plan_digest(plan)


def plan_digest(plan: CarePlan) -> str:
    return _digest_of(plan.model_dump_json())


@lru_cache(maxsize=4096)
def _digest_of(body: str) -> str:
    return plan_parts.digest(json.loads(body))


class SavedPlan(NamedTuple):
    plan: CarePlan
    author: str
    time: float


def plan_versions(sql: Connection, patient: str) -> Sequence[AnyRow]:
    """Each version's number, author and time, oldest first."""
    p = plans.c
    return sql.execute(
        select(p.version, p.author, p.time).where(p.patient == patient).order_by(p.version)
    ).all()


def saved_plans(sql: Connection, patient: str, versions: Collection[int]) -> list[SavedPlan]:
    chosen = select(plans).where(plans.c.patient == patient, plans.c.version.in_(versions))
    rows = sql.execute(chosen.order_by(plans.c.version))
    return [SavedPlan(_plan_from_json(row.body), row.author, row.time) for row in rows]


def save_plan(sql: Connection, plan: CarePlan, author: str, based_on: int | None = None) -> CarePlan:
    """Stores it as the next version, and sends it to the gateway."""
    patient = plan.patient.id
    sql.execute(select(patients.c.id).where(patients.c.id == patient).with_for_update())
    row = patient_row(sql, patient)
    if based_on not in (None, row.plan_version):
        raise Conflict
    if plan.status == "discharged" and row.gateway:
        raise VitalgateError("a plan cannot be saved as discharged; run `vitalgate hospital discharge`")
    # After a restore, the gateway can be ahead of the database.
    in_force = summary["plan_version"] if (summary := own_summary(row)) else 0
    plan = plan.model_copy(update={"version": max(row.plan_version, in_force) + 1})
    stored = {"version": plan.version, "body": plan.model_dump_json(), "author": author, "time": clock.now()}
    sql.execute(insert(plans).values(patient=patient, **stored))
    away_until = plan.away_until and plan.away_until.isoformat()
    repeated = {"name": plan.patient.name, "plan_version": plan.version, "status": plan.status}
    sql.execute(update(patients).where(patients.c.id == patient).values(away_until=away_until, **repeated))
    _follow_stay(sql, patient, monitored=plan.status != "discharged")
    search.reindex(sql, patient)
    if row.gateway:
        orders.place(sql, PlanOrder(gateway=row.gateway, plan=plan), "plan", plan.version)
    note(sql, patient, f"{author} saved care plan version {plan.version}")
    return plan


def _follow_stay(sql: Connection, patient: str, *, monitored: bool) -> None:
    going_on = (stays.c.patient == patient, stays.c.ended.is_(None))
    if not monitored:
        sql.execute(update(stays).where(*going_on).values(ended=clock.now()))
    elif not sql.scalar(select(stays.c.patient).where(*going_on)):
        sql.execute(insert(stays).values(patient=patient, began=clock.now()))


def set_hospital_number(sql: Connection, patient: str, number: str) -> None:
    sql.execute(update(patients).where(patients.c.id == patient).values(hospital_number=number or None))
    search.reindex(sql, patient)


def note(sql: Connection, patient: str, text: str, at: float | None = None) -> None:
    sql.execute(insert(notes).values(patient=patient, time=at or clock.now(), text=text))
    touch(sql, patient)


def touch(sql: Connection, *ids: str) -> None:
    """Open pages, and the pager, look again at once."""
    if ids:
        sql.execute(update(patients).where(patients.c.id.in_(ids)).values(revision=patients.c.revision + 1))
