"""The jobs that amend the configuration, each with what it must prove. Each returns what to report."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from math import inf

from gateway.bluetooth.settings import device_address
from gateway.daemon.hub import Hub
from gateway.daemon.support import folder, programs
from gateway.daemon.support.amendments import CERTIFICATE, Tables
from gateway.daemon.support.keys import Keys
from gateway.daemon.support.trial import Trial
from gateway.devices.table import DEVICES
from gateway.domain.errors import VitalgateError
from gateway.domain.times import roughly
from gateway.sensor_rows import OF_THE_DEVICE, AnySensor, alike
from gateway.sms.courier import Courier
from gateway.sms.provider import ProviderSettings
from gateway.wire.support import Pairing, ProviderChange, Renewal, Secrets, SensorChange

# No order can name a file, so a provider that stays at its address keeps these from config.toml.
_KEPT_OF_A_PROVIDER = ("ca_file", "callbacks")
# The view gives a sensor's silence in whole seconds.
_ROUNDING = 1.5


async def change_sensor(trial: Trial, job: SensorChange, secrets: Secrets) -> str:
    present, given = trial.present("sensors", job.name) or {}, job.settings | secrets.sensor
    if not present and "device" not in given:
        names = _names(trial.config.sensors)
        raise VitalgateError(f"there is no sensor called {job.name}; the sensors are: {names}")
    if absent := set(job.unset) - present.keys():
        raise VitalgateError(f"{job.name} has no `{min(absent)}` to unset; it has {', '.join(present)}")
    table = {key: value for key, value in present.items() if key not in job.unset} | given
    if "address" in present and _heard_by(table) != _heard_by(present):
        raise VitalgateError(
            f"a slip in the address, device or key would silence {job.name};"
            " change those with `support pair`, which proves them"
        )
    _refuse_another_job(job.name, present, table)
    config = await trial.propose("sensors", job.name, None if job.remove else table | {"name": job.name})
    await trial.run()
    if job.remove:
        return f"the sensor {job.name} is removed, and the sensors are now: {_names(config.sensors)}"
    return f"the sensor {job.name} is {'changed' if present else 'added'}"


def _names(rows: Iterable[AnySensor | ProviderSettings]) -> str:
    return ", ".join(each.name for each in rows) or "none"


def _heard_by(table: Tables) -> tuple[object, ...]:
    return _address(table), table.get("device"), table.get("key")


def _address(table: Tables) -> str | None:
    with suppress(ValueError):
        return device_address(str(table.get("address")))
    return None


def _refuse_another_job(name: str, present: Tables, table: Tables) -> None:
    """Or its vital would no longer be expected, and nobody would miss it."""
    old, new = present.get("device"), str(table.get("device"))
    if old and old != new and not (old in DEVICES and alike(old, new)):
        raise VitalgateError(
            f"the {new} cannot do the job of {name}, the {old}; check the device, or give it its own name"
        )


async def pair(trial: Trial, job: Pairing, secrets: Secrets) -> str:
    """The daemon's own radio takes the first reading, so that it is judged like any other."""
    present = trial.present("sensors", job.name) or {}
    kept = _passed_on(present, job.address)
    if present.get("user") is not None and "user" not in kept | job.settings:
        raise VitalgateError(
            f"the patient is user {present['user']} on the old {job.name}, so others may use it too; add the"
            " patient's number on the new one, like user=1, or user=null if every reading is theirs"
        )
    try:
        found = await programs.bond(job, trial.config.bluetooth.adapter, secrets.passkey)
    except VitalgateError as error:
        if job.afresh:
            raise VitalgateError(f"{error}. Its old bond may be gone: pair it until that works") from None
        raise
    if not found["device"]:
        raise VitalgateError("the device is not recognised; say what it is with device=KIND")
    table = kept | job.settings | secrets.sensor | {"address": found["address"], "device": found["device"]}
    _refuse_another_job(job.name, present, table)
    await trial.propose("sensors", job.name, table | {"name": job.name})
    await trial.run(None if found["bonded"] else partial(_hear_from, trial.hub, job))
    sign = "has bonded" if found["bonded"] else "was heard"
    return f"the sensor {job.name} is now the {found['device']} at {found['address']}, which {sign}"


def _passed_on(present: Tables, address: str) -> Tables:
    """Another device takes over the name and the schedule, but not the user's number or the key."""
    dropped = () if address == _address(present) else OF_THE_DEVICE
    return {key: value for key, value in present.items() if key not in dropped}


async def _hear_from(hub: Hub, job: Pairing) -> None:
    def last_heard() -> float:
        sensor = hub.view().sensors.get(job.name)
        return hub.elapsed() - sensor.silent_seconds if sensor and sensor.silent_seconds is not None else -inf

    # Until now, the name was the old device's.
    before = last_heard()
    with suppress(TimeoutError):
        async with asyncio.timeout(job.seconds):
            while last_heard() <= before + _ROUNDING:
                await asyncio.sleep(0.5)
            return
    raise VitalgateError(f"the device neither bonded nor was heard from in {roughly(job.seconds)}")


async def change_provider(trial: Trial, job: ProviderChange, secrets: Secrets) -> str:
    """A self-check may only connect, so it takes a real text. The old providers serve until that has left."""
    present, table = trial.present("sms", job.name), None
    if not secrets.test_phone:
        raise VitalgateError("it names no phone for the test text")
    if job.remove and not present:
        names = _names(trial.config.sms)
        raise VitalgateError(f"there is no SMS provider called {job.name}; the providers are: {names}")
    if not job.remove:
        table = secrets.provider | {"name": job.name}
        if present and all(present.get(key) == table.get(key) for key in ("provider", "url")):
            table = {key: present[key] for key in _KEPT_OF_A_PROVIDER if key in present} | table
    config = await trial.propose("sms", job.name, table, job.first)
    if any(each.takes_replies for each in trial.config.sms) > any(each.takes_replies for each in config.sms):
        raise VitalgateError(
            "no provider would take replies, so answers and calls for help by text would be lost;"
            " keep this one, and add the new one under another name with --first"
        )
    tried = [each for each in config.sms if job.remove or each.name == job.name]
    courier = Courier(tried, lambda event: None, lambda: trial.hub.clock.trusted)
    text = f"vitalgate: a test of the SMS settings of {config.gateway.id}. Nothing is wrong."
    results = await courier.try_each(secrets.test_phone, text)
    said = "; ".join(f"the test text by {each.name}: {each.outcome}, {each.detail}" for each in results)
    if not any(each.outcome in ("delivered", "accepted") for each in results):
        raise VitalgateError(f"{said}. The providers are as they were")
    await trial.run()
    change = "removed" if job.remove else "replaced" if present else "added"
    return f"{job.name} is {change}, and the providers are tried in this order: {_names(config.sms)}; {said}"


async def renew(trial: Trial, job: Renewal, keys: Keys, order: str) -> str:
    """One file holds the certificate and its key, so that the two can never be out of step."""
    path = trial.config.gateway.state_dir / CERTIFICATE / f"{order}.pem"
    await asyncio.to_thread(folder.write, path, job.certificate + keys.next_private_key)
    await trial.propose("mqtt", CERTIFICATE, dict.fromkeys(("cert_file", "key_file"), str(path)))
    await trial.run()
    return "the new certificate is in use"
