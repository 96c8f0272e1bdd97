"""Scores the features with the networks, and says which vitals are behind a score."""

from collections.abc import Mapping
from math import tanh
from struct import Struct

import numpy as np

from gateway.networks.network import Ensemble
from gateway.risk.foresight.features import FEATURE_COUNT, NORMS, Features, Track, features

# In log odds: a vital is named when it raises the odds by a quarter or more.
_LEAST_EFFECT = 0.22
_MOST_DRIVERS = 3
# Much the quickest way from a list to an array.
_pack = Struct(f"{FEATURE_COUNT}f").pack


class Scorer:
    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble

    def _log_odds(self, row: Features) -> float:
        return float(self.ensemble(np.frombuffer(_pack(*row), np.float32)[None]).item())

    def score(self, row: Features) -> float:
        # The logistic function, in the form that cannot overflow.
        return 0.5 + 0.5 * tanh(self._log_odds(row) / 2)

    def drivers(self, tracks: Mapping[str, Track], now: float) -> list[str]:
        """The vitals that, had they held a healthy value, would leave a clearly lower score; most first."""
        if (row := features(tracks, now)) is None:
            return []
        actual, effects = self._log_odds(row), {}
        for vital, track in tracks.items():
            healthy = track.held_at(NORMS[vital].scaled(NORMS[vital].healthy))
            effects[vital] = actual - self._log_odds(features({**tracks, vital: healthy}, now) or row)
        ranked = sorted(effects, key=effects.__getitem__, reverse=True)
        return [vital for vital in ranked[:_MOST_DRIVERS] if effects[vital] >= _LEAST_EFFECT]
