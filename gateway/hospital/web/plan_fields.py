"""The care plan as a form.

A field named after a key of the plan needs no other code: it is filled, merged, compared and saved. A key
that has no field keeps its value.
"""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from functools import partial
from typing import Any, get_args

from pydantic import ValidationError
from wtforms import BooleanField, Field, FormField, SelectField
from wtforms.widgets import DateInput, NumberInput, TimeInput

from gateway.domain.careplan import LONGEST_AWAY, MUST_RUN, CarePlan
from gateway.domain.languages import ENGLISH, LANGUAGES
from gateway.domain.levels import Role
from gateway.domain.limits import GRADES, Preset
from gateway.domain.questions import SETS
from gateway.domain.sanity import read_usual
from gateway.domain.vitals import SCORED, STREAMED, VITALS
from gateway.hospital.web.editing import Editor
from gateway.hospital.web.forms import (
    Form,
    LinesField,
    PhoneField,
    ProseField,
    TextField,
    TicksField,
    complain,
    reads,
    request_of,
    split,
)
from gateway.hospital.web.plan_data import KINDS, as_content, read_times
from gateway.hospital.web.rendering import sentence
from gateway.hospital.web.row_fields import Row, RowsField, backup_field, backup_in_words
from gateway.phones import check_emergency_number

_CLOCK = r"([01]?[0-9]|2[0-3]):[0-5][0-9]"
_A_YEAR, _CHECK_THE_YEAR = timedelta(366), "this is more than a year away; check the year"
PRESETS = {each: sentence(each.replace("-", " ")) for each in get_args(Preset)} | {"copd": "COPD"}
_LANGUAGES = {code: row.name for code, row in LANGUAGES.items()}


def _group(label: str, fields: Mapping[str, object]) -> Any:
    return FormField(type("Group", (Form,), dict(fields)), label, separator=".")


def _limits(kind: str, vitals: Any) -> Any:
    def of(label: str) -> Any:
        return _group(label, {grade: TextField(f"{label}, {each.title}") for grade, each in GRADES.items()})

    return _group(KINDS[kind], {vital: of(f"{KINDS[kind]}, {SCORED[vital].label}") for vital in vitals})


def _usual(vital: str) -> Any:
    def read(written: str) -> None:
        try:
            read_usual(vital, written)
        except ValueError as error:
            # The field's label names the vital.
            raise ValueError(str(error).removeprefix(f"{vital}: ")) from None

    label = "Dry weight" if vital == "weight" else f"Usual {VITALS[vital].label}"
    return TextField(f"{label}, {VITALS[vital].unit.strip()}", [reads(read)])


def _times(written: str) -> None:
    if not all(re.fullmatch(_CLOCK, each) for each in read_times(written)):
        raise ValueError('write times of the 24-hour clock, like "08:00, 20:00", or "never"')


def _with_hyphens(written: str) -> str:
    """A word processor turns them into dashes."""
    return re.sub("[\u2010-\u2015\u2212]", "-", written)


def _hours(written: str) -> None:
    if not all(re.fullmatch(f"{_CLOCK} *- *({_CLOCK}|24:00)", each) for each in split(written, ",")):
        raise ValueError('write hours of the 24-hour clock, like "10:00-11:00"')


def language_field() -> SelectField:
    description = "Of the voice, the screen and the patient's texts"
    return SelectField("Language", choices=_LANGUAGES, default=ENGLISH, description=description)


def can_be_rung(form: object, field: Field) -> None:
    region = request_of(field).settings.hospital.phone_region
    reads(partial(check_emergency_number, region=region))(form, field)


class ContactRow(Row):
    name = TextField("Name")
    role = SelectField(
        "Role", choices={"": ""} | {role: sentence(role) for role in get_args(Role)}, default=""
    )
    phone = PhoneField("Phone")
    backup = backup_field(5)
    language = SelectField("Language", choices={"": "Default"} | _LANGUAGES, default="")

    @staticmethod
    def in_words(cells: Mapping[str, Any]) -> str:
        return Row.in_words(
            {
                **cells,
                "backup": backup_in_words(cells["backup"]),
                "language": _LANGUAGES.get(cells["language"]),
            }
        )


class QuestionsForm(Form):
    sets = TicksField("Daily questions", choices={str(name): each.title for name, each in SETS.items()})
    at = TextField("Time of the questions", widget=TimeInput())
    serious = LinesField("Answers that make a review", description="One rule a line")
    page = LinesField("Answers that page the doctor", description="One rule a line")

    def validate_sets(self, field: TicksField) -> None:
        if not field.data and (self.serious.data or self.page.data):
            complain(field, "rules do nothing unless questions are asked; tick a set, or clear them")


