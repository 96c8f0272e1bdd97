"""Whose each patient is. It sorts the day's work, and has no bearing on who is paged or who may answer."""

from collections.abc import Mapping

from sqlalchemy import Connection, select, update

from gateway.domain.errors import VitalgateError
from gateway.hospital.care.alerts import Outdated
from gateway.hospital.care.patients import note
from gateway.hospital.db.tables import patients, users

_p = patients.c
_NURSES = select(users.c.login, users.c.name).where(users.c.role != "engineer").order_by(users.c.name)


def nurses(sql: Connection) -> dict[str, str]:
    """The name of each user who can have a caseload, by login."""
    return dict(sql.execute(_NURSES).all())


def assign(sql: Connection, seen: Mapping[str, str | None], nurse: str | None, by: str) -> list[str]:
    """`seen` has the nurse whom the page showed for each patient. Returns those who have moved."""
    names = nurses(sql)
    if nurse and nurse not in names:
        raise VitalgateError("that user can no longer have a caseload; choose another")
    chosen = select(_p.id, _p.name, _p.nurse).where(_p.id.in_(seen), _p.nurse.is_distinct_from(nurse))
    moving = sql.execute(chosen.order_by(_p.id).with_for_update()).all()
    for row in moving:
        if row.nurse != seen[row.id]:
            now_with = names.get(row.nurse, "nobody")
            raise Outdated(
                f"a colleague has since given {row.name} to {now_with}, so nobody was moved", row.id
            )
    for row in moving:
        sql.execute(update(patients).where(_p.id == row.id).values(nurse=nurse))
        note(sql, row.id, f"{by} put the patient on the caseload of {names.get(nurse or '', 'nobody')}")
    return [row.id for row in moving]


def release(sql: Connection, login: str, name: str) -> None:
    """The patients of someone who has left are nobody's."""
    theirs = update(patients).where(_p.nurse == login).values(nurse=None)
    for patient in sql.scalars(theirs.returning(_p.id)).all():
        note(sql, patient, f"{name} has left, so the patient is on nobody's caseload")
