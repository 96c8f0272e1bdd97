"""The files of the release that is being rolled out, by digest, in the server's state folder."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gateway.domain.errors import VitalgateError
from gateway.durable import put_in_place, write_whole
from gateway.release import bundle
from gateway.release.contents import Contents, Refused
from gateway.release.trust import Trusted
from gateway.wire.releases import File, Want


@dataclass(frozen=True, slots=True)
class Shelved:
    contents: Contents
    index: File
    expires: float
    digests: frozenset[str]


class Shelf:
    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "releases"

    @contextmanager
    def changing(self) -> Iterator[None]:
        """One command at a time. One that fails leaves no file behind."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as held:
            folder = os.open(self._folder, os.O_RDONLY)
            held.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
            before = {path.name for path in self._folder.iterdir()}
            try:
                yield
            except VitalgateError:
                self.keep_only(before)
                raise

    def add(self, path: Path) -> Shelved:
        """Checks all that can be checked without a gateway's trust root."""
        with bundle.opened(path) as release, tempfile.TemporaryDirectory() as scratch:
            trusted = Trusted.by_its_own_root(release.index, Path(scratch))
            files = {trusted.file(name) for wheels in trusted.contents.platforms.values() for name in wheels}
            index = bundle.file_of(release.index)
            for file in files:
                self._add(file, release)
            write_whole(self._folder / index.digest, release.index)
            digests = frozenset(file.digest for file in (index, *files))
            return Shelved(trusted.contents, index, trusted.expires.timestamp(), digests)

    def _add(self, file: File, release: bundle.Bundle) -> None:
        draft = self._folder / "draft"
        with release.open(file) as source, draft.open("wb") as target:
            shutil.copyfileobj(source, target)
        if bundle.digest_of(draft) != file.digest:
            raise Refused("a file in it is not the one that was signed")
        put_in_place(draft, self._folder / file.digest)

    def keep_only(self, digests: Collection[str]) -> None:
        for path in self._folder.iterdir():
            if path.name not in digests:
                path.unlink()

    def has(self, file: File) -> bool:
        return (self._folder / file.digest).exists()

    def piece(self, want: Want) -> bytes:
        with (self._folder / want.digest).open("rb") as file:
            file.seek(want.offset)
            return want.head + file.read(want.length)
