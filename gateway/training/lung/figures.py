"""How well a model does on clips, through the same call that the product makes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gateway.signals.lung.features import RATE
from gateway.signals.lung.model import LungFinding, LungModel
from gateway.training.lung.batches import with_hiss
from gateway.training.lung.sprsound import Clip

FINDINGS = get_args(LungFinding)
_ADVENTITIOUS = ("wheeze", "crackle", "both")
_EQUAL_LENGTH = RATE // 2
_HISS_DECIBELS = 30


@dataclass(frozen=True, slots=True)
class Figures:
    """Normal against adventitious. A `poor_quality` finding counts as wrong for either."""

    task: str
    people: int
    clips: int
    sensitivity: float
    specificity: float
    score: float
    # The 95% interval of the score, from drawing the people again.
    interval: tuple[float, float]
    # For each label, how often each finding was given.
    confusion: dict[str, dict[str, int]]


def challenge_score(sensitivity: ArrayLike, specificity: ArrayLike) -> NDArray[np.float64]:
    """SPRSound's score: the mean of their arithmetic and harmonic means."""
    total = np.add(sensitivity, specificity)
    return np.asarray(total / 4 + np.multiply(sensitivity, specificity) / np.maximum(total, 1e-9))


def evaluate(model: LungModel, clips: Sequence[Clip]) -> list[Figures]:
    breaths = [clip for clip in clips if not clip.whole]
    rng = np.random.default_rng(0)
    tasks = {
        "breaths": breaths,
        "breaths cut to 0.5 s": [_middle(clip) for clip in breaths if len(clip.sound) >= _EQUAL_LENGTH],
        "breaths with hiss": [
            replace(clip, sound=with_hiss(clip.sound, _HISS_DECIBELS, rng)) for clip in breaths
        ],
        "whole recordings": [clip for clip in clips if clip.whole],
    }
    return [figures(task, chosen, lambda _: model) for task, chosen in tasks.items() if chosen]


def _middle(clip: Clip) -> Clip:
    start = (len(clip.sound) - _EQUAL_LENGTH) // 2
    return replace(clip, sound=clip.sound[start : start + _EQUAL_LENGTH])


def figures(task: str, clips: Sequence[Clip], model_for: Callable[[str], LungModel]) -> Figures:
    people = sorted({clip.person for clip in clips})
    # By person, then adventitious or normal, then right or in all.
    counts = np.zeros((len(people), 2, 2))
    pairs: Counter[tuple[str, str]] = Counter()
    for clip in clips:
        finding = model_for(clip.person).classify(clip.sound)
        pairs[clip.label, finding] += 1
        if clip.label != "poor_quality":
            normal = clip.label == "normal"
            right = finding == "normal" if normal else finding in _ADVENTITIOUS
            counts[people.index(clip.person), int(normal)] += (right, 1)
    drawn = np.random.default_rng(0).integers(len(people), size=(2000, len(people)))
    low, high = np.quantile(challenge_score(*_rates(counts[drawn].sum(axis=1)).T), [0.025, 0.975]).tolist()
    sensitivity, specificity = _rates(counts.sum(axis=0)).tolist()
    score = float(challenge_score(sensitivity, specificity))
    confusion = {label: {finding: pairs[label, finding] for finding in FINDINGS} for label in FINDINGS}
    return Figures(task, len(people), len(clips), sensitivity, specificity, score, (low, high), confusion)


def _rates(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(counts[..., 0] / np.maximum(counts[..., 1], 1))
