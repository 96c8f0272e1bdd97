"""Erases one patient. What stays is the receipts' ranges, and who did what and when in the audit trail."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, Table, delete, func, select, tuple_, update

from gateway.domain.errors import VitalgateError
from gateway.hospital import clock
from gateway.hospital.admin import enrolment
from gateway.hospital.admin.actor import Actor
from gateway.hospital.care import retirement
from gateway.hospital.care.pager_state import load_state, save_state
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from gateway.hospital.db.tables import AnyRow, audit, documents, gateways, plans
from gateway.hospital.ingest.copies import Heard
from gateway.hospital.storage import erased
from gateway.hospital.storage.belonging import rows_of

# The rows of each that one transaction takes, so that other patients' readings never wait long.
_BULK = {
    tables.parts: 100,
    tables.packs: 100,
    tables.readings: 2000,
    tables.periods: 5000,
    tables.hours: 5000,
    tables.events: 200,
}
# A server that waits for SQLite's lock looks again at least this often.
_BETWEEN_TRANSACTIONS = 0.1


def erasable(sql: Connection, patient: str) -> AnyRow:
    """Their row, which stays locked. It refuses while anything may still be watching them."""
    row = enrolment.locked(sql, patient)
    if row.gateway or row.status != "discharged":
        raise VitalgateError(f"{patient} is still monitored; discharge them first")
    for gateway, _, how_it_stands in retirement.listed(sql, [patient]):
        raise VitalgateError(
            f"{patient} may still be monitored ({how_it_stands}). Wait for it, or if it is switched off, run"
            f" `vitalgate hospital forget {gateway}`"
        )
    if enrolment.open_now(sql, patient).every:
        raise VitalgateError(f"{patient} has an alert open; a clinician must first close it on the ward")
    return row


def erase(database: Database, actor: Actor, patient: str) -> None:
    """If it is interrupted, they are still enrolled, with fewer readings, and it can be run again."""
    with database.writing() as sql:
        erasable(sql, patient)
        actor.did(sql, "began to erase the patient", patient)
    for table, most in _BULK.items():
        while database.write_from_a_thread(_delete_some, patient, table, most) == most:
            time.sleep(_BETWEEN_TRANSACTIONS)
    with database.writing() as sql:
        erasable(sql, patient)
        _delete_all(sql, actor, patient)
        erased.add(sql, erased.mark(patient), clock.now())


def after_a_restore(sql: Connection, actor: Actor, marks: Mapping[str, float]) -> list[str]:
    """Erases again those who were erased after the backup was taken. Returns what to tell."""
    for marked, when in marks.items():
        erased.add(sql, marked, when)
    enrolled = sql.execute(select(plans.c.patient, func.min(plans.c.time)).group_by(plans.c.patient)).all()
    back = [patient for patient, since in enrolled if since < marks.get(erased.mark(patient), since)]
    for patient in back:
        _delete_all(sql, actor, patient)
    return [
        f"{patient} was erased after the backup, and is erased again. Run `storage --compact`."
        for patient in back
    ]


def _delete_some(sql: Connection, patient: str, table: Table, most: int) -> int:
    erasable(sql, patient)
    some = select(*table.primary_key).where(rows_of(patient)[table]).limit(most).correlate(None)
    return sql.execute(delete(table).where(tuple_(*table.primary_key).in_(some))).rowcount


def _delete_all(sql: Connection, actor: Actor, patient: str) -> None:
    actor.did(sql, "erased the patient", patient)
    _forget_what_was_heard(sql, patient)
    _forget_their_pages(sql, patient)
    # Where a user's last form led.
    led_to_them = documents.c.body.contains(f'"location": "/patients/{patient}', autoescape=True)
    sql.execute(update(documents).where(led_to_them).values(body="null"))
    blanked: dict[Table, dict[str, str | None]] = {
        audit: {"patient": erased.mark(patient), "detail": ""},
        gateways: {"summary": None},
    }
    for table, theirs in rows_of(patient).items():
        sql.execute(
            (update(table).values(blanked[table]) if table in blanked else delete(table)).where(theirs)
        )


def _forget_what_was_heard(sql: Connection, patient: str) -> None:
    g = gateways.c
    naming = select(g.id, g.heard).where(g.heard.contains(f'"{patient}"', autoescape=True))
    for gateway, stored in sql.execute(naming.with_for_update()).all():
        heard = Heard.model_validate_json(stored)
        heard.runs = {name: run for name, run in heard.runs.items() if run.patient != patient}
        sql.execute(update(gateways).where(g.id == gateway).values(heard=heard.model_dump_json()))


def _forget_their_pages(sql: Connection, patient: str) -> None:
    version, state = load_state(sql)
    if version:
        state.forget(patient)
        save_state(sql, version, state)
