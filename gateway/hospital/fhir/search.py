"""Finds one page of resources. Each comes with the place from which the next page would go on."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, select, tuple_

from gateway.domain.errors import VitalgateError
from gateway.domain.times import rfc3339
from gateway.hospital.care.patients import plans_of
from gateway.hospital.db.tables import (
    AnyRow,
    checked_key,
    events,
    gateways,
    patients,
    plans,
    runs,
)
from gateway.hospital.fhir import resources
from gateway.hospital.fhir.query import Query
from gateway.hospital.fhir.resources import CATEGORIES, LOINC, MEASURES, Resource
from gateway.hospital.storage import finding
from gateway.hospital.storage.finding import Place, Sought, Stored

_Record = TypeVar("_Record", AnyRow, Stored)
_MOST_PATIENTS = 20
_RECORD_ID = re.compile(r"([0-9]{1,19})-([0-9]{1,10})(?:-([a-z0-9]+))?")
_PLACE = re.compile(r"(-?[0-9]+\.[0-9]+)_([0-9]{1,19})_([0-9]{1,10})_([0-9]{1,2})")


class Match(NamedTuple):
    resource: Resource
    patient: str | None
    place: str


class _Paging(NamedTuple):
    rising: bool
    limit: int
    # The record with which the page before ended, and the last of its parts that was given.
    last: Place | None = None
    done: int = -1

    def reaches(self, place: Place) -> bool:
        return self.last is None or (place >= self.last if self.rising else place <= self.last)

    def page_of(self, found: Iterable[_Record]) -> Iterator[tuple[_Record, int]]:
        """In order, each with the last of its parts that an earlier page gave."""
        rows = {(row.time, row.run, row.seq): row for row in found}
        for each in sorted(rows, reverse=not self.rising)[: self.limit]:
            yield rows[each], self.done if each == self.last else -1


def _paging(query: Query) -> _Paging:
    if (order := query.last("_sort") or "-date") not in ("date", "-date"):
        raise VitalgateError("_sort must be date or -date")
    first = _Paging(order == "date", query.count + 2)
    if not (after := query.last("_after")):
        return first
    if not (place := _PLACE.fullmatch(after)):
        raise VitalgateError("_after is not from a `next` link")
    return first._replace(last=(float(place[1]), checked_key(place[2]), int(place[3])), done=int(place[4]))


def _stamped(resource: Resource, updated: float) -> Resource:
    return resource | {"meta": resource.get("meta", {}) | {"lastUpdated": rfc3339(updated)}}


def _patients(sql: Connection, query: Query) -> Iterator[Match]:
    p = patients.c
    named = [p.name.icontains(name, autoescape=True) for name in query.each("name")]
    # All that can change in a Patient comes from the care plan.
    newest = (plans.c.patient == p.id) & (plans.c.version == p.plan_version)
    chosen = (
        select(patients, plans.c.time.label("updated"))
        .join(plans, newest)
        .where(
            *query.among(p.id, "_id", "identifier"),
            *named,
            *query.dates("_lastUpdated", plans.c.time),
            p.id > query.last("_after"),
        )
    )
    rows = sql.execute(chosen.order_by(p.id).limit(query.count + 1)).all()
    in_force = plans_of(sql, [row.id for row in rows])
    return (
        Match(_stamped(resources.patient(row, in_force[row.id]), row.updated), row.id, row.id) for row in rows
    )


def _devices(sql: Connection, query: Query) -> Iterator[Match]:
    g, p = gateways.c, patients.c
    joined = select(gateways, p.id.label("patient")).outerjoin(patients, p.gateway == g.id)
    chosen = joined.where(
        *query.among(g.id, "_id"), *query.among(p.id, "patient"), g.id > query.last("_after")
    )
    rows = sql.execute(chosen.order_by(g.id).limit(query.count + 1)).all()
    return (Match(resources.device(row), row.patient, row.id) for row in rows)


def _observations(sql: Connection, query: Query) -> Iterator[Match]:
    identifier = _RECORD_ID.fullmatch(query.last("_id"))
    wanted = {
        part: name
        for part, (name, measure) in enumerate(MEASURES.items())
        if query.allows("code", LOINC, measure.codes)
        and query.allows("category", CATEGORIES, [measure.category])
        and (not identifier or identifier[3] == name)
    }
    paging, vitals = _paging(query), [each for name in wanted.values() for each in MEASURES[name].columns]
    rows = _readings(sql, query, vitals, paging) if vitals else []
    sources = dict(
        sql.execute(select(runs.c.key, runs.c.gateway).where(runs.c.key.in_({r.run for r in rows}))).all()
    )
    for row, done in paging.page_of(rows):
        for part, name in wanted.items():
            if part > done and not row.values.keys().isdisjoint(MEASURES[name].columns):
                yield _match(resources.observation(row, sources.get(row.run), name), row, part)


def _readings(sql: Connection, query: Query, vitals: list[str], paging: _Paging) -> list[Stored]:
    taken, updated = query.span("date"), query.span("_lastUpdated")
    if not query.last("_id"):
        alike = Sought("", taken, updated, vitals, rising=paging.rising, start=paging.last)
        each = (alike._replace(patient=patient) for patient in _patients_named(sql, query))
        return [row for sought in each for row in finding.find(sql, sought, paging.limit)]
    key, named = _record_named(query), query.choices("patient", "subject")
    if not (row := key and finding.by_id(sql, *key)) or not paging.reaches(row.place):
        return []
    in_time = taken[0] <= row.time < taken[1] and updated[0] <= row.updated < updated[1]
    return [row] if in_time and (named is None or row.patient in named) else []


def _risk_assessments(sql: Connection, query: Query) -> Iterator[Match]:
    e, paging, identifier = events.c, _paging(query), _RECORD_ID.fullmatch(query.last("_id"))
    key = (e.time, e.run, e.seq)
    chosen = select(events, runs.c.gateway).outerjoin(runs, runs.c.key == e.run).where(e.type == "risk")
    chosen = chosen.where(*query.dates("date", e.time), *query.dates("_lastUpdated", e.updated))
    if (last := paging.last) and paging.rising:
        chosen = chosen.where(e.time >= last[0], tuple_(*key) >= last)
    elif last:
        chosen = chosen.where(e.time <= last[0], tuple_(*key) <= last)
    page = chosen.order_by(*(each if paging.rising else each.desc() for each in key)).limit(paging.limit)
    if not query.last("_id"):
        pages = [page.where(e.patient == patient) for patient in _patients_named(sql, query)]
    elif identifier and not identifier[3]:
        pages = [
            page.where(
                tuple_(e.run, e.seq) == _record_named(query), *query.among(e.patient, "patient", "subject")
            )
        ]
    else:
        pages = []
    for row, done in paging.page_of([row for each in pages for row in sql.execute(each)]):
        if done < 0:
            yield _match(resources.risk_assessment(row), row, 0)


def _match(resource: Resource, row: AnyRow | Stored, part: int) -> Match:
    return Match(_stamped(resource, row.updated), row.patient, f"{row.time:.20f}_{row.run}_{row.seq}_{part}")


def _record_named(query: Query) -> tuple[int, int] | None:
    found = _RECORD_ID.fullmatch(query.last("_id"))
    return (checked_key(found[1]), int(found[2])) if found else None


def _patients_named(sql: Connection, query: Query) -> set[str]:
    """A query for each patient reads one page of an index. One for them all would sort all their rows."""
    if (named := query.choices("patient", "subject")) is None:
        named = set(sql.scalars(select(patients.c.id).limit(_MOST_PATIENTS + 1)))
    if len(named) > _MOST_PATIENTS:
        raise VitalgateError(f"search at most {_MOST_PATIENTS} patients at once, like ?patient=p-001,p-002")
    return named


class Searchable(NamedTuple):
    find: Callable[[Connection, Query], Iterator[Match]]
    # The type of each search parameter.
    parameters: dict[str, str]
    sorts: bool = False


_ID_AND_UPDATE = {"_id": "token", "_lastUpdated": "date"}
_OF_RECORDS = _ID_AND_UPDATE | {"patient": "reference", "subject": "reference", "date": "date"}
SEARCHABLE = {
    "Patient": Searchable(_patients, _ID_AND_UPDATE | {"identifier": "token", "name": "string"}),
    "Device": Searchable(_devices, {"_id": "token", "patient": "reference"}),
    "Observation": Searchable(
        _observations, _OF_RECORDS | {"code": "token", "category": "token"}, sorts=True
    ),
    "RiskAssessment": Searchable(_risk_assessments, _OF_RECORDS, sorts=True),
}
