"""Fits any network to the logistic loss. JAX takes the gradients, and optax the steps.

Only this module imports them. Each new shape of batch is compiled anew, so a recipe keeps to a few.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax

from gateway.networks.network import Layer, Network
from gateway.training.networks import Batch

_WARM_UP_STEPS = 50
# The rate holds until it meets a line that falls from this many times the rate to zero at the last step.
_FALLS_FROM = 1.4
_MOMENTUM, _SQUARES_MOMENTUM = 0.92, 0.99

_LEARNED = ["weights", "biases"]
jax.tree_util.register_dataclass(
    Layer, _LEARNED, [field.name for field in fields(Layer) if field.name not in _LEARNED]
)


def _schedule(rate: float, steps: int) -> optax.Schedule:
    def at(step: jax.Array) -> jax.Array:
        return rate * jnp.minimum((step + 1) / _WARM_UP_STEPS, _FALLS_FROM * (1 - step / steps)).clip(max=1)

    return at


@dataclass(frozen=True)
class AdamW:
    rate: float
    decay: float

    def rule(self, layers: list[Layer], steps: int) -> optax.GradientTransformation:
        not_biases = jax.tree.map(lambda values: values.ndim > 1, layers)
        return optax.adamw(
            _schedule(self.rate, steps),
            _MOMENTUM,
            _SQUARES_MOMENTUM,
            weight_decay=self.decay,
            mask=not_biases,
        )


@dataclass(frozen=True)
class Muon:
    """Adam, but the inner layers' weights take orthogonalised steps, which need far fewer batches."""

    rate: float
    inner_rate: float
    decay: float

    def rule(self, layers: list[Layer], steps: int) -> optax.GradientTransformation:
        inner = {id(layer.weights) for layer in layers[1:-1]}
        orthogonal = optax.contrib.muon(
            _schedule(self.inner_rate, steps), beta=_MOMENTUM, weight_decay=self.decay, nesterov=False
        )
        return optax.partition(
            {True: orthogonal, False: optax.adam(_schedule(self.rate, steps), _MOMENTUM, _SQUARES_MOMENTUM)},
            jax.tree.map(lambda values: id(values) in inner, layers),
        )


def _loss(layers: list[Layer], batch: Batch) -> jax.Array:
    logits = Network(layers)(batch.rows, jnp)
    return jnp.sum(batch.weights * optax.sigmoid_binary_cross_entropy(logits, batch.targets)) / len(logits)


@partial(jax.jit, static_argnames=("steps", "optimiser"))
def _step(
    layers: list[Layer], state: optax.OptState, batch: Batch, steps: int, optimiser: AdamW | Muon
) -> tuple[list[Layer], optax.OptState]:
    changes, state = optimiser.rule(layers, steps).update(jax.grad(_loss)(layers, batch), state, layers)
    return optax.apply_updates(layers, changes), state


def fit(network: Network, draw: Callable[[], Batch], steps: int, optimiser: AdamW | Muon) -> Network:
    layers = jax.device_put(list(network.layers))
    state = optimiser.rule(layers, steps).init(layers)
    for _ in range(steps):
        batch = Batch(*(np.asarray(part, np.float32) for part in draw()))
        layers, state = _step(layers, state, batch, steps, optimiser)
    return Network(jax.tree.map(np.array, layers))
