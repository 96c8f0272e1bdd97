"""JAX is imported inside the slow tests, so that `make test` neither needs nor loads it."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from gateway.domain.errors import VitalgateError
from gateway.networks import stored
from gateway.networks.network import Ensemble, Network
from gateway.training.networks import Batch, Shape, build, for_plain_rows

EVERY_KIND = [
    Shape(5, 4, stride=2),
    Shape(5, 3, dilation=2),
    Shape(5, 3, looks_ahead=False),
    Shape(2, pools=True),
    Shape(3),
]
ROWS = np.random.default_rng(9).normal(size=(6, 41, 2)).astype(np.float32)


def any_network(seed=0):
    random = np.random.default_rng(seed)
    layers = build(2, EVERY_KIND, random).layers
    return Network([replace(layer, biases=random.normal(0, 0.3, layer.biases.shape)) for layer in layers])


def test_an_ensemble_gives_the_mean_of_its_networks():
    networks = [any_network(seed) for seed in range(3)]
    np.testing.assert_allclose(Ensemble(networks)(ROWS), np.mean([each(ROWS) for each in networks], axis=0))


def test_scaling_folds_into_the_first_layer():
    centre, spread = np.array([9, -2.0]), np.array([50, 0.1])
    plain = for_plain_rows(any_network(), centre, spread)
    np.testing.assert_allclose(plain(ROWS * spread + centre), any_network()(ROWS), atol=1e-5)


def test_a_file_gives_back_its_networks_and_other_keys(tmp_path):
    stored.write(tmp_path / "model.json", [any_network()], threshold=0.5)
    (network,), others = stored.read(tmp_path / "model.json", np.float32)
    assert others == {"threshold": 0.5}
    np.testing.assert_allclose(network(ROWS), any_network()(ROWS), atol=1e-4)


def test_a_file_of_another_format_is_refused(tmp_path):
    (tmp_path / "beats.json").write_text('{"version": 1, "layers": []}')
    with pytest.raises(VitalgateError, match="fit it again"):
        stored.read(tmp_path / "beats.json", np.float32)


@pytest.mark.slow
def test_the_runtime_agrees_with_the_librarys_own_layers():
    import jax

    network = any_network()
    theirs = ROWS
    for layer, skipped in zip(network.layers[:3], (None, slice(2, -2), slice(2, None)), strict=True):
        kernel = layer.weights.reshape(layer.kernel, -1, 5)
        axes = ("NWC", "WIO", "NWC")
        sums = jax.lax.conv_general_dilated(
            theirs, kernel, [layer.stride], "VALID", None, [layer.dilation], axes
        )
        theirs = jax.nn.relu(sums + layer.biases) + (theirs[:, skipped] if skipped else 0)
    attention = jax.nn.softmax(theirs @ network.layers[3].weights, axis=1)
    pooled = jax.numpy.einsum("nth,ntc->nhc", attention, theirs).reshape(len(ROWS), 1, -1)
    theirs = pooled @ network.last.weights + network.last.biases
    np.testing.assert_allclose(network(ROWS), theirs, atol=1e-5)
    np.testing.assert_allclose(network(jax.numpy.array(ROWS), jax.numpy), theirs, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(("optimiser", "settings"), [("AdamW", (0.02, 0.01)), ("Muon", (0.01, 0.02, 0.01))])
def test_a_fit_learns_what_no_line_can_and_ignores_what_has_no_weight(optimiser, settings):
    from gateway.training import descent

    random = np.random.default_rng(0)
    rows = random.normal(size=(600, 2))
    right, counts = rows[:, :1] * rows[:, 1:] > 0, random.random((600, 1)) < 0.4
    batch = Batch(rows, right == counts, counts)
    untaught = build(2, [Shape(12), Shape(6), Shape(1)], random)
    network = descent.fit(untaught, lambda: batch, 300, getattr(descent, optimiser)(*settings))
    assert type(network(rows)) is np.ndarray
    assert ((network(rows) > 0) == right).mean() > 0.93


@pytest.mark.slow
def test_a_gateway_never_imports_the_library():
    modules = "gateway.cli.run, gateway.daemon.hub, gateway.signals.ecg.live, gateway.recordings.lung_worker"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; sys.exit('jax' in sys.modules)"], check=True
    )
