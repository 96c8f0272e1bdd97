"""Networks before and after their fit, and what they are fitted to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gateway.networks.network import Array, Layer, Network


class Shape(NamedTuple):
    channels: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    looks_ahead: bool = True
    pools: bool = False


class Batch(NamedTuple):
    """`targets` and `weights` have the shape of the network's output."""

    rows: Array
    targets: Array
    weights: Array


def build(inputs: int, shapes: Sequence[Shape], random: Generator) -> Network:
    """With random weights. A hidden layer is residual where it can be."""
    layers = []
    for index, (channels, kernel, stride, dilation, looks_ahead, pools) in enumerate(shapes):
        rectified = not pools and index < len(shapes) - 1
        residual = rectified and channels == inputs and stride == 1
        spread = (1.4 if rectified and not residual else 0.3) / np.sqrt(inputs * kernel)
        weights = random.normal(0, spread, (inputs * kernel, channels)).astype(np.float32)
        anchor = kernel // 2 if looks_ahead else kernel - 1
        biases = np.zeros(channels, np.float32)
        layers.append(Layer(weights, biases, kernel, stride, dilation, anchor, residual, pools))
        inputs = channels * inputs if pools else channels
    return Network(layers)


def for_plain_rows(network: Network, centre: Array, spread: Array) -> Network:
    """One that learned on `(rows - centre) / spread`, with that scaling folded into its first layer."""
    first, *rest = network.layers
    weights = first.weights / np.tile(spread, first.kernel)[:, None]
    biases = first.biases - np.tile(centre, first.kernel) @ weights
    return Network([replace(first, weights=weights, biases=biases), *rest])
