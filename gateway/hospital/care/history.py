"""Remembers a patient's sensors and what their gateway has concluded, for the gateway that follows it."""

from collections.abc import Iterator
from datetime import UTC, datetime, time
from math import inf, nextafter
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import from_json
from sqlalchemy import Connection

from gateway.domain.careplan import CarePlan
from gateway.domain.history import Conclusions, History, PastReading
from gateway.domain.times import DAY
from gateway.domain.vitals import VITALS
from gateway.hospital.care import orders
from gateway.hospital.care.past import newest_events
from gateway.hospital.care.patients import plan_of
from gateway.hospital.care.usual import KEPT_FOR_DAYS
from gateway.hospital.db import documents
from gateway.hospital.storage.finding import Sought, find
from gateway.monitor.hypertension.course import Course
from gateway.wire.messages import HistoryOrder, Summary
from gateway.wire.records import implausible

# A gateway keeps this much whatever its rules.
_LEAST_SPAN = 22 * DAY
# For each vital and span. They bound the order's size.
_MOST_READINGS, _MOST_SYMPTOMS = 250, 500
_PRESSURES = ("systolic", "diastolic")


class _Memory(BaseModel):
    # It rises when there is more to hand over.
    version: int = 1
    paired: tuple[dict[str, Any], ...] = ()
    conclusions: Conclusions = Field(default_factory=Conclusions)
    # When a gateway last held those, in days since 1970.
    day: int = 0


def follow(sql: Connection, gateway: str, summary: Summary, now: float) -> None:
    """Takes a manifest from the patient's own gateway."""
    if summary.conclusions is None or summary.monitoring == "ended":
        return
    stored, before = _load(sql, summary.patient)
    memory = before.model_copy(update={"paired": summary.paired or before.paired})
    if summary.history_version:
        memory.conclusions, memory.day = summary.conclusions, int(now // DAY)
    if summary.history_version < memory.version:
        history = _history(sql, plan_of(sql, summary.patient), memory, now)
        order = HistoryOrder(gateway=gateway, patient=summary.patient, history=history)
        orders.place(sql, order, order.channel, memory.version)
    memory.version = max(memory.version, summary.history_version)
    if memory != before:
        documents.save(sql, _name(summary.patient), stored, memory.model_dump_json())


def has_grown(sql: Connection, patient: str) -> None:
    """An earlier gateway has delivered more, so the present one is given the history again."""
    stored, memory = _load(sql, patient)
    memory.version += 1
    documents.save(sql, _name(patient), stored, memory.model_dump_json())


def paired_sensors(sql: Connection, patient: str) -> tuple[dict[str, Any], ...]:
    return _load(sql, patient)[1].paired


def _name(patient: str) -> str:
    return f"history/{patient}"


def _load(sql: Connection, patient: str) -> tuple[int, _Memory]:
    stored, body = documents.load(sql, _name(patient))
    return stored, _Memory.model_validate_json(body or "{}")


def _history(sql: Connection, plan: CarePlan, memory: _Memory, now: float) -> History:
    found: dict[float, dict[str, float]] = {}
    for vital, start, end in _spans(plan, now):
        for taken, value in _trusted_readings(sql, plan.patient.id, vital, start, min(end, now)):
            found.setdefault(taken, {})[vital] = value
    symptoms = newest_events(sql, plan.patient.id, ["symptom"], _MOST_SYMPTOMS)
    return History(
        memory.version,
        now,
        tuple(PastReading(*each) for each in sorted(found.items())),
        tuple(
            sorted(each.time for each in symptoms if each.trusted and each.record.symptom == "side-effect")
        ),
        memory.conclusions if now // DAY - memory.day <= KEPT_FOR_DAYS else Conclusions(),
    )


def _spans(plan: CarePlan, now: float) -> Iterator[tuple[str, float, float]]:
    """What the rules look back on, and the last week of each period of drug sequencing."""
    spans = dict.fromkeys(_PRESSURES, _LEAST_SPAN)
    for limit in plan.limits:
        if limit.kind == "spot" and limit.vital in VITALS and limit.rule.measure != "value":
            spans[limit.vital] = max(spans.get(limit.vital, _LEAST_SPAN), limit.rule.duration + DAY)
    yield from ((vital, now - span, now) for vital, span in spans.items())
    for boundary in Course(plan.hypertension.start if plan.hypertension else None).boundaries()[1:]:
        # A day more at each end, whatever the home's time zone.
        end = datetime.combine(boundary, time(), UTC).timestamp() + DAY
        yield from ((vital, end - 9 * DAY, end) for vital in _PRESSURES)


def _trusted_readings(
    sql: Connection, patient: str, vital: str, start: float, end: float
) -> Iterator[tuple[float, float]]:
    taken = start, nextafter(end, inf)
    sought = Sought(patient, taken, vitals=[vital], only_trusted=True, rising=False, despite_damage=True)
    for each in find(sql, sought, _MOST_READINGS):
        details = from_json(each.details or "{}")
        if not details.get("doubtful") and vital not in implausible(details):
            yield each.time, each.values[vital]
