"""The ward: everyone, with those who need a person first."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, bindparam, case, literal

from gateway.hospital.care import needs
from gateway.hospital.web import rows
from gateway.hospital.web.views import PAGE_SIZE, Page, PageRequest


def show(sql: Connection, request: PageRequest) -> Page:
    scope, only = rows.Scope.of(sql, request), request.text("state")
    parts = _in_one_state if only else _discharged_too if scope.whom.sought else needs.on_the_ward
    roll = needs.roll(sql, request.instant, scope.whom, parts, request.offset, PAGE_SIZE + 1, only=only)
    ids = [each.id for each in roll.page[:PAGE_SIZE]]
    context = {
        "listed": roll.page,
        "counts": dict.fromkeys(needs.STATES, 0) | roll.by_state,
        "has_patients": bool(roll.groups),
        "emergencies": roll.emergencies,
        "unanswered_beyond": roll.unanswered_beyond,
    }
    return Page("ward.html", context | rows.context(sql, request, scope, ids), listed=scope.sought_among(ids))


def _in_one_state(patient: Any) -> ColumnElement[int]:
    return case((patient.state == bindparam("only", type_=Text), 0))


def _discharged_too(_: object) -> ColumnElement[int]:
    return literal(0)
