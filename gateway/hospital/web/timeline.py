"""A patient's events and the hospital's own notes, as one list of sentences."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from gateway.domain import records
from gateway.domain.causes import SYMPTOMS
from gateway.domain.times import roughly
from gateway.hospital.care import recordings
from gateway.hospital.care.kinds import is_emergent, response_of
from gateway.hospital.care.past import ENDLESS, newest_events
from gateway.hospital.db.parameters import LIMIT, PATIENT
from gateway.hospital.db.tables import notes
from gateway.hospital.web.recordings import found_in_words
from gateway.hospital.web.rendering import in_words, night_in_words

CLINICAL_TYPES = ("risk", "alert", "symptom", "message")
ALL_TYPES = (
    *CLINICAL_TYPES,
    "note",
    "night",
    "sms",
    "review",
    "advice",
    "silence",
    "update",
    "loss",
    "start",
)
_REPEATS_PASSED_OVER = 20
_RECORDINGS = {"strip": "ECG strip", "lung": "Lung recording"}
_n = notes.c
_NOTES = (
    select(_n.time, _n.text)
    .where(_n.patient == PATIENT, _n.time < bindparam("before"))
    .order_by(_n.time.desc())
    .limit(LIMIT)
)


class Entry(NamedTuple):
    time: float
    text: str
    trusted: bool = True
    urgent: bool = False
    recording: recordings.Listed | None = None


def timeline(
    sql: Connection, patient: str, limit: int, before: float = ENDLESS, *, brief: bool = False
) -> list[Entry]:
    """Newest first. A brief one keeps to what a clinician needs at a handover."""
    types, most = (CLINICAL_TYPES, limit + _REPEATS_PASSED_OVER) if brief else (ALL_TYPES, limit)
    entries = [
        Entry(each.time, _in_a_sentence(each.record), each.trusted, _is_urgent(each.record))
        for each in newest_events(sql, patient, types, most, before)
        if not (brief and isinstance(each.record, records.AlertRecord) and each.record.change == "repeated")
    ]
    if not brief:
        own = sql.execute(_NOTES, {"patient": patient, "before": before, "limit": limit}).all()
        entries += [Entry(*row) for row in own]
        entries += recorded(sql, patient, limit, before)
    return sorted(entries, key=lambda entry: -entry.time)[:limit]


def recorded(sql: Connection, patient: str, limit: int, before: float) -> list[Entry]:
    return [
        Entry(
            each.time, f"{_RECORDINGS[each.type]}: {found_in_words(each.found)}", each.trusted, recording=each
        )
        for each in recordings.newest(sql, patient, limit, before)
    ]


def _is_urgent(record: records.EventRecord) -> bool:
    return (
        isinstance(record, records.AlertRecord)
        and record.change == "opened"
        and is_emergent(response_of(record.kind))
    )


def _in_a_sentence(record: records.EventRecord) -> str:
    match record:
        case records.RiskRecord(level=level, reasons=reasons):
            return _because(f"Level became {level}", reasons)
        case records.AlertRecord():
            return _about_an_alert(record)
        case records.SmsRecord(to=to, role=role, purpose=purpose, outcome=outcome):
            return f"Gateway's text ({in_words(purpose)}) to {to} ({role}): {outcome}"
        case records.SymptomRecord(symptom=symptom):
            return f"Reported: {SYMPTOMS[symptom].words}"
        case records.MessageRecord(by=by, role=role, text=text):
            return f'{by} ({role}) texted: "{text}"'
        case records.NoteRecord(text=text):
            return f"Note: {text}"
        case records.NightRecord():
            return f"Morning summary: {night_in_words(record)}"
        case records.ReviewRecord(reasons=reasons):
            return _because("Review asked for", reasons)
        case records.AdviceRecord(advice=advice):
            return f"Drug advice: {advice}"
        case _:
            return _about_the_gateway(record)


def _about_an_alert(record: records.AlertRecord) -> str:
    alert = f"{response_of(record.kind).title}: alert {record.code}"
    if record.change == "deferred":
        return f"{alert} deferred, as {record.by or 'the patient'} said OK"
    if record.change == "discharged":
        # A replaced gateway says the same, and its patient has not been discharged.
        return f"{alert} ended, as its gateway stopped monitoring"
    what = f"{alert} {in_words(record.change)}"
    if record.by:
        # To a gateway every clinician is a doctor, a nurse on the ward too.
        return f"{what} by {record.by}" + ("" if record.role == "doctor" else f" ({record.role})")
    return _because(what, record.reasons if record.change == "opened" else ())


def _about_the_gateway(record: records.EventRecord) -> str:
    match record:
        case records.SilenceRecord(cause=cause, seconds=seconds, by=by):
            return f"{by} silenced texts about {cause} for {roughly(seconds)}"
        case records.UpdateRecord(subject=subject, version=version, accepted=accepted, reason=reason):
            what = f"{subject} version {version}" if version else f"a {subject}"
            return f"The gateway put {what} in force" if accepted else f"The gateway refused {what}: {reason}"
        case records.LossRecord(reason=reason, undelivered=undelivered):
            number = "some" if undelivered is None else undelivered
            return f"The gateway gave up {number} unsent readings: {reason}"
        case _:
            return "The gateway started"


def _because(what: str, reasons: tuple[str, ...]) -> str:
    return f"{what}: {'; '.join(reasons)}" if reasons else what
