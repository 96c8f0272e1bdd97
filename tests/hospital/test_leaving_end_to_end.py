"""Discharge, replacement and a copied card, with the real daemon, broker and server."""

import asyncio
import re
import shlex
import shutil
import signal
import subprocess
import time
import tomllib
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomlkit

from gateway.domain.times import DAY
from gateway.hospital.care import history
from gateway.hospital.care.patients import patient_row
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from tests.hospital.homes import Ward
from tests.hospital.servers import Server, configure
from tests.hospital.test_end_to_end import SWITCHBOARD, paging, tell
from tests.support.bluez import FakeBluez
from tests.support.emergencies import SHOCK_PACKET
from tests.support.gateway import AMBULANCE, CONTACTS, VITALGATE, Gateway
from tests.support.network import until
from tests.support.sms import SmsEndpoint

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
MANUAL = Path(__file__).parents[2] / "docs" / "hospital.md"
CUFF = {"name": "cuff", "address": "F0:F1:F2:F3:F4:F5", "device": "blood-pressure", "required": False}
PRESSURE = "2a35"
PRIVATE = (b"p-001", b"Test Patient", b"1 Example Street", b"F0:F1:F2", AMBULANCE.encode())


@pytest.fixture
async def site(tmp_path, broker, database_url):
    """A running server, and a patient enrolled with home-17."""
    async with AsyncExitStack() as stack:
        sms, pager, bluez = [
            await stack.enter_async_context(each) for each in (SmsEndpoint(), SmsEndpoint(), FakeBluez())
        ]
        common = {
            "gateway": {"state_dir": "state"},
            "sms": [{"provider": "http", "url": sms.url}],
            "contacts": CONTACTS,
            "plan": {"presets": ["heart-failure"]},
        }
        (tmp_path / "common.toml").write_text(tomlkit.dumps(common))
        homes = {"template": "common.toml"}
        path, settings = configure(tmp_path, broker.url, database_url, homes=homes, **paging(pager))

        async def hospital(*words, fails=False):
            line = [*VITALGATE, "hospital", *words, "--config", path]
            done = await asyncio.to_thread(subprocess.run, line, capture_output=True, text=True, cwd=tmp_path)
            # With 3, `fleet` says that it has listed a problem.
            assert (done.returncode not in (0, 3)) == fails, done.stderr
            return done.stdout + done.stderr

        def gateway(name, bus=bluez.address, **more):
            written = tomllib.loads((tmp_path / name / "config.toml").read_text())
            return Gateway(tmp_path / name, written | more, bus)

        who = ("--patient", "p-001", "--name", "Test Patient", "--address", "1 Example Street")
        await hospital("enrol", "home-17", *who)
        yield SimpleNamespace(
            ward=Ward(settings, stack.enter_context(Database(settings.hospital))),
            server=await stack.enter_async_context(Server(path)),
            cuff=bluez.add(CUFF["address"], PRESSURE),
            **{"hospital": hospital, "gateway": gateway, "sms": sms, "pager": pager},
        )


def has_stopped(ward):
    return "stopped" in [row.retirement for row in ward.rows(tables.assignments)]


async def test_a_discharge_outlasts_an_outage_and_restarts_and_a_readmission_follows(site):
    ward = site.ward
    async with site.gateway("home-17", sensors=[CUFF]) as gateway:
        await site.cuff.subscribed(PRESSURE)
        await tell(gateway, "report", text="chest pain")
        await until(lambda: site.sms.to(AMBULANCE) and ward.patient_state().state == "emergent", 60)
        await gateway.kill()
        refusal = await site.hospital("discharge", "p-001", fails=True)
        await site.hospital("discharge", "p-001", "--seen", re.search(r"--seen (\w+)", refusal)[1])
        await site.server.stop()
        await site.server.start()
        assert "discharge not yet confirmed" in await site.hospital("fleet")

        site.cuff.drop()
        await gateway.start()
        await until(lambda: has_stopped(ward) and "has ended" in site.sms.to(AMBULANCE)[-1], 60)
        await until(lambda: not site.cuff.is_subscribed(PRESSURE))
        assert "home-17" not in await site.hospital("fleet")
        await gateway.stop()
        await gateway.start()
        made = len(ward.rows(tables.events)), len(site.sms.received)
        assert "no longer monitors" in (await gateway.command("status")).stdout
        assert "no longer monitors" in (await gateway.command("report", "help")).stderr
        assert not site.cuff.is_subscribed(PRESSURE)
        assert (len(ward.rows(tables.events)), len(site.sms.received)) == made

        await site.hospital("assign", "p-001", "home-17", "--out", "again")
        await until(lambda: site.cuff.is_subscribed(PRESSURE), 60)
        await site.cuff.notify(PRESSURE, SHOCK_PACKET)
        await until(lambda: ward.patient_state().state == "emergent", 60)
    assert ward.rows(tables.aside) == []


