"""The charts on a patient's page. The address says what they show, so a live update keeps the zoom."""

from collections.abc import Mapping
from datetime import datetime, timedelta, tzinfo
from math import ceil
from typing import NamedTuple

from markupsafe import Markup
from sqlalchemy import Connection, bindparam, select

from gateway.charts.figure import Chart, Mark, figure
from gateway.charts.scale import limits_for, tone_of
from gateway.charts.window import Window, midnight
from gateway.domain.careplan import CarePlan
from gateway.domain.causes import Cause
from gateway.domain.times import DAY, HOUR, MINUTE
from gateway.domain.vitals import VITALS
from gateway.hospital.care import kinds
from gateway.hospital.care.traces import step_of, traces
from gateway.hospital.care.usual import Shown
from gateway.hospital.db.parameters import PATIENT
from gateway.hospital.db.tables import alerts, latest
from gateway.hospital.storage import finding
from gateway.hospital.web.views import PageRequest

SPANS = {
    "15 min": 15 * MINUTE,
    "1 h": HOUR,
    "6 h": 6 * HOUR,
    "24 h": DAY,
    "7 d": 7 * DAY,
    "30 d": 30 * DAY,
    "90 d": 90 * DAY,
}
_SHORTEST, _LONGEST = MINUTE, 91 * DAY
_ZOOM = 3
_MOST_ALERTS = 200
_a = alerts.c
_STREAMED = select(latest.c.vital).where(latest.c.patient == PATIENT, latest.c.interval > 0)
_DURING = (
    select(_a.kind, _a.causes, _a.reasons, _a.opened, _a.changed, _a.ending)
    .where(_a.patient == PATIENT, kinds.whose_row(kinds.is_clinical))
    .where(_a.opened <= bindparam("end"), _a.ending.is_(None) | (_a.changed >= bindparam("start")))
    .order_by(_a.opened.desc())
    .limit(_MOST_ALERTS)
)

Query = dict[str, str | int]


class View(NamedTuple):
    """What is shown: one of `SPANS`, or a stretch that was zoomed to."""

    window: Window
    span: str | None
    now: float

    @property
    def follows_now(self) -> bool:
        return bool(self.span) and self.window.end >= self.now

    def moves(self) -> dict[str, Query | None]:
        """The query behind each of the controls, or None where it can go no further."""
        length = self.window.length
        return {
            "Earlier": self._shifted(-1),
            "Later": self._shifted(1) if self.window.end < self.now else None,
            "Zoom in": self._zoomed(length / _ZOOM) if length > 1.5 * _SHORTEST else None,
            "Zoom out": self._zoomed(length * _ZOOM) if length < SPANS["90 d"] - DAY else None,
            "Now": None if self.follows_now else {"span": _span_holding(length)},
        }

    def _shifted(self, way: int) -> Query:
        start, end, zone = self.window
        if not self.span:
            return _stretch(start + way * (end - start), end + way * (end - start))
        seconds = way * SPANS[self.span]
        # On the wall clock, a day can have 23 hours or 25.
        later = datetime.fromtimestamp(end, zone) + timedelta(seconds=seconds)
        until = start if way < 0 else later.timestamp() if seconds > DAY else end + seconds
        return {"span": self.span} | ({"until": int(until)} if until < self.now else {})

    def _zoomed(self, length: float) -> Query:
        if self.follows_now and self.span:
            names = list(SPANS)
            next_one = names.index(self.span) + (1 if length > self.window.length else -1)
            if 0 <= next_one < len(names):
                return {"span": names[next_one]}
        middle = (self.window.start + self.window.end) / 2
        return _stretch(middle - length / 2, middle + length / 2)


def view_asked(sql: Connection, request: PageRequest, patient: str) -> View:
    now, zone, span = request.now, request.settings.hospital.zone, request.text("span")
    start, until = request.number("from"), request.number("until") or now
    if span not in SPANS and 0 < start < until:
        length, end = min(max(until - start, _SHORTEST), _LONGEST), min(until, now)
        return View(_on_whole_steps(Window(end - length, end, zone)), None, now)
    if span not in SPANS:
        # A day, or less for someone who has only just begun.
        span = _span_holding(min(now - (finding.first_time(sql, patient) or now), DAY))
    return View(window_of(span, min(until, now), zone), span, now)


def window_of(span: str, until: float, zone: tzinfo) -> Window:
    """One of several days begins and ends at midnight."""
    seconds = SPANS[span]
    if seconds <= DAY:
        end = _on_whole_steps(Window(until - seconds, until, zone)).end
        return Window(end - seconds, end, zone)
    after = datetime.fromtimestamp(ceil(until) - 1, zone).date() + timedelta(1)
    return Window(midnight(after - timedelta(seconds=seconds), zone), midnight(after, zone), zone)


def figures(sql: Connection, plan: CarePlan, usual: Mapping[str, Shown], view: View) -> list[Markup]:
    patient, window = plan.patient.id, view.window
    streams = set(sql.scalars(_STREAMED, {"patient": patient}))
    found, alerted = traces(sql, patient, window), _alerts(sql, patient, view)
    drawn = []
    for vital, trace in found.items():
        # An alert about something that has no chart, such as a symptom, is on all of them.
        marks = [mark for mark, vitals in alerted if vital in vitals or not vitals <= found.keys()]
        settled = usual[vital].usual.value if vital in usual and usual[vital].usual.settled else None
        chart = Chart(vital, window, trace, limits_for(vital, plan.limits, vital in streams), settled, marks)
        drawn.append(Markup(figure(chart, f"chart-{vital}", zooms=True)))
    return drawn


def _alerts(sql: Connection, patient: str, view: View) -> list[tuple[Mark, set[str]]]:
    """Those about the patient, not the equipment, each with the vitals or other causes behind it."""
    window, found = view.window, []
    during = sql.execute(_DURING, {"patient": patient, "start": window.start, "end": window.end}).all()
    for kind, causes, reasons, opened, changed, ending in reversed(during):
        response = kinds.response_of(kind)
        words = f"{response.title}: {'; '.join(reasons)}"
        about = {vital if (vital := Cause.named(each).vital) in VITALS else each for each in causes or [kind]}
        until = changed if ending else min(window.end, ceil(view.now / window.step) * window.step)
        found.append((Mark(opened, until, tone_of(response), words), about))
    return found


def _on_whole_steps(window: Window) -> Window:
    """So that a point holds no reading from outside it."""
    step = min(step_of(window), HOUR)
    return Window(window.start // step * step, ceil(window.end / step) * step, window.zone)


def _span_holding(seconds: float) -> str:
    return next((span for span, length in SPANS.items() if length >= seconds), "90 d")


def _stretch(start: float, end: float) -> Query:
    return {"from": max(int(start), 1), "until": max(ceil(end), 2)}
