"""`init`, `scan` and `pair`, as a person runs them."""

import asyncio
import json
import stat
import subprocess

import pytest
import tomlkit
from click.testing import CliRunner

from gateway.bluetooth.bluez import DEVICE, FAULTS, open_bluez
from gateway.bluetooth.nearby import look
from gateway.bluetooth.pairing import bond
from gateway.bluetooth.settings import SensorSettings
from gateway.cli import main, pair
from gateway.daemon.config import load_config
from gateway.devices import blood_pressure, polar
from gateway.domain.errors import VitalgateError
from gateway.domain.model import validated
from tests.bluetooth.running import A, B
from tests.support.gateway import VITALGATE, configuration

ANSWERS = [
    *("home 17", "home-17", "Mars/Olympus", "Europe/London"),
    *("p-001", 'Zoë "Test" Patient', "1 Example Street", "999"),
    *("mqtt://broker.example", "mqtts://broker.example", "home", "pa\\ss"),
    *("555", "+1 202 555 0101", "", "+12025550102", "Test Relative", "", "+12025550103"),
    *("twilio", "AC1", "token", "+12025550100", "http", "https://sms.example/send"),
]


def invoke(*words, typed=()):
    typed = "".join(f"{line}\n" for line in typed)
    return CliRunner().invoke(main, [*map(str, words)], typed, catch_exceptions=False)


async def run(*words, typed=()):
    return await asyncio.to_thread(invoke, *words, typed=typed)


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text("# Ward 4 looks after this one.\n" + tomlkit.dumps(configuration()))
    return path


def sending(peripheral, characteristic, packet):
    peripheral.react = lambda member, *_: member == "StartNotify" and peripheral.send(characteristic, packet)
    return peripheral


def strap(bluez, address=A):
    return sending(bluez.add(address, "2a37", name="Strap", services=["180d"]), "2a37", b"\x00\x48")


def test_init_asks_until_the_answers_are_valid_and_writes_a_private_file(tmp_path):
    path = tmp_path / "new" / "config.toml"
    result = invoke("init", "--config", path, typed=ANSWERS)
    for complaint in ("only letters", "not a time zone", "use mqtts://", "not a phone number", "account_sid"):
        assert complaint in result.stdout
    written = load_config(path)
    assert written.patient.name == 'Zoë "Test" Patient' and written.plan.emergency_number == "999"
    assert written.mqtt.password.get_secret_value() == "pa\\ss" and "pa\\ss" not in result.stdout
    assert [each.role for each in written.contacts] == ["doctor", "relative", "ambulance"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and "# Who is texted" in path.read_text()
    assert [*path.parent.iterdir()] == [path]


def test_init_replaces_nothing_unasked_or_unfinished(config):
    before = config.read_text()
    assert "exists already" in invoke("init", "--config", config).stderr
    assert invoke("init", "--config", config, "--force", typed=ANSWERS[:5]).exit_code == 1
    assert config.read_text() == before


async def test_scan_says_what_each_device_is(bluez):
    bluez.add(B, name="Lamp\x1b[2J")
    strap(bluez)
    for each in bluez.peripherals:
        each.advertise()
        each.connect()
    lines = [json.loads(line) for line in (await run("scan", "--seconds", 0, "--json")).stdout.splitlines()]
    assert [(each["address"], each["name"], each["device"]) for each in lines] == [
        (A, "Strap", "heart-rate"),
        (B, "Lamp[2J", None),
    ]


async def test_scan_without_an_adapter_says_so(bluez):
    bluez.unplug()
    result = await run("scan")
    assert result.exit_code == 1 and "no Bluetooth adapter" in result.stderr


async def test_pair_takes_a_passkey_and_learns_the_user(bluez, config):
    cuff = sending(bluez.add(A, "2a35", services=["1810"]), "2a35", blood_pressure.encode(150, 90, user=0))
    cuff.passkey = 12345
    command = [*VITALGATE, "pair", A.lower(), "--config", config]
    done = await asyncio.to_thread(
        subprocess.run, command, input="012 345\ny\n", capture_output=True, text=True
    )
    assert "systolic 150 mmHg" in done.stdout and not done.stderr
    assert cuff.paired and not cuff.connected
    assert load_config(config).sensors == (
        SensorSettings(name="blood-pressure", address=A, device="blood-pressure", user=0),
    )
    assert config.read_text().startswith("# Ward 4") and stat.S_IMODE(config.stat().st_mode) == 0o600


@pytest.mark.parametrize("start", ["", "\ufeffsensors = []\r\n"])
async def test_pairing_again_adds_nothing_and_a_name_replaces_its_sensor(bluez, config, start):
    config.write_text(start + config.read_text())
    strap(bluez), strap(bluez, B)

    async def paired(*words):
        assert (await run("pair", *words, "--config", config)).exit_code == 0
        return [(each.name, each.address) for each in load_config(config).sensors]

    assert await paired(A) == await paired(A, "--afresh") == [("heart-rate", A)]
    assert await paired(B, "--name", "heart-rate") == [("heart-rate", B)]
    assert await paired(A, "--no-bond") == [("heart-rate", B), ("heart-rate-2", A)]


async def test_pairing_again_as_another_name_or_kind_never_reads_a_device_twice(bluez, config):
    strap(bluez), strap(bluez, B)

    async def paired(*words):
        assert (await run("pair", *words, "--config", config, "--seconds", 30)).exit_code == 0
        return [(each.name, each.address, each.device) for each in load_config(config).sensors]

    await paired(A)
    assert await paired(A, "--name", "chest") == [("chest", A, "heart-rate")]
    assert await paired(A, "--device", "polar-ecg") == [("chest", A, "polar-ecg")]
    await paired(B)
    assert await paired(B, "--name", "chest") == [("chest", B, "heart-rate")]


async def test_pair_offers_what_is_nearby_and_takes_a_sensor_that_cannot_bond(bluez, config, monkeypatch):
    monkeypatch.setattr(pair, "_SECONDS_TO_LOOK", 0)
    strap(bluez).advertise()
    bluez.peripherals[0].connect()
    bluez.faults["Pair"] = "AuthenticationFailed"
    result = await run("pair", "--config", config, typed=["1"])
    assert "heart rate 72/min" in result.stdout and load_config(config).sensors[0].address == A


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["F0:F1"], "not a Bluetooth address"),
        ([B, "--seconds", 0], "was not seen"),
        ([A], "--device"),
        ([A, "--device", "and-cuff"], "bonding failed"),
        ([A, "--device", "heart-rate", "--name", "my strap"], "only letters"),
        ([A, "--device", "heart-rate", "--seconds", 0], "neither bonded nor gave a reading"),
    ],
)
async def test_a_failed_pairing_changes_nothing(bluez, config, words, cause):
    bluez.add(A, "2a35").advertise()
    bluez.peripherals[0].connect()
    bluez.faults["Pair"] = "AuthenticationFailed"
    before = config.read_text()
    result = await run("pair", *words, "--config", config)
    assert result.exit_code == 1 and cause in result.stderr and config.read_text() == before


