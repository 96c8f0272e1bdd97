"""Fits the network that marks each beat, and says how ventricular it looks."""

from dataclasses import replace

import numpy as np

from gateway.networks.network import Array, Network
from gateway.signals.ecg.beats import BeatFinder
from gateway.signals.ecg.conditioning import RATE, compress
from gateway.training.ecg.corpus import FIBRILLATION, Corpus, Record, spans, within
from gateway.training.ecg.fitting import fit
from gateway.training.ecg.mixing import Mixer, height
from gateway.training.networks import Batch, Shape, build

SHAPES = [
    Shape(16, 12, stride=2),
    Shape(32, 4, stride=2),
    *(Shape(32, 3, dilation=dilation) for dilation in (1, 2, 4, 8)),
    Shape(32, 3, dilation=13),
    Shape(32, 3, dilation=24, looks_ahead=False),
    Shape(32, 3, dilation=5),
    Shape(2),
]
STEPS = 9000
_CLIPS, _LENGTH = 12, 1200
# The width of the bump that marks a beat, in samples.
_BLUR = 4.0


def _paused(signal: Array, beats: Array, mixer: Mixer) -> tuple[Array, Array]:
    """Drops a run of beats, so that the network does not invent beats in a pause. Gives those kept."""
    first = int(mixer.random.integers(1, len(beats) - 1))
    last = min(first + int(mixer.random.integers(0, 6)), len(beats) - 2)
    # With the P wave left in, this is heart block.
    start = beats[first] - (9 if mixer.chance(0.5) else 0.3 * (beats[first] - beats[first - 1]))
    end = beats[last + 1] - 0.3 * (beats[last + 1] - beats[last])
    gate = np.interp(np.arange(len(signal)), [start - 5, start, end - 5, end], [1, 0, 0, 1])
    return signal * gate, (beats < start) | (beats > end)


def _example(record: Record, mixer: Mixer, stride: int) -> Batch:
    ectopic = record.beats[record.ventricular]
    around = mixer.random.choice(ectopic) + mixer.random.uniform(-3, 3) if len(ectopic) > 9 else None
    clip = mixer.clip(record, _LENGTH, mixer.between(0.75, 1.4), around if mixer.chance(0.3) else None)
    inside = slice(*np.searchsorted(record.beats, clip.times[[0, -1]]))
    beats = np.interp(record.beats[inside], clip.times, np.arange(_LENGTH))
    ventricular = record.ventricular[inside]
    signal = mixer.resized(clip.signal)
    size = height(signal)
    if len(beats) > 3 and mixer.chance(0.12):
        signal, kept = _paused(signal, beats, mixer)
        beats, ventricular = beats[kept], ventricular[kept]
    loudness = mixer.between(0.06, 0.7) if mixer.chance(0.55) else mixer.between(0.003, 0.06)
    signal = signal + size * loudness * mixer.noise(_LENGTH)

    frames = np.arange(0, _LENGTH, stride)
    bumps = np.exp(-0.5 * ((frames[:, None] - beats) / _BLUR) ** 2)
    beat = bumps.max(axis=1, initial=0)
    targets = np.stack([beat, (bumps * ventricular).max(axis=1, initial=0) > 0.1], axis=1)
    known = ~within(clip.times[frames], spans(record.rhythms, FIBRILLATION, record.seconds))
    # Clips are joined end to end, and the joins teach nothing.
    known &= (frames > RATE // 2) & (frames < _LENGTH - RATE // 3)
    return Batch(signal, targets, np.stack([known, 0.7 * known * beat], axis=1))


def joined(examples: list[Batch], network: Network) -> Batch:
    """One long signal. The examples' targets are for samples 0, `stride`, and so on."""
    signal, targets, weights = (np.concatenate(parts) for parts in zip(*examples, strict=True))
    padded = np.pad(signal, (network.field - 1 - network.lag, network.lag))
    return Batch(compress(padded), targets, weights)


def with_beats(record: Record, network: Network) -> Record:
    """For a record that nobody has marked."""
    beats = BeatFinder(network).feed(record.leads[0]).samples / RATE
    return replace(record, beats=beats, ventricular=np.zeros(len(beats), bool))


def fit_beats(corpus: Corpus, mixer: Mixer, effort: float) -> Network:
    network = build(1, SHAPES, mixer.random)

    def draw() -> Batch:
        chosen = mixer.random.integers(len(corpus.mitdb), size=_CLIPS)
        return joined([_example(corpus.mitdb[index], mixer, network.stride) for index in chosen], network)

    return fit(network, draw, round(STEPS * effort))
