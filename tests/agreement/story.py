"""One seed's story: what befalls the patient, the link and each end, and how people answer."""

import heapq
import inspect
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from random import Random
from types import SimpleNamespace

from sqlalchemy import select

from gateway.domain.errors import VitalgateError
from gateway.domain.events import SymptomReported, TextReceived
from gateway.domain.reading import Reading
from gateway.hospital.admin import enrolment
from gateway.hospital.care import alerts, reviews
from gateway.hospital.care.census import Instant
from gateway.hospital.care.patients import plan_of, save_plan
from gateway.hospital.db import tables
from gateway.hospital.web import patient as patient_pages
from tests.agreement.ends import TODAY, Home, Hospital, back_up, restore
from tests.agreement.link import Link
from tests.agreement.oracle import READINGS, SYMPTOMS, Witness
from tests.hospital.phones import BACKUP, FALLBACK, ON_DUTY
from tests.support.home import DAY, HOUR, MINUTE, PHONES

PATIENT = "p-001"
_NAMES = {PHONES["doctor"]: "doctor", ON_DUTY: "Dr Duty", BACKUP: "Dr Backup", FALLBACK: "Switchboard"}
_WEIGHTS = {
    **{"measure": 10, "report": 7, "answer_alert": 7, "answer_review": 4, "answer_text": 7},
    **{"partition": 4, "slow_link": 2, "restart_home": 2, "restart_hospital": 1, "back_up": 2, "restore": 2},
    **{"step_home_clock": 1, "step_hospital_clock": 1, "edit_plan": 2, "discharge": 1, "calm": 1},
}
_HAPPENINGS = 30
_TO_AGREE = 10 * MINUTE
# The hospital pages about a review after 12 hours, and the longest snooze here is 4.
_AFTERMATH = 26 * HOUR
_LONGEST_STRIDE = 4 * HOUR
# Only after this does the uplink start its timer for the next manifest.
_UPLINKS_PAUSE = 1.0


