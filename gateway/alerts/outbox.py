"""Texts on their way. One counts as sent only once a provider accepts it: a duplicate beats a miss."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from gateway.alerts.alert import Alert
from gateway.alerts.bars import Bars
from gateway.alerts.wording import QUESTIONS
from gateway.domain.careplan import Contact
from gateway.domain.clock import Clock
from gateway.domain.events import TextAccepted, TextFailed, TextOutcome
from gateway.domain.records import EventRecord, SmsRecord
from gateway.domain.responses import Urgency
from gateway.domain.texts import FollowText, SendText
from gateway.domain.times import DAY, HOUR, MINUTE

Request = SendText | FollowText
Put = Callable[[Request | EventRecord], None]

# The purposes of an alert's own texts: the first to each contact, and those after it.
FIRST, REPEAT = "alert", "repeat"
ALERTING = (FIRST, REPEAT)
# The reply to an answer that was given before the latest sign.
OUTDATED = "outdated"
# How long a text is worth sending, by purpose. The first text of an alert is never given up.
_WORTH = dict.fromkeys((*QUESTIONS, "measurement_due", "measure_again"), HOUR)
_OUTCOME_WITHIN = 5 * MINUTE
_REPORT_WITHIN = 2 * HOUR
_LONGEST_RETRY = 30.0
_LONGEST_RETRY_WHEN_UNDELIVERED = HOUR


@dataclass(slots=True)
class Text:
    id: str
    contact: Contact
    purpose: str
    created: float
    # A text about an alert is written anew at each try, with `fields`. Any other has its `body`.
    alert: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    body: str = ""
    next_try: float = 0.0
    # The sender has it, and `next_try` is only in case it never says what happened.
    handed_over: bool = False
    failures: int = 0
    undelivered_by: list[str] = field(default_factory=list)
    # The provider and its reference, while the delivery report is awaited.
    following: tuple[str, str] | None = None
    # That provider took it while barring the phone, so its delivery shows that the bar is gone.
    tests_a_bar: bool = False


def retries(texts: Iterable[Text], alert: str, now: float) -> list[tuple[float, Contact]]:
    """When, and to whom, each text of this alert that did not get through is tried again."""
    return [
        (now if text.handed_over else text.next_try, text.contact)
        for text in texts
        if text.alert == alert and text.purpose in (*ALERTING, *QUESTIONS)
        if (text.failures or text.undelivered_by) and not text.following
    ]


# Gives the words of a text as they stand now, and the alert that it is about.
Write = Callable[[Text], tuple[str, Alert | None]]


class Outbox:
    def __init__(self, texts: dict[str, Text], bars: Bars, clock: Clock, write: Write, put: Put) -> None:
        self.texts, self._clock, self._write, self._put = texts, clock, write, put
        self._bars = bars

    def add(self, text: Text) -> None:
        text.next_try = self._clock.now
        self.texts[text.id] = text

    def about(self, alert: str) -> list[Text]:
        return [text for text in self.texts.values() if text.alert == alert]

    def withdraw(self, text: Text) -> None:
        del self.texts[text.id]

    def resume(self) -> None:
        """After a restart, nobody knows what became of a text that was with a provider."""
        for text in self.texts.values():
            if text.following:
                text.next_try = self._clock.now + _REPORT_WITHIN
                self._put(FollowText(text.id, *text.following))
            else:
                text.next_try = self._clock.now

    def advance(self) -> None:
        now = self._clock.now
        due = [text for text in self.texts.values() if text.next_try <= now]
        # A modem sends one text at a time, so alerts go first.
        for text in sorted(due, key=lambda text: text.purpose not in (*ALERTING, *QUESTIONS)):
            if text.following:
                self.withdraw(text)
                continue
            if text.purpose != FIRST and now - text.created > _WORTH.get(text.purpose, DAY):
                self._record(text, "abandoned", "too old to be of use")
                self.withdraw(text)
                continue
            text.next_try, text.handed_over = now + _OUTCOME_WITHIN, True
            contact, avoid = text.contact, tuple(text.undelivered_by)
            body, alert = self._write(text)
            about = (alert.kind, alert.code) if alert else ("", "")
            raises = text.purpose in (*ALERTING, *QUESTIONS, OUTDATED)
            urgency = alert.response.urgency if alert and raises else Urgency.NOTE
            self._put(
                SendText(text.id, contact.phone, body, contact.role, text.purpose, avoid, *about, urgency)
            )

    def settle(self, outcome: TextOutcome) -> None:
        text = self.texts.get(outcome.text_id)
        if text is None:
            return
        if isinstance(outcome, TextAccepted):
            self._accepted(text, outcome)
        elif isinstance(outcome, TextFailed):
            self._failed(text, outcome)
        elif text.following:
            self._reported(text, outcome.outcome, text.following[0])

    def _accepted(self, text: Text, outcome: TextAccepted) -> None:
        self._record(text, "accepted", outcome.provider)
        text.tests_a_bar = outcome.provider in self._bars.on(text.contact.phone)
        if outcome.reference is None:
            self._bars.lift(outcome.provider, text.contact.phone)
            self.withdraw(text)
        else:
            text.following, text.failures = (outcome.provider, outcome.reference), 0
            text.next_try = self._clock.now + _REPORT_WITHIN
            self._put(FollowText(text.id, *text.following))

    def _failed(self, text: Text, outcome: TextFailed) -> None:
        if not text.failures:
            self._record(text, "failed", outcome.reason)
        text.failures, text.handed_over = text.failures + 1, False
        # A refusal may be a provider's passing fault, so it is believed only as it goes on.
        when_refused = max(MINUTE, (self._clock.now - text.created) / 20)
        first, longest = (15, when_refused) if outcome.permanent else (1, _LONGEST_RETRY)
        text.next_try = self._clock.now + _backoff(first, text.failures, longest)

    def _reported(self, text: Text, outcome: Literal["delivered", "undelivered", "unknown"], by: str) -> None:
        if outcome != "unknown":
            self._record(text, outcome, by)
        if outcome == "delivered" and text.tests_a_bar:
            self._bars.lift(by, text.contact.phone)
        if outcome != "undelivered":
            self.withdraw(text)
            return
        # The next provider is tried at once. Coming round to the same one again, the phone is likely off.
        again = text.undelivered_by.count(by)
        text.following, text.undelivered_by = None, [*text.undelivered_by[-20:], by]
        wait = _backoff(MINUTE, again, _LONGEST_RETRY_WHEN_UNDELIVERED) if again else 0.0
        text.next_try, text.handed_over = self._clock.now + wait, False

    def _record(
        self,
        text: Text,
        outcome: Literal["accepted", "failed", "delivered", "undelivered", "abandoned"],
        detail: str,
    ) -> None:
        self._put(SmsRecord(text.alert, text.contact.name, text.contact.role, text.purpose, outcome, detail))


def _backoff(first: float, attempt: int, longest: float) -> float:
    return min(first * 2.0 ** min(attempt - 1, 16), longest)
