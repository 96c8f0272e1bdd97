"""Stages the releases that are on USB sticks. Every call blocks."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from gateway.domain.errors import VitalgateError
from gateway.release import bundle
from gateway.release.attempt import Offers
from gateway.release.staging import Staging
from gateway.wire.releases import File, Offer


class Sticks:
    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        # By each file's time, size and path: its index, or why it has none.
        self._found: dict[tuple[int, int, Path], File | str] = {}

    @property
    def trouble(self) -> str:
        if len(set(self._found.values())) > 1:
            return "there are several on the stick; leave only one"
        return next((each for each in self._found.values() if isinstance(each, str)), "")

    def follow(self, offers: Offers, paths: Iterable[Path], lacking: Collection[File]) -> Offers:
        """Stages what the stick's offer is `lacking`, or offers its one release, if that is untried."""
        stamps = []
        for path in paths:
            with suppress(OSError):
                stamps.append((path.stat().st_mtime_ns, path.stat().st_size, path))
        was_in = offers.last_stick in self._found.values()
        self._found = {stamp: self._found.get(stamp) or _index_of(stamp[2]) for stamp in stamps}
        held = {index: path for (_, _, path), index in self._found.items() if isinstance(index, File)}
        if was_in and offers.last_stick not in held:
            offers = offers.model_copy(update={"last_stick": None})
        if offer := offers.from_stick:
            if not lacking or (offer.index in held and self._copy(held[offer.index], lacking)):
                return offers
            # It was pulled out too soon, or is damaged.
            return offers.model_copy(update={"from_stick": None, "last_stick": None})
        if self.trouble or not held or (index := next(iter(held))) == offers.last_stick:
            return offers
        with bundle.opened(held[index]) as release:
            self._staging.copy(index, BytesIO(release.index))
        offer = Offer(index=index, serial=offers.stick_serial - 1)
        return offers.model_copy(
            update={"from_stick": offer, "last_stick": index, "stick_serial": offer.serial}
        )

    def _copy(self, path: Path, files: Collection[File]) -> bool:
        try:
            with bundle.opened(path) as release:
                for file in files:
                    self._staging.copy(file, release.open(file))
        except (VitalgateError, OSError) as error:
            self._found |= {stamp: _why(error) for stamp in self._found if stamp[2] == path}
            return False
        return True


def _index_of(path: Path) -> File | str:
    try:
        with bundle.opened(path) as release:
            return bundle.file_of(release.index)
    except (VitalgateError, OSError) as error:
        return _why(error)


def _why(error: VitalgateError | OSError) -> str:
    return f"on the stick, {error.strerror if isinstance(error, OSError) else error}"
