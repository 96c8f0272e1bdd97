"""From the switch on. Each step can be taken again after a power cut, from the stage that was recorded."""

from math import inf
from pathlib import Path

from gateway.domain.times import MINUTE
from gateway.release.attempt import HOSPITAL, Fitness
from gateway.updater.course import LOOK_EVERY, Course
from gateway.updater.machine import Failed
from gateway.wire.releases import Stage

# For a release that cannot be judged, as the old one does no better.
_MOST_TRIALS = 3
# An open alert puts off a withdrawal for no longer, as the alert may be the release's own mistake.
_LONGEST_REPRIEVE = 30 * MINUTE
# systemd's limit. Another restart within it would cut short a start that is only slow.
_LONGEST_START = 90.0


def switch(course: Course, new: Path, before: Fitness) -> None:
    old, trials = course.current, course.attempt.trials + 1
    course.machine.link(course.home.previous, old)
    course.note(Stage.ON_TRIAL, old=old.name, new=new.name, before=before, lacked=frozenset(), trials=trials)
    course.machine.link(course.home.current, new)


def judge(course: Course) -> None:
    """It passes once it has run through the trial, and does all that the old release did."""
    machine, settings, attempt = course.machine, course.settings, course.attempt
    if course.current.name != attempt.new:
        return course.note(Stage.WAITING)
    if not (first := _bring_up(course, attempt.new)):
        return course.note(Stage.GOING_BACK, "it did not start")
    began, lacking_since = machine.now(), dict[str, float]()
    withdrawn_at = inf
    while True:
        if not (now := machine.look()) or now.run != first.run:
            return course.note(Stage.GOING_BACK, "it crashed or hung")
        at = machine.now()
        lacking_since = {part: lacking_since.get(part, at) for part in now.lacks(attempt.before or now)}
        if lacked := frozenset(
            part for part, since in lacking_since.items() if at - since >= settings.patience
        ):
            return course.note(Stage.GOING_BACK, _in_words(lacked), lacked=lacked)
        if course.is_withdrawn:
            withdrawn_at = min(withdrawn_at, at)
            if not now.is_alerting or at - withdrawn_at >= _LONGEST_REPRIEVE:
                return course.note(Stage.GOING_BACK)
            course.note(Stage.ON_TRIAL, "it is withdrawn, but an alert is open")
        elif at - began >= settings.trial and not lacking_since:
            return course.note(Stage.INSTALLED)
        machine.sleep(LOOK_EVERY)


def go_back(course: Course) -> None:
    """The old daemon takes its spare database back as it starts, since it finds this stage recorded."""
    attempt = course.attempt
    course.machine.link(course.home.current, course.home.folder / attempt.old)
    is_up = _bring_up(course, attempt.old)
    if not is_up and course.machine.has_no_patient():
        course.note(Stage.WITHDRAWN, "its trial ended when the patient was erased")
    elif not is_up:
        course.machine.sleep(_LONGEST_START)
    elif attempt.lacked:
        course.note(Stage.COMPARING, attempt.reason)
    else:
        course.note(Stage.FAILED if attempt.reason else Stage.WITHDRAWN, attempt.reason)


def compare(course: Course) -> None:
    """The home's network may have failed, or the patient have taken a sensor off."""
    attempt = course.attempt
    course.machine.sleep(course.settings.patience)
    now = course.machine.look()
    if now and not attempt.lacked <= now.lacks(attempt.before or now):
        course.note(Stage.FAILED, attempt.reason)
    elif attempt.trials >= _MOST_TRIALS:
        course.note(
            Stage.FAILED, f"in {_MOST_TRIALS} trials {attempt.reason}, though the old one did no better"
        )
    else:
        course.note(Stage.WAITING)


def _bring_up(course: Course, release: str) -> Fitness | None:
    """After a power cut it is running already."""
    machine, attempt, within = course.machine, course.attempt, course.settings.start_within
    if (now := machine.look()) and now.release == release:
        return now
    began = machine.now()
    try:
        machine.restart(within)
    except Failed:
        return None
    while not (now := machine.look()) or now.release != release:
        if machine.now() - began >= within:
            return None
        machine.sleep(LOOK_EVERY)
    gaps = (*attempt.unmonitored, round(machine.now() - began, 1))
    course.note(Stage(attempt.stage), attempt.reason, unmonitored=gaps)
    return now


def _in_words(lacked: frozenset[str]) -> str:
    if HOSPITAL in lacked:
        return "it did not reach the hospital"
    return f"{', '.join(sorted(lacked))} stopped working"
