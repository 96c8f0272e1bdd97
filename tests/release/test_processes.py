"""Real environments, daemons and a broker, with only systemd played. With `-s` it prints the gaps."""

import asyncio
import json
import shutil
import sqlite3
import sysconfig
from contextlib import closing
from datetime import datetime
from itertools import count, groupby, pairwise
from operator import itemgetter
from pathlib import Path

import pytest

from gateway.release.attempt import Attempt, Home
from gateway.release.staging import Staged
from gateway.store.rows import DATABASE
from gateway.updater.machine import Machine
from gateway.updater.main import update
from gateway.updater.settings import Settings
from tests.release.making import Maker, thin_wheel
from tests.support.gateway import Gateway, Subscriber, configuration
from tests.support.network import Mosquitto, until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

LIBRARIES = [Path(__file__).parents[2], sysconfig.get_path("purelib")]
SETTINGS = Settings(calm="1s", patience="20s", trial="15s", trust_the_clock=True)


class WithoutSystemd(Machine):
    def __init__(self, home, gateway):
        super().__init__(home, gateway.state_dir, gateway.config_path)
        self._gateway, self._loop = gateway, asyncio.get_running_loop()

    def restart(self, within):
        for step in (self._gateway.stop, self._gateway.start):
            asyncio.run_coroutine_threadsafe(step(), self._loop).result()

    def _user(self):
        return {}


async def stream(client):
    """The broker keeps none of these for a gateway that is away."""
    for beat in count():
        await client.publish("home/strap", json.dumps({"heart_rate": 70 + beat % 5}))
        await asyncio.sleep(0.5)


async def test_a_release_that_crashes_and_then_a_good_one_each_of_which_migrates(tmp_path):
    maker, home, stick = Maker(tmp_path / "maker"), Home(tmp_path / "opt"), tmp_path / "usb" / "sda1"
    for folder in (stick, home.wheels, first := home.folder / "release-first"):
        folder.mkdir(parents=True)
    home.trust_root.write_bytes(maker.root)
    home.current.symlink_to(first)
    with Mosquitto(tmp_path) as broker:
        strap = {"name": "strap", "device": "mqtt", "topic": "home/strap"}
        tables = {"home_mqtt": {"url": broker.url}, "sensors": [strap], "policy": {"usb": str(stick.parent)}}
        program = [home.current / "bin" / "vitalgate", "run"]
        gateway = Gateway(tmp_path, configuration(broker.url, **tables), program=program)
        machine = WithoutSystemd(home, gateway)
        machine.build(first, [], [thin_wheel(tmp_path, "0.1.0", "good", LIBRARIES, migrates=False)])
        async with Subscriber(broker.port) as hospital, gateway:
            streaming = asyncio.create_task(stream(hospital.client))
            for version, behaviour, running, words in (
                ("0.2.0", "crashes", "0.1.0", "failed: it crashed or hung"),
                ("0.3.0", "good", "0.3.0", "was installed"),
            ):
                own = thin_wheel(tmp_path, version, behaviour, LIBRARIES)
                shutil.move(maker.sign(version, [own]), stick / "new.vgrelease")
                last = Attempt.read(home).offer
                await until(lambda last=last: set(Staged(gateway.state_dir).offers().open) - {last}, 60)
                await asyncio.to_thread(update, machine, SETTINGS, "0.1.0")
                attempt = Attempt.read(home)
                assert attempt.in_words == f"release {version} {words}"
                assert (await gateway.status())["version"] == running
                print(f"\n{attempt.in_words}; from each stop to the next answer: {attempt.unmonitored} s")
            streaming.cancel()
            await gateway.stop()
    with closing(sqlite3.connect(gateway.state_dir / DATABASE)) as db:
        stored = {json.loads(body)["id"] for (body,) in db.execute("SELECT body FROM records")}
    by_time = sorted(hospital.readings, key=itemgetter("time"))
    runs = [list(run) for _, run in groupby(by_time, lambda each: each["id"].partition("-")[0])]
    # A crash can come between sending a streamed reading and storing it.
    assert len(runs) == 4 and {each["id"] for run in runs for each in run[:-1]} <= stored
    for old, new in pairwise(runs):
        gap = datetime.fromisoformat(new[0]["time"]) - datetime.fromisoformat(old[-1]["time"])
        print(f"No reading for {gap.total_seconds():.1f} s.")
