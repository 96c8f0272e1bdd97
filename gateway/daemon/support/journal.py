"""The orders that this gateway has taken, so that none is obeyed twice, whatever restarts."""

import asyncio
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from gateway.daemon.support import folder
from gateway.wire.support import Outcome

_KEPT = 200


class Entry(BaseModel):
    kind: str
    reply_key: str
    outcome: Outcome


_ENTRIES = TypeAdapter(dict[str, Entry])


class Journal:
    def __init__(self, state_dir: Path) -> None:
        self._path = folder.folder_in(state_dir) / "journal.json"
        # By order, oldest first.
        self.entries: dict[str, Entry] = {}

    async def read(self) -> None:
        with suppress(OSError, ValidationError):
            self.entries = _ENTRIES.validate_json(await asyncio.to_thread(self._path.read_bytes))

    def note(self, order: str, newest: Entry) -> None:
        """Only the newest keeps its lines."""
        earlier = [each for each in self.entries.items() if each[0] != order][1 - _KEPT :]
        for _, entry in earlier:
            entry.outcome.lines = ()
        self.entries = dict(earlier) | {order: newest}

    async def write(self) -> None:
        await asyncio.to_thread(folder.write, self._path, _ENTRIES.dump_json(self.entries).decode())
