"""What each end says that it understands. One that says nothing is release 0.1.0, or follows its manual."""

from dataclasses import replace
from typing import Annotated, get_args

from pydantic import BaseModel, Field

from gateway.domain.records import AlertChange, AlertRecord, EventRecord
from gateway.domain.responses import CHECK, EMERGENCY, PAGE, RESPONSES

Names = Annotated[tuple[str, ...], Field(max_length=200)]


class GatewayAbilities(BaseModel):
    plan_keys: Names = ()
    # Each as "stream.page".
    grades: Names = ()
    # The words that a limit may use.
    rule_forms: Names = ()
    orders: Names = ()
    # The words that an answer may have.
    answers: Names = ()
    # The kinds of job that a support order may have.
    jobs: Names = ()
    # For each policy or model that it takes, the highest format.
    policy_formats: dict[str, int] = Field(default_factory=dict, max_length=50)


class HospitalAbilities(BaseModel):
    record_types: Names = ()
    # Naming a kind promises what the contract asks for it.
    alert_kinds: Names = ()
    alert_changes: Names = ()

    def can_read(self, record: AlertRecord) -> AlertRecord:
        """The record in the nearest words that this hospital knows, so that its ward sees the alert."""
        kind, change, response = record.kind, record.change, RESPONSES[record.kind]
        if kind not in self.alert_kinds:
            kind = _KIND_OF_URGENCY.get(response.urgency, kind)
        if change not in self.alert_changes:
            change = _NEAREST_CHANGE.get(change, change)
        return replace(record, kind=kind, change=change)


_KIND_OF_URGENCY = {row.urgency: row.kind for row in (PAGE, CHECK, EMERGENCY)}
_NEAREST_CHANGE: dict[str, AlertChange] = {
    "updated": "repeated",
    "deferred": "repeated",
    "discharged": "closed",
}


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


RELEASED_GATEWAY = GatewayAbilities(
    plan_keys=_names(
        "version status away_until presets stream spot usual_news2 on_oxygen exercise_hours schedule"
        " escalation resuscitation emergency_number repeat_after high_risk history conditions allergies"
        " drugs hypertension patient contacts"
    ),
    grades=_names("stream.serious stream.emergent spot.serious spot.confirm spot.emergent"),
    rule_forms=(*_names("for over mean gain twice apart with"), "after noon", "on oxygen", "too high"),
    orders=_names("answer plan policy"),
    answers=_names("acknowledge false_alarm close"),
    policy_formats={"triage": 1, "hypertension": 1, "early-warning": 1},
)
RELEASED_HOSPITAL = HospitalAbilities(
    record_types=_names(
        "risk findings decision review advice alert sms message silence symptom sensor night outlook strip"
        " beats lung update clock loss start"
    ),
    alert_kinds=_names("emergency unconfirmed lost_signal page old_reading serious technical"),
    alert_changes=_names("opened repeated acknowledged declined superseded cleared false_alarm closed"),
)

RULE_FORMS = (*RELEASED_GATEWAY.rule_forms, *_names("throughout within rise fall loss"), "from usual")
THIS_HOSPITAL = HospitalAbilities(
    record_types=tuple(
        name for record in get_args(EventRecord) for name in get_args(record.__annotations__["type"])
    ),
    alert_kinds=tuple(RESPONSES),
    alert_changes=get_args(AlertChange),
)
