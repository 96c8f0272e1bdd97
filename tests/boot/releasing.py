"""Releases under a real systemd, from a real hospital. It is not in `make test-all`: name it to run it.

The tests share the machine, and each goes on from the last.
"""

import asyncio
import json
import shutil
from itertools import count

import pytest
import pytest_asyncio
import tomlkit
from click.testing import CliRunner

from gateway.cli import main
from gateway.hospital.admin import enrolment
from gateway.hospital.care.patients import plan_of
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from tests.boot.home import CONFIG, booted_home
from tests.boot.image import PROJECT, SYSTEM, build
from tests.boot.machine import PATIENCE
from tests.hospital.homes import Ward
from tests.hospital.servers import Server, configure
from tests.hospital.test_commands import run
from tests.release.making import MIGRATION, Maker, thin_wheel
from tests.support.network import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(6 * PATIENCE), pytest.mark.asyncio(loop_scope="module")]

PLATFORM = SYSTEM.cpu + {"bookworm": "-3.11", "trixie": "-3.13"}[SYSTEM.suite]
ATTEMPT = "/opt/vitalgate/attempt.json"
SETTINGS = {"calm": "3s", "start_within": "8 min", "patience": "45s", "trial": "60s", "trust_the_clock": True}
# To spare the emulated processor, each release borrows the first one's pip, and a thin one its libraries too.
BORROWING = r"""
    cp -a /opt/vitalgate/current/lib/python3*/site-packages /opt/libraries
    mkdir /opt/pip; cp -a /opt/libraries/pip /opt/pip
    cat >$(echo /usr/lib/python3.*/ensurepip)/__main__.py <<'END'
import pathlib, sys
pip = pathlib.Path(sys.prefix, "bin", "pip")
pip.write_text(f'#!/bin/sh\nPYTHONPATH=/opt/pip exec {sys.executable} -m pip "$@"')
pip.chmod(0o755)
END
"""


class Fleet:
    """One home and its hospital."""

    def __init__(self, home, ward, config_path, maker):
        self.home, self.machine, self.ward, self.maker = home, home.machine, ward, maker
        self._config_path = config_path
        self._temperatures, self._measured = (number / 100 for number in count(3601, 2)), set()

    def thin(self, version, behaviour, maker=None, days=30):
        maker = maker or self.maker
        own = thin_wheel(maker.folder, version, behaviour, ["/opt/libraries"])
        return maker.sign(version, [own], days, PLATFORM)

    async def roll_out(self, release):
        words = ("release", "start", release, "--stages", "100%", "--soak", "1s")
        await asyncio.to_thread(run, *words, "--config", self._config_path)

    async def hospital_has(self, action):
        await until(lambda: self.ward.rows(tables.audit)[-1].action == action, PATIENCE)

    async def reaches(self, version, stage):
        said = f"""grep -E '"stage":"({stage}|refused|failed|installed)".*"version":"{version}"' {ATTEMPT}"""
        attempt = json.loads(await self.machine.until(said))
        assert attempt["stage"] == stage, attempt
        print(version, stage, attempt["reason"], "unmonitored:", attempt["unmonitored"])
        return attempt

    async def on_trial(self, version):
        await self.reaches(version, "on-trial")
        await self.machine.until(f"""grep -q '"unmonitored":.[0-9]' {ATTEMPT}""")

    async def measure(self):
        self._measured.add(temperature := next(self._temperatures))
        await self.home.hears(temperature)

    async def is_monitoring(self, version):
        """The hospital then has every reading, and sees that release."""
        await self.measure()
        rows = self.ward.rows
        await until(lambda: self._measured <= {row.temperature for row in rows(tables.readings)}, PATIENCE)
        await until(lambda: (rows(tables.gateways)[0].summary or {}).get("version") == version, PATIENCE)
        await self.machine.until("[ $(ls -d /opt/vitalgate/release-* | wc -l) = 1 ]")
        assert not {"disk", "state"} & set(rows(tables.gateways)[0].summary["problems"])


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boot")
    maker = Maker(folder / "maker")
    script = f"echo '{maker.root.decode()}' >/root/root.json; scripts/install --trust /root/root.json"
    async with booted_home(build(folder, script + BORROWING)) as home:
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
            await home.machine.write("/opt/vitalgate/updater.toml", tomlkit.dumps(SETTINGS))
            async with Server(path, "--no-pages"):
                await home.machine.run("sync; systemctl start vitalgate")
                await (fleet := Fleet(home, ward, path, maker)).is_monitoring("0.1.0")
                yield fleet
        print(await home.machine.run("journalctl --no-hostname -u vitalgate -u vitalgate-updater"))


