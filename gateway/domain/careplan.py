"""The care plan: one versioned value that holds everything a clinician sets."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from functools import cached_property
from math import inf
from typing import Annotated, Any, Literal, Self

import phonenumbers
from pydantic import (
    AfterValidator,
    Field,
    ModelWrapValidatorHandler,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from gateway.domain.diary_plan import DiaryPlan
from gateway.domain.floors import gaps
from gateway.domain.languages import ENGLISH, LanguageCode
from gateway.domain.levels import Role
from gateway.domain.limits import Grade, Limit, Preset, combined, limits_of
from gateway.domain.model import STORED, Identifier, Model, Text
from gateway.domain.rules import Rule, WrittenRule, parse_rule
from gateway.domain.sanity import fault, read_usual
from gateway.domain.spelling import as_typed
from gateway.domain.times import HOUR, MINUTE, DailyHours, Duration
from gateway.domain.vitals import ScoredName, StreamedName, VitalName

# In a validation's context: a limit that would be refused is only set aside, as a stored plan's is.
MUST_RUN = {"must_run": True}
# In days.
LONGEST_AWAY = 366
ADULT_AT = 18


def international(phone: str) -> str:
    """The number in E.164 form, however it was spaced."""
    advice = 'not a phone number; write it with its country code, like "+12025550101"'
    try:
        number = phonenumbers.parse(phone)
    except phonenumbers.NumberParseException:
        raise ValueError(advice) from None
    whole = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    if not whole or any(map(str.isalpha, phone)):
        raise ValueError(advice)
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


Phone = Annotated[str, AfterValidator(international)]


def coming_of_age(born: date) -> date:
    """1 March for someone born on 29 February."""
    return born.replace(year=born.year + ADULT_AT, day=1) + timedelta(born.day - 1)


class Patient(Model):
    id: Identifier
    name: Text
    address: Text
    # Of the voice, the screen and, unless it has its own, her phone. English is left out, as `usual` is.
    language: LanguageCode = Field(ENGLISH, exclude_if=lambda language: language == ENGLISH)


class Contact(Model):
    name: Text
    role: Role
    phone: Phone
    # 0 is told at once, 1 at the first repeat that no clinician has answered, 2 at the second.
    backup: int = Field(0, ge=0, le=5)
    language: LanguageCode | None = Field(None, exclude_if=lambda language: language is None)

    def reads(self, patient: Patient) -> str:
        """The language of their texts."""
        return self.language or (patient.language if self.role == "patient" else ENGLISH)


def _include_a_doctor(contacts: Sequence[Contact]) -> Sequence[Contact]:
    if not any(contact.role == "doctor" and not contact.backup for contact in contacts):
        raise ValueError('nobody would be paged; add a contact with role = "doctor" who is not a backup')
    return contacts


Contacts = Annotated[tuple[Contact, ...], Field(max_length=50), AfterValidator(_include_a_doctor)]


class Hypertension(Model):
    """Enrolment in drug sequencing."""

    start: date
    # What was really prescribed in each period so far, whatever the advice was.
    prescribed: tuple[Text, ...] = ()


class PlanSettings(Model):
    """The care plan without its people: `[plan]` in the configuration."""

    version: int = Field(1, ge=1)
    status: Literal["active", "away", "discharged"] = "active"
    away_until: date | None = None

    presets: tuple[Preset, ...] = ()
    stream: dict[StreamedName, dict[Grade, tuple[WrittenRule, ...]]] = Field(default_factory=dict)
    spot: dict[ScoredName, dict[Grade, tuple[WrittenRule, ...]]] = Field(default_factory=dict)
    # What is usual for this patient, in place of what would be learned. A weight here is the dry weight.
    # Left out when empty, since a released gateway refuses a plan with a key that it does not know.
    usual: dict[VitalName, float] = Field(default_factory=dict, exclude_if=lambda usual: not usual)
    usual_news2: int | None = Field(None, ge=0, le=10)
    on_oxygen: bool = False
    exercise_hours: tuple[DailyHours, ...] = ()
    # Local times at which each vital is to be measured.
    schedule: dict[VitalName, tuple[time, ...]] = Field(default_factory=dict)
    # The daily questions. Left out when there are none, as `usual` is.
    questions: DiaryPlan | None = Field(None, exclude_if=lambda questions: questions is None)

    escalation: Literal["full", "clinician_first", "comfort"] = "full"
    resuscitation: Literal["attempt", "do_not_attempt"] | None = None
    emergency_number: Text = "112"
    # The waits between repeats of an unanswered alert. The last goes on for ever.
    repeat_after: tuple[Duration, ...] = Field(
        (5 * MINUTE, 10 * MINUTE, 30 * MINUTE, 3 * HOUR, 12 * HOUR), min_length=1
    )

    # The 18th birthday. Left out for an adult, as `usual` is.
    child_until: date | None = Field(None, exclude_if=lambda day: day is None)
    high_risk: bool = False
    history: str = Field("", max_length=4000)
    conditions: tuple[Text, ...] = ()
    allergies: tuple[Text, ...] = ()
    drugs: tuple[Text, ...] = ()
    hypertension: Hypertension | None = None

    @cached_property
    def limits(self) -> tuple[Limit, ...]:
        """The rules in force: the defaults, under the presets, under this plan's own."""
        return combined(self.presets, self.own_limits)

    @cached_property
    def own_limits(self) -> list[Limit]:
        """Those that are sound. Only a plan from before a check was made has others."""
        sound = [limit for limit in self._written if not fault(limit, self.usual)]
        unsafe = dict(gaps(combined(self.presets, sound))) if sound else {}
        return [limit for limit in sound if (limit.kind, limit.vital) not in unsafe]

    @property
    def set_aside(self) -> list[Limit]:
        """The limits that are written but not in force, so that the defaults and presets apply instead."""
        return [limit for limit in self._written if limit not in self.own_limits]

    @property
    def _written(self) -> list[Limit]:
        return limits_of("stream", self.stream) + limits_of("spot", self.spot)

    def limit_faults(self) -> list[str]:
        faults = [found for limit in self._written if (found := fault(limit, self.usual))]
        return faults + [gap for _, gap in gaps(combined(self.presets, self._written))]

    @cached_property
    def due_times(self) -> dict[str, tuple[time, ...]]:
        preset: dict[VitalName, tuple[time, ...]] = (
            {"weight": (time(8),)} if "heart-failure" in self.presets else {}
        )
        return {vital: times for vital, times in {**preset, **self.schedule}.items() if times}

    def at_home(self, today: date) -> bool:
        if self.status != "away" or not self.away_until:
            return self.status == "active"
        # A date more than a year off means that the clock is wrong, as after a boot in 1970.
        return not 0 < (self.away_until - today).days <= LONGEST_AWAY

    def is_child(self, today: date) -> bool:
        """An unknown age counts as an adult's, and so does one that a wrong clock makes impossible."""
        return self.child_until is not None and today < self.child_until <= coming_of_age(today)

    @field_validator("stream", "spot", mode="wrap")
    @classmethod
    def _as_they_were_typed(
        cls, written: Any, read: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        rules: dict[str, dict[Grade, tuple[Rule, ...]]] = read(written)
        if info.context != STORED:
            return rules
        return {
            vital: {grade: tuple(_retyped(text, vital) for text in written[vital][grade]) for grade in grades}
            for vital, grades in rules.items()
        }

    @field_validator("usual", mode="wrap")
    @classmethod
    def _can_be_lived_with(cls, written: Any, read: ValidatorFunctionWrapHandler) -> Any:
        if isinstance(written, dict):
            written = {vital: read_usual(vital, value) for vital, value in written.items()}
            if written.get("diastolic", 0) >= written.get("systolic", inf):
                raise ValueError("diastolic must be below systolic; are they swapped?")
        return read(written)

    @model_validator(mode="wrap")
    @classmethod
    def _is_safe(cls, data: Any, read: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        plan = read(data)
        # One that was let in once can be passed on, and no old slip may hold up a discharge.
        let_in = plan is data or info.context == STORED or MUST_RUN.items() <= (info.context or {}).items()
        problems = [] if let_in or plan.status == "discharged" else plan.limit_faults()
        if plan.status == "away" and not plan.away_until:
            problems.append('status "away" needs away_until, the date on which the patient is home again')
        if min(plan.repeat_after) < MINUTE:
            problems.append("repeat_after: each wait must be 1 min or more")
        if problems:
            raise ValueError("; ".join(problems))
        return plan


def _retyped(stored: object, vital: str) -> Rule:
    return replace(parse_rule(stored), text=str(stored), typed=as_typed(str(stored), vital))


class CarePlan(PlanSettings):
    patient: Patient
    contacts: Contacts

    def with_role(self, *roles: Role) -> list[Contact]:
        return [contact for contact in self.contacts if contact.role in roles]

    def spoken_in(self, language: str) -> Self:
        return self.model_copy(update={"patient": self.patient.model_copy(update={"language": language})})

    @classmethod
    def of(cls, settings: PlanSettings, patient: Patient, contacts: Sequence[Contact]) -> Self:
        rules = {"stream": settings.stream, "spot": settings.spot}
        people = {"patient": patient, "contacts": contacts}
        return cls.model_validate(settings.model_dump() | rules | people, context=MUST_RUN)
