"""Training batches in which a sound's length says nothing about its label.

Adventitious breaths are marked shorter than normal ones. So every crop in a batch has one length, and each
kind of sound keeps its share of the batch whatever that length is.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soxr

from gateway.signals.lung.features import BANDS, RATE, Floats, levelled
from gateway.signals.lung.model import LungFinding, heard
from gateway.training.lung.sprsound import Clip

BATCH = 64
# Wheeze, crackle, adventitious and poor, as the network orders them. NaN is not known.
TARGETS: dict[LungFinding, tuple[float, ...]] = {
    "normal": (0, 0, 0, 0),
    "wheeze": (1, 0, 1, 0),
    "crackle": (0, 1, 1, 0),
    "both": (1, 1, 1, 0),
    "poor_quality": (np.nan, np.nan, np.nan, 1),
}
# Any stretch of an adventitious recording may be normal, so of a child's only the marked breaths teach.
# An adult's has none marked, and teaches as it is.
_SHARES = {
    "normal breath": 0.4,
    "adventitious breath": 0.4,
    "normal child": 0.1,
    "adventitious child": 0.0,
    "normal adult": 0.06,
    "adventitious adult": 0.06,
    "poor recording": 0.1,
}
_CROP_FRAMES = (16, 32, 48)
_SPEEDS = (0.9, 1.1)
# SPRSound's stethoscope is very quiet. Untaught, a network takes any other's hiss for a normal breath.
_HISS_DECIBELS = (15, 50)
# Smooth changes to the spectrum, as another chest or chest piece would make.
_COLOURINGS = 0.3 * np.cos(np.outer([1, 2, 3], np.linspace(0, np.pi, BANDS)))


@dataclass(frozen=True, slots=True)
class Example:
    clip: Clip
    # The clip's frames, then those of its altered copies.
    versions: list[Floats]


def example(clip: Clip) -> Example:
    rng = np.random.default_rng(zlib.crc32(clip.sound.tobytes()))
    clean = [clip.sound]
    if not clip.whole:
        clean += [soxr.resample(clip.sound, RATE, RATE * speed) for speed in _SPEEDS]
    hissing = [with_hiss(sound, rng.uniform(*_HISS_DECIBELS), rng) for sound in clean]
    return Example(clip, [heard(sound) for sound in clean + hissing])


def with_hiss(sound: Floats, decibels_below: float, rng: np.random.Generator) -> Floats:
    hiss = rng.normal(0, sound.std() * 10 ** (-decibels_below / 20), len(sound))
    return sound + hiss.astype(np.float32)


def _kind(clip: Clip) -> str:
    if clip.label == "poor_quality":
        return "poor recording"
    source = "breath" if not clip.whole else "adult" if clip.adult else "child"
    return f"{'normal' if clip.label == 'normal' else 'adventitious'} {source}"


def batches(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """Levelled frames and their targets, without end."""
    taught = [each for each in examples if _SHARES[_kind(each.clip)]]
    kinds = np.array([list(_SHARES).index(_kind(each.clip)) for each in taught])
    shares = np.array(list(_SHARES.values()))
    lengths = np.array([min(map(len, each.versions)) for each in taught])
    targets = np.array([TARGETS[each.clip.label] for each in taught], dtype=np.float32)
    # Someone who was recorded many times counts for less each time.
    groups = [(each.clip.person, kind) for each, kind in zip(taught, kinds, strict=True)]
    sizes = Counter(groups)
    weights = np.array([sizes[group] ** -0.3 for group in groups])
    while True:
        length = int(rng.choice(_CROP_FRAMES))
        odds = weights * (lengths >= length)
        odds *= shares[kinds] / np.maximum(np.bincount(kinds, odds), 1e-9)[kinds]
        chosen = rng.choice(len(taught), BATCH, p=odds / odds.sum())
        batch = np.stack([_crop(taught[index], length, rng) for index in chosen])
        batch[:, :, :BANDS] += rng.standard_normal((BATCH, 1, len(_COLOURINGS))) @ _COLOURINGS
        yield levelled(batch), targets[chosen]


def _crop(source: Example, length: int, rng: np.random.Generator) -> Floats:
    frames = source.versions[int(rng.random() * len(source.versions))]
    start = int(rng.random() * (len(frames) - length + 1))
    return frames[start : start + length]
