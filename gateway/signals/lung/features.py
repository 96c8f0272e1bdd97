"""Sound to frames: the spectrum's shape, its tones (wheezes) and its bursts (crackles), every 16 ms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]

RATE = 4000
HOP = 64
WINDOW = 256
FREQUENCIES = np.fft.rfftfreq(WINDOW, 1 / RATE)
# A frame starts with this many log band powers. Nothing else in it depends on loudness.
BANDS = 20

_BAND_EDGES = np.geomspace(60 + 300, 1300 + 300, BANDS + 2) - 300
_BAND_WEIGHTS = np.stack(
    [np.interp(FREQUENCIES, _BAND_EDGES[band : band + 3], [0, 1, 0]) for band in range(BANDS)], axis=1
).astype(np.float32)
_TONE_EDGES = np.searchsorted(FREQUENCIES, [90, 150, 210, 280, 360, 460, 600, 800, 1100])
# Centre and width, in Hz. Wide bands follow a crackle, which lasts 5 to 15 ms.
_BURST_BANDS = ((130, 40), (220, 60), (330, 80), (450, 90), (580, 100), (750, 120))
_ENVELOPE_STEP = 4
# Powers are floored 60 dB below the mean, which keeps their logarithms finite.
_FLOOR = 1e-6


def spectrogram(sound: Floats, hop: int = HOP) -> Floats:
    """Power, by frame and by each of `FREQUENCIES`."""
    taper = np.hanning(WINDOW).astype(np.float32)
    spectra = np.fft.rfft(sliding_window_view(sound, WINDOW)[::hop] * taper)
    return (np.abs(spectra) ** 2).astype(np.float32)


def frames(sound: Floats) -> Floats:
    """One row of features for each hop of a sound that is not silent."""
    sound = (sound - sound.mean()) / sound.std()
    power = spectrogram(sound)
    power += _FLOOR * power.mean()
    columns = [np.log(power @ _BAND_WEIGHTS), *_tones(power), *_bursts(sound, len(power))]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def levelled(sounds: Floats) -> Floats:
    """Takes the loudness out of each sound's frames."""
    result = sounds.copy()
    result[..., :BANDS] -= sounds[..., :BANDS].mean(axis=(-2, -1), keepdims=True)
    return result


def _smooth(values: Floats, width: int, axis: int) -> Floats:
    margins = [(width // 2, width // 2) if each == axis else (0, 0) for each in range(values.ndim)]
    padded = np.moveaxis(np.pad(values, margins, mode="reflect"), axis, 0)
    total = np.sum([padded[start : start + values.shape[axis]] for start in range(width)], axis=0)
    return np.asarray(np.moveaxis(total / width, 0, axis))


def _tones(power: Floats) -> list[Floats]:
    """How far the highest peak in each band stands above its neighbours, briefly and for longer."""
    peaks = []
    for held in (3, 7):
        level = np.log(_smooth(power, held, axis=0))
        prominence = (level - _smooth(level, 9, axis=1))[:, : _TONE_EDGES[-1]]
        peaks.append(np.maximum.reduceat(prominence, _TONE_EDGES[:-1], axis=1))
    return peaks


def _envelopes(sound: Floats) -> Floats:
    """The power in each burst band, every millisecond."""
    size = 1 << (len(sound) + 2 * WINDOW - 1).bit_length()
    spectrum = np.fft.rfft(np.pad(sound, (WINDOW, size - len(sound) - WINDOW), mode="reflect"))
    kept = size // _ENVELOPE_STEP
    hertz = np.arange(kept) * RATE / size
    filters = np.stack([np.exp(-0.5 * ((hertz - centre) / width) ** 2) for centre, width in _BURST_BANDS])
    power = np.abs(np.fft.ifft(spectrum[:kept] * filters)[:, WINDOW // _ENVELOPE_STEP :]) ** 2
    return np.asarray(power + _FLOOR * power.mean(), dtype=np.float32)


def _bursts(sound: Floats, count: int) -> list[Floats]:
    """Each hop's peak, mean and roughness against the sound around it, band by band and in all at once."""
    steps, first = HOP // _ENVELOPE_STEP, (WINDOW - HOP) // 2 // _ENVELOPE_STEP
    level = np.log(_envelopes(sound)[:, first : first + count * steps]).reshape(-1, count, steps)
    level = level - _smooth(level.mean(axis=2), 5, axis=1)[..., None]
    together = [level[:3].mean(axis=0), level[2:5].mean(axis=0), level.mean(axis=0)]
    level = np.concatenate([level, together])
    return [level.max(axis=2).T, level.mean(axis=2).T, level.std(axis=2).T]
