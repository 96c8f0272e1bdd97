"""The last days' answers to the daily questions, as a table in which no day is left out."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from gateway.domain.careplan import CarePlan
from gateway.domain.questions import DAILY_QUESTIONS, SETS, USUAL
from gateway.domain.records import DiaryRecord
from gateway.domain.times import DAY
from gateway.hospital.care import past
from gateway.hospital.web.views import PageRequest

_DAYS_SHOWN = 7
# A record comes with each choice, so this leaves room for many corrections.
_MOST_RECORDS = 200


class Cell(NamedTuple):
    words: str
    # A class of the style sheet.
    tone: str
    # The worst that she chose earlier that day, if it was worse.
    was: str = ""


@dataclass(slots=True)
class Row:
    day: date
    asked: dict[str, None] = field(default_factory=dict)
    way: str | None = None
    # Each choice for each question, in the order made.
    chosen: dict[str, list[str]] = field(default_factory=dict)

    def add(self, record: DiaryRecord) -> None:
        self.asked |= dict.fromkeys(record.asked)
        self.way = record.way or self.way
        for question, choice in record.chosen.items():
            self.chosen.setdefault(question, []).append(choice)

    def cell(self, name: str) -> Cell:
        if name not in self.chosen:
            return Cell("no answer", "unknown") if name in self.asked else Cell("not asked", "none")
        question, made = DAILY_QUESTIONS.get(name), self.chosen[name]
        if not question or not set(made) <= set(question.names):
            # It is a later release's, and may well be bad.
            return Cell(made[-1], "serious")
        last, worst = question.choice(made[-1]), question.choice(max(made, key=question.names.index))
        tone = "emergent" if last.pages else "normal" if last.name == USUAL else "serious"
        return Cell(last.words, tone, "" if worst == last else worst.words)


class Week(NamedTuple):
    sets: list[str]
    # The title of each question.
    columns: dict[str, str]
    # Newest first.
    rows: list[Row]
    today: date

    @property
    def last(self) -> Row | None:
        """The last day that has answers."""
        return next((row for row in self.rows if row.chosen), None)


def card(sql: Connection, request: PageRequest, plan: CarePlan) -> Week | None:
    stored = past.newest_events(sql, plan.patient.id, ["diary"], _MOST_RECORDS)
    return _week(stored, plan, request.local.date())


def newest(sql: Connection, request: PageRequest, plans: Collection[CarePlan]) -> dict[str, Week | None]:
    """For a handover, which has only each patient's last answers."""
    since, today = request.now - (_DAYS_SHOWN + 1) * DAY, request.local.date()
    stored = past.recent_of_each(sql, [plan.patient.id for plan in plans], "diary", since)
    return {plan.patient.id: _week(stored[plan.patient.id], plan, today) for plan in plans}


def _week(stored: Sequence[past.Stored], plan: CarePlan, today: date) -> Week | None:
    rows: dict[date, Row] = {}
    for each in reversed(stored):
        rows.setdefault(each.record.day, Row(each.record.day)).add(each.record)
    shown = list(_last_days(rows, today))
    if not plan.questions and not any(row.asked for row in shown):
        return None
    asked = [
        *(plan.questions.asked if plan.questions else ()),
        *(name for row in shown for name in row.asked),
    ]
    sets = [SETS[name].title for name in plan.questions.sets] if plan.questions else []
    return Week(sets, {name: _title(name) for name in asked}, shown, today)


def _last_days(rows: dict[date, Row], today: date) -> Iterator[Row]:
    """None from before the first asking. A home may be a day ahead of the hospital."""
    tomorrow = today + timedelta(days=1)
    newest, first = tomorrow if tomorrow in rows else today, min([today, *rows])
    days = (newest - timedelta(days=back) for back in range(_DAYS_SHOWN))
    return (rows.get(day) or Row(day) for day in days if day >= first)


def _title(name: str) -> str:
    return DAILY_QUESTIONS[name].cause.words if name in DAILY_QUESTIONS else name
