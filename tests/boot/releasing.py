"""Releases under a real systemd, from a real hospital. Too slow for `make test-all`: name this file to run it.

The tests share the machine, and each goes on from the last.
"""

import asyncio
import json
from itertools import count

import pytest
import pytest_asyncio
import tomlkit

from gateway.hospital.admin import enrolment
from gateway.hospital.care.patients import plan_of
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from tests.boot.home import CONFIG, booted_home
from tests.boot.image import SYSTEM, build
from tests.boot.machine import PATIENCE
from tests.hospital.homes import Ward
from tests.hospital.servers import Server, configure
from tests.hospital.test_commands import run
from tests.release.making import Maker, thin_wheel
from tests.support.network import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(4 * PATIENCE), pytest.mark.asyncio(loop_scope="module")]

# To spare the emulated processor, each release borrows the first one's libraries and its pip.
_BORROWING = """
    cp -a /opt/vitalgate/current/lib/python3*/site-packages /opt/libraries
    cat >$(echo /usr/lib/python3.*/ensurepip)/__main__.py <<END
import pathlib, sys
pip = pathlib.Path(sys.prefix, "bin", "pip")
pip.write_text(f"#!/bin/sh\\\\nPYTHONPATH=/opt/pip exec {sys.executable} -m pip \\\\"\\$@\\\\"")
pip.chmod(0o755)
END
    mkdir /opt/pip; cp -a /opt/libraries/pip /opt/pip
"""
_SETTINGS = {"calm": "3s", "start_within": "5m", "patience": "60s", "trial": "70s", "trust_the_clock": True}


class Fleet:
    """One home and its hospital."""

    def __init__(self, home, ward, config_path, maker):
        self.home, self.machine, self.ward, self._config_path, self._maker = (
            home,
            home.machine,
            ward,
            config_path,
            maker,
        )
        self._temperatures, self._measured = (number / 100 for number in count(3601, 2)), set()

    def release(self, version, behaviour):
        own = thin_wheel(self._maker.folder, version, behaviour, ["/opt/libraries"])
        python = {"bookworm": "3.11", "trixie": "3.13"}[SYSTEM.suite]
        return self._maker.sign(version, [own], platform=f"{SYSTEM.cpu}-{python}")

    async def hospital(self, *words):
        return await asyncio.to_thread(run, *words, "--config", self._config_path)

    async def reaches(self, version, *stages):
        ends = "|".join((*stages, "refused", "failed", "installed"))
        said = f"""grep -E '"stage":"({ends})".*"version":"{version}"' /opt/vitalgate/attempt.json"""
        attempt = json.loads(await self.machine.until(said))
        print(attempt)
        assert attempt["stage"] in stages
        return attempt

    async def on_trial(self, version):
        await self.reaches(version, "building", "waiting", "on-trial")
        await self.reaches(version, "on-trial")
        await self.machine.until("""grep -q '"unmonitored":.[0-9]' /opt/vitalgate/attempt.json""")

    async def measure(self):
        self._measured.add(temperature := next(self._temperatures))
        await self.home.hears(temperature)

    async def is_monitoring(self, version):
        """The hospital then has every reading, and sees that release."""
        await self.measure()
        await until(
            lambda: {row.temperature for row in self.ward.rows(tables.readings)} == self._measured, PATIENCE
        )
        await until(lambda: self.ward.rows(tables.gateways)[0].summary["version"] == version, PATIENCE)
        await self.machine.until("[ $(ls -d /opt/vitalgate/release-* | wc -l) = 1 ]")
        assert "disk" not in self.ward.rows(tables.gateways)[0].summary["problems"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boot")
    maker = Maker(folder / "maker")
    trusting = f"echo '{maker.root.decode()}' >/root/root.json; scripts/install --trust /root/root.json"
    async with booted_home(build(folder, trusting + _BORROWING)) as home:
        path, settings = configure(folder, home.broker.url)
        with Database(settings.hospital) as database:
            ward = Ward(settings, database)
            ward.enrol()
            config = enrolment.gateway_tables(settings, "home-17", ward.do(plan_of, "p-001")) | {
                "mqtt": {"url": home.uplink.url},
                "home_mqtt": {"url": home.broker.url},
                "sensors": [{"name": "patch", "device": "mqtt", "topic": "home/patch"}],
                "sms": [{"provider": "http", "url": home.sms.url}],
            }
            await home.machine.write(CONFIG, tomlkit.dumps(config))
            await home.machine.write("/opt/vitalgate/updater.toml", tomlkit.dumps(_SETTINGS))
            async with Server(path, "--no-pages"):
                await home.machine.run("sync; systemctl start vitalgate")
                await (fleet := Fleet(home, ward, path, maker)).is_monitoring("0.1.0")
                yield fleet
        print(await home.machine.run("journalctl --no-hostname -u vitalgate -u vitalgate-updater"))


async def test_a_release_on_a_stick_that_migrates_the_database_and_crashes(fleet):
    await fleet.machine.plug_stick(fleet.release("0.2.0", "crashes"))
    await fleet.on_trial("0.2.0")
    await fleet.machine.unplug("stick")
    fleet.home.uplink.stalled = True
    await fleet.measure()
    assert (await fleet.reaches("0.2.0", "failed"))["reason"] == "it crashed or hung"
    fleet.home.uplink.reset()
    await fleet.is_monitoring("0.1.0")


async def test_a_release_that_never_connects_stops_the_rollout(fleet):
    await fleet.hospital("release", "start", fleet.release("0.3.0", "never-connects"))
    await fleet.on_trial("0.3.0")
    await fleet.measure()
    assert (await fleet.reaches("0.3.0", "failed"))["reason"] == "it did not reach the hospital"
    await fleet.is_monitoring("0.1.0")
    await until(
        lambda: "stopped a rollout" in {row.action for row in fleet.ward.rows(tables.audit)}, PATIENCE
    )


async def test_a_good_release_with_a_power_cut_in_its_trial(fleet):
    await fleet.hospital("release", "start", fleet.release("0.4.0", "good"))
    await fleet.on_trial("0.4.0")
    await fleet.measure()
    await fleet.machine.cut_power()
    await fleet.machine.boot()
    await fleet.reaches("0.4.0", "installed")
    await fleet.is_monitoring("0.4.0")


async def test_a_good_release_that_the_last_one_installs(fleet):
    await fleet.hospital("release", "withdraw")
    await fleet.hospital("release", "start", fleet.release("0.5.0", "good"))
    await fleet.on_trial("0.5.0")
    await fleet.reaches("0.5.0", "installed")
    await fleet.is_monitoring("0.5.0")
