"""One-dimensional convolutional networks. With kernels of 1 they are MLPs.

Rows have the axes (..., time, channels). Training runs this same code with `jax.numpy` as the `library`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Layer:
    """Nothing is padded, so a kernel shortens the rows."""

    # A row for each channel of each tap, a column for each unit.
    weights: Array
    biases: Array
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    # The tap that stands for the output's own time. Later taps look ahead.
    anchor: int = 0
    residual: bool = False
    # Each unit weighs the rows by attention, and their weighted means, side by side, are the one row left.
    pools: bool = False

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    def _tap(self, index: int, rows: Array) -> Array:
        outputs = max(0, (rows.shape[-2] - self.span) // self.stride + 1)
        first = index * self.dilation
        return rows[..., first : first + outputs * self.stride : self.stride, :]

    def sums(self, rows: Array, library: ModuleType = np) -> Array:
        """What the units give before they are rectified."""
        if self.kernel > 1 or self.stride > 1:
            rows = library.concatenate([self._tap(index, rows) for index in range(self.kernel)], axis=-1)
        sums: Array = rows @ self.weights
        sums += self.biases
        return sums

    def hidden(self, rows: Array, library: ModuleType = np) -> Array:
        """What the next layer is given."""
        sums = self.sums(rows, library)
        if self.pools:
            attention = library.exp(sums - sums.max(axis=-2, keepdims=True))
            means: Array = (attention / attention.sum(axis=-2, keepdims=True)).swapaxes(-1, -2) @ rows
            return means.reshape(*means.shape[:-2], 1, -1)
        rectified: Array = library.maximum(sums, 0.0)
        if self.residual:
            rectified += self._tap(self.anchor, rows)
        return rectified


class Network:
    """Its last layer gives logits."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        *self.hidden, self.last = layers
        # In input rows: between outputs, behind one output, and from an output's own time to its last input.
        self.stride, self.field, self.lag = 1, 1, 0
        for layer in layers:
            self.field += (layer.span - 1) * self.stride
            self.lag += (layer.kernel - 1 - layer.anchor) * layer.dilation * self.stride
            self.stride *= layer.stride

    def __call__(self, rows: Array, library: ModuleType = np) -> Array:
        for layer in self.hidden:
            rows = layer.hidden(rows, library)
        return self.last.sums(rows, library)


class Ensemble:
    """The mean logits of networks of one shape. They are stacked, and run as one."""

    def __init__(self, networks: Sequence[Network]) -> None:
        self.networks = networks
        self._stacked = Network(
            [
                replace(
                    layers[0],
                    weights=np.stack([layer.weights for layer in layers]),
                    biases=np.stack([layer.biases[None] for layer in layers]),
                )
                for layers in zip(*(network.layers for network in networks), strict=True)
            ]
        )

    def __call__(self, rows: Array) -> Array:
        total: Array = np.add.reduce(self._stacked(rows[..., None, :, :]), axis=-3)
        return total / len(self.networks)


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
