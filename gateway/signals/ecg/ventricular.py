"""Tells ventricular beats from the rest, by comparing each with this patient's own recent beats.

A wide beat is not enough: with bundle-branch block every beat is wide.
"""

from typing import NamedTuple

import numpy as np

from gateway.networks.network import Array, Network, sigmoid
from gateway.signals.ecg.beats import BEFORE, QRS, Peaks
from gateway.signals.ecg.conditioning import BAND_DELAY, RATE

_MEMORY = 64
# How long a beat waits for the next, in samples.
PATIENCE = 2 * RATE
# A correlation, and the seconds between beats.
_FAMILIAR, _AT_REST = 0.9, 0.55
_P_WAVE, _T_WAVE = slice(0, QRS.start), slice(QRS.stop, None)
_QRS_AND_ST = slice(QRS.start, QRS.stop + 24)


class Beat(NamedTuple):
    time: float
    ventricular: bool
    # It has the shape of this patient's normal beats at rest.
    familiar: bool


def _unit(shapes: Array) -> Array:
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6))


def _size(shapes: Array) -> Array:
    return np.asarray(np.log(shapes.std(axis=1) + 3))


def _mean(values: Array, weights: Array) -> Array:
    return np.asarray((values * weights).sum(axis=1) / weights.sum(axis=1))


def _contrasts(shapes: Array, usual: Array) -> list[Array]:
    """How each part of a beat differs from the usual beat's."""
    features = []
    for part in (QRS, _P_WAVE, _T_WAVE, slice(BEFORE - 16, None)):
        own, other = shapes[:, part], usual[:, part]
        likeness = (_unit(own) * _unit(other)).sum(axis=1)
        features += [
            np.log(1.02 - likeness),
            _size(own) - _size(other),
            _size(own - other) - _size(usual[:, QRS]),
        ]
    for each in (shapes[:, QRS], usual[:, QRS]):
        features += [_size(np.diff(each, order)) - _size(each) for order in (1, 2)]
    return features


def _products(own: Array, shapes: Array, earlier: Array) -> Array:
    """Each row's dot product with the `shapes` of its earlier beats."""
    return np.take_along_axis(own @ shapes.T, earlier, axis=1)


def _sameness(shapes: Array, earlier: Array) -> Array:
    """From -1 to 1, for each row's beats against its first. Unlike a correlation, it minds their sizes."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    energy = ((centred**2).sum(axis=1) + 1)[earlier]
    return np.asarray(2 * _products(centred[earlier[:, 0]], centred, earlier) / (energy + energy[:, :1]))


def compare(peaks: Peaks, chosen: Array) -> tuple[Array, Array]:
    """For the chosen beats: their features, and the log-odds that the beat network adds."""
    earlier = chosen[:, None] - np.arange(_MEMORY)
    real = earlier >= 0
    earlier = np.maximum(earlier, 0)
    gaps = np.log(np.clip(np.diff(peaks.samples), 0.2 * RATE, PATIENCE) / RATE)
    before, after = np.append(0.0, gaps), np.append(gaps, np.log(PATIENCE / RATE))
    timed = (earlier > 0) + 1e-6
    pace = _mean(before[earlier], timed * 0.85 ** np.arange(_MEMORY))
    early = before[earlier] - _mean(before[earlier], timed)[:, None]

    looks = np.clip(peaks.looks, -8, 8)
    on_time = np.exp(3 * np.minimum(early, 0))
    ordinary = real * on_time * (peaks.beliefs**4 * sigmoid(-(looks + 1) / 2))[earlier]
    shares = np.zeros((len(chosen), len(peaks.shapes)))
    shares[np.nonzero(real)[0], earlier[real]] = (ordinary / ordinary.sum(axis=1, keepdims=True))[real]
    usual = shares @ peaks.shapes
    typical = np.log(1.02 - _products(_unit(usual[:, QRS]), _unit(peaks.shapes[:, QRS]), earlier))
    alike = real * np.exp(25 * (_sameness(peaks.shapes[:, _QRS_AND_ST], earlier) - 1)) + 1e-9
    features = [
        *_contrasts(peaks.shapes[chosen], usual),
        _mean(typical, ordinary),
        typical[:, 1],
        np.log(alike.sum(axis=1) / real.sum(axis=1)),
        _mean(alike, ordinary),
        _mean(early, alike),
        pace,
        before[chosen] - pace,
        after[chosen] - pace,
        before[earlier[:, 1]] - pace,
        before[chosen] - _mean(before[earlier], ordinary),
        _mean(np.abs(np.diff(before[earlier])), (ordinary[:, 1:] * ordinary[:, :-1]) + 1e-12),
        peaks.beliefs[chosen],
    ]
    # On a new person the network is too sure, and leans the same way for all of that person's beats.
    return np.stack(features, axis=1), 0.5 * _mean(looks[earlier], alike) - 0.2 * _mean(
        looks[earlier], ordinary
    ) - 0.5


class BeatLabeller:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._peaks = Peaks.none()
        self._labelled = 0
        self._resting = np.zeros(QRS.stop - QRS.start)
        self._last_time = 0.0

    def feed(self, found: Peaks, known_until: float) -> list[Beat]:
        """Every beat before sample `known_until` has now been found."""
        peaks = self._peaks.then(found)
        ready = len(peaks.samples)
        if ready > self._labelled and known_until - peaks.samples[-1] < PATIENCE:
            ready -= 1
        chosen = np.arange(self._labelled, ready)
        forgotten = max(0, ready - _MEMORY)
        self._peaks, self._labelled = peaks.part(slice(forgotten, None)), ready - forgotten
        if not len(chosen):
            return []
        features, looks = compare(peaks, chosen)
        odds = self._network(features)[:, 0] + looks
        times = (peaks.samples[chosen] - BAND_DELAY) / RATE
        return list(map(self._beat, times.tolist(), (odds > 0).tolist(), _unit(peaks.shapes[chosen, QRS])))

    def _beat(self, time: float, ventricular: bool, shape: Array) -> Beat:
        familiar = float(shape @ self._resting) > _FAMILIAR
        if not ventricular and time - self._last_time > _AT_REST:
            self._resting += 0.03 * (shape - self._resting)
        self._last_time = time
        return Beat(time, ventricular, familiar)
