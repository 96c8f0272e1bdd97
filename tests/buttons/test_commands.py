"""The configuration, and `scan`, `pair` and `decode`, as a person uses them."""

import asyncio
import json

import pytest
import tomlkit

from gateway.cli import pair, pair_button
from gateway.daemon.config import load_config
from gateway.domain.errors import VitalgateError
from gateway.hospital.admin.sensors import to_pair
from gateway.sensor_rows import without_secrets
from tests.bluetooth.test_setting_up import invoke, run
from tests.buttons.pressing import (
    ADDRESS,
    ALL_RIGHT,
    BEACON,
    KEY,
    OTHER,
    PENDANT,
    PRESS,
    Shelly,
    Wire,
    packet,
)
from tests.support.gateway import configuration

WIRED = {"name": "bed", "device": "help-button", "input": "/dev/input/by-id/usb-Example-event-kbd"}


@pytest.fixture
def write(tmp_path):
    def write(*sensors):
        path = tmp_path / "config.toml"
        path.write_text(tomlkit.dumps(configuration(**({"sensors": list(sensors)} if sensors else {}))))
        return path

    return write


def rows(path):
    return tomlkit.parse(path.read_text()).unwrap().get("sensors", [])


async def while_doing(act, *words, typed=()):
    command = asyncio.create_task(run(*words, typed=typed))
    while not command.done():
        act()
        await asyncio.wait([command], timeout=0.1)
    return command.result()


def by_turns(shelly):
    return lambda: shelly.send(PRESS if shelly.number % 2 else BEACON)


@pytest.mark.parametrize(
    ("sensors", "complaint"),
    [
        ([PENDANT, ALL_RIGHT | {"address": ADDRESS.lower()}], "each need their own button"),
        ([WIRED, WIRED | {"name": "fine", "device": "all-right-button"}], "each need their own button"),
        ([PENDANT | {"key": "secret"}], r"sensors\[1\].key: should be 32 hexadecimal digits"),
        ([PENDANT | {"input": "bed"}], "give either address"),
        ([WIRED | {"key": KEY.hex()}], "are for a pendant"),
        ([WIRED | {"input": "/dev/input/event3"}], "its number can change"),
        ([PENDANT | {"device": "help_button"}], "unknown device.*help-button"),
    ],
)
def test_a_mistake_is_named(write, sensors, complaint):
    with pytest.raises(VitalgateError, match=complaint) as refusal:
        load_config(write(*sensors))
    assert "secret" not in str(refusal.value)


def test_the_hospital_is_not_told_the_key(write):
    (button,) = load_config(write(PENDANT | {"key": KEY.hex()})).sensors
    assert without_secrets(button) == PENDANT and KEY.hex() not in repr(button)


def test_the_next_gateway_is_told_how_to_pair_each_button():
    assert list(to_pair({"sensors": [PENDANT, WIRED | {"input": "/dev/a b"}]}, ["pendant", "bed"]))[1:] == [
        f"  sudo vitalgate pair {ADDRESS} --name pendant",
        "  sudo vitalgate pair --input '/dev/a b' --name bed",
    ]


def test_only_an_all_right_button_is_something_to_press_in_answer(write):
    assert load_config(write(PENDANT, WIRED)).to_press == []
    (worn,) = load_config(write(ALL_RIGHT)).to_press
    (fixed,) = load_config(write(WIRED | {"device": "all-right-button"})).to_press
    assert {"button:fine", "bluetooth", "task:pendants"} <= worn and "bluetooth" not in fixed


async def test_scan_knows_a_button_from_other_bthome_devices(bluez):
    Shelly(bluez).send(BEACON)
    Shelly(bluez, OTHER, KEY).send()
    bluez.add("F0:F1:F2:F3:F4:79", name="Thermometer").broadcast("fcd2", bytes.fromhex("4002ca09"))
    for each in bluez.peripherals:
        each.advertise()
    found = map(json.loads, (await run("scan", "--seconds", 0.5, "--json")).stdout.splitlines())
    assert [each["device"] for each in found] == ["help-button", "help-button", None]


async def test_pair_finds_a_pendant_hears_a_press_and_adds_it_with_no_bond(bluez, write, monkeypatch):
    monkeypatch.setattr(pair, "_SECONDS_TO_LOOK", 0.5)
    path = write()
    result = await while_doing(by_turns(Shelly(bluez)), "pair", "--config", path, typed=["1"])
    assert "press; battery 100%" in result.stdout and "Warning" not in result.stdout
    assert rows(path) == [PENDANT | {"name": "help-button"}] and "Pair" not in bluez.calls


async def test_pair_asks_for_the_key_once_and_keeps_it(bluez, write, monkeypatch):
    monkeypatch.setattr(pair_button, "GATEWAY_HEARS_WITHIN", 0)
    path, act = write(PENDANT | {"silent_after": "2 h"}), by_turns(Shelly(bluez, key=KEY))
    wrong = await while_doing(act, "pair", ADDRESS, "--config", path, typed=["00" * 16])
    assert "key is wrong" in wrong.stderr and "key" not in rows(path)[0]
    for typed in ([KEY.hex()], []):
        result = await while_doing(act, "pair", ADDRESS, "--config", path, typed=typed)
        assert result.exit_code == 0 and KEY.hex() not in result.output
        assert rows(path) == [PENDANT | {"silent_after": "2 h", "key": KEY.hex()}]


async def test_a_replacement_keeps_the_meaning_but_not_the_key_and_a_missing_beacon_is_told(
    bluez, write, monkeypatch
):
    monkeypatch.setattr(pair_button, "BEACON_WITHIN", 0.2)
    path = write(ALL_RIGHT | {"key": KEY.hex()})
    result = await while_doing(Shelly(bluez).send, "pair", ADDRESS, "--name", "fine", "--config", path)
    assert "beacon mode" in result.stdout and rows(path) == [ALL_RIGHT | {"address": ADDRESS}]


async def test_a_pendant_that_is_not_pressed_is_not_added(bluez, write):
    path = write()
    Shelly(bluez).send(BEACON)
    result = await run("pair", ADDRESS, "--device", "help-button", "--seconds", 0.3, "--config", path)
    assert "no press was heard" in result.stderr and rows(path) == []


async def test_pair_adds_a_wired_button_once_it_is_pressed(write, tmp_path):
    path, words = write(PENDANT), ("pair", "--input", tmp_path / "bed", "--device", "all-right-button")
    assert "not there" in (await run(*words, "--config", path)).stderr
    Wire(tmp_path / "bed").keys(1, 0)
    assert "I am all right" in (await run(*words, "--config", path)).stdout
    assert rows(path)[1:] == [{"name": words[-1], "device": words[-1], "input": str(tmp_path / "bed")}]


def test_decode():
    lines = invoke("decode", "bthome", "44002a01643a02", "44002b01643a00", "20").stdout.splitlines()
    assert lines == [
        "double press; battery 100%; packet 42",
        "no press; battery 100%; packet 43",
        "not read: it does not speak BTHome version 2",
    ]
    words = ("decode", "bthome", packet(300, key=KEY).hex(), "--address", ADDRESS, "--json")
    said = json.loads(invoke(*words, typed=[KEY.hex()]).stdout)
    assert said == {"values": {}, "press": "press", "battery": 100, "packet_id": 44, "counter": 300}