async def test_a_discharged_kit_is_erased_and_takes_the_next_patient(site, tmp_path):
    ward, home = site.ward, tmp_path / "home-17"
    runtime = home / "runtime"
    runtime.mkdir()

    def what_is_left():
        files = [path for path in home.rglob("*") if path.is_file() and path.name != "gateway.log"]
        return {(path.name, word) for path in files for word in PRIVATE if word in path.read_bytes()}

    gateway = site.gateway("home-17", sensors=[CUFF])
    gateway.environment["RUNTIME_DIRECTORY"] = str(runtime)
    async with gateway:
        await tell(gateway, "report", text="chest pain")
        await until(lambda: site.sms.to(AMBULANCE) and ward.patient_state().state == "emergent", 60)
        assert {word for _, word in what_is_left()} == set(PRIVATE)
        refusal = await site.hospital("discharge", "p-001", fails=True)
        await site.hospital("discharge", "p-001", "--seen", re.search(r"--seen (\w+)", refusal)[1])
        await until(lambda: has_stopped(ward), 60)
        assert "has not confirmed" in await site.hospital("kits", "--erase", "home-17")

        # It asks for a new start, which systemd gives.
        await until(lambda: gateway.process.poll() == 0, 90)
        assert "has ended" in site.sms.to(AMBULANCE)[-1]
        assert "not finished erasing" in (await gateway.command("status")).stdout
        await gateway.start()
        await until(lambda: ward.rows(tables.assignments)[0].retirement == "erased", 60)
        assert (what_is_left(), list(runtime.iterdir())) == (set(), [])
        assert "waits for a patient" in (await gateway.command("status")).stdout
        assert "is valid" in (await gateway.command("check")).stdout
        assert "ring the emergency number" in (await gateway.command("report", "help")).stderr

        who = ("--patient", "p-002", "--name", "Next Person", "--address", "2 Other Road")
        await site.hospital("enrol", "home-17", *who, "--out", "next")
        assert not ward.patient_state("p-002").reachable
        shutil.copytree(tmp_path / "next", home, dirs_exist_ok=True)
        gateway.process.send_signal(signal.SIGHUP)
        await until(lambda: ward.patient_state("p-002").reachable, 60)
        status = await gateway.status()
        assert (status["patient"], status["monitoring"], status["alerts"]) == ("p-002", "active", [])
        assert not {word for _, word in what_is_left()} & set(PRIVATE[:-1])
    assert "has erased the data of p-001" in await site.hospital("kits")
    assert ward.rows(tables.aside) == []


def the_manuals_commands():
    section = MANUAL.read_text().partition("## Replace a gateway")[2].partition("\n## ")[0]
    lines = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).splitlines()
    return [shlex.split(line, comments=True) for line in map(str.strip, lines) if line]


async def test_the_manuals_procedure_replaces_a_gateway(site):
    ward = site.ward
    assign, install, pair, start, doctor, fleet, forget = the_manuals_commands()
    async with site.gateway("home-17", sensors=[CUFF]) as old:
        await tell(
            old, "import", patient="p-001", readings=[(time.time() - 2 * DAY, {"weight": 70}, None, ())]
        )
        await site.cuff.subscribed(PRESSURE)
        await until(lambda: ward.rows(tables.readings) and ward.do(history.paired_sensors, "p-001"), 60)
        said = await site.hospital(*assign[2:])
        assert shlex.join(pair) in said
        await until(lambda: has_stopped(ward) and not site.cuff.is_subscribed(PRESSURE), 60)
        assert (await old.status())["monitoring"] == "ended"

    # These two need root and systemd, and have tests of their own.
    assert (install[1], start[1]) == ("scripts/install", "systemctl")
    new = site.gateway("home-18")
    assert (await new.command(*pair[2:], "--seconds", 5)).returncode == 0
    assert tomllib.loads(new.config_path.read_text())["sensors"] == [CUFF]
    async with new:
        await until(lambda: site.cuff.is_subscribed(PRESSURE), 60)
        assert "cuff" in (await new.command(*doctor[2:])).stdout
        await until(lambda: (ward.do(patient_row, "p-001").summary or {}).get("history_version"), 60)
        assert "up 2.6 kg" in (await new.command("report", "weight 72.6 kg")).stdout
        assert re.findall(r"home-\d+", await site.hospital(*fleet[2:])) == ["home-18"]
    assert "no confirmation is awaited" in await site.hospital(*forget[2:], fails=True)


async def test_a_copied_card_is_named_hides_no_finding_and_is_recovered_from(site, tmp_path):
    ward = site.ward
    async with site.gateway("home-17") as original:
        await tell(original, "report", text="pulse 70")
        await until(lambda: ward.patient_state().state == "normal", 60)
        await original.stop()
        shutil.copytree(tmp_path / "home-17", tmp_path / "copy")
        await original.start()
        async with site.gateway("copy"):
            await until(lambda: "duplicate gateway" in " ".join(site.pager.to(SWITCHBOARD)), 90)
            assert "two machines are running as home-17" in await site.hospital("fleet")
            await tell(original, "report", text="temp 38.9")
            await until(lambda: ward.patient_state().level == "serious", 60)
            for _ in range(200):
                assert ward.patient_state().level == "serious"
                await asyncio.sleep(0.05)
        await until(
            lambda: all(row.ending for row in ward.rows(tables.alerts) if row.kind == "in_doubt"), 150
        )
        assert "duplicate" not in await site.hospital("fleet")
        await tell(original, "report", text="chest pain")
        await until(lambda: ward.patient_state().level == "emergent", 60)
