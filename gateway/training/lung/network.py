"""Fits one network: three convolutions over the frames, and attention pooling.

Nothing is padded, and time ends in weighted means, so the network is not told how long a sound is.
"""

from collections.abc import Iterator

import numpy as np

from gateway.networks.network import Network
from gateway.signals.lung.features import Floats
from gateway.training.descent import AdamW, fit
from gateway.training.networks import Batch, Shape, build, for_plain_rows

SHAPES = [Shape(48, 3), Shape(48, 3), Shape(48, 3, dilation=2), Shape(2, pools=True), Shape(4)]
_LABEL_DOUBT = 0.02
_FEATURE_NOISE = 0.3
_FEATURE_DROPOUT = 0.1


def fit_network(batches: Iterator[tuple[Floats, Floats]], steps: int, rng: np.random.Generator) -> Network:
    """A target of NaN teaches nothing."""
    sample = np.concatenate([np.concatenate(next(batches)[0]) for _ in range(20)])
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    # Drawing fresh noise for each batch would take longer than the step.
    noise = _FEATURE_NOISE * rng.standard_normal(1 << 20, dtype=np.float32)

    def draw() -> Batch:
        frames, targets = next(batches)
        start = rng.integers(len(noise) - frames.size)
        noisy = (frames - centre) / spread + noise[start : start + frames.size].reshape(frames.shape)
        kept = rng.random((len(frames), 1, len(centre))) > _FEATURE_DROPOUT
        doubted = np.clip(np.nan_to_num(targets), _LABEL_DOUBT, 1 - _LABEL_DOUBT)
        return Batch(
            noisy * (kept / np.float32(1 - _FEATURE_DROPOUT)), doubted[:, None], ~np.isnan(targets)[:, None]
        )

    network = fit(build(len(centre), SHAPES, rng), draw, steps, AdamW(rate=0.003, decay=0.3))
    return for_plain_rows(network, centre, spread)
