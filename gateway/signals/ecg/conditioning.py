"""Brings a signal of any rate to the rate and band that the networks know. Missing samples are NaN."""

import numpy as np

from gateway.networks.network import Array

RATE = 130
# No amplifier gives more, so a larger value is a fault and counts as missing.
_MOST_MICROVOLTS = 1e6


def _low_pass(cutoff: float, half: int) -> Array:
    """`cutoff` is a share of the sampling rate."""
    taps = np.sinc(2 * cutoff * np.arange(-half, half + 1)) * np.hamming(2 * half + 1)
    return np.asarray(taps / taps.sum())


def _high_pass() -> Array:
    """Takes away the recent mean, with no delay."""
    recent = np.exp(-np.arange(RATE) / (0.25 * RATE))
    return np.asarray((np.arange(RATE) == 0) - recent / recent.sum())


BAND_DELAY = 7
_BAND = np.convolve(_low_pass(36 / RATE, BAND_DELAY), _high_pass())


class _Filter:
    def __init__(self, taps: Array) -> None:
        self._taps = taps
        self._past: Array | None = None

    def feed(self, samples: Array) -> Array:
        if self._past is None:
            self._past = np.full(len(self._taps) - 1, samples[0])
        joined = np.concatenate([self._past, samples])
        self._past = joined[len(samples) :].copy()
        return np.convolve(joined, self._taps, "valid")


class Resampler:
    """Output `n` is the signal at `n / RATE` seconds."""

    def __init__(self, rate: float) -> None:
        self._ratio = rate / RATE
        self._delay = round(4 * self._ratio) if self._ratio > 1.1 else 0
        self._filter = _Filter(_low_pass(0.42 / self._ratio, self._delay))
        self._last = np.zeros(1)
        self._taken = self._given = 0

    def feed(self, samples: Array) -> Array:
        samples = np.where(np.abs(samples) <= _MOST_MICROVOLTS, samples, np.nan)
        if self._ratio == 1 or not len(samples):
            return samples
        smooth = np.concatenate([self._last, self._filter.feed(samples)])
        places = np.arange(-1, len(samples)) + self._taken - self._delay
        due = max(self._given, int(places[-1] // self._ratio) + 1)
        wanted = np.arange(self._given, due) * self._ratio
        self._last, self._taken, self._given = smooth[-1:], self._taken + len(samples), due
        return np.asarray(np.interp(wanted, places, smooth))


class BandPass:
    """Keeps 0.6 to 36 Hz, `BAND_DELAY` samples late. The signal is joined up across a gap, with no step."""

    def __init__(self) -> None:
        self._filter = _Filter(_BAND)
        self._last = np.full(1, np.nan)
        self._level = 0.0

    def feed(self, samples: Array) -> Array:
        changes = np.diff(np.concatenate([self._last, samples]))
        changes[np.isnan(changes)] = 0
        joined = self._level + np.cumsum(changes)
        self._last, self._level = samples[-1:], joined[-1]
        return self._filter.feed(joined)


def bulk(rows: Array) -> Array:
    """Each row's peak to peak without its spikes: the 30 ms furthest up and down are left out."""
    ordered = np.sort(rows, axis=1)
    return np.asarray(ordered[:, -5] - ordered[:, 4])


def steepness(rows: Array) -> Array:
    """Each row's largest change in 30 ms. A QRS complex has far more than a P wave or drift of its height."""
    return np.asarray(np.abs(rows[:, 4:] - rows[:, :-4]).max(axis=1))


def sharpness(rows: Array) -> Array:
    """How far each row's sharpest peak stands out from the signal 15 ms either side."""
    return np.asarray(np.abs(rows[:, 2:-2] - (rows[:, 4:] + rows[:, :-4]) / 2).max(axis=1))


def compress(microvolts: Array) -> Array:
    """The networks' input: small signals keep their shape, and large artefacts stay in range."""
    return np.asarray(np.arcsinh(microvolts[:, None].astype(np.float32) / 250))