class Story:
    def __init__(self, seed, loop, ward, folder):
        self._chance, self._loop, self._ward, self.log = Random(seed), loop, ward, []
        self.witness = Witness(loop.time, _NAMES, self._note)
        self.link = Link(loop, Random(f"link {seed}"))
        self.hospital = Hospital(loop, self.link, self.witness, ward)
        key = ward.settings.hospital.signing_key.get_secret_value()
        self.home = Home(loop, self.link, self.witness, folder, ward.do(plan_of, PATIENT), key)
        self._pending, self._numbers, self._backups = [], count(), [back_up(ward)]
        self._steps, self.counts = Counter(), Counter()
        # Each story dwells on a few subjects and leaves some happenings out, so that the rest collide.
        self._vitals = self._chance.sample(list(READINGS), self._chance.randint(1, 2))
        self._symptoms = self._chance.sample(list(SYMPTOMS), self._chance.randint(1, 3))
        self._weights = [each * self._chance.choice((0, 1, 1, 1, 2)) + 0.01 for each in _WEIGHTS.values()]

    async def play(self):
        await self.home.start()
        try:
            for name in self._chance.choices(list(_WEIGHTS), self._weights, k=_HAPPENINGS):
                await self._wait(self._span(2, self._chance.choice((MINUTE, 10 * MINUTE, 3 * HOUR))))
                self.counts[name] += 1
                await _done(getattr(self, name)())
            await self.calm()
            await self._wait(_AFTERMATH)
            await self.calm()
        finally:
            if self.home.hub:
                await self.home.kill()
        self.witness.check_what_answers_ended()
        self.witness.check_that_people_were_told()

    # Time.

    def _note(self, *words):
        self.log.append(" ".join(map(str, (f"{self._loop.now:9.1f}", *words))))

    def _span(self, least, most):
        return least * (most / least) ** self._chance.random()

    def _after(self, seconds, action):
        heapq.heappush(self._pending, (self._loop.now + seconds, next(self._numbers), action))

    async def _wait(self, seconds):
        """Time stops at each timer and arrival, and otherwise in strides that grow while nothing is new."""
        loop, end, stride = self._loop, self._loop.now + seconds, 1.01
        await self._let_both_work()
        while loop.now < end:
            pending = [each[0] for each in self._pending[:1]]
            due = min(loop.now + stride, self.home.due, self.hospital.due, self.link.due, *pending)
            if due == loop.now + stride:
                stride = min(stride * 5, _LONGEST_STRIDE)
            if min(due, end) > loop.now + _UPLINKS_PAUSE:
                loop.now += _UPLINKS_PAUSE
                await loop.settle()
            loop.now = min(max(min(due, self.link.due), loop.now) + 0.001, end)
            self.home.tick()
            await self._let_both_work()
            while self._pending and self._pending[0][0] <= loop.now:
                await _done(heapq.heappop(self._pending)[2]())
                await self._let_both_work()
                stride = 1.01

    async def _let_both_work(self):
        while True:
            await self._loop.settle()
            self.hospital.work(self.link.deliver())
            await self._loop.settle()
            if self.link.due > self._loop.now:
                return

    async def calm(self):
        """Every outage ends and every answer arrives. Soon after, the ends must agree."""
        while self._pending:
            await self._wait(max(self._pending)[0] - self._loop.now + 1)
        for _ in range(2):
            await self._wait(_TO_AGREE / 2)
        self._note("the ends are compared")
        self.witness.check_agreement(self._at_home(), *self._ward.do(self._on_the_ward))

    def _at_home(self):
        view = self.home.hub.view()
        return {
            "level": view.level,
            "alerts": {a.id: bool(a.responder) for a in view.alerts if a.response.kind != "message"},
            "plan": None if view.monitoring == "ended" else view.plan.model_dump(mode="json"),
            "discharged": view.monitoring == "ended",
        }

    def _screen(self, sql):
        request = SimpleNamespace(path={"patient": PATIENT}, now=self.hospital.wall(), today=TODAY)
        request.heard_since, request.settings = 0.0, self._ward.settings
        request.local = datetime.fromtimestamp(request.now, UTC)
        request.instant = Instant(request.now, TODAY)
        return SimpleNamespace(**patient_pages._overview(sql, request))

    def _on_the_ward(self, sql):
        page = self._screen(sql)
        discharged = page.plan.status == "discharged"
        shown = {
            "level": "unknown" if page.patient.state == "discharged" else page.patient.state,
            "alerts": {a.alert: bool(a.responder) for a in page.alerts if a.alert != a.kind},
            "plan": None if discharged else page.plan.model_dump(mode="json"),
            "discharged": discharged,
        }
        admitted = {"plan"} if page.standing.verdict in ("ahead", "differs") else set()
        if any("discharge" in notice for notice in page.notices[PATIENT]):
            admitted |= {"level", "plan", "discharged"}
        return shown, admitted

    # The patient.

    def _is_watched(self):
        return self.home.hub and not self.home.hub.monitor.has_ended

    def measure(self):
        subject = self._chance.choice(self._vitals)
        vital, values = READINGS[subject]
        step = self._steps[subject] + self._chance.choice((-9, -1, 0, 1, 1, 1, 2))
        step = self._steps[subject] = min(max(step, 0), len(values) - 1)
        if self._is_watched():
            self._note("measures", vital, values[step][0])
            self.witness.measured(subject, step)
            self.home.hub.emit(Reading("meter", {vital: values[step][0]}, {}))

    def report(self):
        subject = self._chance.choice(self._symptoms)
        if self._is_watched():
            self._note("reports", subject)
            self.witness.reported(subject)
            self.home.hub.emit(SymptomReported(SYMPTOMS[subject][0]))

    # The link and the machines.

    def partition(self):
        self._note("the link is cut")
        self.link.cut()
        self._after(self._span(5, 2 * DAY), lambda: (self._note("a cut is mended"), self.link.mend()))

    def slow_link(self):
        self.link.longest_delay = self._span(1, MINUTE)
        self._note("messages take up to", round(self.link.longest_delay))
        self._after(self._span(MINUTE, HOUR), lambda: setattr(self.link, "longest_delay", 0.0))

    async def restart_home(self):
        since, reboot = self._loop.now, self._chance.random() < 0.5

        async def start():
            self._note("the gateway starts", "after a reboot" if reboot else "")
            self.witness.was_off(since)
            await self.home.start(reboot)

        if self.home.hub:
            self._note("the gateway is killed")
            await self.home.kill()
            self._after(self._span(2, HOUR), start)

    def restart_hospital(self):
        if self.hospital.is_up:
            self._note("the server is killed")
            self.hospital.kill()
            self._after(self._span(2, HOUR), lambda: (self._note("the server starts"), self.hospital.start()))

    def back_up(self):
        self._note("backup", len(self._backups))
        self._backups.append(back_up(self._ward))

    def restore(self):
        self.restart_hospital()
        self._note("restores backup", chosen := self._chance.randrange(len(self._backups)))
        restore(self._ward, self._backups[chosen])

    def _clock_error(self, now):
        return (
            0.0 if now and self._chance.random() < 0.5 else self._chance.choice((-1, 1)) * self._span(30, DAY)
        )

    def step_home_clock(self):
        self.home.error = self._clock_error(self.home.error)
        self.home.trusted = not self.home.error or self._chance.random() < 0.5
        self._note("the home's clock is out by", round(self.home.error), "trusted:", self.home.trusted)

    def step_hospital_clock(self):
        self.hospital.error = self._clock_error(self.hospital.error)
        self._note("the hospital's clock is out by", round(self.hospital.error))

    # The clinicians. Each acts on what they saw, and it arrives later.

    def _lateness(self):
        return self._span(1, self._chance.choice((MINUTE, HOUR)))

    def _on_screen(self, what, words, act):
        who = f"Nurse {next(self._numbers)}"
        sight = self.witness.sight(who, words)
        self._note(who, "sees", words, "and will", what)

        def submit():
            with suppress(VitalgateError):
                if self.hospital.is_up:
                    self._ward.do(act, sight)
                    self._note(who, "has done so")
                    self.witness.answered(who, sight.at, sight)

        if self.hospital.is_up:
            self._after(self._lateness(), submit)

    def answer_alert(self):
        if shown := self._ward.do(self._screen).alerts:
            row, word = (
                self._chance.choice(shown),
                self._chance.choice(("acknowledge", "false_alarm", "close")),
            )
            self._on_screen(
                f"{word} {row.alert}",
                "; ".join(row.reasons),
                lambda sql, sight: alerts.answer(sql, row.key, sight.who, word, row.revision),
            )

    def answer_review(self):
        def act(sql, sight):
            reviews.check_is_as_shown(sql, row.key, reviews.fingerprint(row))
            if word == "take":
                reviews.take(sql, row.key, sight.who, row.revision)
            elif word == "snooze":
                reviews.snooze(sql, row.key, sight.who, 4 * HOUR, row.revision)
            else:
                closed = reviews.close(sql, row.key, sight.who, "no change needed", row.revision)
                self.witness.check_closed_review(closed.reasons, sight)

        if shown := self._ward.do(lambda sql: sql.execute(select(tables.reviews).where(reviews.OPEN)).all()):
            row, word = self._chance.choice(shown), self._chance.choice(("take", "snooze", "close", "close"))
            self._on_screen(f"{word} the review", "; ".join(row.reasons), act)

    def answer_text(self):
        if not (asked := [(end, text) for end, text in self.witness.texts if text.code][-4:]):
            return
        (end, text), written = self._chance.choice(asked), self._loop.now
        body = self._chance.choice(("{}", "FALSE {}", "CLOSE {}", "NO {}")).format(text.code)
        self._note(_NAMES[text.phone], "writes", body)

        def arrive():
            if not (self.home.hub if end == "home" else self.hospital.is_up):
                self._after(5 * MINUTE, arrive)
                return
            self._note("the", end, "receives", body)
            if body.startswith(("FALSE", "CLOSE")):
                self.witness.answered(_NAMES[text.phone], written)
            reply = TextReceived(str(next(self._numbers)), text.phone, body, self._loop.now - written)
            (self.home.hub.emit if end == "home" else self.hospital.replies.append)(reply)

        self._after(self._lateness(), arrive)

    def edit_plan(self):
        plan = self._ward.do(plan_of, PATIENT)
        edited = plan.model_copy(update={"history": f"edit {next(self._numbers)}", "status": "active"})

        def act(sql, sight):
            if plan.status == "discharged":
                enrolment.readmit(sql, edited, by=sight.who, based_on=plan.version)
            else:
                save_plan(sql, edited, sight.who, plan.version)

        self._on_screen("readmit" if plan.status == "discharged" else "edit", f"plan {plan.version}", act)

    def discharge(self):
        shown = self._ward.do(enrolment.open_now, PATIENT)
        self._on_screen(
            "discharge",
            shown.in_words,
            lambda sql, sight: enrolment.discharge(sql, PATIENT, by=sight.who, seen=shown.code),
        )


async def _done(result):
    if inspect.isawaitable(result):
        await result
