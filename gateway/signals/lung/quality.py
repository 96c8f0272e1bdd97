"""Sound that is plainly not a chest, which the networks never met in training."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gateway.signals.lung.features import FREQUENCIES, HOP, RATE, WINDOW, Floats, spectrogram

_SHORTEST = RATE // 10
# Anything longer is a whole recording.
LONGEST_BREATH = 5 * RATE
# Below one step of a 16-bit file.
_SILENCE = 2e-5
_DROPOUT = 1e-3
# Share of samples at either extreme: 1 to 2% for a chest, 16% for a pure tone, and all that are clipped.
_MOST_AT_EXTREMES = 0.04
# Power above 1,400 Hz against that of the breath's band: 1 for white noise, under 0.01 for a chest.
_MOST_HISS = 0.02
# Spread of the log power between quarter seconds: under 0.2 for steady noise, 0.5 or more for a chest.
_LEAST_SWELL = 0.3
_FRAMES_IN_A_QUARTER = 4
_BREATH_BAND = (FREQUENCIES > 100) & (FREQUENCIES < 800)


def audible(sound: Floats) -> Floats:
    """`sound` without its stretches of dead silence, as from a pause or a lost connection."""
    hops = sound[: len(sound) // HOP * HOP].reshape(-1, HOP)
    if not len(hops):
        return sound
    loudness = hops.std(axis=1)
    kept: Floats = hops[loudness > _DROPOUT * loudness.mean()].ravel()
    return kept


def is_usable(sound: Floats) -> bool:
    if len(sound) < _SHORTEST or sound.std() < _SILENCE or _is_clipped(sound):
        return False
    power = spectrogram(sound - sound.mean(), hop=WINDOW)
    return not _is_hiss(power) and (len(sound) <= LONGEST_BREATH or _swells(power))


def _is_clipped(sound: Floats) -> bool:
    low, high = np.quantile(sound, [0.005, 0.995])
    # Resampling leaves a ripple on what was flat.
    margin = 0.015 * (high - low)
    return bool(np.mean((sound <= low + margin) | (sound >= high - margin)) > _MOST_AT_EXTREMES)


def _is_hiss(power: Floats) -> bool:
    spectrum = np.median(power, axis=0)
    return bool(spectrum[FREQUENCIES > 1400].mean() >= _MOST_HISS * spectrum[_BREATH_BAND].mean())


def _swells(power: Floats) -> bool:
    """A mean of logarithms, so that the stethoscope's colour drops out."""
    levels = np.log(power[:, _BREATH_BAND] + 1e-20).mean(axis=1)
    quarters = sliding_window_view(levels, _FRAMES_IN_A_QUARTER).mean(axis=1)
    return bool(quarters.std() > _LEAST_SWELL)
