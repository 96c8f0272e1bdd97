"""What something outside sees of a server, on a real broker, as each part crashes or hangs."""

import asyncio
import signal
import threading
from contextlib import AsyncExitStack
from types import SimpleNamespace

import aiohttp
import aiomqtt
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from prometheus_client.parser import text_string_to_metric_families
from structlog.testing import capture_logs

from gateway import supervisor
from gateway.domain.errors import VitalgateError
from gateway.hospital import leader, link, server, watchdog
from gateway.hospital.db.database import Database
from gateway.hospital.monitoring import checks, heartbeat
from gateway.hospital.storage import upkeep
from gateway.wire import topics
from gateway.wire.records import batch
from tests.hospital.client import Browser
from tests.hospital.homes import Ward, alert
from tests.hospital.phones import FALLBACK
from tests.hospital.servers import configure
from tests.hospital.test_commands import run
from tests.hospital.test_server_troubles import page_with
from tests.support.network import free_port, until
from tests.support.sms import SmsEndpoint

only_sqlite = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
async def hospital(tmp_path, database_url, broker, monkeypatch):
    for module, name, seconds in (
        (watchdog, "_LOOK_EVERY", 0.05),
        (checks, "_LOOK_EVERY", 0.05),
        (leader, "_SLOW_TICK", 0.05),
        (supervisor, "_MENDED_AFTER", 0.5),
        (checks, "_HUNG_AFTER", 1.0),
        (checks, "_LEADERLESS_AFTER", 1.0),
    ):
        monkeypatch.setattr(module, name, seconds)
    async with AsyncExitStack() as stack:
        sms = await stack.enter_async_context(SmsEndpoint())
        paging = {
            "sms": [{"provider": "http", "url": sms.url}],
            "fallback": [{"name": "Switchboard", "phone": FALLBACK}],
            "monitoring": {"least_free_mb": 1},
        }
        path, settings = configure(tmp_path, broker.url, database_url, web={"port": 0}, **paging)
        ward = Ward(settings, stack.enter_context(Database(settings.hospital)))

        async def start(**changes):
            own = configure(tmp_path, broker.url, database_url, web={"port": 0}, **paging | changes)[1]
            running = server.running(own, ward.database, link.Link(own, ward.database))
            url = await stack.enter_async_context(running)
            client = aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True))
            return Browser(ward, await stack.enter_async_context(client))

        async def publish(home, channel, payload):
            async with aiomqtt.Client("127.0.0.1", broker.port) as client:
                await client.publish(topics.up(home.gateway, channel), payload, qos=1)

        yield SimpleNamespace(ward=ward, sms=sms, start=start, publish=publish, config=("--config", path))


async def only_failing(site, *names):
    """Waits until /healthz names just these."""
    async with asyncio.timeout(40):
        while True:
            response = await site.client.get("/healthz")
            said = await response.json()
            if {name for name, word in said["checks"].items() if word != "ok"} == set(names):
                assert (response.status, said["status"]) == ((503, "failing") if names else (200, "ok"))
                return said
            await asyncio.sleep(0.05)


def break_it(monkeypatch, owner, name, how):
    """Returns an event that mends it."""
    real, mended = getattr(owner, name), asyncio.Event()

    async def broken(*args, **named):
        if how == "crashes" and not mended.is_set():
            raise RuntimeError
        await mended.wait()
        return await real(*args, **named)

    monkeypatch.setattr(owner, name, broken)
    return mended


async def test_anyone_sees_that_the_broker_or_the_database_fails_and_no_more(
    hospital, broker, disk, database_url
):
    site = await hospital.start()
    names = ["broker", "ingest", "pager", "database", "packing", *([] if database_url else ["disk"])]
    assert await only_failing(site) == {"status": "ok", "checks": dict.fromkeys(names, "ok")}
    broker.kill()
    await only_failing(site, "broker")
    broker.start()
    disk.read_only = True
    await only_failing(site, "database", "ingest", "pager")
    disk.read_only = False
    await only_failing(site)


