"""The checks of `vitalgate doctor`. None of them sends a text or disturbs a running gateway."""

import asyncio
import os
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import aiomqtt
from cryptography import x509

from gateway.bluetooth.bluez import Unavailable, open_bluez
from gateway.bluetooth.settings import SensorSettings
from gateway.daemon import checkup_home
from gateway.daemon.authorities import flawed_authorities
from gateway.daemon.checkup_result import Result, Status
from gateway.daemon.checkup_system import check_system
from gateway.daemon.config import Config
from gateway.daemon.control_client import NotRunning, ask
from gateway.daemon.system_clock import is_synchronised
from gateway.daemon.updates import KINDS
from gateway.domain.errors import VitalgateError
from gateway.domain.sensors import SCREEN, button_part
from gateway.domain.signs_of_life import SIGNS_OF_LIFE
from gateway.domain.times import roughly
from gateway.home_broker.settings import MqttSensor
from gateway.sms.route import Route
from gateway.store.read_only import NothingStored, Unusable, damage
from gateway.store.upkeep import LOW_DISK, MEGABYTE
from gateway.tls import REISSUE
from gateway.uplink.session import PATIENCE

_RENEW_WITHIN_DAYS = 30
_MEND_BROKER = "check the network, and the url, credentials and certificates under [mqtt]"
_MEND_RECEIPTS = (
    "ask the hospital whether its server runs and has enrolled this id; check `key` under [hospital]"
)
_MEND_CARD = "the SD card may be failing: copy the state folder to a new one"
_HAVE_THEIR_OWN_CHECK = ("bluetooth", "hospital", "disk-space", "policy", *checkup_home.PARTS)
_READMIT = "if that is not meant, ask the hospital to readmit the patient"
_MEASURE = "take one near the gateway, or pair it again"
_TRY_IT = "run `vitalgate button test`, and press it"


async def check_everything(config: Config) -> list[Result]:
    try:
        status = ask(config.gateway.state_dir, "status")
        daemon = Result("gateway", "ok", f"running; the level is {status['level']}")
        if status["monitoring"] == "ended":
            daemon = Result("gateway", "warning", "discharged: no sensor or button calls anyone", _READMIT)
    except VitalgateError as error:
        finding, _, remedy = str(error).partition("; ")
        status, daemon = None, Result("gateway", "problem", finding, remedy or "run this again")
        # It may be monitoring all the same, and trying the broker in its name would push it off.
        if not isinstance(error, NotRunning):
            return [daemon]
    bluetooth, broker, *others = await asyncio.gather(
        _bluetooth(config, status),
        _broker(config, status),
        *([checkup_home.home_broker(config, config.home_mqtt, status)] if config.home_mqtt else ()),
        *(_provider(Route(settings, is_synchronised)) for settings in config.sms),
    )
    return [
        daemon,
        bluetooth,
        *_sensors(config, status),
        broker,
        *_certificates(config),
        *_authorities(config),
        *others,
        *([await checkup_home.speaker(config, config.voice, status)] if config.voice else ()),
        *(checkup_home.screen(config, config.screen, status) if config.screen else ()),
        *check_system(),
        _clock(status),
        _disk(config.gateway.state_dir),
        _database(config.gateway.state_dir),
        *_policies(config),
        *_other_problems(status),
    ]


async def _bluetooth(config: Config, status: Status) -> Result:
    problem = status and status["problems"].get("bluetooth")
    is_used = config.sensors_of(SensorSettings) or config.pendants
    if config.sensors and not is_used:
        return Result("bluetooth", "ok", "no sensor needs it")
    if not status or not is_used:
        try:
            async with open_bluez(config.bluetooth.adapter):
                pass
        except Unavailable as error:
            problem = str(error)
    if not problem:
        return Result("bluetooth", "ok", "the adapter works")
    finding, _, remedy = problem.partition("; ")
    return Result("bluetooth", "problem", finding, remedy or "see `journalctl -u bluetooth`")


def _sensors(config: Config, status: Status) -> Iterator[Result]:
    if not config.sensors:
        yield Result("sensors", "warning", "none is configured", "add one with `vitalgate pair`")
    if not status:
        return
    faults = {cause: why for alert in status["alerts"] for cause, why in alert["causes"].items()}
    for name, sensor in status["sensors"].items():
        if name == SCREEN:
            continue
        noun, never, last, _ = SIGNS_OF_LIFE[sensor["button"]]
        part, silence = f"{noun} {name}", sensor["silent_seconds"]
        unreadable = status["problems"].get(button_part(name))
        if fault := unreadable or faults.get(f"silent:{name}") or faults.get(f"battery:{name}"):
            yield Result(part, "problem", *fault.split("; ", 1))
        elif silence is None and name in (each.name for each in config.sensors_of(MqttSensor)):
            yield Result(part, "warning", never, "check its `topic`; a retained message does not count")
        elif silence is None:
            yield Result(part, "warning", never, _TRY_IT if sensor["button"] else _MEASURE)
        else:
            yield Result(part, "ok", f"{last} {roughly(silence)} ago")
    if seconds := status["button_test_seconds"]:
        yield Result("buttons", "warning", "a test is on, so one press texts nobody", f"wait {seconds} s")


