"""Makes many plausible signals from few people: other leads, paces, sizes and noises."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

import numpy as np

from gateway.networks.network import Array
from gateway.signals.ecg.conditioning import RATE, BandPass
from gateway.training.ecg.corpus import Corpus, Record

T = TypeVar("T")


class Clip(NamedTuple):
    signal: Array
    # Where each sample lies in its record, in seconds.
    times: Array


def height(signal: Array) -> float:
    """The usual peak-to-peak size of the beats."""
    stretches = signal[: len(signal) // 200 * 200].reshape(-1, 200)
    return float(np.sort(np.ptp(stretches, axis=1))[len(stretches) // 2]) + 1


class Mixer:
    def __init__(self, corpus: Corpus, seed: int = 0) -> None:
        self.random = random = np.random.default_rng(seed)
        self._noises = [corpus.noise[name] for name in ("em", "em", "em", "em", "ma", "bw")]
        white = random.normal(size=(3, 300 * RATE))
        jumps = np.cumsum(white[2] * (random.random(300 * RATE) < 1 / RATE))
        self._made = [BandPass().feed(each) for each in (white[0], np.cumsum(white[1]), jumps)]

    def between(self, low: float, high: float) -> float:
        """Evenly on a logarithmic scale."""
        return float(low * (high / low) ** self.random.random())

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def any(self, choices: Sequence[T]) -> T:
        return choices[int(self.random.integers(len(choices)))]

    def weighted(self, choices: Sequence[tuple[float, T]]) -> T:
        """Each comes with its share."""
        bounds = list(accumulate(share for share, _ in choices))
        return choices[bisect(bounds, bounds[-1] * self.random.random())][1]

    def clip(self, record: Record, length: int, pace: float, around: float | None = None) -> Clip:
        """A stretch of the record played at `pace`, as some lead might have seen it."""
        last = record.leads.shape[1] - 2
        pace = min(pace, last / length)
        latest = max(0.0, last - length * pace)
        start = self.random.uniform(0, latest) if around is None else around * RATE - length * pace / 2
        return self.at(record, min(max(start, 0), latest) + pace * np.arange(length))

    def at(self, record: Record, places: Array) -> Clip:
        """The record at these samples, which need not be whole."""
        first, times = int(places.min()), places / RATE
        stretch = record.leads[:, first : int(places.max()) + 2]
        leads = [np.interp(places - first, np.arange(len(lead)), lead) for lead in stretch]
        signal = self._view(leads)
        inside = slice(*np.searchsorted(record.beats, times[[0, -1]]))
        ectopic = record.beats[inside][record.ventricular[inside]]
        if len(ectopic) and self.chance(0.5):
            # Seen from another side than the rest, they are ventricular beats from another focus.
            since = times - ectopic[np.searchsorted(ectopic, times + 0.13) - 1]
            during = np.convolve((since > -0.13) & (since < 0.36), np.ones(7) / 7, "same")
            signal += during * (self.between(0.5, 1.3) * self._view(leads) - signal)
        return Clip(signal, times)

    def _view(self, leads: list[Array]) -> Array:
        """The first lead or a blend of two, either way up, often with its waves skewed and sharpened."""
        angle = self.random.uniform(0, np.pi) if len(leads) > 1 and self.chance(0.55) else 0.0
        blend = np.cos(angle) * leads[0] + np.sin(angle) * leads[-1]
        if self.chance(0.5):
            hertz = np.fft.rfftfreq(len(blend), 1 / RATE)
            tilt = ((hertz + 1) / 8) ** self.random.uniform(-0.2, 0.3)
            skew = np.exp(1j * self.random.uniform(-1.3, 1.3) * hertz / (hertz + 3))
            blend = np.fft.irfft(np.fft.rfft(blend) * tilt * skew, len(blend))
        return np.asarray(-blend if self.chance(0.3) else blend)

    def resized(self, signal: Array) -> Array:
        """Mostly between 0.25 and 4 mV, as real leads are."""
        size = height(signal)
        return signal * min(max(self.between(0.4, 2.2), min(250 / size, 3)), 5000 / size)

    def noise(self, length: int) -> Array:
        """Of unit power. Mostly electrode motion, which is the most like a heart's signal."""
        if self.chance(0.12):
            made = self.any(self._made)
            noise = made.take(self.random.integers(len(made)) + np.arange(length), mode="wrap")
        else:
            record = self.any(self._noises)
            noise = np.resize(
                self.clip(record, min(length, 200 * RATE), self.between(0.7, 1.5)).signal, length
            )
            noise = noise[:: self.random.choice([1, 1, -1])] * self.random.choice([1, -1])
        return np.asarray(noise / (noise.std() + 1e-3))
