"""Each way of reaching a real mosquitto, and canaries for what is used of aiomqtt's and paho's insides."""

import asyncio
import random
import socket

import aiomqtt
import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import TestServer

from gateway.home_broker.sieve import Sieve
from gateway.uplink.broker import BrokerSettings
from gateway.wire.messages import LARGEST_MESSAGE
from tests.support.network import Mosquitto, free_port, until, wait_for_port

CONNACK, PINGRESP = b"\x20\x02\x00\x00", b"\xd0\x00"


@pytest.fixture(params=["mqtt", "mqtts", "ws", "wss"])
def listeners(request, tmp_path):
    """The one under test, which with TLS asks for a client certificate, and a plain one."""
    scheme, port, files = request.param, free_port(), {}
    listener = f"allow_anonymous true\nlistener {port} 127.0.0.1\nsocket_domain ipv4\n"
    if scheme.startswith("ws"):
        listener += "protocol websockets\n"
    if scheme in ("mqtts", "wss"):
        authority, ca, own = trustme.CA(), tmp_path / "ca.pem", tmp_path / "own.pem"
        authority.cert_pem.write_to_path(ca)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
        listener += f"cafile {ca}\ncertfile {own}\nkeyfile {own}\nrequire_certificate true\n"
        files = {"ca_file": ca, "cert_file": own}
    with Mosquitto(tmp_path, listener) as broker:
        wait_for_port(port)
        yield BrokerSettings(url=f"{scheme}://127.0.0.1:{port}", **files), BrokerSettings(url=broker.url)


@pytest.fixture
def settings(listeners):
    return listeners[0]


def socket_of(client):
    return socket.fromfd(client._client.socket().fileno(), socket.AF_INET, socket.SOCK_STREAM)


@pytest.mark.slow
async def test_a_sieve_thins_a_flood_and_what_follows_it_needs_no_full_batch(listeners):
    listening, taken = listeners[0].client("home-17"), []
    listening.hand_over(lambda message: taken.append(message.payload), Sieve(["a"], lambda: 0.0))
    async with listening, listeners[1].client("sender") as sender:
        await listening.subscribe("a")
        for count, last in ((700, b"1"), (700, b"2"), (700, b"3"), (300, b"4")):
            for _ in range(count):
                await sender.publish("a", b"{}")
            await sender.publish("a", press := b'{"action": "%s"}' % last + b" " * 20_000)
            await until(lambda press=press: press in taken)
    assert len(taken) == 2003


async def test_messages_of_every_size_arrive_whole_and_in_order(listeners):
    async with listeners[0].client("home-17") as home, listeners[1].client("hospital") as hospital:
        # As on a slow link, a message does not leave in one piece.
        with socket_of(home) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 100_000)
        # Mosquitto 2.0 writes to a WebSocket slowly, so less is sent that way.
        for sender, receiver, largest in ((home, hospital, LARGEST_MESSAGE), (hospital, home, 30_000)):
            payloads = [random.Random(size).randbytes(size) for size in (1, 17_000, 126, largest, 2)]
            await receiver.subscribe(receiver.identifier, qos=1)
            await asyncio.gather(*(sender.publish(receiver.identifier, each, qos=1) for each in payloads))
            assert [(await anext(receiver.messages)).payload for _ in payloads] == payloads


@pytest.mark.slow
async def test_messages_that_are_read_ahead_arrive_whole_and_in_order_up_to_the_limit(listeners):
    listening, taken = listeners[0].client("hospital"), []
    listening.hand_over(lambda message: taken.append(message.payload))
    payloads = [random.Random(size).randbytes(size) for size in (*range(1, 200), 17_000, 2)]
    async with listening, listeners[1].client("sender") as sender:
        await listening.subscribe("a")
        await asyncio.gather(*(sender.publish("a", each) for each in payloads))
        await until(lambda: taken == payloads)
        await sender.publish("a", bytes(2 * LARGEST_MESSAGE + 1))
        with pytest.raises(aiomqtt.MqttError):
            await listening.until_lost()


async def test_nothing_waits_to_be_sent(settings):
    async with settings.client("home-17") as client:
        with socket_of(client) as connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


async def test_an_oversized_message_ends_the_connection(settings):
    async with settings.client("home-17") as client:
        await client.subscribe("echo")
        await client.publish("echo", bytes(2 * LARGEST_MESSAGE + 1))
        with pytest.raises(aiomqtt.MqttError):
            await anext(client.messages)


def websocket_server(after_connecting, asked):
    async def serve(request):
        asked.append(request.path_qs)
        websocket = web.WebSocketResponse(protocols=["mqtt"])
        await websocket.prepare(request)
        await websocket.receive()
        await websocket.send_bytes(CONNACK)
        await websocket.send_bytes(after_connecting)
        await websocket.receive()
        return websocket

    app = web.Application()
    app.router.add_get("/mqtt{more:.*}", serve)
    return TestServer(app)


async def test_an_oversized_frame_of_small_packets_ends_the_connection(monkeypatch):
    monkeypatch.setattr("gateway.uplink.client._LARGEST_PACKET", 1000)
    async with (
        websocket_server(PINGRESP * 1000, []) as server,
        BrokerSettings(url=f"ws://127.0.0.1:{server.port}").client("home-17") as client,
    ):
        with pytest.raises(aiomqtt.MqttError):
            await asyncio.wait_for(anext(client.messages), 20)


async def test_the_path_is_the_urls_and_a_wrong_one_is_named():
    async with websocket_server(PINGRESP, asked := []) as server:
        for path in ("", "/mqtt/homes?site=7"):
            async with BrokerSettings(url=f"ws://127.0.0.1:{server.port}{path}").client("home-17"):
                pass
        with pytest.raises(aiomqtt.MqttError, match="check the port and path"):
            await BrokerSettings(url=f"ws://127.0.0.1:{server.port}/other").client("home-17").__aenter__()
    assert asked == ["/mqtt", "/mqtt/homes?site=7"]


def test_plain_websockets_stay_on_loopback():
    with pytest.raises(ValueError, match="only on loopback; use wss://"):
        BrokerSettings(url="ws://broker.example/mqtt")
