"""Fits all four networks."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gateway.networks import stored
from gateway.networks.network import Network
from gateway.training.ecg.af import fit_af
from gateway.training.ecg.beats import fit_beats
from gateway.training.ecg.corpus import DATABASES, Corpus
from gateway.training.ecg.mixing import Mixer
from gateway.training.ecg.rhythm import fit_rhythm
from gateway.training.ecg.ventricular import fit_ventricular


def fit_all(corpus: Corpus, out: Path, effort: float, report: Callable[[str], None]) -> None:
    """Nothing is written until all are fitted, since the ventricular network depends on the beat network."""
    for database in DATABASES:
        corpus.headers(database)
    out.mkdir(parents=True, exist_ok=True)
    fitted: dict[str, Network] = {}
    recipes: dict[str, Callable[[Corpus, Mixer, float], Network]] = {
        "beats": fit_beats,
        "ventricular": lambda corpus, mixer, effort: fit_ventricular(corpus, mixer, effort, fitted["beats"]),
        "rhythm": fit_rhythm,
        "af": fit_af,
    }
    for name, recipe in recipes.items():
        report(f"fitting {name}")
        fitted[name] = recipe(corpus, Mixer(corpus, np.random.default_rng(0)), effort)
    for name, network in fitted.items():
        stored.write(out / f"{name}.json", [network])
