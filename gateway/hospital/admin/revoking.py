"""Shutting a lost kit out. It goes by the gateway's id, and so covers each certificate issued for it."""

from pathlib import Path

from sqlalchemy import Connection, select, update

from gateway.domain.errors import VitalgateError
from gateway.hospital.admin import acl
from gateway.hospital.admin.actor import Actor
from gateway.hospital.care import retirement, revoked
from gateway.hospital.care.patients import note
from gateway.hospital.db.tables import gateways, patients
from gateway.hospital.support import progress


def revoke(sql: Connection, actor: Actor, gateway: str, *, enrolled: bool) -> str | None:
    """Returns the patient who is left without a gateway. No open alert holds it up: a thief can raise one."""
    if enrolled and not sql.scalar(select(gateways.c.id).where(gateways.c.id == gateway)):
        raise VitalgateError(
            f"no gateway is called {gateway}; check the id, or add --not-enrolled if a restore has lost it"
        )
    patient = _patient_of(sql, gateway)
    if not revoked.among(sql, [gateway]):
        stop_hearing(sql, gateway, by=actor.name)
        actor.did(sql, "revoked a gateway", patient, gateway)
    return patient


def stop_hearing(sql: Connection, gateway: str, *, by: str) -> None:
    revoked.add(sql, gateway)
    sql.execute(update(gateways).where(gateways.c.id == gateway).values(online=False))
    retirement.forget_if_revoked(sql, gateway)
    progress.give_up_all(sql, gateway, "the kit was revoked")
    if patient := _patient_of(sql, gateway):
        note(sql, patient, f"{by} revoked the gateway {gateway}. Nothing is heard until another is assigned")


def undo(sql: Connection, actor: Actor, gateway: str, rules: str) -> None:
    if gateway not in revoked.every(sql) | acl.shut_out(rules):
        raise VitalgateError(f"{gateway} is not revoked")
    revoked.remove(sql, gateway)
    if patient := _patient_of(sql, gateway):
        note(sql, patient, f"{actor.name} let the gateway {gateway} in again")
    actor.did(sql, "let a revoked gateway in again", patient, gateway)


def after_a_restore(sql: Connection, before: set[str], acl_file: Path | None, *, by: str) -> list[str]:
    """Whatever the old or the restored database or the ACL has as revoked, both now have."""
    rules = acl_file.read_text(encoding="utf-8") if acl_file else ""
    in_backup = revoked.every(sql)
    every = in_backup | before | acl.shut_out(rules)
    for gateway in sorted(every - in_backup):
        stop_hearing(sql, gateway, by=by)
    notices = [f"The gateway {gateway} is revoked." for gateway in sorted(every)]
    if acl_file and every - acl.shut_out(rules):
        acl.write(acl_file, acl.shutting_out(rules, every))
        notices.append(f"Changed {acl_file}: reload the broker.")
    return notices


def _patient_of(sql: Connection, gateway: str) -> str | None:
    patient: str | None = sql.scalar(select(patients.c.id).where(patients.c.gateway == gateway))
    return patient