@pytest.mark.slow
@only_sqlite
async def test_a_broker_that_hangs(hospital, broker, monkeypatch):
    monkeypatch.setattr(link, "_KEEPALIVE", 2)
    await only_failing(site := await hospital.start())
    broker.process.send_signal(signal.SIGSTOP)
    await only_failing(site, "broker")
    broker.process.send_signal(signal.SIGCONT)
    await only_failing(site)


@only_sqlite
@pytest.mark.parametrize("how", ["crashes", "hangs"])
@pytest.mark.slow
async def test_ingest_that_fails(hospital, monkeypatch, how):
    monkeypatch.setitem(watchdog._TEXTED_AFTER, "hung:storing", 0.1)
    await only_failing(site := await hospital.start())
    mended, home = break_it(monkeypatch, link, "file_despite_faults", how), hospital.ward.enrol()
    await hospital.publish(home, "events", batch([home.reading()]))
    await only_failing(site, "ingest")
    if how == "hangs":
        await site.sign_in()
        await page_with(site, "storing: it makes no progress")
        assert "keeps failing" in (await until(lambda: hospital.sms.to(FALLBACK)))[0]
    mended.set()
    await only_failing(site)


@only_sqlite
@pytest.mark.parametrize("how", ["crashes", "hangs"])
@pytest.mark.slow
async def test_a_pager_that_fails_shows_in_every_process(hospital, monkeypatch, how):
    await only_failing(leading := await hospital.start())
    await only_failing(other := await hospital.start())
    real, mended = leader.census.revision, threading.Event()

    def broken(*args):
        if how == "crashes" and not mended.is_set():
            raise RuntimeError
        mended.wait()
        return real(*args)

    monkeypatch.setattr(leader.census, "revision", broken)
    try:
        for site in (leading, other):
            await only_failing(site, "pager")
    finally:
        mended.set()
    await only_failing(other)


@only_sqlite
@pytest.mark.parametrize("how", ["crashes", "hangs"])
@pytest.mark.slow
async def test_packing_that_fails(hospital, monkeypatch, how):
    mended = threading.Event()

    def broken(*_):
        if how == "crashes" and not mended.is_set():
            raise RuntimeError
        mended.wait()
        yield upkeep.Done()

    monkeypatch.setattr(upkeep, "sweep", broken)
    for name in ("_FIRST_WAIT", "_HUNG_AFTER"):
        monkeypatch.setattr(upkeep, name, 0.05)
    try:
        await only_failing(site := await hospital.start(), "packing")
    finally:
        mended.set()
    await only_failing(site)


@only_sqlite
async def test_a_lead_that_is_held_by_a_frozen_process(hospital):
    async with AsyncExitStack() as frozen:
        assert hospital.ward.database.try_to_lead(frozen)
        await only_failing(site := await hospital.start(), "pager")
    await only_failing(site)


@only_sqlite
async def test_a_page_that_no_provider_takes(hospital):
    site = await hospital.start(sms=[{"provider": "http", "url": f"http://127.0.0.1:{free_port()}/"}])
    await only_failing(site)
    hospital.ward.events(hospital.ward.enrol(), alert())
    await only_failing(site, "pager")


@only_sqlite
async def test_a_disk_that_is_nearly_full_or_has_lost_the_database(hospital):
    await only_failing(site := await hospital.start())
    await only_failing(await hospital.start(monitoring={"least_free_mb": 10**12}), "disk")
    file = hospital.ward.settings.hospital.state_dir / "hospital.db"
    file.rename(moved := file.with_name("moved"))
    async with asyncio.timeout(20):
        while (await (await site.client.get("/healthz")).json())["checks"]["disk"] == "ok":
            await asyncio.sleep(0.05)
    moved.rename(file)


@only_sqlite
@pytest.mark.slow
async def test_it_answers_while_the_database_hangs(hospital):
    await only_failing(site := await hospital.start())
    with hospital.ward.database.writing():
        await only_failing(site, "database", "pager")
    await only_failing(site)


