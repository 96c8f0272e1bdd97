"""What a patient's charts show, and what they cost."""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import event

from gateway.charts.window import Window
from gateway.domain.reading import Reading
from gateway.domain.times import DAY, HOUR
from gateway.hospital.care.traces import traces
from gateway.hospital.web.charts import SPANS, View, window_of
from tests.hospital.homes import alert

PAGE, LONDON = "/patients/p-001", ZoneInfo("Europe/London")
NOON = int(datetime(2026, 3, 4, 12, tzinfo=UTC).timestamp())


def test_every_span_has_a_one_second_extreme_at_its_own_time_and_no_measurement_error(ward):
    home, odd = ward.enrol(), {700: 61, 1000: 100}
    error = Reading("oximeter", {"spo2": 61}, flags=("implausible_spo2",))
    stream = (home.reading(NOON + n, spo2=odd.get(n, 97)) for n in range(1200))
    ward.readings(home, *stream, home.record(error, NOON + 710.5), home.reading(NOON + 777, weight=70))
    for span in SPANS:
        found = ward.do(traces, "p-001", window_of(span, NOON + 1200, LONDON))
        assert (found["spo2"].lowest, found["spo2"].highest) == ((61, NOON + 700), (100, NOON + 1000)), span
        assert min(point.low for point in found["spo2"].points) == 61
        assert found["weight"].points == [(NOON + 777, NOON + 777, 70, 70, 70)]


def test_earlier_and_later_go_by_whole_days_across_a_change_of_the_clocks():
    now = datetime(2026, 4, 8, 9, tzinfo=LONDON).timestamp()
    views = [View(window_of("7 d", now, LONDON), "7 d", now)]
    for move in ("Earlier", "Earlier", "Later", "Later"):
        views.append(View(window_of("7 d", views[-1].moves()[move].get("until", now), LONDON), "7 d", now))
    starts = [f"{view.window.local(view.window.start):%d %b %H:%M}" for view in views]
    assert starts == [f"{day} 00:00" for day in ("02 Apr", "26 Mar", "19 Mar", "26 Mar", "02 Apr")]
    assert views[1].window.length == 7 * DAY - HOUR
    assert views[-1].follows_now and views[-1].moves()["Later"] is None


def test_zooming_keeps_the_middle_or_goes_on_following_now():
    assert View(Window(9000, 9900, UTC), None, 1e9).moves()["Zoom in"] == {"from": 9300, "until": 9600}
    moves = View(window_of("6 h", NOON, UTC), "6 h", NOON).moves()
    assert (moves["Zoom in"], moves["Zoom out"]) == ({"span": "1 h"}, {"span": "24 h"})


async def test_an_alert_is_on_the_chart_of_its_vital_and_a_symptom_on_all(ward, site):
    home = ward.enrol()
    ward.readings(home, home.reading(time.time() - 60))
    ward.events(
        home,
        alert(),
        alert(alert_id="a.2", reason="chest pain", cause="chest-pain"),
        replace(alert(alert_id="a.3", reason="flat battery", cause="battery"), kind="technical"),
    )
    await site.sign_in()
    marks = dict(re.findall(r'id="chart-(\w+)".*?"marks":(.*?)\'', await site.text(PAGE)))
    assert [words in marks["spo2"] for words in ("SpO2 82%", "chest pain", "battery")] == [True, True, False]
    assert [words in marks["heart_rate"] for words in ("SpO2 82%", "chest pain")] == [False, True]


async def test_any_stretch_can_be_asked_for(ward, site):
    home = ward.enrol()
    ward.readings(home, home.reading())
    await site.sign_in()
    for query in (
        "from=1&until=2",
        "from=5&until=999999999999",
        "from=9&until=3",
        "from=999999999998",
        "from=x",
    ):
        assert "Zoom in" in await site.text(f"{PAGE}?{query}")


async def test_a_browser_keeps_the_styles_and_scripts_and_never_a_page(ward, site):
    ward.enrol()
    await site.sign_in()
    files = re.findall(r'"(/static/.*?)"', await site.text(PAGE))
    assert any("chart.js?v=" in path for path in files)
    for path in files:
        assert "immutable" in (await site.client.get(path)).headers["Cache-Control"]
    for path in (f"{PAGE}?v=1", "/static/base.css", "/static/missing.css?v=1"):
        assert (await site.client.get(path)).headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize("database_url", [None])
def test_months_of_a_stream_are_charted_without_reading_it_through(ward):
    home, steps = ward.enrol(), []
    ward.readings(home, *(home.reading(NOON - n * 300, spo2=90 + n % 7) for n in range(10 * 288)))
    with ward.database.reading() as sql:
        asked = []
        event.listen(sql, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
        assert traces(sql, "p-001", window_of("90 d", NOON, UTC))["spo2"].lowest == (90, NOON)
        for statement, values in list(asked):
            steps += (row[3] for row in sql.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values))
    searched = [step.split()[:2] for step in steps if step.startswith(("SEARCH", "SCAN"))]
    assert searched == [["SEARCH", name] for name in ("hours", *("periods", "readings", "packs") * 2)]
