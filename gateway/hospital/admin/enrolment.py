"""Gives a patient a gateway, and writes what the gateway needs to know."""

import re
from datetime import UTC, date, datetime
from hashlib import blake2b
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from gateway.domain.careplan import CarePlan, coming_of_age
from gateway.domain.errors import VitalgateError
from gateway.domain.signatures import public_key
from gateway.hospital import clock
from gateway.hospital.care import erasure, orders, retirement, revoked
from gateway.hospital.care.census import open_alerts
from gateway.hospital.care.kinds import response_of
from gateway.hospital.care.patients import note, patient_row, plan_of, save_plan
from gateway.hospital.db.documents import Conflict
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import AnyRow, assignments, gateways, patients
from gateway.hospital.settings import Settings
from gateway.hospital.support import progress

# The server's own name at the broker. No gateway's id can equal it.
HOSPITAL_NAME = "_hospital"
_GATEWAY_STATE = "/var/lib/vitalgate"


def enrol(
    sql: Connection, gateway: str, plan: CarePlan, birth_date: str | None, gender: str | None, *, by: str
) -> CarePlan:
    """A new patient."""
    patient = plan.patient.id
    check_is_new(sql, patient)
    sql.execute(
        insert(patients).values(id=patient, name=plan.patient.name, birth_date=birth_date, gender=gender)
    )
    _assign(sql, gateway, patient, by)
    return save_plan(sql, _with_age(plan, birth_date), by)


def _with_age(plan: CarePlan, birth_date: str | None) -> CarePlan:
    try:
        aged = plan.model_copy(update={"child_until": coming_of_age(date.fromisoformat(birth_date or ""))})
    except ValueError:
        # A bundle may give only the year of birth.
        return plan
    return aged if aged.is_child(datetime.fromtimestamp(clock.now(), UTC).date()) else plan


def reassign(
    sql: Connection, gateway: str, patient: str, *, by: str, based_on: int | None = None
) -> CarePlan:
    """A patient keeps their gateway, or has another in its place. A discharged one is readmitted."""
    row, plan = locked(sql, patient, based_on), plan_of(sql, patient)
    if row.gateway == gateway:
        return plan
    # Taking back a gateway ends its alerts, and only a clinician may end these.
    if (found := open_now(sql, patient)).urgent:
        raise VitalgateError(
            f"the patient {patient} has an urgent alert open; a clinician must first close it on the ward"
        )
    _release(sql, row, by)
    _assign(sql, gateway, patient, by)
    plan = save_plan(
        sql, plan.model_copy(update={"status": "active"}) if plan.status == "discharged" else plan, by
    )
    retirement.cover(sql, patient, [each for each in found.every if each.gateway != gateway])
    return plan


def readmit(sql: Connection, plan: CarePlan, *, by: str, based_on: int) -> CarePlan:
    """With the gateway that they last had."""
    patient = locked(sql, plan.patient.id, based_on).id
    if not (last := last_gateway(sql, patient)):
        raise VitalgateError("their gateway has been passed on; assign them another")
    if erasure.is_ordered(sql, last, patient):
        raise VitalgateError(
            f"{last} has been told to erase their data, and needs its files again; readmit them under"
            f" Kit and discharge, or with `assign {patient} {last}`"
        )
    _assign(sql, last, patient, by)
    return save_plan(sql, plan, by)


class OpenNow(NamedTuple):
    """A patient's open alerts, as someone who discharges them is shown."""

    every: list[AnyRow]

    @property
    def urgent(self) -> list[AnyRow]:
        return [each for each in self.every if response_of(each.kind).urgent]

    @property
    def code(self) -> str:
        """It changes with any further urgent alert or sign."""
        state = sorted((each.key, each.revision, each.reasons) for each in self.urgent)
        return blake2b(repr(state).encode(), digest_size=3).hexdigest()

    @property
    def in_words(self) -> str:
        words = "; ".join(
            f"{response_of(each.kind).title}: {', '.join(each.reasons)}" for each in self.urgent
        )
        # They come from the gateway, and must not drive a terminal.
        return "".join(filter(str.isprintable, words))


def open_now(sql: Connection, patient: str) -> OpenNow:
    return OpenNow(open_alerts(sql, [patient])[patient])


def discharge(
    sql: Connection,
    patient: str,
    *,
    by: str,
    seen: str = "",
    plan: CarePlan | None = None,
    based_on: int | None = None,
) -> CarePlan:
    """The one way to end monitoring. It frees the gateway for someone else, and the records stay.

    With an urgent alert open, `seen` must be the present `OpenNow.code`. `plan` has any other changes.
    """
    row, found = locked(sql, patient, based_on), open_now(sql, patient)
    if found.urgent and seen != found.code:
        raise VitalgateError(
            f"{patient} was not discharged, as an urgent alert is open. {found.in_words}. To end it without"
            f" closing it on the ward, save the plan again, or add `--seen {found.code}` to the command"
        )
    _release(sql, row, by)
    saved = plan_of(sql, patient)
    if plan or saved.status != "discharged":
        saved = save_plan(sql, (plan or saved).model_copy(update={"status": "discharged"}), by)
    retirement.cover(sql, patient, found.every)
    if found.urgent:
        note(sql, patient, f"{by} discharged the patient, ending: {found.in_words}")
    elif row.status != "discharged" or row.gateway:
        note(sql, patient, f"{by} discharged the patient")
    return saved


