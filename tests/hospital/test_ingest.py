import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.domain.records import ClockRecord, SymptomRecord
from gateway.hospital.admin import enrolment
from gateway.hospital.care import past
from gateway.hospital.db import tables
from gateway.hospital.ingest.filing import file_messages
from gateway.hospital.ingest.isolation import file_despite_faults
from gateway.hospital.ingest.parse import Message, Record, records_of
from gateway.wire.records import batch
from tests.hospital.homes import Home, alert, altered, risk

NOON = 1_767_268_800


def test_the_migrations_make_the_schema(ward):
    assert ward.do(lambda sql: compare_metadata(MigrationContext.configure(sql), tables.metadata)) == []


def test_records_in_any_order_and_many_times_over_are_stored_once(ward):
    home, chance = ward.enrol(), random.Random(1)
    records = [home.reading(NOON + n, spo2=80 + n % 20) for n in range(200)]
    arrivals = chance.sample(records * 3, 600)
    with ThreadPoolExecutor(3) as receivers:
        list(receivers.map(lambda n: ward.readings(home, *arrivals[n : n + 25]), range(0, 600, 25)))

    assert [row.seq for row in ward.rows(tables.readings)] == list(range(1, 201))
    assert [row[3:] for row in ward.rows(tables.periods)] == [(80, 99, 17900, 200)]
    assert ward.latest()["spo2"][:2] == (99, NOON + 199)
    assert ward.manifest(home).runs == {home.run: ((1, 200),)}


def test_a_receipt_shows_the_gaps_and_covers_what_the_gateway_has_lost(ward):
    home = ward.enrol()
    records = [home.reading() for _ in range(9)]
    ward.readings(home, *records[:2], *records[6:])

    assert ward.manifest(home).runs == {home.run: ((1, 2), (7, 9))}
    assert ward.manifest(home, gone=((3, 4),)).runs == {home.run: ((1, 4), (7, 9))}
    assert ward.manifest(home).runs == {home.run: ((1, 4), (7, 9))}
    ward.readings(home, records[2])
    assert len(ward.rows(tables.readings)) == 6


def test_a_transaction_that_fails_leaves_nothing_covered(ward):
    home = ward.enrol()
    with pytest.raises(OSError), ward.database.writing() as sql:
        file_messages(sql, [home.message("readings", batch([home.reading()]))])
        raise OSError

    assert ward.manifest(home).runs == {}


def test_late_and_future_readings_never_pass_for_the_latest(ward):
    home, now = ward.enrol(), time.time()
    ward.readings(home, home.reading(now, spo2=85))
    ward.readings(home, home.reading(now - 60, spo2=99))
    ward.readings(home, home.reading(now + 86400, spo2=98))

    assert ward.latest()["spo2"].value == 85


def test_a_late_level_or_manifest_never_replaces_a_newer_one(ward):
    home = ward.enrol()
    normal, calm_manifest = home.record(risk("normal")), home.manifest()
    ward.events(home, risk("emergent"))
    ward.events(home, normal)
    ward.send(home, "manifest", calm_manifest)

    assert ward.patient_state().state == "emergent"


def test_a_run_with_no_clock_takes_over_and_the_old_runs_backlog_does_not(ward):
    home = ward.enrol()
    ward.manifest(home)
    backlog, old_manifest = home.record(risk("normal"), trusted=False), home.manifest()
    home.restart()
    ward.events(home, home.record(risk("emergent"), at=40, trusted=False))
    assert ward.patient_state().state == "emergent"

    ward.manifest(home, level="emergent")
    ward.events(home, backlog)
    ward.send(home, "manifest", old_manifest)
    assert ward.patient_state().state == "emergent"


def test_silence_is_not_health(ward):
    home = ward.enrol()
    assert ward.patient_state().state == "offline"
    ward.manifest(home)
    assert ward.patient_state().state == "normal"
    assert ward.patient_state(now=time.time() + 120).state == "offline"
    ward.send(home, "status", b'{"online": false}')
    assert ward.patient_state().state == "offline"

    ward.events(home, risk("emergent"))
    assert ward.patient_state(now=time.time() + 9999).state == "emergent"


