"""A private folder in which a file of patients' data is written, until it is whole."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_PREFIX = ".vitalgate-unfinished-"


@contextmanager
def folder_beside(path: Path) -> Iterator[Path]:
    """It first deletes those that killed commands left there, which nobody would think to look for."""
    for left in path.parent.glob(f"{_PREFIX}*"):
        # One that is in use is locked, or is still empty. Another user's cannot be opened.
        with suppress(OSError), _locked(left, fcntl.LOCK_EX | fcntl.LOCK_NB):
            if any(left.iterdir()):
                shutil.rmtree(left)
    with (
        TemporaryDirectory(prefix=_PREFIX, dir=path.parent, ignore_cleanup_errors=True) as name,
        ExitStack() as held,
    ):
        # Some network disks have no locks, and then nothing is deleted above either.
        with suppress(OSError):
            held.enter_context(_locked(Path(name), fcntl.LOCK_SH))
        yield Path(name)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, how)
        yield
    finally:
        os.close(handle)
