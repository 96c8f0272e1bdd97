"""Installed updates on disk. All that is known of one kind is in one file, which is replaced whole."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from gateway.domain.errors import VitalgateError
from gateway.domain.model import Model
from gateway.durable import sync, write_whole


class Slot(Model):
    format: Literal[1] = 1
    # The highest version ever installed, which a rollback does not lower.
    highest: int = 0
    # Signed files. None stands for the version that came with the software.
    current: str | None = None
    previous: str | None = None


class Damaged(VitalgateError):
    """The stored file is not one that the gateway wrote."""


class Shelf:
    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "policies"

    def path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def read(self, name: str) -> Slot:
        try:
            return Slot.model_validate_json(self.path(name).read_bytes())
        except FileNotFoundError:
            return Slot()
        except ValidationError:
            raise Damaged("its stored file is damaged; install it again") from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps the daemon and a command from writing at once."""
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with _opened(self._folder) as folder:
            self._hand_over(folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield

    def write(self, name: str, slot: Slot) -> None:
        """Call it while `locked`."""
        state_dir = self._folder.parent
        owner = state_dir.stat() if os.geteuid() == 0 else None
        write_whole(self.path(name), slot.model_dump_json().encode(), owner=owner)
        sync(state_dir)

    def _hand_over(self, descriptor: int) -> None:
        """What root installs must stay readable by the service's own user."""
        if os.geteuid() == 0:
            owner = self._folder.parent.stat()
            os.fchown(descriptor, owner.st_uid, owner.st_gid)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
