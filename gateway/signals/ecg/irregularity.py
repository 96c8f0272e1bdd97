"""Atrial fibrillation from beat intervals alone.

Fibrillation is irregular without pattern. Ectopic beats are irregular too, but repeat a few intervals, and
breathing varies them smoothly. A small network tells these apart, from the intervals either side of a moment.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gateway.networks.network import Array, sigmoid
from gateway.signals.ecg.episodes import Episode, Tracker
from gateway.signals.ecg.network import SHIPPED, Stream, load

SHORTEST, LONGEST = 0.2, 3.0
FEWEST_INTERVALS = 80
# Each interval is set beside this many before it.
COMPARED = 4
_USUAL_SECONDS, _SMALL_CHANGE = 0.75, 0.02
_BLOCK = 4096


class Interval(NamedTuple):
    seconds: float
    # When its last beat came, and when that was known.
    at: float = 0.0
    known_at: float = 0.0


class Belief(NamedTuple):
    chance: float
    until: float
    known_at: float


class Limits(NamedTuple):
    """Each beat's evidence is how far the network's belief is beyond a level."""

    starts_above: float
    # The beats that start an episode when the network is sure.
    fewest_beats: int
    ends_below: float


# A start takes far more belief than going on, since AF has its even stretches.
CHOSEN = Limits(starts_above=0.9, fewest_beats=48, ends_below=0.25)
_TO_END = 9.0


def describe(seconds: Array) -> Array:
    """The network's input: a row for each interval but the first `COMPARED`."""
    logs = np.log(seconds / _USUAL_SECONDS)
    changes = [logs[COMPARED:] - logs[COMPARED - back : -back] for back in range(1, COMPARED + 1)]
    return np.column_stack([2 * logs[COMPARED:], *np.arcsinh(np.divide(changes, _SMALL_CHANGE)) / 2])


class AfDetector:
    def __init__(self, models: Path = SHIPPED, limits: Limits = CHOSEN) -> None:
        network = load(models, "af")
        self._stream, self._stride = Stream(network), network.stride
        self._limits = limits
        self._tracker = Tracker("af", limits.fewest_beats * (1 - limits.starts_above), _TO_END)
        # A belief is about a stride of beats whose last came this many before the latest.
        self._behind = network.lag - network.stride // 2
        self._intervals = self._behind * [Interval(_USUAL_SECONDS)]

    def feed(self, intervals: Iterable[Interval]) -> list[Episode]:
        return self.judge(self.believe(intervals))

    def believe(self, intervals: Iterable[Interval]) -> list[Belief]:
        """An interval that no heart gives is passed over."""
        self._intervals += (each for each in intervals if SHORTEST <= each.seconds <= LONGEST)
        whole = (len(self._intervals) - self._behind) // self._stride * self._stride
        if not whole:
            return []
        taken, self._intervals = self._intervals[: self._behind + whole], self._intervals[whole:]
        rows = describe(np.array([each.seconds for each in taken[self._behind - COMPARED :]]))
        chances = sigmoid(self._stream.feed(rows)[:, 0]).tolist()
        return [
            Belief(chance, taken[last].at, taken[last + self._behind].known_at)
            for chance, last in zip(chances, range(self._stride - 1, whole, self._stride), strict=True)
        ]

    def judge(self, beliefs: Iterable[Belief]) -> list[Episode]:
        changes = []
        for chance, until, known_at in beliefs:
            level = self._limits.ends_below if self._tracker.ongoing else self._limits.starts_above
            changes += self._tracker.weigh(self._stride * (chance - level), until, known_at)
        return changes

    def episodes(self, beliefs: Iterable[Belief]) -> list[Episode]:
        """Those of a whole recording."""
        return [episode for episode in self.judge(beliefs) if not episode.ongoing] + self.so_far()

    def so_far(self) -> list[Episode]:
        return self._tracker.so_far()


def af_beliefs(rr_ms: Sequence[float], models: Path = SHIPPED) -> Iterator[Belief]:
    """About a whole recording, which starts with a beat at 0 s."""
    detector, seconds = AfDetector(models), [interval / 1000 for interval in rr_ms]
    times = list(accumulate(seconds))
    for first in range(0, len(seconds), _BLOCK):
        block = slice(first, first + _BLOCK)
        yield from detector.believe(map(Interval, seconds[block], times[block], times[block]))


def af_episodes(rr_ms: Sequence[float]) -> list[Episode]:
    return AfDetector().episodes(af_beliefs(rr_ms))
