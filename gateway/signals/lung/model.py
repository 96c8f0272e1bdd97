"""From a sound to a finding, by the mean of a few networks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from gateway.networks import stored
from gateway.networks.network import Ensemble
from gateway.signals.lung import quality
from gateway.signals.lung.equalising import equalised
from gateway.signals.lung.features import HOP, RATE, WINDOW, Floats, frames, levelled

LungFinding = Literal["normal", "wheeze", "crackle", "both", "poor_quality"]

CAVEAT = (
    "The model was trained on children and only 54 adults. It is no diagnosis, and changes no adult's level."
)
# The networks' outputs, each a logit.
WHEEZE, CRACKLE, ADVENTITIOUS, POOR = range(4)
# Nine frames go into one step of the last convolution.
_FEWEST_SAMPLES = WINDOW + 8 * HOP
# A whole recording is heard a stretch at a time.
_STRETCH_FRAMES = 48
_STRETCH_STEP = 16
# A long recording is heard in pieces, to bound the memory it takes.
_LONGEST_PIECE = 20 * RATE


def heard(sound: Floats) -> Floats:
    """A sound's frames. One too short for the networks is mirrored to fill them."""
    return frames(equalised(np.pad(sound, (0, max(0, _FEWEST_SAMPLES - len(sound))), mode="reflect")))


def _logits(ensemble: Ensemble, sounds: Sequence[Floats]) -> Floats:
    return ensemble(levelled(np.stack(sounds)))[:, 0]


def breath_scores(ensemble: Ensemble, breath: Floats) -> Floats:
    scores: Floats = _logits(ensemble, [breath])[0]
    return scores


def _stretch_scores(ensemble: Ensemble, recording: Floats) -> Floats:
    starts = range(0, max(1, len(recording) - _STRETCH_FRAMES + 1), _STRETCH_STEP)
    return _logits(ensemble, [recording[start : start + _STRETCH_FRAMES] for start in starts])


def recording_scores(ensemble: Ensemble, pieces: Iterable[Floats]) -> Floats:
    """A wheeze or crackle fills only part of each breath; a poor recording is poor even at its best."""
    ranked = np.sort(np.concatenate([_stretch_scores(ensemble, piece) for piece in pieces]), axis=0)
    scores: Floats = ranked[-max(1, len(ranked) // 4) :].mean(axis=0)
    scores[POOR] = ranked[len(ranked) // 5, POOR]
    return scores


def _finding(margins: Floats) -> LungFinding:
    if margins[POOR] > 0:
        return "poor_quality"
    if margins[ADVENTITIOUS] <= 0:
        return "normal"
    if margins[WHEEZE] > 0 and margins[CRACKLE] > 0:
        return "both"
    return "wheeze" if margins[WHEEZE] > margins[CRACKLE] else "crackle"


@dataclass(frozen=True, slots=True)
class LungModel:
    ensemble: Ensemble
    # One threshold for each output.
    breath_thresholds: Floats
    recording_thresholds: Floats

    def classify(self, sound: Floats) -> LungFinding:
        """`sound` is one breath or a whole recording, at `RATE`, with full scale at 1."""
        sound = quality.audible(sound)
        if not quality.is_usable(sound):
            return "poor_quality"
        if len(sound) <= quality.LONGEST_BREATH:
            return _finding(breath_scores(self.ensemble, heard(sound)) - self.breath_thresholds)
        pieces = map(heard, np.array_split(sound, 1 + len(sound) // _LONGEST_PIECE))
        return _finding(recording_scores(self.ensemble, pieces) - self.recording_thresholds)

    def write(self, path: Path) -> None:
        thresholds = {
            "breath": self.breath_thresholds.tolist(),
            "recording": self.recording_thresholds.tolist(),
        }
        stored.write(path, self.ensemble.networks, thresholds=thresholds)

    @classmethod
    def read(cls, path: Path) -> Self:
        networks, others = stored.read(path, np.float32)
        return cls(
            Ensemble(networks), *(np.array(others["thresholds"][of]) for of in ("breath", "recording"))
        )

    @classmethod
    def shipped(cls) -> Self:
        return cls.read(Path(__file__).with_name("model.json"))