def locked(sql: Connection, patient: str, based_on: int | None = None) -> AnyRow:
    """Their gateways first, in the order in which a receiver locks."""
    theirs = select(assignments.c.gateway).where(assignments.c.patient == patient)
    sql.execute(
        select(gateways.c.id).where(gateways.c.id.in_(theirs)).order_by(gateways.c.id).with_for_update()
    )
    sql.execute(select(patients.c.id).where(patients.c.id == patient).with_for_update())
    row = patient_row(sql, patient)
    if based_on not in (None, row.plan_version):
        raise Conflict
    return row


def checked_id(what: str, identifier: str) -> str:
    """Narrower than a gateway allows, as FHIR's ids are."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,63}", identifier):
        raise VitalgateError(f"a {what}'s id may have only letters, digits, dots and hyphens, and at most 64")
    return identifier


def check_is_new(sql: Connection, patient: str) -> None:
    alike = func.lower(patients.c.id) == checked_id("patient", patient).lower()
    if known := sql.scalar(select(patients.c.id).where(alike)):
        raise VitalgateError(f"{known} is already enrolled; assign them a gateway, or readmit them")


def check_is_free(sql: Connection, gateway: str) -> None:
    revoked.check_is_not(sql, gateway)
    if holder := sql.scalar(
        select(patients.c.id).where(patients.c.gateway == checked_id("gateway", gateway))
    ):
        raise VitalgateError(f"{gateway} belongs to {holder}; use another, or first discharge {holder}")
    # A phone's keyboard capitalises the first letter, and the broker would take that for another gateway.
    spellings = sql.scalars(select(gateways.c.id).where(func.lower(gateways.c.id) == gateway.lower())).all()
    if spellings and gateway not in spellings:
        raise VitalgateError(f"there is a kit {spellings[0]}; write it so, or use another id")


def last_gateway(sql: Connection, patient: str) -> str | None:
    """Unless it has been passed on."""
    a = assignments.c
    last = sql.scalar(select(a.gateway).where(a.patient == patient).order_by(a.ended.desc()).limit(1))
    newest = select(a.patient).where(a.gateway == last).order_by(a.ended.desc().nulls_first()).limit(1)
    return last if sql.scalar(newest) == patient else None


def _assign(sql: Connection, gateway: str, patient: str, by: str) -> None:
    check_is_free(sql, gateway)
    # A readmission's plan must outrank the version that the gateway last reported.
    summary = sql.scalar(select(gateways.c.summary).where(gateways.c.id == gateway))
    unheard = dict.fromkeys(("last_contact", "heard"))
    own = summary if summary and summary["patient"] == patient else None
    # One that has watched them before is not in the post, so its silence counts from now.
    awaited = {"awaited_since": clock.now() if own else None}
    upsert(sql, gateways, {"id": gateway, "online": False, "summary": own} | unheard | awaited)
    unended = dict.fromkeys(("ended", "seen", "version", "retirement", "confirmed"))
    upsert(sql, assignments, {"gateway": gateway, "patient": patient} | unended)
    sql.execute(update(patients).where(patients.c.id == patient).values(gateway=gateway))
    orders.start_afresh(sql, gateway)
    note(sql, patient, f"{by} assigned the gateway {gateway}")


def _release(sql: Connection, row: AnyRow, by: str) -> None:
    if not row.gateway:
        return
    retirement.begin(sql, row.gateway, row.id, clock.now())
    progress.give_up_all(sql, row.gateway, "the kit was taken back, and no order passes to another")
    unknown: dict[str, Any] = {"level": "unknown", "reasons": [], "level_run": None, "level_time": 0}
    sql.execute(update(patients).where(patients.c.id == row.id).values(gateway=None, **unknown))
    note(sql, row.id, f"{by} took back the gateway {row.gateway}")


def gateway_tables(settings: Settings, gateway: str, plan: CarePlan) -> dict[str, Any]:
    """The hospital's part of a gateway's configuration."""
    written = plan.model_dump(mode="json", exclude_defaults=True) | {"version": plan.version}
    return {
        "gateway": {
            "id": gateway,
            "state_dir": _GATEWAY_STATE,
            "timezone": settings.hospital.timezone,
        },
        "patient": written.pop("patient"),
        "mqtt": {"url": settings.homes.broker_url},
        "hospital": {"key": public_key(settings.hospital.signing_key.get_secret_value())},
        "contacts": written.pop("contacts"),
        "plan": written,
    }
