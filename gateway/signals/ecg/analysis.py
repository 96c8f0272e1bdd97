"""The whole reading of one lead, for a live strap and for a file alike.

The networks run on whatever block arrives. Decisions are then taken half a second at a time, each from only
what was known by then, so the size of the blocks changes nothing but rounding.
"""

from bisect import bisect
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gateway.networks.network import Array, sigmoid
from gateway.signals.ecg.beats import BeatFinder, Peak
from gateway.signals.ecg.conditioning import BAND_DELAY, RATE, BandPass, Resampler, compress
from gateway.signals.ecg.episodes import Episode
from gateway.signals.ecg.irregularity import AfDetector, Interval
from gateway.signals.ecg.network import SHIPPED, Stream, load
from gateway.signals.ecg.rhythms import Rhythms
from gateway.signals.ecg.step import STEP, measure
from gateway.signals.ecg.summary import Summary
from gateway.signals.ecg.ventricular import PATIENCE, Beat, BeatLabeller

_BLOCK_SECONDS = 120
_DELAY = BAND_DELAY / RATE


class Analyser:
    """Takes microvolts at `RATE`, in whole steps."""

    def __init__(self, models: Path = SHIPPED) -> None:
        rhythm = load(models, "rhythm")
        self._band = BandPass()
        self._finder = BeatFinder(load(models, "beats"))
        self._labeller = BeatLabeller(load(models, "ventricular"))
        self._rhythm, self._rhythm_lag = Stream(rhythm), rhythm.lag / RATE + _DELAY
        self._rhythms = Rhythms()
        self._af = AfDetector(models)
        self._intervals: list[Interval] = []
        self._peaks: deque[Peak] = deque()
        self._beats: deque[Beat] = deque()
        self._samples = 0
        self.summary = Summary()

    def feed(self, microvolts: Array) -> tuple[list[Beat], list[Episode]]:
        """The new beats, and each episode that has started or ended."""
        filtered = self._band.feed(microvolts)
        peaks = self._finder.feed(filtered)
        beats = self._labeller.feed(peaks, known_until=self._samples + len(filtered) - self._finder.lag)
        self._peaks += peaks.each()
        self._beats += beats
        beliefs = sigmoid(self._rhythm.feed(compress(filtered)))
        changes = []
        for step in measure(self._samples, microvolts, filtered, beliefs, self._rhythm_lag):
            self._samples += STEP
            changes += self._take_beats() + self._rhythms.step(step)
            self.summary.seconds += self._rhythms.usable * STEP / RATE
        intervals, self._intervals = self._intervals, []
        return beats, changes + self._af.feed(intervals)

    def _take_beats(self) -> list[Episode]:
        """Those that would be known by now, had the signal come one step at a time."""
        changes = []
        known_until = self._samples - self._finder.lag
        while self._peaks and self._peaks[0].sample < known_until:
            changes += self._rhythms.peak(self._peaks.popleft())
        while self._beats and self._beats[0].time < (known_until - PATIENCE) / RATE - _DELAY:
            beat = self._beats.popleft()
            interval = self._rhythms.beat(beat)
            if self._rhythms.usable and not self._rhythms.fibrillating:
                self.summary.add(beat.ventricular, interval)
            if interval:
                self._intervals.append(Interval(interval, beat.time, self._samples / RATE))
        return changes

    def finish(self, rest: Array) -> tuple[list[Beat], list[Episode]]:
        """At the end of a file, with less than a step left: the last beats, and the episodes still open."""
        silence = np.full(self._finder.lag + STEP, np.nan)
        peaks = self._finder.feed(self._band.feed(np.concatenate([rest, silence])))
        recorded = peaks.part(peaks.samples < self._samples + len(rest) + BAND_DELAY)
        return self._labeller.feed(recorded, known_until=np.inf), self._rhythms.so_far() + self._af.so_far()


class Stepper:
    """Resamples a signal and cuts it at whole steps."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._resampler = Resampler(rate)
        self.rest = np.empty(0)

    def feed(self, microvolts: Array) -> Array:
        joined = np.concatenate([self.rest, self._resampler.feed(microvolts)])
        whole = len(joined) - len(joined) % STEP
        self.rest = joined[whole:].copy()
        return joined[:whole]


class Analysis(NamedTuple):
    beats: list[Beat]
    episodes: list[Episode]
    summary: Summary


def analyse(microvolts: Array, rate: float, models: Path = SHIPPED) -> Analysis:
    """A whole recording. An episode that is `ongoing` lasted to its end."""
    stepper, analyser = Stepper(rate), Analyser(models)
    beats, episodes = [], []
    block = round(_BLOCK_SECONDS * rate)
    for first in range(0, len(microvolts), block):
        if len(whole := stepper.feed(microvolts[first : first + block].astype(float))):
            found, changes = analyser.feed(whole)
            beats += found
            episodes += [episode for episode in changes if not episode.ongoing]
    found, still_open = analyser.finish(stepper.rest)
    episodes = sorted(episodes + still_open, key=lambda episode: episode.start)
    return Analysis(_reconciled(beats + found, episodes), episodes, analyser.summary)


def _reconciled(beats: list[Beat], episodes: list[Episode]) -> list[Beat]:
    """Fibrillation has no beats, and those of a tachycardia are ventricular even once they are the usual."""
    for episode in episodes:
        during = slice(*(bisect(beats, (edge,)) for edge in (episode.start, episode.end)))
        if episode.kind == "vf":
            del beats[during]
        elif episode.kind == "vt":
            beats[during] = [beat._replace(ventricular=True) for beat in beats[during]]
    return beats
