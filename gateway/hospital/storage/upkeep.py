"""Each hour, the leading server packs what has settled and removes what has expired."""

import asyncio
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import structlog

from gateway.domain.events import Health
from gateway.domain.times import HOUR, MINUTE
from gateway.hospital.care.patients import patient_ids
from gateway.hospital.db.database import Database
from gateway.hospital.settings import Retention
from gateway.hospital.storage import packing, retention

log = structlog.get_logger()

# After a start, the homes' backlogs come first.
_FIRST_WAIT = 30.0
_HUNG_AFTER = 10 * MINUTE
_HUNG = Health("hung:packing", "it makes no progress")

Report = Callable[[Health], None]


class Done(NamedTuple):
    """Numbers of readings."""

    packed: int = 0
    removed: int = 0


def sweep(database: Database, kept: Retention, now: float) -> Iterator[Done]:
    """Yields the totals so far after each short step. It may be dropped at any of them."""
    with database.reading() as sql:
        everyone, since = patient_ids(sql, ()), retention.kept_since(sql, kept, now)
    packed = removed = 0
    for patient in everyone:
        for number in packing.pack_settled(database, patient, now):
            yield Done(packed := packed + number, removed)
        for number in () if since is None else retention.remove_before(database, patient, since):
            yield Done(packed, removed := removed + number)
        yield Done(packed, removed)


async def run(database: Database, kept: Retention, leads: Callable[[], bool], report: Report) -> None:
    while True:
        await asyncio.sleep(_FIRST_WAIT)
        if leads():
            due = time.monotonic() + (packing.SETTLED_AFTER - time.time()) % HOUR
            if any(done := await sweep_gently(database, kept, report)):
                log.info("packed settled streams", **done._asdict())
            await asyncio.sleep(due - time.monotonic())


async def sweep_gently(database: Database, kept: Retention, report: Report = lambda _: None) -> Done:
    """It rests as long as each step took, so it gives way the more the busier the server is."""
    steps, done, began = sweep(database, kept, time.time()), Done(), time.monotonic()
    while step := await _next_step(steps, report):
        await asyncio.sleep(time.monotonic() - began)
        done, began = step, time.monotonic()
    return done


async def _next_step(steps: Iterator[Done], report: Report) -> Done | None:
    alarm = asyncio.get_running_loop().call_later(_HUNG_AFTER, report, _HUNG)
    try:
        return await asyncio.to_thread(next, steps, None)
    finally:
        alarm.cancel()
        report(Health(_HUNG.part, None))
