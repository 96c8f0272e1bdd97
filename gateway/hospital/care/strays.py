"""Alerts and reviews that are not those of a gateway's own patient, or that the server cannot use.

A receipt covers them like any others, and the gateway then texts nobody about a review. So each still
reaches a person, marked for what it is. So does word of a gateway that is not enrolled at all.
"""

from sqlalchemy import Connection

from gateway.domain.records import AlertRecord, EventRecord, ReviewRecord
from gateway.domain.responses import MESSAGE
from gateway.domain.times import HOUR
from gateway.hospital.care import kinds, messages, reviews
from gateway.wire.messages import Summary

# The types of record that ask for a person.
_ASKING = ("alert", "review", "message")
_NOT_ENROLLED = (
    "This gateway is monitoring {patient}, whose level there is {level}, but it is not enrolled on this"
    " server, as after a restore from a backup. Its readings and alerts are not shown or paged here. It still"
    " texts its own contacts. Ask whoever runs the server to enrol or assign it again."
)
_NOT_ENROLLED_SAID_EVERY = 12 * HOUR
# Past this many unread, word of one more gateway would only bury the patients' own messages.
_MOST_UNREAD = 20


def mark(gateway: str) -> str:
    return f"from the earlier gateway {gateway}"


def marked(findings: reviews.Findings, gateway: str) -> reviews.Findings:
    """Under causes of their own, so that they never take the place of the present gateway's."""
    return {
        f"{cause}@{gateway}": [f"{reason} ({mark(gateway)})" for reason in reasons]
        for cause, reasons in findings.items()
    }


def about_another(sql: Connection, gateway: str, named: str, event: EventRecord | None, now: float) -> None:
    if findings := _asked_about(event):
        reasons = "; ".join(reason for each in findings.values() for reason in each)
        _tell(sql, gateway, messages.NO_PATIENT, f"About {named}, who is not its patient: {reasons}", now)


def unusable(sql: Connection, gateway: str, patient: str | None, record_type: object, now: float) -> None:
    if record_type in _ASKING:
        text = "It sent an alert, a review or a message that this server cannot read. Ring the home."
        _tell(sql, gateway, patient or messages.NO_PATIENT, text, now)


def not_enrolled(sql: Connection, gateway: str, summary: Summary, now: float) -> None:
    unread = messages.count_unread(sql).get(messages.NO_PATIENT, 0)
    if summary.monitoring != "ended" and unread < _MOST_UNREAD:
        text = _NOT_ENROLLED.format(patient=summary.patient[:64], level=summary.level)
        words = messages.Words(text, gateway[:64], messages.GATEWAY, None)
        messages.remind(sql, messages.NO_PATIENT, words, now, _NOT_ENROLLED_SAID_EVERY)


def _asked_about(event: EventRecord | None) -> reviews.Findings:
    match event:
        case AlertRecord(change="opened"):
            row = kinds.response_of(event.kind)
            # A message's words come in a record of their own.
            if row is not MESSAGE and kinds.has_a_department(row):
                return reviews.paired(event.causes or [event.kind], event.reasons)
        case ReviewRecord():
            return reviews.paired([event.cause], event.reasons)
    return {}


def _tell(sql: Connection, gateway: str, patient: str, text: str, now: float) -> None:
    messages.keep_once(sql, patient, messages.Words(text, gateway, messages.GATEWAY, None), now)
