"""A search's parameters. One that is not understood is refused, as ignoring it would widen the answer."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from math import inf
from typing import Any

from sqlalchemy import ColumnElement

from gateway.domain.errors import VitalgateError
from gateway.hospital.storage.finding import ALWAYS, Span, between

DEFAULT_COUNT, LARGEST_COUNT = 100, 1000
_EVERYWHERE = ("_count", "_after", "_format")
# Our ids have no system, so the same value in another system is somebody else's.
_BEFORE_AN_ID = re.compile(r"^(\||(.*/)?Patient/)")
_DATE = re.compile(
    r"(eq|gt|ge|lt|le)?(\d{4})(?:-(\d\d)(?:-(\d\d)(T\d\d:\d\d(?::\d\d(\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?)?)?"
)


@dataclass(frozen=True, slots=True)
class Query:
    parameters: tuple[tuple[str, str], ...]
    # Of a date that names none.
    zone: tzinfo

    def check(self, allowed: Collection[str]) -> None:
        for name, _ in self.parameters:
            if name not in (*allowed, *_EVERYWHERE):
                raise VitalgateError(f"cannot search by {name}; use {', '.join(allowed)} or _count")

    def each(self, *names: str) -> list[str]:
        return [value for name, value in self.parameters if name in names and value]

    def last(self, name: str) -> str:
        return "".join(self.each(name)[-1:])

    @property
    def count(self) -> int:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", text := self.last("_count") or str(DEFAULT_COUNT)):
            raise VitalgateError("_count must be a whole number from 1")
        return min(int(text), LARGEST_COUNT)

    def choices(self, *names: str) -> set[str] | None:
        """The ids asked for, if any are. A comma means or, and a repeated parameter means and."""
        lists = [{_BEFORE_AN_ID.sub("", each) for each in value.split(",")} for value in self.each(*names)]
        return set.intersection(*lists) if lists else None

    def among(self, column: Any, *names: str) -> list[ColumnElement[bool]]:
        return [] if (ids := self.choices(*names)) is None else [column.in_(ids)]

    def allows(self, name: str, system: str, codes: Iterable[str]) -> bool:
        spellings = {f"{system}|", *(spelling for code in codes for spelling in (code, f"{system}|{code}"))}
        return all(not spellings.isdisjoint(value.split(",")) for value in self.each(name))

    def dates(self, name: str, time: Any) -> list[ColumnElement[bool]]:
        return between(time, time, self.span(name))

    def span(self, name: str) -> Span:
        """What all the dates under that name allow."""
        first, last = ALWAYS
        for value in self.each(name):
            prefix, start, end = self._period(value)
            spans = {"gt": (end, inf), "ge": (start, inf), "lt": (-inf, start), "le": (-inf, end)}
            since, until = spans.get(prefix, (start, end))
            first, last = max(first, since), min(last, until)
        return first, last

    def _period(self, value: str) -> tuple[str, float, float]:
        """A date stands for all of its year, month, day, minute or second."""
        problem = VitalgateError("write a date like ge2026-03-04 or lt2026-03-04T08:00:00Z")
        # An unescaped plus sign arrives as a space.
        if not (found := _DATE.fullmatch(value.replace(" ", "+"))):
            raise problem
        prefix, year, month, day, clock, fraction = found.groups()
        try:
            start = datetime.fromisoformat(f"{year}-{month or '01'}-{day or '01'}{clock or ''}")
            start = start.replace(tzinfo=start.tzinfo or self.zone)
            if clock:
                end = start + timedelta(seconds=0.001 if fraction else 1 if clock[6:7] == ":" else 60)
            elif day:
                end = start + timedelta(days=1)
            else:
                end = (start + timedelta(days=31 if month else 366)).replace(day=1)
            return prefix, start.timestamp(), end.timestamp()
        except (ValueError, OverflowError):
            raise problem from None
