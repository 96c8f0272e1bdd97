"""Atrial fibrillation from beat intervals alone.

Fibrillation is irregular without pattern. Ectopic beats are irregular too, but repeat a few intervals, and
breathing varies them smoothly. A small network tells these apart, from the last window and a fading mean
of the windows before it.
"""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from math import ceil, log
from operator import mul, sub
from pathlib import Path

import numpy as np

from gateway.signals.ecg.episodes import Episode, Tracker
from gateway.signals.ecg.network import SHIPPED, load

WINDOW, HOP = 32, 16
SHORTEST, LONGEST = 0.2, 3.0
_FADE = 0.25
# In log-odds. One window counts for so little that an episode needs several.
_MOST_EVIDENCE, _DOUBT = 4.0, 1.2
_TO_START, _TO_END = 11.0, 18.0
FEWEST_INTERVALS = WINDOW + HOP * (ceil(_TO_START / (_MOST_EVIDENCE - _DOUBT)) - 1)


def _spread(values: list[float], places: Sequence[float]) -> list[float]:
    values.sort()
    return [log(values[int(place * len(values))] + 0.01) for place in places]


def describe(intervals: Sequence[float]) -> list[float]:
    """The features of one window."""
    logs = [log(interval) for interval in intervals]
    ordered = sorted(logs)
    median = ordered[WINDOW // 2]
    changes = list(map(sub, logs[1:], logs))
    features = [median, *(ordered[place] - median for place in (1, 4, 9, -10, -5, -2))]
    features += _spread(list(map(abs, changes)), (0.1, 0.25, 0.5, 0.75, 0.9))
    for lag in (2, 3, 4):
        features += _spread(list(map(abs, map(sub, logs[lag:], logs))), (0.25, 0.5, 0.8))
    # Clusters of like intervals, and smoothness.
    features += _spread(list(map(sub, ordered[3:], ordered)), (0.2, 0.5, 0.8))
    features += _spread(list(map(abs, map(sub, changes[1:], changes))), (0.25, 0.6))
    # Whether like intervals are followed by like intervals.
    followers = [after for _, after in sorted(pairwise(logs))]
    features += _spread(list(map(abs, map(sub, followers[1:], followers))), (0.25, 0.5, 0.75))
    power = sum(map(mul, changes, changes)) + 1e-4
    features += [sum(map(mul, changes[lag:], changes)) / power for lag in (1, 2)]
    features.append(sum(change**3 for change in changes) / power**1.5)
    features.append(sum(before * after < 0 for before, after in pairwise(changes)) / WINDOW)
    return features


class Windows:
    """Gives the network's input at every `HOP` intervals."""

    def __init__(self) -> None:
        self._intervals: deque[float] = deque(maxlen=WINDOW)
        self._count = 0
        self._faded: list[float] = []

    def add(self, interval: float) -> list[float] | None:
        self._intervals.append(interval)
        self._count += 1
        if self._count < WINDOW or self._count % HOP:
            return None
        latest = describe(self._intervals)
        self._faded = [
            old + _FADE * (new - old) for old, new in zip(self._faded or latest, latest, strict=True)
        ]
        return latest + self._faded


def log_odds(features: list[float], folder: Path) -> float:
    return float(load(folder, "af")(np.array([features]))[0, 0])


class AfDetector:
    def __init__(self, models: Path = SHIPPED) -> None:
        self._models = models
        self._windows = Windows()
        self._times: deque[float] = deque(maxlen=WINDOW)
        self._tracker = Tracker("af", _TO_START, _TO_END)

    def add(self, interval: float, at: float, now: float) -> list[Episode]:
        """`interval` seconds ended with a beat at `at`. One that no heart gives is passed over."""
        if not SHORTEST <= interval <= LONGEST:
            return []
        self._times.append(at)
        if not (features := self._windows.add(interval)):
            return []
        evidence = max(-_MOST_EVIDENCE, min(_MOST_EVIDENCE, log_odds(features, self._models))) - _DOUBT
        return self._tracker.weigh(evidence, self._times[-1 - HOP // 2], now)

    def so_far(self) -> list[Episode]:
        return self._tracker.so_far()


def af_episodes(rr_ms: Sequence[float], models: Path = SHIPPED) -> list[Episode]:
    """The episodes of a whole recording, which starts with a beat at 0 s."""
    detector, now = AfDetector(models), 0.0
    changes = []
    for interval in rr_ms:
        now += interval / 1000
        changes += detector.add(interval / 1000, now, now)
    return [episode for episode in changes if not episode.ongoing] + detector.so_far()
