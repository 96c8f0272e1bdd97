"""The spare: a copy of the database that the release on trial never opens.

Going back, the old release adds to it what the new one stored, and takes it for its database. So neither a
migration nor a fault in the new release can cost a record. All of this runs as the service's user.

For that, every later schema must answer the three queries here, if need be through views. The updater
proves it on a specimen before it switches.
"""

import os
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import structlog

from gateway.domain.errors import VitalgateError
from gateway.durable import put_in_place, sync
from gateway.release.staging import FOLDER
from gateway.shredding import shred
from gateway.store import reserve
from gateway.store.checked import RUN_ID, whole_progress, whole_record, whole_state
from gateway.store.database import Database
from gateway.store.rows import DATABASE, LAST_SEQUENCE, SEQUENCE_BITS, Kind, Progress, Row
from gateway.store.runs import read_runs
from gateway.store.salvage import move_aside
from gateway.store.structure import DATABASE_ERRORS, Corrupt, open_read_only

log = structlog.get_logger()

_RUNS = "SELECT number, id, progress, checksum FROM runs ORDER BY number"
_RECORDS = "SELECT key, kind, elapsed, body, checksum FROM records WHERE key > ? AND key <= ? ORDER BY key"
_SNAPSHOT = "SELECT only, after, state, checksum FROM snapshot"
_CHUNK = 2000
_SPECIMEN_RUN, _SPECIMEN_ROW = "0" * 16, Row(1, Kind.SPOT, 1.0, b'{"id": "0000000000000000-1"}')


def path_in(state_dir: Path) -> Path:
    return state_dir / FOLDER / "spare.db"


def make(state_dir: Path) -> None:
    """Beside the running daemon, which it does not hold up."""
    spare = path_in(state_dir)
    for old in spare.parent.glob(f"{spare.name}*"):
        shred(old)
    draft = spare.with_name(f"{spare.name}.new")
    with closing(open_read_only(state_dir / DATABASE)) as live, closing(sqlite3.connect(draft)) as copy:
        live.backup(copy)
    put_in_place(draft, spare)


def top_up(state_dir: Path) -> None:
    """With what the old release stored between the copy and its stop."""
    with closing((spare := Database(path_in(state_dir))).connection):
        _carry(state_dir / DATABASE, spare)


def take_back(state_dir: Path) -> None:
    """Before the database is opened. After a power cut it is simply done again."""
    live = state_dir / DATABASE
    with closing((spare := Database(path_in(state_dir))).connection):
        # In case this release cannot use the state that the other saved.
        if own_state := spare.recover().snapshot:
            reserve.save(state_dir, own_state)
        try:
            _carry(live, spare)
        except DATABASE_ERRORS as error:
            log.error("the undone release spoilt its database, so its records are rescued", error=str(error))
            move_aside(live)
    for ending in ("-wal", "-shm"):
        Path(f"{live}{ending}").unlink(missing_ok=True)
    sync(state_dir)
    # It is shredded later, as that would hold up the start.
    with suppress(OSError):
        os.link(live, spare.path.with_name(f"undone-{time.time_ns()}.db"))
    put_in_place(spare.path, live)


def _carry(source: Path, target: Database) -> None:
    """The records that `target` lacks, how far each run was delivered, and the monitor's state."""
    known, _ = read_runs(target.connection)
    # Opened for writing, so that closing it leaves it whole without its log.
    with closing(sqlite3.connect(source)) as db:
        db.text_factory = bytes
        snapshot = db.execute(_SNAPSHOT).fetchone()
        state = snapshot and whole_state(snapshot)
        for columns in db.execute(_RUNS).fetchall():
            run = columns[1].decode(errors="replace") if isinstance(columns[1], bytes) else ""
            if not RUN_ID.fullmatch(run):
                raise Corrupt("a run cannot be told apart")
            base, had = columns[0] << SEQUENCE_BITS, known.get(run, Progress())
            found = db.execute(_RECORDS, (base + _newest(target, run), base + LAST_SEQUENCE))
            rows = filter(None, map(whole_record, found))
            while chunk := list(islice(rows, _CHUNK)):
                target.commit(run, chunk, None, {}, sync=False)
            progress = whole_progress(columns) or had
            its_state = (
                (snapshot[1] - base, state) if state and 0 <= snapshot[1] - base <= LAST_SEQUENCE else None
            )
            if its_state or progress != had:
                target.commit(run, [], its_state, {run: progress}, sync=True)


def _newest(database: Database, run: str) -> int:
    base = database.base(run)
    query = "SELECT max(key) FROM records WHERE key > ? AND key <= ?"
    return int(database.connection.execute(query, (base, base + LAST_SEQUENCE)).fetchone()[0] or base) - base


def write_specimen(state_dir: Path) -> None:
    """The new release's half of the proof."""
    path = _specimen_in(state_dir)
    for old in path.parent.glob(f"{path.name}*"):
        old.unlink()
    with closing((specimen := Database(path)).connection):
        specimen.commit(_SPECIMEN_RUN, [_SPECIMEN_ROW], (1, b"{}"), {}, sync=False)


def read_specimen(state_dir: Path) -> None:
    """The old release's half."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing((database := Database(Path(scratch, DATABASE))).connection),
    ):
        try:
            _carry(_specimen_in(state_dir), database)
        except DATABASE_ERRORS as error:
            raise VitalgateError(str(error)) from None
        if database.read(_SPECIMEN_RUN, ((1, 1),), False, 1) != [_SPECIMEN_ROW]:
            raise VitalgateError("its records have another form")
        if not database.recover().snapshot:
            raise VitalgateError("its saved state has another form")


def _specimen_in(state_dir: Path) -> Path:
    return state_dir / FOLDER / "specimen.db"
