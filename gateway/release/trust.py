"""Checks a release with python-tuf's own client, which is given files where it would download them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from tuf.api import exceptions
from tuf.api.metadata import Metadata, Root, TargetFile
from tuf.ngclient import FetcherInterface, Updater

from gateway.release.bundle import METADATA, TARGETS, file_of
from gateway.release.contents import CONTENTS, Contents, Refused
from gateway.wire.releases import File

# The first that fits.
_REASONS: dict[type[Exception], str] = {
    exceptions.ExpiredMetadataError: "it has expired; sign it again",
    exceptions.BadVersionNumberError: "it was signed before one that this gateway has seen; make it again",
    exceptions.UnsignedMetadataError: "it was altered, or signed by a key that is not trusted",
    exceptions.LengthOrHashMismatchError: "a file in it is not the one that was signed",
    exceptions.DownloadLengthMismatchError: "a file in it is not the one that was signed",
    exceptions.RepositoryError: "its metadata is damaged",
    exceptions.DownloadError: "a file in it is missing, or cannot be read",
    ValidationError: "it is not a release that this software can read",
}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except tuple(_REASONS) as error:
        raise Refused(next(words for kind, words in _REASONS.items() if isinstance(error, kind))) from error


def _texts_of(index: bytes) -> dict[str, str]:
    return TypeAdapter(dict[str, str]).validate_json(index)


def check_root(root: bytes) -> Root:
    try:
        metadata = Metadata[Root].from_bytes(root)
        if not isinstance(metadata.signed, Root):
            raise exceptions.RepositoryError
        metadata.signed.verify_delegate(Root.type, metadata.signed_bytes, metadata.signatures)
    except exceptions.RepositoryError:
        raise Refused(
            "it is not a trust root; give the root.json that `vitalgate release keygen` wrote"
        ) from None
    return metadata.signed


class _Fetcher(FetcherInterface):
    def __init__(self, texts: dict[str, str], read: Callable[[str], Iterable[bytes]]) -> None:
        self._texts, self._read = texts, read

    def _fetch(self, url: str) -> Iterator[bytes]:
        if url in self._texts:
            return iter([self._texts[url].encode()])
        if url.startswith(TARGETS):
            return iter(self._read(url.removeprefix(TARGETS).partition(".")[0]))
        raise exceptions.DownloadHTTPError(f"{url} is not in the release", 404)


class Trusted:
    """A release whose signatures, age and expiry have passed. Making one raises `Refused` otherwise."""

    def __init__(
        self, index: bytes, root: bytes, memory: Path, read: Callable[[str], Iterable[bytes]] = lambda _: ()
    ) -> None:
        """`memory` keeps the newest metadata seen under this root. `read` gives a wheel by its digest."""
        self._folder = memory / file_of(root).digest[:16]
        self._folder.mkdir(parents=True, exist_ok=True)
        with _explained():
            self._texts = _texts_of(index)
            fetcher = _Fetcher(self._texts, read)
            self._client = Updater(str(self._folder), METADATA, None, TARGETS, fetcher, bootstrap=root)
            self.take(CONTENTS, self._folder)
            self.contents = Contents.model_validate_json((self._folder / CONTENTS).read_bytes())

    @classmethod
    def by_its_own_root(cls, index: bytes, memory: Path) -> "Trusted":
        """Finds damage and expiry. Only a gateway's own root says who may sign."""
        with _explained():
            root = _texts_of(index).get(f"{METADATA}1.root.json", "")
        return cls(index, root.encode(), memory)

    @property
    def expires(self) -> datetime:
        expires: datetime = Metadata.from_file(str(self._folder / "timestamp.json")).signed.expires
        return expires

    def file(self, name: str) -> File:
        target = self._target(name)
        with _explained():
            return File(digest=target.hashes.get("sha256", ""), size=target.length)

    def is_in(self, name: str, folder: Path) -> bool:
        return self._client.find_cached_target(self._target(name), str(folder / name)) is not None

    def take(self, name: str, folder: Path) -> None:
        """It is copied to a private file and checked there, so its source cannot change it afterwards."""
        with _explained():
            self._client.download_target(self._target(name), str(folder / name))

    def _target(self, name: str) -> TargetFile:
        with _explained():
            if target := self._client.get_targetinfo(name):
                return target
        raise Refused("a file in it is not signed")
