import time

import pytest
from pydantic import ValidationError
from sqlalchemy import update

from gateway.domain.reading import WardReading
from gateway.domain.records import ClockRecord
from gateway.hospital.db import tables
from gateway.hospital.ingest import series
from gateway.hospital.settings import Retention
from tests.hospital.homes import alert
from tests.hospital.storage.streams import DAY, HOUR, NOON, shown, stored, stream, sweep

pytestmark = pytest.mark.slow
MONTH = Retention(streams="30 d")


def old_stream(ward, home, start):
    """As if it had been stored when it was measured."""
    made, r = stream(home, start), tables.readings.c
    ward.readings(home, *made)
    ward.do(lambda sql: sql.execute(update(tables.readings).values(updated=r.time)))
    return made


@pytest.fixture
def home(ward):
    home = ward.enrol()
    ward.readings(home, home.reading(NOON + 5, interval=None, systolic=120), home.reading(NOON + 40 * DAY))
    return home


def test_nothing_is_removed_by_default(ward, home):
    old_stream(ward, home, NOON)
    assert (sweep(ward, NOON + 9000 * DAY).removed, len(stored(ward))) == (0, 242)


def test_old_streams_go_and_summaries_single_readings_and_receipts_stay(ward, home):
    made = old_stream(ward, home, NOON)
    old_stream(ward, home, NOON + 11 * DAY)
    _, charts, _, *summed = shown(ward)
    assert sweep(ward, NOON + 41 * DAY, MONTH).removed == 240
    ward.readings(home, *made)
    assert [each.values for each in stored(ward) if each.time < NOON + DAY] == [{"systolic": 120}]
    assert (len(stored(ward)), list(shown(ward)[3:])) == (242, summed)
    assert shown(ward)[1][-1]["spo2"].lowest.value == charts[-1]["spo2"].lowest.value
    assert all("spo2" in chart for chart in shown(ward)[1])
    assert ward.manifest(home).runs == {home.run: ((1, 482),)}
    [entry] = [row[2:] for row in ward.rows(tables.audit)]
    detail = "240 from before 2026-01-11T00:00:00.000+00:00"
    assert entry == ("retention", "local", "removed streamed readings", "p-001", detail)


@pytest.fixture(params=["removed", "damaged"])
def only_summaries(request, ward, home):
    old_stream(ward, home, NOON)
    if request.param == "removed":
        assert sweep(ward, NOON + 41 * DAY, MONTH).removed == 240
    else:
        sweep(ward, NOON + DAY)
        ward.do(lambda sql: sql.execute(update(tables.packs).values(body=b"\x01?")))
    return summaries(ward)


def summaries(ward):
    return [
        [row for row in ward.rows(each) if row.start < NOON + DAY] for each in (tables.periods, tables.hours)
    ]


def test_a_withdrawn_reading_leaves_the_summaries_of_those_that_are_gone(ward, only_summaries):
    typed = WardReading(1, NOON + 10, {"spo2": only_summaries[0][2].low, "glucose": 400})
    ward.do(series.store_typed, "p-001", typed, "Dr Example", time.time())
    assert summaries(ward) != only_summaries
    ward.do(series.remove_typed, "p-001", 1, time.time())
    assert summaries(ward) == only_summaries


@pytest.mark.parametrize("packed", [False, True])
def test_so_does_a_clock_that_starts_in_their_hour_and_is_then_set(ward, home, only_summaries, packed):
    home.restart()
    ward.readings(home, home.reading(NOON + 10, trusted=False, spo2=only_summaries[0][2].low))
    if packed:
        assert sweep(ward, NOON + DAY).packed == 1
    ward.events(home, home.record(ClockRecord(45 * DAY, True), NOON + 46 * DAY))
    assert summaries(ward) == only_summaries
    assert ward.rows(tables.hours)[-1][1:3] == (NOON + 45 * DAY, "spo2")


def test_an_open_alert_keeps_the_readings_around_it(ward, home):
    old_stream(ward, home, NOON)
    old_stream(ward, home, NOON + 3 * DAY)
    ward.events(home, home.record(alert(), NOON + 3 * DAY + 5 * HOUR))
    assert sweep(ward, kept=MONTH).removed == 240
    assert [row.ending for row in ward.rows(tables.alerts)] == [None]
    ward.events(home, alert("cleared"))
    assert sweep(ward, kept=MONTH).removed == 240


def test_what_came_late_has_its_full_term(ward, home):
    ward.readings(home, *stream(home, NOON), home.reading())
    assert sweep(ward, kept=MONTH).removed == 0


def test_a_server_whose_clock_jumps_ahead_removes_no_more(ward, home):
    old_stream(ward, home, NOON + 20 * DAY)
    assert sweep(ward, time.time() + 9000 * DAY, MONTH).removed == 0


def test_a_term_too_short_for_the_rules_is_refused():
    with pytest.raises(ValidationError, match='at least "30 d"'):
        Retention(streams="3 d")


@pytest.mark.parametrize("typed", ["30", 30, "1 month", "8 years", "5000 d", "for ever"])
def test_a_term_that_cannot_be_read_is_refused_with_the_terms_that_can(typed):
    with pytest.raises(ValidationError, match='in days, from "30 d" to "3660 d"'):
        Retention(streams=typed)
    assert Retention(streams="3660 d").streams == 3660 * DAY
