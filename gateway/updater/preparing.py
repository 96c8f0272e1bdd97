"""From an offer to a release that is built and ready. The running one is not touched."""

import tempfile
from pathlib import Path

from gateway.release.attempt import HOSPITAL, Fitness
from gateway.release.bundle import file_of
from gateway.release.contents import Refused, this_platform
from gateway.release.trust import Trusted
from gateway.store.upkeep import LOW_DISK, MEGABYTE
from gateway.updater.course import Course
from gateway.updater.machine import Failed
from gateway.wire.releases import LARGEST_INDEX, Offer, Stage

# A release with its wheels takes about this much.
_ROOM_TO_BUILD = 500 * MEGABYTE
_NOT_RUNNING = "the gateway is not running"


class AlreadyRunning(Exception):
    """The hospital's offer was overtaken by a stick, or by an installation by hand."""


def prepare(course: Course, offer: Offer, running: str) -> tuple[Path, Fitness]:
    """Returns its folder at a moment that is good for the switch, and what works at that moment."""
    while not course.staged.has(offer.index):
        course.wait(Stage.FETCHING)
    index = course.staged.read(offer.index.digest, LARGEST_INDEX)
    if file_of(index) != offer.index:
        raise Refused("its metadata is not what was offered")
    release, extras = _trusted(course, index), (course.current / "extras").read_text().split()
    course.note(Stage.FETCHING, version=release.contents.version)
    if offer.is_the_hospitals and release.contents.version == running:
        raise AlreadyRunning
    wheels = _gather(course, release, release.contents.wheels_for(this_platform(), extras, running))
    new = _build(course, extras, wheels)
    while True:
        before = _calm(course, offer)
        _step(course, course.current, "make", "the database could not be copied")
        # It may have expired, and much else have happened, meanwhile.
        _trusted(course, index)
        if (now := course.machine.look()) and not _hindrance(now, offer) and not course.is_withdrawn:
            return new, before


def _trusted(course: Course, index: bytes) -> Trusted:
    """A Pi starts with the time at which it stopped, by which nothing would seem to have expired."""
    while not ((now := course.machine.look()) and (now.clock_is_trusted or course.settings.trust_the_clock)):
        course.wait(
            Stage.WAITING, "the clock is not set, so expiry cannot be judged" if now else _NOT_RUNNING
        )
    return Trusted(index, course.home.trust_root.read_bytes(), course.home.metadata, course.staged.chunks)


def _gather(course: Course, release: Trusted, names: tuple[str, ...]) -> list[Path]:
    """Wheels that the last release had too are not fetched again."""
    folder = course.home.wheels
    _room(course, _ROOM_TO_BUILD)
    lacking = {name: release.file(name) for name in names if not release.is_in(name, folder)}
    while not all(map(course.staged.has, lacking.values())):
        course.wait(Stage.FETCHING, wanted=tuple(lacking.values()))
    course.note(Stage.BUILDING, wanted=())
    for name in lacking:
        release.take(name, folder)
    for wheel in folder.iterdir():
        if wheel.name not in names:
            course.machine.remove(wheel)
    return [folder / name for name in names]


def _build(course: Course, extras: list[str], wheels: list[Path]) -> Path:
    new = Path(tempfile.mkdtemp(prefix="release-", dir=course.home.folder))
    try:
        course.machine.build(new, extras, wheels)
    except Failed as error:
        raise Refused(f"it could not be built: {error}") from None
    try:
        course.machine.check(new)
    except Failed:
        # Its words may quote the configuration.
        raise Refused("its `vitalgate check` fails on this gateway's configuration") from None
    _step(course, new, "write-specimen", "its store or its updater does not work")
    _step(course, course.current, "read-specimen", "what it stores could not be taken back")
    return new


def _step(course: Course, release: Path, action: str, refusal: str) -> None:
    try:
        course.machine.spare(release, action)
    except Failed as error:
        raise Refused(f"{refusal}: {error}") from None


def _room(course: Course, needed: int) -> None:
    while course.machine.room() < needed + LOW_DISK:
        course.wait(Stage.WAITING, "the card is too full")


def _calm(course: Course, offer: Offer) -> Fitness:
    """Only what worked throughout will be asked of the new release."""
    machine, before, since = course.machine, None, 0.0
    _room(course, 0)
    while True:
        now = machine.look()
        hindrance = _hindrance(now, offer) if now else _NOT_RUNNING
        if now is None or hindrance:
            before = None
        elif before is None:
            before, since = now, machine.now()
        else:
            steady = {"working": before.working & now.working, "troubled": before.troubled | now.troubled}
            before = now.model_copy(update=steady)
        if before and machine.now() - since >= course.settings.calm:
            return before
        course.wait(Stage.WAITING, hindrance)


def _hindrance(now: Fitness, offer: Offer) -> str:
    if now.is_alerting:
        return "an alert is open"
    # The hospital may have withdrawn it.
    if offer.is_the_hospitals and HOSPITAL not in now.working:
        return "the hospital cannot be reached"
    return ""
