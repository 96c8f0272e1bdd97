import json
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from gateway.domain.times import DAY, HOUR, MINUTE
from gateway.domain.vitals import VITALS
from gateway.risk.foresight.model import WarningModel, shipped_model
from gateway.risk.foresight.outlook import Foresight, Memory
from gateway.risk.usual import Usual
from tests.foresight.home import CUFF, OXIMETER, USUAL, at_home, final, watch

SEPTIC = {
    "heart_rate": 118,
    "spo2": 94,
    "resp_rate": 27,
    "systolic": 98,
    "diastolic": 52,
    "temperature": 38.9,
}


def hourly(rows, start=0):
    return [(start + hour * HOUR, values, False) for hour, values in enumerate(rows)]


def scores(readings):
    return [outlook.warning for _, outlook in watch(readings)]


def falling_ill(hours):
    for hour in range(hours + 1):
        yield {vital: USUAL[vital] + (SEPTIC[vital] - USUAL[vital]) * hour / hours for vital in USUAL}


def test_a_patient_who_falls_ill_is_serious_with_the_vitals_named():
    outlook = final(hourly([USUAL] * 24 + [*falling_ill(8), SEPTIC]))
    (finding,) = outlook.findings
    assert (finding.cause, finding.level) == ("early-warning", "serious")
    assert "temperature 38.9 C" in outlook.record.warning_drivers
    assert finding.reason == f"an early warning, from {', '.join(outlook.record.warning_drivers)}"
    assert outlook.worsening


def test_a_well_patient_scores_low_and_no_vital_is_blamed():
    record = final(hourly([USUAL] * 24)).record
    assert record.warning < record.warning_threshold / 2
    assert record.warning_drivers == ()


def test_the_finding_comes_with_the_illness_and_goes_with_recovery():
    rows = [USUAL] * 6 + [SEPTIC] * 6 + [USUAL] * 24
    raised = [bool(outlook.findings) for _, outlook in watch(hourly(rows))]
    assert (any(raised[:6]), raised[11], raised[-1]) == (False, True, False)


def test_a_new_model_takes_over_at_once():
    foresight = Foresight(Memory(), shipped_model())
    foresight.observe(0, USUAL, False)
    foresight.model = WarningModel.model_validate(
        shipped_model().model_dump() | {"version": 9, "threshold": 1e-6}
    )
    outlook = foresight.assess(0, 0, Usual(), ())
    assert (outlook.record.model_version, len(outlook.findings)) == (9, 1)


@pytest.mark.parametrize("values", [USUAL, SEPTIC])
def test_the_score_of_a_steady_patient_does_not_grow_with_the_record(values):
    _, second, *later = scores(hourly([values] * 200))
    assert later == pytest.approx([second] * len(later), rel=1e-4)


def test_what_came_days_before_does_not_matter():
    varied = [{**USUAL, "heart_rate": 70 + hour * 7 % 23, "resp_rate": 14 + hour % 5} for hour in range(300)]
    assert scores(hourly(varied))[-1] == pytest.approx(scores(hourly(varied[-30:]))[-1], rel=0.03)


def test_the_clock_does_not_matter():
    rows = list(falling_ill(12))
    assert (
        scores(hourly(rows)) == scores(hourly(rows, start=1_800_000_000)) == scores(hourly(rows, start=-DAY))
    )


def test_a_stream_scores_like_hourly_readings_of_the_same_values():
    values = {"heart_rate": 95, "spo2": 95}
    streamed = final((second, values, True) for second in range(0, 6 * 3600, 5))
    assert streamed.warning == pytest.approx(scores(hourly([values] * 6))[-1], rel=0.02)


def test_a_stream_is_felt_before_its_hour_is_over():
    def until(minutes):
        pulse = (
            (t, {"heart_rate": 70 if t < 6600 else 135, "spo2": 97}, True) for t in range(0, minutes * 60, 10)
        )
        return final(pulse).warning

    assert until(160) > 1.2 * until(109)


def test_it_abstains_on_one_vital_and_on_old_readings():
    assert scores(hourly([{"spo2": 91}, {"weight": 70, "glucose": 100}])) == [None, None]
    foresight = Foresight(Memory(), shipped_model())
    foresight.observe(0, USUAL, False)
    assert foresight.warning(12 * HOUR) is not None
    assert foresight.warning(13 * HOUR) is None


def test_a_reading_from_before_the_newest_changes_nothing():
    rows = hourly([USUAL] * 5)
    assert scores([*rows[:4], (HOUR / 2, SEPTIC, False), rows[4]])[-1] == scores(rows)[-1]


