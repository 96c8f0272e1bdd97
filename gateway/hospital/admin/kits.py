"""A gateway's files. They hold a private key, so they are made when asked for and never kept."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from gateway.domain.errors import VitalgateError
from gateway.domain.times import HOUR
from gateway.hospital.admin import folders, sensors
from gateway.hospital.admin.accounts import User
from gateway.hospital.admin.actor import Actor
from gateway.hospital.care import erasure, revoked
from gateway.hospital.care.patients import own_summary, patient_row, plan_of
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import AnyRow, kits
from gateway.hospital.settings import Settings
from gateway.hospital.support import progress
from gateway.tomlfile import read_toml

OFFERED_FOR = HOUR


class Kit(NamedTuple):
    # Each file's text, by its name.
    files: dict[str, str]
    # What is left to do, a line each.
    steps: list[str]


def shared_tables(settings: Settings) -> dict[str, Any]:
    """What every home's configuration has, such as its SMS providers."""
    return read_toml(settings.homes.template) if settings.homes.template else {}


def lacks_sms(settings: Settings) -> bool:
    """False for a template that cannot be read, which making the files reports."""
    with suppress(VitalgateError):
        return "sms" not in shared_tables(settings)
    return False


def issue(
    sql: Connection,
    settings: Settings,
    actor: Actor,
    patient: str,
    tables: Mapping[str, Any],
    *,
    websockets: bool,
    sensors_before: tuple[str, ...] = (),
) -> Kit:
    """For the gateway that the patient has now, with a new key each time."""
    gateway, tables = patient_row(sql, patient).gateway, sensors.with_paired(sql, patient, tables)
    revoked.check_is_not(sql, gateway)
    files = folders.home_files(settings, gateway, plan_of(sql, patient), tables, websockets=websockets)
    actor.did(sql, "issued a gateway's credentials", patient, gateway)
    steps = [
        f"{each.sentence}. First leave it on and connected until `vitalgate status` says that it waits for a"
        " patient: with the new files it cannot erase the last one."
        for each in erasure.holdings(sql, gateway=gateway)[-1:]
        if not each.erased and not own_summary(patient_row(sql, patient))
    ]
    if "sms" not in tables:
        steps.append("config.toml still needs an [[sms]] table: the gateway will not start without one.")
    elif progress.provider_changed(sql, gateway, patient):
        steps.append(
            "An SMS provider was changed from afar, and that change is not in these files. Check [[sms]] in"
            " config.toml, and run `sudo vitalgate alert test` on the kit."
        )
    if not _trusts_a_policy_key(files["config.toml"]):
        steps.append("config.toml has no `keys` under [policy]: the gateway will refuse every policy.")
    if "sensors" not in tables:
        steps.append("Add each sensor at the home with `sudo vitalgate pair`.")
    return Kit(files, [*steps, *sensors.to_pair(tables, sensors_before)])


def _trusts_a_policy_key(config: str) -> bool:
    match tomllib.loads(config):
        case {"policy": {"keys": [_, *_]}}:
            return True
    return False


def may_have_files(patient: AnyRow, user: User) -> bool:
    """With the files of a gateway that is in use, anyone could pose as that home. That takes an admin."""
    in_use = patient.last_contact is not None or own_summary(patient) is not None
    return bool(patient.gateway) and (user.role == "admin" or not in_use)


def offer(sql: Connection, patient: str, user: User, now: float, *, websockets: bool) -> None:
    """Lets this user, and nobody else, download them for a while."""
    row = patient_row(sql, patient)
    if may_have_files(row, user):
        terms = {"login": user.login, "until": now + OFFERED_FOR, "websockets": websockets}
        upsert(sql, kits, {"gateway": row.gateway, "patient": patient} | terms)


def offered(sql: Connection, patient: AnyRow, user: User, now: float) -> AnyRow | None:
    k = kits.c
    theirs = (k.gateway == patient.gateway, k.patient == patient.id, k.login == user.login, k.until > now)
    return sql.execute(select(kits).where(*theirs)).first() if may_have_files(patient, user) else None


def check_can_issue(settings: Settings, *, websockets: bool) -> None:
    """Before anyone's gateway is stopped for one that could get no files."""
    shared_tables(settings)
    folders.authority_of(settings)
    if websockets and not settings.homes.websockets_url:
        raise VitalgateError(folders.NO_WEBSOCKETS)
