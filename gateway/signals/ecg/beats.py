"""Finds the beats in a filtered signal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gateway.networks.network import Array, Network, sigmoid
from gateway.signals.ecg.conditioning import BAND_DELAY, RATE, bulk, compress, sharpness, steepness
from gateway.signals.ecg.network import Stream

# A beat's shape runs from its P wave to its T wave, in samples.
BEFORE, AFTER = 32, 48
QRS = slice(BEFORE - 11, BEFORE + 14)
# A beat is the highest frame for this many either side, 0.18 s.
_APART = 6
_LEAST_BELIEF = 0.42


class Peak(NamedTuple):
    """A beat as soon as it is found. Sizes are in microvolts."""

    sample: int
    belief: float
    height: float
    bulk: float
    steepness: float
    sharpness: float

    @property
    def time(self) -> float:
        return (self.sample - BAND_DELAY) / RATE


class Peaks(NamedTuple):
    """One row for each beat."""

    samples: Array
    beliefs: Array
    # The network's log-odds that it is ventricular.
    looks: Array
    shapes: Array

    @classmethod
    def none(cls) -> "Peaks":
        return cls(np.empty(0, int), np.empty(0), np.empty(0), np.empty((0, BEFORE + AFTER)))

    def then(self, later: "Peaks") -> "Peaks":
        return Peaks(*(np.concatenate(pair) for pair in zip(self, later, strict=True)))

    def part(self, rows: slice | Array) -> "Peaks":
        return Peaks(*(column[rows] for column in self))

    def each(self) -> Iterator[Peak]:
        qrs = self.shapes[:, QRS]
        sizes = np.ptp(qrs, axis=1), bulk(self.shapes), steepness(qrs), sharpness(qrs)
        columns = self.samples, self.beliefs, *sizes
        return map(Peak, *(column.tolist() for column in columns))


class BeatFinder:
    def __init__(self, network: Network) -> None:
        self._stream, self._stride = Stream(network), network.stride
        # A beat is given at most this many samples after it.
        self.lag = network.lag + (_APART + 2) * network.stride
        self._frames = np.full((2 * _APART, 2), -20.0)
        self._first_frame_at = (1 - 2 * _APART) * network.stride - 1 - network.lag
        self._signal = np.zeros(2 * RATE)
        self._signal_from = -len(self._signal)

    def feed(self, filtered: Array) -> Peaks:
        frames = np.concatenate([self._frames, self._stream.feed(compress(filtered))])
        signal = np.concatenate([self._signal, filtered])
        beliefs = sigmoid(frames[:, 0])
        highest = sliding_window_view(frames[:, 0], 2 * _APART + 1).argmax(axis=1) == _APART
        tops = _APART + np.flatnonzero(highest & (beliefs[_APART:-_APART] > _LEAST_BELIEF))
        before, top, after = beliefs[tops - 1], beliefs[tops], beliefs[tops + 1]
        between = 0.5 * (after - before) / (2 * top - before - after + 1e-9)
        samples = self._first_frame_at + np.rint((tops + between) * self._stride).astype(int)
        shapes = sliding_window_view(signal, BEFORE + AFTER)[samples - BEFORE - self._signal_from]

        self._first_frame_at += (len(frames) - 2 * _APART) * self._stride
        self._signal_from += len(filtered)
        self._frames, self._signal = frames[-2 * _APART :].copy(), signal[len(filtered) :].copy()
        return Peaks(samples, top, frames[tops, 1], shapes).part(samples >= BAND_DELAY)
