import time

import pytest
from pydantic import ValidationError
from sqlalchemy import update

from gateway.hospital.db import tables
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
    _, charts, _, *summaries = shown(ward)
    assert sweep(ward, NOON + 41 * DAY, MONTH).removed == 240
    ward.readings(home, *made)
    assert [each.values for each in stored(ward) if each.time < NOON + DAY] == [{"systolic": 120}]
    assert (len(stored(ward)), list(shown(ward)[3:])) == (242, summaries)
    assert shown(ward)[1][-1]["spo2"].lowest.value == charts[-1]["spo2"].lowest.value
    assert all("spo2" in chart for chart in shown(ward)[1])
    assert ward.manifest(home).runs == {home.run: ((1, 482),)}
    [entry] = [row[2:] for row in ward.rows(tables.audit)]
    detail = "240 from before 2026-01-11T00:00:00.000+00:00"
    assert entry == ("retention", "local", "removed streamed readings", "p-001", detail)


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
