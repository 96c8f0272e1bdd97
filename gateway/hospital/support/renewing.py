"""What the server does unasked: it renews certificates, and drops the orders whose time is up."""

import asyncio

import structlog
from sqlalchemy import ColumnElement, Connection, false, select, union, update

from gateway.domain.errors import VitalgateError
from gateway.domain.times import DAY
from gateway.hospital import clock
from gateway.hospital.admin.actor import Actor
from gateway.hospital.care import revoked
from gateway.hospital.care.census import reachable
from gateway.hospital.db.database import Database
from gateway.hospital.db.tables import gateways, identities, support_orders
from gateway.hospital.settings import Settings
from gateway.hospital.support import ordering, progress

log = structlog.get_logger()

SERVER = Actor("the server", "the server", "local")
_EVERY = 5.0
_TRY_AGAIN_AFTER = DAY
# Homes that were enrolled together are due together, and each renewal makes one reconnect.
_AT_ONCE = 20
_i, _s = identities.c, support_orders.c


async def run(settings: Settings, database: Database) -> None:
    while True:
        await asyncio.sleep(_EVERY)
        for gateway in await database.read(needing_care, settings):
            await database.write(see_to, settings, gateway)


def _is_overdue(now: float) -> ColumnElement[bool]:
    return progress.IS_OPEN & (_s.until <= now)


def _is_due(settings: Settings, now: float) -> ColumnElement[bool]:
    if not settings.homes.renew_certificates:
        return false()
    is_online = select(gateways.c.id).where(gateways.c.id == _i.gateway, reachable(now)).exists()
    return (_i.renew_after <= now) & is_online & ~revoked.is_one(_i.gateway)


def needing_care(sql: Connection, settings: Settings) -> list[str]:
    now = clock.now()
    both = union(select(_s.gateway).where(_is_overdue(now)), select(_i.gateway).where(_is_due(settings, now)))
    return list(sql.scalars(both.limit(_AT_ONCE)))


def see_to(sql: Connection, settings: Settings, gateway: str) -> None:
    """Every server process does this, so it locks the gateway and looks again."""
    now = clock.now()
    sql.execute(select(gateways.c.id).where(gateways.c.id == gateway).with_for_update())
    progress.give_up(sql, (_s.gateway == gateway) & _is_overdue(now), "its time ran out")
    put_off = update(identities).where(_i.gateway == gateway, _is_due(settings, now))
    if sql.execute(put_off.values(renew_after=now + _TRY_AGAIN_AFTER)).rowcount:
        try:
            ordering.renew(sql, settings, SERVER, gateway)
        except VitalgateError as error:
            log.warning("cannot renew a certificate", gateway=gateway, reason=str(error))
