"""Holds an open page's request until something has changed. However many wait, the database is asked once."""

import asyncio
import time
from collections.abc import Callable

from gateway.hospital.care import census
from gateway.hospital.db.database import Database

_LOOK_EVERY, _REFRESH_ANYWAY = 0.1, 2.0


class News:
    def __init__(self, database: Database) -> None:
        self._database = database
        # The look that is to come, at one patient or at everyone.
        self._next_look: dict[str | None, asyncio.Task[int]] = {}

    async def wait(self, patient: str | None, shown: str, has_left: Callable[[], bool]) -> None:
        """Until the revision is no longer the one `shown`, or the page's ages are due to be drawn again."""
        give_up = time.monotonic() + _REFRESH_ANYWAY
        revision = await self._database.read(census.revision, patient)
        while str(revision) == shown and time.monotonic() < give_up and not has_left():
            if patient not in self._next_look:
                self._next_look[patient] = asyncio.create_task(self._look(patient))
            revision = await asyncio.shield(self._next_look[patient])

    async def _look(self, patient: str | None) -> int:
        try:
            await asyncio.sleep(_LOOK_EVERY)
            return await self._database.read(census.revision, patient)
        finally:
            del self._next_look[patient]
