"""Tells an organised ventricular rhythm by its wave, which repeats even where no beats stand out."""

import numpy as np

from gateway.networks.network import Array
from gateway.signals.ecg.conditioning import RATE

# Delays in samples, for rates from 600 down to 100 a minute.
_DELAYS = np.arange(RATE // 10, round(0.6 * RATE) + 1)
# Two or three waves repeat about as well as one, so the first delay this near the best is the period.
_NEAR_BEST = 0.15


def repetition(filtered: Array) -> tuple[float, float]:
    """The seconds from one wave to the next, and the correlation between them."""
    wave = filtered - filtered.mean()
    products = np.correlate(wave, wave, "full")[len(wave) - 1 + _DELAYS]
    energy = np.cumsum(wave**2)
    likeness = products / np.sqrt(energy[-1 - _DELAYS] * (energy[-1] - energy[_DELAYS - 1]) + 1e-9)
    tops = (likeness >= np.roll(likeness, -1)) & (likeness >= likeness.max() - _NEAR_BEST)
    first = tops.argmax()
    return float(_DELAYS[first] / RATE), float(likeness[first])
