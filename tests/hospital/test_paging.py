"""Timelines of who is texted."""

import time
from dataclasses import replace
from pathlib import Path

import pytest

from gateway.domain.records import NoteRecord, ReviewRecord
from gateway.domain.responses import RESPONSES, Response, Urgency
from gateway.domain.times import format_duration
from gateway.hospital.care import alerts, kinds, messages, reviews
from gateway.hospital.db import tables
from tests.hospital.homes import alert, message, risk
from tests.hospital.phones import BACKUP, FALLBACK, ON_DUTY


def test_an_emergency_climbs_the_rota_until_someone_answers_by_text(ward, phones):
    ward.events(ward.enrol(), alert())
    assert phones.at(0) == [(ON_DUTY, "alert")]
    assert "EMERGENCY: Test Patient" in phones.bodies[0]
    assert "possibly pneumonia" in phones.bodies[0]
    assert phones.at(299) == []
    assert phones.at(300) == [(ON_DUTY, "repeat"), (BACKUP, "alert")]
    assert (FALLBACK, "alert") in phones.at(600)
    assert phones.at(610, phones.reply("+12025550199")) == []
    assert phones.at(620, phones.reply(BACKUP)) == [
        (FALLBACK, "responding"),
        (ON_DUTY, "responding"),
        (BACKUP, "thanks"),
    ]
    assert phones.at(1500) == []
    assert [row.responder for row in ward.rows(tables.alerts)] == ["Dr Backup"]
    assert "answer" in [channel for _, channel, _ in ward.orders_sent()]


def test_declining_brings_in_the_backup_at_once(ward, phones):
    ward.events(ward.enrol(), alert())
    phones.at(0)
    assert phones.at(5, phones.reply(ON_DUTY, "cannot")) == [(ON_DUTY, "declined"), (BACKUP, "alert")]


def test_paging_goes_on_when_a_responder_backs_out_here_or_at_the_gateway(ward, phones):
    home = ward.enrol()
    ward.events(home, alert())
    phones.at(0)
    phones.at(5, phones.reply(ON_DUTY))
    assert phones.at(9, phones.reply(ON_DUTY, "cannot")) == [(ON_DUTY, "declined"), (BACKUP, "alert")]
    ward.events(home, alert("acknowledged", by="Family doctor"))
    assert (BACKUP, "responding") in phones.at(20)
    ward.events(home, alert("declined", by="Family doctor"))
    assert (FALLBACK, "alert") in phones.at(30)


def test_with_nobody_on_duty_the_fallback_is_first(ward, phones):
    ward.events(ward.enrol(), alert(cause="vf"))
    assert phones.at(0) == [(FALLBACK, "alert")]


def test_an_answer_on_the_page_stops_the_repeats_and_the_end_is_told(ward, phones):
    home = ward.enrol()
    ward.events(home, alert())
    phones.at(0)
    ward.do(alerts.answer, ward.rows(tables.alerts)[0].key, "Dr Page", "acknowledge")
    assert phones.at(10) == [(ON_DUTY, "responding")]
    assert phones.at(400) == []
    ward.events(home, alert("cleared"))
    assert phones.at(410) == [(ON_DUTY, "cleared")]


def test_a_newer_emergency_takes_over_with_no_all_clear(ward, phones):
    home = ward.enrol()
    ward.events(home, alert())
    phones.at(0)
    ward.events(home, alert(alert_id="a.2"), alert("superseded"))
    assert phones.at(10) == [(ON_DUTY, "alert")]


def test_a_text_that_was_under_way_when_the_leader_died_is_sent_by_the_next(ward, phones):
    ward.events(ward.enrol(), alert())
    phones.at(0, accept=False)
    phones.term = "second"
    assert phones.at(3) == [(ON_DUTY, "alert")]


def test_an_old_alert_from_a_backlog_pages_only_if_the_gateway_still_has_it_open(ward, phones):
    home = ward.enrol()
    ward.events(home, home.record(alert(), time.time() - 3600))
    assert phones.at(0) == []
    ward.manifest(home, alerts=["a.1"])
    assert phones.at(1) == [(ON_DUTY, "alert")]


def test_a_text_gives_each_reason_once(ward, phones):
    home, both = ward.enrol(), ("systolic-high", "diastolic-high")
    ward.events(home, replace(alert(), causes=both, reasons=("pressure 220/130",) * 2))
    findings = {"weight-high": ["2 kg gained", "ankles swollen"], "swelling": ["ankles swollen"]}
    ward.do(reviews.request, "p-001", findings, reviews.Asked(time.time() - 50_000, 1, 1, False), time.time())
    phones.at(0)
    for reason in ("pressure 220/130", "2 kg gained", "ankles swollen"):
        assert " ".join(phones.bodies).count(reason) == 1


def test_a_review_pages_only_when_nobody_has_taken_it_in_time(ward, phones):
    home = ward.enrol()
    ward.events(home, alert(kind="technical"), NoteRecord("spo2-low", "as usual"))
    ward.events(
        home, *(ReviewRecord(cause, (cause,), None, None) for cause in ("spo2-low", "resp_rate-high"))
    )
    ward.do(reviews.take, ward.rows(tables.reviews)[1].key, "Dr Early")
    assert phones.at(0) == phones.at(43_100) == []
    assert phones.at(43_300) == [(ON_DUTY, "alert")]
    assert phones.bodies[0].startswith("Review that nobody has taken: Test Patient, ")
    assert "spo2-low" in phones.bodies[0]
    assert (BACKUP, "alert") in phones.at(45_100)
    assert phones.at(45_110, phones.reply(ON_DUTY)) == [(ON_DUTY, "thanks")]
    assert [row.owner for row in ward.rows(tables.reviews)] == ["Dr Duty", "Dr Early"]
    assert phones.at(200_000) == []


