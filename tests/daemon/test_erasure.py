"""Erasing a discharged patient: when it begins, and what is left. The drill `erasure-cuts` cuts the power."""

import asyncio
import errno
import os
from contextlib import asynccontextmanager

import aiomqtt
import pytest
import tomlkit
from click.testing import CliRunner

from gateway import shredding
from gateway.cli import main
from gateway.daemon import erasure, leaving
from gateway.daemon.main import Daemon
from gateway.daemon.vacancy import Vacancy
from gateway.domain import events
from gateway.domain.errors import VitalgateError
from gateway.domain.reading import Reading
from gateway.release import attempt
from gateway.updater.machine import Machine
from gateway.wire.messages import Receipt
from tests.support.gateway import configuration
from tests.support.home import FOUR, SHOCK, Home
from tests.support.network import until
from tests.support.used_kit import put, traces, used_kit


@pytest.fixture
def config(tmp_path, monkeypatch):
    path = used_kit(tmp_path)
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path / "run"))
    erasure.begin(path, tmp_path / "state", "p-001", 1)
    return path


def command(*words, config):
    return CliRunner().invoke(main, [*words, "--config", str(config)])


def test_the_old_bytes_are_overwritten_and_no_link_is_followed(config, tmp_path_factory):
    put(outside := tmp_path_factory.mktemp("outside") / "theirs", "not the gateway's")
    (config.parent / "state/soft").symlink_to(outside.parent)
    (config.parent / "state/hard").hardlink_to(outside)
    with config.open("rb") as details, (config.parent / "state/vitalgate.db").open("rb") as database:
        erasure.finish(config)
        assert set(details.read()) == set(database.read()) == {0}
    assert (outside.read_text(), erasure.leftovers(config)) == ("not the gateway's", [])


def test_an_erased_gateway_passes_check_and_says_what_it_waits_for(config):
    erasure.finish(config)
    for words, code in ((["check"], 0), (["status"], 0), (["doctor"], 1), (["alert", "test"], 1)):
        result = command(*words, config=config)
        assert (result.exit_code, "waits for a patient" in result.output) == (code, True)
    config.write_text(config.read_text().replace("erased = true", ""))
    assert command("check", config=config).exit_code == 1


def test_a_state_folder_that_holds_the_configuration_is_not_emptied(config):
    with pytest.raises(VitalgateError, match="a folder of its own"):
        erasure.begin(config, config.parent, "p-001", 1)


def test_the_command_begins_no_erasure(tmp_path):
    result = command("erase", config=used_kit(tmp_path))
    assert (result.exit_code, "config.toml" in traces(tmp_path)) == (1, True)


def read_only(*_):
    raise OSError(errno.EROFS, os.strerror(errno.EROFS))


async def test_a_configuration_that_cannot_be_written_is_never_called_erased(config, monkeypatch):
    with monkeypatch.context() as sandbox:
        sandbox.setattr(erasure, "write_over", read_only)
        vacancy = Vacancy(config)
        waiting = asyncio.create_task(vacancy.wait())
        await vacancy.listening.wait()
        while "Problem" not in (said := (await asyncio.to_thread(command, "status", config=config)).output):
            pass
        shown = await asyncio.to_thread(command, "release", "show", config=config)
        assert "no release until it has a patient" in shown.output
        machine = Machine(attempt.Home(config.parent), config.parent / "state", config)
        assert await asyncio.to_thread(machine.has_no_patient)
        vacancy.end("stop")
        await waiting
    assert "not finished erasing" in said and "sudo vitalgate erase" in said
    assert traces(config.parent) == {"config.toml", "erasing"}
    assert command("erase", config=config).exit_code == 0
    assert traces(config.parent) == {"erasing"}


@pytest.mark.parametrize("card_works", [True, False])
@pytest.mark.parametrize(
    "next_one", [{"plan": {"version": 3}}, {"patient": {"id": "p-002", "name": "B", "address": "C"}}]
)
async def test_files_that_were_copied_in_meanwhile_are_kept_and_monitored(
    config, monkeypatch, next_one, card_works
):
    config.write_text(text := tomlkit.dumps(configuration(**next_one)))
    if not card_works:
        monkeypatch.setattr(shredding, "_overwrite", read_only)
    assert await Vacancy(config).wait() == "monitor"
    assert (config.read_text(), (config.parent / "state/vitalgate.db").exists()) == (text, not card_works)


