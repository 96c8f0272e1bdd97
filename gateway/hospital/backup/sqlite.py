"""Copying the SQLite database, and exchanging it for a copy that is made ready beside it."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DatabaseError

from gateway.domain.errors import VitalgateError
from gateway.durable import sync
from gateway.hospital.backup import access, archive, disk
from gateway.hospital.backup.archive import Backup, Writer
from gateway.hospital.db import state_folder
from gateway.hospital.db.database import Database
from gateway.hospital.db.state_folder import DATABASE, RESTORING, UNFINISHED
from gateway.hospital.settings import Storage

_HEADER = b"SQLite format 3\0"
# The database goes first: without its log it would pass for whole.
_FILES = tuple(DATABASE + ending for ending in ("", "-wal", "-shm", "-journal"))


def save(folder: Path, writer: Writer, scratch: Path) -> None:
    if not (folder / DATABASE).exists():
        raise VitalgateError(f"there is no database in {folder}")
    copy = scratch / DATABASE
    with (
        state_folder.shared(folder),
        closing(_read_only(folder / DATABASE)) as live,
        closing(sqlite3.connect(copy)) as target,
    ):
        # In one step, and so from one snapshot, which holds up no writer.
        live.backup(target)
    if not _is_sound(copy):
        raise VitalgateError(
            f"the database in {folder} is damaged; keep your earlier backups, and restore one"
        )
    with copy.open("rb") as source, writer.add(archive.SQLITE) as member:
        shutil.copyfileobj(source, member, archive.CHUNK)


def is_bare(path: Path) -> bool:
    """A database alone, as SQLite's own `.backup` writes."""
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER


def unpack(backup: Backup, target: Path) -> None:
    with backup.members.open(archive.SQLITE) as member, target.open("wb") as file:
        shutil.copyfileobj(member, file, archive.CHUNK)


def copy_bare(path: Path, target: Path) -> None:
    shutil.copyfile(path, target)
    # One that an earlier restore set aside has its last commits there.
    if (log := Path(f"{path}-wal")).exists():
        shutil.copyfile(log, f"{target}-wal")
    # SQLite takes what is missing of the last page for zeros.
    with target.open("rb") as file:
        page_size = int.from_bytes(file.read(18)[16:]) or 1
    if target.stat().st_size % page_size or not _is_sound(target):
        raise archive.damaged(path)


@contextmanager
def replacing(
    folder: Path, fill: Callable[[Path], None], aside: str, notices: list[str]
) -> Iterator[access.Restored]:
    """Yields the upgraded copy. It takes the database's place only if the block ends well."""
    disk.make_folder(folder)
    with state_folder.alone(folder):
        ready = folder / RESTORING
        # An interrupted restore leaves one.
        shutil.rmtree(ready, ignore_errors=True)
        try:
            disk.make_folder(ready)
            (ready / DATABASE).touch(0o600)
            fill(ready / DATABASE)
            with Database(Storage(state_dir=ready)) as database, database.writing() as sql:
                yield sql, _present_access(folder / DATABASE)
            if _exchange(ready / DATABASE, folder, folder / aside):
                notices.append(f"The database that was replaced is in {folder / aside}.")
        finally:
            shutil.rmtree(ready, ignore_errors=True)


def _exchange(ready: Path, folder: Path, aside: Path) -> bool:
    """A log that stayed would be played over the restored database."""
    disk.give_to_owner_of(folder, ready)
    (folder / UNFINISHED).touch()
    sync(ready, folder)
    if old := [name for name in _FILES if (folder / name).exists()]:
        disk.make_folder(aside)
        for name in old:
            (folder / name).rename(aside / name)
        sync(aside, folder)
    ready.rename(folder / DATABASE)
    sync(folder)
    (folder / UNFINISHED).unlink()
    sync(folder)
    return bool(old)


def _present_access(path: Path) -> access.Access:
    # Opening an empty database would delete its log.
    if not path.exists() or not path.stat().st_size:
        return access.UNKNOWN
    try:
        with create_engine(
            "sqlite://", creator=partial(_read_only, path), poolclass=NullPool
        ).connect() as sql:
            return access.read(sql)
    except DatabaseError:
        return access.UNKNOWN


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=30)


def _is_sound(path: Path) -> bool:
    with closing(sqlite3.connect(path)) as database:
        try:
            is_ours = database.execute(
                "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"
            ).fetchone()
            return bool(is_ours) and database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        except sqlite3.DatabaseError:
            return False
