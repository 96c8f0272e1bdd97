"""Who may use the folder of the SQLite database: any number of servers and commands, or one restore."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gateway.domain.errors import VitalgateError

DATABASE, LEADER_LOCK = "hospital.db", "leader.lock"
# It exists while a restore exchanges the files.
UNFINISHED = "restore-unfinished"
# The folder in which a restore makes its copy ready.
RESTORING = "restoring"
IN_USE = "the database is in use; stop every server and command that has it open, then restore"


@contextmanager
def shared(folder: Path) -> Iterator[None]:
    with _locked(folder, fcntl.LOCK_SH, "a restore is under way; wait until it has finished"):
        if (folder / UNFINISHED).exists():
            raise VitalgateError("a restore was interrupted; run `vitalgate hospital restore` again")
        yield


@contextmanager
def alone(folder: Path) -> Iterator[None]:
    with ExitStack() as held:
        held.enter_context(_locked(folder, fcntl.LOCK_EX, IN_USE))
        # A server of release 0.1.0 holds only this.
        if (folder / LEADER_LOCK).exists():
            held.enter_context(_locked(folder / LEADER_LOCK, fcntl.LOCK_EX, IN_USE))
        yield


@contextmanager
def _locked(path: Path, how: int, refusal: str) -> Iterator[None]:
    with ExitStack() as held:
        held.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
        try:
            fcntl.flock(descriptor, how | fcntl.LOCK_NB)
        except BlockingIOError:
            raise VitalgateError(refusal) from None
        yield
