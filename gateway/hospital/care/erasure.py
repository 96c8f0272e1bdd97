"""A gateway that has stopped is told to erase its patient, and the hospital shows whether it has.

    STOPPED --a day passes, it is passed on, or someone asks--> ERASING --it says so--> ERASED

Until the order, a readmission needs no visit to the home. From then on it needs the kit's files again.
"""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select, update

from gateway.domain.errors import VitalgateError
from gateway.domain.times import DAY
from gateway.hospital.care import orders, retirement, revoked
from gateway.hospital.care.patients import note
from gateway.hospital.care.retirement import Stage
from gateway.hospital.db.tables import AnyRow, assignments, gateways
from gateway.wire.messages import EraseOrder, Summary

# Long enough to notice a discharge that was a mistake, and for a nightly backup to hold the last records.
GRACE = DAY

_SAID = {
    Stage.STOPPED: "{gateway} has stopped, and still holds the data of {patient}",
    Stage.ERASING: "{gateway} has been told to erase the data of {patient}, and has not confirmed that yet",
    Stage.ERASED: "{gateway} has erased the data of {patient}",
}
_UNKNOWN = "{gateway} is not known to have erased the data of {patient}"
_r = assignments.c


class Holding(NamedTuple):
    """What a kit has of a former patient."""

    gateway: str
    patient: str
    erased: bool
    sentence: str


def follow(sql: Connection, gateway: str, summary: Summary, now: float, *, passed_on: bool) -> None:
    """Takes a manifest that names a former patient, after `retirement` has."""
    row = sql.execute(select(assignments).where(_r.gateway == gateway, _r.patient == summary.patient)).one()
    if summary.backlog or not can_erase(summary):
        return
    is_due = row.retirement == Stage.STOPPED and (passed_on or now - row.confirmed >= GRACE)
    if is_due or row.retirement == Stage.ERASING:
        _order(sql, row, summary, now)


def order_now(sql: Connection, gateway: str, now: float) -> str:
    """Returns the patient whom it is to erase."""
    said = sql.scalar(select(gateways.c.summary).where(gateways.c.id == gateway).with_for_update())
    stopped = (_r.gateway == gateway) & _r.retirement.in_((Stage.STOPPED, Stage.ERASING))
    row = said and sql.execute(select(assignments).where(stopped, _r.patient == said["patient"])).first()
    if not row:
        raise VitalgateError(_why_it_cannot_be_told(sql, gateway))
    if not can_erase(summary := Summary.model_validate(said)):
        raise VitalgateError(f"the software of {gateway} is too old to erase; upgrade it")
    _order(sql, row, summary, now)
    return summary.patient


def _why_it_cannot_be_told(sql: Connection, gateway: str) -> str:
    newest = select(_r.retirement).where(_r.gateway == gateway).order_by(_r.ended.desc().nulls_first())
    stage = sql.scalar(newest.limit(1))
    if stage == Stage.ERASED:
        return f"{gateway} has erased its patient already"
    if stage in (Stage.WAITING, Stage.HELD, Stage.FORGOTTEN):
        revoked.check_is_not(sql, gateway)
        return f"{gateway} has not stopped yet; keep it on and connected until `kits` says that it has"
    return f"{gateway} is not a kit that has stopped after a discharge; see `vitalgate hospital kits`"


def confirm(sql: Connection, gateway: str, patient: str | None, now: float) -> None:
    """The gateway says that it holds nothing of anyone. `patient` is whom the hospital has given it to."""
    former = (_r.gateway == gateway, _r.ended.is_not(None), _r.retirement != Stage.ERASED)
    for row in sql.execute(select(assignments).where(*former)).all():
        retirement.move(sql, row, Stage.ERASED, now)
    # The order for a patient who was erased here too has no assignment to end it.
    orders.withdraw(sql, gateway, EraseOrder.channel)
    remembered = (gateways.c.id == gateway) & gateways.c.summary.is_not(None)
    if sql.execute(update(gateways).where(remembered).values(summary=None)).rowcount and patient:
        note(
            sql, patient, f"The gateway {gateway} has been erased, and monitors nobody until it has its files"
        )


def is_ordered(sql: Connection, gateway: str, patient: str) -> bool:
    stage = sql.scalar(select(_r.retirement).where(_r.gateway == gateway, _r.patient == patient))
    return stage in (Stage.ERASING, Stage.ERASED)


def holdings(sql: Connection, *, gateway: str | None = None, patient: str | None = None) -> list[Holding]:
    """Of every kit, or of those that are named."""
    chosen: list[ColumnElement[bool]] = [_r.ended.is_not(None)]
    chosen += [column == name for column, name in ((_r.gateway, gateway), (_r.patient, patient)) if name]
    rows = select(_r.gateway, _r.patient, _r.retirement).where(*chosen).order_by(_r.gateway, _r.ended)
    return [
        Holding(
            kit, whose, stage == Stage.ERASED, _SAID.get(stage, _UNKNOWN).format(gateway=kit, patient=whose)
        )
        for kit, whose, stage in sql.execute(rows)
    ]


def can_erase(summary: Summary) -> bool:
    return bool(summary.understands and EraseOrder.channel in summary.understands.orders)


def _order(sql: Connection, row: AnyRow, summary: Summary, now: float) -> None:
    if row.retirement != Stage.ERASING:
        retirement.move(sql, row, Stage.ERASING, now)
    order = EraseOrder(gateway=row.gateway, patient=row.patient, version=summary.plan_version)
    orders.place(sql, order, retirement.SUBJECT)
