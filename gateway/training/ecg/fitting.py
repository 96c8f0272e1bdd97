"""How the ECG's networks are fitted."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from gateway.networks.network import Network
from gateway.training import descent
from gateway.training.networks import Batch, Shape, build, for_plain_rows


def fit(network: Network, draw: Callable[[], Batch], steps: int, decay: float = 0.02) -> Network:
    return descent.fit(network, draw, steps, descent.Muon(rate=0.004, inner_rate=0.02, decay=decay))


def fit_table(table: Batch, shapes: list[Shape], steps: int, random: Generator) -> Network:
    """An MLP."""
    centre, spread = table.rows.mean(axis=0), table.rows.std(axis=0) + 1e-6
    scaled = ((table.rows - centre) / spread).astype(np.float32)

    def draw() -> Batch:
        chosen = random.integers(len(scaled), size=512)
        # Blurred features keep the network from learning individual people.
        blur = 0.15 * random.standard_normal((len(chosen), len(centre)), np.float32)
        return Batch(scaled[chosen] + blur, table.targets[chosen], table.weights[chosen])

    return for_plain_rows(fit(build(len(centre), shapes, random), draw, steps, decay=0.1), centre, spread)
