"""The one list to work from: unanswered alerts, messages, reviews, missed readings, then the rest."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Executable, case, exists, select

from gateway.hospital.care import messages, needs, reviews
from gateway.hospital.care.needs import Listed, Need
from gateway.hospital.care.patients import plans_of
from gateway.hospital.care.routing import load_routing
from gateway.hospital.care.whom import Whom
from gateway.hospital.db import tables
from gateway.hospital.db.parameters import FIRST, IDS
from gateway.hospital.web import rows
from gateway.hospital.web.answers import SNOOZE_HOURS
from gateway.hospital.web.views import Page, PageRequest

_SECTIONS = {
    "alerts": "Unanswered alerts",
    "messages": "Messages",
    "reviews": "Reviews",
    "missed": "Missed readings",
    "in-hand": "Alerts that someone has",
    "rest": "Everyone else",
    "kits": "Kits not yet connected",
}
_NAMES = list(_SECTIONS)
# A line with a review's form is several times as tall as the ward's.
_ON_SCREEN = 25
_r = tables.reviews.c
_BY_KEY = select(tables.reviews).where(_r.key.in_(IDS))


class Line(NamedTuple):
    section: str
    patient: str
    # The key of its message or review, if it is one.
    entry: int | None = None


def show(sql: Connection, request: PageRequest) -> Page:
    scope = rows.Scope.of(sql, request, own_by_default=True)
    views, beyond = _open_entries(sql, request, scope.whom)
    view = request.text("view") if request.text("view") in (*views, "closed") else "open"
    first, due = request.first_of(_ON_SCREEN), views["open"]
    last = first + _ON_SCREEN + 1
    # The entries that are due come between the patients, so any of these patients may be on the page.
    skipped = max(first - len(due), 0)
    roll = needs.roll(
        sql, request.instant, scope.whom, _section, skipped, last - skipped if view == "open" else 0
    )
    totals = Counter({_NAMES[part]: number for part, number in roll.by_part.items()})
    counts = {name: len(lines) for name, lines in views.items()}
    counts["open"] += totals["alerts"] + totals["missed"]
    if view == "open":
        page = _the_day(roll.page, skipped, due, totals["alerts"], range(first, last))
    else:
        page = _closed(sql, scope.whom, first) if view == "closed" else views[view][first:last]
    shown = page[:_ON_SCREEN]
    context = {
        "lines": page,
        "PAGE_SIZE": _ON_SCREEN,
        "view": view,
        "counts": counts,
        "sections": _SECTIONS,
        "totals": totals + Counter(line.section for line in views.get(view, ())),
        "listed": {each.id: each for each in roll.page},
        "nobody_found": scope.whom.sought and not roll.by_state,
        "emergencies": roll.emergencies,
        "unanswered_beyond": roll.unanswered_beyond if view == "open" else roll.unanswered,
        "entries_beyond": beyond,
    }
    context |= _about_entries(sql, request, [line.entry for line in shown if line.entry is not None])
    on_the_page = {line.patient for line in shown}
    read = {line.patient for line in shown if line.entry is not None}
    context |= rows.context(sql, request, scope, on_the_page)
    return Page("reviews.html", context, listed={*read, *scope.sought_among(on_the_page)})


def _section(patient: Any) -> ColumnElement[int]:
    """Someone who needs nothing else, and has a message or a review that is due, is listed only there."""
    return case(
        (~patient.on_the_ward, None),
        (patient.need.in_([each.value for each in needs.UNANSWERED]), _NAMES.index("alerts")),
        (patient.in_hand, _NAMES.index("in-hand")),
        ((patient.state == "offline") | (patient.state == "unknown"), _NAMES.index("missed")),
        (patient.entry_due, None),
        (patient.need == Need.KIT_AWAITED.value, _NAMES.index("kits")),
        else_=_NAMES.index("rest"),
    )


def _the_day(
    listed: Sequence[Listed], skipped: int, due: Sequence[Line], alerts: int, places: range
) -> list[Line]:
    """The lines at these places. The entries that are `due` follow the `alerts`, and then come the rest."""
    lines = dict(enumerate(due, alerts))
    for place, each in enumerate(listed, skipped):
        lines[place if place < alerts else place + len(due)] = Line(_NAMES[each.part], each.id)
    return [lines[place] for place in places if place in lines]


def _open_entries(sql: Connection, request: PageRequest, whom: Whom) -> tuple[dict[str, list[Line]], int]:
    """Of each view: messages, then reviews, the oldest leading. With the number due for other patients."""
    found: dict[str, list[Line]] = {"open": [], "mine": [], "snoozed": []}
    entries, beyond = sql.execute(_statements(whom.condition)[0], whom.parameters).all(), 0
    for key, patient, is_message, owner, snoozed_until, within in entries:
        line, is_due = (
            Line("messages" if is_message else "reviews", patient, key),
            snoozed_until <= request.now,
        )
        if within:
            found["open" if is_due else "snoozed"].append(line)
        elif is_due:
            beyond += 1
        # What they have taken is theirs, whoever's the patient is.
        if owner == request.user.name:
            found["mine"].append(line)
    return found, beyond


def _closed(sql: Connection, whom: Whom, first: int) -> list[Line]:
    entries = sql.execute(_statements(whom.condition)[1], {**whom.parameters, "first": first})
    return [Line("", patient, key) for key, patient in entries]


@cache
def _statements(condition: ColumnElement[bool]) -> tuple[Executable, Executable]:
    """For the open entries, and for a page of the closed."""
    # Words about nobody known are everybody's to read.
    within = (_r.patient == messages.NO_PATIENT) | exists().where(
        tables.patients.c.id == _r.patient, condition
    )
    every = select(_r.key, _r.patient, messages.IS_MESSAGE, _r.owner, _r.snoozed_until, within)
    closed = (
        select(_r.key, _r.patient).where(_r.closed.is_not(None), within).order_by(_r.closed.desc(), _r.key)
    )
    return (
        every.where(reviews.OPEN_OR_UNREAD).order_by(~messages.IS_MESSAGE, _r.opened, _r.key),
        closed.offset(FIRST).limit(_ON_SCREEN + 1),
    )


def _about_entries(sql: Connection, request: PageRequest, keys: Collection[int]) -> dict[str, Any]:
    if not keys:
        return {}
    entries = sql.execute(_BY_KEY, {"ids": list(keys)}).all()
    of_reviews = [each for each in entries if not messages.words_of(each)]
    routing, plans = load_routing(sql)[1], plans_of(sql, {each.patient for each in of_reviews})
    destinations = {
        each.key: routing.destination(reviews.findings_of(each), plans[each.patient]) for each in of_reviews
    }
    departments = {each.department for each in destinations.values()}
    return {
        "entries": {each.key: each for each in entries},
        "destinations": destinations,
        "plans": plans,
        "on_call": {
            each: routing.on_call(each, request.local, request.settings.fallback) for each in departments
        },
        "outcomes": reviews.OUTCOMES,
        "snooze_hours": SNOOZE_HOURS,
    }
