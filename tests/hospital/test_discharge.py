"""Discharge, readmission and replacement, between a real monitor and the real hospital logic."""

import json
import time
from copy import deepcopy
from datetime import date, timedelta

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine, text, update

from gateway.domain.errors import VitalgateError
from gateway.domain.times import DAY, HOUR
from gateway.hospital.admin import enrolment
from gateway.hospital.care import alerts, retirement
from gateway.hospital.care.fleet import gateway_health
from gateway.hospital.care.patients import plan_of, save_plan
from gateway.hospital.db import migrations, tables
from gateway.hospital.db.database import Database
from tests.hospital.homes import Home, Ward, alert, care_plan
from tests.hospital.linked import LinkedHome
from tests.hospital.phones import FALLBACK
from tests.hospital.servers import configure
from tests.support.gateway import WITH_THE_PATIENT

PAGE, FORM = "/patients/p-001", "/patients/p-001/plan"
# Undoing a colleague's discharge on the same day is asked about. This is the form once that is answered.
READMIT = {"status": "active", "posted": "yes"}
UNCONFIRMED = "ischarge not yet confirmed"


@pytest.fixture
def home(ward):
    ward.enrol(contacts=WITH_THE_PATIENT)
    home = LinkedHome(ward)
    home.sync()
    return home


def discharge(ward, **more):
    ward.do(enrolment.discharge, "p-001", by="Test", **more)


def fleet(ward):
    return {each.gateway: "; ".join(each.problems) for each in ward.do(gateway_health, time.time())}


def open_alerts(ward):
    return [row for row in ward.rows(tables.alerts) if not row.ending]


def sent(ward):
    return [(channel, json.loads(json.loads(sealed)["payload"])) for _, channel, sealed in ward.orders_sent()]


@pytest.mark.parametrize("by_the_form", [False, True])
async def test_a_discharge_is_shown_and_sent_until_it_is_confirmed(ward, site, home, by_the_form):
    await site.sign_in()
    home.measure(weight=70)
    if by_the_form:
        assert (await site.submit(FORM, {"status": "discharged"})).status == 200
    else:
        discharge(ward)
    assert [channel for channel, _ in sent(ward)] == ["discharge"]
    home.measure(weight=70.5)
    for path in ("/", PAGE, f"{PAGE}/handover", "/fleet"):
        assert UNCONFIRMED in await site.text(path)

    home.sync()
    assert (home.view.monitoring, fleet(ward), ward.patient_state().state) == ("ended", {}, "discharged")
    assert ([row.weight for row in ward.rows(tables.readings)], ward.rows(tables.aside)) == ([70, 70.5], [])
    assert UNCONFIRMED not in await site.text(PAGE)
    assert "Test Patient" not in await site.text("/")
    assert sent(ward) == []


def test_a_gateway_restored_from_an_earlier_card_is_told_again(ward, home):
    card = deepcopy(home.hub.monitor.state)
    discharge(ward)
    home.sync()
    home.boot_from(card)
    home.upload()
    assert UNCONFIRMED in fleet(ward)["home-17"]
    home.sync()
    assert (home.view.monitoring, fleet(ward)) == ("ended", {})


def test_a_hospital_restored_to_before_the_discharge_pages_that_nobody_is_monitored(ward, home, phones):
    backup = {table: ward.rows(table) for table in tables.metadata.sorted_tables}
    discharge(ward)
    home.sync()
    with ward.database.writing() as sql:
        for table, rows in backup.items():
            sql.execute(table.delete())
            for row in rows:
                sql.execute(table.insert().values(row._asdict()))
    home.sync()
    assert (ward.patient_state().state, phones.at(0)) == ("unknown", [(FALLBACK, "alert")])
    assert "has stopped monitoring, and this server has no record of why" in phones.bodies[0]

    ward.do(save_plan, ward.do(plan_of, "p-001"), "Test")
    home.sync()
    assert (home.view.monitoring, open_alerts(ward)) == ("active", [])


