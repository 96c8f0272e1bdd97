"""A gateway that the server does not know, as after a restore to before its enrolment."""

import time

from gateway.domain.times import HOUR, MINUTE
from gateway.hospital.care import fleet, messages
from gateway.hospital.db import tables
from gateway.hospital.ingest.filing import file_messages
from tests.hospital.homes import Home
from tests.hospital.phones import FALLBACK


def unread(ward):
    return ward.do(messages.unread, messages.NO_PATIENT, 100)


def hear(ward, home, after=0, **summary):
    sent = home.message("manifest", home.manifest(**summary))._replace(received=time.time() + after)
    assert ward.do(file_messages, [sent]).receipts == []


async def test_it_is_named_on_the_worklist_once_and_again_when_its_level_changes(ward, site):
    home = Home("home-18", "p-007")
    hear(ward, home)
    hear(ward, home)
    assert len(unread(ward)) == 1
    hear(ward, home, level="emergent")
    await site.sign_in()
    worklist = await site.text("/reviews")
    assert "home-18" in worklist
    assert "monitoring p-007, whose level there is emergent, but it is not enrolled" in worklist
    assert "2 unread messages" in await site.text("/")


def test_a_kit_that_was_passed_on_since_the_backup_is_not_just_said_to_need_new_files(ward):
    home = ward.enrol()
    ward.send(home, "manifest", home.manifest(patient="p-002"))
    [health] = ward.do(fleet.gateway_health, time.time())
    assert "'p-002'; if they have the kit, enrol them with it again" in health.problems[0]


def test_once_read_it_returns_after_half_a_day(ward):
    home = Home()
    hear(ward, home)
    ward.do(messages.mark_read, unread(ward)[0].key, "Ann")
    hear(ward, home, after=11 * HOUR)
    assert unread(ward) == []
    hear(ward, home, after=13 * HOUR)
    assert len(unread(ward)) == 1


def test_one_that_has_stopped_or_makes_no_sense_asks_for_nobody(ward):
    hear(ward, Home(), monitoring="ended")
    ward.send(Home(), "manifest", b"{")
    assert ward.rows(tables.reviews) == []


def test_many_do_not_bury_the_worklist(ward):
    for number in range(30):
        hear(ward, Home(f"home-{number}"))
    assert len(unread(ward)) == 20


def test_the_fallback_is_texted_if_nobody_reads_it(ward, phones):
    hear(ward, Home("home-18"))
    assert phones.at(0) == []
    assert phones.at(16 * MINUTE) == [(FALLBACK, "alert")]
    assert "home-18" in phones.bodies[0]
