"""Pendants through the real bleak."""

import asyncio
import threading
from contextlib import asynccontextmanager, suppress
from datetime import UTC

import pytest

from gateway import memory_file
from gateway.bluetooth.radio import Radio
from gateway.bluetooth.settings import BluetoothSettings
from gateway.buttons.pendants import FILE, Pendants
from gateway.buttons.settings import ButtonSettings
from gateway.devices import pendant
from gateway.domain.events import AllRightSaid, BatteryLevel, Health, HelpPressed, SensorHeard
from tests.buttons.pressing import ALL_RIGHT, BEACON, DOUBLE, KEY, LONG, OTHER, PENDANT, TRIPLE, Shelly
from tests.support.network import until

HELP = HelpPressed("pendant")


class Heard(list):
    @property
    def presses(self):
        return [event for event in self if isinstance(event, HelpPressed | AllRightSaid)]

    async def all_of(self, shelly):
        """Its presses, once a beacon that followed them has come through."""
        shelly.battery -= 1
        shelly.send(BEACON)
        await until(lambda: BatteryLevel("pendant", shelly.battery) in self)
        return self.presses


@asynccontextmanager
async def listening(bluez, folder, *rows):
    heard = Heard()
    pendants = Pendants([ButtonSettings(**row) for row in rows or [PENDANT]], folder, heard.append)
    radio = Radio([], BluetoothSettings(), UTC, heard.append, lambda: True, pendants)
    running = asyncio.gather(radio.run(), pendants.run())
    try:
        await until(lambda: Health("bluetooth", None) in heard)
        yield heard
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
        await until(lambda: not bluez.scanners)


def advertise(shelly, times=5):
    for _ in range(times):
        shelly.peripheral.advertise()


@pytest.mark.parametrize("key", [None, KEY])
async def test_one_press_is_one_call_however_often_it_is_advertised(bluez, tmp_path, key):
    shelly, neighbour = Shelly(bluez, key=key), Shelly(bluez, OTHER)
    async with listening(bluez, tmp_path, PENDANT | {"key": key and key.hex()}) as heard:
        neighbour.send()
        shelly.send()
        advertise(neighbour)
        for _ in range(5):
            advertise(shelly)
            shelly.number -= 1
            shelly.send()
        assert await heard.all_of(shelly) == [HELP]
        assert SensorHeard("pendant") in heard and "Connect" not in bluez.calls


async def test_no_way_of_pressing_for_help_says_all_right(bluez, tmp_path):
    shelly, fine = Shelly(bluez), Shelly(bluez, OTHER)
    async with listening(bluez, tmp_path, PENDANT, ALL_RIGHT) as heard:
        for each, event in ((shelly, DOUBLE), (shelly, TRIPLE), (shelly, LONG), (fine, LONG)):
            each.send(event)
            advertise(each)
        assert await heard.all_of(shelly) == [HELP, HELP, HELP, AllRightSaid()]


async def test_what_bluez_has_cached_at_the_start_is_no_call_but_the_next_press_is(bluez, tmp_path):
    shelly = Shelly(bluez)
    shelly.send()
    advertise(shelly)
    async with listening(bluez, tmp_path) as heard:
        advertise(shelly)
        shelly.send()
        assert await heard.all_of(shelly) == [HELP]


async def test_a_press_that_is_on_the_air_as_the_gateway_starts_is_a_call(bluez, tmp_path):
    (tmp_path / FILE).write_text("{damaged")
    Shelly(bluez).send()
    async with listening(bluez, tmp_path) as heard:
        assert await until(lambda: heard.presses) == [HELP]


@pytest.mark.parametrize("key", [None, KEY])
async def test_no_restart_repeats_a_press_that_is_still_on_the_air(bluez, tmp_path, key):
    shelly, row = Shelly(bluez, key=key), PENDANT | {"key": key and key.hex()}
    async with listening(bluez, tmp_path, row) as heard:
        shelly.send()
        await until((tmp_path / FILE).exists)
        await bluez.kill()
        await until(lambda: any(isinstance(event, Health) and event.problem for event in heard))
        await bluez.start()
        await until(lambda: heard.count(Health("bluetooth", None)) > 1)
        advertise(shelly)
        shelly.send(DOUBLE)
        await until(lambda: (tmp_path / FILE).read_text().count(",") == 2)
        assert heard.presses == [HELP, HELP]
    bluez.remove(shelly.peripheral.path)
    async with listening(bluez, tmp_path, row) as heard:
        advertise(shelly)
        assert await heard.all_of(shelly) == []


async def test_the_same_packet_after_a_silence_is_a_call_only_if_it_was_received(
    bluez, tmp_path, monkeypatch
):
    """A new battery can bring the very same packet. BlueZ drops a device that it has not heard for 30 s."""
    monkeypatch.setattr(pendant, "A_WHILE", 0)
    shelly = Shelly(bluez, number=0)
    async with listening(bluez, tmp_path) as heard:
        shelly.send()
        advertise(shelly)
        bluez.change(shelly.peripheral.path, Trusted=True)
        bluez.remove(shelly.peripheral.path)
        advertise(shelly)
        assert await heard.all_of(shelly) == [HELP, HELP]


async def test_a_pendant_that_cannot_be_read_is_a_fault_and_no_sign_of_life(bluez, tmp_path):
    shelly = Shelly(bluez, key=bytes(16))
    async with listening(bluez, tmp_path, PENDANT | {"key": KEY.hex()}) as heard:
        shelly.send()
        (fault,) = await until(lambda: [each for each in heard if isinstance(each, Health) and each.problem])
        assert fault.part == "button:pendant" and "key is wrong" in fault.problem
        assert SensorHeard("pendant") not in heard
        shelly.key = KEY
        assert await heard.all_of(shelly) == []
        assert heard[-1] == Health("button:pendant", None)


async def test_a_wavering_battery_is_reported_as_it_falls_and_when_it_is_new(bluez, tmp_path):
    shelly = Shelly(bluez)
    async with listening(bluez, tmp_path) as heard:
        for shelly.battery in (16, 15, 17, 15, 14, 100):
            shelly.send(BEACON)
            advertise(shelly, 1)
        await heard.all_of(shelly)
        assert [each.percent for each in heard if isinstance(each, BatteryLevel)] == [16, 15, 14, 100, 99]


async def test_a_hung_disk_holds_up_no_press(bluez, tmp_path, monkeypatch):
    shelly, mended = Shelly(bluez), threading.Event()
    monkeypatch.setattr(memory_file, "write_whole", lambda *_: mended.wait())
    try:
        async with listening(bluez, tmp_path) as heard:
            for count in (1, 2):
                shelly.send()
                await until(lambda count=count: len(heard.presses) == count)
    finally:
        mended.set()
