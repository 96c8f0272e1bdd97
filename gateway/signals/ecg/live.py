"""Turns a strap's stream into the monitor's events."""

import numpy as np

from gateway.domain.causes import Rhythm
from gateway.domain.events import EcgSamples, Event, Notice, RhythmChanged
from gateway.domain.records import BeatsRecord, StripRecord
from gateway.networks.network import Array
from gateway.signals.ecg.analysis import Analyser, Stepper
from gateway.signals.ecg.conditioning import RATE
from gateway.signals.ecg.step import STEP
from gateway.signals.ecg.summary import Summary

# In seconds. A longer gap is shortened to this, which is enough to clear the networks of what came before.
_LONGEST_GAP = 4.0
_LEAD_IN, _LONGEST_STRIP = 10.0, 60.0
_STEPS_A_SUMMARY = round(300 * RATE / STEP)


class EcgWatch:
    def __init__(self, sensor: str) -> None:
        self._sensor = sensor
        self._analyser = Analyser()
        self._stepper: Stepper | None = None
        self._recent = np.empty(0)
        self._taken = 0

    def feed(self, samples: EcgSamples) -> list[Event]:
        missing = round(min(samples.gap, _LONGEST_GAP) * samples.rate) if self._stepper else 0
        if not self._stepper or self._stepper.rate != samples.rate:
            self._stepper = Stepper(samples.rate)
        whole = self._stepper.feed(np.concatenate([np.full(missing, np.nan), samples.microvolts]))
        return [event for step in whole.reshape(-1, STEP) for event in self._take(step)]

    def _take(self, step: Array) -> list[Event]:
        self._recent = np.concatenate([self._recent, step])[-round(_LONGEST_STRIP * RATE) :]
        self._taken += 1
        events: list[Event] = []
        for episode in self._analyser.feed(step)[1]:
            if episode.kind == "noise":
                continue
            events.append(RhythmChanged(self._sensor, episode.kind, episode.ongoing))
            if episode.ongoing:
                events.append(Notice(self._strip(episode.kind, episode.raised_at - episode.start)))
        if self._taken % _STEPS_A_SUMMARY == 0:
            events += self._summary()
        return events

    def _strip(self, rhythm: Rhythm, lasted: float) -> StripRecord:
        strip = self._recent[-round((_LEAD_IN + lasted) * RATE) :]
        known = np.flatnonzero(~np.isnan(strip))
        bridged = np.interp(np.arange(len(strip)), known, strip[known])
        microvolts = tuple(np.rint(bridged).astype(int).tolist())
        return StripRecord(
            self._sensor, rhythm, RATE, microvolts, round(max(0, len(strip) / RATE - lasted), 2)
        )

    def _summary(self) -> list[Event]:
        last, self._analyser.summary = self._analyser.summary, Summary()
        if not last.beats:
            return []
        counts = round(last.seconds, 1), last.beats, last.ventricular
        return [Notice(BeatsRecord(self._sensor, *counts, last.sdnn_ms, last.rmssd_ms))]
