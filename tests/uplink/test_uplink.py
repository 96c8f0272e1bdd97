"""The uplink and the store against a real mosquitto."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager

import pytest
import trustme

from gateway.domain import ranges, signatures
from gateway.domain.events import Answered, Health, PlanOffered, UsualOffered
from gateway.store.rows import Kind, Row
from gateway.uplink import session, uplink
from gateway.uplink.broker import BrokerSettings
from gateway.wire import topics
from gateway.wire.messages import KNOCK, Answer, PlanOrder, Receipt, Summary, UsualOrder
from gateway.wire.support import Restart, SupportOrder
from tests.store.test_store import running
from tests.support.gateway import Subscriber
from tests.support.home import care_plan
from tests.support.network import FaultyLink, Mosquitto, free_port, until

KEY, RUN = signatures.new_private_key(), "a" * 16
SUMMARY = Summary(
    version="0", patient="p", level="unknown", reasons=(), plan_version=1, policies={}, sensors={}, alerts=(),
    problems={}, backlog=0,
)  # fmt: skip


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(uplink, "_BETWEEN_MANIFESTS", 0.05)
    monkeypatch.setattr(uplink, "MANIFEST_INTERVAL", 0.2)
    monkeypatch.setattr(uplink, "_AFTER_REFUSAL", 0)


@asynccontextmanager
async def linked(store, url, key=None, **credentials):
    hooks = uplink.Hooks(store.said.append, lambda: SUMMARY, lambda: None, None, on_support=store.said.append)
    settings = BrokerSettings(url=url, **credentials)
    task = asyncio.create_task(
        uplink.Uplink("home-17", settings, key and signatures.public_key(key), store, hooks).run()
    )
    yield
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


def add(store, count, kind=Kind.STREAM):
    for _ in range(count):
        sequence = store.next_sequence()
        store.add(Row(sequence, kind, 0.0, json.dumps({"id": sequence}).encode()))


def ids(records):
    return [record["id"] for record in records]


async def stored(store, last):
    await until(lambda: store.runs[store.run_id].last == last)


async def test_events_go_ahead_of_a_backlog_and_nothing_is_repeated(tmp_path, broker):
    async with Subscriber(broker.port) as hospital, running(tmp_path) as store:
        add(store, 20_000)
        add(store, 1, Kind.EVENT)
        await stored(store, 20_001)
        async with linked(store, broker.url):
            await until(lambda: hospital.readings, 10)
            add(store, 1)
            await until(lambda: not store.runs[RUN].unsent() and len(hospital.readings) == 20_001)
        async with linked(store, broker.url):
            add(store, 1, Kind.EVENT)
            await until(lambda: len(hospital.events) == 2)
    assert hospital.events[0]["at"] < hospital.readings[0]["at"]
    assert sorted(ids(hospital.readings)) == [*range(1, 20_001), 20_002]
    assert hospital.statuses[:2] == [{"online": True, "version": "0"}, {"online": False}]


async def test_a_live_reading_overtakes_the_backlog(tmp_path, broker):
    async with Subscriber(broker.port) as hospital, running(tmp_path) as store:
        add(store, 5000)
        await stored(store, 5000)

        def add_one_after_the_first_batch(run):
            del store.progressed
            add(store, 1)

        store.progressed = add_one_after_the_first_batch
        async with linked(store, broker.url):
            await until(lambda: len(hospital.readings) == 5001)
    assert ids(hospital.readings)[-1] == 5000


async def test_a_silent_stall_and_a_broker_restart_lose_nothing(tmp_path, broker, monkeypatch):
    monkeypatch.setattr(session, "PATIENCE", 0.5)
    monkeypatch.setattr(uplink, "PATIENCE", 0.5)
    async with (
        Subscriber(broker.port) as hospital,
        FaultyLink(broker.port) as link,
        running(tmp_path) as store,
    ):
        async with linked(store, link.url):
            add(store, 10)
            await until(lambda: len(hospital.readings) >= 10)
            link.stalled = True
            add(store, 10)
            await until(lambda: "cannot reach" in (store.said[-1].problem or ""))
            link.stalled = False
            await until(lambda: len(set(ids(hospital.readings))) == 20)
            broker.stop()
            add(store, 10)
            broker.start()
            await until(lambda: len(set(ids(hospital.readings))) == 30)
        assert Health("hospital", None) in store.said


async def answer(hospital, held, key=KEY, gateway="home-17"):
    """Reply to the next manifest."""
    seen = len(hospital.manifests)
    await until(lambda: len(hospital.manifests) > seen)
    sealed = Receipt(gateway=gateway, token=hospital.manifests[-1]["token"], runs={RUN: held}).sealed(key)
    await hospital.client.publish(topics.down("home-17", "receipt"), sealed, qos=1)
    return sealed


async def test_what_receipts_lack_is_sent_again_even_after_the_hospital_restores_a_backup(tmp_path, broker):
    async with (
        Subscriber(broker.port) as hospital,
        running(tmp_path) as store,
        linked(store, broker.url, KEY),
    ):
        progress = store.runs[RUN]
        add(store, 10)
        await until(lambda: progress.sent == ((1, 10),) and len(hospital.readings) == 10)
        assert progress.unreceipted() == ((1, 10),)
        while len(hospital.readings) == 10:
            await answer(hospital, ((1, 3), (6, 10)))
        await until(lambda: len(hospital.readings) >= 12)
        assert ids(hospital.readings)[10:12] == [4, 5]
        await answer(hospital, ((1, 999),))
        await until(lambda: progress.receipted == ((1, 10),))
        await store.call(
            lambda database: database.connection.executescript("DELETE FROM records WHERE key & 255 = 7")
        )
        hospital.readings.clear()
        while not hospital.readings:
            await answer(hospital, ((1, 5),))
        assert ids(hospital.readings)[:4] == [6, 8, 9, 10]
        await until(lambda: hospital.manifests[-1]["runs"][RUN] == {"last": 10, "gone": [[7, 7]]})


async def test_forged_replayed_and_misaddressed_orders_are_refused(tmp_path, broker):
    async with (
        Subscriber(broker.port) as hospital,
        running(tmp_path) as store,
        linked(store, broker.url, KEY),
    ):
        add(store, 10)
        await stored(store, 10)
        first = await answer(hospital, ((1, 2),))
        await answer(hospital, ((1, 4),))
        await answer(hospital, ((1, 10),), key=signatures.new_private_key())
        await answer(hospital, ((1, 10),), gateway="home-18")
        plan = PlanOrder(gateway="home-17", plan=care_plan(version=2))
        for channel, payload in [
            ("receipt", first),
            ("answer", plan.sealed(KEY)),
            ("plan", plan.model_dump_json()),
            ("plan", b"\xff" + b"[" * 100_000),
            ("plan", b" " * 5_000_000),
            ("plan", plan.sealed(KEY)),
            ("answer", Answer(gateway="home-17", alert="a.1", by="Ward 4").sealed(KEY)),
        ]:
            await hospital.client.publish(topics.down("home-17", channel), payload, qos=1)
        await until(lambda: isinstance(store.said[-1], Answered))
        orders = [event for event in store.said if not isinstance(event, Health)]
        assert orders == [PlanOffered(plan.plan), Answered("a.1", "Ward 4", "doctor", revision=0, serial=0)]
        assert ranges.size(store.runs[RUN].receipted) == 4


async def test_a_usual_is_taken_once_and_only_in_reply_to_a_manifest(tmp_path, broker):
    async with (
        Subscriber(broker.port) as hospital,
        running(tmp_path) as store,
        linked(store, broker.url, KEY),
    ):
        token = (await until(lambda: hospital.manifests))[-1]["token"]

        def usual(weight, key=KEY, **changes):
            fields = {"gateway": "home-17", "patient": "p", "token": token} | changes
            return UsualOrder(values={"weight": weight, "unheard_of": 1}, **fields).sealed(key)

        for channel, payload in [
            ("usual", usual(61, token="of another day")),
            ("usual", usual(62, gateway="home-18")),
            ("usual", usual(63, signatures.new_private_key())),
            ("usual", usual(70)),
            ("usual", usual(70)),
            ("answer", Answer(gateway="home-17", alert="a.1", by="Ward 4").sealed(KEY)),
        ]:
            await hospital.client.publish(topics.down("home-17", channel), payload, qos=1)
        await until(lambda: isinstance(store.said[-1], Answered))
        assert [each for each in store.said if isinstance(each, UsualOffered)] == [
            UsualOffered("p", {"weight": 70})
        ]


async def test_a_support_order_is_taken_only_signed_for_this_gateway_and_in_reply_to_a_recent_manifest(
    tmp_path, broker, monkeypatch
):
    monkeypatch.setattr(uplink, "MANIFEST_INTERVAL", 60)
    monkeypatch.setattr(uplink, "_TOKENS_KEPT", 1)

    def restart(name, token, key=KEY, gateway="home-17"):
        fields = {"patient": "p", "made": 0, "job": Restart(), "reply_key": signatures.public_key(KEY)}
        return SupportOrder(gateway=gateway, id=name, token=token, **fields).sealed(key)

    async with (
        Subscriber(broker.port) as hospital,
        running(tmp_path) as store,
        linked(store, broker.url, KEY),
    ):
        await until(lambda: hospital.manifests)
        await hospital.client.publish(topics.down("home-17", "support"), restart("knock", KNOCK), qos=1)
        await until(lambda: len(hospital.manifests) == 2)
        old, token = (each["token"] for each in hospital.manifests)
        for channel, payload in [
            ("support", restart("expired", old)),
            ("support", restart("forged", token, signatures.new_private_key())),
            ("support", restart("altered", token).replace(b"restart", b"doctor")),
            ("support", restart("anothers", token, gateway="home-18")),
            ("support", restart("good", token)),
            (
                "usual",
                UsualOrder(gateway="home-17", patient="p", token=token, values={"weight": 70}).sealed(KEY),
            ),
        ]:
            await hospital.client.publish(topics.down("home-17", channel), payload, qos=1)
        await until(lambda: isinstance(store.said[-1], UsualOffered))
        assert [each.id for each in store.said if isinstance(each, SupportOrder)] == ["good"]


@pytest.fixture
def secure(tmp_path):
    """A broker with a password listener and a client-certificate listener, both on TLS."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other-ca.pem")
    for name, subject in (("server", "127.0.0.1"), ("client", "home-17.example")):
        issued = authority.issue_cert(subject, common_name=subject)
        issued.private_key_and_cert_chain_pem.write_to_path(tmp_path / f"{name}.pem")
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "home-17", "secret"], check=True)
    tls = f"cafile {tmp_path}/ca.pem\ncertfile {tmp_path}/server.pem\nkeyfile {tmp_path}/server.pem"
    by_certificate = free_port()
    settings = (
        f"password_file {tmp_path}/passwords\n{tls}\nlistener {by_certificate} 127.0.0.1\n{tls}\n"
        "require_certificate true\nuse_identity_as_username true"
    )
    with Mosquitto(tmp_path, settings) as broker:
        yield {
            "password": f"mqtts://127.0.0.1:{broker.port}",
            "certificate": f"mqtts://127.0.0.1:{by_certificate}",
        }


@pytest.mark.parametrize(
    ("listener", "credentials", "problem"),
    [
        ("password", {"ca_file": "ca.pem", "username": "home-17", "password": "secret"}, None),
        ("certificate", {"ca_file": "ca.pem", "cert_file": "client.pem"}, None),
        ("password", {"ca_file": "ca.pem", "username": "home-17", "password": "wrong"}, "Not authorized"),
        (
            "password",
            {"ca_file": "other-ca.pem", "username": "home-17", "password": "secret"},
            "certificate not trusted",
        ),
    ],
)
async def test_tls(tmp_path, secure, listener, credentials, problem):
    credentials = {
        key: tmp_path / value if key.endswith("_file") else value for key, value in credentials.items()
    }
    async with running(tmp_path) as store, linked(store, secure[listener], **credentials):
        add(store, 1)
        await until(lambda: len(store.said) == 2 and (problem or store.runs[RUN].sent))
    assert problem in store.said[1].problem if problem else store.said[1].problem is None
    assert bool(store.runs[RUN].sent) != bool(problem)
