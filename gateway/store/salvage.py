"""Sets a corrupt database aside, and rescues from it every record that is still whole."""

import time
from collections import defaultdict
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from gateway.store.checked import MALFORMED, RUN_ID, run_of, whole_progress, whole_record
from gateway.store.database import Database
from gateway.store.pages import rows_in
from gateway.store.rows import Progress, Row
from gateway.store.runs import read_runs
from gateway.store.structure import DATABASE_ERRORS, open_read_only

_CHUNK = 2000


def _reminder(path: Path) -> Path:
    """Names the corrupt file until its records are back, so that a power cut only delays them."""
    return path.with_name(f"{path.name}.salvage")


def unsalvaged(path: Path) -> Path | None:
    with suppress(OSError):
        return _reminder(path).resolve(strict=True)
    return None


def move_aside(path: Path) -> Path:
    """Returns where it now is. Its records are rescued into whatever database takes its place."""
    aside = path.with_name(f"{path.name}.corrupt-{time.time_ns()}")
    with suppress(OSError):
        _reminder(path).unlink(missing_ok=True)
        _reminder(path).symlink_to(aside.name)
    for part in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{path}{part}").rename(f"{aside}{part}")
    return aside


def set_aside(path: Path) -> tuple[Database, Path]:
    """Returns a new database that knows the old one's runs, if they can be read, and where that now is."""
    aside = move_aside(path)
    database = Database(path)
    with suppress(*DATABASE_ERRORS, *MALFORMED), closing(open_read_only(aside)) as old:
        for columns in old.execute("SELECT * FROM runs"):
            if RUN_ID.fullmatch(run := columns[1].decode(errors="replace")):
                database.commit(run, [], None, {run: whole_progress(columns) or Progress()}, sync=False)
    return database, aside


def salvage(database: Database, aside: Path) -> dict[str, Progress]:
    """Copies the whole records over, and returns the runs that the new database then has."""
    rescued = filter(None, map(whole_record, rows_in(aside)))
    while chunk := list(islice(rescued, _CHUNK)):
        by_run: dict[str, list[Row]] = defaultdict(list)
        for row in chunk:
            by_run[run_of(row)].append(row)
        for run, rows in by_run.items():
            database.commit(run, rows, None, {}, sync=True)
    _reminder(database.path).unlink(missing_ok=True)
    return read_runs(database.connection)[0]
