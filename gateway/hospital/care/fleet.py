"""The health of each gateway, for the engineer. It holds nothing clinical."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, select

from gateway.domain import freshness
from gateway.domain.careplan import CarePlan
from gateway.domain.responses import TECHNICAL
from gateway.domain.times import rfc3339, roughly
from gateway.hospital.care import agreement, doubts, revoked
from gateway.hospital.care.alerts import OPEN
from gateway.hospital.care.census import reachable
from gateway.hospital.care.orders import SETTLED
from gateway.hospital.care.patients import plan_of, plans_of
from gateway.hospital.db.tables import alerts, aside, gateways, orders, patients
from gateway.hospital.support import identities
from gateway.wire.releases import ReleaseReport

_LOW_BATTERY = 20
# Before a sensor's name, in the cause of an equipment alert.
_SILENT = "silent:"
_AS_REPORTED = ("version", "plan_version", "backlog", "figures", "policies", "sensors")
_g = gateways.c


@dataclass(slots=True)
class GatewayHealth:
    gateway: str
    patient: str
    online: bool
    last_contact: float | None
    problems: list[str]
    # The rest is as its last manifest had it.
    version: str | None = None
    plan_version: int | None = None
    backlog: int | None = None
    figures: dict[str, float] = field(default_factory=dict)
    policies: dict[str, int] = field(default_factory=dict)
    sensors: dict[str, dict[str, Any]] = field(default_factory=dict)
    # What became of the last release that it was offered.
    release: str = ""


class Ranked(NamedTuple):
    """In this order: the offline first, then those with problems."""

    online: bool
    is_well: bool
    gateway: str


def ranked(sql: Connection, now: float) -> list[Ranked]:
    """As `gateway_health` has them, at a small part of the cost."""
    known, retired = _known_here(sql)
    silent = {
        gateway
        for gateway, causes in _open_faults(sql).items()
        if any(each.startswith(_SILENT) for each in causes)
    }
    rows = sql.execute(_listed(retired, _g.id, reachable(now), _g.reports_trouble)).all()
    return sorted(
        Ranked(bool(online), bool(online) and not (trouble or gateway in known or gateway in silent), gateway)
        for gateway, online, trouble in rows
    )


def gateway_health(sql: Connection, now: float, only: Collection[str] | None = None) -> list[GatewayHealth]:
    """Of those in use, or yet to stop."""
    known, retired = _known_here(sql)
    chosen = _listed(retired, _g.id, patients.c.id, reachable(now), _g.last_contact, _g.summary)
    rows = sql.execute(chosen if only is None else chosen.where(_g.id.in_(only))).all()
    plans, faults, found = plans_of(sql, [row[1] for row in rows if row[1]]), _open_faults(sql), []
    for gateway, patient, online, last_contact, summary in rows:
        problems = [] if online else ["offline" if last_contact else "has never connected"]
        problems += _reported(sql, plans.get(patient), summary, faults[gateway]) if summary else ()
        problems += known.get(gateway, ())
        figures = {name: summary[name] for name in _AS_REPORTED} if summary else {}
        if summary and summary.get("release"):
            figures["release"] = ReleaseReport.model_validate(summary["release"]).in_words
        whose = patient or retired[gateway]
        found.append(GatewayHealth(gateway, whose, bool(online), last_contact, problems, **figures))
    return sorted(found, key=lambda each: Ranked(each.online, not each.problems, each.gateway))


def shows_trouble(sql: Connection, patient: str | None, summary: Mapping[str, Any]) -> bool:
    """With no `patient`, it is not compared with a care plan."""
    return any(_reported(sql, plan_of(sql, patient) if patient else None, summary, ()))


def _listed(retired: Collection[str], *columns: Any) -> Select[*tuple[Any, ...]]:
    with_patient = gateways.outerjoin(patients, patients.c.gateway == _g.id)
    return select(*columns).select_from(with_patient).where(patients.c.id.is_not(None) | _g.id.in_(retired))


def _known_here(sql: Connection) -> tuple[dict[str, list[str]], dict[str, str]]:
    """By gateway: the problems that no summary tells of, and the patient of each that is in doubt."""
    o, problems, retired = orders.c, defaultdict(list), {}
    unsettled = select(o.gateway, o.subject, o.version, o.state, o.refusal).where(o.version.is_not(None))
    for gateway, subject, version, state, refusal in sql.execute(unsettled.where(o.state.not_in(SETTLED))):
        outcome = f"was refused: {refusal}" if state == "refused" else "is not confirmed yet"
        problems[gateway].append(f"{subject} version {version} {outcome}")
    for gateway, number in sql.execute(select(aside.c.gateway, func.count()).group_by(aside.c.gateway)):
        problems[gateway].append(f"{number} set aside as unusable")
    for gateway, expires in identities.expiring(sql):
        problems[gateway].append(f"its certificate was not renewed, and lasts until {rfc3339(expires)[:10]}")
    for gateway in revoked.every(sql):
        problems[gateway] = ["revoked; assign the patient another gateway"]
    for gateway, patient, sentence in doubts.about_gateways(sql):
        retired[gateway] = patient
        problems[gateway].insert(0, sentence)
    return problems, retired


def _open_faults(sql: Connection) -> dict[str, set[str]]:
    """The causes of each gateway's equipment alerts. One is open even while its text waits for daytime."""
    a, faults = alerts.c, defaultdict[str, set[str]](set)
    for gateway, causes in sql.execute(select(a.gateway, a.causes).where(OPEN, a.kind == TECHNICAL.kind)):
        faults[gateway].update(causes)
    return faults


def _is_overdue(sensor: Mapping[str, Any]) -> bool:
    """Where the gateway makes no judgement, a sensor is expected daily."""
    if sensor.get("overdue") is None:
        return (sensor["silent_seconds"] or 0) >= freshness.spot_lasts(freshness.DAILY)
    return bool(sensor["overdue"])


def _reported(
    sql: Connection, plan: CarePlan | None, summary: Mapping[str, Any], faults: Collection[str]
) -> Iterator[str]:
    if plan and summary["patient"] != plan.patient.id:
        yield "configured for another patient; install the configuration that enrolment wrote"
    yield from (f"{part}: {problem}" for part, problem in summary["problems"].items())
    if summary.get("release"):
        yield from ReleaseReport.model_validate(summary["release"]).problems
    for name, sensor in summary["sensors"].items():
        if _is_overdue(sensor) or _SILENT + name in faults:
            silence = sensor["silent_seconds"]
            missing = "not heard" if sensor.get("button") else "no reading"
            yield f"{name}: {missing} {'yet' if silence is None else f'for {roughly(silence)}'}"
        if sensor["battery"] is not None and sensor["battery"] <= _LOW_BATTERY:
            yield f"{name}: battery low"
    if plan and summary["patient"] == plan.patient.id:
        yield from agreement.trouble(sql, plan, summary)
