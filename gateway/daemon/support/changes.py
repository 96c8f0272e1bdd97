"""The jobs that amend the configuration, each with what it must prove. Each returns what to report."""

import asyncio
from contextlib import suppress
from functools import partial
from math import inf

from gateway.daemon.hub import Hub
from gateway.daemon.support import folder, programs
from gateway.daemon.support.amendments import CERTIFICATE, Tables
from gateway.daemon.support.keys import Keys
from gateway.daemon.support.trial import Trial
from gateway.domain.errors import VitalgateError
from gateway.domain.times import roughly
from gateway.sensor_rows import OF_THE_DEVICE
from gateway.sms.courier import Courier
from gateway.wire.support import Pairing, ProviderChange, Renewal, Secrets, SensorChange

# No order can name a file, so a provider that stays at its address keeps these from config.toml.
_KEPT_OF_A_PROVIDER = ("ca_file", "callbacks")
# The view gives a sensor's silence in whole seconds.
_ROUNDING = 1.5


async def change_sensor(trial: Trial, job: SensorChange, secrets: Secrets) -> str:
    present = trial.present("sensors", job.name)
    if job.remove and not present:
        raise VitalgateError(f"there is no sensor called {job.name}")
    table = _sensor(job.name, present, job.settings | secrets.sensor, job.unset)
    await trial.propose("sensors", job.name, None if job.remove else table)
    await trial.run()
    return f"the sensor {job.name} is {'removed' if job.remove else 'changed' if present else 'added'}"


def _sensor(name: str, present: Tables | None, given: Tables, unset: tuple[str, ...] = ()) -> Tables:
    """Another device takes over the name and the schedule, but not the user's number or the key."""
    present = present or {}
    is_another = "address" in given and given["address"] != str(present.get("address")).upper()
    dropped = {*unset, *(OF_THE_DEVICE if is_another else ())}
    return {key: value for key, value in present.items() if key not in dropped} | given | {"name": name}


async def pair(trial: Trial, job: Pairing, secrets: Secrets) -> str:
    """The daemon's own radio takes the first reading, so that it is judged like any other."""
    found = await programs.bond(job, trial.config.bluetooth.adapter, secrets.passkey)
    if not found["device"]:
        raise VitalgateError("the device is not recognised; say what it is with device=KIND")
    given = job.settings | secrets.sensor | {"address": found["address"], "device": found["device"]}
    await trial.propose("sensors", job.name, _sensor(job.name, trial.present("sensors", job.name), given))
    await trial.run(None if found["bonded"] else partial(_hear_from, trial.hub, job))
    sign = "has bonded" if found["bonded"] else "was heard"
    return f"the sensor {job.name} is now the {found['device']} at {found['address']}, which {sign}"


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
        raise VitalgateError(f"there is no SMS provider called {job.name}")
    if not job.remove:
        table = secrets.provider | {"name": job.name}
        if present and all(present.get(key) == table.get(key) for key in ("provider", "url")):
            table = {key: present[key] for key in _KEPT_OF_A_PROVIDER if key in present} | table
    config = await trial.propose("sms", job.name, table, job.first)
    tried = [each for each in config.sms if job.remove or each.name == job.name]
    courier = Courier(tried, lambda event: None, lambda: trial.hub.clock.trusted)
    text = f"vitalgate: a test of the SMS settings of {config.gateway.id}. Nothing is wrong."
    results = await courier.try_each(secrets.test_phone, text)
    said = "; ".join(f"by {each.name} the test text was {each.outcome} ({each.detail})" for each in results)
    if not any(each.outcome in ("delivered", "accepted") for each in results):
        raise VitalgateError(f"the home could not text so: {said}")
    await trial.run()
    return f"{said}; the providers are now {', '.join(each.name for each in config.sms)}"


async def renew(trial: Trial, job: Renewal, keys: Keys, order: str) -> str:
    """One file holds the certificate and its key, so that the two can never be out of step."""
    path = trial.config.gateway.state_dir / CERTIFICATE / f"{order}.pem"
    await asyncio.to_thread(folder.write, path, job.certificate + keys.next_private_key)
    await trial.propose("mqtt", CERTIFICATE, dict.fromkeys(("cert_file", "key_file"), str(path)))
    await trial.run()
    return "the new certificate is in use"
