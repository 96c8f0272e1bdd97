"""Made-up chest sounds."""

import numpy as np
import soundfile
import soxr

from gateway.signals.lung.features import RATE


def breathing(seconds=9.0, seed=0):
    """Low, soft noise that swells with each breath."""
    time = np.arange(int(seconds * RATE)) / RATE
    hertz = np.fft.rfftfreq(len(time), 1 / RATE)
    shape = (hertz / 110) ** 3 / (1 + (hertz / 110) ** 5) / (1 + (hertz / 600) ** 8)
    noise = np.fft.irfft(np.fft.rfft(np.random.default_rng(seed).normal(size=len(time))) * shape, len(time))
    return (0.02 * noise / noise.std() * (0.15 + _swell(time))).astype(np.float32)


def wheezing(seconds=9.0, seed=0):
    time = np.arange(int(seconds * RATE)) / RATE
    phase = 2 * np.pi * np.cumsum(330 + 40 * np.sin(2 * np.pi * time / 1.1)) / RATE
    return (breathing(seconds, seed) + 0.03 * np.sin(phase) * _swell(time) ** 2).astype(np.float32)


def through_another_stethoscope(sound):
    """One that passes the body's rumble 40 dB above the breath, and rings at 550 Hz."""
    hertz = np.fft.rfftfreq(len(sound), 1 / RATE)
    ringing = np.fft.rfft(sound) * (1 + 10 * np.exp(-(((hertz - 550) / 150) ** 2)))
    noise = np.fft.rfft(np.random.default_rng(1).normal(size=len(sound)))
    breath, rumble = (np.fft.irfft(each, len(sound)) for each in (ringing, noise / (1 + (hertz / 25) ** 4)))
    return (0.002 * breath / breath.std() + 0.2 * rumble / rumble.std()).astype(np.float32)


def _swell(time):
    return np.sin(np.pi * time / 1.5) ** 2


def save(path, sound, rate=RATE, **options):
    soundfile.write(path, soxr.resample(sound, RATE, rate), rate, **options)
    return path
