import base64
import io
from dataclasses import asdict

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pydantic_core import to_json

from gateway.recordings.lung_record import lung_record
from gateway.signals.lung.features import RATE
from gateway.signals.lung.model import LungModel, breath_scores, heard
from gateway.training.lung.figures import FINDINGS
from tests.lung.sounds import breathing, through_another_stethoscope, wheezing

MODEL = LungModel.shipped()
TIME = np.arange(9 * RATE) / RATE
HISS = np.random.default_rng(0).uniform(-1, 1, 70 * RATE).astype(np.float32)


@pytest.mark.parametrize("seconds", [1.5, 9, 40])
@pytest.mark.parametrize(("make", "finding"), [(breathing, "normal"), (wheezing, "wheeze")])
def test_a_breath_or_a_recording_is_classed(make, finding, seconds):
    assert MODEL.classify(make(seconds)) == finding


@pytest.mark.parametrize(("make", "finding"), [(breathing, "normal"), (wheezing, "wheeze")])
def test_another_stethoscope_gives_the_same_finding(make, finding):
    assert MODEL.classify(through_another_stethoscope(make())) == finding


def test_loudness_and_offset_do_not_move_the_scores():
    sound = wheezing(1.5)
    changed = breath_scores(MODEL.ensemble, heard(10 * sound + 0.1))
    assert changed == pytest.approx(breath_scores(MODEL.ensemble, heard(sound)), abs=0.01)


def test_more_of_the_same_sound_scores_the_same():
    frames = np.tile(heard(wheezing(1.5))[40:41], (200, 1))
    assert breath_scores(MODEL.ensemble, frames[:12]) == pytest.approx(
        breath_scores(MODEL.ensemble, frames), abs=1e-3
    )


def test_a_long_pause_does_not_hide_a_wheeze():
    assert MODEL.classify(np.pad(wheezing(), 30 * RATE)) == "wheeze"


@pytest.mark.parametrize(
    "sound",
    [
        pytest.param(np.zeros(9 * RATE), id="silence"),
        pytest.param(np.full(9 * RATE, 0.3), id="offset"),
        pytest.param(breathing()[:200], id="too short"),
        pytest.param(HISS[:RATE], id="hiss"),
        pytest.param(np.cumsum(HISS[: 9 * RATE]) / 1000, id="rumbling hiss"),
        pytest.param(soxr.resample(HISS[: 2 * RATE], 1000, RATE), id="steady noise in a breath's band"),
        pytest.param(0.1 * np.sin(2 * np.pi * 440 * TIME), id="tone"),
        pytest.param(0.1 * np.sin(2 * np.pi * 50 * TIME), id="mains"),
        pytest.param(np.clip(300 * breathing(), -1, 1), id="clipped"),
        pytest.param(np.clip(3 * through_another_stethoscope(breathing()), -1, 1), id="clipped rumble"),
    ],
)
def test_what_is_no_chest_is_poor_quality(sound):
    assert MODEL.classify(sound.astype(np.float32)) == "poor_quality"


@settings(max_examples=60)
@given(arrays(np.float32, st.integers(1, 3000), elements=st.floats(-1, 1, width=32)))
@pytest.mark.filterwarnings("error")
def test_any_sound_gets_a_finding(sound):
    assert MODEL.classify(sound) in FINDINGS


def test_the_record_holds_the_sound_its_picture_and_the_caveat():
    sound = wheezing()
    record = lung_record(sound, MODEL)
    audio, rate = soundfile.read(io.BytesIO(base64.b64decode(record.audio_flac)))
    picture = np.array(Image.open(io.BytesIO(base64.b64decode(record.spectrogram_png))).convert("L"))
    brightest_hertz = 2000 * (1 - picture.max(axis=1).argmax() / len(picture))
    assert (record.finding, record.seconds, rate) == ("wheeze", 9, RATE)
    assert "children" in record.caveat
    assert np.corrcoef(audio, sound)[0, 1] > 0.9999
    assert 250 < brightest_hertz < 450


def test_the_largest_record_is_under_a_megabyte_and_says_what_it_left_out():
    record = lung_record(HISS, MODEL)
    assert len(to_json(asdict(record))) < 1_000_000
    assert "all 70 s" in record.caveat
