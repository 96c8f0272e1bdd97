from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gateway.cli import main
from gateway.networks import stored
from gateway.recordings.ecg import read_ecg, read_intervals
from gateway.signals.ecg.analysis import analyse
from gateway.signals.ecg.irregularity import af_episodes
from gateway.signals.ecg.network import Stream, load
from gateway.training.ecg.corpus import spans
from gateway.training.ecg.scoring import matches
from gateway.training.networks import Batch, Shape, build
from tests.ecg.signals import played

DATA = Path(__file__).parents[3] / "shared/data/waveforms"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the public recordings")
SHAPES = [Shape(3, 4, stride=2), Shape(3, 3, dilation=2), Shape(3, 3, looks_ahead=False), Shape(2)]


def test_a_stream_gives_what_the_whole_signal_gives():
    random = np.random.default_rng(0)
    network, signal = build(1, SHAPES, random), random.normal(size=(100, 1))
    stream = Stream(network)
    pieces = np.concatenate([stream.feed(piece) for piece in np.split(signal, [0, 1, 8, 50])])
    whole = network(np.pad(signal, [(network.field - network.stride, 0), (0, 0)]))
    np.testing.assert_allclose(pieces, whole, atol=1e-5)


@pytest.mark.slow
def test_a_fitted_and_saved_network_has_learned(tmp_path):
    from gateway.training.ecg.fitting import fit_table

    random = np.random.default_rng(0)
    rows = random.normal(size=(2000, 2))
    targets = (rows[:, :1] * rows[:, 1:] > 0).astype(float)
    table = Batch(rows * [50, 1] + 9, targets, np.ones_like(targets))
    stored.write(tmp_path / "xor.json", [fit_table(table, [Shape(8), Shape(6), Shape(1)], 400, random)])
    assert ((load(tmp_path, "xor")(table.rows) > 0) == targets).mean() > 0.93


def test_a_beat_is_matched_once_and_within_150_ms():
    ours, theirs = matches(np.array([0.95, 1.1, 2.2, 3.0]), np.array([1.0, 2.0, 3.1]))
    assert (ours.tolist(), theirs.tolist()) == ([0, 3], [0, 2])


def test_neighbouring_rhythms_join():
    assert spans([(0, "N"), (1, "VF"), (2, "VFL"), (3, "N"), (4, "VF")], ("VF", "VFL"), 9) == [(1, 3), (4, 9)]


@pytest.mark.slow
def test_training_names_what_is_missing(tmp_path):
    result = CliRunner().invoke(main, ["train", "ecg", str(tmp_path)])
    assert "mitdb holds no WFDB records" in result.stderr


@needs_data
def test_a_real_strap_with_frequent_ectopy_raises_nothing():
    path = DATA / "polar_h10/polar_h10.csv"
    analysis, intervals = analyse(*read_ecg(path, 130)), read_intervals(path)
    assert analysis.episodes == af_episodes(intervals) == []
    assert len(analysis.beats) == pytest.approx(len(intervals), abs=5)


@needs_data
@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_short_training_finds_beats(tmp_path):
    words = ["train", "ecg", str(DATA), "--out", str(tmp_path), "--half", "0", "--effort", "0.04"]
    assert CliRunner().invoke(main, words, catch_exceptions=False).exit_code == 0
    assert len(analyse(played("sinus", 60), 130, tmp_path).beats) == pytest.approx(72, abs=2)
