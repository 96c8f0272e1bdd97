"""A handover of the whole ward, or of one caseload. The screen shows a page of it, and paper has everyone."""

from sqlalchemy import Connection

from gateway.domain.vitals import VITALS
from gateway.hospital.care import entries, needs, past, reviews
from gateway.hospital.care.patients import plans_of
from gateway.hospital.web import diary, rows
from gateway.hospital.web.advice import advice_now
from gateway.hospital.web.views import Page, PageRequest

# Its rows are several times as tall as the ward's.
_ON_SCREEN = 15


def show(sql: Connection, request: PageRequest) -> Page:
    scope, whole = rows.Scope.of(sql, request), "whole" in request.fields
    first = 0 if whole else request.first_of(_ON_SCREEN)
    roll = needs.roll(
        sql, request.instant, scope.whom, needs.on_the_ward, first, None if whole else _ON_SCREEN + 1
    )
    shown = roll.page if whole else roll.page[:_ON_SCREEN]
    ids = [each.id for each in shown]
    context, plans = rows.context(sql, request, scope, ids), plans_of(sql, ids)
    decisions = past.newest_of_each(sql, ids, "decision")
    measured = {vital for theirs in context["values"].values() for vital in theirs}
    context |= {
        "listed": shown,
        "from_here": roll.page,
        "PAGE_SIZE": _ON_SCREEN,
        "first": first,
        "total": roll.by_part.total(),
        "unanswered_beyond": roll.unanswered_beyond,
        "measured": [vital for vital in VITALS if vital in measured and vital != "diastolic"],
        "plans": plans,
        "last_entries": entries.last_note_or_call(sql, ids),
        "reviews": reviews.open_for(sql, ids),
        "answers": diary.newest(sql, request, plans.values()),
        "advice": {
            patient: advice_now(row, context["alerts"].get(patient, ()), decisions.get(patient), request.now)
            for patient, row in context["patients"].items()
        },
        "drug_advice": past.newest_of_each(sql, [each for each in ids if plans[each].hypertension], "advice"),
    }
    return Page("ward_handover.html", context, listed=ids)
