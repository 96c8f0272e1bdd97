"""Rebuilds the monitor at a start: the newest saved state that works, then the readings after it.

A state can load and yet make the step raise. So a start is first rehearsed on a copy, and the least is given
up that lets it pass: that copy of the state, then one section, then more and more of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import NamedTuple

import structlog

from gateway.domain.errors import VitalgateError
from gateway.domain.events import Started, Tick
from gateway.domain.reading import Reading
from gateway.domain.times import DAY, HOUR, Moment
from gateway.monitor.state import State
from gateway.monitor.step import Monitor, Output, Setup
from gateway.monitor.stored import dump_state, load_state
from gateway.store.rows import Recovered, Row
from gateway.wire.records import decode_reading

log = structlog.get_logger()

_LONGEST_LIFE = 365_000 * DAY
# An older copy might bring back what has long ended.
_MENDS_WITHIN = HOUR
# These keep an emergency going, so they are the last to be given up.
_VITAL_SECTIONS = ("hospital_plan", "risk", "desk", "clock")
_NOT_SECTIONS = ("patient", "format", "lost_sections")
_SECTIONS = (
    *(f.name for f in fields(State) if f.name not in _VITAL_SECTIONS + _NOT_SECTIONS),
    *_VITAL_SECTIONS,
)


class Restored(NamedTuple):
    monitor: Monitor
    # What the replayed readings gave rise to, each with its moment.
    outputs: list[tuple[Moment, list[Output]]]


def restore(setup: Setup, recovered: Recovered, at: Moment, started: Started) -> Restored:
    copies = list(dict.fromkeys(filter(None, (recovered.snapshot, *recovered.reserves))))
    readable = {copy: state for copy in copies if (state := _parsed(copy))}
    newest_first = sorted(readable, key=lambda copy: -readable[copy].clock.now)
    if len(newest_first) > 1:
        newest, earlier = newest_first[:2]
        readable[newest] = _mended(newest, readable[newest], readable[earlier])
    for copy, state in _candidates(newest_first, readable):
        if state.patient != setup.plan.patient.id:
            return Restored(Monitor(setup), [])
        is_snapshot = copy == recovered.snapshot
        journal = [row for row in recovered.journal if is_snapshot or row.elapsed > state.clock.now]
        try:
            monitor = Monitor(setup, state)
            outputs = list(_replay(monitor, journal))
            _rehearse(Monitor(setup, load_state(dump_state(state))), at, started)
        except Exception as error:  # noqa: BLE001 (bad data can raise anything)
            log.error("a saved state makes the monitor fail", error=type(error).__name__)
        else:
            return Restored(monitor, outputs)
    lost = ["any"] if copies or recovered.snapshot_damaged else []
    return Restored(Monitor(setup, State(setup.plan.patient.id, lost_sections=lost)), [])


def _mended(copy: bytes, state: State, earlier: State) -> State:
    """A release that was undone may have saved some sections in a form of its own."""
    is_recent = earlier.patient == state.patient and state.clock.now - earlier.clock.now < _MENDS_WITHIN
    return load_state(copy, earlier) if state.lost_sections and is_recent else state


def _candidates(copies: Sequence[bytes], states: dict[bytes, State]) -> Iterator[tuple[bytes, State]]:
    yield from ((copy, states[copy]) for copy in copies)
    singly = [(section,) for section in _SECTIONS]
    together = [_SECTIONS[:count] for count in range(2, len(_SECTIONS))]
    for copy in copies[:1]:
        yield from ((copy, _without(load_state(copy), sections)) for sections in singly + together)


def _without(state: State, sections: Sequence[str]) -> State:
    """It is read afresh, so that concerns and alerts stand in for each other."""
    blank = State(state.patient)
    state = load_state(dump_state(replace(state, **{name: getattr(blank, name) for name in sections})))
    state.lost_sections += sections
    state.risk.concerns.changed = True
    return state


def _replay(monitor: Monitor, journal: Sequence[Row]) -> Iterator[tuple[Moment, list[Output]]]:
    clock = monitor.state.clock
    for row in journal:
        at = Moment(row.elapsed - clock.offset, clock.wall + row.elapsed - clock.now, clock.trusted)
        before = replace(clock)
        try:
            outputs = monitor.step(at, decode_reading(row.body))
        except Exception as error:  # noqa: BLE001 (bad data can raise anything)
            log.error("a stored reading could not be replayed", error=type(error).__name__)
            clock.now, clock.wall = before.now, before.wall
        else:
            yield at, [output for output in outputs if type(output) is not Reading]


def _rehearse(monitor: Monitor, at: Moment, started: Started) -> None:
    for event in (started, Tick()):
        monitor.step(at, event)
    monitor.view()
    if not abs(monitor.state.clock.now) < _LONGEST_LIFE:
        raise ArithmeticError("its clock can no longer count seconds")


def _parsed(copy: bytes) -> State | None:
    try:
        state = load_state(copy)
    except VitalgateError:
        log.error("a saved state cannot be read")
        return None
    if state.lost_sections:
        log.error("parts of a saved state cannot be read", parts=",".join(state.lost_sections))
    return state
