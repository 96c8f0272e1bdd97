"""Chooses and scores the limits of atrial fibrillation, by nested cross-validation.

    python -m benchmarks.ecg_af DATA MODELS

Each half of the people is scored by a network fitted on the other half, with limits chosen inside that other
half: each of its quarters is scored by a network fitted on the other. MODELS keeps the six networks.
"""

import argparse
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

from gateway.networks import stored
from gateway.recordings.ecg_wfdb import read_annotations
from gateway.signals.ecg.irregularity import CHOSEN, AfDetector, Limits, af_beliefs
from gateway.signals.ecg.network import SHIPPED, load
from gateway.training.ecg.af import fit_af
from gateway.training.ecg.corpus import Corpus, spans, within
from gateway.training.ecg.mixing import Mixer

CANDIDATES = [Limits(*each) for each in product((0.8, 0.9, 0.95), (32, 48, 72), (0.25, 0.4))]
# For each day that is free of AF.
MOST_FALSE_EPISODES = 0.5
SHORT_SECONDS = (30, 120)


def fitted(corpus, models):
    folder = models / f"{corpus.part}_{corpus.parts}"
    if not (folder / "af.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        stored.write(folder / "af.json", [fit_af(corpus, Mixer(corpus), 1.0, load(SHIPPED, "beats"))])
    return folder


def count(episodes, real, seconds):
    """`real` has the start and end of each labelled episode."""
    found = np.reshape([(episode.start, episode.end) for episode in episodes], (-1, 2))
    fibrillating, called = (within(np.arange(seconds), each) for each in (real, found))
    overlap = (found[:, :1] < real[:, 1]) & (found[:, 1:] > real[:, 0])
    short = np.digitize(real[:, 1] - real[:, 0], SHORT_SECONDS) == 1
    return {
        "af": fibrillating.sum(),
        "found": (fibrillating & called).sum(),
        "other": (~fibrillating).sum(),
        "cleared": (~fibrillating & ~called).sum(),
        "episodes": len(found),
        "false": (~overlap.any(axis=1)).sum(),
        "short": short.sum(),
        "short found": overlap.any(axis=0)[short].sum(),
    }


def score(corpus, folder, totals):
    """Adds to the counts of each candidate in `totals`."""
    for database in ("ltafdb", "nsrdb"):
        for header in corpus.headers(database):
            beats, _, rhythms = read_annotations(header)
            real = np.reshape(spans(rhythms, ("AFIB",), beats[-1]), (-1, 2)) - beats[0]
            beliefs = list(af_beliefs((1000 * np.diff(beats)).tolist(), folder))
            for limits, total in totals.items():
                counts = count(AfDetector(folder, limits).episodes(beliefs), real, beats[-1] - beats[0])
                total.update({(database, key): value for key, value in counts.items()})


def best(totals):
    """Few false episodes come first, and then the sum of sensitivity and specificity."""

    def merit(limits):
        counts = totals[limits]
        false, other = (counts["ltafdb", key] + counts["nsrdb", key] for key in ("false", "other"))
        excess = max(0, false / other * 86400 - MOST_FALSE_EPISODES)
        return -excess, sum(
            counts["ltafdb", a] / counts["ltafdb", b] for a, b in (("found", "af"), ("cleared", "other"))
        )

    return max(totals, key=merit)


def main(data, models):
    outer, shipped = Counter(), Counter()
    for half in (0, 1):
        inner = {limits: Counter() for limits in CANDIDATES}
        for taught, scored in ((half, half + 2), (half + 2, half)):
            score(Corpus(data, scored, 4), fitted(Corpus(data, taught, 4), models), inner)
        others = {limits: Counter() for limits in (best(inner), CHOSEN)}
        score(Corpus(data, 1 - half, 2), fitted(Corpus(data, half, 2), models), others)
        print(f"chosen inside half {half}: {best(inner)}")
        outer.update(others[best(inner)])
        shipped.update(others[CHOSEN])
    print("with the limits chosen inside:")
    report(outer)
    print(f"with the shipped {CHOSEN}:")
    report(shipped)


def report(outer):
    for title, part, whole in (
        ("sensitivity", "found", "af"),
        ("specificity", "cleared", "other"),
        ("episodes that hold no AF", "false", "episodes"),
        ("short episodes found", "short found", "short"),
    ):
        found, among = outer["ltafdb", part], outer["ltafdb", whole]
        print(f"{title}: {found / among:.2%} ({found} of {among})")
    print(
        f"episodes in healthy people: {outer['nsrdb', 'episodes']} in {outer['nsrdb', 'other'] / 3600:.0f} h"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    main(**vars(parser.parse_args()))
