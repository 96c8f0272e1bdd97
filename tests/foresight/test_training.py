import gzip
import json
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

from gateway.cli import main
from gateway.domain.times import HOUR
from gateway.networks.network import sigmoid
from gateway.risk.foresight.model import WarningModel, shipped_model
from gateway.training.warning import metrics
from gateway.training.warning.examples import examples, mean_log_odds
from gateway.training.warning.stays import KITS, ROUTINES, Row, Stay, thinned
from gateway.training.warning.thresholds import REVIEWS_A_MONTH, Trial, earned
from tests.foresight.home import USUAL, final, watch

pytestmark = pytest.mark.slow

HEADER = "patient,hour,heart_rate,spo2,temperature,label,hospital\n"


def ward(patients):
    """Every other patient becomes ill, which shows in the pulse."""
    random = Random(0)
    for patient in range(patients):
        usual = random.gauss(75, 6)
        for hour in range(12):
            ill = patient % 2 and hour >= 8
            pulse = usual + random.gauss(0, 3) + 35 * ill
            yield f"p{patient},{hour},{pulse:.0f},97,,{int(ill)},{'AB'[patient // 2 % 2]}\n"


def train(tmp_path, content, *options, name="ward.csv"):
    (tmp_path / name).write_bytes(content)
    arguments = [str(tmp_path / name), "--out", str(tmp_path / "model.json"), "--steps", "120", *options]
    return CliRunner().invoke(main, ["train", "warning", *arguments])


def test_the_command_writes_a_model_that_the_gateway_runs(tmp_path):
    content = gzip.compress("".join([HEADER, *ward(130)]).encode())
    result = train(tmp_path, content, "--json", name="ward.csv.gz")
    found = {each["test"]: each for each in map(json.loads, result.stdout.splitlines())}
    assert found["as measured"]["auroc"] > 0.95
    assert found["hospital B, trained without it"]["auroc"] > 0.95
    model = WarningModel.model_validate_json((tmp_path / "model.json").read_bytes())
    assert (model.version, model.credit) == (shipped_model().version + 1, "ward.csv.gz")

    def score(*pulses):
        readings = [
            (hour * HOUR, {"heart_rate": pulse, "spo2": 97}, False) for hour, pulse in enumerate(pulses)
        ]
        return final(readings, model=model).warning

    assert score(75, 73, 76, 74) < model.threshold < score(75, 73, 76, 110, 112, 111)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"patient,hour,spo2\n", "needs the comma-separated columns patient, hour, label"),
        (HEADER.encode() + b"p,1,fast,97,,0,A\n", "line 2"),
        (HEADER.encode() + b"p,1,70,97,,2,A\n", "label must be 0 or 1"),
        (HEADER.encode() + b"p,1,70,97,,0,A\n", "too little data"),
        (b"\xff\xfe\x00", "cannot read"),
    ],
)
def test_bad_data_is_named(tmp_path, content, message):
    result = train(tmp_path, content)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not (tmp_path / "model.json").exists()


def test_training_and_the_gateway_give_the_same_scores():
    random = Random(2)
    rows = [
        Row(
            hour,
            {v: x * random.uniform(0.97, 1.03) for v, x in USUAL.items() if random.random() < 0.6},
            False,
        )
        for hour in range(40)
    ]
    table = examples([Stay("p", "", rows)]).features
    trained = sigmoid(mean_log_odds(shipped_model().scorer.ensemble, table))
    live = [outlook.warning for _, outlook in watch((row.hour * HOUR, row.values, False) for row in rows)]
    np.testing.assert_allclose(np.array(live, dtype=float), trained, rtol=1e-4)


def stay(name, hours, ill_from=None):
    return Stay(name, "", [Row(h, USUAL, ill_from is not None and h >= ill_from) for h in range(hours)])


def test_alerts_count_once_in_six_hours_and_only_in_time():
    rows = examples([stay("well", 48), stay("caught", 30, ill_from=20), stay("too early", 30, ill_from=20)])
    raised = np.zeros(108, bool)
    raised[[0, 1, 5, 6, 48 + 14, 78 + 13]] = True
    assert metrics.alerts(raised, rows) == (0.5, 1.0)


def test_the_hour_of_a_stay_earns_nothing_within_hours():
    rows = examples([stay("well", 30), stay("short", 10), stay("ill", 30, ill_from=20)])
    assert metrics.auroc(rows.hour, rows.ill) > 0.9
    assert metrics.auroc_within_hours(rows.hour, rows.ill, rows.hour) == 0.5


def test_thinning_keeps_what_a_home_measures():
    rows = thinned(stay("p", 49), ROUTINES["worn oximeter and cuff"], Random(0)).rows
    counts = {vital: sum(vital in row.values for row in rows) for vital in USUAL}
    assert counts == {
        "heart_rate": 49,
        "spo2": 49,
        "systolic": 5,
        "diastolic": 5,
        "resp_rate": 0,
        "temperature": 0,
    }


@pytest.mark.parametrize("name", KITS)
def test_a_gateway_knows_each_kit_by_its_readings(name):
    rows = examples([thinned(stay("p", 49), ROUTINES[name], Random(0))])
    assert set(rows.kit[6:]) == {list(KITS).index(name)}


def test_each_rise_through_the_threshold_is_a_review_unless_news2_has_raised_one():
    rows = examples([stay("one", 360), stay("other", 360), stay("ill", 30, ill_from=20)])
    scores, news2 = np.zeros((2, 750))
    scores[[0, 1, 2, 4, 100, 359, 360, 740]], news2[100] = 0.9, 5
    assert Trial(rows, scores, news2).reviews_a_month(0.5) == 4


@pytest.mark.parametrize(
    ("lift", "news2_when_ill", "earns"), [(0.1, 0, True), (0, 0, False), (0.1, 5, False)]
)
def test_a_kit_earns_a_threshold_only_by_catching_what_news2_misses(lift, news2_when_ill, earns):
    rows = examples([stay("well", 48)] * 300 + [stay("ill", 30, ill_from=20)] * 60)
    scores = np.random.default_rng(0).uniform(0, 0.1, len(rows.ill)) + lift * rows.ill
    trial = Trial(rows, scores, news2_when_ill * rows.ill)
    threshold = earned(trial)
    assert (threshold is not None) == earns
    if earns:
        assert trial.reviews_a_month(threshold) <= REVIEWS_A_MONTH < trial.reviews_a_month(0.98 * threshold)
