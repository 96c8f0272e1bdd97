"""Fits the logistic model that weighs a beat's differences from the patient's usual beat."""

import numpy as np

from gateway.networks.network import Array, Network
from gateway.signals.ecg.beats import BeatFinder
from gateway.signals.ecg.ventricular import compare
from gateway.training.ecg.corpus import Corpus, Record
from gateway.training.ecg.fitting import fit_table
from gateway.training.ecg.mixing import Mixer, height
from gateway.training.networks import Batch, Shape

# With so few people, hidden layers learn the individuals and do worse on others.
SHAPES = [Shape(1)]
STEPS = 2000
_CLIPS, _LENGTH = 60, 2**14


def nearest(times: Array, reference: Array) -> Array:
    """For each time, the index of the closest in `reference`."""
    return np.asarray(np.searchsorted((reference[1:] + reference[:-1]) / 2, times))


def _examples(record: Record, mixer: Mixer, beats: Network) -> Batch:
    clip = mixer.clip(record, _LENGTH, mixer.between(0.8, 1.25))
    signal = mixer.resized(clip.signal)
    signal += height(signal) * mixer.between(0.002, 0.15) * mixer.noise(_LENGTH)
    peaks = BeatFinder(beats).feed(signal)
    times = clip.times[peaks.samples[:-1]]
    matches = nearest(times, record.beats)
    features, _ = compare(peaks, np.arange(len(times)))
    targets = record.ventricular[matches] & (np.abs(record.beats[matches] - times) < 0.15)
    # People with many ventricular beats must not drown those with few.
    weight = np.clip(15 / (targets.sum() + 1) ** 0.7, 0.7, 3)
    return Batch(features, targets[:, None], np.where(targets, weight, 1)[:, None])


def fit_ventricular(corpus: Corpus, mixer: Mixer, effort: float, beats: Network) -> Network:
    examples = [_examples(record, mixer, beats) for record in corpus.mitdb * (1 + round(_CLIPS * effort))]
    table = Batch(*(np.concatenate(parts) for parts in zip(*examples, strict=True)))
    return fit_table(table, SHAPES, round(STEPS * effort), mixer.random)