async def test_metrics_need_a_token_or_an_admin_and_name_nobody(hospital):
    async def status(token="", path="/metrics"):
        return (await site.client.get(path, headers={"Authorization": f"Bearer {token}"})).status

    await only_failing(site := await hospital.start())
    narrow = run("token", "add", "prometheus", "--metrics", *hospital.config).strip()
    wide = run("token", "add", "records", *hospital.config).strip()
    assert [await status(each) for each in ("", "wrong", narrow, wide)] == [401, 401, 200, 200]
    assert await status(narrow, "/fhir/Patient") == 401
    run("token", "remove", "prometheus", *hospital.config)
    await site.sign_in("clinician")
    assert await status(narrow) == 401

    ward = hospital.ward
    ward.enrol("home-18", "p-002")
    ward.manifest(home := ward.enrol(), backlog=7)
    await hospital.publish(home, "events", batch([home.record(alert())]))
    await site.sign_in("admin")
    text = await page_with(site, 'vitalgate_texts_total{outcome="accepted"} 1', "/metrics")
    samples = (each for family in text_string_to_metric_families(text) for each in family.samples)
    found = {(each.name.removeprefix("vitalgate_"), *each.labels.values()): each.value for each in samples}
    assert (
        found.items()
        >= {
            ("healthy", "broker"): 1,
            ("leader",): 1,
            ("messages_total", "taken"): 1,
            ("messages_total", "stored"): 1,
            ("gateways", "online"): 1,
            ("gateways", "never_connected"): 1,
            ("backlog_records",): 7,
        }.items()
    )
    assert not any(private in text for private in ("p-00", "home-1", "Test Patient", "+1202", "SpO2"))


@only_sqlite
@pytest.mark.slow
async def test_the_heartbeat_is_sent_only_while_healthy_and_outlasts_its_monitor(
    hospital, broker, monkeypatch
):
    beats, answers = [], ["hang", 302]

    async def monitor(request):
        beats.append(request.path)
        if (answer := answers.pop(0) if answers else 200) == "hang":
            await asyncio.sleep(1)
        return web.Response(status=200 if answer == "hang" else answer, headers={"Location": "/elsewhere"})

    def logged(words):
        return until(lambda: words in str(logs))

    monkeypatch.setattr(heartbeat, "_ANSWER_WITHIN", 0.5)
    (app := web.Application()).router.add_get("/{any}", monitor)
    async with TestServer(app, host="127.0.0.1") as outside:
        url = str(outside.make_url("/s3cret"))
        with capture_logs() as logs:
            await hospital.start(
                monitoring={"heartbeat_url": url, "heartbeat_every": "1 s", "least_free_mb": 1}
            )
            await logged("reaches the monitor again")
            broker.kill()
            await logged("withheld, as these fail: broker")
            sent = len(beats)
            await asyncio.sleep(1.2)
            assert len(beats) == sent
            broker.start()
            await until(lambda: len(beats) > sent)
    assert set(beats) == {"/s3cret"} and "s3cret" not in str(logs)
    assert "no answer in time" in str(logs)


@pytest.mark.parametrize("url", ["http://monitor.example/s3cret", "s3cret", "ftp://monitor.example/s3cret"])
def test_a_heartbeat_in_plain_text_is_refused_without_quoting_it(tmp_path, url):
    with pytest.raises(VitalgateError, match=r"monitoring\.heartbeat_url.*https://") as refusal:
        configure(tmp_path, monitoring={"heartbeat_url": url})
    assert "s3cret" not in str(refusal.value)


@only_sqlite
def test_fleet_exits_non_zero_while_a_gateway_has_a_problem(ward, tmp_path):
    config = ("--config", tmp_path / "hospital.toml")
    run("fleet", *config)
    home = ward.enrol()
    assert "never connected" in run("fleet", *config, fails=True)
    ward.manifest(home)
    assert "none" in run("fleet", *config)
    ward.manifest(home, problems={"disk": "nearly full"})
    assert "nearly full" in run("fleet", "--json", *config, fails=True)
