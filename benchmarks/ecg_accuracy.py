"""Scores the ECG models on people they were not fitted on.

    python -m benchmarks.ecg_accuracy DATA MODELS

Each half of the people is scored by models fitted on the other half. Those are kept in MODELS/0 and MODELS/1,
and fitted first if they are not there. `--peers` scores sleepecg and neurokit2 on the same beats instead.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from gateway.signals.ecg.analysis import analyse
from gateway.signals.ecg.conditioning import RATE
from gateway.training.ecg.corpus import Corpus
from gateway.training.ecg.models import fit_all
from gateway.training.ecg.scoring import LETHAL, TASKS, beat_trials, score_beats

MOTION_RATE = 500
# Few recordings of exercise are at hand, so each is played at several gains and paces.
PLAYED_AT = ((1, 1), (-0.5, 1), (0.3, 0.8), (-1, 0.85), (0.6, 1.2), (-0.25, 1.3))
SHARES = {
    "beats, F1": ("clean beats matched", "clean beats"),
    "beats with noise, F1": ("noisy beats matched", "noisy beats"),
    "ventricular beats, F1": ("clean ventricular matched", "clean ventricular"),
    "VF raised within 15 s, as VF": ("vf named", "vf"),
    "VF raised within 15 s, as any lethal rhythm": ("vf raised", "vf"),
    "VT raised within 40 s, as VT": ("vt named", "vt"),
    "VT raised within 40 s, as any lethal rhythm": ("vt raised", "vt"),
    "made-up arrests raised": ("arrests raised", "arrests"),
    "made-up lead faults raised": ("look-alikes raised", "look-alikes"),
    "hand-held clips raised": ("hand-held raised", "hand-held"),
}
RATES = {
    "false Emergent, mitdb": ("clean false alarms", "clean seconds"),
    "false Emergent, mitdb with noise": ("noisy false alarms", "noisy seconds"),
    "false Emergent, vfdb": ("vfdb false alarms", "vfdb seconds"),
    "false Emergent, wearables in exercise": ("motion false alarms", "motion seconds"),
}


def report(counts):
    alarms = sorted(key for key in counts if key.startswith(("true", "false")) and not key.endswith("raised"))
    shares = SHARES | {f"cinc2015, Emergent in {alarm}": (f"{alarm} raised", alarm) for alarm in alarms}
    for title, (part, whole) in shares.items():
        if counts[whole]:
            print(f"{title}: {counts[part] / counts[whole]:.2%} ({counts[part]} of {counts[whole]})")
    for title, (events, seconds) in RATES.items():
        if counts[seconds]:
            print(f"{title}: {counts[events]} in {counts[seconds] / 3600:.1f} h")


def score_motion(path, models):
    counts = Counter()
    for name, signal in np.load(path).items():
        for gain, pace in () if name.endswith("rest") else PLAYED_AT:
            analysis = analyse(gain * signal, MOTION_RATE * pace, models)
            counts["motion false alarms"] += sum(episode.kind in LETHAL for episode in analysis.episodes)
            counts["motion seconds"] += len(signal) / MOTION_RATE / pace
    return counts


def score_ours(data, models, motion):
    counts = Counter()
    for half in (0, 1):
        folder, others = models / str(half), Corpus(data, 1 - half, 2)
        if not folder.is_dir():
            fit_all(Corpus(data, half, 2), folder, 1.0, print)
        for task in TASKS:
            for _, found in task(others, folder):
                counts.update(found)
        if motion:
            counts.update(score_motion(motion, folder))
    report(counts)


def score_peers(data):
    import neurokit2
    import sleepecg

    def by_neurokit2(signal, rate):
        return neurokit2.ecg_findpeaks(neurokit2.ecg_clean(signal, rate), rate)["ECG_R_Peaks"]

    for peer, detect in (("sleepecg", sleepecg.detect_heartbeats), ("neurokit2", by_neurokit2)):
        counts = Counter()
        for half in (0, 1):
            for record, name, signal in beat_trials(Corpus(data, half, 2)):
                times = np.asarray(detect(signal.astype(float), RATE)) / RATE
                found = score_beats(record, times, np.zeros(len(times), bool))
                counts.update({f"{name} {key}": found[key] for key in ("beats", "beats matched")})
        print(peer)
        report(counts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("models", type=Path, nargs="?")
    choice.add_argument("--peers", action="store_true")
    parser.add_argument("--motion", type=Path, help="an .npz of healthy people in exercise, at 500 Hz")
    options = parser.parse_args()
    score_peers(options.data) if options.peers else score_ours(options.data, options.models, options.motion)