async def test_an_open_emergency_is_ended_only_by_someone_who_was_shown_it(ward, site, home, phones):
    await site.sign_in()
    unaware = await site.form(FORM) | {"status": "discharged"}
    home.report("chest-pain")
    home.sync()
    phones.at(0)
    with pytest.raises(VitalgateError, match=r"chest pain.*--seen"):
        discharge(ward)
    refused = await site.client.post(FORM, data=unaware)
    assert (refused.status, ward.patient_state().gateway) == (400, "home-17")
    assert "chest pain" in await refused.text()

    await site.submit(FORM, {"status": "discharged"})
    home.sync()
    assert (home.view.monitoring, open_alerts(ward)) == ("ended", [])
    assert len([each for each in home.texts if each.purpose == "discharged"]) == 4
    assert [purpose for _, purpose in phones.at(5)] == ["discharged"]
    assert "has ended with a discharge or a change of gateway" in phones.bodies[-1]


@pytest.mark.parametrize("reported_before", [False, True])
async def test_danger_while_the_order_is_on_its_way_reaches_the_ward_and_holds_it_back(
    ward, site, home, phones, reported_before
):
    home.ago = 600
    home.boot_from(None)
    if reported_before:
        home.report("chest-pain")
    home.sync()
    discharge(ward, seen=ward.do(enrolment.open_now, "p-001").code)
    ward.orders_sent()
    home.ago = 0
    home.report("chest-pain")
    home.sync()
    await site.sign_in()

    assert (home.view.monitoring, ward.patient_state().state) == ("ending", "emergent")
    assert "alert" in [purpose for _, purpose in phones.at(0)]
    assert "chest pain" in await site.text("/")
    assert "until its urgent alert is closed" in fleet(ward)["home-17"]
    discharge(ward, seen=ward.do(enrolment.open_now, "p-001").code)
    home.sync()
    assert (home.view.monitoring, ward.patient_state().state, fleet(ward)) == ("ended", "discharged", {})


def test_an_alert_that_was_taken_is_still_taken_when_the_home_holds_back_the_discharge(ward, home):
    home.measure(temperature=39.4)
    home.measure(temperature=39.4)
    home.sync()
    [fever] = ward.rows(tables.alerts)
    ward.do(alerts.answer, fever.key, "Nurse Ann", "acknowledge", fever.revision)
    home.sync()
    discharge(ward, seen=ward.do(enrolment.open_now, "p-001").code)
    ward.orders_sent()
    home.report("chest-pain")
    home.sync()

    at_home = {alert: climb.responder for alert, climb in home.hub.summary().climbs.items()}
    assert at_home[fever.alert] == "Nurse Ann"
    assert {row.alert: row.responder for row in ward.rows(tables.alerts) if not row.ending} == at_home


@pytest.mark.parametrize("by_the_form", [False, True])
async def test_readmission(ward, site, home, by_the_form):
    await site.sign_in()
    discharge(ward)
    home.sync()
    if by_the_form:
        await site.submit(FORM, READMIT)
    else:
        ward.do(enrolment.reassign, "home-17", "p-001", by="Test")
    home.sync()
    assert (home.view.monitoring, open_alerts(ward)) == ("active", [])
    home.report("help")
    home.sync()
    assert ward.patient_state().state == "emergent"


async def test_a_gateway_that_was_passed_on_is_still_told_and_cannot_be_taken_back_by_the_form(
    ward, site, home
):
    discharge(ward)
    ward.enrol("home-17", "p-002")
    assert UNCONFIRMED in fleet(ward)["home-17"]
    home.sync()
    assert home.view.monitoring == "ended"
    await site.sign_in()
    assert (await site.submit(FORM, READMIT)).status == 400

    next_home = LinkedHome(ward, patient="p-002")
    next_home.sync()
    assert (next_home.view.monitoring, fleet(ward)) == ("active", {"home-17": ""})


def test_a_further_sign_needs_a_new_look_and_is_then_covered(ward, home):
    home.report("chest-pain")
    home.sync()
    earlier = ward.do(enrolment.open_now, "p-001").code
    home.report("chest-pain")
    home.sync()
    with pytest.raises(VitalgateError, match="was not discharged"):
        discharge(ward, seen=earlier)
    discharge(ward, seen=ward.do(enrolment.open_now, "p-001").code)
    home.sync()
    assert home.view.monitoring == "ended"


