"""The store as the event loop sees it. Nothing here waits on the disk or fails because of it.

A record is committed before it is forwarded. While the disk fails or hangs, records wait in memory and are
forwarded all the same. Events survive a power cut at once, and stream readings within `_SYNC_EVERY`.
"""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import TypeVar

import structlog

from gateway.domain import ranges
from gateway.domain.events import Emit, Health, Notice
from gateway.domain.ranges import Ranges
from gateway.domain.records import LossRecord
from gateway.domain.times import HOUR
from gateway.store import reserve
from gateway.store.database import Database
from gateway.store.rows import DATABASE, Kind, Progress, Recovered, Row, outstanding
from gateway.store.salvage import salvage, set_aside, unsalvaged
from gateway.store.structure import DATABASE_ERRORS, Corrupt, is_corrupt, is_sound

log = structlog.get_logger()
T = TypeVar("T")

_SYNC_EVERY = 4.5
_RETRY_EVERY = 2.0
_SLOWEST_COMMIT = 0.25
_MOST_IN_MEMORY = 40_000
_CHECK_HOLDS_FOR = HOUR


class DiskTrouble(Exception):
    """The database cannot be used just now. It has been reported."""


class Store:
    def __init__(self, folder: Path, run: str, emit: Emit) -> None:
        self.folder, self.run_id = folder, run
        self.runs: dict[str, Progress] = {}
        # Set by whoever forwards records, and by whoever can make a snapshot.
        self.on_rows: Callable[[list[Row]], None] = lambda rows: None
        self.on_salvaged: Callable[[], None] = lambda: None
        self.snapshot: Callable[[], bytes] = lambda: b""
        self._path, self._emit = folder / DATABASE, emit
        self._thread = ThreadPoolExecutor(1, "store")
        self._database: Database | None = None
        self._unstored: list[Row] = []
        self._unforwarded: list[Row] = []
        self._unstored_snapshot: tuple[int, bytes] | None = None
        # A corrupt file whose readable records have yet to be copied back.
        self._aside: Path | None = None
        self._sequence = 0
        self._sound_until = -inf
        self._snapshot_wanted = self._failing = False
        self._progressed: set[str] = set()
        self._sync_at: float | None = None
        self._wake = asyncio.Event()

    async def recover(self) -> Recovered:
        self._aside = unsalvaged(self._path)
        try:
            recovered = await self.call(Database.recover)
        except DiskTrouble:
            recovered = Recovered({}, None, [])
        self.runs = recovered.runs | {self.run_id: Progress()}
        for run in recovered.damaged_runs:
            self.progressed(run)
        if recovered.damaged_runs:
            self._declare("the note of what was delivered was damaged, so records are sent again", 0, 0)
        if recovered.snapshot_damaged:
            self._declare("a copy of the monitor's saved state was damaged", 0, 0)
        self._wake.set()
        return recovered._replace(reserves=tuple(reserve.load(self.folder)))

    def _declare(self, reason: str, records: int | None, undelivered: int | None) -> None:
        log.error(reason, records=records, undelivered=undelivered)
        self._emit(Notice(LossRecord(reason, records, undelivered)))

    @property
    def waiting(self) -> int:
        """Records that are not on the disk yet."""
        return len(self._unstored)

    @property
    def is_all_receipted(self) -> bool:
        """False while a failing disk or a damaged file may hide a record."""
        is_known = not (self._unstored or self._aside or self._failing)
        return is_known and not any(progress.unreceipted() for progress in self.runs.values())

    def next_sequence(self) -> int:
        self._sequence += 1
        return self._sequence

    def add(self, row: Row) -> None:
        self._unstored.append(row)
        self._unforwarded.append(row)
        self._wake.set()

    def want_snapshot(self) -> None:
        self._snapshot_wanted = True
        self._wake.set()

    def progressed(self, run: str) -> None:
        """Saved with the next sync. Losing it costs a duplicate, never a record."""
        self._progressed.add(run)
        self._sync_soon()

    def _sync_soon(self) -> None:
        if self._sync_at is None:
            loop = asyncio.get_running_loop()
            self._sync_at = loop.time() + _SYNC_EVERY
            loop.call_at(self._sync_at + 0.01, self._wake.set)

    async def run(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            try:
                await self._commit()
                if self._aside:
                    await self._salvage(self._aside)
            except DiskTrouble:
                self._shed()
                await self._forward_until(asyncio.ensure_future(asyncio.sleep(_RETRY_EVERY)), 0.05)
                self._wake.set()

    async def _salvage(self, aside: Path) -> None:
        done = self._submit(lambda database: salvage(database, aside))
        await self._forward_until(done, 0.05)
        self._aside = None
        rescued = self._result(done)
        for run in rescued.keys() & self.runs.keys() - {self.run_id}:
            self.runs[run].last = max(self.runs[run].last, rescued[run].last)
        known = rescued | self.runs
        # In place, as others hold this dict, and with the present run last.
        self.runs.clear()
        self.runs.update(sorted(known.items(), key=lambda item: item[0] == self.run_id))
        self.on_salvaged()

    async def close(self) -> None:
        self._snapshot_wanted = True
        try:
            await self._commit()
            await self.call(lambda database: database.connection.close())
        except DiskTrouble:
            log.error("records could not be stored before the stop", records=len(self._unstored))
        self._thread.shutdown(wait=False)

    async def _commit(self) -> None:
        rows, loop = self._unstored[:], asyncio.get_running_loop()
        is_news, snapshot = self._take_snapshot(), self._unstored_snapshot
        overdue = self._sync_at is not None and loop.time() >= self._sync_at
        sync = overdue or snapshot is not None or any(row.kind != Kind.STREAM for row in rows)
        progress = {}
        if sync:
            # The run's own row always changes, so that there is something for SQLite to sync.
            progress = {run: replace(self.runs[run]) for run in (*self._progressed, self.run_id)}
            self._sync_at, self._progressed = None, set()
        elif rows:
            self._sync_soon()
        else:
            return
        through = self._sequence
        done = self._submit(lambda database: database.commit(self.run_id, rows, snapshot, progress, sync))
        if is_news:
            self._save_reserve()
        try:
            await self._forward_until(done, _SLOWEST_COMMIT)
            self._result(done)
        except (DiskTrouble, asyncio.CancelledError):
            self._progressed.update(progress)
            raise
        finally:
            self._forward(through)
        self._unstored = [row for row in self._unstored if row.sequence > through]
        if self._unstored_snapshot is snapshot:
            self._unstored_snapshot = None
        if self._failing:
            self._failing = False
            log.info("the disk works again")
            self._emit(Health("disk", None))

    def _take_snapshot(self) -> bool:
        wanted, self._snapshot_wanted = self._snapshot_wanted, False
        if wanted:
            self._unstored_snapshot = (self._sequence, self.snapshot())
        return wanted

    def _save_reserve(self) -> None:
        if self._unstored_snapshot:
            self._thread.submit(reserve.save, self.folder, self._unstored_snapshot[1])

    async def _forward_until(self, done: "asyncio.Future[T]", every: float) -> None:
        while not (await asyncio.wait([done], timeout=every))[0]:
            self._forward(self._sequence)
            self._shed()
            if self._failing and self._take_snapshot():
                self._save_reserve()

    def _forward(self, through: int) -> None:
        rows = [row for row in self._unforwarded if row.sequence <= through]
        if rows:
            del self._unforwarded[: len(rows)]
            self.runs[self.run_id].last = rows[-1].sequence
            self.on_rows(rows)

    def _shed(self) -> None:
        """Memory is the last resort: give up the oldest stream readings, those already sent first."""
        if len(self._unstored) <= _MOST_IN_MEMORY:
            return
        sent = self.runs[self.run_id].sent
        streams = ranges.of(row.sequence for row in self._unstored if row.kind == Kind.STREAM)
        order = [*_numbers(ranges.common(streams, sent)), *_numbers(ranges.without(streams, sent))]
        if doomed := set(order[: _MOST_IN_MEMORY // 4]):
            self._unstored = [row for row in self._unstored if row.sequence not in doomed]
            unsent = ranges.size(ranges.without(ranges.of(doomed), sent))
            self._declare("the disk is failing and memory is full", len(doomed), unsent)

    async def read(self, run: str, wanted: Ranges, events_only: bool, most: int) -> tuple[list[Row], bool]:
        """The first `most` of the wanted records, and whether those not found are surely gone."""
        held = self._unstored[:] if run == self.run_id else []
        sure = not self._aside
        try:
            rows = await self.call(lambda database: database.read(run, wanted, events_only, most))
            if sure and not events_only:
                on_disk = rows[-1].sequence if len(rows) == most else held[0].sequence - 1 if held else None
                expected = ranges.common(wanted, ((1, self.runs[run].last if on_disk is None else on_disk),))
                await self.look_into_damage(suspect=len(rows) < ranges.size(expected))
        except DiskTrouble:
            rows, sure = [], False
        if held:
            numbers = set(_numbers(ranges.common(wanted, ((held[0].sequence, held[-1].sequence),))))
            rows += [r for r in held if r.sequence in numbers and (r.kind == Kind.EVENT or not events_only)]
        return sorted({row.sequence: row for row in rows}.values())[:most], sure and not self._aside

    async def look_into_damage(self, suspect: bool = False) -> None:
        """Sets aside and declares the damaged records that reading has met.

        One wrong key can hide many whole records, so first the file's structure is checked. That is also done
        when it is `suspect`, as before missing records are given up.
        """
        damaged, now = bool(self._database and self._database.damaged), asyncio.get_running_loop().time()
        if damaged or (suspect and now >= self._sound_until):
            if not await asyncio.to_thread(is_sound, self._path):
                await self.call(_give_up)
            self._sound_until = now + _CHECK_HOLDS_FOR
        if damaged and (lost := await self.call(Database.set_damaged_aside)):
            owed = outstanding(self.runs)
            undelivered = sum(bool(ranges.common(owed.get(run, ()), ((n, n),))) for run, n in lost)
            self._declare("damaged records were set aside", len(lost), undelivered)

    async def call(self, job: Callable[[Database], T]) -> T:
        done = self._submit(job)
        await asyncio.wait([done])
        return self._result(done)

    def _submit(self, job: Callable[[Database], T]) -> "asyncio.Future[T]":
        return asyncio.get_running_loop().run_in_executor(self._thread, self._work, job)

    def _work(self, job: Callable[[Database], T]) -> T:
        try:
            self._database = self._database or Database(self._path)
            return job(self._database)
        except DATABASE_ERRORS as error:
            # A file that opened read-only stays so until it is opened again.
            if self._database:
                self._database.connection.close()
            self._database = None
            if is_corrupt(error):
                self._database, self._aside = set_aside(self._path)
            raise

    def _result(self, done: "asyncio.Future[T]") -> T:
        try:
            return done.result()
        except (*DATABASE_ERRORS, OSError) as error:
            if is_corrupt(error):
                self._declare("the database was corrupt, and only its readable records are kept", None, None)
                self.want_snapshot()
            elif not self._failing:
                self._failing = True
                log.error("cannot store; monitoring goes on from memory", error=str(error))
                self._emit(Health("disk", f"cannot store readings ({error})"))
            raise DiskTrouble from error


def _give_up(_: Database) -> None:
    raise Corrupt("its structure is damaged")


def _numbers(spans: Ranges) -> Iterable[int]:
    return (number for first, last in spans for number in range(first, last + 1))