PRIVATE = "5A:01:02:03:04:05"


def private_strap(bluez, address=PRIVATE):
    device = strap(bluez, address)
    device.properties["AddressType"], device.identity = "random", A
    return device


async def test_pair_saves_the_address_that_bonding_reveals_and_knows_the_sensor_by_it(bluez, config):
    first = private_strap(bluez)
    result = await run("pair", PRIVATE, "--config", config, "--name", "chest")
    assert "heart rate 72/min" in result.stdout and "Warning" not in result.stdout

    first.advertising = False
    bluez.remove(first.path)
    again = private_strap(bluez, "6B:01:02:03:04:05")
    assert (await run("pair", again.address, "--config", config)).exit_code == 0
    assert [(each.name, each.address) for each in load_config(config).sensors] == [("chest", A)]


@pytest.mark.parametrize(
    ("address", "kind", "warned"),
    [(PRIVATE, "random", True), (PRIVATE, "public", False), (A, "random", False)],
)
async def test_pair_warns_of_an_address_that_will_change(bluez, config, address, kind, warned):
    strap(bluez, address).properties["AddressType"] = kind
    result = await run("pair", address, "--config", config, "--no-bond")
    assert result.exit_code == 0 and ("private address" in result.stdout) == warned


async def test_pair_keeps_a_dual_mode_device_off_classic_or_says_how_to(bluez, config):
    with_choice, without = strap(bluez), strap(bluez, B)
    with_choice.dual_mode = without.dual_mode = True
    with_choice.properties["PreferredBearer"] = "last-used"
    assert (await run("pair", A, "--config", config)).exit_code == 0 and with_choice.paired
    result = await run("pair", B, "--config", config)
    assert result.exit_code == 1 and "ControllerMode = le" in result.stderr
    assert [each.address for each in load_config(config).sensors] == [A]


async def test_pair_bonds_a_polar_strap_and_checks_its_ecg(bluez, config):
    h10 = bluez.add(A, "2a37", polar.CONTROL, polar.DATA, name="Polar H10 0A1B2C3D")
    h10.writes_need_a_bond = True
    answers = {"StartNotify": ("2a37", b"\x00\x48"), "WriteValue": (polar.DATA, polar.encode([1], 5))}
    h10.react = lambda member, *_: member in answers and h10.send(*answers[member])

    bluez.faults["Pair"] = "AuthenticationFailed"
    assert "bonding failed" in (await run("pair", A, "--config", config)).stderr
    bluez.faults.clear()
    unbonded = await run("pair", A, "--config", config, "--no-bond")
    assert "Warning: it sends no ECG without a bond" in unbonded.stdout
    bonded = await run("pair", A, "--config", config)
    assert h10.paired and bonded.exit_code == 0 and "no ECG" not in bonded.stdout


async def test_the_agent_turns_other_devices_away(bluez):
    chosen, other = strap(bluez), strap(bluez, B)
    async with open_bluez(None) as session:
        await look(session, 30, B)
        await bond(session, chosen.path, ask=None)
        with pytest.raises(FAULTS, match="AuthenticationFailed"):
            await session.call(other.path, DEVICE, "Pair")
    assert chosen.paired and not other.paired


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ({"address": "F0F1"}, "vitalgate scan"),
        ({"device": "cuff"}, "blood-pressure"),
        ({"pin": 1}, "needs user"),
    ],
)
def test_mistakes_in_a_sensor_come_with_a_remedy(mistake, advice):
    with pytest.raises(VitalgateError, match=advice):
        validated(SensorSettings, {"name": "cuff", "address": A, "device": "heart-rate"} | mistake, "file")