@pytest.mark.parametrize(
    ("channel", "changes", "reason"),
    [
        ("readings", {"values": {"spo2": "high"}}, "values.spo2"),
        ("readings", {"values": {"spo2": float("nan")}}, "finite"),
        ("readings", {"values": {"spo2": 1e308}}, "no living patient"),
        ("readings", {"time": "2026-01-01T00:00:00"}, "timezone"),
        ("readings", {"time": "9999-12-31T23:00:00Z"}, "1870"),
        ("readings", {"patient": "p-002"}, "not enrolled with this gateway"),
        ("readings", {"sensor": "x" * 70_000}, "larger than"),
        ("events", {"type": "from-the-future"}, "from-the-future"),
        ("events", {"type": "clock", "step": float("inf"), "trusted": True}, "finite"),
    ],
)
def test_an_unusable_record_is_kept_aside_and_covered(ward, channel, changes, reason):
    home = ward.enrol()
    ward.enrol("home-18", "p-002")
    good = [
        home.reading() if channel == "readings" else home.record(SymptomRecord("dizzy")) for _ in range(3)
    ]
    for _ in range(2):
        ward.send(home, channel, batch([good[0], altered(good[1], **changes), good[2]]))

    [kept] = ward.rows(tables.aside)
    assert reason in kept.reason
    assert json.loads(kept.body)["id"] == kept.record == f"{home.run}-2"
    assert [(row.seq, row.patient) for row in ward.rows(tables.metadata.tables[channel])] == [
        (1, "p-001"),
        (3, "p-001"),
    ]
    assert ward.manifest(home).runs == {home.run: ((1, 3),)}


def test_one_bad_message_never_stops_the_rest(ward):
    home = ward.enrol()
    bad = [
        b"",
        b"\xff\xfe",
        b"[" * 100_000,
        b"[]",
        b'{"records": [1, {"id": 2}]}',
        b'{"records":[%s0]}' % (b"0," * 30_000),
    ]
    messages = [home.message(channel, each) for each in bad for channel in ("readings", "manifest", "status")]
    stranger = Home("home-99")
    messages += [
        stranger.message("manifest", stranger.manifest()),
        home.message("readings", batch([home.reading(sensor="nul\0 in a name")])),
    ]
    filed = ward.do(file_messages, messages)

    assert filed == ([], {"home-99"}, [])
    assert [row.sensor for row in ward.rows(tables.readings)] == ["nul\ufffd in a name"]
    assert len(ward.rows(tables.aside)) == 18
    ward.do(file_messages, messages[:3] * 60)
    assert len(ward.rows(tables.aside)) == 100


_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=150)
@given(st.data(), st.sampled_from(["readings", "events"]))
def test_a_record_with_any_field_replaced_is_read_or_faulted(data, channel):
    home = Home()
    record = home.reading() if channel == "readings" else home.record(risk("emergent"))
    field = data.draw(st.sampled_from(sorted(json.loads(record).keys() - {"id"})))
    [found] = records_of(
        Message("home-17", channel, batch([altered(record, **{field: data.draw(_JSON)})]), 0)
    )

    assert isinstance(found, Record)
    assert found.fault or found.reading or found.event


def test_two_gateways_with_the_same_record_ids_do_not_shadow_each_other(ward):
    one, other = ward.enrol(), ward.enrol("home-18", "p-002")
    other.run, other.runs = one.run, {one.run: 0}
    ward.readings(other, other.reading(spo2=99))
    ward.readings(one, one.reading(spo2=80))

    assert (ward.latest("p-001")["spo2"].value, ward.latest("p-002")["spo2"].value) == (80, 99)


