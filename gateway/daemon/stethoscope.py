"""Takes stethoscope recordings from a folder. Each is read by a process of its own, which may fail alone."""

import asyncio
import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

import structlog

from gateway.domain.errors import VitalgateError
from gateway.domain.events import Emit, Notice
from gateway.domain.records import LungRecord

log = structlog.get_logger()

# An empty inbox is looked at this much less often.
_IDLE_SLOWDOWN = 3
FOLDER = "stethoscope"
# The last to get the processor, and the first to be killed for memory: it must not inherit the daemon's rank.
_GIVING_WAY = ("nice", "-n", "15", "choom", "-n", "1000", "--")
_WORKER = (*_GIVING_WAY, sys.executable, "-P", "-m", "gateway.recordings.lung_worker")
# How copying programs name a file until it is whole.
_UNFINISHED = (".part", ".partial", ".filepart", ".tmp", ".crdownload")
_KEPT_NAME = re.compile(r"\d{6,}(?=[-.])")


@dataclass(frozen=True, slots=True)
class Limits:
    poll_seconds: float = 2.0
    # A file is read once it has not changed for this long.
    settle_seconds: float = 3.0
    # One that cannot be read may be a stalled copy, so it gets this long and a second try.
    patience_seconds: float = 60.0
    analysis_seconds: float = 300.0
    # For each of `done` and `refused`.
    kept_files: int = 500
    kept_bytes: int = 200_000_000


class Stamp(NamedTuple):
    modified: int
    size: int
    inode: int


@dataclass(slots=True)
class Arrival:
    stamp: Stamp
    due: float
    failed: bool = False


class Stethoscope:
    def __init__(
        self, inbox: Path, emit: Emit, limits: Limits | None = None, worker: Sequence[str] = _WORKER
    ) -> None:
        self._inbox, self._emit, self._limits, self._worker = inbox, emit, limits or Limits(), worker
        self._arrivals: dict[Path, Arrival] = {}

    async def run(self) -> None:
        clock = asyncio.get_running_loop().time
        while True:
            stamps = await asyncio.to_thread(self._look)
            self._arrivals = {
                path: seen for path, seen in self._arrivals.items() if seen.stamp == stamps.get(path)
            }
            for path in sorted(stamps, key=stamps.__getitem__):
                self._arrivals.setdefault(path, Arrival(stamps[path], clock() + self._limits.settle_seconds))
            for path, arrival in self._arrivals.items():
                if arrival.due <= clock():
                    await self._take(path, arrival)
            await asyncio.sleep(self._limits.poll_seconds * (1 if self._arrivals else _IDLE_SLOWDOWN))

    def _look(self) -> dict[Path, Stamp]:
        self._inbox.mkdir(0o700, parents=True, exist_ok=True)
        offered = (path for path in self._inbox.iterdir() if _is_offered(path))
        return {path: stamp for path in offered if (stamp := _stamp(path))}

    async def _take(self, path: Path, arrival: Arrival) -> None:
        outcome: LungRecord | str
        try:
            outcome = await self._analyse(path)
        except VitalgateError as error:
            outcome = str(error)
        if await asyncio.to_thread(_stamp, path) != arrival.stamp:
            return
        if isinstance(outcome, LungRecord):
            self._emit(Notice(outcome))
            log.info("a lung recording was taken", seconds=round(outcome.seconds))
            await self._finish(path, arrival, None)
        elif arrival.failed:
            log.warning("a lung recording was refused", reason=outcome)
            await self._finish(path, arrival, outcome)
        else:
            arrival.failed = True
            arrival.due = asyncio.get_running_loop().time() + self._limits.patience_seconds

    async def _analyse(self, path: Path) -> LungRecord:
        process = await asyncio.create_subprocess_exec(
            *self._worker,
            path.absolute(),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(), self._limits.analysis_seconds)
        except TimeoutError:
            raise VitalgateError("the analysis took too long; put the file in the inbox again") from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        if process.returncode == os.EX_DATAERR:
            raise VitalgateError(output.decode().strip())
        if process.returncode:
            raise VitalgateError(
                f"the analysis failed with status {process.returncode}; see the gateway's log"
            )
        return LungRecord(**json.loads(output))

    async def _finish(self, path: Path, arrival: Arrival, refusal: str | None) -> None:
        """A file that cannot be moved stays where it is, and is not taken again in this run."""
        arrival.due = float("inf")
        try:
            await asyncio.to_thread(self._move_aside, path, refusal)
        except OSError as error:
            log.warning("a lung recording could not be filed", reason=error.strerror)

    def _move_aside(self, path: Path, refusal: str | None) -> None:
        """Files are numbered and not dated, as the clock may be wrong."""
        folder = self._inbox / ("done" if refusal is None else "refused")
        folder.mkdir(0o700, exist_ok=True)
        number = max(_kept(folder), default=0) + 1
        path.rename(folder / f"{number:06}-{path.name[-60:]}")
        self._prune(folder)
        if refusal is not None:
            (folder / f"{number:06}.reason.txt").write_text(refusal + "\n", encoding="utf-8")

    def _prune(self, folder: Path) -> None:
        """The oldest go first, and the newest stays whatever its size."""
        size = 0
        for newer, (_, paths) in enumerate(sorted(_kept(folder).items(), reverse=True)):
            size += sum(path.stat().st_size for path in paths)
            if newer and (newer >= self._limits.kept_files or size > self._limits.kept_bytes):
                for path in paths:
                    path.unlink()


def _is_offered(path: Path) -> bool:
    return not path.name.startswith(".") and path.suffix.lower() not in _UNFINISHED


def _stamp(path: Path) -> Stamp | None:
    """None for anything but a plain file. A link could name a file that its maker may not read."""
    try:
        found = path.lstat()
    except FileNotFoundError:
        return None
    return Stamp(found.st_mtime_ns, found.st_size, found.st_ino) if S_ISREG(found.st_mode) else None


def _kept(folder: Path) -> dict[int, list[Path]]:
    """Each kept recording's files, by its number."""
    kept: dict[int, list[Path]] = {}
    for path in folder.iterdir():
        if number := _KEPT_NAME.match(path.name):
            kept.setdefault(int(number[0]), []).append(path)
    return kept
