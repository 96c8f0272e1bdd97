"""Erasing a discharged patient: when it begins, and that nothing is left wherever it is cut short."""

import asyncio
import errno
import os
from contextlib import asynccontextmanager
from itertools import count

import aiomqtt
import pytest
import tomlkit
from click.testing import CliRunner

from gateway.cli import main
from gateway.daemon import erasure, leaving, shredding
from gateway.daemon.main import Daemon
from gateway.daemon.vacancy import Vacancy
from gateway.daemon.vacant import has_no_patient, is_erasing
from gateway.domain import events
from gateway.domain.errors import VitalgateError
from gateway.domain.reading import Reading
from gateway.wire.messages import Receipt
from tests.support.gateway import CONTACTS, configuration
from tests.support.home import FOUR, SHOCK, Home
from tests.support.network import until

PRIVATE = ["p-001", "Test Patient", "Example Street", "Test Relative", *(each["phone"] for each in CONTACTS)]
IN_THE_STATE = (
    *("vitalgate.db", "vitalgate.db-wal", "vitalgate.db.corrupt-1", "state.reserve", "tablet"),
    *("stethoscope/done/1-Test Patient.wav", "inbox/.hidden", "of-a-later-release"),
)
BESIDE_THE_CONFIGURATION = ("config.toml.bak", ".config.toml.swp", "home-17/config.toml")
THE_KITS = ("state/policies/triage", "state/secrets/password", "gateway.key", "home-18/config.toml")


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def card(folder, monkeypatch):
    """Returns its configuration. The patient is in every place that they can be."""
    mqtt = {"url": "mqtt://127.0.0.1:9", "username": "kit", "password": {"file": "state/secrets/password"}}
    text = "# Ring Test Relative first.\n" + tomlkit.dumps(configuration(mqtt=mqtt))
    for name in ("config.toml", "run/state.reserve", *BESIDE_THE_CONFIGURATION):
        put(folder / name, text)
    for name in IN_THE_STATE:
        put(folder / "state" / name, text)
    for name in THE_KITS:
        put(folder / name, "kept")
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(folder / "run"))
    return folder / "config.toml"


@pytest.fixture
def config(tmp_path, monkeypatch):
    path = card(tmp_path, monkeypatch)
    erasure.begin(path, tmp_path / "state", "p-001", 1)
    return path


def traces(folder):
    def all_of(path):
        return str(path.relative_to(folder)) + (path.read_text(errors="replace") if path.is_file() else "")

    return {path.name for path in folder.rglob("*") if any(word in all_of(path) for word in PRIVATE)}


def command(*words, config):
    return CliRunner().invoke(main, [*words, "--config", str(config)])


class PowerCut(BaseException):
    pass


@pytest.mark.slow
def test_a_cut_at_any_step_ends_untouched_or_erased(tmp_path, monkeypatch):
    def fails_from(step):
        calls = count()

        def or_cut(real):
            def call(*arguments):
                if next(calls) >= step:
                    raise PowerCut
                return real(*arguments)

            return call

        for name in ("fsync", "unlink", "rmdir", "replace"):
            cutting.setattr(os, name, or_cut(getattr(os, name)))

    for step in count():
        path = card(folder := tmp_path / str(step), monkeypatch)
        before = traces(folder)
        with monkeypatch.context() as cutting:
            fails_from(step)
            try:
                erasure.begin(path, folder / "state", "p-001", 1)
                erasure.finish(path)
            except PowerCut:
                was_cut = True
            else:
                was_cut = False
        if not has_no_patient(path):
            assert traces(folder) >= before
            continue
        if is_erasing(path):
            erasure.finish(path)
        assert (traces(folder), erasure.leftovers(path)) == (set(), [])
        assert {(folder / name).read_text() for name in THE_KITS} == {"kept"}
        if not was_cut:
            break
    assert step > 2 * len(IN_THE_STATE)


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


def test_the_command_begins_no_erasure(tmp_path, monkeypatch):
    result = command("erase", config=card(tmp_path, monkeypatch))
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
