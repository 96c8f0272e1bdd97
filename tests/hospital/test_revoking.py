"""A lost kit, at a real mosquitto with the settings that `hospital init` wrote."""

import asyncio
import shutil
import time
from pathlib import Path

import pytest

from gateway.hospital.care import alerts, revoked
from gateway.hospital.db import tables
from gateway.wire.topics import down, up
from tests.hospital.homes import Home, alert
from tests.hospital.servers import ShippedBroker
from tests.hospital.test_backups import opened
from tests.hospital.test_commands import run
from tests.hospital.test_readers import ACL, broker, settings, topics_until
from tests.hospital.test_websockets import enrol, here, init  # noqa: F401 - `here` is a fixture
from tests.support.network import free_port

NOT_YET = "IS NOT SHUT OUT AT THE BROKER YET"


async def passes(server, home, gateway):
    """Whether a message gets up, and one down. The broker answers each client in order."""
    await home.publish(up(gateway, "events"), b"{}", 1)
    await server.publish(down(gateway, "plan"), b"{}", 1)
    await home.subscribe(down(gateway, "+"), 1)
    heard = []
    for client in (server, home):
        heard.append(len(client.messages) > 0)
        while len(client.messages):
            await anext(client.messages)
    return heard


async def comes_to(wanted, *ends):
    async with asyncio.timeout(20):
        while await passes(*ends) != wanted:
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("way", [(), ("--websockets",)])
async def test_a_live_connection_and_a_new_one_are_shut_out_and_no_other(way):
    init("--websockets-port", free_port())
    lost, other, shipped = enrol("home-1", *way), enrol("home-10"), ACL.read_text()
    with broker():
        async with settings().mqtt.client("server") as server, other.client("home-10") as neighbour:
            await server.subscribe(up("+", "events"), 1)
            await neighbour.subscribe(down("home-10", "+"), 1)
            async with lost.client("home-1") as live:
                await comes_to([True, True], server, live, "home-1")
                assert "told the broker" in run("revoke", "home-1")
                await comes_to([False, False], server, live, "home-1")
            async with lost.client("home-10") as again:
                await again.subscribe("#", 1)
                assert await passes(server, again, "home-1") == [False, False]
                await neighbour.publish(up("home-10", "events"), b"{}", 1)
                assert await topics_until(up("home-10", "events"), server) == [up("home-10", "events")]
                run("revoke", "home-1", "--undo")
                await comes_to([True, True], server, again, "home-1")
    assert ACL.read_text() == shipped


def test_another_hospitals_broker_is_not_signalled():
    init()
    enrol("home-1")
    run(
        "init",
        "other",
        "--broker",
        f"mqtts://127.0.0.1:{(port := free_port())}",
        "--server-port",
        free_port(),
    )
    with ShippedBroker(Path("other"), port):
        assert NOT_YET in run("revoke", "home-1", fails=True)


def test_the_server_neither_hears_nor_tells_it_whatever_the_broker_does(ward, tmp_path):
    config = ("--config", tmp_path / "hospital.toml")
    lost, other = ward.enrol(), ward.enrol("home-18", "p-002")
    ward.manifest(lost)
    assert "no gateway is called" in run("revoke", "home-71", *config, fails=True)
    told = run("revoke", "home-17", *config, fails=True)
    assert "p-001 is not monitored" in told and NOT_YET in told and "name it with --acl" in told

    ward.events(lost, alert())
    assert ward.send(lost, "manifest", lost.manifest()) == []
    assert (ward.rows(tables.alerts), ward.rows(tables.reviews)) == ([], [])
    assert ward.patient_state().state == "offline"
    assert {gateway for gateway, *_ in ward.orders_sent()} == {"home-18"}
    assert ward.manifest(other)
    assert "revoked" in run("fleet", *config, fails=True)
    assert [row.patient for row in ward.rows(tables.audit) if "revoked" in row.action] == ["p-001"]


def test_a_revoked_kit_that_goes_on_talking_does_not_hide_its_patients_silence(ward, tmp_path):
    ward.manifest(lost := ward.enrol())
    run("revoke", "home-17", "--config", tmp_path / "hospital.toml", fails=True)
    revoked_at = time.time()
    ward.send(lost, "manifest", lost.manifest())
    ward.do(alerts.watch_for_quiet, revoked_at + 600, 600, "2026-01-01", may_raise=True)
    assert [(row.patient, row.kind) for row in ward.rows(tables.alerts)] == [("p-001", alerts.QUIET.kind)]


@pytest.mark.parametrize("first", ["revoke", "assign"])
def test_the_patient_gets_another_gateway_and_the_id_is_never_issued_again(first):
    init()
    enrol("home-1")
    steps = [("revoke", "home-1"), ("assign", "p-home-1", "home-2")]
    for words in steps if first == "revoke" else reversed(steps):
        run(*words, fails=words[0] == "revoke")
        if words[0] == "revoke":
            assert "was revoked" in run("assign", "p-home-1", "home-1", "--out", "new", fails=True)
    assert "\nhome-1 " not in run("fleet", fails=True)
    assert "was revoked" in enrol("home-1", "--patient", "p-2", "--out", "new", fails=True)
    assert "gateway's id may have only" in run("revoke", "x\nuser y", "--not-enrolled", fails=True)
    assert "not revoked" in run("revoke", "home-2", "--undo", fails=True)


@pytest.mark.parametrize("lost", [None, "site/state", "site/broker"])
async def test_it_outlasts_a_restore_of_an_earlier_backup(lost):
    init()
    kit = enrol("home-1")
    run("backup", "backup.zip")
    assert NOT_YET in run("revoke", "home-1", fails=True)
    assert NOT_YET in run("revoke", "home-9", "--not-enrolled", fails=True)
    if lost:
        shutil.rmtree(lost)

    assert "home-1 is revoked" in run("restore", "backup.zip")

    with opened() as ward:
        assert ward.do(revoked.every) == {"home-1", "home-9"}
        home = Home("home-1", "p-home-1")
        assert ward.send(home, "manifest", home.manifest()) == []
    with broker():
        async with settings().mqtt.client("server") as server, kit.client("home-1") as thief:
            await server.subscribe(up("+", "events"), 1)
            await thief.subscribe(down("home-1", "+"), 1)
            assert await passes(server, thief, "home-1") == [False, False]
