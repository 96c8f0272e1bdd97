"""Half a second of signal, as the decisions see it."""

from math import isnan
from typing import NamedTuple

import numpy as np

from gateway.networks.network import Array
from gateway.signals.ecg.conditioning import RATE, bulk, steepness

STEP = 64


class Step(NamedTuple):
    end: float
    # In microvolts: the mean, the mean change a sample, and peak to peak: with and without spikes.
    level: float
    roughness: float
    raw_range: float
    bulk: float
    # The sharpest corner, as the largest second difference.
    corner: float
    # After filtering.
    steepness: float
    # The rhythm network's probabilities, for the few seconds around `middle`.
    middle: float
    ventricular: float
    fibrillation: float
    noise: float
    filtered: Array

    @property
    def has_gap(self) -> bool:
        return isnan(self.level)

    @property
    def flat(self) -> bool:
        return self.raw_range < 0.5


def measure(first: int, raw: Array, filtered: Array, beliefs: Array, lag: float) -> list[Step]:
    """The steps from sample `first`. The `beliefs` are about `lag` seconds before each step's end."""
    rows, filtered = raw.reshape(-1, STEP), filtered.reshape(-1, STEP)
    ends = (first + STEP * np.arange(1, len(rows) + 1)) / RATE
    raw_ranges = np.fmax(0, np.fmax.reduce(rows, axis=1) - np.fmin.reduce(rows, axis=1))
    roughness = np.abs(np.diff(rows)).mean(axis=1)
    corners = np.abs(np.diff(rows, 2)).max(axis=1)
    sizes = [rows.mean(axis=1), roughness, raw_ranges, bulk(rows), corners]
    columns = np.column_stack([ends, *sizes, steepness(filtered), ends - lag, beliefs]).T.tolist()
    return list(map(Step._make, zip(*columns, filtered, strict=True)))
