"""The daemon's part in a release: it stages bytes from the hospital or a USB stick, and reports."""

import asyncio
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from math import inf
from pathlib import Path

import structlog

from gateway.daemon.updates import POLL_SECONDS, on_sticks
from gateway.domain.errors import VitalgateError
from gateway.release import spare
from gateway.release.attempt import THIS_RELEASE, Attempt, Home, Offers
from gateway.release.bundle import SUFFIX
from gateway.release.staging import Staging
from gateway.release.sticks import Sticks
from gateway.store.structure import DATABASE_ERRORS
from gateway.uplink.pieces import Pieces
from gateway.wire.messages import ReleaseOrder
from gateway.wire.releases import LONGEST_REASON, File, Offer, ReleaseReport, Stage

log = structlog.get_logger()

_WAKE_EVERY = 30.0
# Between turns, while there is neither an offer nor an attempt.
_IDLE_POLL = 10.0
_UNDONE = (Stage.GOING_BACK, Stage.COMPARING, Stage.FAILED, Stage.WITHDRAWN)


class Releases:
    def __init__(self, state_dir: Path, is_urgent: Callable[[], bool], release: Path = THIS_RELEASE) -> None:
        self._state_dir, self._is_urgent, self._release = state_dir, is_urgent, release
        self._home, self._staging = Home(release.parent), Staging(state_dir)
        self.pieces, self._sticks = Pieces(), Sticks(self._staging)
        self._offers, self._attempt, self._is_able = Offers(), Attempt(), False
        self._order: ReleaseOrder | None = None
        self._ordered = asyncio.Event()
        self._trouble, self._woke, self._needs_the_spare = "", -inf, False

    def before_start(self) -> None:
        self._offers = self._staging.offers()
        self._as_the_old_release(_UNDONE, spare.take_back)

    def after_stop(self) -> None:
        self._as_the_old_release((Stage.ON_TRIAL,), spare.top_up)

    def _as_the_old_release(self, stages: Collection[Stage], work: Callable[[Path], None]) -> None:
        try:
            self._read()
            is_due = self._attempt.stage in stages and self._attempt.old == self._release.name
            if is_due and spare.path_in(self._state_dir).exists():
                work(self._state_dir)
        except (*DATABASE_ERRORS, OSError) as error:
            log.error("the spare database cannot be used; the next start tries again", error=str(error))
            self._needs_the_spare = True

    def _read(self) -> None:
        self._is_able, self._attempt = self._home.trust_root.exists(), Attempt.read(self._home)

    def obey(self, order: ReleaseOrder) -> None:
        if order.serial > (self._order or self._offers).serial:
            self._order = order
            self._ordered.set()

    def report(self) -> ReleaseReport:
        attempt = self._attempt
        return ReleaseReport(
            stage=attempt.stage if self._is_able else Stage.NO_TRUST_ROOT,
            offer=attempt.offer,
            version=attempt.version,
            reason=attempt.reason,
            serial=self._offers.serial,
            trouble=self._trouble,
        )

    async def run(self, usb: Callable[[], Path]) -> None:
        while True:
            self._ordered.clear()
            try:
                if lacking := await asyncio.to_thread(self._turn, usb()):
                    await self._fetch(lacking[0])
                self._say(self._sticks.trouble)
            except (VitalgateError, OSError) as error:
                lacking = []
                self._say(str(error.strerror if isinstance(error, OSError) else error))
            with suppress(TimeoutError):
                async with asyncio.timeout(0 if lacking else POLL_SECONDS if self._is_busy else _IDLE_POLL):
                    await self._ordered.wait()

    def _say(self, trouble: str) -> None:
        if (trouble := trouble[:LONGEST_REASON]) and trouble != self._trouble:
            log.warning("a release cannot be fetched", reason=trouble)
        self._trouble = trouble

    @property
    def _is_busy(self) -> bool:
        return bool(self._offers.open or (self._attempt.offer and not self._attempt.row.is_final))

    def _turn(self, usb: Path) -> list[File]:
        """Returns what is yet to come from the hospital."""
        self._read()
        offers = self._with_the_order(self._offers).without_what_is_settled(self._attempt)
        if self._is_able:
            offers = self._sticks.follow(offers, on_sticks(usb, SUFFIX), self._lacking(offers.from_stick))
        if offers != self._offers:
            self._staging.save(offers)
            self._offers, self._woke = offers, -inf
        if not (self._is_busy or self._needs_the_spare):
            self._staging.clear()
        if self._is_busy and time.monotonic() - self._woke >= _WAKE_EVERY:
            self._staging.wake_the_updater()
            self._woke = time.monotonic()
        return self._lacking(offers.from_hospital) if self._is_able else []

    def _with_the_order(self, offers: Offers) -> Offers:
        if not (order := self._order) or order.serial <= offers.serial:
            return offers
        offer = order.index and Offer(index=order.index, serial=order.serial)
        return offers.model_copy(update={"serial": order.serial, "from_hospital": offer})

    def _lacking(self, offer: Offer | None) -> list[File]:
        """No wheel is fetched until the updater has checked the signature on its digest."""
        if offer is None:
            return []
        wanted = self._attempt.wanted if self._attempt.offer == offer else ()
        return [file for file in (offer.index, *wanted) if not self._staging.has(file)]

    async def _fetch(self, file: File) -> None:
        """It goes on from where it was, and leaves the link to an urgent alert."""
        offset = await asyncio.to_thread(self._staging.begin, file)
        while offset < file.size:
            if self._is_urgent():
                return await asyncio.sleep(POLL_SECONDS)
            if self._ordered.is_set() or not (piece := await self.pieces.get(file, offset)):
                return None
            await asyncio.to_thread(self._staging.append, file, piece)
            offset += len(piece)
        return await asyncio.to_thread(self._staging.finish, file)
