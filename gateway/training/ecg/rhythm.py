"""Fits the network that says, twice a second: a fast ventricular rhythm? fibrillation? noise?"""

from collections.abc import Callable

import numpy as np

from gateway.networks.network import Array, Network
from gateway.signals.ecg.conditioning import RATE
from gateway.training.ecg.beats import joined, with_beats
from gateway.training.ecg.corpus import FIBRILLATION, Corpus, Record, spans, within
from gateway.training.ecg.fitting import fit
from gateway.training.ecg.mixing import Clip, Mixer, height
from gateway.training.ecg.motion import crackling, exercised, footfalls, lurching, recorded, shaking, worn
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
_FAINT, _LOUD = (0.002, 0.04), (0.06, 1.2)
_MISSED_VF_COSTS = 2.5
# Each one's share, and how loud it may be. A rhythmic one that hid the beats would be a picture of flutter.
_ARTEFACTS = [
    (0.3, (footfalls, 0.7)),
    (0.08, (shaking, 0.35)),
    (0.1, (lurching, 1.2)),
    (0.12, (crackling, 1.2)),
    (0.4, (recorded, 1.2)),
]
_FILTERED_SPIKE = (-0.15, 0.5, 1, 0.5, -0.15)


def _meaning(name: str) -> tuple[float, ...]:
    return _MEANING.get(name, (0, 0, np.nan if name.startswith("false") else 0))


class _Examples:
    def __init__(self, corpus: Corpus, mixer: Mixer, beats: Network) -> None:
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
        unreadable = [record for record in corpus.cinc2017 if record.rhythms[0][1] == "~"]
        healthy = [with_beats(record, beats) for record in corpus.cinc2017 if record.rhythms[0][1] == "N"]
        self._healthy = [record for record in healthy if len(record.beats) > 15]
        self._sources: list[tuple[float, Callable[[], Batch]]] = [
            (0.25, lambda: self._during(self._fibrillation)),
            (0.10, lambda: self._during(self._tachycardia)),
            (0.17, lambda: self._from(corpus.mitdb, noisy=0.65, fastest=1.7)),
            (0.08, lambda: self._from(corpus.vfdb, noisy=0.2)),
            (0.04, lambda: self._from(corpus.cudb, noisy=0.1)),
            (0.11, lambda: self._from(corpus.cinc2015, noisy=0.25)),
            (0.08, lambda: self._from(corpus.cinc2017, noisy=0.3, fastest=1.7)),
            (0.02, lambda: self._from(unreadable, noisy=0)),
            (0.09, self._exercise),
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
        return self._mixer.weighted(self._sources)()

    def _during(self, episodes: list[tuple[Record, Array]]) -> Batch:
        mixer, (record, seconds) = self._mixer, self._mixer.any(episodes)
        clip = mixer.clip(record, _LENGTH, mixer.between(0.8, 1.45), mixer.random.choice(seconds))
        if mixer.chance(0.4):
            clip.signal[:] = _sharpened(clip.signal, mixer)
        if mixer.chance(0.1):
            # A pacemaker goes on firing, and its spikes must not pass for beats marching through.
            spikes = (np.arange(_LENGTH) + mixer.random.integers(RATE)) % round(mixer.between(80, 160)) == 0
            size = height(clip.signal) * mixer.between(0.2, 2) * self._mixer.any([1, -1])
            clip.signal[:] += size * np.convolve(spikes, _FILTERED_SPIKE, "same")
        return self._spoilt(record, clip, mixer.between(0.004, 0.16))

    def _from(self, records: list[Record], noisy: float, fastest: float = 1.2) -> Batch:
        mixer, record = self._mixer, self._mixer.any(records)
        clip = mixer.clip(record, _LENGTH, mixer.between(0.8, fastest))
        return self._spoilt(record, clip, mixer.between(*_LOUD if mixer.chance(noisy) else _FAINT))

    def _exercise(self) -> Batch:
        mixer, record = self._mixer, self._mixer.any(self._healthy)
        loudness = mixer.between(*_LOUD if mixer.chance(0.8) else _FAINT)
        return self._spoilt(record, exercised(record, _LENGTH, mixer), loudness)

    def _spoilt(self, record: Record, clip: Clip, loudness: float) -> Batch:
        """With noise whose power is `loudness` times the height of the beats."""
        mixer = self._mixer
        starts, meanings = self._labels[record.name]
        labels = meanings[np.searchsorted(starts, clip.times[_FRAMES], "right") - 1]
        artefact, loudest = mixer.weighted(_ARTEFACTS)
        noise = min(loudness, loudest) * artefact(_LENGTH, mixer)
        nearby = np.sqrt(np.convolve((noise**2).reshape(-1, _STRIDE).mean(axis=1), np.ones(4) / 4, "same"))
        labels[nearby > 0.1, 2] = np.nan
        labels[nearby > 0.18, 2] = 1
        labels[(nearby > 0.18) & (labels[:, 0] == 1), :2] = np.nan
        weights = np.ones_like(labels)
        weights[labels[:, 1] == 1] = _MISSED_VF_COSTS
        # Tachycardia shades into flutter, and the unlabelled stretches hold some of each.
        weights[(labels[:, 0] != 0) & (labels[:, 1] == 0), 1] = 0.3
        signal = mixer.resized(clip.signal)
        signal += height(signal) * noise
        return _known(worn(signal, mixer) if mixer.chance(0.3) else signal, labels, weights)

    def _no_heart(self) -> Batch:
        microvolts = self._mixer.between(2, 3000)
        noisy = 1 if microvolts > 80 else 0 if microvolts < 25 else np.nan
        labels = np.tile([0, 0, noisy], (len(_FRAMES), 1)).astype(float)
        noise = self._mixer.any([crackling, lurching, recorded, recorded])(_LENGTH, self._mixer)
        return _known(microvolts * noise, labels, np.ones_like(labels))


def _sharpened(signal: Array, mixer: Mixer) -> Array:
    """Some people's fibrillation is far more jagged and lopsided than these few people's."""
    size = signal.std() + 1
    waves = np.tanh(signal / (3 * size))
    waves += mixer.random.uniform(-1.2, 1.2) * waves**2
    waves = waves - waves.mean() + mixer.between(0.5, 8) * np.gradient(waves)
    return np.asarray(size * waves / (waves.std() + 1e-6))


def _known(signal: Array, labels: Array, weights: Array) -> Batch:
    clear_of_joins = (_FRAMES > RATE) & (_FRAMES < _LENGTH - RATE)
    return Batch(signal, np.nan_to_num(labels), weights * ~np.isnan(labels) * clear_of_joins[:, None])


def fit_rhythm(corpus: Corpus, mixer: Mixer, effort: float, beats: Network) -> Network:
    network, examples = build(1, SHAPES, mixer.random), _Examples(corpus, mixer, beats)
    return fit(
        network, lambda: joined([examples.draw() for _ in range(_CLIPS)], network), round(STEPS * effort)
    )
