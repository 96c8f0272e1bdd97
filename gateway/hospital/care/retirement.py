"""A gateway that has been taken back from a patient is told to stop, until it says that it has.

The order is worked out anew from each manifest, so no outage, restart or restore can lose it.
"""

from collections.abc import Collection, Sequence
from enum import StrEnum, auto

from sqlalchemy import ColumnElement, Connection, select, update

from gateway.domain.careplan import CarePlan
from gateway.domain.errors import VitalgateError
from gateway.hospital.care import alerts, kinds, orders, revoked
from gateway.hospital.care.patients import note, plan_of
from gateway.hospital.db import tables
from gateway.hospital.db.tables import AnyRow, assignments, gateways, patients
from gateway.wire.messages import Answer, DischargeOrder, PlanOrder, Summary


class Stage(StrEnum):
    WAITING = auto()
    # It has the order, and an urgent alert that the order's author had not seen.
    HELD = auto()
    STOPPED = auto()
    # Its software cannot stop, and it runs the plan of `_least_plan`.
    LIMITED = auto()
    # Someone has said that it is broken or switched off.
    FORGOTTEN = auto()
    # It now watches someone else.
    REUSED = auto()
    # It has stopped, and has been told to erase them; it has said that it holds nothing. See `erasure`.
    ERASING = auto()
    ERASED = auto()


_LISTED = {
    Stage.WAITING: "{what} not yet confirmed: {gateway} may still be monitoring and texting",
    Stage.HELD: "{what} not yet confirmed: {gateway} goes on monitoring until its urgent alert is closed",
    Stage.LIMITED: "{what} only partly confirmed: the software of {gateway} is too old to stop. It still"
    " reads sensors, uploads, and texts the doctor and the patient. It neither texts nor hears relatives or"
    ' the ambulance, and may say "Now normal" as it closes an alert. Switch it off or upgrade it',
}
_NOTED = {
    Stage.WAITING: "The gateway {gateway} has not stopped monitoring after all, and is told again",
    Stage.HELD: "The gateway {gateway} goes on monitoring, as an urgent alert is open",
    Stage.STOPPED: "The gateway {gateway} confirmed that it has stopped monitoring",
    Stage.LIMITED: "The gateway {gateway} is too old to stop, and now texts only the doctor and the patient",
    Stage.REUSED: "The gateway {gateway} now watches someone else",
    Stage.ERASING: "The gateway {gateway} is told to erase their data and details",
    Stage.ERASED: "The gateway {gateway} confirmed that it has erased their data and details",
}
# Older software ends an alert with "closed by <this>".
_CLOSED_BY = "the hospital, as monitoring has ended. That does not mean that they are well"
SUBJECT = "retirement"
_a, _r = tables.alerts.c, assignments.c
IS_LISTED = _r.retirement.in_(list(_LISTED))
_NOT_STOPPED = (
    select(_r.gateway, _r.patient, _r.retirement, patients.c.status)
    .join(patients, patients.c.id == _r.patient)
    .where(IS_LISTED)
)


def begin(sql: Connection, gateway: str, patient: str, now: float) -> None:
    waiting = {"ended": now, "retirement": Stage.WAITING, "seen": {}, "version": None, "confirmed": None}
    sql.execute(update(assignments).where(_this(gateway, patient)).values(waiting))
    orders.withdraw(sql, gateway, PlanOrder.channel)
    forget_if_revoked(sql, gateway)


def cover(sql: Connection, patient: str, seen: Collection[AnyRow]) -> None:
    """Ends the alerts that the order's author has seen, and sends the order."""
    sql.execute(
        update(tables.alerts).where(_a.key.in_([each.key for each in seen])).values(ending="discharged")
    )
    theirs = select(assignments, gateways.c.summary).join(gateways, gateways.c.id == _r.gateway)
    for row in sql.execute(theirs.where(_r.patient == patient, IS_LISTED)).all():
        covered = dict(row.seen or {}) | {
            each.alert: each.revision for each in seen if each.gateway == row.gateway
        }
        sql.execute(update(assignments).where(_this(row.gateway, patient)).values(seen=covered))
        # Older software is told only once a manifest shows that nothing urgent would be cut short.
        if row.summary and row.summary["patient"] == patient and row.summary.get("monitoring"):
            _order_to_stop(sql, row, row.summary["plan_version"], covered)


