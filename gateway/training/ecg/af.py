"""Fits the network that tells atrial fibrillation from other irregular pulses.

Its examples are spliced from many people's pulses, so that it sees many edges and short episodes.
"""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from gateway.networks.network import Array, Network
from gateway.recordings.ecg_wfdb import Annotations, read_annotations
from gateway.signals.ecg.irregularity import COMPARED, LONGEST, SHORTEST, describe
from gateway.training.ecg.beats import with_beats
from gateway.training.ecg.corpus import Corpus, Record, spans, within
from gateway.training.ecg.fitting import fit
from gateway.training.ecg.mixing import Mixer
from gateway.training.networks import Batch, Shape, build

SHAPES = [
    Shape(24, 3),
    Shape(24, 4, stride=2),
    Shape(24, 4, stride=2),
    Shape(24, 3),
    Shape(24, 4, stride=2),
    Shape(24, 3),
    Shape(24, 3, dilation=2, looks_ahead=False),
    Shape(24, 3, dilation=4, looks_ahead=False),
    Shape(1),
]
STEPS = 4000
_LENGTH = 8192
# The intervals in one piece.
_SHORT, _LONG = 24, 500


class _Pulse(NamedTuple):
    """A row for each interval."""

    seconds: Array
    fibrillating: Array
    # It starts or ends with a ventricular beat, so an ECG would leave it out.
    ectopic: Array


def _pulse(record: Annotations | Record) -> _Pulse:
    fibrillating = within(record.beats[1:], spans(record.rhythms, ("AFIB", "A"), np.inf))
    return _Pulse(np.diff(record.beats), fibrillating, record.ventricular[1:] | record.ventricular[:-1])


def _with_early_beats(seconds: Array, most: float, mixer: Mixer) -> Array:
    places = np.flatnonzero(mixer.random.random(len(seconds) - 1) < mixer.between(0.02, most))
    if mixer.chance(0.25):
        places = np.arange(0, len(seconds) - 1, mixer.random.integers(2, 6))
    places = places[np.diff(places, prepend=-2) > 1]
    shares = mixer.random.normal(mixer.between(0.2, 0.42), mixer.between(0.005, 0.06), len(places))
    changes = np.zeros(len(seconds))
    changes[places] = -seconds[places] * shares
    changes[places + 1] = -changes[places] * mixer.random.choice([0.3, 1])
    return np.asarray(seconds + changes)


def _as_detected(seconds: Array, mixer: Mixer) -> Array:
    """With a detector's jitter and, now and then, its missed and false beats."""
    beats = np.cumsum(np.append(0, seconds))
    beats += mixer.random.normal(0, mixer.between(0.0005, 0.006), len(beats))
    if mixer.chance(0.15):
        missed, doubled = (mixer.random.random(len(beats)) < mixer.between(0.003, 0.1) for _ in range(2))
        false = beats[doubled] + mixer.random.normal(
            mixer.between(0.22, 0.4), mixer.between(0.005, 0.1), doubled.sum()
        )
        beats = np.sort(np.append(beats[~missed], false))
    return beats


class _Examples:
    def __init__(self, corpus: Corpus, mixer: Mixer, beats: Network) -> None:
        self._mixer = mixer
        healthy, *patients = (
            [_pulse(read_annotations(header)) for header in corpus.headers(database)]
            for database in ("nsrdb", "ltafdb", "mitdb")
        )
        holters = list(chain(*patients))
        clips = [_pulse(with_beats(each, beats)) for each in corpus.cinc2017 if each.rhythms[0][1] != "~"]
        # Each source is its share, and its people with the places where a piece may be centred.
        self._sources = [
            (0.30, self._places(holters, lambda af: af, 200)),
            (0.36, self._places(holters, lambda af: ~af, 200)),
            (0.12, self._places(healthy, lambda af: ~af, 200)),
            (0.07, self._places(holters, np.diff, 4)),
            (0.09, self._places(clips, lambda af: af, _SHORT)),
            (0.09, self._places(clips, lambda af: ~af, _SHORT)),
        ]

    @staticmethod
    def _places(
        pulses: list[_Pulse], wanted: Callable[[Array], Array], fewest: int
    ) -> list[tuple[_Pulse, Array]]:
        found = ((pulse, np.flatnonzero(wanted(pulse.fibrillating))) for pulse in pulses)
        return [(pulse, places) for pulse, places in found if len(places) >= fewest]

    def _piece(self) -> tuple[Array, Array]:
        """Intervals, and which are fibrillation."""
        mixer = self._mixer
        pulse, places = mixer.any(mixer.weighted(self._sources))
        length = min(round(mixer.between(_SHORT, _LONG)), len(pulse.seconds))
        first = min(max(0, mixer.random.choice(places) - length // 2), len(pulse.seconds) - length)
        seconds, fibrillating, ectopic = (column[first : first + length] for column in pulse)
        if mixer.chance(0.3) and ectopic.mean() < 0.5:
            seconds, fibrillating = seconds[~ectopic], fibrillating[~ectopic]
        seconds = seconds.clip(SHORTEST, LONGEST)
        # Some hearts fibrillate more evenly than these people's, and some vary more with breathing.
        spread = mixer.between(0.6, 1.2) if fibrillating.all() else mixer.between(0.85, 1.5)
        usual = np.median(seconds)
        seconds = mixer.between(0.8, 1.25) * usual * (seconds / usual) ** spread
        if mixer.chance(0.12):
            seconds = _with_early_beats(seconds, 0.1 if fibrillating.any() else 0.3, mixer)
        beats = _as_detected(seconds, mixer)
        found, labels = np.diff(beats), np.interp(beats[1:], np.cumsum(seconds), fibrillating)
        possible = (found >= SHORTEST) & (found <= LONGEST)
        return found[possible], labels[possible]

    def draw(self, network: Network) -> Batch:
        pieces, wanted = [], _LENGTH + COMPARED
        while wanted > 0:
            pieces.append(self._piece())
            wanted -= len(pieces[-1][0])
        seconds, labels = (np.concatenate(parts)[: _LENGTH + COMPARED] for parts in zip(*pieces, strict=True))
        judged = labels[COMPARED + network.field - 1 - network.lag : -network.lag : network.stride, None]
        return Batch(describe(seconds), judged, np.ones_like(judged))


def fit_af(corpus: Corpus, mixer: Mixer, effort: float, beats: Network) -> Network:
    network, examples = build(1 + COMPARED, SHAPES, mixer.random), _Examples(corpus, mixer, beats)
    return fit(network, lambda: examples.draw(network), round(STEPS * effort), decay=0.05)
