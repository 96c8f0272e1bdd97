"""What somebody on call should be told about, and from when. Each row of the table says so for itself."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from sqlalchemy import Connection, select, union_all

from gateway.domain.causes import FORWARDED
from gateway.domain.records import Ending
from gateway.domain.responses import MESSAGE, REVIEW, Response
from gateway.domain.times import MINUTE
from gateway.hospital.care import alerts, kinds, messages, reviews, strays
from gateway.hospital.db import tables

Source = Literal["alert", "review", "message", "outage", "broker", "summary"]

# More silent homes than this have one cause, which is one text.
_AN_OUTAGE = 10
_OUTAGE, _BROKER = "outage/0", "broker/0"
_OLD_AFTER = 15 * MINUTE
_a, _r = tables.alerts.c, tables.reviews.c


class Pageable(NamedTuple):
    response: Response
    patient: str | None
    causes: dict[str, str]
    # On the hospital's wall clock: when it began, its newest sign if that was later, and when it last
    # lost its owner.
    since: float
    last_sign: float | None = None
    untaken_since: float | None = None
    responder: str | None = None
    revision: int = 0
    worse_at: int = 0
    # The responder has ended it, and the gateway has yet to agree.
    unconfirmed: bool = False
    # For one that stands for several: their names, and whose they are.
    covers: tuple[str, ...] = ()
    department: str = ""

    @property
    def due(self) -> float:
        wait = self.response.hospital_pages_after
        if wait is None:
            return math.inf
        # What pages at once waits on no clock: `since` may be from another server's.
        return (self.untaken_since or self.since) + wait if wait else -math.inf

    @property
    def is_general(self) -> bool:
        """An outage, or the loss of the broker."""
        return self.response is kinds.QUIET and self.patient is None

    def is_old(self, now: float) -> bool:
        return now - (self.last_sign or self.since) > _OLD_AFTER


def source_of(name: str) -> Source:
    """A pageable's name is where it comes from, and its key there."""
    return cast(Source, name.partition("/")[0])


def key_in(name: str) -> int:
    return int(name.partition("/")[2])


def open_pageables(sql: Connection, now: float, *, cut_off: bool) -> dict[str, Pageable]:
    """Those that are not due yet too."""
    found = _with_outage(dict(_alerts(sql))) | dict(_messages(sql)) | dict(_reviews(sql))
    if cut_off:
        causes = {kinds.QUIET.kind: "the hospital cannot reach its broker"}
        found[_BROKER] = Pageable(kinds.QUIET, None, causes, now)
    return found


def _alerts(sql: Connection) -> Iterator[tuple[str, Pageable]]:
    p = tables.patients.c
    of_another = _a.gateway.is_distinct_from(p.gateway).label("of_an_earlier_gateway")
    paging = (
        select(tables.alerts, of_another)
        .join(tables.patients, p.id == _a.patient)
        .where(_a.live, kinds.whose_row(kinds.pages_as_an_alert))
    )
    for row in sql.execute(union_all(paging.where(alerts.OPEN), paging.where(alerts.UNCONFIRMED))):
        response = kinds.response_of(row.kind)
        causes = dict(zip(row.causes, row.reasons, strict=False)) or {row.kind: response.title}
        if row.of_an_earlier_gateway:
            # It leads, as a text that is too long is cut at the end of its reasons.
            causes = {"gateway": strays.mark(row.gateway)} | causes
        state = {name: getattr(row, name) for name in ("responder", "revision", "worse_at", "unconfirmed")}
        yield f"alert/{row.key}", Pageable(response, row.patient, causes, row.opened, row.last_sign, **state)


def _with_outage(found: dict[str, Pageable]) -> dict[str, Pageable]:
    quiet = {name: e for name, e in found.items() if e.response is kinds.QUIET and not e.responder}
    if len(quiet) <= _AN_OUTAGE:
        return found
    causes = {kinds.QUIET.kind: f"{len(quiet)} gateways are silent"}
    outage = Pageable(kinds.QUIET, None, causes, min(e.since for e in quiet.values()), covers=tuple(quiet))
    return {name: each for name, each in found.items() if name not in quiet} | {_OUTAGE: outage}


def _messages(sql: Connection) -> Iterator[tuple[str, Pageable]]:
    repliers = set()
    for row in sql.execute(select(tables.reviews).where(messages.UNREAD).order_by(_r.key)):
        words = messages.Words(*row.reasons)
        if words.role == messages.ON_CALL:
            # One at a time, or a phone that answers each page by itself would breed pages.
            if (words.phone, row.patient) in repliers:
                continue
            repliers.add((words.phone, row.patient))
        said = words.text if words.role == messages.GATEWAY else f'texted: "{words.text}"'
        causes: dict[str, str] = {FORWARDED: f"{words.author} {said}"}
        yield f"message/{row.key}", Pageable(MESSAGE, row.patient or None, causes, row.opened)


def _reviews(sql: Connection) -> Iterator[tuple[str, Pageable]]:
    untaken = (
        select(tables.reviews, _a.kind, _a.responder, _a.ending)
        .outerjoin_from(tables.reviews, tables.alerts, _a.key == _r.alert)
        .where(reviews.OPEN, _r.owner.is_(None))
    )
    for row in sql.execute(untaken.order_by(_r.key)):
        of_its_alert = kinds.response_of(row.kind) if row.kind else REVIEW
        is_the_entry = kinds.goes_on_the_worklist(of_its_alert)
        # Whoever has taken its alert, or is paged about that, is not paged about the review as well.
        if not row.ending and (row.responder or kinds.pages_as_an_alert(of_its_alert)):
            continue
        response = of_its_alert if is_the_entry else REVIEW
        causes = dict.fromkeys(reviews.findings_of(row), "; ".join(row.reasons))
        times, revisions = (row.opened, row.asked, row.untaken_since), (row.revision, row.revision)
        yield f"review/{row.key}", Pageable(response, row.patient, causes, *times, None, *revisions)


def ending_of(sql: Connection, name: str) -> tuple[Ending | None, str | None]:
    """How something that is no longer pageable ended, if it did, and who had it then."""
    match source_of(name):
        case "alert":
            row = sql.execute(select(_a.ending, _a.responder).where(_a.key == key_in(name))).first()
            return (row.ending, row.responder) if row else (None, None)
        case "outage":
            silent = select(_a.key).where(alerts.OPEN, _a.kind == kinds.QUIET.kind).limit(1)
            return None if sql.scalar(silent) else "cleared", None
        case "broker":
            return "cleared", None
    return None, None
