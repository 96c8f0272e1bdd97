"""How large the database is, and giving its free space back."""

import time
from contextlib import ExitStack
from typing import NamedTuple

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import OperationalError

from gateway.domain.errors import VitalgateError
from gateway.hospital.db.database import Database
from gateway.hospital.db.tables import metadata, packs, readings

# SQLite rewrites a file of this size in about a second, for which an emergency can wait.
_REWRITTEN_WHILE_SERVING = 50 * 10**6
# Emptying SQLite's log holds up writers while it waits for readers, so each try is brief.
_TRIES, _TRY_FOR_MS, _BETWEEN_TRIES = 20, 200, 0.5


class Usage(NamedTuple):
    bytes: int
    packed_readings: int
    other_readings: int


def usage(sql: Connection) -> Usage:
    packed = sql.scalar(select(func.sum(packs.c.number))) or 0
    return Usage(size(sql), int(packed), sql.execute(select(func.count()).select_from(readings)).scalar_one())


def size(sql: Connection) -> int:
    if sql.dialect.name == "postgresql":
        return int(sql.execute(select(func.pg_database_size(func.current_database()))).scalar_one())
    pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(sql.exec_driver_sql(pages).scalar_one())


def compact(database: Database) -> bool:
    """Writes the database afresh, without anything that was deleted. False if a server would be held up."""
    with ExitStack() as held:
        is_alone, sql = database.try_to_lead(held) is not None, held.enter_context(database.reading())
        try:
            if sql.dialect.name == "sqlite":
                return _compact_sqlite(sql, is_alone)
            if is_alone:
                sql.execution_options(isolation_level="AUTOCOMMIT")
                # The planner's statistics quote values too.
                sql.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(metadata.tables)}")
        except OperationalError as error:
            raise VitalgateError(f"cannot compact the database: {error.orig}") from None
        return is_alone


def _compact_sqlite(sql: Connection, is_alone: bool) -> bool:
    if may_rewrite := is_alone or size(sql) <= _REWRITTEN_WHILE_SERVING:
        sql.exec_driver_sql("VACUUM")
    # No one else must be lent this impatient connection.
    sql.detach()
    sql.exec_driver_sql(f"PRAGMA busy_timeout = {_TRY_FOR_MS}")
    for _ in range(_TRIES):
        if not sql.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            return may_rewrite
        time.sleep(_BETWEEN_TRIES)
    return False
