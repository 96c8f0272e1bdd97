"""A program that finds one device and bonds with it, with nobody at a keyboard. It takes no reading."""

import asyncio
import json
import sys
from contextlib import suppress

from gateway.bluetooth import bearer
from gateway.bluetooth.bluez import FAULTS, Bluez, explain, open_bluez
from gateway.bluetooth.nearby import Nearby, as_it_is_now, look
from gateway.bluetooth.pairing import bond
from gateway.devices.table import DEVICES
from gateway.domain.errors import VitalgateError
from gateway.wire.support import Pairing


async def _find(bluez: Bluez, job: Pairing) -> Nearby:
    for each in await look(bluez, job.seconds, job.address):
        if each.address == job.address:
            return each
    raise VitalgateError(
        f"{job.address} was not seen in {job.seconds:g} s; have someone put it in pairing mode by the gateway"
    )


async def _bond(bluez: Bluez, nearby: Nearby, passkey: str, *, needed: bool) -> None:
    asked = []

    async def answer(question: str) -> str:
        asked.append(question)
        return passkey

    await bearer.prefer_low_energy(bluez, nearby.path, nearby.properties)
    try:
        await bond(bluez, nearby.path, answer)
    except FAULTS as error:
        if asked:
            raise VitalgateError(
                "it wants its passkey; give one that is printed on it with `--secret passkey`."
                " A device that shows a new one each time must be paired at the home"
            ) from None
        if needed:
            raise VitalgateError(f"bonding failed: {explain(error)}") from None


async def _pair(job: Pairing, adapter: str | None, passkey: str) -> dict[str, object]:
    async with open_bluez(adapter) as bluez:
        nearby = await _find(bluez, job)
        if job.afresh:
            with suppress(*FAULTS):
                await bluez.forget(nearby.path)
            nearby = await _find(bluez, job)
        kind = job.settings.get("device") or nearby.kind
        if not nearby.bonded and (device := DEVICES.get(str(kind))):
            await _bond(bluez, nearby, passkey, needed=device.bonds)
        now = await as_it_is_now(bluez, nearby)
    if now.has_private_address:
        raise VitalgateError("it did not bond, and its address changes every few minutes")
    return {"address": now.address, "device": kind, "bonded": now.bonded}


if __name__ == "__main__":
    given = json.load(sys.stdin)
    try:
        print(json.dumps(asyncio.run(_pair(Pairing(**given["job"]), given["adapter"], given["passkey"]))))
    except VitalgateError as error:
        sys.exit(f"Error: {error}")
