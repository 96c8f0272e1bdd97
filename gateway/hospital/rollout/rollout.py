"""The one rollout, and what is to be done about it next. It does no I/O."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from math import ceil
from typing import Literal, NamedTuple

from pydantic import BaseModel

from gateway.domain.errors import VitalgateError
from gateway.wire.releases import File

# Of a stage's gateways. The rest may wait on an open alert for days.
_ENOUGH = 0.8
_MOST_FETCHING = 100


class Standing(StrEnum):
    """How a gateway stands with the release."""

    HAS_IT = "has it"
    ON_TRIAL = "on trial"
    WAITING = "waiting"
    FETCHING = "fetching"
    FAILED = "failed"
    # It may have switched, and has not been heard since.
    SILENT = "silent"
    # It was offered the release, and went offline before it could have switched.
    OFFLINE = "offline"
    NOT_OFFERED = "not offered"
    LEFT_ALONE = "left alone"


IN_PROGRESS = (Standing.ON_TRIAL, Standing.WAITING, Standing.FETCHING)
BAD = (Standing.FAILED, Standing.SILENT)
_YET_TO_BEGIN = (Standing.NOT_OFFERED, Standing.OFFLINE)


class Home(NamedTuple):
    gateway: str
    standing: Standing
    detail: str = ""
    is_online: bool = True
    is_calm: bool = True
    # The hospital's last order to it offers this release.
    is_offered: bool = False


class Rollout(BaseModel):
    version: str
    index: File
    expires: float
    began: float
    # How many gateways each stage reaches in all: a number, or a share such as "25%".
    stages: tuple[str, ...]
    # Seconds for which a stage must have run the release before the next begins.
    soak: float
    # The share of those reached that may fail or go silent, in percent. It is rounded down.
    tolerance: float
    first: tuple[str, ...] = ()
    stage: int = 0
    soaking_since: float | None = None
    state: Literal["running", "stopped", "withdrawn", "done"] = "running"
    reason: str = ""
    # Those that had failed when someone resumed it.
    excused: tuple[str, ...] = ()


def parse_stages(text: str) -> tuple[str, ...]:
    stages = tuple(each.strip() for each in text.split(","))
    if not all(re.fullmatch(r"[1-9]\d{0,5}|([1-9]\d?|100)%", each) for each in stages):
        raise VitalgateError("write the stages like 1,10%,100%")
    return stages


def _size(stage: str, able: int) -> int:
    return ceil(able * int(stage[:-1]) / 100) if stage.endswith("%") else int(stage)


def advance(rollout: Rollout, homes: Sequence[Home], now: float) -> tuple[Rollout, list[str]]:
    """The rollout as it should be now, and the gateways that are to be offered the release."""
    able = [home for home in homes if home.standing != Standing.LEFT_ALONE]
    counted = [home for home in able if home.gateway not in rollout.excused or home.standing not in BAD]
    count = Counter(home.standing for home in counted)
    has_it, in_progress = count[Standing.HAS_IT], sum(count[each] for each in IN_PROGRESS)
    bad = [home for home in counted if home.standing in BAD]
    # Only those that have had their turn count, so that a wide stage does not widen the tolerance at once.
    if len(bad) > (has_it + len(bad)) * rollout.tolerance // 100:
        reason = f"{len(bad)} failed or went silent; {bad[0].gateway}: {bad[0].detail}"
        return rollout.model_copy(update={"state": "stopped", "reason": reason}), []
    if now >= rollout.expires:
        return rollout.model_copy(update={"state": "stopped", "reason": "the release has expired"}), []
    size = max(_size(rollout.stages[rollout.stage], len(able)), len(rollout.first))
    waiting = sorted(
        (home for home in counted if home.standing == Standing.NOT_OFFERED and home.is_online),
        key=lambda home: (home.gateway not in rollout.first, not home.is_calm, home.gateway),
    )
    # Nobody takes the place of one that was named to go first, even while that is offline.
    named = [home for home in counted if home.gateway in rollout.first and rollout.stage == 0]
    absent = sum(not home.is_online and home.standing in _YET_TO_BEGIN for home in named)
    due = waiting[: max(size - has_it - in_progress - absent, sum(home in waiting for home in named))]
    offers = [home.gateway for home in due[: max(_MOST_FETCHING - count[Standing.FETCHING], 0)]]
    if rollout.stage + 1 < len(rollout.stages):
        is_through = has_it >= max(_ENOUGH * (has_it + in_progress + absent + len(due)), 1)
    else:
        is_through = has_it >= min(size, len(counted) - len(bad)) and not in_progress
    return _soaked(rollout, now) if is_through else rollout.model_copy(update={"soaking_since": None}), offers


def _soaked(rollout: Rollout, now: float) -> Rollout:
    if rollout.soaking_since is None:
        return rollout.model_copy(update={"soaking_since": now})
    if now - rollout.soaking_since < rollout.soak:
        return rollout
    onwards = {"stage": rollout.stage + 1} if rollout.stage + 1 < len(rollout.stages) else {"state": "done"}
    return rollout.model_copy(update={"soaking_since": None, **onwards})
