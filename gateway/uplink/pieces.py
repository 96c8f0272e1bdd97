"""Asks the hospital for the pieces of a release's file, one at a time.

A piece is of a size that arrives within about a second, which is as long as it can hold up an order.
"""

import asyncio
from contextlib import suppress

from gateway.domain.errors import VitalgateError
from gateway.uplink.session import Session
from gateway.wire.releases import FETCH, LARGEST_PIECE, File, Want

_SMALLEST = 4096
_QUICK, _SLOW = 0.5, 1.0
_ANSWER_WITHIN = 20.0


class Pieces:
    def __init__(self) -> None:
        self._length = _SMALLEST
        self._to_ask: asyncio.Queue[Want] = asyncio.Queue(1)
        self._awaited: tuple[Want, asyncio.Future[bytes]] | None = None

    async def get(self, file: File, offset: int) -> bytes:
        """Empty if no answer comes in time."""
        loop, piece = asyncio.get_running_loop(), b""
        want = Want(digest=file.digest, offset=offset, length=min(self._length, file.size - offset))
        self._awaited, began = (want, answer := loop.create_future()), loop.time()
        with suppress(TimeoutError):
            async with asyncio.timeout(_ANSWER_WITHIN):
                await self._to_ask.put(want)
                piece = await answer
        if loop.time() - began > _SLOW:
            self._length = max(self._length // 2, _SMALLEST) if piece else _SMALLEST
        elif loop.time() - began < _QUICK and len(piece) == self._length:
            self._length = min(self._length * 2, LARGEST_PIECE)
        return piece

    async def ask(self, session: Session) -> None:
        """For as long as the connection lasts."""
        while True:
            await session.publish(FETCH, (await self._to_ask.get()).model_dump_json().encode())

    def take(self, payload: bytes) -> None:
        want, answer = self._awaited or (None, None)
        if not want or not answer or answer.done() or not payload.startswith(want.head):
            raise VitalgateError("it is a piece that was not asked for")
        if len(piece := payload[len(want.head) :]) != want.length:
            raise VitalgateError("it is a piece of the wrong length")
        answer.set_result(piece)
