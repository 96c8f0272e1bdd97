"""A release as one file: a zip of a TUF repository, with `metadata/` and `targets/`. Nothing here is trusted.

Its index is all of it but the wheels, as one JSON object of texts by path. That is fetched and checked first.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import file_digest, sha256
from pathlib import Path
from typing import IO

from gateway.domain.errors import VitalgateError
from gateway.durable import put_in_place
from gateway.wire.releases import LARGEST_INDEX, File

SUFFIX = ".vgrelease"
METADATA, TARGETS = "metadata/", "targets/"
_WHEEL = ".whl"
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, RuntimeError)


def file_of(content: bytes) -> File:
    return File(digest=sha256(content).hexdigest(), size=len(content))


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def write(path: Path, index: Mapping[str, bytes], wheels: Mapping[str, Path]) -> None:
    """`wheels` are by digest. If it is cut short, the file that was there stays."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            for name, content in index.items():
                archive.writestr(name, content)
            for digest, wheel in wheels.items():
                archive.write(wheel, f"{TARGETS}{digest}.{wheel.name}")
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


class Bundle:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        members = [each for each in archive.infolist() if not each.is_dir()]
        texts = [each for each in members if not each.filename.endswith(_WHEEL)]
        if sum(each.file_size for each in texts) > LARGEST_INDEX // 2:
            raise zipfile.BadZipFile("its metadata is too large")
        contents = {each.filename: archive.read(each).decode() for each in texts}
        self.index = json.dumps(contents, sort_keys=True).encode()
        # TUF puts a target's digest before its name.
        self._wheels = {each.filename.removeprefix(TARGETS).partition(".")[0]: each for each in members}

    def open(self, file: File) -> IO[bytes]:
        member = self._wheels.get(file.digest)
        if member is None or member.file_size != file.size:
            raise zipfile.BadZipFile("a wheel is missing")
        return self._archive.open(member)


@contextmanager
def opened(path: Path) -> Iterator[Bundle]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield Bundle(archive)
    except _DAMAGED as error:
        raise VitalgateError(f"the file is not a whole release ({error}); copy it again") from None
