"""Fits the network that tells atrial fibrillation from other irregular pulses."""

from collections.abc import Iterator

import numpy as np

from gateway.networks.network import Array, Network
from gateway.recordings.ecg_wfdb import Annotations, read_annotations
from gateway.signals.ecg.irregularity import HOP, LONGEST, SHORTEST, WINDOW, Windows
from gateway.training.ecg.corpus import Corpus, spans, within
from gateway.training.ecg.fitting import fit_table
from gateway.training.ecg.mixing import Mixer
from gateway.training.networks import Batch, Shape

SHAPES = [Shape(24), Shape(12), Shape(1)]
STEPS = 8000
# How many runs of `_RUN` beats to take from each person.
_RUNS = {"ltafdb": 120, "nsrdb": 200, "mitdb": 40}
_RUN = 20 * HOP


def _disturbed(intervals: Array, fibrillating: bool, mixer: Mixer) -> Array:
    """Adds early beats, or a strap's misses and false beats."""
    intervals = intervals.copy()
    places = np.flatnonzero(
        mixer.random.random(len(intervals) - 1) < mixer.between(0.02, 0.1 if fibrillating else 0.3)
    )
    places = places[np.diff(places, prepend=-2) > 1]
    if mixer.chance(0.3):
        intervals[places[::2]] *= mixer.random.choice([2, 0.6, 0.4], len(places[::2]))
        return intervals
    early = intervals[places] * mixer.random.normal(
        mixer.between(0.2, 0.42), mixer.between(0.01, 0.08), len(places)
    )
    intervals[places] -= early
    intervals[places + 1] += early * mixer.random.choice([0.3, 1])
    return intervals


def _examples(record: Annotations, runs: int, mixer: Mixer) -> Iterator[tuple[list[float], float]]:
    fibrillating = within(record.beats[1:], spans(record.rhythms, ("AFIB",), np.inf))
    for first in mixer.random.integers(max(1, len(fibrillating) - _RUN), size=runs):
        beats, labels = record.beats[first : first + _RUN + 1], fibrillating[first : first + _RUN]
        intervals = np.diff(beats + mixer.random.normal(0, mixer.between(0.0005, 0.005), len(beats)))
        intervals *= mixer.between(0.85, 1.18)
        if mixer.chance(0.15):
            intervals = _disturbed(intervals, bool(labels.any()), mixer)
        windows = Windows()
        for index, interval in enumerate(intervals.tolist()):
            if SHORTEST <= interval <= LONGEST and (features := windows.add(interval)):
                yield features, labels[index + 1 - WINDOW : index + 1].mean()


def fit_af(corpus: Corpus, mixer: Mixer, effort: float) -> Network:
    rows, labels = [], []
    for database, runs in _RUNS.items():
        for header in corpus.headers(database):
            found = list(_examples(read_annotations(header), 1 + round(runs * effort), mixer))
            rows.append(np.array([features for features, _ in found], np.float32))
            labels += [[label] for _, label in found]
    targets = np.array(labels)
    return fit_table(
        Batch(np.concatenate(rows), targets, np.ones_like(targets)),
        SHAPES,
        round(STEPS * effort),
        mixer.random,
    )
