"""Which rows of which tables are about one patient. Their export and their erasure both go by this."""

from sqlalchemy import ColumnElement, Table, Text, or_, select, tuple_

from gateway.hospital.care.messages import NO_PATIENT
from gateway.hospital.db import tables
from gateway.hospital.db.tables import alerts, aside, assignments, events, orders, parts, patients, reviews

# A table must have a `patient` column, a line in `_indirect`, or its name here. A test holds that.
ABOUT_NO_PATIENT = {"identities", "policies", "runs", "secrets", "servers", "users"}
# Each is followed by a slash and the patient's id.
_DOCUMENTS = ("history", "running", "usual")
# What comes before the id: from a bundle, as typed, and once they are enrolled.
_IN_A_DRAFT = ('"history":{"id":', '["patient",', '"enrolled":')

Conditions = dict[Table, ColumnElement[bool]]


def rows_of(patient: str) -> Conditions:
    """In an order in which they can be deleted: a condition looks only at the tables that come after it."""
    found = _indirect(patient)
    for table in tables.metadata.tables.values():
        if "patient" in table.c:
            found.setdefault(table, table.c.patient == patient)
    return found | {patients: patients.c.id == patient}


def _indirect(patient: str) -> Conditions:
    a, p, o = assignments.c, parts.c, orders.c
    theirs = select(a.gateway).where(a.patient == patient)
    theirs_alone = theirs.where(a.gateway.not_in(select(a.gateway).where(a.patient != patient)))
    not_in_use = theirs.where(
        a.gateway.not_in(
            select(patients.c.gateway).where(patients.c.id != patient, patients.c.gateway.is_not(None))
        )
    )
    their_alerts = select(alerts.c.key).where(alerts.c.patient == patient)
    answered = select(alerts.c.gateway, alerts.c.alert).where(alerts.c.patient == patient)
    abridged = select(events).where(events.c.run == p.run, events.c.seq == p.seq, events.c.patient == patient)
    begun = select(p.run, p.seq).where(_names(p.text, patient)).correlate(None)
    # As `care.strays` words them.
    stray = _holds_any(
        reviews.c.reasons.cast(Text), f'"About {patient}, who', f"is monitoring {patient}, whose"
    )
    return {
        parts: p.gateway.in_(theirs_alone) | abridged.exists() | tuple_(p.run, p.seq).in_(begun),
        aside: aside.c.gateway.in_(theirs_alone) | _names(aside.c.body, patient),
        orders: (o.gateway.in_(not_in_use) & _holds_any(o.body, f'"{patient}"'))
        | tuple_(o.gateway, o.subject).in_(answered),
        tables.reach: tables.reach.c.alert.in_(their_alerts),
        reviews: (reviews.c.patient == patient) | ((reviews.c.patient == NO_PATIENT) & stray),
        tables.gateways: tables.gateways.c.summary["patient"].as_string() == patient,
        tables.drafts: _holds_any(tables.drafts.c.body, *(f'{key}"{patient}"' for key in _IN_A_DRAFT)),
        tables.documents: tables.documents.c.name.in_([f"{each}/{patient}" for each in _DOCUMENTS]),
    }


def _names(json: ColumnElement[str], patient: str) -> ColumnElement[bool]:
    return _holds_any(json, f'"patient":"{patient}"', f'"patient": "{patient}"')


def _holds_any(column: ColumnElement[str], *texts: str) -> ColumnElement[bool]:
    return or_(*(column.contains(text, autoescape=True) for text in texts))
