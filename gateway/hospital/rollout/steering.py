"""Starts, steers, resumes and withdraws the rollout. Each of these is audited."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from gateway.domain.errors import VitalgateError
from gateway.hospital.admin.actor import Actor
from gateway.hospital.care import orders
from gateway.hospital.db import documents
from gateway.hospital.rollout.rollout import BAD, Home, Rollout, Standing, advance
from gateway.hospital.rollout.standings import last_orders, standings, takers
from gateway.wire.messages import ReleaseOrder
from gateway.wire.releases import File

_DOCUMENT = "rollout"
_THE_SERVER = Actor("the server", "(the server)", "local")


def load(sql: Connection) -> tuple[int, Rollout | None]:
    revision, body = documents.load(sql, _DOCUMENT)
    return revision, Rollout.model_validate_json(body) if body else None


def _save(sql: Connection, revision: int, rollout: Rollout) -> None:
    documents.save(sql, _DOCUMENT, revision, rollout.model_dump_json())


def start(sql: Connection, rollout: Rollout, by: Actor) -> list[Home]:
    revision, last = load(sql)
    if last and last.state == "running":
        what_next = "nothing more is needed" if last.index == rollout.index else "withdraw it first"
        raise VitalgateError(f"release {last.version} is being rolled out already; {what_next}")
    homes = standings(sql, rollout, rollout.began)
    _check_who_takes_it(rollout, homes)
    _save(sql, revision, rollout)
    _order(sql, [name for name, order in last_orders(sql).items() if order.index], None, rollout.began)
    detail = f"{rollout.version} ({rollout.index.digest[:16]}), in stages of {', '.join(rollout.stages)}"
    by.did(sql, "began a rollout", detail=detail)
    return homes


def _check_who_takes_it(rollout: Rollout, homes: Sequence[Home]) -> None:
    by_name = {home.gateway: home for home in homes}
    for name in rollout.first:
        if not (home := by_name.get(name)):
            raise VitalgateError(f"no patient has {name}, or it is revoked; see `vitalgate hospital fleet`")
        if home.standing == Standing.LEFT_ALONE:
            raise VitalgateError(f"{name} cannot take it: {home.detail}")
        if home.standing == Standing.HAS_IT:
            raise VitalgateError(f"{name} has {rollout.version} or later already")
        if not home.is_online:
            raise VitalgateError(f"{name} is offline; wait for it, or begin with another")
    found = {home.standing for home in homes}
    if not homes:
        raise VitalgateError("no gateway is in use; see `vitalgate hospital fleet`")
    if found == {Standing.LEFT_ALONE}:
        raise VitalgateError(f"no gateway can take a release; {homes[0].gateway}: {homes[0].detail}")
    if found <= {Standing.LEFT_ALONE, Standing.HAS_IT}:
        raise VitalgateError(
            f"no gateway that can take a release is older than {rollout.version};"
            " raise `version` in pyproject.toml, and make it again"
        )


def review(sql: Connection, now: float) -> tuple[int, Rollout, list[Home]] | None:
    """The slow part of steering, which holds up no writer."""
    revision, rollout = load(sql)
    return (
        (revision, rollout, standings(sql, rollout, now)) if rollout and rollout.state == "running" else None
    )


def steer(sql: Connection, revision: int, was: Rollout, homes: Sequence[Home], now: float) -> None:
    """Raises `Conflict` if a command or another server has acted since the review."""
    rollout, offers = advance(was, homes, now)
    if rollout == was and not offers:
        return
    _save(sql, revision, rollout)
    _order(sql, offers, rollout.index, now)
    if offers:
        _THE_SERVER.did(sql, "offered a release", detail=f"{rollout.version} to {', '.join(offers)}")
    if rollout.state == "stopped":
        # Those on trial go back. The orders to the others stay, as the sign that their outcome counts.
        settled = (Standing.HAS_IT, Standing.FAILED)
        _order(sql, [h.gateway for h in homes if h.is_offered and h.standing not in settled], None, now)
        _THE_SERVER.did(sql, "stopped a rollout", detail=f"{rollout.version}: {rollout.reason}")
    elif rollout.state == "done":
        _THE_SERVER.did(sql, "finished a rollout", detail=rollout.version)


def resume(sql: Connection, by: Actor, now: float) -> Rollout:
    revision, rollout = load(sql)
    if not rollout or rollout.state != "stopped":
        raise VitalgateError("no rollout is stopped")
    if now >= rollout.expires:
        raise VitalgateError("the release has expired; sign it again, and start afresh")
    excused = tuple(home.gateway for home in standings(sql, rollout, now) if home.standing in BAD)
    _save(sql, revision, rollout.model_copy(update={"state": "running", "reason": "", "excused": excused}))
    by.did(sql, "resumed a rollout", detail=f"{rollout.version}, without {', '.join(excused) or 'none'}")
    return rollout


def withdraw(sql: Connection, by: Actor, now: float) -> Rollout:
    revision, rollout = load(sql)
    if not rollout or rollout.state == "withdrawn":
        raise VitalgateError("there is no rollout to withdraw")
    _save(sql, revision, rollout.model_copy(update={"state": "withdrawn", "reason": ""}))
    _order(sql, [name for name, order in last_orders(sql).items() if order.index], None, now)
    by.did(sql, "withdrew a release", detail=rollout.version)
    return rollout


def after_a_restore(sql: Connection, by: Actor, now: float) -> list[str]:
    """The backup cannot know that its rollout was withdrawn since, nor who has been offered a release."""
    _order(sql, takers(sql), None, now)
    rollout = load(sql)[1]
    if not rollout or rollout.state not in ("running", "stopped"):
        return []
    withdraw(sql, by, now)
    return [
        f"The rollout of {rollout.version} is withdrawn. If it is still wanted, `release start` it again."
    ]


def _order(sql: Connection, gateways: Iterable[str], index: File | None, now: float) -> None:
    """The serial follows the time, so that it still rises after the database is restored from a backup."""
    last = last_orders(sql)
    for gateway in gateways:
        serial = max(int(now * 1000), last[gateway].serial + 1 if gateway in last else 1)
        orders.place(sql, ReleaseOrder(gateway=gateway, serial=serial, index=index), ReleaseOrder.channel)
