import csv
import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gateway.cli import main
from gateway.signals.lung.model import ADVENTITIOUS, LungModel
from gateway.training.lung.batches import batches, example
from gateway.training.lung.figures import challenge_score, evaluate
from gateway.training.lung.sprsound import Clip, read_clips
from tests.lung.sounds import breathing, save, wheezing

pytestmark = pytest.mark.slow

SPRSOUND = Path(__file__).parents[3] / "shared" / "data" / "waveforms" / "sprsound"


def train(*arguments):
    return CliRunner().invoke(main, ["train", "lung", *map(str, arguments)], catch_exceptions=False)


def test_a_crops_length_says_nothing_of_its_label():
    clips = [Clip("a", "wheeze", wheezing(0.4), False)] * 20 + [Clip("a", "wheeze", wheezing(2), False)]
    clips += [Clip("b", "normal", breathing(2), False)] * 20
    drawn = list(islice(batches([example(clip) for clip in clips], np.random.default_rng(0)), 200))
    for is_long in (False, True):
        labels = [targets[:, ADVENTITIOUS] for batch, targets in drawn if (batch.shape[1] > 20) == is_long]
        assert np.mean(labels) == pytest.approx(0.5, abs=0.04)


def test_the_score_is_the_challenges():
    assert challenge_score(1.0, 0.5) == pytest.approx((0.75 + 2 / 3) / 2)


def write_labels(folder, rows):
    with (folder / "labels.csv").open("w", newline="") as labels:
        csv.writer(labels).writerows(
            [("file", "patient", "record_label", "start_ms", "end_ms", "event_label"), *rows]
        )


def test_training_learns_and_reports_on_people_it_left_out(tmp_path):
    (adults := tmp_path / "adults").mkdir()
    kinds = [(breathing, "Normal")] * 4 + [(wheezing, "CAS")] * 4
    names = [save(adults / f"{n}.flac", make(6, seed=20 + n)).name for n, (make, _) in enumerate(kinds)]
    write_labels(adults, [(name, name, label) for name, (_, label) in zip(names, kinds, strict=True)])
    rows = []
    for child in range(12):
        for make, whole, breath in ((breathing, "Normal", "Normal"), (wheezing, "CAS", "Wheeze")):
            name = save(tmp_path / f"{child}-{whole}.flac", make(6, seed=child)).name
            rows += [(name, child, whole, start, start + 1200, breath) for start in (150, 1650)]
    write_labels(tmp_path, rows)
    result = train(tmp_path, "--adults", adults, "--out", tmp_path / "model.json", "--steps", 40, "--json")
    breaths, *_, grown = map(json.loads, result.stdout.splitlines())
    assert 0 < breaths["people"] < 12
    assert f"for {20 - breaths['people']} people" in result.stderr
    assert (grown["task"], grown["people"]) == ("adults' recordings", 8)
    assert min(breaths["score"], grown["score"]) > 0.7
    model = LungModel.read(tmp_path / "model.json")
    assert model.classify(wheezing(1.5, seed=99)) == "wheeze"


@pytest.mark.parametrize(
    ("labels", "cause"), [(None, "cannot read"), ("a,b\n1,2\n", "lacks a column"), ("", "too few")]
)
def test_other_data_is_refused(tmp_path, labels, cause):
    if labels is not None:
        (tmp_path / "labels.csv").write_text(labels)
    result = train(tmp_path, "--out", tmp_path / "model.json")
    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.skipif(not SPRSOUND.is_dir(), reason="needs SPRSound")
def test_the_shipped_weights_still_fit_the_features():
    """It was trained on these children, so this catches drift in the code and measures nothing."""
    breaths, _, hissing, recordings = evaluate(LungModel.shipped(), read_clips(SPRSOUND)[::20])
    assert breaths.score > 0.88
    assert hissing.score > 0.85
    assert recordings.score > 0.75