async def test_the_service_cannot_write_what_root_trusts_or_runs(fleet):
    find = "runuser -u vitalgate -- find /opt/vitalgate /etc/systemd/system ! -type l -writable"
    assert await fleet.machine.run(f"cd /; {find}") == ""


async def test_a_release_on_a_stick_that_migrates_the_database_and_crashes(fleet):
    await fleet.machine.plug_stick(fleet.thin("0.2.0", "crashes"))
    await fleet.on_trial("0.2.0")
    await fleet.machine.unplug("stick")
    fleet.home.uplink.stalled = True
    await fleet.measure()
    assert (await fleet.reaches("0.2.0", "failed"))["reason"] == "it crashed or hung"
    fleet.home.uplink.reset()
    await fleet.is_monitoring("0.1.0")


async def test_a_release_that_never_connects_stops_the_rollout(fleet):
    await fleet.roll_out(fleet.thin("0.3.0", "never-connects"))
    await fleet.on_trial("0.3.0")
    await fleet.measure()
    assert (await fleet.reaches("0.3.0", "failed"))["reason"] == "it did not reach the hospital"
    await fleet.is_monitoring("0.1.0")
    await fleet.hospital_has("stopped a rollout")


async def test_a_good_release_with_a_power_cut_in_its_build_and_another_in_its_trial(fleet):
    await fleet.roll_out(fleet.thin("0.4.0", "good"))
    await fleet.reaches("0.4.0", "building")
    await fleet.machine.cut_power()
    await fleet.machine.boot()
    await fleet.on_trial("0.4.0")
    await fleet.measure()
    await fleet.machine.cut_power()
    await fleet.machine.boot()
    await fleet.reaches("0.4.0", "installed")
    await fleet.is_monitoring("0.4.0")
    await fleet.hospital_has("finished a rollout")


async def test_a_forged_an_older_and_an_expired_release_on_a_stick(fleet, tmp_path):
    process = await fleet.home.service("MainPID")
    for release, words in (
        (fleet.thin("0.5.0", "good", Maker(tmp_path / "forger")), "a key that is not trusted"),
        (fleet.thin("0.3.0", "good"), "it is not newer than 0.4.0"),
        (fleet.thin("0.5.0", "good", days=-1), "it has expired"),
    ):
        await fleet.machine.plug_stick(release)
        await fleet.machine.until(f"grep -q '{words}' {ATTEMPT} && vitalgate release show | grep '{words}'")
        await fleet.machine.unplug("stick")
        await fleet.machine.until("! grep -q vitalgate-usb /proc/mounts")
    assert await fleet.home.service("MainPID") == process


async def test_this_project_as_a_whole_release_from_the_hospital(fleet, tmp_path):
    source, out = tmp_path / "source", tmp_path / "whole.vgrelease"
    shutil.copytree(PROJECT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    project = tomlkit.parse((source / "pyproject.toml").read_text())
    project["project"]["version"] = "0.6.0"
    (source / "pyproject.toml").write_text(tomlkit.dumps(project))
    with (source / "gateway/store/schema.py").open("a") as schema:
        schema.write(f"MIGRATIONS += ({MIGRATION!r},)\n")
    words = ("make", source, "--keys", fleet.maker.folder / "keys", "--platform", PLATFORM, "--out", out)
    made = await asyncio.to_thread(CliRunner().invoke, main, ["release", *map(str, words)])
    assert made.exit_code == 0, made.output
    await fleet.roll_out(out)
    await fleet.on_trial("0.6.0")
    await fleet.reaches("0.6.0", "installed")
    await fleet.is_monitoring("0.6.0")
