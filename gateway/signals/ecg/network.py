"""Loads the ECG's networks, and runs one on a signal that comes piece by piece."""

from functools import cache
from pathlib import Path

import numpy as np

from gateway.networks import stored
from gateway.networks.network import Array, Network

SHIPPED = Path(__file__).with_name("weights")
# Twice as fast as double precision. The size of the pieces can change an output's sixth digit.
_PRECISION = np.float32


class Stream:
    """Output `n` is about row `(n + 1) * stride - 1 - lag`."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._unused = [
            np.empty((0, len(layer.weights) // layer.kernel), _PRECISION) for layer in network.layers
        ]
        self.feed(np.zeros((network.field - network.stride, self._unused[0].shape[1])))

    def feed(self, rows: Array) -> Array:
        for index, layer in enumerate(self._network.layers):
            given = np.concatenate([self._unused[index], rows], dtype=_PRECISION)
            rows = layer.sums(given) if layer is self._network.last else layer.hidden(given)
            self._unused[index] = given[len(rows) * layer.stride :].copy()
        return rows


@cache
def load(folder: Path, name: str) -> Network:
    (network,), _ = stored.read(folder / f"{name}.json", _PRECISION)
    return network