@pytest.mark.parametrize("passes", [True, False])
def test_a_check_pages_only_if_it_has_not_passed_by_the_doctors_turn(ward, phones, passes):
    home = ward.enrol()
    ward.events(home, alert(kind="unconfirmed"))
    assert phones.at(150) == []
    assert phones.wait == pytest.approx(15, abs=5)
    if passes:
        ward.events(home, alert("cleared", "unconfirmed"))
    assert phones.at(175) == ([] if passes else [(ON_DUTY, "alert")])


def test_a_check_that_takes_the_place_of_a_page_is_told_at_once(ward, phones):
    home = ward.enrol()
    ward.events(home, alert(kind="page"))
    phones.at(0)
    ward.events(home, alert(kind="unconfirmed", alert_id="a.2"), alert("superseded", "page"))
    assert phones.at(10) == [(ON_DUTY, "alert")]


def test_an_unread_message_is_paged_whole_and_its_code_reads_it_alone(ward, phones):
    home, words = ward.enrol(), "She said $code and " + "went on " * 190 + "to the end"
    ward.events(home, home.record(message(words), time.time() - 86400), message("Second"), message("Third"))
    ward.do(messages.mark_read, ward.rows(tables.reviews)[2].key, "Dr Early")
    assert phones.at(890) == []
    assert phones.at(910) == [(FALLBACK, "alert")] * 2
    assert f'Sam Example (relative), +12025550102 texted: "{words}"' in phones.bodies[0]
    assert phones.at(920, phones.reply(FALLBACK)) == [(FALLBACK, "thanks")]
    assert [row.owner for row in ward.rows(tables.reviews)] == ["Switchboard", None, "Dr Early"]
    assert phones.at(2710) == [(FALLBACK, "repeat")]
    assert "Second" in phones.bodies[-1]


@pytest.mark.parametrize("ending", ["closed", "false_alarm"])
@pytest.mark.parametrize("first_text_left", [True, False])
def test_ending_an_alert_by_hand_is_never_an_all_clear(ward, phones, ending, first_text_left):
    home = ward.enrol()
    ward.events(home, risk("emergent"), alert())
    phones.at(0, accept=first_text_left)
    ward.events(home, alert(ending, by="Family doctor"), risk("normal"))
    assert (ON_DUTY, ending) in phones.at(10)
    phones.term = "second"
    phones.at(20)
    assert not [body for body in phones.bodies if "normal" in body or "clear" in body]


async def test_a_new_row_of_the_table_needs_nothing_else(ward, phones, site, monkeypatch):
    words = {"purpose": "-", "ends": "-", "hospital_repeats": (70,)}
    rows = (
        Response("visit", "Home visit", Urgency.CHECK, taken_by="relative", hospital_pages_after=40, **words),
        Response(
            "refill", "Refill", Urgency.REVIEW, handed_over_by="receipt", hospital_pages_after=200, **words
        ),
    )
    for row in rows:
        monkeypatch.setitem(RESPONSES, row.kind, row)
    home, other = ward.enrol(name="Zoe Example"), ward.enrol("home-2", "p-002", name="Abe Example")
    ward.events(other, alert(kind="refill"))
    ward.events(
        home, alert(kind="page", alert_id="a.0", by="Dr Early", change="acknowledged"), alert(kind="visit")
    )
    assert [row.patient for row in ward.rows(tables.reviews)] == ["p-002"]
    await site.sign_in()
    page = await site.text("/")
    assert page.index("Zoe") < page.index("Acknowledge") < page.index("Home visit") < page.index("Abe")
    assert "Home visit: alert K123 opened" in await site.text("/patients/p-001/timeline")
    assert [phones.at(30), phones.at(50), phones.at(119)] == [[], [(ON_DUTY, "alert")], []]
    assert (ON_DUTY, "repeat") in phones.at(120)
    ward.events(home, replace(alert("acknowledged", "visit", by="Sam"), role="relative"))
    assert (ON_DUTY, "responding") in phones.at(130)
    assert [phones.at(195), phones.at(210)] == [[], [(ON_DUTY, "alert")]]
    assert "Abe Example" in phones.bodies[-1]


def test_the_manual_gives_each_rows_paging():
    manual = (Path(__file__).parents[2] / "docs" / "ward.md").read_text()
    table = [line.strip("| ").split(" | ") for line in manual.splitlines() if ", then every " in line]
    written = {title: tuple(times) for titles, *times in table for title in titles.split(", ")}
    expected = {}
    for row in (*RESPONSES.values(), *kinds.OWN):
        if (wait := row.hospital_pages_after) is not None:
            *first, last = map(format_duration, row.hospital_repeats)
            repeats = ", ".join([*first, f"then every {last}"])
            expected[row.title] = (format_duration(wait) if wait else "at once", repeats)
    assert written == expected


@pytest.mark.parametrize(
    ("homes", "words"), [(1, "no word from the home gateway"), (11, "11 gateways are silent")]
)
def test_silent_homes_are_one_text(ward, phones, homes, words):
    for n in range(homes):
        ward.manifest(ward.enrol(f"home-{n}", f"p-{n}"))
    ward.do(alerts.watch_for_quiet, time.time() + 700, 600, "2026-01-01", may_raise=True)
    assert phones.at(0) == [(FALLBACK, "alert")]
    assert words in phones.bodies[0]


def test_a_hospital_that_has_lost_its_broker_says_so(phones):
    phones.cut_off = True
    assert phones.at(0) == [(FALLBACK, "alert")]
    phones.cut_off = False
    assert phones.at(9) == [(FALLBACK, "cleared")]
