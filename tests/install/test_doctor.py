import asyncio
import json
import socket
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import trustme

from gateway.daemon import checkup, control_client
from gateway.daemon.config import load_config
from gateway.devices import heart_rate
from gateway.domain.signatures import new_private_key, public_key
from tests.support.bluez import FakeBluez
from tests.support.gateway import Gateway, Subscriber, configuration
from tests.support.network import free_port, until
from tests.support.sms import SmsEndpoint

STRAP = {"name": "strap", "address": "F0:F1:F2:F3:F4:F0", "device": "heart-rate"}
CUFF = {"name": "cuff", "address": "F0:F1:F2:F3:F4:F1", "device": "blood-pressure"}
THE_MACHINES = {"clock", "journal", "memory cap"}


@pytest.fixture
def examine(tmp_path, monkeypatch):
    """The results by part, for a gateway with no bus and no broker unless the tables give one."""

    async def run(**tables):
        gateway = Gateway(tmp_path, configuration(f"mqtt://127.0.0.1:{free_port()}") | tables)
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", gateway.environment["DBUS_SYSTEM_BUS_ADDRESS"])
        results = await checkup.check_everything(load_config(gateway.config_path))
        assert all(bool(each.remedy) == (each.verdict != "ok") for each in results)
        return {each.part: each for each in results}

    return run


async def doctor(gateway):
    done = await gateway.command("doctor", "--json")
    return done.returncode, {each["part"]: each for each in map(json.loads, done.stdout.splitlines())}


async def test_a_working_gateway_passes_and_is_not_disturbed(tmp_path, broker):
    async with FakeBluez() as bluez, SmsEndpoint() as sms, Subscriber(broker.port) as hospital:
        strap = bluez.add(STRAP["address"], "2a37")
        config = configuration(broker.url, sms.url, sensors=[STRAP, CUFF])
        async with Gateway(tmp_path, config, bluez.address) as gateway:
            await strap.subscribed("2a37")
            await strap.notify("2a37", heart_rate.encode(71))
            await until(lambda: hospital.readings and "the uplink is working" in gateway.log)
            code, found = await doctor(gateway)
            assert (len(hospital.statuses), strap.connections, sms.attempts) == (1, 1, [])
            broker.stop()
            await until(lambda: "cannot reach the broker" in gateway.log)
            cut_off = await gateway.command("doctor")
    assert code == 0
    assert {part for part, each in found.items() if each["verdict"] != "ok"} - THE_MACHINES == {"sensor cuff"}
    assert {"bluetooth", "sensor strap", "broker", "sms http", "disk", "policy triage"} <= set(found)
    assert (cut_off.returncode, cut_off.stderr) == (1, "Error: these need mending: broker\n")
    assert "To mend: check the network" in cut_off.stdout


@pytest.mark.slow
async def test_a_silent_hospital_is_not_blamed_on_the_network(tmp_path, broker):
    config = configuration(broker.url, hospital={"key": public_key(new_private_key())})
    async with Gateway(tmp_path, config) as gateway:
        await until(lambda: "no receipt has come" in gateway.log, 100)
        _, found = await doctor(gateway)
    assert "whether its server runs" in found["broker"]["remedy"]


async def test_with_everything_down_each_part_has_its_remedy(examine):
    found = await examine(sms=[{"provider": "http", "url": f"http://127.0.0.1:{free_port()}/"}])
    problems = {part for part, each in found.items() if each.verdict == "problem"}
    assert problems == {"gateway", "bluetooth", "broker", "sms http"}
    assert "systemctl start" in found["gateway"].remedy
    assert "vitalgate pair" in found["sensors"].remedy


async def test_a_stopped_gateway_has_its_broker_tried(examine, broker):
    found = await examine(mqtt={"url": broker.url})
    assert (found["broker"].verdict, found["sms console"].verdict) == ("ok", "warning")


async def test_a_gateway_that_will_not_answer_is_left_on_the_broker(examine, tmp_path):
    def refuse(listener):
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(b'{"error": "only the gateway\'s user may do this; use sudo"}\n')

    with socket.create_server(control_client.address(tmp_path / "state"), family=socket.AF_UNIX) as listener:
        refusing = asyncio.get_running_loop().run_in_executor(None, refuse, listener)
        found = await examine()
        await refusing
    assert {part: each.remedy for part, each in found.items()} == {"gateway": "use sudo"}


@pytest.mark.parametrize(("days", "verdict"), [(-1, "problem"), (29, "warning"), (32, "ok")])
async def test_a_certificate_is_judged_by_the_days_left(examine, tmp_path, days, verdict):
    authority = trustme.CA()
    own = authority.issue_cert("home-17", not_after=datetime.now(UTC) + timedelta(days))
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    own.private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    mqtt = {"url": f"mqtts://127.0.0.1:{free_port()}", "ca_file": "ca.pem", "cert_file": "own.pem"}
    found = await examine(mqtt=mqtt)
    assert (found["certificate own.pem"].verdict, found["certificate ca.pem"].verdict) == (verdict, "ok")


async def test_a_damaged_database_and_policy_and_a_full_disk_are_named(examine, tmp_path, monkeypatch):
    (policies := tmp_path / "state" / "policies").mkdir(parents=True)
    (policies / "triage.json").write_text("ruined")
    (tmp_path / "state" / "vitalgate.db").write_bytes(b"ruined" * 1000)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=5_000_000))
    found = await examine()
    assert [found[part].verdict for part in ("database", "policy triage", "disk")] == ["problem"] * 3
    assert found["policy hypertension"].verdict == "ok"


@pytest.mark.parametrize(("synchronised", "verdict"), [(True, "ok"), (False, "warning")])
async def test_the_clock(examine, monkeypatch, synchronised, verdict):
    monkeypatch.setattr(checkup, "is_synchronised", lambda: synchronised)
    assert (await examine())["clock"].verdict == verdict
