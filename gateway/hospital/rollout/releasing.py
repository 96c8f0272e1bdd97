"""The server's part in a rollout: it steers, and serves the release's files.

The files travel on a connection of their own, so that no answer to an alert ever waits behind one.
"""

import asyncio
import secrets
import time
from contextlib import suppress

import aiomqtt
import structlog
from pydantic import ValidationError

from gateway.hospital.db.database import Database
from gateway.hospital.db.documents import Conflict
from gateway.hospital.rollout import steering
from gateway.hospital.rollout.shelf import Shelf
from gateway.hospital.settings import Settings
from gateway.uplink.reconnecting import Reconnecting
from gateway.wire import topics
from gateway.wire.releases import FETCH, PIECE, Want

log = structlog.get_logger()

STEER_EVERY = 10.0
_BYTES_A_SECOND = 4_000_000
# A gateway whose request is dropped asks again.
_MOST_WAITING = 200
_LARGEST_WANT = 1000


class Releasing:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._broker, self._database = settings.mqtt, database
        self._shelf = Shelf(settings.hospital.state_dir)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            serving: asyncio.Task[None] | None = None
            while True:
                await asyncio.sleep(STEER_EVERY)
                found = await self._database.read(steering.review, time.time())
                # Only a server on the machine where the rollout was started has the files.
                if found and self._shelf.has(found[1].index):
                    serving = serving or tasks.create_task(self._serve())
                elif serving:
                    serving.cancel()
                    serving = None
                if found:
                    with suppress(Conflict):
                        await self._database.write(steering.steer, *found, time.time())

    async def _serve(self) -> None:
        await Reconnecting().run(
            self._answer_wants, lambda why: log.debug("cannot serve a release", reason=why)
        )

    async def _answer_wants(self) -> None:
        group = f"$share/{self._broker.group}/" if self._broker.group else ""
        name = f"hospital-releases-{secrets.token_hex(6)}"
        async with self._broker.client(name, max_queued_incoming_messages=_MOST_WAITING) as client:
            await client.subscribe(group + topics.up("+", FETCH))
            async for message in client.messages:
                piece = await asyncio.to_thread(self._piece_for, message)
                if piece:
                    await client.publish(topics.down(message.topic.value.split("/")[-2], PIECE), piece)
                    await asyncio.sleep(len(piece) / _BYTES_A_SECOND)

    def _piece_for(self, message: aiomqtt.Message) -> bytes:
        with suppress(ValidationError, OSError):
            return self._shelf.piece(Want.model_validate_json(message.payload[:_LARGEST_WANT]))
        return b""
