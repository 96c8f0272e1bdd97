import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from gateway import logs
from gateway.bluetooth import bearer, timeouts
from gateway.bluetooth.bluez import FAULTS, Bluez, explain, open_bluez
from gateway.bluetooth.nearby import Nearby, as_it_is_now, look
from gateway.bluetooth.pairing import bond
from gateway.bluetooth.radio import Radio
from gateway.bluetooth.receiver import part_of
from gateway.bluetooth.settings import SensorSettings, device_address
from gateway.cli.adding import add, free_name
from gateway.cli.common import config_option
from gateway.cli.pair_button import pair_button
from gateway.cli.scan import WAKE_IT, row
from gateway.daemon.config import Config, load_config
from gateway.daemon.system_clock import is_synchronised
from gateway.devices.feed import USER_FLAG
from gateway.devices.table import DEVICES
from gateway.domain.errors import VitalgateError
from gateway.domain.events import Event, Health, Notice
from gateway.domain.model import validated
from gateway.domain.reading import Reading
from gateway.domain.records import SensorRecord
from gateway.domain.sensors import BUTTONS
from gateway.domain.times import roughly
from gateway.domain.vitals import describe_all
from gateway.sensor_rows import alike

_SECONDS_TO_LOOK = 8.0
_ERRORS_ONLY = 40
_ADDRESS_WILL_CHANGE = (
    "Warning: this is a private address. When the device changes it, within minutes as a rule, the gateway "
    "will lose it. Pair again, with a bond."
)
_ADDRESS_HAS_CHANGED = "Without its bond it may show another address: run `vitalgate pair` with none."


@click.command()
@click.argument("address", required=False)
@config_option
@click.option("--name", help="What to call the sensor. Give an existing name to replace that sensor.")
@click.option(
    "--device", type=click.Choice([*DEVICES, *BUTTONS]), help="What it is, if that is not recognised."
)
@click.option("--input", help="In place of ADDRESS, a wired or USB button: its path in /dev/input/by-id.")
@click.option("--user", type=click.IntRange(0, 254), help="The patient's number on a shared cuff or scale.")
@click.option("--pin", type=click.IntRange(0, 9999), help="The consent code of a scale that wants one.")
@click.option("--bond/--no-bond", "bonds", default=True, help="Bonding encrypts the link. [default: bond]")
@click.option("--afresh", is_flag=True, help="First drop the old bond and what is cached about the device.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600),
    default=120.0,
    show_default=True,
    help="How long to wait for the device, and then for a first reading.",
)
def command(
    address: str | None, config_path: Path, bonds: bool, afresh: bool, seconds: float, **given: Any
) -> None:
    """Bond with a device, show a first reading, and add it to the configuration.

    Put the device in pairing mode first. Without ADDRESS, it lists what is nearby and asks.
    A button needs no bond, and is only pressed.
    """
    config = load_config(config_path)
    try:
        wanted = device_address(address) if address else None
    except ValueError as error:
        raise VitalgateError(str(error)) from None
    logs.configure(_ERRORS_ONLY)
    options = {key: value for key, value in given.items() if value is not None}
    paired = None
    if "input" not in options:
        wanted = wanted or asyncio.run(_choose(config))
        if options.get("device") not in BUTTONS and all(each.address != wanted for each in config.buttons):
            paired = asyncio.run(_pair(config, wanted, options, bonds, afresh, seconds))
    sensor = _with_its_user(*paired) if paired else pair_button(config, wanted, options, seconds)
    add(sensor, config_path)
    click.echo(
        f'"{sensor.name}" is in {config_path}. To monitor it: sudo systemctl reload-or-restart vitalgate'
    )


def _with_its_user(sensor: SensorSettings, first: Reading | None) -> SensorSettings:
    users = [
        flag.removeprefix(USER_FLAG) for flag in (first.flags if first else ()) if flag.startswith(USER_FLAG)
    ]
    if users and click.confirm(
        f"The device sent that as user {users[0]}. Is that the patient?", default=True
    ):
        sensor = sensor.model_copy(update={"user": int(users[0])})
    elif users:
        click.echo("Every user's readings will count as the patient's until you pair again with --user.")
    return sensor


async def _pair(
    config: Config, address: str, options: dict[str, Any], bonds: bool, afresh: bool, seconds: float
) -> tuple[SensorSettings, Reading | None] | None:
    """None if it turns out to be a button."""
    async with open_bluez(config.bluetooth.adapter) as bluez:
        nearby = await _find(bluez, address, seconds)
        if nearby.kind in BUTTONS and "device" not in options:
            return None
        sensor = _sensor(config, nearby, options)
        if afresh:
            with suppress(*FAULTS):
                await bluez.forget(nearby.path)
            nearby = await _find(bluez, nearby.address, seconds, f"{WAKE_IT} {_ADDRESS_HAS_CHANGED}")
        bonded = nearby.bonded or (bonds and await _bond(bluez, nearby, DEVICES[sensor.device].bonds))
        if (now := await as_it_is_now(bluez, nearby)).address != nearby.address:
            click.echo(f"Its lasting address is {now.address}.")
            sensor = _sensor(config, nearby._replace(address=now.address), options)
        if now.has_private_address:
            click.echo(_ADDRESS_WILL_CHANGE)
        click.echo("Waiting for a reading: measure the patient now. It is shown here only, not monitored.")
        first = await _first_reading(config, sensor, seconds)
    if not first and not bonded:
        raise VitalgateError(f"the device neither bonded nor gave a reading, so it was not added. {WAKE_IT}")
    if not first:
        click.echo("No fresh reading came. Check `vitalgate status` after the next measurement.")
    return sensor, first