def test_an_alert_closed_during_an_outage_does_not_hold_back_a_gateway_that_is_passed_on(ward, home):
    home.report("chest-pain")
    home.sync()
    ward.do(alerts.answer, open_alerts(ward)[0].key, "Dr Ward", "close")
    discharge(ward)
    ward.enrol("home-17", "p-002")
    home.sync()
    assert home.view.monitoring == "ended"


def test_a_forgotten_gateway_is_listed_again_if_it_is_heard(ward, home):
    discharge(ward)
    ward.do(retirement.forget, "home-17", by="Test")
    assert fleet(ward) == {}
    home.upload()
    assert UNCONFIRMED in fleet(ward)["home-17"]


def test_older_software_gets_the_least_plan_but_not_during_an_alert_that_nobody_saw(ward):
    home = ward.enrol(contacts=WITH_THE_PATIENT, usual={"weight": 70})
    ward.manifest(home)
    discharge(ward)
    ward.manifest(home, alerts=("a.1",))
    ward.events(home, alert())
    ward.manifest(home, alerts=("a.1",))
    assert (sent(ward), ward.patient_state().state) == ([], "emergent")

    discharge(ward, seen=ward.do(enrolment.open_now, "p-001").code)
    ward.manifest(home, alerts=("a.1",))
    orders = dict(sent(ward))
    plan = orders["plan"]["plan"]
    assert (orders["answer"]["answer"], plan["status"], "usual" in plan) == ("close", "discharged", False)
    assert [each["role"] for each in plan["contacts"]] == ["doctor", "patient"]
    assert UNCONFIRMED in fleet(ward)["home-17"]
    ward.manifest(home, plan_version=plan["version"])
    assert "too old to stop" in fleet(ward)["home-17"]


def test_discharges_stored_by_the_first_release_are_sent_until_confirmed(tmp_path, database_url):
    _, settings = configure(tmp_path, database=database_url)
    settings.hospital.state_dir.mkdir(exist_ok=True)
    sqlite = f"sqlite:///{settings.hospital.state_dir}/hospital.db"
    engine = create_engine((database_url or sqlite).replace("postgresql://", "postgresql+psycopg://"))
    with engine.begin() as sql:
        config = Config(attributes={"connection": sql})
        config.set_main_option("script_location", migrations.__path__[0])
        command.upgrade(config, "0001")
        # By the form, which left them the gateway, and by the command.
        for name, kept, ended in (("a", "a", None), ("b", None, 1.0)):
            body = care_plan(name, status="discharged", version=2).model_dump_json()
            for statement in (
                "patients (id, name, gateway, plan_version, status, level, reasons, level_seq, level_time,"
                " revision) VALUES (:name, 'Test', :kept, 2, 'discharged', 'normal', '[]', 0, 0, 0)",
                "gateways (id, online) VALUES (:name, false)",
                "assignments VALUES (:name, :name, :ended)",
                "plans VALUES (:name, 2, :body, 'Test', 1)",
            ):
                sql.execute(
                    text(f"INSERT INTO {statement}"),
                    {"name": name, "kept": kept, "ended": ended, "body": body},
                )
    engine.dispose()
    with Database(settings.hospital) as database:
        ward = Ward(settings, database)
        for name in "ab":
            assert (ward.patient_state(name).state, UNCONFIRMED in fleet(ward)[name]) == ("discharged", True)
            ward.manifest(Home(name, name), monitoring="active")
            assert [channel for channel, _ in sent(ward)] == ["discharge"]
            ward.manifest(Home(name, name), monitoring="ended")
        assert fleet(ward) == {}


async def test_what_a_replaced_gateway_raises_is_shown_until_it_has_stopped(ward, site, home):
    ward.do(enrolment.reassign, "home-18", "p-001", by="Test")
    new = LinkedHome(ward, "home-18")
    new.measure(heart_rate=70)
    new.sync()
    home.measure(temperature=38.9)
    home.upload()
    new.sync()
    await site.sign_in()
    assert (ward.patient_state().state, ward.rows(tables.aside)) == ("serious", [])
    assert "retirement not yet confirmed" in fleet(ward)["home-17"]
    assert "From the earlier gateway home-17" in await site.text("/")

    home.sync()
    assert (home.view.monitoring, new.view.monitoring, list(fleet(ward))) == ("ended", "active", ["home-18"])
    assert "38.9" in await site.text("/reviews")


