"""Connections, transactions, migrations, and the lock that picks one process to run the timers."""

import asyncio
import fcntl
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.util import CommandError
from sqlalchemy import URL, Column, Connection, Engine, create_engine, event, func, inspect, make_url, select
from sqlalchemy.exc import DatabaseError, OperationalError

from gateway.domain.errors import VitalgateError
from gateway.domain.vitals import VITALS
from gateway.hospital.db import state_folder
from gateway.hospital.db.tables import readings
from gateway.hospital.settings import Storage

P = ParamSpec("P")
T = TypeVar("T")

_MIGRATION_LOCK, _LEADER_LOCK = 0x76670001, 0x76670002
# PostgreSQL has undone one of two transactions that waited for each other. It is simply run again.
_DEADLOCK = "40P01"
_POSTGRESQL_WRITERS = 4
_LEAST_ROOM = 100_000
# A receipt lets a gateway forget, so a commit must survive a power cut.
_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "cache_size=-65536",
    "wal_autocheckpoint=16000",
    # What is deleted is overwritten, as an erasure needs.
    "secure_delete=ON",
)


class Database:
    def __init__(self, storage: Storage) -> None:
        self._folder, self._held = storage.state_dir, ExitStack()
        url = storage.database
        self._engine = postgresql_engine(url.get_secret_value()) if url else _sqlite(self._folder)
        # SQLite's writes take turns rather than fight for its one lock. On PostgreSQL, a page's entry in the
        # audit trail must not queue behind readings that are waiting for another receiver.
        self._writer = ThreadPoolExecutor(_POSTGRESQL_WRITERS if url else 1, "database")

    def __enter__(self) -> Self:
        with ExitStack() as held:
            if self._engine.dialect.name == "sqlite":
                held.enter_context(state_folder.shared(self._folder))
                # No restore is running, so this is a killed one's copy, which an erasure would miss.
                shutil.rmtree(self._folder / state_folder.RESTORING, ignore_errors=True)
            try:
                with self.writing() as sql:
                    if sql.dialect.name == "postgresql":
                        hold_back_others(sql)
                    upgrade(sql)
            except DatabaseError as error:
                raise VitalgateError(f"cannot open the database: {self._cause_of(error)}") from None
            self._held = held.pop_all()
        return self

    def _cause_of(self, error: DatabaseError) -> str:
        """With no room to start its log, SQLite says only "disk I/O error"."""
        is_full = self._engine.dialect.name == "sqlite" and shutil.disk_usage(self._folder).free < _LEAST_ROOM
        return f"the disk of {self._folder} is full" if is_full else str(error.orig)

    def __exit__(self, *_: object) -> None:
        self._writer.shutdown()
        self._engine.dispose()
        self._held.close()

    def reading(self) -> Connection:
        return self._engine.connect()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._engine.begin() as sql:
            if sql.dialect.name == "sqlite":
                sql.exec_driver_sql("BEGIN IMMEDIATE")
            yield sql

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        return await asyncio.to_thread(_within, self.reading, work, args, named)

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        """Returns once the transaction is committed."""
        job = partial(_within, self.writing, work, args, named)
        return await asyncio.get_running_loop().run_in_executor(self._writer, job)

    def write_from_a_thread(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        """It takes its turn with the server's other writes."""
        return self._writer.submit(_within, self.writing, work, args, named).result()

    def try_to_lead(self, held: ExitStack) -> Callable[[], object] | None:
        """Takes the lock until `held` closes. Returns a check that raises once the lock is lost."""
        if self._engine.dialect.name == "sqlite":
            file = held.enter_context((self._folder / state_folder.LEADER_LOCK).open("w"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return None
            return file.fileno
        sql = held.enter_context(self._engine.connect().execution_options(isolation_level="AUTOCOMMIT"))
        if not sql.scalar(select(func.pg_try_advisory_lock(_LEADER_LOCK))):
            return None
        held.callback(sql.invalidate)
        # The server frees the lock of a process that hangs or is cut off.
        sql.exec_driver_sql("SET idle_session_timeout = '30s'")
        return partial(sql.scalar, select(1))


def _within(
    connect: Callable[[], AbstractContextManager[Connection]], work: Callable[..., T], args: Any, named: Any
) -> T:
    while True:
        try:
            with connect() as sql:
                return work(sql, *args, **named)
        except OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != _DEADLOCK:
                raise


def hold_back_others(sql: Connection) -> None:
    """Until this transaction ends, no server or command opens this PostgreSQL database."""
    sql.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))


def upgrade(sql: Connection) -> None:
    migrate(sql, "head")
    add_new_vitals(sql)


def migrate(sql: Connection, revision: str) -> None:
    try:
        command.upgrade(migrations(sql), revision)
    except CommandError:
        raise VitalgateError("the database was made by a newer vitalgate; upgrade this one") from None


def add_new_vitals(sql: Connection) -> None:
    """A vital's column and index follow from its row in `VITALS`, so it needs no migration."""
    present = {column["name"] for column in inspect(sql).get_columns(readings.name)}
    if new := [name for name in VITALS if name not in present]:
        operations = Operations(MigrationContext.configure(sql))
        for name in new:
            operations.add_column(readings.name, Column(name, readings.c[name].type))
        for index in readings.indexes:
            index.create(sql, checkfirst=True)


def migrations(sql: Connection) -> Config:
    config = Config(attributes={"connection": sql})
    config.set_main_option("script_location", "gateway.hospital.db:migrations")
    return config


def postgresql_engine(url: str) -> Engine:
    return create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        hide_parameters=True,
        pool_pre_ping=True,
        connect_args={
            "connect_timeout": 10,
            "options": "-c jit=off -c idle_in_transaction_session_timeout=60s",
        },
    )


def _sqlite(folder: Path) -> Engine:
    path = folder / state_folder.DATABASE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise VitalgateError(f"cannot write in {folder}: {error.strerror}") from None
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        hide_parameters=True,
        connect_args={"timeout": 30, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def tune(connection: Any, _: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine
