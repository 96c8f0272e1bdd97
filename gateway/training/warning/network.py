"""Fits one small rectified network."""

import numpy as np

from gateway.networks.network import Network
from gateway.risk.foresight.model import WIDTHS
from gateway.training import descent
from gateway.training.networks import Batch, Shape, build, for_plain_rows
from gateway.training.warning.examples import Floats

_BATCH = 512
# The ill are rare, so they fill this much of each batch; calibration undoes it afterwards.
_ILL_IN_A_BATCH = 256
# A few thousand ill patients are soon learned by heart, unless their features are blurred.
_NOISE = 0.6


def fit(rows: Floats, targets: Floats, steps: int, random: np.random.Generator) -> Network:
    ill, well = np.flatnonzero(targets > 0), np.flatnonzero(targets == 0)
    centre = rows.mean(axis=0, dtype=float).astype(np.float32)
    blur = random.standard_normal((40 * _BATCH, WIDTHS[0]), np.float32) * _NOISE - centre

    def draw() -> Batch:
        batch = np.append(random.choice(ill, _ILL_IN_A_BATCH), random.choice(well, _BATCH - _ILL_IN_A_BATCH))
        start = random.integers(len(blur) - _BATCH)
        return Batch(rows[batch] + blur[start : start + _BATCH], targets[batch, None], np.ones((_BATCH, 1)))

    untaught = build(WIDTHS[0], [Shape(width) for width in WIDTHS[1:]], random)
    network = descent.fit(untaught, draw, steps, descent.AdamW(rate=0.0025, decay=0.8))
    return for_plain_rows(network, centre, np.ones_like(centre))
