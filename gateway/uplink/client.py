"""aiomqtt's client, with what it and paho lack.

This is the only use of their private attributes. Their versions are bounded for it, and
`tests/uplink/test_client.py` fails if a use stops working.
"""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, Self

import aiomqtt
from paho.mqtt.client import Client as Paho
from paho.mqtt.client import MQTTMessage, WebsocketConnectionError
from paho.mqtt.enums import MQTTErrorCode

from gateway.tls import why_untrusted
from gateway.wire.messages import LARGEST_MESSAGE

_LARGEST_PACKET = 2 * LARGEST_MESSAGE
# A turn of the event loop reads at most so many pieces, which are small while every message counts.
_PIECES_A_TURN, _SMALL_PIECE, _LARGE_PIECE = 4, 256, 4096
# During a flood the socket wakes nobody until it holds this much, or this long has passed.
_BATCH, _BATCH_WITHIN = 64 * 1024, 0.02


class Sieve(Protocol):
    is_shedding: bool

    def sift(self, arrived: bytes) -> bytes: ...


class Client(aiomqtt.Client):
    def __init__(self, *address: Any, **options: Any) -> None:
        super().__init__(*address, **options)
        _refuse_huge_packets(self._client)
        _keep_half_sent_packets(self._client)

    async def __aenter__(self) -> Self:
        try:
            await super().__aenter__()
        except aiomqtt.MqttError as error:
            match error.__context__:
                case ssl.SSLCertVerificationError() as cause:
                    raise aiomqtt.MqttError(why_untrusted(cause)) from None
                case WebsocketConnectionError():
                    raise aiomqtt.MqttError(
                        "the WebSocket was refused; check the port and path in `url`, and `cert_file`"
                    ) from None
            raise
        _set_option(self._client, socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self

    def hand_over(self, take: Callable[[MQTTMessage], None], sieve: Sieve | None = None) -> None:
        """Each message that passes any sieve goes to `take`, with its DUP flag, and not to `messages`."""
        self._client.on_message = lambda _client, _userdata, message: take(message)
        if sieve:
            _Sifting(self._client, sieve)
        else:
            _ReadingAhead(self._client)
            _refuse_huge_packets(self._client)

    async def until_lost(self) -> None:
        """Raises `MqttError` once the connection fails."""
        async for _ in self.messages:
            pass


def _set_option(paho: Paho, level: int, option: int, value: int) -> None:
    """aiomqtt's own `socket_options` pass over a WebSocket."""
    if connection := paho.socket():
        with socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as duplicate:
            duplicate.setsockopt(level, option, value)


def _refuse_huge_packets(paho: Paho) -> None:
    """MQTT 3.1.1 cannot announce a limit, and paho would hold a packet of 256 MiB several times over.

    It asks the socket for all that is left of a packet at once, which gives the size away. It also holds
    the whole of a WebSocket frame, however small the packets in it.
    """
    receive = paho._sock_recv

    def receive_unless_huge(size: int) -> bytes:
        if max(size, len(getattr(paho.socket(), "_readbuffer", b""))) > _LARGEST_PACKET:
            raise ConnectionError("the broker sent an oversized message")
        return receive(size)

    paho._sock_recv = receive_unless_huge  # type: ignore[method-assign, assignment]


class _ReadingAhead:
    """Stands between paho and its socket, which paho would read four times for each message.

    Every read gives up the GIL, and must then wait for it behind any thread that is busy.
    """

    def __init__(self, paho: Paho) -> None:
        self._paho, self._ahead = paho, bytearray()
        self._receive, self._read_packet = paho._sock_recv, paho.loop_read
        paho._sock_recv = self._next_piece  # type: ignore[method-assign, assignment]
        paho.loop_read = self._read_all_ahead  # type: ignore[method-assign, assignment]

    def _read_all_ahead(self) -> MQTTErrorCode:
        """The socket will not tell of what has already left it."""
        while not (failure := self._read_packet()) and self._ahead:
            pass
        return failure

    def _next_piece(self, size: int) -> bytes:
        if not self._ahead:
            self._fill()
        piece = bytes(self._ahead[:size])
        del self._ahead[:size]
        return piece

    def _fill(self) -> None:
        """Raises `BlockingIOError` if nothing has arrived, and adds nothing if the connection has ended."""
        self._ahead += self._receive(_LARGE_PIECE)
        # Over TLS, a read gives one message at most.
        with suppress(BlockingIOError):
            while 0 < len(self._ahead) < _BATCH and (arrived := self._receive(_LARGE_PIECE)):
                self._ahead += arrived


class _Sifting(_ReadingAhead):
    """A process that is always busy waits its turn for the processor, and its texts with it.

    So a flood is read in batches, with sleep between them.
    """

    def __init__(self, paho: Paho, sieve: Sieve) -> None:
        super().__init__(paho)
        self._sieve, self._batching = sieve, False

    def _fill(self) -> None:
        for _ in range(_PIECES_A_TURN):
            if not (arrived := self._receive(_LARGE_PIECE if self._sieve.is_shedding else _SMALL_PIECE)):
                return
            self._ahead += self._sieve.sift(arrived)
            if self._sieve.is_shedding and not self._batching:
                self._batch(True)
                asyncio.get_running_loop().call_later(_BATCH_WITHIN, self._batch, False)
            if self._ahead:
                return
        raise BlockingIOError

    def _batch(self, batching: bool) -> None:
        self._batching = batching
        _set_option(self._paho, socket.SOL_SOCKET, socket.SO_RCVLOWAT, _BATCH if batching else 1)


def _keep_half_sent_packets(paho: Paho) -> None:
    """paho's WebSocket answers 0 for a frame that is partly sent, and paho then forgets the packet."""
    send = paho._sock_send

    def send_or_wait(packet: bytes) -> int:
        if sent := send(packet):
            return sent
        raise BlockingIOError

    paho._sock_send = send_or_wait  # type: ignore[method-assign, assignment]
