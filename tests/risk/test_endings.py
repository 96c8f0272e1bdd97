"""What ends a finding, what does not, and what makes it news again."""

from datetime import time

import pytest

from gateway.domain.events import Notice, RhythmChanged
from gateway.domain.records import LungRecord
from gateway.domain.sensors import Expectation
from gateway.domain.times import Hours
from tests.support.home import DAY, FOUR, HOUR, MINUTE, SHOCK, Home

WELL = {"systolic": 120, "diastolic": 80, "heart_rate": 70}


def kinds(home):
    return [alert.kind for alert in home.alerts()]


def test_a_weight_does_not_show_that_someone_is_well_after_chest_pain():
    home = Home()
    home.report("chest-pain")
    home.reply("doctor", f"false alarm {home.code()}")
    home.spot(weight=70)
    assert home.level == "unknown"


def test_a_good_spot_check_ends_nothing_that_a_stream_still_shows():
    home = Home()
    home.stream(4 * MINUTE, 5, spo2=80)
    home.spot("finger", spo2=98)
    assert (home.level, [text.purpose for text in home.sent if text.to == "ambulance"]) == (
        "emergent",
        ["alert"],
    )


def test_what_remains_of_an_emergency_lasts_until_the_vital_is_inside_every_limit():
    home = Home()
    home.spot(glucose=40)
    for glucose in (41, 65, 75):
        home.wait(MINUTE)
        home.spot(glucose=glucose)
    assert kinds(home) == ["page"]
    home.spot(glucose=100)
    assert (kinds(home), home.level) == ([], "normal")


@pytest.mark.parametrize(("later", "level"), [(HOUR - 1, "emergent"), (HOUR, "normal")])
def test_a_third_emergency_takes_an_hour_to_settle(later, level):
    home = Home()
    for values in (SHOCK, WELL, SHOCK, WELL, SHOCK):
        home.wait(10 * MINUTE)
        home.spot(**values)
    home.wait(later)
    home.spot(**WELL)
    assert home.level == level


def test_a_reading_past_a_deeper_limit_is_news_however_small_the_step():
    home = Home(spot={"systolic": {"page": [">= 200", ">= 210"]}})
    home.spot(systolic=208)
    home.reply("doctor", home.code("page"))
    home.spot(systolic=211)
    assert [text.purpose for text in home.sent] == ["alert", "thanks", "alert"]


def test_a_symptom_made_grave_by_a_reading_is_one_alert():
    home = Home()
    home.spot(systolic=88)
    home.report("dizzy")
    home.reply("doctor", home.code())
    home.wait(2 * MINUTE)
    assert [text.purpose for text in home.sent if text.to == "ambulance"] == ["alert", "responding"]


@pytest.mark.parametrize(("later", "level"), [(4 * HOUR - 1, "serious"), (4 * HOUR, "unknown")])
def test_a_page_that_a_doctor_has_taken_goes_stale_four_hours_on_and_is_not_normal(later, level):
    home = Home()
    home.report("dizzy")
    home.wait(HOUR)
    home.reply("doctor", home.code("page"))
    home.wait(later, step=DAY)
    assert home.level == level


@pytest.mark.parametrize(("later", "level"), [(10 * MINUTE - 1, "serious"), (10 * MINUTE, "normal")])
def test_fibrillation_is_a_finding_for_ten_minutes_after_it_stops(later, level):
    home = Home()
    home.spot(**WELL)
    home.event(RhythmChanged("strap", "af", True))
    home.event(RhythmChanged("strap", "af", False))
    home.wait(later)
    assert home.level == level


@pytest.mark.parametrize(
    ("second", "later", "level"),
    [
        ("normal", 15 * MINUTE, "serious"),
        ("normal", 15 * MINUTE + 1, "normal"),
        ("poor_quality", HOUR, "serious"),
    ],
)
def test_only_a_clear_chest_at_another_examination_ends_a_wheeze(second, later, level):
    home = Home(child_until="2030-01-01")
    home.spot(**WELL)
    home.event(Notice(LungRecord("wheeze", "", 10, "", "")))
    home.wait(later)
    home.event(Notice(LungRecord(second, "", 10, "", "")))
    assert (home.level, len(home.of_type("lung"))) == (level, 2)


@pytest.mark.parametrize("finding", ["wheeze", "crackle", "both"])
@pytest.mark.parametrize(
    ("child_until", "level"),
    [
        pytest.param(None, "normal", id="age unknown"),
        pytest.param("2027-03-01", "normal", id="18 today"),
        pytest.param("2027-03-02", "serious", id="18 tomorrow"),
        pytest.param("2045-03-01", "serious", id="born today"),
        pytest.param("2045-03-02", "normal", id="not yet born"),
    ],
)
def test_lung_sounds_change_only_a_childs_level_and_always_reach_the_hospital(finding, child_until, level):
    home = Home(child_until=child_until)
    home.spot(**WELL)
    home.event(Notice(LungRecord(finding, "", 10, "", "")))
    assert (home.level, [each.finding for each in home.of_type("lung")]) == (level, [finding])


@pytest.mark.parametrize(
    ("vital", "start", "steep", "gentle"),
    [("systolic", 115, 85, 86), ("systolic", 130, 89, 90), ("glucose", 95, 65, 66), ("glucose", 120, 79, 80)],
)
def test_a_steep_fall_before_a_stop_counts_for_a_vital_with_no_stream_rules(vital, start, steep, gentle):
    for end, is_danger in ((steep, True), (gentle, False)):
        home = Home(FOUR)
        home.stream(MINUTE, 5, **{vital: start})
        home.stream(10, 5, **{vital: end})
        home.wait(30)
        steep_reasons = f"it had gone from {start}" in home.reasons
        assert steep_reasons == is_danger


