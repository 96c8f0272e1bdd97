"""The worklist: findings and advice that a clinician should look at, though not this minute."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, insert, select, update

from gateway.domain.decisions import Decision
from gateway.domain.errors import VitalgateError
from gateway.domain.records import AdviceRecord
from gateway.domain.times import format_duration
from gateway.hospital import clock
from gateway.hospital.care import alerts, kinds, messages
from gateway.hospital.care.patients import NotFound, note
from gateway.hospital.db import tables
from gateway.hospital.db.parameters import IDS
from gateway.hospital.db.tables import AnyRow, key_of, reviews

OUTCOMES = ("medication changed", "no change needed", "seen in person", "admitted", "false alarm")
# A message shares the table, and leaves the worklist only by being read.
OPEN = reviews.c.closed.is_(None) & ~messages.IS_MESSAGE
OPEN_OR_UNREAD = reviews.c.closed.is_(None)
_JOINED = "joined to another review"
_SIGNED = re.compile(r"^[^\n]+?, \d\d \w{3} \d\d:\d\d: ", re.MULTILINE)
_r = reviews.c
_THEIR_OPEN = select(reviews).where(_r.patient.in_(IDS), OPEN).order_by(_r.key)

# Each cause with its reasons.
Findings = dict[str, list[str]]


class Asked(NamedTuple):
    """A request's place in its gateway's records. That, and not a clock, says which of two is newer."""

    time: float
    run: int
    seq: int
    # A later run has been heard of.
    run_is_over: bool


def advised(record: AdviceRecord) -> Findings:
    return {"hypertension": [record.advice, *record.reasons]}


def paired(causes: Sequence[str], reasons: Sequence[str]) -> Findings:
    """Reasons that do not match the causes one for one all go to the first."""
    # The cause of an earlier reading can end in a slash and its time.
    names = [cause.partition("/")[0] for cause in causes]
    if len(names) != len(reasons):
        return {names[0]: list(reasons)}
    found: Findings = {}
    for name, reason in zip(names, reasons, strict=True):
        found.setdefault(name, []).append(reason)
    return found


def findings_of(review: AnyRow) -> Findings:
    return review.findings or {review.cause: review.reasons}


def open_for(sql: Connection, ids: Collection[str]) -> dict[str, list[AnyRow]]:
    found = defaultdict(list)
    for review in sql.execute(_THEIR_OPEN, {"ids": list(ids)}).all():
        found[review.patient].append(review)
    return found


def request(
    sql: Connection,
    patient: str,
    findings: Findings,
    asked: Asked,
    now: float,
    decision: Decision | None = None,
    alert: int | None = None,
) -> None:
    """A cause is on one open review at most. A review that is closed covers only what it showed."""
    same_request = _r.alert == alert if alert else _r.asked >= asked.time
    theirs = select(reviews).where(
        _r.patient == patient, ~messages.IS_MESSAGE, OPEN | (same_request & (_r.outcome != _JOINED))
    )
    entries = sql.execute(theirs.order_by(_r.key).with_for_update()).all()
    related = [each for each in entries if findings.keys() & findings_of(each).keys()]
    if any(each.closed and set(_columns(findings)["reasons"]) <= set(each.reasons) for each in related):
        return
    news: dict[str, Any] = {"asked": asked.time, "asked_run": asked.run, "asked_seq": asked.seq}
    news |= {"decision": to_jsonable_python(decision), "alert": alert}
    if still_open := [each for each in related if not each.closed]:
        _add_to(sql, still_open, findings, asked, news, now)
    else:
        first = {"patient": patient, "cause": next(iter(findings)), "opened": asked.time}
        sql.execute(insert(reviews).values(first | news | _columns(findings)))


def _add_to(
    sql: Connection,
    entries: Sequence[AnyRow],
    findings: Findings,
    asked: Asked,
    news: dict[str, Any],
    now: float,
) -> None:
    """The oldest entry takes in the others. Nobody has taken or snoozed what is new in it."""
    oldest, *others = entries
    # An alert and its review are one request in two records.
    in_this_run = [each for each in entries if each.asked_run == asked.run]
    newer = [e for e in in_this_run if e.asked_seq > asked.seq and not (e.alert and e.alert == news["alert"])]
    known = _together(entries)
    if newer:
        changes = _columns(known | findings | _together(newer))
    elif asked.run_is_over and not in_this_run:
        # Which is newer cannot be told, so both are shown.
        changes = _columns(known | {c: [*known.get(c, ()), *reasons] for c, reasons in findings.items()})
    else:
        changes = _columns(known | findings) | {name: new for name, new in news.items() if new is not None}
    if set(changes["reasons"]) != set(oldest.reasons) or changes.get("alert", oldest.alert) != oldest.alert:
        changes |= {"revision": oldest.revision + 1, "snoozed_until": 0, "owner": None}
        waits = [each.untaken_since or each.opened for each in entries if not each.owner]
        changes["untaken_since"] = min(waits, default=now)
        for owner in {each.owner for each in entries if each.owner}:
            note(sql, oldest.patient, f"The review that {owner} had taken has news, and needs taking again")
    if others:
        changes["note"] = "\n".join(each.note for each in entries if each.note)
        joined = update(reviews).where(_r.key.in_([each.key for each in others]))
        sql.execute(joined.values(closed=clock.now(), outcome=_JOINED))
    sql.execute(update(reviews).where(_r.key == oldest.key).values(changes))


def _together(entries: Sequence[AnyRow]) -> Findings:
    return {cause: reasons for each in entries for cause, reasons in findings_of(each).items()}


def _columns(findings: Findings) -> dict[str, Any]:
    reasons = dict.fromkeys(reason for each in findings.values() for reason in each)
    return {"findings": findings, "reasons": list(reasons)}


def fingerprint(entry: AnyRow) -> str:
    """Of what a page shows of a review or a message."""
    return str(key_of(entry.patient, repr(sorted(map(str, entry.reasons)))))


def check_is_as_shown(sql: Connection, key: int, shown: str) -> None:
    """After a restore of the database, a key and a revision can come to mean something else."""
    entry = sql.execute(select(reviews).where(_r.key == key, _r.closed.is_(None)).with_for_update()).first()
    if entry and shown and shown != fingerprint(entry):
        news = () if messages.words_of(entry) else entry.reasons
        raise alerts.Outdated("the worklist has further news since you saw it", entry.patient, news)


def check_colleagues(sql: Connection, key: int, by: str, owner_seen: str, notes_seen: int | None) -> None:
    """`notes_seen` is the length of the notes on their page, for an action that must not pass over one."""
    review = _still_open(sql, key)
    unseen = [] if notes_seen is None else review.note[notes_seen:].strip().splitlines()
    if review.owner not in (None, by, owner_seen):
        raise alerts.Taken("review", review.owner, review.patient, unseen)
    if unseen:
        raise alerts.Outdated("a note has been added to the review since you saw it", review.patient, unseen)


def take(sql: Connection, key: int, by: str, seen: int = 0) -> AnyRow:
    return _change(sql, key, seen, f"{by} took", owner=by)


def give_up(sql: Connection, key: int, by: str, seen: int = 0) -> AnyRow:
    """It is paged about as if it had never been taken."""
    return _change(sql, key, seen, f"{by} handed back", owner=None, snoozed_until=0)


def annotate(sql: Connection, key: int, by: str, text: str, when: str = "") -> AnyRow:
    """Notes are only ever added to, so one counts whatever has become of the review."""
    review = _locked(sql, key)
    if text:
        line = f"{by}, {when}: {text}" if when else f"{by}: {text}"
        sql.execute(update(reviews).where(_r.key == key).values(note=f"{review.note}\n{line}".lstrip("\n")))
        note(sql, review.patient, f'{by} noted "{text}" on the review: {"; ".join(review.reasons)}')
    return review


def last_note(notes: str) -> str:
    """From the last line that `annotate` signed, as a note may have several."""
    return notes[max((each.start() for each in _SIGNED.finditer(notes)), default=0) :]


def snooze(sql: Connection, key: int, by: str, seconds: float, seen: int = 0) -> AnyRow:
    what = f"{by} put off for {format_duration(seconds)}"
    return _change(sql, key, seen, what, owner=by, snoozed_until=clock.now() + seconds)


def close(sql: Connection, key: int, by: str, outcome: str, seen: int = 0) -> AnyRow:
    if outcome not in OUTCOMES:
        raise VitalgateError("choose an outcome to close the review")
    what = f'{by} closed, as "{outcome}",'
    review = _change(sql, key, seen, what, owner=by, outcome=outcome, closed=clock.now())
    # An urgent alert is closed on its own, never as a side effect.
    a = tables.alerts.c
    if sql.scalar(select(a.key).where(a.key == review.alert, ~kinds.whose_row(kinds.is_urgent))):
        with suppress(alerts.Outdated):
            alerts.answer(sql, review.alert, by, "false_alarm" if outcome == "false alarm" else "close")
    return review


def hand_back(sql: Connection, name: str) -> None:
    """What someone who has left had taken is nobody's, and is paged about as if it had never been taken."""
    theirs = update(reviews).where(OPEN, _r.owner == name).values(owner=None, snoozed_until=0)
    for patient in sql.scalars(theirs.returning(_r.patient)).all():
        note(sql, patient, f"{name} has left, so the review that they had taken needs taking again")
    a = tables.alerts.c
    for key in sql.scalars(select(a.key).where(alerts.OPEN, a.responder == name)).all():
        alerts.hand_back(sql, key, name)


def _locked(sql: Connection, key: int) -> AnyRow:
    this = select(reviews).where(_r.key == key, ~messages.IS_MESSAGE)
    if (review := sql.execute(this.with_for_update()).first()) is None:
        raise NotFound("there is no such review")
    return review


def _still_open(sql: Connection, key: int) -> AnyRow:
    review = _locked(sql, key)
    if review.closed:
        how = _JOINED if review.outcome == _JOINED else f'closed by {review.owner} as "{review.outcome}"'
        raise alerts.Over(f"that review was {how} before you answered", review.patient)
    return review


def _change(sql: Connection, key: int, seen: int, what: str, **changes: object) -> AnyRow:
    review = _still_open(sql, key)
    if seen != review.revision:
        raise alerts.Outdated("the review has further news since you saw it", review.patient, review.reasons)
    sql.execute(update(reviews).where(_r.key == key).values(changes))
    if changes.get("owner"):
        alerts.note_first_answer(sql, review.alert)
    note(sql, review.patient, f"{what} the review: {'; '.join(review.reasons)}")
    return review
