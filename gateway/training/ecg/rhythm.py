"""Fits the network that says, twice a second: a fast ventricular rhythm? fibrillation? noise?"""

from collections.abc import Callable

import numpy as np

from gateway.networks.network import Array, Network
from gateway.signals.ecg.conditioning import RATE
from gateway.training.ecg.beats import joined
from gateway.training.ecg.corpus import FIBRILLATION, Corpus, Record, spans, within
from gateway.training.ecg.fitting import fit
from gateway.training.ecg.mixing import Mixer, height
from gateway.training.networks import Batch, Shape, build

SHAPES = [
    Shape(16, 10, stride=2),
    Shape(24, 4, stride=2),
    Shape(24, 3),
    Shape(32, 4, stride=2),
    Shape(32, 3),
    Shape(32, 4, stride=2),
    *(Shape(32, 3, dilation=dilation) for dilation in (1, 2, 4, 5)),
    Shape(32, 4, stride=4),
    Shape(3),
]
STEPS = 6000
_CLIPS, _LENGTH, _STRIDE = 24, 1024, 64
_FRAMES = np.arange(0, _LENGTH, _STRIDE)
# For each label: ventricular, fibrillation, noise. NaN is unknown; a label not listed is neither rhythm.
_MEANING = {
    **dict.fromkeys(FIBRILLATION, (1, 1, 0)),
    "VT": (1, 0, 0),
    "?": (np.nan, 0, np.nan),
    "~": (0, 0, 1),
    "NOISE": (0, 0, np.nan),
    "HGEA": (np.nan, 0, 0),
    "true Ventricular_Tachycardia": (np.nan, np.nan, np.nan),
    "true Ventricular_Flutter_Fib": (np.nan, np.nan, np.nan),
}
_UNCERTAIN_NOISE = ("false", "true")


def _meaning(name: str) -> tuple[float, ...]:
    return _MEANING.get(name, (0, 0, np.nan if name.startswith(_UNCERTAIN_NOISE) else 0))


class _Examples:
    def __init__(self, corpus: Corpus, mixer: Mixer) -> None:
        self._mixer = mixer
        labelled = corpus.vfdb + corpus.cudb + corpus.mitdb
        self._fibrillation = self._episodes(labelled, FIBRILLATION)
        self._tachycardia = self._episodes(labelled, ("VT",))
        self._labels = {
            record.name: (
                np.array([start for start, _ in record.rhythms]),
                np.array([_meaning(name) for _, name in record.rhythms], float),
            )
            for record in labelled + corpus.cinc2015 + corpus.cinc2017
        }
        self._sources: list[tuple[float, Callable[[], Batch]]] = [
            (0.22, lambda: self._during(self._fibrillation)),
            (0.10, lambda: self._during(self._tachycardia)),
            (0.24, lambda: self._from(corpus.mitdb, noisy=0.6, fastest=1.7)),
            (0.09, lambda: self._from(corpus.vfdb, noisy=0.2)),
            (0.05, lambda: self._from(corpus.cudb, noisy=0.1)),
            (0.13, lambda: self._from(corpus.cinc2015, noisy=0.15)),
            (0.09, lambda: self._from(corpus.cinc2017, noisy=0.15, fastest=1.7)),
            (0.08, self._no_heart),
        ]

    @staticmethod
    def _episodes(records: list[Record], names: tuple[str, ...]) -> list[tuple[Record, Array]]:
        """For each person, the seconds in those rhythms. Long episodes must not drown the rest."""
        found = []
        for record in records:
            seconds = np.arange(record.seconds)
            during = seconds[within(seconds, spans(record.rhythms, names, record.seconds))]
            found += [(record, during)] * min(3, len(during) // 12)
        return found

    def draw(self) -> Batch:
        shares, sources = zip(*self._sources, strict=True)
        example: Batch = sources[np.searchsorted(np.cumsum(shares[:-1]), self._mixer.random.random())]()
        return example

    def _during(self, episodes: list[tuple[Record, Array]]) -> Batch:
        record, seconds = episodes[self._mixer.random.integers(len(episodes))]
        return self._clip(
            record, self._mixer.random.choice(seconds), self._mixer.between(0.85, 1.25), 0.015, 0.1
        )

    def _from(self, records: list[Record], noisy: float, fastest: float = 1.2) -> Batch:
        mixer = self._mixer
        loudness = (0.05, 1.2) if mixer.chance(noisy) else (0.002, 0.04)
        record = records[mixer.random.integers(len(records))]
        return self._clip(record, None, mixer.between(0.8, fastest), *loudness)

    def _clip(self, record: Record, around: float | None, pace: float, quiet: float, loud: float) -> Batch:
        mixer = self._mixer
        clip = mixer.clip(record, _LENGTH, pace, around)
        starts, meanings = self._labels[record.name]
        times = clip.times[_FRAMES]
        labels = meanings[np.searchsorted(starts, times, "right") - 1]
        signal = mixer.resized(clip.signal)
        loudness = mixer.between(quiet, loud)
        swaying = not labels[:, 0].any() and loudness > 0.05 and mixer.chance(0.1)
        noise = min(loudness, 0.35) * self._sway() if swaying else loudness * mixer.noise(_LENGTH)
        nearby = np.sqrt(np.convolve((noise**2).reshape(-1, _STRIDE).mean(axis=1), np.ones(4) / 4, "same"))
        labels[nearby > 0.1, 2] = np.nan
        labels[nearby > 0.18, 2] = 1
        labels[(nearby > 0.18) & (labels[:, 0] == 1), :2] = np.nan
        weights = np.ones_like(labels)
        # Tachycardia shades into flutter, and the unlabelled stretches hold some of each.
        weights[(labels[:, 0] != 0) & (labels[:, 1] == 0), 1] = 0.3
        return _known(signal + height(signal) * noise, labels, weights)

    def _sway(self) -> Array:
        """The rhythmic artefact of running, tremor or brushing teeth."""
        random = self._mixer.random
        phase = np.cumsum(2 * np.pi * random.uniform(2, 8) / RATE + random.normal(0, 0.04, _LENGTH))
        return np.asarray(
            1.3 * np.sin(phase) + random.uniform(0, 0.6) * np.sin(2 * phase + random.uniform(0, 6))
        )

    def _no_heart(self) -> Batch:
        microvolts = self._mixer.between(2, 3000)
        noisy = 1 if microvolts > 80 else 0 if microvolts < 25 else np.nan
        labels = np.tile([0, 0, noisy], (len(_FRAMES), 1)).astype(float)
        return _known(microvolts * self._mixer.noise(_LENGTH), labels, np.ones_like(labels))


def _known(signal: Array, labels: Array, weights: Array) -> Batch:
    clear_of_joins = (_FRAMES > RATE) & (_FRAMES < _LENGTH - RATE)
    return Batch(signal, np.nan_to_num(labels), weights * ~np.isnan(labels) * clear_of_joins[:, None])


def fit_rhythm(corpus: Corpus, mixer: Mixer, effort: float) -> Network:
    network, examples = build(1, SHAPES, mixer.random), _Examples(corpus, mixer)
    return fit(
        network, lambda: joined([examples.draw() for _ in range(_CLIPS)], network), round(STEPS * effort)
    )
