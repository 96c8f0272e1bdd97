"""Packing changes nothing that anyone can see, whatever comes before, during or after it."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC

import pytest
from sqlalchemy import event, update

from gateway.domain.errors import VitalgateError
from gateway.domain.reading import Reading, WardReading
from gateway.domain.records import ClockRecord
from gateway.hospital.care.traces import traces
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from gateway.hospital.fhir.query import Query
from gateway.hospital.fhir.search import SEARCHABLE
from gateway.hospital.ingest import series
from gateway.hospital.link import Link
from gateway.hospital.server import running
from gateway.hospital.storage import finding, packing, space, upkeep
from gateway.hospital.web.charts import window_of
from tests.hospital.homes import alert, altered
from tests.hospital.storage.streams import DAY, HOUR, NOON, shown, stored, stream, sweep
from tests.support.network import until

pytestmark = pytest.mark.slow


@pytest.fixture
def home(ward):
    return ward.enrol()


def observations(ward, search):
    """Every page."""
    asked, found = tuple(tuple(each.split("=")) for each in search.split("&")), []
    while True:
        query = Query((*asked, ("_after", found[-1].place if found else "")), UTC)
        page = ward.do(lambda sql, query=query: list(SEARCHABLE["Observation"].find(sql, query)))[
            : query.count
        ]
        if not page:
            return found
        found += page


def test_fhir_exports_charts_and_receipts_are_unchanged(ward, home, monkeypatch):
    monkeypatch.setattr(packing, "_MOST_IN_A_PACK", 70)
    monkeypatch.setattr(finding, "_A_PAGE", 90)
    ward.readings(home, *stream(home), home.reading(NOON + 70, interval=None, systolic=120, diastolic=80))
    unknown = altered(
        home.reading(NOON + 5.5), values={"spo2": 96.125, "lactate": 2}, novel={"a": [1e-9, "é"]}
    )
    ward.readings(home, unknown)
    # A second run, over the same minutes and with the same stamps.
    home.restart()
    ward.readings(home, *stream(home, seconds=1200), *stream(home, NOON + 2 * HOUR, 600))
    ward.do(lambda sql: sql.execute(update(tables.readings).values(updated=tables.readings.c.time + 90)))
    searches = [
        "_count=37",
        "_count=37&_sort=date",
        "code=9279-1&_count=50",
        "code=85354-9",
        "date=ge2026-01-01T12:50:00Z&date=lt2026-01-01T13:05:00Z&_count=3",
        "_lastUpdated=gt2026-01-01T13:30:00Z&_sort=date&_count=25",
        "_lastUpdated=le2026-01-01T12:10:00Z",
    ]
    one = observations(ward, searches[0])[200].resource["id"]
    searches += [f"_id={one}", f"_id={one}&patient=p-001&date=2026"]

    def everything():
        return (
            stored(ward),
            shown(ward),
            [observations(ward, each) for each in searches],
            ward.manifest(home).runs,
        )

    before = everything()
    assert all(before[2])
    assert sweep(ward, NOON + 2.5 * HOUR).packed == 281
    assert len(ward.rows(tables.readings)) == 21
    assert everything() == before
    assert sweep(ward).packed == 20
    assert [row.systolic for row in ward.rows(tables.readings)] == [120]
    assert everything() == before
    assert observations(ward, f"_id={one}&patient=p-002") == observations(ward, f"_id={one}&date=2025") == []


def test_a_chart_of_many_readings_is_unchanged_when_one_point_is_half_packed(ward, home):
    ward.readings(home, *stream(home, NOON, HOUR, every=7))
    sweep(ward)
    ward.readings(home, *stream(home, NOON + 3, HOUR, every=7))
    mixed = shown(ward)
    sweep(ward)
    assert shown(ward) == mixed
    assert mixed[1][2]["spo2"].step == 30


def test_an_hour_waits_until_it_has_settled(ward, home):
    ward.readings(home, *stream(home))
    assert [sweep(ward, NOON + minutes * 60).packed for minutes in (74, 75, 134, 135)] == [0, 120, 0, 120]


def test_duplicates_are_dropped_and_late_readings_take_their_place(ward, home):
    made = stream(home)
    ward.readings(home, *made[:50], *made[60:])
    sweep(ward)
    ward.readings(home, *made)
    assert len(ward.rows(tables.readings)) == 10
    whole = stored(ward), shown(ward)
    assert [each.seq for each in whole[0]] == list(range(1, 241))
    sweep(ward)
    ward.readings(home, *made)
    assert (stored(ward), shown(ward), ward.rows(tables.readings)) == (*whole, [])
    assert ward.manifest(home).runs == {home.run: ((1, 240),)}


def test_a_clock_that_is_set_later_moves_packed_readings_as_it_moves_rows(ward, home):
    other, step = ward.enrol("home-18", "p-002"), NOON + 1234.567
    for each in (home, other):
        ward.readings(each, *stream(each, -600, trusted=False))
    assert sum(packing.pack_settled(ward.database, "p-001", NOON)) == 240
    for each in (home, other):
        ward.events(each, each.record(ClockRecord(step, True), NOON + 3 * HOUR))
    packed, plain = (
        [(r.seq, r.time, r.trusted, r.shift, r.details) for r in stored(ward, p)] for p in ("p-001", "p-002")
    )
    assert packed == plain
    assert (len(packed), packed[0][2:4]) == (240, (True, step))
    assert shown(ward)[1:] == shown(ward, "p-002")[1:]
    assert {row.patient for row in ward.rows(tables.readings)} == {"p-002"}


def test_withdrawing_a_typed_reading_keeps_the_summaries_of_the_packed_ones(ward, home):
    ward.readings(home, *stream(home))
    sweep(ward)
    before, taken = shown(ward), NOON + 2 * HOUR - 10
    ward.do(series.store_typed, "p-001", WardReading(1, taken, {"spo2": 70}), "Dr Example", time.time())
    assert sweep(ward).packed == 0
    assert shown(ward) != before
    ward.do(series.remove_typed, "p-001", 1, time.time())
    assert shown(ward) == before


def test_one_run_with_two_patients_gives_each_their_own(ward, home):
    ward.enrol("home-18", "p-002")
    ward.readings(home, *stream(home, seconds=600))
    ward.do(
        lambda sql: sql.execute(
            update(tables.readings).where(tables.readings.c.seq % 2 == 0).values(patient="p-002")
        )
    )
    before = stored(ward), stored(ward, "p-002")
    assert sweep(ward).packed == 20
    assert (stored(ward), stored(ward, "p-002")) == before
    assert [ward.do(finding.by_id, before[0][0].run, seq).patient for seq in (3, 4)] == ["p-001", "p-002"]


def test_a_streamed_weight_stays_where_the_ward_looks_for_it(ward, home):
    ward.readings(home, home.record(Reading("bed", {"weight": 70}, interval=60.0), NOON))
    assert sweep(ward).packed == 0


def test_rows_stay_if_their_pack_does_not_give_them_back(ward, home, monkeypatch):
    ward.readings(home, *stream(home))
    before, real = stored(ward), packing.packed
    monkeypatch.setattr(packing, "packed", lambda rows: real(rows[1:] if rows[0][3] < NOON + HOUR else rows))
    assert sweep(ward).packed == 120
    assert stored(ward) == before


def test_rows_stay_if_they_change_while_their_pack_is_made(ward, home, monkeypatch):
    ward.readings(home, *stream(home, seconds=600, trusted=False))
    real, steps = packing.packed, [home.record(ClockRecord(0.001, True), NOON + HOUR)]
    monkeypatch.setattr(
        packing, "packed", lambda rows: (steps and ward.events(home, steps.pop()), real(rows))[1]
    )
    assert [sweep(ward).packed, sweep(ward).packed] == [0, 20]
    assert [each.shift for each in stored(ward)] == [0.001] * 20


def test_a_failure_between_the_two_halves_of_the_exchange_loses_nothing(ward, home, monkeypatch):
    ward.readings(home, *stream(home))
    before = stored(ward)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(packing, "insert", lambda _: 1 / 0)
        sweep(ward)
    assert (stored(ward), sweep(ward).packed, stored(ward)) == (before, 240, before)


def test_two_packers_beside_a_receiver_lose_and_double_nothing(ward, home):
    made = stream(home, trusted=False)
    step = home.record(ClockRecord(1234.5, True), NOON + 3 * HOUR)

    def receive():
        for first in range(0, len(made), 10):
            ward.readings(home, *made[max(first - 5, 0) : first + 10])
        ward.events(home, step)

    def pack():
        with Database(ward.settings.hospital) as its_own:
            while not receiving.done():
                list(packing.pack_settled(its_own, "p-001", time.time()))

    with ThreadPoolExecutor() as threads:
        receiving = threads.submit(receive)
        for each in (receiving, threads.submit(pack), threads.submit(pack)):
            each.result()
    sweep(ward)
    assert [(each.seq, each.shift) for each in stored(ward)] == [(seq, 1234.5) for seq in range(1, 241)]
    assert ward.do(space.usage)[1:] == (240, 0)


def test_a_packer_goes_on_when_another_takes_the_hour_that_it_chose(ward, home, monkeypatch):
    ward.readings(home, *stream(home))
    real = packing._rows_of_one_pack

    def overtaken(*args):
        monkeypatch.setattr(packing, "_rows_of_one_pack", real)
        next(packing.pack_settled(ward.database, "p-001", time.time()))
        return real(*args)

    monkeypatch.setattr(packing, "_rows_of_one_pack", overtaken)
    assert (sweep(ward).packed, ward.rows(tables.readings)) == (120, [])


def test_readings_that_are_packed_in_the_middle_of_a_search_are_found_once(ward, home):
    ward.readings(home, *stream(home))
    before = stored(ward)
    with ward.database.reading() as sql:
        event.listen(sql, "before_cursor_execute", lambda *call: "FROM packs" in call[2] and sweep(ward))
        assert finding.find(sql, finding.Sought("p-001"), 200) == before[:200]
    assert ward.rows(tables.readings) == []


def test_a_damaged_pack_leaves_a_chart_its_summaries_and_stops_an_export(ward, home):
    ward.readings(home, *stream(home))
    sweep(ward)
    ward.do(
        lambda sql: sql.execute(update(tables.packs).where(tables.packs.c.hour == NOON).values(body=b"\x01?"))
    )
    assert ward.do(traces, "p-001", window_of("24 h", NOON + DAY, UTC))["spo2"].points[0].start == NOON
    with pytest.raises(VitalgateError, match=r"p-001, in the hour from 2026-01-01T12:00.* damaged"):
        stored(ward)


def test_a_damaged_pack_does_not_hold_up_an_emergency_that_comes_with_a_clock_step(ward, home):
    ward.readings(home, *stream(home, seconds=600, trusted=False))
    sweep(ward)
    ward.readings(home, home.reading(NOON + 700, trusted=False))
    ward.do(lambda sql: sql.execute(update(tables.packs).values(body=b"\x01?")))
    ward.events(home, home.record(ClockRecord(5, True), NOON + HOUR), alert())
    assert [row.kind for row in ward.rows(tables.alerts)] == ["emergency"]
    assert [row.time for row in ward.rows(tables.readings)] == [NOON + 705]


@pytest.mark.parametrize("database_url", [None])
def test_a_reading_takes_under_ten_bytes_and_freed_space_is_used_again(ward, home):
    def size_after(hour):
        ward.readings(home, *stream(home, NOON + hour * HOUR, HOUR, every=1))
        sweep(ward)
        return ward.do(space.size)

    empty, (first, _, third) = ward.do(space.size), map(size_after, range(3))
    assert third - first < 20 * 2 * 7200
    assert space.compact(ward.database)
    assert (ward.settings.hospital.state_dir / "hospital.db").stat().st_size - empty < 10 * 3 * 7200


async def test_the_server_packs_by_itself(ward, home, monkeypatch):
    monkeypatch.setattr(upkeep, "_FIRST_WAIT", 0.05)
    await asyncio.to_thread(ward.readings, home, *stream(home))
    async with running(ward.settings, ward.database, Link(ward.settings, ward.database), pages=False):
        await until(lambda: not ward.rows(tables.readings), 60)
    assert len(stored(ward)) == 240
