"""The health of each gateway, for the engineer. It holds nothing clinical."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, select, true

from gateway.domain import freshness
from gateway.domain.careplan import CarePlan
from gateway.domain.responses import TECHNICAL
from gateway.domain.times import rfc3339, roughly
from gateway.hospital.care import agreement, doubts, revoked
from gateway.hospital.care.alerts import OPEN
from gateway.hospital.care.census import REACHABLE
from gateway.hospital.care.orders import SETTLED
from gateway.hospital.care.patients import plan_of, plans_of
from gateway.hospital.db.tables import alerts, aside, gateways, orders, patients
from gateway.hospital.support import identities
from gateway.wire.releases import ReleaseReport

_LOW_BATTERY = 20
# Before a sensor's name, in the cause of an equipment alert.
_SILENT = "silent:"
_AS_REPORTED = ("version", "plan_version", "backlog", "figures", "policies", "sensors")
_g, _o = gateways.c, orders.c
_UNSETTLED = (
    select(_o.gateway, _o.subject, _o.version, _o.state, _o.refusal)
    .where(_o.version.is_not(None), _o.state.not_in(SETTLED))
    .order_by(_o.channel, _o.subject)
)
_SET_ASIDE = select(aside.c.gateway, func.count()).group_by(aside.c.gateway)
_FAULTS = select(alerts.c.gateway, alerts.c.causes).where(OPEN, alerts.c.kind == TECHNICAL.kind)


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


class Fleet(NamedTuple):
    page: list[GatewayHealth]
    # Of them all, whatever was sought.
    total: int
    troubled: int


class _Known(NamedTuple):
    """By gateway, what no summary tells."""

    problems: dict[str, list[str]]
    # The patient of each that is in doubt, or yet to stop.
    retired: dict[str, str]
    # The causes of its equipment alerts. One is open even while its text waits for daytime.
    faults: dict[str, set[str]]


def fleet_page(sql: Connection, now: float, sought: str, first: int, limit: int) -> Fleet:
    """In the order of `gateway_health`, which is worked out only for the page."""
    known = _known_here(sql)
    silent = [
        gateway
        for gateway, causes in known.faults.items()
        if any(each.startswith(_SILENT) for each in causes)
    ]
    is_well = REACHABLE & _g.id.not_in([*known.problems, *silent]) & _g.reports_trouble.is_not(True)
    counts = _listed(known.retired, func.count(), func.count().filter(~is_well))
    found = _listed(known.retired, _g.id).where(
        _g.id.icontains(sought, autoescape=True) if sought else true()
    )
    ids = sql.scalars(
        found.order_by(REACHABLE, is_well, _g.id).offset(first).limit(limit), {"now": now}
    ).all()
    health = {each.gateway: each for each in _health(sql, now, known, _g.id.in_(ids))}
    return Fleet([health[each] for each in ids if each in health], *sql.execute(counts, {"now": now}).one())


def gateway_health(sql: Connection, now: float) -> list[GatewayHealth]:
    """Of those in use, or yet to stop. The offline come first, then those with problems."""
    found = _health(sql, now, _known_here(sql), true())
    return sorted(found, key=lambda each: (each.online, not each.problems, each.gateway))


def _health(
    sql: Connection, now: float, known: _Known, which: ColumnElement[bool]
) -> Iterator[GatewayHealth]:
    chosen = _listed(known.retired, _g.id, patients.c.id, REACHABLE, _g.last_contact, _g.summary)
    rows = sql.execute(chosen.where(which), {"now": now}).all()
    plans = plans_of(sql, [row[1] for row in rows if row[1]])
    for gateway, patient, online, last_contact, summary in rows:
        problems = [] if online else ["offline" if last_contact else "has never connected"]
        problems += _reported(sql, plans.get(patient), summary, known.faults[gateway]) if summary else ()
        problems += known.problems.get(gateway, ())
        figures = {name: summary[name] for name in _AS_REPORTED} if summary else {}
        if summary and summary.get("release"):
            figures["release"] = ReleaseReport.model_validate(summary["release"]).in_words
        whose = patient or known.retired[gateway]
        yield GatewayHealth(gateway, whose, bool(online), last_contact, problems, **figures)


def shows_trouble(sql: Connection, patient: str | None, summary: Mapping[str, Any]) -> bool:
    """With no `patient`, it is not compared with a care plan."""
    return any(_reported(sql, plan_of(sql, patient) if patient else None, summary, ()))


def _listed(retired: Collection[str], *columns: Any) -> Select[*tuple[Any, ...]]:
    with_patient = gateways.outerjoin(patients, patients.c.gateway == _g.id)
    return select(*columns).select_from(with_patient).where(patients.c.id.is_not(None) | _g.id.in_(retired))


def _known_here(sql: Connection) -> _Known:
    problems, retired, faults = defaultdict(list), {}, defaultdict[str, set[str]](set)
    for gateway, subject, version, state, refusal in sql.execute(_UNSETTLED):
        outcome = f"was refused: {refusal}" if state == "refused" else "is not confirmed yet"
        problems[gateway].append(f"{subject} version {version} {outcome}")
    for gateway, number in sql.execute(_SET_ASIDE):
        problems[gateway].append(f"{number} set aside as unusable")
    for gateway, expires in identities.expiring(sql):
        problems[gateway].append(f"its certificate was not renewed, and lasts until {rfc3339(expires)[:10]}")
    for gateway in revoked.every(sql):
        problems[gateway] = ["revoked; assign the patient another gateway"]
    for gateway, patient, sentence in doubts.about_gateways(sql):
        retired[gateway] = patient
        problems[gateway].insert(0, sentence)
    for gateway, causes in sql.execute(_FAULTS):
        faults[gateway].update(causes)
    return _Known(problems, retired, faults)


def _is_overdue(sensor: Mapping[str, Any]) -> bool:
    """Where the gateway makes no judgement, a sensor is expected daily."""
    if sensor.get("overdue") is None:
        return (sensor["silent_seconds"] or 0) >= freshness.spot_lasts(freshness.DAILY)
    return bool(sensor["overdue"])


def _reported(
    sql: Connection, plan: CarePlan | None, summary: Mapping[str, Any], faults: Collection[str]
) -> Iterator[str]:
    if plan and summary["patient"] != plan.patient.id:
        # After a restore it is the server that is wrong, and new files would end that patient's monitoring.
        yield (
            f"configured for another patient, {summary['patient'][:64]!r}; if they have the kit,"
            " enrol them with it again, and otherwise install the configuration that enrolment wrote"
        )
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
