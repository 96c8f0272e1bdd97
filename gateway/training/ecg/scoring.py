"""Scores models on people, through the same code that reads a strap."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gateway.networks.network import Array
from gateway.signals.ecg.analysis import Analysis, analyse
from gateway.signals.ecg.conditioning import RATE
from gateway.signals.ecg.episodes import Episode
from gateway.training.ecg.arrests import ARRESTS, LOOK_ALIKES, Host
from gateway.training.ecg.corpus import FIBRILLATION, Corpus, Record, spans, within
from gateway.training.ecg.ventricular import nearest

# Named counts, which add up over records and halves.
Counts = Counter[str]
LETHAL = ("vf", "vt", "asystole")
DECIBELS = (24, 18, 12, 6, 0, -6)
_ARREST_AT = 600


def matches(found: Array, reference: Array) -> tuple[Array, Array]:
    """The indices of the pairs that are each other's nearest, and within 150 ms."""
    if not len(found):
        return np.empty(0, int), np.empty(0, int)
    closest = nearest(found, reference)
    mutual = nearest(reference, found)[closest] == np.arange(len(found))
    paired = np.flatnonzero(mutual & (np.abs(reference[closest] - found) <= 0.15))
    return paired, closest[paired]


def with_noise(record: Record, noise: Record, decibels: float) -> Array:
    """As in the MIT-BIH noise stress test: five clean minutes, then two noisy and two clean in turn.

    The signal's power is the square of a beat's height, over 8.
    """
    signal = record.raw[0]
    beats = np.rint(record.beats[~record.ventricular][5:305] * RATE).astype(int)
    power = np.median(np.ptp(signal[beats[:, None] + np.arange(-7, 8)], axis=1)) ** 2 / 8
    seconds = noise.raw[0, : noise.raw.shape[1] // RATE * RATE].reshape(-1, RATE)
    gain = np.sqrt(power / 10 ** (decibels / 10)) / np.median(seconds.std(axis=1))
    minutes = np.arange(len(signal)) / RATE / 60
    changes = np.resize(np.diff(np.concatenate([noise.raw[0], noise.raw[0, ::-1]])), len(signal))
    return np.asarray(signal + gain * np.cumsum(changes * ((minutes >= 5) & ((minutes - 5) % 4 < 2))))


def _lethal(analysis: Analysis) -> list[Episode]:
    return [episode for episode in analysis.episodes if episode.kind in LETHAL]


def _overlaps(episode: Episode, stretches: list[tuple[float, float]]) -> bool:
    return any(episode.start < end and start < episode.end for start, end in stretches)


def _false_alarms(record: Record, analysis: Analysis) -> int:
    real = spans(record.rhythms, (*FIBRILLATION, "VT", "ASYS"), record.seconds)
    return sum(not _overlaps(episode, real) for episode in _lethal(analysis))


def score_beats(record: Record, times: Array, ventricular: Array) -> Counts:
    """Flutter has no beats, so it is left out."""
    scored = ~within(times, spans(record.rhythms, FIBRILLATION, record.seconds))
    times, ventricular = times[scored], ventricular[scored]
    ours, theirs = matches(times, record.beats)
    return Counter(
        {
            "beats matched": 2 * len(ours),
            "beats": len(times) + len(record.beats),
            "ventricular matched": 2 * int((ventricular[ours] & record.ventricular[theirs]).sum()),
            "ventricular": int(ventricular.sum() + record.ventricular.sum()),
        }
    )


def beat_trials(corpus: Corpus) -> Iterator[tuple[Record, str, Array]]:
    """Each record clean, then at two of the noise levels in turn."""
    for index, record in enumerate(corpus.mitdb):
        yield record, "clean", record.raw[0]
        for turn in (0, 3):
            yield record, "noisy", with_noise(record, corpus.noise["em"], DECIBELS[(index + turn) % 6])


def _mitdb(corpus: Corpus, models: Path) -> Iterator[tuple[str, Counts]]:
    for record, name, signal in beat_trials(corpus):
        analysis = analyse(signal, RATE, models)
        times, ventricular, _ = np.array(analysis.beats).T
        counts = score_beats(record, times, ventricular > 0)
        counts.update({"false alarms": _false_alarms(record, analysis), "seconds": round(record.seconds)})
        yield record.name, Counter({f"{name} {key}": count for key, count in counts.items()})


def _malignant(corpus: Corpus, models: Path) -> Iterator[tuple[str, Counts]]:
    for record in corpus.vfdb + corpus.cudb:
        analysis, counts = analyse(record.raw[0], RATE, models), Counts()
        for kind, names, shortest, limit in (("vf", FIBRILLATION, 15, 15), ("vt", ("VT",), 30, 40)):
            for start, end in spans(record.rhythms, names, record.seconds):
                if end - start >= shortest:
                    timely = {
                        e.kind for e in _lethal(analysis) if e.raised_at <= start + limit and e.end > start
                    }
                    counts.update({kind: 1, f"{kind} named": kind in timely, f"{kind} raised": bool(timely)})
        if len(record.raw) > 1:
            counts.update({"vfdb false alarms": _false_alarms(record, analysis)})
            counts.update({"vfdb seconds": round(record.seconds)})
        yield record.name, counts


def _alarms(corpus: Corpus, models: Path) -> Iterator[tuple[str, Counts]]:
    for record in corpus.cinc2015:
        alarm, raised = record.rhythms[0][1], _lethal(analyse(record.raw[0], RATE, models))
        yield record.name, Counter({alarm: 1, f"{alarm} raised": int(bool(raised))})


def _hand_held(corpus: Corpus, models: Path) -> Iterator[tuple[str, Counts]]:
    for record in corpus.cinc2017:
        raised = _lethal(analyse(record.raw[0], RATE, models))
        yield record.name, Counter({"hand-held": 1, "hand-held raised": int(bool(raised))})


def _arrests(corpus: Corpus, models: Path) -> Iterator[tuple[str, Counts]]:
    for record in corpus.mitdb:
        host = Host(record.raw[0], record.beats, _ARREST_AT, corpus.noise)
        for name, cases in (("arrests", ARRESTS), ("look-alikes", LOOK_ALIKES)):
            raised = sum(bool(_lethal(analyse(case(host), RATE, models))) for case in cases.values())
            yield record.name, Counter({name: len(cases), f"{name} raised": raised})


TASKS = (_mitdb, _malignant, _alarms, _hand_held, _arrests)