class PlanForm(Editor):
    name = TextField("Name")
    address = TextField("Address, for the ambulance")
    language = language_field()
    status: Any = SelectField(
        "Status", choices={"active": "Active", "away": "Away from home", "discharged": "Discharged"}
    )
    away_until = TextField("If away, home again on", widget=DateInput())
    child_until = TextField(
        "If a child, 18 on", widget=DateInput(), description="Lung sounds raise a review only in a child"
    )
    conditions = LinesField("Conditions", description="One a line")
    drugs = LinesField("Drugs", description="One a line")
    allergies = LinesField("Allergies", description="One a line")
    history = ProseField("History")
    high_risk = BooleanField("High-risk history")
    on_oxygen = BooleanField("On home oxygen")

    escalation = SelectField(
        "Escalation",
        choices={
            "full": "Doctor, relatives and ambulance",
            "clinician_first": "Ambulance if no clinician answers",
            "comfort": "Comfort care: no ambulance",
        },
    )
    resuscitation = SelectField(
        "Resuscitation",
        choices={"": "Not recorded", "attempt": "Attempt", "do_not_attempt": "Do not attempt"},
        default="",
    )
    emergency_number = TextField(
        "Emergency number", [can_be_rung], description="Texts tell the family to ring it"
    )
    repeat_after = TextField("Waits between repeats")
    contacts = RowsField(ContactRow, "Contacts", noun="Contact", most=50)

    usual = _group("Usual", {vital: _usual(vital) for vital in VITALS})
    presets = TicksField("Presets", choices=PRESETS)
    stream = _limits("stream", STREAMED)
    spot = _limits("spot", SCORED)
    usual_news2 = TextField("Usual NEWS2", widget=NumberInput())
    exercise_hours = TextField(
        "Exercise hours", [reads(_hours)], [_with_hyphens], description="Like 10:00-11:00"
    )
    schedule = _group(
        "Times to measure",
        {vital: TextField(f"Times for {each.label}", [reads(_times)]) for vital, each in VITALS.items()},
    )
    questions: Any = FormField(QuestionsForm, "Daily questions", separator=".")
    hypertension = _group(
        "Drug sequencing",
        {
            "start": TextField("Start of drug sequencing", widget=DateInput()),
            "prescribed": LinesField("Prescribed in each period", description="One a line"),
        },
    )

    def edited(self, old: CarePlan, today: date) -> CarePlan | None:
        """`old` with what the form holds. Or None, and the reasons are beside the fields."""
        self.validate()
        if self.status.data == "discharged":
            self._excuse_old_slips(old)
        content = as_content(self.data, old) | {"away_until": self._away_until(old, today)}
        try:
            plan = CarePlan.model_validate(content, context=MUST_RUN)
        except ValidationError as error:
            self._place(error)
            return None
        start = plan.hypertension and plan.hypertension.start
        if start and start > today + _A_YEAR and plan.hypertension != old.hypertension:
            self.complain_at(("hypertension", "start"), _CHECK_THE_YEAR)
        for fault in plan.limit_faults() if plan.status != "discharged" else ():
            where, _, words = fault.replace(" is unsafe:", ": this is unsafe:").partition(": ")
            self.complain_at(where.split("."), words)
        return None if self.problems else plan

    def _place(self, error: ValidationError) -> None:
        for each in error.errors():
            if each["loc"][:1] == ("patient",):
                each["loc"] = each["loc"][1:]
            # These have been said beside their own fields.
            if not (each["loc"] in ((), ("usual",)) and (self.usual.errors or self.away_until.errors)):
                self.refuse_one(each)

    def _excuse_old_slips(self, old: CarePlan) -> None:
        """None may hold up a discharge."""
        if self.emergency_number.data == old.emergency_number:
            self.emergency_number.errors = []
        for row in self.contacts:
            if row.phone.data in (contact.phone for contact in old.contacts):
                row.phone.errors = []

    def _away_until(self, old: CarePlan, today: date) -> date | None:
        field, status = self.away_until, self.status.data
        try:
            until = date.fromisoformat(field.data) if field.data else None
        except ValueError:
            complain(field, "this is not a date")
            return None
        untouched = until == old.away_until
        if status != "away":
            # A date that is left over from an absence just goes.
            if until and status == "active" and not (untouched and (old.status == "away" or until <= today)):
                complain(
                    field, "a date does nothing while the status is Active; choose Away, or clear the date"
                )
            return None
        if not until:
            complain(field, "give the date on which the patient is home again")
        elif until <= today and not (untouched and old.status == "away"):
            complain(field, "give a date after today; if the patient is home, choose Active")
        elif until > today + timedelta(LONGEST_AWAY):
            complain(field, _CHECK_THE_YEAR)
        return until