def test_only_the_order_for_the_discharge_in_force_counts():
    home = Home(FOUR)
    home.event(events.ErasureOffered("p-001", 1))
    home.event(events.DischargeOffered("p-001", 2, {}))
    for patient, version in (("p-001", 1), ("p-001", 3), ("p-002", 2)):
        home.event(events.ErasureOffered(patient, version))
    assert not home.view.may_erase
    home.event(events.ErasureOffered("p-001", 2))
    home.restart(reboot=True)
    assert home.view.may_erase


def test_a_text_that_is_owed_holds_it_back():
    home = Home(FOUR)
    home.spot(**SHOCK)
    working, home.network = home.network, lambda text: events.TextFailed(text.text_id, "no signal")
    home.event(events.DischargeOffered("p-001", 2, {each.id: each.revision for each in home.alerts()}))
    home.event(events.ErasureOffered("p-001", 2))
    assert not home.view.may_erase
    home.network = working
    home.wait(60)
    assert home.view.may_erase


@asynccontextmanager
async def running_daemon(folder, monkeypatch, **tables):
    monkeypatch.setattr(leaving, "_LOOK_EVERY", 0.01)
    put(folder / "config.toml", tomlkit.dumps(configuration(**tables)))
    daemon, stop = Daemon(folder / "config.toml", lambda emit: asyncio.Event().wait()), asyncio.Event()
    running = asyncio.create_task(daemon.run(stop))
    await daemon.ready.wait()
    daemon.hub.emit(Reading("cuff", {"weight": 70}, {}))
    yield daemon
    stop.set()
    await running


def discharge_and_erase(hub):
    hub.emit(events.DischargeOffered("p-001", 2, {}))
    hub.emit(events.ErasureOffered("p-001", 2))


async def receipt(hub, *, short_by=0, **fields):
    await until(lambda: not hub.store.waiting)
    progress = hub.store.runs[hub.store.run_id]
    progress.sent, progress.receipted = ((1, progress.last),), ((1 + short_by, progress.last),)
    hub.hear(Receipt(gateway="home-17", token="t", runs={}, **fields))


@pytest.mark.slow
async def test_it_begins_only_when_a_hospital_that_knows_the_patient_has_every_record(tmp_path, monkeypatch):
    async with running_daemon(tmp_path, monkeypatch) as daemon:
        discharge_and_erase(hub := daemon.hub)
        assert not hub.may_erase()
        for fields in ({"short_by": 1}, {"knows_patient": False}):
            await receipt(hub, **fields)
            assert not hub.may_erase()
        await receipt(hub)
        await until(lambda: daemon.is_erasing)
    erasure.finish(tmp_path / "config.toml")
    assert traces(tmp_path) == set()


@pytest.mark.slow
async def test_the_homes_broker_retains_nothing_of_it(tmp_path, monkeypatch, broker):
    async def retained():
        async with aiomqtt.Client("127.0.0.1", broker.port) as client:
            await client.subscribe("#")
            await client.publish("last", qos=1)
            topics = set()
            while (message := await anext(client.messages)).topic.value != "last":
                topics |= {message.topic.value} if message.retain else set()
            return topics

    async with aiomqtt.Client("127.0.0.1", broker.port) as client:
        for topic in ("home/patch", "home/lamp"):
            await client.publish(topic, '{"temperature": 36.9}', qos=1, retain=True)
    tables = {
        "home_mqtt": {"url": broker.url, "publish": True},
        "sensors": [{"name": "patch", "device": "mqtt", "topic": "home/patch"}],
    }
    async with running_daemon(tmp_path, monkeypatch, **tables) as daemon:
        while "vitalgate/home/home-17/availability" not in await retained():
            await asyncio.sleep(0.05)
        discharge_and_erase(daemon.hub)
        await receipt(daemon.hub)
        await until(lambda: daemon.is_erasing)
    assert await retained() == {"home/lamp"}