async def _ask(question: str) -> str:
    """BlueZ must be answered meanwhile, and a question left open must not keep the program from ending."""
    answer: Future[str] = Future()
    answer.set_running_or_notify_cancel()

    def prompt() -> None:
        try:
            answer.set_result(input(f"{question}: "))
        except EOFError:
            answer.set_result("")

    threading.Thread(target=prompt, daemon=True).start()
    return await asyncio.wrap_future(answer)


async def _choose(config: Config) -> str:
    click.echo("Looking for devices...")
    async with open_bluez(config.bluetooth.adapter) as bluez:
        found = [each for each in await look(bluez, _SECONDS_TO_LOOK) if each.kind]
    if not found:
        raise VitalgateError(f"no known kind of device is nearby. {WAKE_IT} `vitalgate scan` lists them all")
    for number, each in enumerate(found, 1):
        click.echo(f"{number:2}  {row(each)}")
    return found[click.prompt("Which is the patient's", type=click.IntRange(1, len(found))) - 1].address


async def _find(bluez: Bluez, address: str, seconds: float, advice: str = WAKE_IT) -> Nearby:
    click.echo(f"Looking for {address}...")
    for each in await look(bluez, seconds, address):
        if each.address == address:
            return each
    raise VitalgateError(f"{address} was not seen in {seconds:g} s. {advice}")


def _sensor(config: Config, nearby: Nearby, options: dict[str, Any]) -> SensorSettings:
    """What is known of it already, under what the options say."""
    here = [each for each in config.sensors_of(SensorSettings) if each.address == nearby.address]
    known = next((each for each in here if alike(options.get("device", each.device), each.device)), None)
    if known:
        fields = known.model_dump(include={"name", "device", "user", "pin"})
    elif kind := options.get("device") or (nearby.device and nearby.device.name):
        fields = {"name": free_name(config, kind), "device": kind}
    else:
        raise VitalgateError("the device is not recognised; say what it is with --device")
    return validated(SensorSettings, fields | options | {"address": nearby.address}, "the sensor")


async def _bond(bluez: Bluez, nearby: Nearby, needed: bool) -> bool:
    await bearer.prefer_low_energy(bluez, nearby.path, nearby.properties)
    try:
        await bond(bluez, nearby.path, _ask)
    except FAULTS as error:
        if needed:
            raise VitalgateError(f"bonding failed: {explain(error)}. {WAKE_IT} Then try again") from None
        click.echo(f"It did not bond: {explain(error)}. Many sensors do not; trying without.")
        return False
    click.echo("Bonded.")
    return True


async def _first_reading(config: Config, sensor: SensorSettings, seconds: float) -> Reading | None:
    fresh: list[Reading] = []
    arrived, judged = asyncio.Event(), asyncio.Event()
    problems: list[str] = []

    def show(event: Event) -> None:
        if isinstance(event, Reading) and event.values and not (fresh and event.interval):
            click.echo(f"  {describe_all(event.values)}{f' ({roughly(event.age)} ago)' if event.old else ''}")
            if not event.old:
                fresh.append(event)
                arrived.set()
        elif isinstance(event, Notice) and isinstance(event.record, SensorRecord):
            click.echo(f"  {event.record.change.replace('_', ' ')}: {event.record.detail}")
        elif isinstance(event, Health) and event.part == part_of(sensor.name):
            problems[:] = [event.problem] if event.problem else []
            judged.set()
            if event.problem == bearer.CLASSIC:
                arrived.set()

    async with asyncio.TaskGroup() as group:
        radio = group.create_task(Radio([sensor], config.bluetooth, config.zone, show, is_synchronised).run())
        with suppress(TimeoutError):
            await asyncio.wait_for(arrived.wait(), seconds)
            # Let a cuff finish sending its memory, and have its clock set.
            await asyncio.sleep(timeouts.BURST if fresh and not fresh[0].interval else 0)
            # A strap's heart rate does not show that its ECG works.
            await asyncio.wait_for(judged.wait(), seconds)
        radio.cancel()
    if problems and not fresh:
        raise VitalgateError(f"the device was not added, as {problems[0]}")
    if problems:
        click.echo(f"Warning: {problems[0]}.")
    return min(reversed(fresh), key=lambda reading: reading.age, default=None)
