"""The folder in which the daemon leaves a release's files, by digest, for the updater to check."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from pydantic import ValidationError

from gateway.domain.errors import VitalgateError
from gateway.durable import put_in_place, write_whole
from gateway.release.attempt import Offers
from gateway.release.bundle import digest_of
from gateway.shredding import shred
from gateway.store.upkeep import LOW_DISK
from gateway.wire.releases import File

FOLDER = "releases"
_OFFERS, _WAKE, _UNFINISHED = "offers.json", "wake", ".part"
_LARGEST_OFFERS = _CHUNK = 2**16


class Staged:
    """Root's view. The daemon may put anything here at any time, so this only reads, and follows no link."""

    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / FOLDER

    @contextmanager
    def _opened(self, name: str) -> Iterator[IO[bytes]]:
        with ExitStack() as held:
            folder = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            held.callback(os.close, folder)
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            held.callback(os.close, descriptor)
            found = os.fstat(descriptor)
            if not stat.S_ISREG(found.st_mode) or found.st_nlink > 1:
                raise OSError("not a plain file")
            yield held.enter_context(open(descriptor, "rb", closefd=False))

    def offers(self) -> Offers:
        with suppress(OSError, ValidationError), self._opened(_OFFERS) as file:
            return Offers.model_validate_json(file.read(_LARGEST_OFFERS))
        return Offers()

    def has(self, file: File) -> bool:
        with suppress(OSError), self._opened(file.digest):
            return True
        return False

    def read(self, digest: str, most: int) -> bytes:
        with self._opened(digest) as file:
            return file.read(most)

    def chunks(self, digest: str) -> Iterator[bytes]:
        with self._opened(digest) as file:
            yield from iter(lambda: file.read(_CHUNK), b"")


class Staging(Staged):
    """The daemon's view. Every call blocks."""

    def save(self, offers: Offers) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        write_whole(self.folder / _OFFERS, offers.model_dump_json().encode())

    def wake_the_updater(self) -> None:
        """systemd watches this file."""
        (self.folder / _WAKE).write_bytes(b"")

    def _draft(self, file: File) -> Path:
        return self.folder / (file.digest + _UNFINISHED)

    def begin(self, file: File) -> int:
        """Returns how much of it is here already."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if shutil.disk_usage(self.folder).free < file.size + LOW_DISK:
            raise VitalgateError("the card is too full")
        self._draft(file).touch()
        return self._draft(file).stat().st_size

    def append(self, file: File, piece: bytes) -> None:
        with self._draft(file).open("ab") as draft:
            draft.write(piece)

    def finish(self, file: File) -> None:
        """A power cut can spoil what was not yet on the card. That must not pass for a forgery."""
        if digest_of(self._draft(file)) != file.digest:
            self._draft(file).unlink()
            raise VitalgateError("a file arrived damaged")
        put_in_place(self._draft(file), self.folder / file.digest)

    def copy(self, file: File, source: IO[bytes]) -> None:
        """Whatever it holds, as a second reading would give the same. The updater judges it."""
        self.begin(file)
        with source, self._draft(file).open("wb") as draft:
            shutil.copyfileobj(source, draft, _CHUNK)
        put_in_place(self._draft(file), self.folder / file.digest)

    def clear(self) -> None:
        """Copies of the database are among these, and no later erasure could find them."""
        for path in self.folder.glob("*"):
            if path.name not in (_OFFERS, _WAKE):
                shred(path)