def test_a_gateway_passed_on_never_mixes_two_people(ward):
    first = ward.enrol()
    backlog = first.reading(time.time() - 3600, spo2=91)
    ward.events(first, risk("emergent"), alert())
    ward.do(enrolment.discharge, "p-001", by="Test", seen=ward.do(enrolment.open_now, "p-001").code)
    second = ward.enrol("home-17", "p-002")
    ward.readings(first, backlog, first.reading(time.time() + 1, spo2=70))
    ward.manifest(first, level="emergent")
    assert (ward.patient_state("p-001").state, ward.patient_state("p-002").state) == ("discharged", "unknown")
    ward.readings(second, second.reading(spo2=98))

    assert sorted((row.patient, row.spo2) for row in ward.rows(tables.readings)) == [
        ("p-001", 91),
        ("p-002", 98),
    ]
    assert ["gave up this gateway" in row.reason for row in ward.rows(tables.aside)] == [True]
    assert all((b"p-001" in sealed) == (b"discharged" in sealed) for _, _, sealed in ward.orders_sent())


@pytest.mark.parametrize("seed", range(4))
def test_times_are_put_right_once_the_clock_is_known_in_whatever_order(ward, seed):
    home = ward.enrol()
    made = [
        ("readings", home.reading(10, trusted=False, spo2=91)),
        ("events", home.record(SymptomRecord("dizzy"), 15, trusted=False)),
        ("events", home.record(ClockRecord(1000, False), 1020, trusted=False)),
        ("readings", home.reading(1030, trusted=False, spo2=92)),
        ("events", home.record(ClockRecord(NOON - 1000, True), NOON + 40)),
        ("readings", home.reading(NOON + 50, spo2=93)),
        ("events", home.record(ClockRecord(0, False), NOON + 60, trusted=False)),
        ("readings", home.reading(NOON + 70, trusted=False, spo2=94)),
    ]
    for channel, record in random.Random(seed).sample(made, len(made)) if seed else made:
        ward.send(home, channel, batch([record]))

    stored = [(row.time - NOON, row.trusted) for row in ward.rows(tables.readings)]
    assert stored == [(10, True), (30, True), (50, True), (70, False)]
    assert ward.do(past.newest_event, "p-001", "symptom").time == NOON + 15
    assert [row[1:] for row in ward.rows(tables.periods)] == [(NOON, "spo2", 91, 94, 370, 4)]
    assert ward.rows(tables.hours) == ward.rows(tables.periods)
    assert ward.latest()["spo2"].value == 94


@pytest.mark.parametrize("order", [[[0], [1], [2]], [[2], [1], [0]], [[0, 1, 2]], [[0], [2], [1]]])
def test_a_later_run_puts_right_the_times_of_one_that_ended_with_no_clock(ward, order):
    home = ward.enrol()
    first, made = home.run, [home.message("readings", batch([home.reading(10, trusted=False)]))]
    for step, trusted in ((1000, False), (NOON - 1000, True)):
        home.restart()
        made.append(home.message("events", batch([home.record(ClockRecord(step, trusted, (first,)))])))
    for together in order:
        ward.do(file_messages, [made[number] for number in together])

    assert [(row.time, row.trusted) for row in ward.rows(tables.readings)] == [(NOON + 10, True)]


async def test_what_the_database_refuses_is_set_aside_and_the_rest_is_stored(ward):
    home = ward.enrol()
    ward.readings(home, taken := home.reading())
    ward.do(lambda sql: sql.execute(tables.runs.delete()))
    endless = json.loads(home.manifest())
    endless["runs"][home.run]["last"] = 10**30
    messages = [
        home.message("readings", batch([home.reading(), taken, home.reading()])),
        home.message("manifest", json.dumps(endless).encode()),
    ]
    await file_despite_faults(ward.database, messages)

    assert [row.seq for row in ward.rows(tables.readings)] == [1, 2, 3]
    assert [row.record for row in ward.rows(tables.aside)] == [f"{home.run}-1"]
    assert ward.manifest(home).runs == {home.run: ((1, 3),)}
