"""What each sensor of an input last said, on the disk, so that a restart repeats none of it.

No event waits for a write.
"""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import structlog
from pydantic import TypeAdapter, ValidationError

from gateway.durable import write_whole

log = structlog.get_logger()

Memory = TypeVar("Memory")
_READ_WITHIN = 1.0


class MemoryFile(Generic[Memory]):
    def __init__(self, path: Path, form: TypeAdapter[dict[str, Memory]]) -> None:
        self._path, self._form, self._changed = path, form, asyncio.Event()
        self._memories: dict[str, Memory] = {}

    async def recall(self) -> dict[str, Memory]:
        """Nothing, if the file is missing, damaged or slow: a duplicate beats a miss."""
        with suppress(OSError, ValidationError):
            async with asyncio.timeout(_READ_WITHIN):
                self._memories = self._form.validate_json(await asyncio.to_thread(self._path.read_bytes))
        return self._memories

    def remember(self, memories: dict[str, Memory]) -> None:
        if memories != self._memories:
            self._memories = memories
            self._changed.set()

    async def keep_up(self, rest: float = 0.0) -> None:
        """One write at a time, so that a hung disk takes one thread, and `rest` seconds after each."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            try:
                await asyncio.to_thread(write_whole, self._path, self._form.dump_json(self._memories))
            except OSError as error:
                log.warning("a restart may repeat what a sensor last said", error=error.strerror)
            await asyncio.sleep(rest)
