"""Taking the spare database back."""

import asyncio
import json
import os
import sqlite3
from contextlib import closing, suppress
from datetime import UTC
from itertools import count
from pathlib import Path

import pytest

from gateway.daemon.hub import Hub
from gateway.daemon.system_clock import SystemClock
from gateway.domain.reading import Reading
from gateway.monitor.step import Setup
from gateway.monitor.stored import dump_state
from gateway.release import spare
from gateway.store import reserve
from gateway.store.database import Database
from gateway.store.rows import DATABASE, Kind, Progress, Row
from gateway.store.store import Store
from tests.release.pi import PowerCut
from tests.support.emergencies import SHOCK
from tests.support.home import care_plan
from tests.support.network import until

OLD, NEW = "a" * 16, "b" * 16


def rows(run, first, last):
    return [
        Row(n, Kind.SPOT, float(n), b'{"id": "%s-%d"}' % (run.encode(), n)) for n in range(first, last + 1)
    ]


def store(folder, run, first, last, progress=None):
    with closing((database := Database(folder / DATABASE)).connection):
        database.commit(run, rows(run, first, last), (last - 1, run.encode()), progress or {}, True)


def after_a_trial(folder):
    (folder / "releases").mkdir(parents=True)
    store(folder, OLD, 1, 3)
    spare.make(folder)
    store(folder, OLD, 4, 5)
    spare.top_up(folder)
    store(folder, NEW, 1, 4, {OLD: Progress(5, ((1, 5),), ((1, 5),)), NEW: Progress(4, ((1, 2),))})


def alter(folder, script):
    with closing(sqlite3.connect(folder / DATABASE)) as db:
        db.executescript(f"{script}; PRAGMA user_version = 3")


def assert_is_whole(folder):
    with closing((database := Database(folder / DATABASE)).connection):
        found = database.recover()
        assert [row for _, row in database.whole("1")] == rows(OLD, 1, 5) + rows(NEW, 1, 4)
    assert found.runs == {OLD: Progress(5, ((1, 5),), ((1, 5),)), NEW: Progress(4, ((1, 2),))}
    assert (found.snapshot, found.journal) == (NEW.encode(), rows(NEW, 4, 4))


@pytest.mark.parametrize(
    "migration",
    [
        "ALTER TABLE records ADD COLUMN more",
        "ALTER TABLE records RENAME TO kept; CREATE VIEW records AS SELECT * FROM kept",
        f"DELETE FROM records WHERE key < {2 * 2**32}; CREATE TABLE more (one)",
    ],
)
def test_records_deliveries_and_state_come_back_through_a_migration(tmp_path, migration):
    after_a_trial(tmp_path)
    alter(tmp_path, migration)
    spare.take_back(tmp_path)
    assert_is_whole(tmp_path)
    assert list(reserve.load(tmp_path)) == [OLD.encode()]


@pytest.mark.slow
def test_a_power_cut_at_each_write_of_taking_it_back(tmp_path, monkeypatch):
    for cut_at in count(1):
        after_a_trial(folder := tmp_path / str(cut_at))
        alter(folder, "ALTER TABLE records ADD COLUMN more")
        writes = count(1)

        def failing(real, cut_at=cut_at, writes=writes):
            def write(*words, **named):
                if next(writes) == cut_at:
                    raise PowerCut
                return real(*words, **named)

            return write

        with monkeypatch.context() as patch, suppress(PowerCut):
            for owner, name in ((os, "fsync"), (Path, "unlink"), (Path, "replace"), (Database, "commit")):
                patch.setattr(owner, name, failing(getattr(owner, name)))
            spare.take_back(folder)
        if spare.path_in(folder).exists():
            spare.take_back(folder)
        assert_is_whole(folder)
        if next(writes) <= cut_at:
            break
    assert cut_at > 8


async def test_the_records_of_a_database_that_the_release_corrupted_are_rescued(tmp_path):
    after_a_trial(tmp_path)
    with (tmp_path / DATABASE).open("r+b") as file:
        file.seek(100)
        file.write(b"\xff" * 200)
    spare.take_back(tmp_path)
    running = Store(tmp_path, "c" * 16, lambda event: None)
    await running.recover()
    task = asyncio.create_task(running.run())
    await until(lambda: NEW in running.runs)
    task.cancel()
    assert (await running.read(NEW, ((1, 4),), False, 10))[0] == rows(NEW, 1, 4)
    assert (await running.read(OLD, ((1, 5),), False, 10))[0] == rows(OLD, 1, 5)
    await running.close()


async def hub_in(folder, run):
    hub, setup = Hub(SystemClock(), lambda hub: Store(folder, run, hub.emit)), Setup(care_plan(), UTC)
    hub.restore(setup, await hub.store.recover())
    hub.start(setup)
    return hub


async def test_an_emergency_from_the_trial_and_what_was_learned_before_it_outlive_a_later_state(tmp_path):
    (tmp_path / "releases").mkdir()
    old = await hub_in(tmp_path, OLD)
    old.emit(Reading("cuff", {"systolic": 124, "diastolic": 78}))
    await old.store.close()
    learned = old.monitor.state.risk.usual.spots
    spare.make(tmp_path)
    new = await hub_in(tmp_path, NEW)
    new.emit(Reading("cuff", SHOCK))
    await new.store.close()
    later = json.loads(dump_state(new.monitor.state)) | {"format": 3}
    later["risk"]["usual"]["spots"] = "packed"
    with closing((database := Database(tmp_path / DATABASE)).connection):
        database.commit(NEW, [], (new.store.runs[NEW].last, json.dumps(later).encode()), {}, True)
    alter(tmp_path, "CREATE TABLE later (one)")

    spare.take_back(tmp_path)
    again = await hub_in(tmp_path, "c" * 16)
    await again.store.close()
    assert learned and again.monitor.state.risk.usual.spots == learned
    assert [alert.id for alert in again.view().alerts if alert.response.urgent] == [new.view().alerts[0].id]
    assert again.view().problems["state"] == "could not read risk.usual of the saved state"
