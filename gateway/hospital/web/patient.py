"""One patient: their page, handover and timeline."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection

from gateway.domain.responses import NOTE
from gateway.domain.times import DAY
from gateway.hospital.care import (
    agreement,
    caseloads,
    census,
    doubts,
    kinds,
    messages,
    past,
    progress,
    reach,
    recordings,
    reviews,
    usual,
    weights,
)
from gateway.hospital.care import entries as care_entries
from gateway.hospital.care.patients import own_summary, patient_row, plan_of
from gateway.hospital.care.routing import load_routing
from gateway.hospital.care.traces import traces
from gateway.hospital.db.tables import AnyRow
from gateway.hospital.web import charts, diary, entries, letters, typed
from gateway.hospital.web.advice import advice_now, done_about
from gateway.hospital.web.recordings import to_show
from gateway.hospital.web.timeline import Entry, recorded, timeline
from gateway.hospital.web.views import Page, PageRequest

_TIMELINE_PAGE = 200
_MESSAGES_SHOWN, _NOTES_SHOWN, _NIGHTS_SHOWN = 10, 5, 3


def chart(sql: Connection, request: PageRequest) -> Page:
    context, patient = _overview(sql, request), request.path["patient"]
    view = charts.view_asked(sql, request, patient)
    behind = recordings.behind(sql, context["alerts"])
    context |= {
        "view": view,
        "spans": charts.SPANS,
        "charts": charts.figures(sql, context["plan"], context["usual"], view),
        "strips": to_show(sql, patient, "strip", behind),
        "lungs": to_show(sql, patient, "lung", behind),
        "snoozed": {review.key for review in context["reviews"] if review.snoozed_until > request.now},
        "messages": messages.unread(sql, patient, _MESSAGES_SHOWN),
        "diary": diary.card(sql, request, context["plan"]),
        "letters": letters.card(sql, request),
        "entries": entries.card(sql, request),
        "typed": typed.card(sql, request),
        "notes": past.newest_events(sql, patient, ["note"], _NOTES_SHOWN),
        "nights": past.newest_events(sql, patient, ["night"], _NIGHTS_SHOWN),
        "timeline": timeline(sql, patient, 20),
        **{each: past.newest_event(sql, patient, each) for each in ("outlook", "beats")},
    }
    return Page("patient.html", context)


def handover(sql: Connection, request: PageRequest) -> Page:
    context, patient = _overview(sql, request), request.path["patient"]
    strips = to_show(sql, patient, "strip", recordings.behind(sql, context["alerts"]))[:1]
    shown = [(each, behind) for each, behind in strips if behind or request.now - each.time < 7 * DAY]
    context |= {
        "last_entry": care_entries.last_note_or_call(sql, [patient]).get(patient),
        "answers": diary.newest(sql, request, [context["plan"]])[patient],
        "weight_changes": weights.changes(sql, [patient]).get(patient),
        "day": traces(sql, patient, charts.window_of("24 h", request.now, request.settings.hospital.zone)),
        "strips": shown,
        # A strip leaves less room on the sheet.
        "timeline": timeline(sql, patient, 2 if shown else 4, brief=True),
    }
    return Page("handover.html", context)


def whole_timeline(sql: Connection, request: PageRequest) -> Page:
    return _entries(sql, request, "Timeline", timeline)


def all_recordings(sql: Connection, request: PageRequest) -> Page:
    return _entries(sql, request, "Recordings", recorded)


def _entries(
    sql: Connection,
    request: PageRequest,
    title: str,
    listed: Callable[[Connection, str, int, float], list[Entry]],
) -> Page:
    plan, before = plan_of(sql, request.path["patient"]), request.number("before")
    entries = listed(sql, plan.patient.id, _TIMELINE_PAGE, before or past.ENDLESS)
    # Pages overlap by up to a second, so that entries made together are not skipped.
    older = len(entries) == _TIMELINE_PAGE and int(min(entries[-1].time + 1, (before or past.ENDLESS) - 1))
    context = {"title": title, "timeline": entries, "before": before, "older": older}
    return Page("timeline.html", context | {"patient": _state(sql, request), "plan": plan})


def _state(sql: Connection, request: PageRequest) -> AnyRow:
    patient = request.path["patient"]
    return census.patient_states(sql, [patient], request.instant)[patient]


def _follows_the_manifest(event: past.Stored, patient: AnyRow, now: float) -> bool:
    """Within a run the sequence says so, whatever the home's clock does."""
    if event.run == patient.manifest_run:
        return bool(event.seq > patient.manifest_seq)
    return event.trusted and (patient.manifest_time or 0) < event.time <= now


def _overview(sql: Connection, request: PageRequest) -> dict[str, Any]:
    row = patient_row(sql, request.path["patient"])
    plan, routing = plan_of(sql, row.id), load_routing(sql)[1]
    open_alerts = census.open_alerts(sql, [row.id])[row.id]
    causes = [alert.causes for alert in open_alerts if kinds.has_a_department(kinds.response_of(alert.kind))]
    destination = routing.destination(causes[0], plan) if causes else None
    now = _state(sql, request)
    open_reviews = reviews.open_for(sql, [row.id])[row.id]
    summary, risk = own_summary(row), past.newest_event(sql, row.id, "risk", "findings")
    unconfirmed = census.unconfirmed_endings(sql, [row.id])[row.id]
    going_on = [*open_alerts, *unconfirmed]
    return {
        "patient": now,
        "summary": summary,
        "usual": usual.shown(sql, plan, summary, request.now),
        "plan": plan,
        "standing": agreement.standing(sql, row.gateway, plan, summary),
        "values": census.latest_values(sql, [row.id], request.now)[row.id],
        "unrepeated": census.unrepeated(sql, row.id),
        "alerts": open_alerts,
        "reviews": open_reviews,
        "notices": doubts.notices(sql, [row.id]),
        "unconfirmed": unconfirmed,
        "unread": messages.count_unread(sql).get(row.id, 0),
        "progress": progress.of_alerts(sql, going_on, request.now, paging=bool(request.settings.sms)),
        "nurse": caseloads.nurses(sql).get(row.nurse) if row.nurse else None,
        "destination": destination,
        "on_call": routing.on_call(destination.department, request.local, request.settings.fallback)
        if destination
        else [],
        "risk": risk,
        "risk_is_newer": risk and _follows_the_manifest(risk, now, request.now),
        "long_standing": [each.reason for each in risk.record.findings if each.kind == NOTE.kind]
        if risk
        else [],
        "advice": advice_now(now, open_alerts, past.newest_event(sql, row.id, "decision"), request.now),
        "done": done_about(
            open_alerts, reach.of_alerts(sql, [alert.key for alert in open_alerts]), open_reviews
        ),
        "drug_advice": past.newest_event(sql, row.id, "advice"),
    }
