import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gateway.cli.common import json_option, print_json
from gateway.cli.hospital.common import FILE, acl_option, actor, config_option, opened, printable
from gateway.domain.errors import VitalgateError
from gateway.domain.times import parse_duration, roughly

if TYPE_CHECKING:
    from gateway.hospital.rollout.rollout import Home, Rollout
    from gateway.hospital.settings import Settings

_STOPPED = 3
_MAY_FETCH = "pattern write vitalgate/v1/%u/fetch"


@click.group()
def command() -> None:
    """Roll a signed release of the software out to the gateways, in stages."""


@command.command()
@click.argument("file", type=FILE)
@click.option(
    "--stages", default="1,5%,25%,100%", show_default=True, help="How many each stage reaches in all."
)
@click.option("--first", multiple=True, metavar="GATEWAY", help="Begin with this gateway.")
@click.option(
    "--soak",
    type=parse_duration,
    default="6h",
    show_default=True,
    metavar="TIME",
    help="The wait after each stage.",
)
@click.option(
    "--tolerate",
    type=click.FloatRange(0, 50),
    default=2,
    show_default=True,
    metavar="PERCENT",
    help="How many may fail or go silent before it stops, rounded down.",
)
@acl_option
@config_option
def start(
    file: Path,
    stages: str,
    first: tuple[str, ...],
    soak: float,
    tolerate: float,
    acl_file: Path | None,
    config_path: Path,
) -> None:
    """Begin to roll out FILE, which `vitalgate release make` wrote. The server does the rest."""
    with opened(config_path) as (settings, database):
        from gateway.cli.policy.files import explained
        from gateway.hospital.rollout import steering
        from gateway.hospital.rollout.rollout import Rollout, Standing, parse_stages
        from gateway.hospital.rollout.shelf import Shelf

        shelf, sizes = Shelf(settings.hospital.state_dir), parse_stages(stages)
        with explained(f"cannot roll out {file}"), shelf.changing():
            release = shelf.add(file)
            rollout = Rollout(
                version=release.contents.version,
                index=release.index,
                expires=release.expires,
                began=time.time(),
                stages=sizes,
                soak=soak,
                tolerance=tolerate,
                first=first,
            )
            with database.writing() as sql:
                homes = steering.start(sql, rollout, actor())
            shelf.keep_only(release.digests)
        _let_homes_fetch(settings, acl_file)
    click.echo(f"Release {rollout.version} is being rolled out; see `vitalgate hospital release status`.")
    _list([home for home in homes if home.standing == Standing.LEFT_ALONE])


def _let_homes_fetch(settings: "Settings", acl_file: Path | None) -> None:
    """A broker that was set up before there were releases lacks the rule."""
    from gateway.hospital.admin import acl

    try:
        path, rules = acl.read(settings.homes, acl_file)
        if _MAY_FETCH not in rules.splitlines():
            acl.write(path, f"{_MAY_FETCH}\n{rules}")
            if not acl.reload_broker(path):
                click.echo(
                    f"A rule was added to {path}. Reload the broker, or no home can fetch the release."
                )
    except VitalgateError as error:
        click.echo(f"See that the broker has the rule `{_MAY_FETCH}`. It was not checked: {error}.")


@command.command()
@config_option
@json_option
def status(config_path: Path, as_json: bool) -> None:
    """Show how far the rollout has come. Exits with 3 if it has stopped."""
    with opened(config_path) as (_, database), database.reading() as sql:
        from gateway.hospital.rollout import steering
        from gateway.hospital.rollout.rollout import Standing
        from gateway.hospital.rollout.standings import standings

        if not (rollout := steering.load(sql)[1]):
            raise VitalgateError("no release has been rolled out; see `vitalgate hospital release start`")
        homes = standings(sql, rollout, time.time())
    if as_json:
        print_json({"type": "rollout"} | rollout.model_dump())
        for home in homes:
            print_json({"type": "gateway"} | home._asdict())
    else:
        count = Counter(home.standing for home in homes)
        click.echo(printable(f"Release {rollout.version}: {_state(rollout)}."))
        click.echo(", ".join(f"{each}: {count[each]}" for each in Standing if count[each]))
        _list([h for h in homes if h.detail or h.standing not in (Standing.HAS_IT, Standing.NOT_OFFERED)])
        click.echo(_what_next(rollout, homes), nl=False)
    if rollout.state == "stopped":
        sys.exit(_STOPPED)


def _state(rollout: "Rollout") -> str:
    if rollout.state != "running":
        return rollout.state + (rollout.reason and f", as {rollout.reason}")
    stage = f"stage {rollout.stage + 1} of {len(rollout.stages)} ({rollout.stages[rollout.stage]})"
    if rollout.soaking_since is None:
        return stage
    return f"{stage}, which ends in {roughly(max(rollout.soaking_since + rollout.soak - time.time(), 0))}"


def _what_next(rollout: "Rollout", homes: list["Home"]) -> str:
    from gateway.hospital.rollout.rollout import Standing

    if rollout.state == "stopped" and time.time() >= rollout.expires:
        return "To go on, `vitalgate release make` it again, and `release start` the new file.\n"
    if rollout.state == "stopped":
        return "`release resume` goes on without those that failed, and `release withdraw` ends it.\n"
    held = (Standing.WAITING, Standing.OFFLINE)
    late = [
        h.gateway for h in homes if h.standing in held or (h.gateway in rollout.first and not h.is_online)
    ]
    if rollout.state == "running" and rollout.stage == 0 and rollout.soaking_since is None and late:
        return f"If {late[0]} holds it up, `release withdraw`, and `release start` with another --first.\n"
    return ""


def _list(homes: list["Home"]) -> None:
    for home in homes:
        click.echo(printable(f"{home.gateway:20} {home.standing:12} {home.detail}").rstrip())


@command.command()
@config_option
def resume(config_path: Path) -> None:
    """Go on with a stopped rollout, without the gateways that failed."""
    with opened(config_path) as (_, database), database.writing() as sql:
        from gateway.hospital.rollout import steering

        rollout = steering.resume(sql, actor(), time.time())
    click.echo(f"Release {rollout.version} is being rolled out again.")


@command.command()
@config_option
def withdraw(config_path: Path) -> None:
    """End the rollout. Gateways that have the release on trial go back."""
    with opened(config_path) as (_, database), database.writing() as sql:
        from gateway.hospital.rollout import steering

        rollout = steering.withdraw(sql, actor(), time.time())
    click.echo(f"Release {rollout.version} is withdrawn. Homes that have it on trial go back.")
    click.echo("Those where it has passed its trial keep it until you send a newer one.")
