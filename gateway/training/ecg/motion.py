"""What a moving body and a wearable's electronics do to an ECG, made up from physics and recorded noise.

Each artefact is of unit power.
"""

import numpy as np

from gateway.networks.network import Array
from gateway.signals.ecg.conditioning import RATE
from gateway.training.ecg.corpus import Record
from gateway.training.ecg.mixing import Clip, Mixer

# In hertz: from a slow walk to a sprint, and from a tremor to brushing teeth.
_FOOTFALLS, _SHAKING = (1.3, 3.4), (3.0, 8.0)
# Seconds either side of a beat that keep their length as the pulse quickens.
_QRS = 0.06


def _cycles(hertz: float, length: int, mixer: Mixer) -> Array:
    """How many have passed at each sample. Nobody keeps perfect time."""
    wander = np.cumsum(mixer.random.normal(0, mixer.between(0.0005, 0.008), length))
    return np.asarray(mixer.random.random() + hertz * np.arange(length) / RATE + wander)


def _swell(length: int, mixer: Mixer) -> Array:
    """A strength that changes from moment to moment."""
    knots = mixer.random.normal(0, mixer.between(0.05, 0.5), int(length / RATE * mixer.between(0.5, 4)) + 2)
    return np.asarray(np.exp(np.interp(np.linspace(0, len(knots) - 1, length), range(len(knots)), knots)))


def _roughened(wave: Array, mixer: Mixer) -> Array:
    wave = wave / wave.std() * _swell(len(wave), mixer) + mixer.between(0.03, 0.8) * mixer.noise(len(wave))
    return np.asarray(wave / wave.std())


def footfalls(length: int, mixer: Mixer) -> Array:
    """Harmonics of the stride, ringing as flesh and cloth do. Odd ones make the two feet differ."""
    random, pace = mixer.random, mixer.between(*_FOOTFALLS)
    hertz = pace / 2 * np.arange(1, 17)
    sizes = random.rayleigh(size=len(hertz)) / (1 + (hertz / mixer.between(2, 10)) ** random.uniform(2, 5))
    sizes[::2] *= mixer.between(0.08, 1.5)
    spectrum = np.append(0, sizes * np.exp(2j * np.pi * random.random(len(hertz))))
    stride = np.fft.irfft(spectrum, 256)
    return _roughened(stride[(256 * _cycles(pace / 2, length, mixer)).astype(int) % 256], mixer)


def shaking(length: int, mixer: Mixer) -> Array:
    phase = 2 * np.pi * _cycles(mixer.between(*_SHAKING), length, mixer)
    overtone = mixer.random.uniform(0, 0.5) * np.sin(2 * phase + mixer.random.uniform(0, 6))
    return _roughened(np.sin(phase) + overtone, mixer)


def recorded(length: int, mixer: Mixer) -> Array:
    return mixer.noise(length)


def _coloured(gains: Array, length: int, mixer: Mixer) -> Array:
    wave = np.fft.irfft(np.fft.rfft(mixer.random.normal(size=length)) * gains, length) * _swell(length, mixer)
    return np.asarray(wave / wave.std())


def crackling(length: int, mixer: Mixer) -> Array:
    """A poor contact. Unlike fibrillation, it has no frequency of its own."""
    hertz = np.fft.rfftfreq(length, 1 / RATE)
    slope = np.hypot(1, hertz / mixer.between(0.3, 4)) ** -mixer.random.uniform(0.5, 1.6)
    passed = hertz / np.hypot(hertz, 0.6) / np.hypot(1, (hertz / 34) ** 6)
    return _coloured(passed * np.hypot(slope, mixer.between(0.005, 0.1)), length, mixer)


def lurching(length: int, mixer: Mixer) -> Array:
    """The slow swings of an electrode that is pressed and eased."""
    hertz = np.fft.rfftfreq(length, 1 / RATE)
    slope = 1 / (1 + (hertz / mixer.between(0.6, 2)) ** mixer.between(2, 4))
    return _coloured(slope * hertz / (hertz + 0.6), length, mixer)


def exercised(record: Record, length: int, mixer: Mixer) -> Clip:
    """The record at 100 to 190 a minute. The time between beats shrinks, and the beats stay as wide."""
    edges = (record.beats[:, None] + [-_QRS, _QRS]).ravel()
    quickened = 60 / mixer.between(100, 190) * np.arange(len(record.beats))
    played = (quickened[:, None] + mixer.between(0.85, 1.3) * np.array([-_QRS, _QRS])).ravel()
    start = mixer.random.uniform(0, max(0, played[-1] - length / RATE))
    return mixer.at(record, RATE * np.interp((start + np.arange(length) / RATE) % played[-1], played, edges))


def worn(signal: Array, mixer: Mixer) -> Array:
    """Through a cheap amplifier, with a narrow band and little headroom."""
    if mixer.chance(0.4):
        signal = np.clip(
            signal, *np.quantile(signal, [mixer.between(0.002, 0.2), 1 - mixer.between(0.002, 0.2)])
        )
    turns = 1j * np.fft.rfftfreq(len(signal), 1 / RATE)
    band = turns / (turns + mixer.between(0.2, 2)) / (1 + turns / mixer.between(15, 80)) ** 2
    return np.fft.irfft(np.fft.rfft(signal) * band, len(signal))
