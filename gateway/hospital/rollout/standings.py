"""How each gateway stands with a rollout, from its last manifest and the last order to it."""

from packaging.version import InvalidVersion, Version
from sqlalchemy import Connection, select

from gateway.domain.times import MINUTE, roughly
from gateway.hospital.care import revoked
from gateway.hospital.care.census import reachable
from gateway.hospital.db.tables import AnyRow, gateways, orders, patients
from gateway.hospital.rollout.rollout import Home, Rollout, Standing
from gateway.wire.messages import ReleaseOrder
from gateway.wire.releases import ReleaseReport, Stage

# Longer than a gateway takes to give up on a release that cannot connect, and to say so.
SILENT_AFTER = 10 * MINUTE
_g = gateways.c


def last_orders(sql: Connection) -> dict[str, ReleaseOrder]:
    bodies = sql.scalars(select(orders.c.body).where(orders.c.channel == ReleaseOrder.channel))
    return {order.gateway: order for order in map(ReleaseOrder.model_validate_json, bodies)}


def takers(sql: Connection) -> list[str]:
    """The gateways whose software knows a release order."""
    return [name for name, release in sql.execute(select(_g.id, _g.summary["release"])) if release]


def standings(sql: Connection, rollout: Rollout, now: float) -> list[Home]:
    """Of the gateways that have a patient."""
    said = (_g.summary[name].label(name) for name in ("version", "release", "level"))
    listed = select(_g.id, reachable(now).label("online"), _g.last_contact, *said).order_by(_g.id)
    in_use = listed.join(patients, patients.c.gateway == _g.id).where(~revoked.is_one(_g.id))
    ordered, homes = last_orders(sql), []
    for row in sql.execute(in_use).all():
        order = ordered.get(row.id)
        serial = order.serial if order and order.index == rollout.index else None
        standing, detail = _standing(row, rollout, serial, now)
        is_calm = row.level not in ("serious", "emergent")
        homes.append(Home(row.id, standing, detail, bool(row.online), is_calm, serial is not None))
    return homes


def _standing(row: AnyRow, rollout: Rollout, serial: int | None, now: float) -> tuple[Standing, str]:
    """`serial` is that of the order that offers it this release, if its last one does."""
    if row.version is None:
        return Standing.NOT_OFFERED, "it has never reported"
    if row.release is None:
        return Standing.LEFT_ALONE, "its software cannot be replaced from afar; run scripts/install there"
    report = ReleaseReport.model_validate(row.release)
    is_about_it = report.offer is not None and report.offer.index == rollout.index
    has_it = _is_at_least(row.version, rollout.version) and not report.row.is_underway
    if report.stage == Stage.NO_TRUST_ROOT and not has_it:
        return Standing.LEFT_ALONE, "it has no trust root; run scripts/install --trust there"
    if serial is None:
        return (Standing.HAS_IT, "") if has_it else (Standing.NOT_OFFERED, report.in_words * is_about_it)
    is_this_offer = is_about_it and report.offer is not None and report.offer.serial == serial
    standing = Standing.HAS_IT if has_it else _by_stage(report) if is_this_offer else Standing.FETCHING
    detail = (report.in_words if is_this_offer and not has_it else "") or report.trouble
    if row.online or standing == Standing.FAILED:
        return standing, detail
    if standing == Standing.FETCHING:
        return Standing.OFFLINE, ""
    if (silence := now - row.last_contact) >= SILENT_AFTER:
        return Standing.SILENT, f"not heard for {roughly(silence)}"
    # It is no proof of the release until it is heard again.
    return Standing.ON_TRIAL, "offline"


def _by_stage(report: ReleaseReport) -> Standing:
    if report.row.is_failure:
        return Standing.FAILED
    if report.row.is_underway:
        return Standing.ON_TRIAL
    return Standing.FETCHING if report.stage == Stage.FETCHING else Standing.WAITING


def _is_at_least(version: str, other: str) -> bool:
    try:
        return Version(version) >= Version(other)
    except InvalidVersion:
        return False
