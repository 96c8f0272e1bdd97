"""When a kit is told to erase its patient, and what the hospital shows of it."""

import pytest
from sqlalchemy import update

from gateway.domain.errors import VitalgateError
from gateway.hospital.admin import enrolment, kits
from gateway.hospital.admin.actor import Actor
from gateway.hospital.care import erasure
from gateway.hospital.care.patients import plan_of
from gateway.hospital.db import tables
from gateway.hospital.ingest.filing import file_messages
from tests.hospital.homes import Home
from tests.hospital.linked import LinkedHome
from tests.hospital.test_commands import run
from tests.hospital.test_discharge import discharge, fleet, home  # noqa: F401 - `home` is a fixture

pytestmark = pytest.mark.slow
ERASED = b'{"online": false, "erased": true}'


def a_day_passes(ward):
    earlier = tables.assignments.c.confirmed - erasure.GRACE
    ward.do(lambda sql: sql.execute(update(tables.assignments).values(confirmed=earlier)))


def shown(ward):
    return " ".join(each.sentence for each in ward.do(erasure.holdings))


def readmit(ward):
    plan = ward.do(plan_of, "p-001")
    ward.do(enrolment.readmit, plan.model_copy(update={"status": "active"}), by="Test", based_on=plan.version)


@pytest.fixture
def stopped(ward, home):  # noqa: F811
    discharge(ward)
    assert "is not known to have erased" in shown(ward)
    home.sync()
    return home


def test_a_mistake_is_put_right_from_the_ward_within_a_day(ward, stopped):
    assert (stopped.view.may_erase, "still holds the data of p-001" in shown(ward)) == (False, True)
    readmit(ward)
    a_day_passes(ward)
    stopped.sync()
    assert (stopped.view.monitoring, stopped.view.may_erase, shown(ward)) == ("active", False, "")


async def test_after_a_day_it_is_told_and_a_readmission_needs_its_files(ward, site, stopped):
    await site.sign_in()
    a_day_passes(ward)
    stopped.sync()
    assert stopped.view.may_erase
    page = await site.text("/patients/p-001/kit")
    assert "has not confirmed that yet" in page and "no new files" not in page
    with pytest.raises(VitalgateError, match="needs its files again"):
        readmit(ward)

    ward.send(Home(), "status", ERASED)
    assert "home-17 has erased the data of p-001" in await site.text("/patients/p-001/kit")
    assert (ward.orders_sent(), fleet(ward)) == ([], {})

    ward.do(enrolment.reassign, "home-17", "p-001", by="Test")
    ward.send(Home(), "status", ERASED)
    assert not ward.patient_state().reachable
    again = LinkedHome(ward)
    again.sync()
    assert (again.view.monitoring, again.view.may_erase, ward.patient_state().reachable) == (
        "active",
        False,
        True,
    )


def test_a_readmission_that_overtakes_the_erasure_takes_it_back(ward, stopped):
    a_day_passes(ward)
    stopped.sync()
    ward.do(enrolment.reassign, "home-17", "p-001", by="Test")
    stopped.sync()
    assert (stopped.view.monitoring, stopped.view.may_erase) == ("active", False)


@pytest.mark.parametrize("change", [{"backlog": 1}, {"understands": None}, {"monitoring": "ending"}])
def test_no_order_goes_to_a_kit_that_is_not_ready(ward, stopped, change):
    a_day_passes(ward)
    ward.manifest(Home(), **stopped.hub.summary().model_dump() | change)
    assert "erase" not in [channel for _, channel, _ in ward.orders_sent()]


@pytest.mark.parametrize("in_time", [True, False])
def test_a_kit_that_is_passed_on_is_told_at_once(ward, stopped, in_time):
    ward.enrol(patient="p-002")
    kit = ward.do(kits.issue, ward.settings, Actor("a", "A", "local"), "p-002", {}, websockets=False)
    assert "still holds the data of p-001. First leave it on" in kit.steps[0]
    stopped.sync()
    assert stopped.view.may_erase
    if in_time:
        ward.send(Home(), "status", ERASED)
    LinkedHome(ward, patient="p-002").sync()
    assert ("has erased" if in_time else "is not known to have erased") in shown(ward)
    assert ward.orders_sent() == []


def test_word_of_an_erasure_counts_for_nothing_once_the_kit_has_spoken_again(ward, stopped):
    wire = Home()
    ward.do(file_messages, [wire.message("status", each) for each in (ERASED, b'{"online": true}')])
    assert "still holds" in shown(ward)


def test_the_command_erases_only_a_kit_that_has_stopped(ward, home, tmp_path):  # noqa: F811
    erase = ("kits", "--erase", "home-17", "--config", tmp_path / "hospital.toml")
    assert "not a kit that has stopped" in run(*erase, fails=True)
    discharge(ward)
    assert "has not stopped yet" in run(*erase, fails=True)
    home.sync()
    assert "has been told to erase" in run(*erase)
    home.sync()
    assert home.view.may_erase
    assert [row.patient for row in ward.rows(tables.audit) if "erase" in row.action] == ["p-001"]
    ward.do(file_messages, [Home().message("status", ERASED)])
    assert "has erased its patient already" in run(*erase, fails=True)
