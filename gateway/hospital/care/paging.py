"""Texts whoever is on call, through the same alert desk that a gateway uses.

Each step loads the desk from the database, brings it into line with what is pageable, and saves it, so
another process can take over at any moment.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from secrets import token_hex
from typing import NamedTuple

from sqlalchemy import Connection

from gateway.alerts.alert import Alert, Subject
from gateway.alerts.desk import AlertDesk
from gateway.alerts.ladder import Ladder
from gateway.alerts.outbox import ALERTING, Request
from gateway.alerts.writer import Writer
from gateway.domain.careplan import Contact
from gateway.domain.causes import Cause
from gateway.domain.events import Barred, Event, Health, TextOutcome, TextReceived
from gateway.domain.freshness import Fresh
from gateway.domain.levels import Level
from gateway.domain.records import EventRecord, SmsRecord
from gateway.domain.responses import NOTE, PAGE, REVIEW, TECHNICAL
from gateway.domain.texts import FollowText, SendText
from gateway.domain.times import MINUTE, Moment, roughly
from gateway.hospital.care import alerts, census, kinds, pager_answers, pager_cap, pager_notices
from gateway.hospital.care.pageable import Pageable, ending_of, open_pageables, source_of
from gateway.hospital.care.pager_replies import hear
from gateway.hospital.care.pager_state import PagerState, load_state, save_state
from gateway.hospital.care.pager_wording import EVERYONE, WORDING
from gateway.hospital.care.patients import note, plan_of
from gateway.hospital.care.routing import load_routing
from gateway.hospital.settings import Settings

_AT_THE_DESK = dict.fromkeys(kinds.OWN, TECHNICAL) | {kinds.TYPED_PAGE: PAGE, kinds.TYPED_REVIEW: REVIEW}
_ENDINGS_REMEMBERED = 200


class Step(NamedTuple):
    requests: list[Request]
    # Seconds until the next step is needed, if nothing happens before.
    wait: float
    # Whether each of the staff whom a provider has ever barred is barred now.
    health: list[Health]


def page(
    sql: Connection, settings: Settings, at: Moment, term: str, events: Iterable[Event], *, cut_off: bool
) -> Step:
    """`term` is new each time a process takes the lead, and `at.monotonic` counts from then."""
    version, state = load_state(sql)
    pager = _Pager(sql, settings, state)
    if state.clock.boot != term:
        state.clock.start(at, term)
        state.desk.bars.keep_only([each.name for each in settings.sms or ()])
        pager.desk.resume(token_hex(4), rebooted=False)
    state.clock.advance(at)
    staff = pager.routing.staff(settings.fallback)
    for event in events:
        if isinstance(event, TextReceived):
            hear(sql, state, pager.desk, staff, event)
        elif isinstance(event, Barred):
            state.desk.bars.hear(event, staff)
        elif isinstance(event, TextOutcome):
            pager.desk.outbox.settle(event)
    pageables = open_pageables(sql, at.wall, cut_off=cut_off)
    pager.follow(pageables)
    pager.desk.advance()
    pager_notices.note_next_rounds(sql, state)
    save_state(sql, version, state)
    waits = [each.due - at.wall for each in pageables.values() if each.due > at.wall]
    waits += [deadline - state.clock.now for deadline in pager.desk.deadlines()]
    return Step(pager.in_order(), min([MINUTE, *waits]), list(state.desk.bars.health(staff)))


class _Pager:
    def __init__(self, sql: Connection, settings: Settings, state: PagerState) -> None:
        self._sql, self._settings, self._state = sql, settings, state
        self.routing = load_routing(sql)[1]
        self._requests: list[Request] = []
        # By the code of each open page.
        self._pageables: dict[str, Pageable] = {}
        writer = Writer(WORDING, state.clock, settings.hospital.zone, self._condition)
        self.desk = AlertDesk(state.desk, state.clock, writer, self._put)

    def _local(self) -> datetime:
        return self._state.clock.local(self._settings.hospital.zone)

    def follow(self, pageables: Mapping[str, Pageable]) -> None:
        state, paged = self._state, self._state.open_pages()
        endings = {name: ending_of(self._sql, name) for name in paged if name not in pageables}
        superseded = [paged[name] for name, (ending, _) in endings.items() if ending == "superseded"]
        pageables = self._within_the_cap(pageables, paged, superseded)
        for name, pageable in pageables.items():
            if name not in paged:
                earlier = _replaced_by(name, pageable, superseded)
                paged[name] = self._open(name, pageable, earlier)
            else:
                self._keep_up(name, paged[name], pageable)
            self._pageables[paged[name].code] = pageable
        for name in [name for name in paged if name not in pageables]:
            alert, (ending, by) = paged.pop(name), endings[name]
            state.ended[alert.code] = (
                alerts.HOW_IT_ENDED[ending] if ending else "no longer waits for an answer"
            )
            if ending in (None, "superseded"):
                alert.told.clear()
            if not alert.ending:
                self.desk.end(alert, ending or "closed", by or "the ward")
        state.paged = {name: alert.id for name, alert in paged.items()}
        state.covers = {name: covered for name, covered in state.covers.items() if name in paged}
        state.unconfirmed &= paged.keys()
        state.ended = dict(list(state.ended.items())[-_ENDINGS_REMEMBERED:])

    def _within_the_cap(
        self, pageables: Mapping[str, Pageable], paged: Mapping[str, Alert], superseded: Sequence[Alert]
    ) -> dict[str, Pageable]:
        """Those that have a page or now get one, and the summaries of the rest."""
        have = {name: each for name, each in pageables.items() if name in paged}
        due = {
            name: each
            for name, each in pageables.items()
            if name not in paged and not each.responder
            # Whoever has been paged hears at once of what takes its place.
            if each.due <= self._state.clock.wall or _replaced_by(name, each, superseded)
        }
        chosen, held = pager_cap.admit(self._state, due, have.values())
        return have | chosen | pager_cap.summaries(self._sql, self.routing, held)

    def _open(self, name: str, pageable: Pageable, replaces: Sequence[Alert]) -> Alert:
        clock, (subject, contacts, _) = self._state.clock, self._address(pageable)
        ladder = Ladder.of(clock.now, {"doctor": 0}, pageable.response.hospital_repeats)
        # A desk knows only the shared rows, and to it a silent gateway is a fault like any other.
        response = _AT_THE_DESK.get(pageable.response, pageable.response)
        response = NOTE if source_of(name) == "summary" else response
        alert = self.desk.open(response, subject, {}, contacts, ladder, replaces)
        # Its texts give the time at which it began.
        alert.opened -= max(clock.wall - pageable.since, 0.0)
        self._state.ended.pop(alert.code, None)
        self._describe(name, alert, pageable)
        return alert

    def _describe(self, name: str, alert: Alert, pageable: Pageable) -> None:
        """The page has the revision of what it is about, so a reply names the one that was texted."""
        alert.subject, on_call, possibly = self._address(pageable)
        alert.address(on_call)
        reasons, now = dict(pageable.causes), self._state.clock.wall
        if pageable.patient and pageable.response.urgent and pageable.is_old(now):
            reasons = {"age": f"began {roughly(now - pageable.since)} ago"} | reasons
        if possibly:
            reasons["routing"] = f"possibly {possibly}"
        alert.causes = {Cause.named(cause): reason for cause, reason in reasons.items()}
        alert.revision, alert.worse_at = pageable.revision, pageable.worse_at
        if pageable.covers:
            self._state.covers[name] = list(pageable.covers)

    def _keep_up(self, name: str, alert: Alert, pageable: Pageable) -> None:
        pager_answers.follow(self._state, self.desk, name, alert, pageable)
        due = alert.next_round()
        # A repeat goes to whoever is on duty by then.
        if pageable.revision != alert.revision or (due is not None and due <= self._state.clock.now):
            self._describe(name, alert, pageable)

    def _address(self, pageable: Pageable) -> tuple[Subject, list[Contact], str]:
        fallback = self._settings.fallback
        if pageable.patient is None:
            return Subject(EVERYONE), self.routing.on_call(pageable.department, self._local(), fallback), ""
        plan = plan_of(self._sql, pageable.patient)
        subject = Subject(plan.patient, plan.emergency_number, resuscitation=plan.resuscitation)
        department, possibly = self.routing.destination(pageable.causes, plan)
        return subject, self.routing.on_call(department, self._local(), fallback), possibly

    def _condition(self, alert: Alert) -> tuple[Level, dict[str, Fresh]]:
        patient, now = alert.subject.patient.id, self._state.clock.wall
        instant = census.Instant(now, self._local().date().isoformat())
        row = census.patient_states(self._sql, [patient], instant).get(patient)
        values = census.latest_values(self._sql, [patient], now)[patient]
        level: Level = row.level if row and row.reachable else "unknown"
        # The level may not yet follow from an ending by hand, and a 0.1 gateway then calls itself normal.
        ended_by_hand = alert.ending not in (None, "cleared")
        # Beside an urgent alert, normal is an earlier level or another gateway's.
        if ended_by_hand or (level == "normal" and alert.response.urgent and not alert.ending):
            level = "unknown"
        return level, {
            vital: Fresh(each.value, now - each.time) for vital, each in values.items() if each.fresh
        }

    def in_order(self) -> list[Request]:
        texts = [self._ranked(each) for each in self._requests if isinstance(each, SendText)]
        follows = [each for each in self._requests if isinstance(each, FollowText)]
        return [*sorted(texts, key=lambda text: text.place), *follows]

    def _ranked(self, text: SendText) -> SendText:
        if text.purpose not in ALERTING or not (pageable := self._pageables.get(text.code)):
            return text
        return replace(text, urgency=pageable.response.urgency, old=pageable.is_old(self._state.clock.wall))

    def _put(self, item: Request | EventRecord) -> None:
        if isinstance(item, SendText | FollowText):
            self._requests.append(item)
        elif isinstance(item, SmsRecord) and (alert := self._state.desk.alerts.get(item.alert or "")):
            pager_notices.note_text(self._sql, self._state, item)
            patient = alert.subject.patient
            if patient != EVERYONE:
                purpose = item.purpose.replace("_", " ")
                note(self._sql, patient.id, f"Hospital's text ({purpose}) to {item.to}: {item.outcome}")


def _replaced_by(name: str, pageable: Pageable, superseded: Iterable[Alert]) -> list[Alert]:
    theirs = (alert for alert in superseded if alert.subject.patient.id == pageable.patient)
    return [alert for alert in theirs if not alert.ending] if source_of(name) == "alert" else []