def test_a_harmless_stream_that_stops_does_not_hide_a_dangerous_one():
    home = Home(FOUR)
    home.stream(MINUTE, 5, temperature=36.5, glucose=120)
    home.stream(20, 5, temperature=36.5, glucose=72)
    home.wait(30)
    assert kinds(home) == ["lost_signal"]


@pytest.mark.parametrize(("other", "is_disputed"), [(94, False), (95, True)])
def test_a_second_oximeter_disputes_a_reading_by_more_than_four_points(other, is_disputed):
    home = Home(FOUR, spot={"spo2": {"confirm": ["<= 90"]}})
    home.stream(5, sensor="ring", spo2=other)
    home.spot("finger", spo2=90)
    assert ("but ring shows" in home.reasons) == is_disputed


@pytest.mark.parametrize(("silence", "level"), [(18, "serious"), (20, "emergent")])
def test_a_slow_sensor_disputes_an_arrest_until_it_misses_a_reading(silence, level):
    home = Home(FOUR)
    home.stream(2 * MINUTE, 10, heart_rate=70)
    home.wait(silence)
    home.event(RhythmChanged("strap", "vf", True))
    assert home.level == level


def test_a_sensor_outside_its_hours_does_not_excuse_another_that_is_missing():
    ring = Expectation("ring", "spo2", streams=True, wearing_hours=Hours(time(22), time(6)))
    home = Home(sensors=[ring, Expectation("strap", "heart_rate", streams=True)])
    home.spot(temperature=36.8)
    assert (home.level, home.reasons) == ("unknown", "heart rate is not coming from strap")


def test_a_cold_reading_is_not_believed_for_being_like_yesterdays():
    home = Home(FOUR, usual={"temperature": 36.2})
    home.spot(temperature=35.1)
    home.wait(DAY, step=DAY)
    home.spot(temperature=34.9)
    assert home.timeline() == [(DAY, "patient", "measure_again")]


@pytest.mark.parametrize(("later", "reviews"), [(3 * DAY - 1, 1), (3 * DAY, 2)])
def test_a_fever_is_news_again_after_three_days_without_it(later, reviews):
    home = Home()
    home.spot(temperature=38.6)
    home.wait(later, step=DAY)
    home.spot(temperature=38.6)
    assert len(home.reviews()) == reviews


def test_a_long_standing_value_does_not_use_up_the_review_of_an_acute_one():
    home = Home(usual={"heart_rate": 105})
    home.spot(heart_rate=120)
    home.wait(HOUR, step=DAY)
    home.spot(heart_rate=121)
    assert len(home.reviews()) == 2


def test_a_long_standing_value_is_no_review_in_the_days_after_a_page_about_it():
    home = Home(usual={"systolic": 170})
    home.spot(systolic=205)
    home.wait(2 * DAY, step=DAY)
    home.spot(systolic=150)
    home.wait(HOUR, step=DAY)
    home.spot(systolic=185)
    assert home.reviews() == []


def test_the_morning_summary_counts_each_dip_of_the_first_oximeter_once():
    home = Home()
    for _ in range(6):
        for seconds, spo2 in ((520, 96), (20, 90), (60, 86)):
            home.streams(seconds, 20, ring={"spo2": spo2}, finger={"spo2": 97})
    home.stream(MINUTE, 20, "ring", spo2=96)
    home.wait(DAY, step=DAY)
    [night] = home.of_type("night")
    assert (night.dips, night.lowest_spo2, night.seconds_below_90, round(night.dips_an_hour)) == (
        6,
        86,
        360,
        6,
    )


def test_a_bad_reading_does_not_pay_the_measurement_that_a_closed_emergency_owes():
    home = Home()
    home.report("chest-pain")
    home.reply("doctor", f"false alarm {home.code()}")
    home.spot(temperature=38.6)
    home.wait(4 * DAY, step=DAY)
    assert "nothing better measured since reports chest pain" in home.reasons


def test_a_high_value_only_just_inside_its_limit_is_no_recovery():
    home = Home(FOUR)
    home.spot(heart_rate=160)
    home.wait(MINUTE)
    home.spot(heart_rate=106)
    assert home.level == "serious"


def test_a_single_reading_bears_out_a_streams_check():
    home = Home(FOUR)
    home.stream(40, 2, heart_rate=28)
    assert kinds(home) == ["unconfirmed"]
    home.spot(heart_rate=28)
    assert home.level == "emergent"


def test_a_restart_does_not_delay_a_streams_emergency():
    home = Home()
    home.stream(100, 2, spo2=80)
    home.restart(after=20)
    home.stream(100, 2, spo2=80)
    assert home.reached("emergent") == [pytest.approx(180, abs=2)]


def test_a_check_that_a_for_rule_also_meets_needs_a_minute_to_pass():
    home = Home(FOUR, stream={"spo2": {"confirm": ["< 88 for 1 min", "< 88 throughout 2 min"]}})
    home.stream(150, 5, spo2=86)
    home.stream(55, 5, spo2=97)
    assert kinds(home) == ["unconfirmed"]
    home.stream(5, 5, spo2=97)
    assert "unconfirmed" not in kinds(home)


def test_a_fall_from_the_usual_is_news_again_when_it_passes_a_fixed_limit():
    home = Home(usual={"systolic": 140})
    home.spot(systolic=93)
    home.reply("doctor", home.code("page"))
    home.spot(systolic=90)
    assert [text.purpose for text in home.sent] == ["alert", "thanks", "alert"]
