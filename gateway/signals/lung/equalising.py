"""Takes the stethoscope out of a sound.

Two stethoscopes can differ by 40 dB at one pitch: one passes the rumble of heart and muscle, and another cuts
it. So the broad shape of each sound's spectrum is made flat. Tones and bursts are too narrow to be touched.
"""

import numpy as np

from gateway.signals.lung.features import FREQUENCIES, WINDOW, Floats, spectrogram

# In Hz: nothing is kept outside the outer two, and everything between the inner two.
_KEPT = (40, 80, 1300, 1600)
_FITTED = (_KEPT[1] <= FREQUENCIES) & (_KEPT[2] >= FREQUENCIES)
_PITCHES = np.log(np.clip(FREQUENCIES, _KEPT[0], _KEPT[2]) + 100)
_CURVES = np.polynomial.legendre.legvander(np.interp(_PITCHES, _PITCHES[_FITTED][[0, -1]], [-1, 1]), 5)
# From a log spectrum to the nearest smooth one.
_SMOOTHING = _CURVES @ np.linalg.pinv(_CURVES[_FITTED])
_PASSED = np.interp(FREQUENCIES, _KEPT, [0, 1, 1, 0])
# A band that is 70 dB below the strongest holds only rounding.
_FLOOR = 1e-7


def equalised(sound: Floats) -> Floats:
    """`sound` is not silent, and is longer than `WINDOW`."""
    sound = (sound - sound.mean()) / sound.std()
    power = spectrogram(sound, WINDOW // 2)[:, _FITTED]
    shape = _SMOOTHING @ np.log(power + _FLOOR * power.mean(axis=0).max() + 1e-20).mean(axis=0)
    kernel = np.fft.fftshift(np.fft.irfft(_PASSED * np.exp(-shape / 2))) * np.hanning(WINDOW + 1)[:-1]
    padded = np.pad(sound, (WINDOW // 2 - 1, WINDOW // 2), mode="reflect", reflect_type="odd")
    return np.convolve(padded, kernel.astype(np.float32), "valid")
