"""A command for each job."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from gateway.bluetooth.settings import device_address
from gateway.cli.common import json_option
from gateway.cli.hospital.common import actor, config_option, opened
from gateway.cli.hospital.support.orders import announce, follow
from gateway.domain.errors import VitalgateError
from gateway.domain.model import M, validated
from gateway.domain.times import parse_duration
from gateway.sensor_rows import SECRETS
from gateway.tomlfile import read_toml
from gateway.wire import support as jobs
from gateway.wire.support import Job, Secrets

COMMANDS: list[click.Command] = []


class Wanted(NamedTuple):
    # None for a renewal, which the service makes.
    job: Job | None
    secrets: Secrets | None = None


def _job(describe: Callable[..., Wanted]) -> click.Command:
    """Makes a command that gives the order, and waits for its outcome."""

    @wraps(describe)
    def give(gateway: str, within: float, wait: float, config_path: Path, as_json: bool, **own: Any) -> None:
        with opened(config_path) as (settings, database):
            from gateway.hospital.support import ordering

            job, secrets = describe(**own)
            with database.writing() as sql:
                if job:
                    order = ordering.order(sql, settings, actor(), gateway, job, secrets, within)
                else:
                    order = ordering.renew(sql, settings, actor(), gateway, within)
                queue = ordering.still_open(sql, gateway)
            announce(order, queue)
            follow(database, order, wait, as_json)

    command = click.command()(give)
    command.params.insert(0, click.Argument(["gateway"]))
    for option in (_within_option, _wait_option, config_option, json_option):
        option(command)
    COMMANDS.append(command)
    return command


_within_option = click.option(
    "--within",
    type=parse_duration,
    default="1 h",
    metavar="DURATION",
    show_default=True,
    help="How long the order may wait for the gateway. At most 7 d.",
)
_wait_option = click.option(
    "--wait",
    type=click.FloatRange(0),
    default=600,
    show_default=True,
    help="Seconds to wait for the outcome.",
)
_settings_argument = click.argument("settings", nargs=-1, metavar="[KEY=VALUE]...")


def _secret_option(*names: str) -> Callable[[Callable[..., Wanted]], Callable[..., Wanted]]:
    return click.option(
        "--secret", type=click.Choice(sorted(names)), multiple=True, help="Ask for this, unseen."
    )


def _checked(model: type[M], **fields: object) -> M:
    return validated(model, fields, "the order")


def _settings(words: Sequence[str]) -> dict[str, Any]:
    settings = {}
    for word in words:
        key, sign, value = word.partition("=")
        if not sign or key == "name":
            raise VitalgateError("write each setting but the name like user=2 or silent_after='12 h'")
        settings[key] = _address(value) if key == "address" else value
        if key != "address":
            with suppress(ValueError):
                settings[key] = json.loads(value)
    return settings


def _address(written: str) -> str:
    try:
        return device_address(written)
    except ValueError:
        raise VitalgateError("write the address like F0:F1:F2:F3:F4:F5; `support scan` lists them") from None


def _asked_for(names: Sequence[str]) -> Secrets:
    typed = {name: click.prompt(f"The {name}", hide_input=True, err=True).strip() for name in names}
    return _checked(Secrets, passkey=typed.pop("passkey", ""), sensor=typed)


@_job
def doctor() -> Wanted:
    """Run `vitalgate doctor` on GATEWAY."""
    return Wanted(jobs.Doctor())


@_job
@click.option("--lines", type=int, default=100, show_default=True, help="How many.")
@click.option("--skip", type=int, default=0, help="Pass over this many of the newest.")
@click.option("--warnings", "only_warnings", is_flag=True, help="Only warnings and errors.")
def log(**options: object) -> Wanted:
    """Fetch the end of GATEWAY's log."""
    return Wanted(_checked(jobs.Log, **options))


@_job
def restart() -> Wanted:
    """Restart GATEWAY's program."""
    return Wanted(jobs.Restart())


@_job
@click.option("--seconds", type=float, default=20, show_default=True, help="How long to look.")
def scan(seconds: float) -> Wanted:
    """List the sensors that GATEWAY can hear."""
    return Wanted(_checked(jobs.Scan, seconds=seconds))


@_job
@click.argument("name")
@_settings_argument
@click.option("--unset", multiple=True, metavar="KEY", help="Go back to this key's default.")
@_secret_option(*SECRETS)
@click.option("--remove", is_flag=True, help="Stop reading it.")
def sensor(
    name: str, settings: Sequence[str], unset: Sequence[str], secret: Sequence[str], remove: bool
) -> Wanted:
    """Change, add or remove the sensor NAME. The keys are those of [[sensors]]."""
    if remove == bool(settings or unset or secret):
        raise VitalgateError("say what to change, or give --remove alone")
    job = _checked(jobs.SensorChange, name=name, settings=_settings(settings), unset=unset, remove=remove)
    return Wanted(job, _asked_for(secret))


@_job
@click.argument("name")
@click.argument("address")
@_settings_argument
@_secret_option(*SECRETS, "passkey")
@click.option("--afresh", is_flag=True, help="First drop the old bond with this device.")
@click.option(
    "--seconds", type=float, default=120, show_default=True, help="How long to wait for the device."
)
def pair(address: str, settings: Sequence[str], secret: Sequence[str], **options: object) -> Wanted:
    """Bond with the device at ADDRESS, and make it the sensor NAME.

    Have someone at the home put it in pairing mode, and then take a reading.
    """
    job = _checked(jobs.Pairing, address=_address(address), settings=_settings(settings), **options)
    return Wanted(job, _asked_for(secret))


@_job
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("--test-phone", required=True, help="Your own. The home must manage to text it.")
@click.option("--first", is_flag=True, help="Try it before the other providers.")
@click.option("--remove", is_flag=True, help="Stop using it.")
def sms(name: str, file: Path | None, test_phone: str, first: bool, remove: bool) -> Wanted:
    """Replace, add or remove the SMS provider NAME. FILE has its one [[sms]] table."""
    if remove == bool(file):
        raise VitalgateError("give either a file or --remove")
    job = _checked(jobs.ProviderChange, name=name, first=first, remove=remove)
    return Wanted(
        job, _checked(Secrets, provider=_provider(file, name) if file else {}, test_phone=test_phone)
    )


def _provider(file: Path, name: str) -> dict[str, Any]:
    match read_toml(file).get("sms"):
        case [dict(table)] if table and table.get("name", name) == name:
            return table
    raise VitalgateError(f"{file} should have one [[sms]] table, with no other `name` than {name}")


@_job
def renew() -> Wanted:
    """Give GATEWAY a new certificate now. The server does so unasked, a year before one expires."""
    return Wanted(None)
