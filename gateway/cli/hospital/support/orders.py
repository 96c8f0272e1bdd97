"""Showing and cancelling the orders that were given."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gateway.cli.common import json_option, print_json
from gateway.cli.hospital.common import actor, config_option, opened
from gateway.domain.times import rfc3339

if TYPE_CHECKING:
    from gateway.hospital.db.database import Database
    from gateway.hospital.db.tables import AnyRow

# 1 and 2 say that the command itself failed.
_NOT_DONE, _STILL_OPEN = 3, 4
_LOOK_EVERY = 0.25
_SHOWN = ("id", "gateway", "author", "kind", "words", "state", "summary", "vouched", "online")
_UNPROVED = "No reading has proved it yet. Have one taken with each sensor, then order `doctor`."
# What is left to do, by the state, or by the job once it is done.
_NEXT = {
    **dict.fromkeys(("waiting", "sent", "doing"), "For the outcome, run `support show {id}` later."),
    "unanswered": "It may have been carried out. Order `log` to see, before you give it again.",
    "sensor": _UNPROVED,
    "pair": _UNPROVED,
    "sms": "A new or erased kit will not have this change: make it in the homes' template too.",
}


def announce(identifier: str, queue: Sequence["AnyRow"]) -> None:
    """It names the patient and the other orders, so that a wrong id or a colleague's work is noticed."""
    own = next(row for row in queue if row.id == identifier)
    whose = f"the kit of {own.patient}" if own.in_use else f"which is NOT NOW the kit of {own.patient}"
    lines = [f"Gave the order {own.id} to {own.gateway}, {whose}. Interrupting this does not cancel it."]
    lines += [f"It waits behind {row.id}: {row.words}, by {row.author}." for row in queue if row is not own]
    click.echo("\n".join(lines), err=True)


def follow(database: "Database", identifier: str, seconds: float, as_json: bool) -> None:
    """Waits for the outcome while the gateway is online, shows the order, and exits accordingly."""
    from gateway.hospital.support import ordering
    from gateway.hospital.support.progress import OPEN, State

    until = time.monotonic() + seconds
    while time.monotonic() < until:
        with database.reading() as sql:
            row = ordering.one(sql, identifier)
        # One that has taken the order may be reconnecting because of it.
        if row.state not in OPEN or (row.state == State.WAITING and not row.online):
            break
        time.sleep(_LOOK_EVERY)
    with database.writing() as sql:
        row = ordering.read(sql, actor(), identifier)
    if as_json:
        print_json(_fields(row) | {"lines": row.lines or []})
    else:
        click.echo("\n".join([*(row.lines or ()), f"Order {row.id} to {row.gateway} is {_standing(row)}"]))
        if step := _NEXT.get(row.kind if row.state == State.DONE else row.state):
            click.echo(step.format(id=row.id))
    if row.state != State.DONE:
        sys.exit(_STILL_OPEN if row.state in OPEN else _NOT_DONE)


def _fields(row: "AnyRow") -> dict[str, object]:
    fields = {name: getattr(row, name) for name in _SHOWN} | {"online": bool(row.online)}
    return fields | {"made": rfc3339(row.made), "until": rfc3339(row.until)}


def _minute(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(moment))


def _standing(row: "AnyRow") -> str:
    if row.state in ("waiting", "sent"):
        why = "" if row.online else ": the gateway is offline"
        return f"{row.state}{why}. It is given up at {_minute(row.until)}"
    if row.state == "doing":
        return "being carried out"
    is_its_word = row.state not in ("dropped", "unanswered")
    doubt = " (no certificate vouches for this answer)" if is_its_word and not row.vouched else ""
    return f"{row.state}: {row.summary}{doubt}"


@click.command("list")
@click.argument("gateway", required=False)
@click.option("--last", type=click.IntRange(1, 10_000), default=20, show_default=True, help="How many.")
@config_option
@json_option
def list_(gateway: str | None, last: int, config_path: Path, as_json: bool) -> None:
    """List the newest orders, of one gateway or of all."""
    with opened(config_path) as (_, database), database.reading() as sql:
        from gateway.hospital.support import ordering

        rows = ordering.newest(sql, gateway, last)
    for row in rows:
        if as_json:
            print_json(_fields(row))
        else:
            click.echo(f"{row.id}  {_minute(row.made)}  {row.gateway}  {row.words}, by {row.author}")
            click.echo(f"{'':{len(row.id)}}  {_standing(row)}")
    if not rows:
        click.echo("There is none.", err=True)


@click.command()
@click.argument("order")
@config_option
@json_option
def show(order: str, config_path: Path, as_json: bool) -> None:
    """Show how an order stands, and all that came back."""
    with opened(config_path) as (_, database):
        follow(database, order, 0, as_json)


@click.command()
@click.argument("order")
@config_option
def cancel(order: str, config_path: Path) -> None:
    """Stop sending an order that its gateway has not taken."""
    with opened(config_path) as (_, database), database.writing() as sql:
        from gateway.hospital.support import ordering

        ordering.cancel(sql, actor(), order)
        has_left = ordering.one(sql, order).state == "unanswered"
    click.echo("Cancelled, but it had left already and may yet be carried out." if has_left else "Cancelled.")


COMMANDS = (list_, show, cancel)
