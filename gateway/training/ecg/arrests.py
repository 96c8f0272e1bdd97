"""Stops real people's hearts on paper, since recordings of true asystole are few.

Each case is a person's own ECG up to the end of a beat, and then what a lead shows when no more beats come.
"""

from collections.abc import Callable

import numpy as np

from gateway.networks.network import Array
from gateway.signals.ecg.conditioning import RATE
from gateway.training.ecg.corpus import Record

LEAD_IN, PAUSE = 24, 10
_LENGTH = (LEAD_IN + PAUSE) * RATE
# From the last beat.
_SECONDS = np.arange(_LENGTH) / RATE - LEAD_IN
_P_WAVE = np.arange(-36, -8)


def _ramp(start: float, end: float) -> Array:
    return np.asarray(np.interp(_SECONDS, [start, end], [0, 1]))


class Host:
    """A stretch of one person's ECG, whose last beat before `seconds` is at `LEAD_IN`."""

    def __init__(self, signal: Array, beats: Array, seconds: float, noises: dict[str, Record]) -> None:
        beats = beats[beats < seconds]
        first = round((beats[-1] - LEAD_IN) * RATE)
        self._beating = np.resize(signal[first:], _LENGTH).astype(float)
        self._beats = (beats - beats[-1])[beats > beats[-1] - LEAD_IN + 1]
        self._noises, self._random = noises, np.random.default_rng(first)
        self.interval = float(np.median(np.diff(self._beats)))
        places = np.rint((self._beats + LEAD_IN) * RATE).astype(int)[:, None]
        self.height = float(np.median(np.ptp(self._beating[places + np.arange(-10, 11)], axis=1)))
        wave = np.median(self._beating[places + _P_WAVE], axis=0)
        self.p_wave = wave - np.linspace(wave[0], wave[-1], len(wave))

    def noise(self, name: str) -> Array:
        """Recorded noise, of unit power."""
        recorded = self._noises[name].raw[0]
        stretch = recorded[self._random.integers(len(recorded) - _LENGTH) :][:_LENGTH]
        return np.asarray((stretch - stretch.mean()) / stretch.std())

    def each_beat(self, wave: Array) -> Array:
        """`wave`, wherever a beat was due in the pause."""
        due = (np.diff(_SECONDS // self.interval, prepend=0) > 0) & (_SECONDS > 0.1)
        return np.convolve(due, wave, "same")

    def stopped(self, left: float = 0.0, pauses: tuple[float, ...] = ()) -> Array:
        """Later beats keep `left` of their size. Earlier pauses of 2.5 s start at about `pauses`."""
        ends = min(0.5, 0.65 * self.interval)
        gone = _ramp(ends, ends + 0.08)
        for start in pauses:
            before = self._beats[np.abs(self._beats - start).argmin()]
            after = self._beats[self._beats >= min(0, before + 2.5)][0]
            gone += _ramp(before + ends, before + ends + 0.08) - _ramp(after - 0.2, after - 0.12)
        level = np.median(self._beating[np.abs(_SECONDS) < 1])
        hiss = self._random.normal(0, 4, _LENGTH)
        return np.asarray(self._beating + gone * (1 - left) * (level - self._beating) + hiss)


def _tall_p_waves(host: Host) -> Array:
    return host.stopped() + host.each_beat(min(300, 0.35 * host.height) * np.hanning(16))


def _after_artefact(host: Host) -> Array:
    ends = -2.5 * host.interval
    during = _ramp(ends - 8, ends - 7.5) - _ramp(ends - 0.3, ends)
    return np.asarray(host.stopped() + 0.7 * host.height * host.noise("em") * during)


def _pulled_off(host: Host) -> Array:
    during = _ramp(-2, -1.8) - _ramp(2, 2.3)
    return np.asarray(host.stopped() + 1.5 * host.height * host.noise("em") * during)


ARRESTS: dict[str, Callable[[Host], Array]] = {
    "a quiet line": Host.stopped,
    "their own P waves": lambda host: host.stopped() + host.each_beat(host.p_wave),
    "tall P waves": _tall_p_waves,
    "pacing spikes": lambda host: host.stopped() + host.each_beat(host.height * np.array([0.7, -0.4])),
    "muscle noise": lambda host: host.stopped() + 0.08 * host.height * host.noise("ma"),
    "drift": lambda host: host.stopped() + 0.5 * host.height * host.noise("bw"),
    "electrode motion": lambda host: host.stopped() + 0.12 * host.height * host.noise("em"),
    "three beats after artefact": _after_artefact,
    "after two shorter pauses": lambda host: host.stopped(pauses=(-16, -8)),
}
LOOK_ALIKES: dict[str, Callable[[Host], Array]] = {
    "beats shrink to a quarter": lambda host: host.stopped(left=0.25),
    "a lead is pulled off": _pulled_off,
    "the amplifier jolts": lambda host: (
        host.stopped() + 4000 * _ramp(0.3, 0.32) * np.exp(-np.abs(_SECONDS) / 2)
    ),
    "a loose lead hums": lambda host: host.stopped() + 150 * _ramp(0.3, 0.4) * np.sin(100 * np.pi * _SECONDS),
}
