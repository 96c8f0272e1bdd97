"""The daemon's own copy of its log, since the sandbox cannot read the journal."""

import asyncio
from contextlib import suppress
from pathlib import Path

from gateway import logs
from gateway.daemon.support import folder
from gateway.wire.support import Log

# There are two such files.
_LARGEST_FILE = 256 * 1024
_WRITE_EVERY = 2.0


class Logbook:
    def __init__(self, state_dir: Path) -> None:
        self._newer = folder.folder_in(state_dir) / "log"
        self._older = self._newer.with_suffix(".1")
        self._using_files = asyncio.Lock()

    async def run(self) -> None:
        try:
            while True:
                await self._write()
                await asyncio.sleep(_WRITE_EVERY)
        finally:
            await self._write()

    async def _write(self) -> None:
        """What the disk does not take stays in memory, and can still be fetched."""
        async with self._using_files:
            if logs.copies:
                await asyncio.to_thread(self._append)

    def _append(self) -> None:
        lines = list(logs.copies)
        with suppress(OSError):
            self._newer.parent.mkdir(mode=0o700, exist_ok=True)
            with self._newer.open("a", encoding="utf-8", errors="replace") as file:
                file.writelines(f"{line}\n" for line in lines)
            for _ in lines:
                logs.copies.popleft()
            if self._newer.stat().st_size > _LARGEST_FILE:
                self._newer.replace(self._older)

    async def lines(self, wanted: Log) -> list[str]:
        async with self._using_files:
            lines = [*await asyncio.to_thread(self._read), *logs.copies]
        if wanted.only_warnings:
            lines = [line for line in lines if line.split()[1:2] != ["info"]]
        return lines[: max(len(lines) - wanted.skip, 0)][-wanted.lines :]

    def _read(self) -> list[str]:
        lines = []
        for path in (self._older, self._newer):
            with suppress(OSError):
                lines += path.read_text(encoding="utf-8", errors="replace").splitlines()
        return lines