def follow(sql: Connection, gateway: str, summary: Summary, now: float) -> Stage:
    """Takes a manifest that names a former patient."""
    row = sql.execute(select(assignments).where(_this(gateway, summary.patient))).one()
    own = (_a.gateway == gateway) & (_a.patient == row.patient)
    if summary.monitoring is None:
        stage = _follow_older_software(sql, row, summary)
    elif summary.monitoring == "ended":
        stage = Stage.ERASING if row.retirement == Stage.ERASING else Stage.STOPPED
        sql.execute(update(tables.alerts).where(own, alerts.OPEN).values(ending="discharged"))
    else:
        stage = Stage.HELD if summary.monitoring == "ending" else Stage.WAITING
        _order_to_stop(sql, row, summary.plan_version, _seen(sql, row, summary.alerts))
    if stage is Stage.HELD:
        _reopen(sql, own, summary)
    if stage != row.retirement:
        move(sql, row, stage, now)
    return stage


def _reopen(sql: Connection, own: ColumnElement[bool], summary: Summary) -> None:
    """What the discharge seemed to end. Whoever had an alert keeps it only if the home agrees."""
    going_on = own & (_a.ending == "discharged") & _a.alert.in_(summary.alerts[:500])
    for key, alert, responder in sql.execute(select(_a.key, _a.alert, _a.responder).where(going_on)).all():
        climb = (summary.climbs or {}).get(alert)
        kept = responder if climb and climb.responder == responder else None
        sql.execute(update(tables.alerts).where(_a.key == key).values(ending=None, responder=kept))


def reused(sql: Connection, gateway: str, patients_before: Collection[str], now: float) -> None:
    for row in sql.execute(
        select(assignments).where(_r.gateway == gateway, _r.patient.in_(patients_before))
    ).all():
        move(sql, row, Stage.REUSED, now)


def forget(sql: Connection, gateway: str, *, by: str) -> list[str]:
    """Returns the patients that it was listed for. It is listed again if it is ever heard."""
    if not (
        found := _forget(sql, gateway, f"{by} said that the gateway {gateway} is broken or switched off")
    ):
        raise VitalgateError(f"no confirmation is awaited from {gateway}; see `vitalgate hospital fleet`")
    return found


def forget_if_revoked(sql: Connection, gateway: str) -> None:
    if revoked.among(sql, [gateway]):
        _forget(sql, gateway, f"The gateway {gateway} is revoked, and so cannot be told to stop")


def _forget(sql: Connection, gateway: str, why: str) -> list[str]:
    waiting = update(assignments).where(_r.gateway == gateway, IS_LISTED).values(retirement=Stage.FORGOTTEN)
    found = list(sql.scalars(waiting.returning(_r.patient)))
    for patient in found:
        _end_all_but_the_urgent(sql, gateway, patient)
        note(sql, patient, why)
    return found


def listed(sql: Connection, ids: Collection[str] | None = None) -> list[tuple[str, str, str]]:
    """Each gateway that has not stopped, its former patient, and how it stands."""
    found = []
    for gateway, patient, stage, status in sorted(sql.execute(_NOT_STOPPED)):
        if ids is None or patient in ids:
            what = "discharge" if status == "discharged" else "retirement"
            found.append((gateway, patient, _LISTED[stage].format(what=what, gateway=gateway)))
    return found


def _this(gateway: str, patient: str) -> ColumnElement[bool]:
    return (_r.gateway == gateway) & (_r.patient == patient)


