"""Whether each part of the server is doing its work. A part that hangs raises nothing, so progress counts.

The verdict comes from memory, and is as quick when the database or the disk does not answer.
"""

import asyncio
import math
import shutil
import time
from contextlib import suppress
from secrets import token_hex

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from gateway.domain.events import Health
from gateway.hospital.db import documents, state_folder, tables
from gateway.hospital.db.database import Database
from gateway.hospital.db.statements import upsert
from gateway.hospital.leader import LAST_TEXT, Leader
from gateway.hospital.link import Link
from gateway.hospital.problems import CANNOT_WRITE, Problems
from gateway.hospital.settings import Settings
from gateway.hospital.watchdog import Watchdog

_LOOK_EVERY = 2.0
_HUNG_AFTER = 30.0
# Longer than another process takes to replace a leader that hangs.
_LEADERLESS_AFTER = 45.0
_LEADERS_MARK = "leader's mark"
_MEGABYTE = 10**6


class Checks:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        link: Link,
        leader: Leader,
        watchdog: Watchdog,
        problems: Problems,
    ) -> None:
        self._settings, self._database, self._watchdog, self._problems = (
            settings,
            database,
            watchdog,
            problems,
        )
        self.link, self.leader = link, leader
        # Of SQLite's disk. None until it is measured, and while it cannot be.
        self.free_bytes: int | None = None
        # On the monotonic clock.
        self._disk_measured = self._leader_seen = -math.inf

    def verdicts(self) -> dict[str, bool]:
        """True for each that works. Only packing, which is hourly, counts as working before it is seen to."""
        here, wrote = self._problems.current, self._watchdog.last_wrote
        found = {
            "broker": self.link.connected.is_set(),
            "ingest": not self._problems.storing_fails and "task:receiving" not in here,
            "pager": self._someone_leads() and self._texts_leave(),
            "database": CANNOT_WRITE.part not in here and _is_within(wrote, _HUNG_AFTER),
            "packing": self._problems.everywhere.keys().isdisjoint(("task:packing", "hung:packing")),
        }
        if not self._settings.hospital.database:
            has_room = (self.free_bytes or -1) >= self._settings.monitoring.least_free_mb * _MEGABYTE
            found["disk"] = has_room and _is_within(self._disk_measured, _HUNG_AFTER)
        return found

    def _someone_leads(self) -> bool:
        if not self._problems.everywhere.keys().isdisjoint(("task:leading", "hung:leading")):
            return False
        return self._leads_well() or _is_within(self._leader_seen, _LEADERLESS_AFTER)

    def _leads_well(self) -> bool:
        stalled_for = self.leader.stalled_for
        return stalled_for is not None and stalled_for < _HUNG_AFTER

    def _texts_leave(self) -> bool:
        if not (providers := self._settings.sms):
            return True
        failing = self._problems.everywhere
        return LAST_TEXT not in failing and any(f"sms:{each.name}" not in failing for each in providers)

    async def run(self) -> None:
        """Each in a loop of its own, as whatever it looks at may hang."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._look_for_hangs())
            tasks.create_task(self._look_for_a_leader())
            if not self._settings.hospital.database:
                tasks.create_task(self._measure_the_disk())

    async def _look_for_hangs(self) -> None:
        while True:
            waits = {"storing": self.link.storing_for, "leading": self.leader.stalled_for or 0.0}
            for name, seconds in waits.items():
                problem = "it makes no progress" if seconds >= _HUNG_AFTER else None
                self._problems.report(Health(f"hung:{name}", problem))
            await asyncio.sleep(_LOOK_EVERY)

    async def _look_for_a_leader(self) -> None:
        """A leader that works keeps changing a mark. So the machines' clocks need not agree."""
        last = None
        while True:
            # The watchdog reports the database.
            with suppress(SQLAlchemyError):
                if self._leads_well():
                    await self._database.write(_change_the_mark)
                mark = await self._database.read(documents.load, _LEADERS_MARK)
                if last not in (None, mark):
                    self._leader_seen = time.monotonic()
                last = mark
            await asyncio.sleep(_LOOK_EVERY)

    async def _measure_the_disk(self) -> None:
        # By the file: if that is deleted, writes still succeed, and are lost at the next start.
        file = self._settings.hospital.state_dir / state_folder.DATABASE
        while True:
            try:
                self.free_bytes = (await asyncio.to_thread(shutil.disk_usage, file)).free
            except OSError:
                self.free_bytes = None
            self._disk_measured = time.monotonic()
            await asyncio.sleep(_LOOK_EVERY)


def _is_within(then: float, seconds: float) -> bool:
    return time.monotonic() - then < seconds


def _change_the_mark(sql: Connection) -> None:
    upsert(sql, tables.documents, {"name": _LEADERS_MARK, "version": 1, "body": token_hex(8)})
