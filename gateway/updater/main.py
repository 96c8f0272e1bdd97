"""The updater's stages, in order. It ends when nothing is left to do.

    fetching -> building -> waiting -> on trial -> installed
        `-----------`----------`-> refused   `-> going back -> failed
                                                     `-> comparing -> failed, or waiting

Until the trial, a power cut starts the offer afresh. From then on the recorded stage is taken up again.
"""

from collections.abc import Callable

from gateway.release.attempt import Attempt
from gateway.release.contents import Refused
from gateway.updater import trial
from gateway.updater.course import Course, Superseded
from gateway.updater.machine import Machine
from gateway.updater.preparing import AlreadyRunning, prepare
from gateway.updater.settings import Settings
from gateway.wire.releases import Offer, Stage

_STEPS: dict[str, Callable[[Course], None]] = {
    Stage.ON_TRIAL: trial.judge,
    Stage.GOING_BACK: trial.go_back,
    Stage.COMPARING: trial.compare,
}


def update(machine: Machine, settings: Settings, running: str) -> None:
    """`running` is the version of the release that this code belongs to."""
    course = Course(machine, settings)
    attempt = course.attempt
    if attempt.row.is_underway and course.current.name not in (attempt.old, attempt.new):
        course.note(Stage.WITHDRAWN, "another was installed by hand")
    was_old = course.home.previous.is_symlink()
    while True:
        while step := _STEPS.get(course.attempt.stage):
            step(course)
        _tidy(course)
        # This code has just been removed. The daemon wakes the new release's updater if there is more to do.
        if was_old and course.attempt.stage == Stage.INSTALLED:
            return
        if not (offer := _next_offer(course)):
            return
        was_old = _take_up(course, offer, running)


def _next_offer(course: Course) -> Offer | None:
    attempt, offers = course.attempt, course.staged.offers().open
    if attempt.row.is_final and attempt.offer in offers:
        # The outcome is not written over until the daemon has seen it, and dropped the offer.
        return None
    if attempt.offer and not attempt.row.is_final and not offers:
        course.note(Stage.WITHDRAWN, wanted=())
    return offers[0] if offers else None


def _take_up(course: Course, offer: Offer, running: str) -> bool:
    """True if it has switched."""
    if course.attempt.offer != offer:
        course.attempt = Attempt(offer=offer)
    try:
        new, before = prepare(course, offer, running)
    except Superseded:
        pass
    except AlreadyRunning:
        course.note(Stage.INSTALLED)
    except Refused as refusal:
        course.note(Stage.REFUSED, str(refusal), wanted=())
    except OSError as error:
        course.note(Stage.REFUSED, f"a file could not be read or written: {error.strerror}", wanted=())
    else:
        trial.switch(course, new, before)
        return True
    return False


def _tidy(course: Course) -> None:
    home = course.home
    home.wheels.mkdir(exist_ok=True)
    if home.previous.is_symlink():
        course.machine.remove(home.previous)
    for folder in sorted(home.folder.glob("release-*")):
        if folder != course.current:
            course.machine.remove(folder)
