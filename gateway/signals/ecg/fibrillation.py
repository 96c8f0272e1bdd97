"""Watches a heart-rate strap's beat intervals for atrial fibrillation."""

from collections.abc import Sequence

from gateway.domain.events import RhythmChanged
from gateway.signals.ecg.irregularity import AfDetector, Interval


class AfWatch:
    def __init__(self, sensor: str) -> None:
        self._sensor = sensor
        self._detector = AfDetector()

    def feed(self, rr_ms: Sequence[float]) -> list[RhythmChanged]:
        # The monitor dates each event, so the detector's own times do not matter here.
        changes = self._detector.feed(Interval(interval / 1000) for interval in rr_ms)
        return [RhythmChanged(self._sensor, "af", episode.ongoing) for episode in changes]