def test_a_replacement_that_never_connects_is_paged_about_once_the_old_one_has_stopped(ward, home):
    def silent():
        ward.do(alerts.watch_for_quiet, time.time() + HOUR, 600, "2026-01-01", may_raise=True)
        return [row.gateway for row in open_alerts(ward)]

    ward.do(enrolment.reassign, "home-18", "p-001", by="Test")
    assert silent() == []
    home.sync()
    assert silent() == ["home-18"]


def replaced(ward):
    ward.do(enrolment.reassign, "home-18", "p-001", by="Test")
    new = LinkedHome(ward, "home-18")
    new.sync()
    return new


@pytest.mark.parametrize("delivered", ["before", "after"])
def test_a_gain_of_weight_is_seen_across_a_replacement(ward, delivered):
    ward.enrol(presets=["heart-failure"])
    old = LinkedHome(ward, ago=2 * DAY)
    old.measure(weight=70)
    if delivered == "before":
        old.sync()
    new = replaced(ward)
    if delivered == "after":
        old.sync()
        new.sync()
    new.measure(weight=72.6)
    assert "up 2.6 kg" in "; ".join(new.view.reasons)


def test_the_course_and_what_is_long_standing_follow(ward):
    start = date.today() - timedelta(days=130)
    ward.enrol(hypertension={"start": start.isoformat()})
    old = LinkedHome(ward, ago=50 * DAY)
    for day in range(50, 0, -1):
        for old.ago in (day * DAY, day * DAY - 2 * HOUR):
            old.measure(systolic=162, diastolic=96)
        if day == 3:
            old.report("side-effect")
    old.sync()
    with ward.database.writing() as sql:
        sql.execute(update(tables.alerts).values(ending="closed"))
    new = replaced(ward)
    before, after = (each.hub.monitor.state.hypertension for each in (old, new))

    assert after.ending(1) == before.ending(1)
    assert (after.ending(1).health, after.side_effect_in(2)) == ("uncontrolled", before.side_effects[0])
    assert after.offered == before.offered != {}
    assert new.view.conclusions.long_standing == old.view.conclusions.long_standing != {}
    new.measure(systolic=162, diastolic=96)
    assert new.view.alerts == ()


async def test_a_correction_to_a_discharged_patients_plan_is_no_second_discharge(ward, site, home):
    await site.sign_in()
    discharge(ward)
    home.sync()
    await site.submit(FORM, {"history": "Corrected"})
    assert ward.do(plan_of, "p-001").history == "Corrected"
    assert (await site.text(PAGE)).count("discharged the patient") == 1


async def test_after_a_replacement_the_page_neither_discharges_the_patient_nor_denies_their_values(
    ward, site, home
):
    home.measure(temperature=38.6)
    home.sync()
    ward.do(enrolment.reassign, "home-18", "p-001", by="Test")
    home.sync()
    LinkedHome(ward, "home-18").sync()
    await site.sign_in()
    page = await site.text(PAGE)
    assert "ended, as its gateway stopped monitoring" in page
    assert "discharged" not in page
    for path in ("/", PAGE, f"{PAGE}/handover"):
        assert "The values shown are earlier ones" in await site.text(path)


@pytest.mark.parametrize(("gateway", "paged"), [("home-17", ["home-17"]), ("home-18", [])])
async def test_a_readmission_pages_if_their_own_gateway_stays_off(ward, site, home, gateway, paged):
    discharge(ward)
    home.sync()
    ward.do(enrolment.reassign, gateway, "p-001", by="Test")
    for after, silent in ((60, []), (HOUR, paged)):
        ward.do(alerts.watch_for_quiet, time.time() + after, 600, "2026-01-01", may_raise=True)
        assert [row.gateway for row in open_alerts(ward)] == silent
    await site.sign_in()
    assert "has not connected since it was assigned" in await site.text(PAGE)
