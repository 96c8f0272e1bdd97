"""Fits all four networks."""

from collections.abc import Callable
from pathlib import Path

from gateway.networks import stored
from gateway.training.ecg.af import fit_af
from gateway.training.ecg.beats import fit_beats
from gateway.training.ecg.corpus import DATABASES, Corpus
from gateway.training.ecg.mixing import Mixer
from gateway.training.ecg.rhythm import fit_rhythm
from gateway.training.ecg.ventricular import fit_ventricular


def fit_all(corpus: Corpus, out: Path, effort: float, report: Callable[[str], None]) -> None:
    """Nothing is written until all are fitted, since the others depend on the beat network."""
    for database in DATABASES:
        corpus.headers(database)
    out.mkdir(parents=True, exist_ok=True)
    report("fitting beats")
    fitted = {"beats": fit_beats(corpus, Mixer(corpus), effort)}
    for name, recipe in (("ventricular", fit_ventricular), ("rhythm", fit_rhythm), ("af", fit_af)):
        report(f"fitting {name}")
        fitted[name] = recipe(corpus, Mixer(corpus), effort, fitted["beats"])
    for name, network in fitted.items():
        stored.write(out / f"{name}.json", [network])