@pytest.mark.parametrize(
    "kit", [(OXIMETER, CUFF), ((), tuple(USUAL)), ((*OXIMETER, "resp_rate", "temperature"), CUFF)]
)
def test_a_stable_month_at_home_raises_nothing(kit):
    month = at_home(30, streams=kit[0], spots=kit[1], interval=10 * MINUTE)
    assert not any(outlook.findings for _, outlook in watch(month))


@pytest.mark.parametrize(
    ("vitals", "hours_apart", "threshold", "warns"),
    [(OXIMETER, 1, 1e-6, True), (OXIMETER, 6, 1.0, False), (CUFF, 6, 0.9, False), (USUAL, 1, 2e-6, True)],
)
def test_the_threshold_is_that_of_the_kit_in_use(vitals, hours_apart, threshold, warns):
    kits = [
        {"vitals": OXIMETER, "worn": True, "threshold": 1e-6},
        {"vitals": OXIMETER, "worn": False, "threshold": None},
        {"vitals": CUFF, "worn": False, "threshold": 0.9},
    ]
    model = WarningModel.model_validate(shipped_model().model_dump() | {"threshold": 2e-6, "kits": kits})
    values = {vital: SEPTIC[vital] for vital in vitals}
    since = [(hour * HOUR, values, False) for hour in range(1, 30, hours_apart)]
    outlook = final([(0, USUAL, False), *since, (30 * HOUR, values, False)], model=model)
    assert (outlook.record.warning_threshold, bool(outlook.findings)) == (threshold, warns)


def test_the_memory_stays_small():
    memory = Memory()
    final(at_home(10, streams=(*OXIMETER, "resp_rate"), spots=tuple(USUAL), interval=10 * MINUTE), memory)
    final(
        ((10 * DAY + t, {"heart_rate": 70, "spo2": 97, "resp_rate": 15}, True) for t in range(7200)), memory
    )
    final([(11 * DAY, {"spo2": 97}, True)] * 5000, memory)
    assert len(TypeAdapter(Memory).dump_json(memory)) < 25_000


any_values = st.fixed_dictionaries(
    {}, optional={name: st.floats(vital.lowest, vital.highest) for name, vital in VITALS.items()}
)
any_step = st.sampled_from([-5 * DAY, -HOUR, -1, 0, 0.5, 30, 10 * MINUTE, HOUR, 12 * HOUR, 40 * DAY])


@settings(max_examples=60)
@given(st.lists(st.tuples(any_step, any_values, st.booleans()), min_size=20, max_size=60))
def test_any_valid_readings_in_any_order_give_an_outlook_that_can_be_stored(steps):
    now, readings, memory = 0.0, [], Memory()
    for step, values, stream in steps:
        readings.append((now := now + step, values, stream))
    for _, outlook in watch(readings, memory):
        assert outlook.record.warning is None or 0 <= outlook.warning <= 1
        assert all(finding.level == "serious" for finding in outlook.findings)
    stored = TypeAdapter(Memory)
    assert stored.validate_json(stored.dump_json(memory)) == memory


def shipped_document():
    return json.loads(files("gateway.risk.foresight").joinpath("early-warning.json").read_bytes())


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model.update(name="triage"),
        lambda model: model.update(format=3),
        lambda model: model.update(format=1),
        lambda model: model["kits"][0].update(vitals=["pulse"]),
        lambda model: model["kits"][0].update(threshold=1.5),
        lambda model: model.update(threshold=0),
        lambda model: model.update(networks=[]),
        lambda model: model.update(networks=model["networks"][:1] * 11),
        lambda model: model["networks"][0].pop(),
        lambda model: model["networks"][0][1]["weights"].pop(),
        lambda model: model["networks"][0][1]["weights"][3].pop(),
        lambda model: model["networks"][0][2].update(biases=[float("nan")]),
        lambda model: model["networks"][0][2].update(biases=[1e30]),
        lambda model: model["networks"][0][2].update(biases=["1"]),
    ],
)
def test_a_malformed_model_is_refused(spoil):
    document = shipped_document()
    spoil(document)
    with pytest.raises(ValidationError):
        WarningModel.model_validate_json(json.dumps(document))


@pytest.mark.parametrize(("sign", "score"), [(1, 1.0), (-1, 0.0)])
def test_the_largest_weights_allowed_still_give_a_score(sign, score):
    document = shipped_document()
    for layers in document["networks"]:
        for layer, weight in zip(layers, (1000, 1000, 1000 * sign), strict=True):
            layer["weights"] = [[weight] * len(row) for row in layer["weights"]]
    assert final(hourly([SEPTIC]), model=WarningModel.model_validate(document)).record.warning == score
