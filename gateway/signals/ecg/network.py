"""Loads the ECG's networks, and runs one on a signal that comes piece by piece."""

from functools import cache
from pathlib import Path

import numpy as np

from gateway.networks import stored
from gateway.networks.network import Array, Network

SHIPPED = Path(__file__).with_name("weights")


class Stream:
    """Output `n` is about sample `(n + 1) * stride - 1 - lag`."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._unused = [np.empty((0, len(layer.weights) // layer.kernel)) for layer in network.layers]
        self.feed(np.zeros(network.field - network.stride))

    def feed(self, signal: Array) -> Array:
        rows = signal[:, None]
        for index, layer in enumerate(self._network.layers):
            given = np.concatenate([self._unused[index], rows])
            rows = layer.sums(given) if layer is self._network.last else layer.hidden(given)
            self._unused[index] = given[len(rows) * layer.stride :].copy()
        return rows


@cache
def load(folder: Path, name: str) -> Network:
    """In double precision, so that rounding never makes a result depend on the size of the pieces."""
    (network,), _ = stored.read(folder / f"{name}.json", np.float64)
    return network