async def _broker(config: Config, status: Status) -> Result:
    # A second connection with the same credentials could push the gateway's own off the broker.
    if status:
        problem = status["problems"].get("hospital")
        waiting = f"{status['backlog']} records are outstanding"
        if problem:
            remedy = _MEND_RECEIPTS if "receipt" in problem else _MEND_BROKER
            return Result("broker", "problem", f"{problem}; {waiting}", remedy)
        return Result("broker", "ok", f"connected; {waiting}")
    try:
        async with config.mqtt.client(config.gateway.id, timeout=PATIENCE):
            return Result("broker", "ok", "it accepts this gateway")
    except aiomqtt.MqttError as error:
        return Result("broker", "problem", str(error), _MEND_BROKER)


def _certificates(config: Config) -> Iterator[Result]:
    brokers = [each for each in (config.mqtt, config.home_mqtt) if each]
    tablet = config.screen.tablet if config.screen else None
    chains = [each.cert_file for each in (*brokers, tablet) if each]
    for path in dict.fromkeys(filter(None, (*chains, *(each.ca_file for each in brokers)))):
        certificates = x509.load_pem_x509_certificates(path.read_bytes())
        # A bundle of authorities works while any of them does; a chain, only while all do.
        expiry = (min if path in chains else max)(c.not_valid_after_utc for c in certificates)
        days, part = (expiry - datetime.now(UTC)).days, f"certificate {path.name}"
        issuer = "the hospital" if path in (config.mqtt.cert_file, config.mqtt.ca_file) else "its issuer"
        remedy = f"ask {issuer} for a new one, replace the file, and run `systemctl reload vitalgate`"
        if days < 0:
            yield Result(part, "problem", f"it expired on {expiry:%Y-%m-%d}", remedy)
        elif days < _RENEW_WITHIN_DAYS:
            yield Result(part, "warning", f"it expires on {expiry:%Y-%m-%d}", remedy)
        else:
            yield Result(part, "ok", f"valid until {expiry:%Y-%m-%d}")


def _authorities(config: Config) -> Iterator[Result]:
    for path, words, refused in flawed_authorities(config):
        yield Result(f"authority {path.name}", "problem" if refused else "warning", words, REISSUE)


async def _provider(route: Route) -> Result:
    problem, part = await route.problem(), f"sms {route.name}"
    reaches_phones = route.reaches_phones
    await route.close()
    if problem:
        return Result(part, "problem", problem, "check its [[sms]] table, then run `vitalgate alert test`")
    if not reaches_phones:
        return Result(part, "warning", "it only prints texts", "add an [[sms]] table for a real provider")
    return Result(part, "ok", "it passes its self-check")


def _clock(status: Status) -> Result:
    if is_synchronised() or (status and status["clock_trusted"]):
        return Result("clock", "ok", "synchronised")
    return Result("clock", "warning", "not synchronised", "run `timedatectl set-ntp true`, and allow NTP out")


def _disk(folder: Path) -> Result:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if os.statvfs(existing).f_flag & os.ST_RDONLY:
        return Result("disk", "problem", "it has turned read-only", _MEND_CARD)
    free = shutil.disk_usage(existing).free
    if free < LOW_DISK:
        remedy = "free some space, or lower `max_megabytes` under [store]"
        return Result("disk", "problem", f"only {free // MEGABYTE} MB are free", remedy)
    return Result("disk", "ok", f"{free // MEGABYTE} MB are free")


def _database(folder: Path) -> Result:
    try:
        found = damage(folder)
    except NothingStored:
        return Result("database", "ok", "nothing is stored yet")
    except Unusable:
        return Result("database", "problem", "it is damaged: the file is corrupt", _MEND_CARD)
    except VitalgateError as error:
        return Result("database", "problem", str(error), _MEND_CARD)
    parts = {
        f"{found.records} of its records": found.records,
        "the note of what was delivered": found.runs,
        "the monitor's saved state": found.snapshot,
    }
    if damaged := [part for part, is_damaged in parts.items() if is_damaged]:
        return Result("database", "problem", f"it is damaged: {', '.join(damaged)}", _MEND_CARD)
    if found.set_aside:
        return Result("database", "warning", f"damaged records were set aside: {found.set_aside}", _MEND_CARD)
    if aside := sorted(folder.glob("*.corrupt-*")):
        return Result("database", "warning", f"a corrupt one was set aside as {aside[0].name}", _MEND_CARD)
    return Result("database", "ok", "intact")


def _policies(config: Config) -> Iterator[Result]:
    installer = config.policy.installer(config.gateway.state_dir, config.gateway.id)
    for name in KINDS:
        try:
            yield Result(f"policy {name}", "ok", f"version {installer.in_force(name).version}")
        except (VitalgateError, OSError) as error:
            remedy = "install it again with `vitalgate policy install`, or use `vitalgate policy rollback`"
            yield Result(f"policy {name}", "problem", str(error), remedy)


def _other_problems(status: Status) -> Iterator[Result]:
    """What only the running gateway knows."""
    for part, problem in status["problems"].items() if status else ():
        if part not in _HAVE_THEIR_OWN_CHECK and not part.startswith(button_part("")):
            finding, _, remedy = problem.partition("; ")
            yield Result(part, "problem", finding, remedy or "see `journalctl -u vitalgate`")
