"""Rows as FHIR R4 resources."""

from typing import Any, NamedTuple

from pydantic_core import from_json

from gateway.domain.careplan import CarePlan
from gateway.domain.times import rfc3339
from gateway.domain.vitals import VITALS
from gateway.hospital.db.tables import AnyRow
from gateway.hospital.storage.finding import Stored
from gateway.wire.records import implausible

Resource = dict[str, Any]

LOINC = "http://loinc.org"
CATEGORIES = "http://terminology.hl7.org/CodeSystem/observation-category"
_UCUM = "http://unitsofmeasure.org"
_PROFILES = "http://hl7.org/fhir/StructureDefinition/"
_RISK = "http://terminology.hl7.org/CodeSystem/risk-probability"
_ABSENT = {
    "coding": [{"system": "http://terminology.hl7.org/CodeSystem/data-absent-reason", "code": "unknown"}]
}


class Measure(NamedTuple):
    text: str
    codes: tuple[str, ...]
    unit: str
    columns: tuple[str, ...]
    profile: str | None

    @property
    def category(self) -> str:
        return "vital-signs" if self.profile else "laboratory"


_CODES = {name: row.codes for name, row in VITALS.items() if row.codes}
# By the word that ends an Observation's id.
MEASURES = {
    codes.word: Measure(
        codes.text,
        codes.loinc,
        codes.ucum,
        tuple(name for name, other in _CODES.items() if other.word == codes.word),
        codes.profile,
    )
    for codes in _CODES.values()
}
# The rules estimate no probability, but R4's invariant ras-2 fails a prediction that leaves it out.
_ANY_PROBABILITY = {
    end: {"value": value, "system": _UCUM, "code": "%"} for end, value in (("low", 0), ("high", 100))
}
_QUALITATIVE = {"normal": "low", "serious": "moderate", "emergent": "high"}


def _concept(system: str, *codes: str, text: str) -> Resource:
    return {"coding": [{"system": system, "code": code} for code in codes], "text": text}


def _present(resource: Resource) -> Resource:
    """FHIR allows no empty element."""
    return {name: value for name, value in resource.items() if value not in (None, "", [])}


def patient(row: AnyRow, plan: CarePlan) -> Resource:
    return _present(
        {
            "resourceType": "Patient",
            "id": row.id,
            "identifier": [{"value": row.id}],
            "active": row.status != "discharged",
            "name": [{"text": row.name}],
            "gender": row.gender,
            "birthDate": row.birth_date,
            "address": [{"use": "home", "text": plan.patient.address}],
        }
    )


def device(row: AnyRow) -> Resource:
    version = row.summary and row.summary["version"].strip()
    return _present(
        {
            "resourceType": "Device",
            "id": row.id,
            "status": "active" if row.patient else "inactive",
            "deviceName": [{"name": "vitalgate", "type": "model-name"}],
            "type": {"text": "Home monitoring gateway"},
            "version": [{"value": version}] if version else [],
            "patient": {"reference": f"Patient/{row.patient}"} if row.patient else None,
        }
    )


def observation(row: Stored, gateway: str | None, name: str) -> Resource:
    measure = MEASURES[name]
    doubts = _doubts(row, measure)

    def value(column: str) -> Resource:
        if (number := row.values.get(column)) is None:
            return {"dataAbsentReason": _ABSENT}
        exact = int(number) if number.is_integer() else number
        return {
            "valueQuantity": {"value": exact, "unit": measure.unit, "system": _UCUM, "code": measure.unit}
        }

    if len(measure.columns) == 1:
        result = value(measure.columns[0])
    else:
        result = {
            "component": [
                {"code": _concept(LOINC, _CODES[c].component_loinc, text=c), **value(c)}
                for c in measure.columns
            ]
        }
    return _present(
        {
            "resourceType": "Observation",
            "id": f"{row.run}-{row.seq}-{name}",
            "meta": {"profile": [_PROFILES + measure.profile]} if measure.profile else None,
            "status": "preliminary" if doubts else "final" if row.shift is None else "corrected",
            "category": [_concept(CATEGORIES, measure.category, text=measure.category.replace("-", " "))],
            "code": _concept(LOINC, *measure.codes, text=measure.text),
            "subject": {"reference": f"Patient/{row.patient}"},
            "effectiveDateTime": rfc3339(row.time),
            **_source(row, gateway),
            "note": [{"text": doubt} for doubt in doubts],
            **result,
        }
    )


def _source(row: Stored, gateway: str | None) -> Resource:
    if gateway is None:
        return {
            "performer": [{"display": from_json(row.details or "{}")["typed_by"]}],
            "method": {"text": "Typed in"},
        }
    return {"device": _present({"reference": f"Device/{gateway}", "display": row.sensor.strip()})}


def _doubts(row: Stored, measure: Measure) -> list[str]:
    doubts = [] if row.trusted else ["The gateway's clock was not set, so the time may be wrong."]
    details = from_json(row.details or "{}")
    if details.get("doubtful"):
        doubts.append("The device flagged this measurement as doubtful.")
    if implausible(details).intersection(measure.columns):
        doubts.append("The gateway took this for a measurement error, and did not score it.")
    return doubts


def risk_assessment(row: AnyRow) -> Resource:
    record = from_json(row.body)
    level = record["level"]
    risk = _concept(_RISK, _QUALITATIVE[level], text=level) if level in _QUALITATIVE else {"text": level}
    lacks = ", ".join(VITALS[name].label if name in VITALS else name for name in record["news2_lacks"])
    news2 = f"NEWS2 {record['news2']}" + (f", without {lacks}" if lacks else "")
    prediction = {
        "outcome": {"text": "Clinical deterioration"},
        "probabilityRange": _ANY_PROBABILITY,
        "qualitativeRisk": risk,
    }
    return _present(
        {
            "resourceType": "RiskAssessment",
            "id": f"{row.run}-{row.seq}",
            "status": "final" if row.trusted else "preliminary",
            "method": {"text": f"Rules of care plan version {record['plan_version']}"},
            "subject": {"reference": f"Patient/{row.patient}"},
            "occurrenceDateTime": rfc3339(row.time),
            "performer": {"reference": f"Device/{row.gateway}"},
            "prediction": [_present(prediction | {"rationale": "; ".join(record["reasons"]).strip()})],
            "note": [] if record["news2"] is None else [{"text": news2}],
        }
    )
