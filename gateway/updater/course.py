"""The attempt in hand, and what each of its steps needs."""

from pathlib import Path
from typing import Any

import structlog

from gateway.release.attempt import Attempt
from gateway.release.staging import Staged
from gateway.updater.machine import Machine
from gateway.updater.settings import Settings
from gateway.wire.releases import LONGEST_REASON, Stage

log = structlog.get_logger()

LOOK_EVERY = 1.0


class Superseded(Exception):
    """The offer is gone, or another comes before it."""


class Course:
    def __init__(self, machine: Machine, settings: Settings) -> None:
        self.machine, self.settings, self.home = machine, settings, machine.home
        self.staged = Staged(machine.state_dir)
        self.attempt = Attempt.read(self.home)

    @property
    def current(self) -> Path:
        return self.home.folder / self.home.current.readlink().name

    @property
    def is_withdrawn(self) -> bool:
        return self.attempt.offer not in self.staged.offers().open

    def note(self, stage: Stage, reason: str = "", **changes: Any) -> None:
        changes |= {"stage": stage, "reason": reason[:LONGEST_REASON]}
        if (attempt := self.attempt.model_copy(update=changes)) != self.attempt:
            self.machine.record(attempt)
            if attempt.in_words != self.attempt.in_words:
                log.info(attempt.in_words)
            self.attempt = attempt

    def wait(self, stage: Stage, reason: str = "", **changes: Any) -> None:
        """For a moment."""
        self.note(stage, reason, **changes)
        self.machine.sleep(LOOK_EVERY)
        if self.staged.offers().open[:1] != [self.attempt.offer]:
            raise Superseded
