"""The patients who were erased, known only by a digest of their id, so that nothing brings them back."""

from collections.abc import Collection
from hashlib import sha256

from sqlalchemy import Connection, select

from gateway.domain.times import HOUR
from gateway.hospital.care import erasure, messages, orders, retirement
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import documents, patients
from gateway.wire.messages import EraseOrder, Summary

# No id has a space.
_PREFIX, _SOMEONE = "erased ", "an erased patient"
_STILL_MONITORING = (
    "This gateway is still monitoring someone whose records were erased. Nothing that it sends is kept, shown"
    " or paged here. It still texts its own contacts. Have it switched off, or enrol them again."
)
_SAID_EVERY = 12 * HOUR
_OF_THE_MACHINE = {"version", "policies", "backlog", "figures", "monitoring", "understands", "policy_keys"}
_d = documents.c


def mark(patient: str) -> str:
    """It stands for them in the audit trail too."""
    return _PREFIX + sha256(patient.encode()).hexdigest()[:16]


def add(sql: Connection, marked: str, when: float) -> None:
    upsert(sql, documents, {"name": marked, "version": 1, "body": repr(when)})


def every(sql: Connection) -> dict[str, float]:
    """When each was erased, by their mark."""
    found = sql.execute(select(_d.name, _d.body).where(_d.name.startswith(_PREFIX)))
    return {name: float(body) for name, body in found}


def among(sql: Connection, ids: Collection[str]) -> set[str]:
    """Someone who has been enrolled again is not."""
    if not ids:
        return set()
    marks = {mark(each): each for each in ids}
    found = {marks[name] for name in sql.scalars(select(_d.name).where(_d.name.in_(marks)))}
    return found and found - set(sql.scalars(select(patients.c.id).where(patients.c.id.in_(found))))


def follow(sql: Connection, gateway: str, summary: Summary, now: float) -> Summary:
    """What may be kept of an enrolled gateway's summary. Its card is told to erase them too."""
    kept = fit_to_keep(sql, gateway, summary, now)
    has_finished = summary.monitoring == "ended" and not summary.backlog
    if kept is not summary and has_finished and erasure.can_erase(summary):
        order = EraseOrder(gateway=gateway, patient=summary.patient, version=summary.plan_version)
        orders.place(sql, order, retirement.SUBJECT)
    return kept


def fit_to_keep(sql: Connection, gateway: str, summary: Summary, now: float) -> Summary:
    """A summary about an erased patient loses all but what it says of the machine."""
    if not among(sql, [summary.patient]):
        return summary
    if summary.monitoring != "ended":
        words = messages.Words(_STILL_MONITORING, gateway[:64], messages.GATEWAY, None)
        messages.remind(sql, messages.NO_PATIENT, words, now, _SAID_EVERY)
    nobody = {"patient": _SOMEONE, "level": "unknown", "plan_version": 0}
    nothing: dict[str, object] = {"reasons": (), "alerts": (), "sensors": {}, "problems": {}}
    return Summary.model_validate(summary.model_dump(include=_OF_THE_MACHINE) | nobody | nothing)