def _seen(sql: Connection, row: AnyRow, still_open: Sequence[str]) -> dict[str, int]:
    """With those that were closed on the ward, whose answers a gateway that is passed on no longer gets."""
    closed = select(_a.alert, _a.revision).where(
        _a.gateway == row.gateway, _a.alert.in_(still_open[:500]), _a.ending.in_(("closed", "false_alarm"))
    )
    return dict(sql.execute(closed).all()) | dict(row.seen or {})


def _next_version(sql: Connection, patient: str, in_force: int) -> int:
    return max(plan_of(sql, patient).version, in_force + 1)


def _order_to_stop(sql: Connection, row: AnyRow, in_force: int, seen: dict[str, int]) -> None:
    version = _next_version(sql, row.patient, in_force)
    order = DischargeOrder(gateway=row.gateway, patient=row.patient, version=version, seen=seen)
    orders.place(sql, order, SUBJECT)


def _follow_older_software(sql: Connection, row: AnyRow, summary: Summary) -> Stage:
    """It cannot hold an order back by itself, so that is done here."""
    seen = _seen(sql, row, summary.alerts)
    for alert in seen.keys() & summary.alerts:
        orders.place(sql, Answer(gateway=row.gateway, alert=alert, by=_CLOSED_BY, answer="close"), alert)
    if row.version is not None and summary.plan_version == row.version:
        return Stage.LIMITED
    unseen = set(summary.alerts[:500]) - seen.keys()
    mild = select(_a.alert).where(
        _a.gateway == row.gateway, _a.alert.in_(unseen), ~kinds.whose_row(kinds.is_urgent)
    )
    if unseen - set(sql.scalars(mild)):
        return Stage.WAITING
    plan = _least_plan(plan_of(sql, row.patient), _next_version(sql, row.patient, summary.plan_version))
    orders.place(sql, PlanOrder(gateway=row.gateway, plan=plan), SUBJECT)
    sql.execute(update(assignments).where(_this(row.gateway, row.patient)).values(version=plan.version))
    return Stage.WAITING


def _least_plan(plan: CarePlan, version: int) -> CarePlan:
    """It has nothing that release 0.1 would refuse, and a doctor, whom every plan must have."""
    return CarePlan(
        version=version,
        status="discharged",
        patient=plan.patient,
        contacts=tuple(plan.with_role("doctor", "patient")),
        presets=plan.presets,
        resuscitation=plan.resuscitation,
        emergency_number=plan.emergency_number,
    )


def move(sql: Connection, row: AnyRow, stage: Stage, now: float) -> None:
    has_confirmed = stage in (Stage.STOPPED, Stage.LIMITED, Stage.ERASING, Stage.ERASED)
    confirmed = (row.confirmed or now) if has_confirmed else row.confirmed if stage is Stage.REUSED else None
    sql.execute(
        update(assignments)
        .where(_this(row.gateway, row.patient))
        .values(retirement=stage, confirmed=confirmed)
    )
    note(sql, row.patient, _NOTED[stage].format(gateway=row.gateway))
    if stage in (Stage.REUSED, Stage.ERASED):
        _end_all_but_the_urgent(sql, row.gateway, row.patient)
    if has_confirmed or stage is Stage.REUSED:
        orders.withdraw_subject(sql, row.gateway, SUBJECT)
    if has_confirmed and not row.confirmed:
        # Nothing watches the patient now until their new gateway connects.
        successor = select(patients.c.gateway).where(patients.c.id == row.patient).scalar_subquery()
        unheard = (gateways.c.id == successor) & gateways.c.last_contact.is_(None)
        sql.execute(update(gateways).where(unheard).values(awaited_since=now))


def _end_all_but_the_urgent(sql: Connection, gateway: str, patient: str) -> None:
    mild = (_a.gateway == gateway, _a.patient == patient, alerts.OPEN, ~kinds.whose_row(kinds.is_urgent))
    sql.execute(update(tables.alerts).where(*mild).values(ending="discharged"))
