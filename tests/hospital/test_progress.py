"""Beside each alert: who was reached, who answered, and what comes next."""

import re
from dataclasses import replace

import pytest

from gateway.domain.events import TextFailed
from gateway.domain.records import SmsRecord
from gateway.hospital.care import alerts
from gateway.hospital.db import tables
from tests.hospital.homes import alert, risk
from tests.hospital.linked import LinkedHome
from tests.hospital.phones import ON_DUTY

PATIENT, KEY = "/patients/p-001", tables.key_of("home-17", "a.1")
PAGES = pytest.mark.parametrize("path", ["/", "/reviews", PATIENT])


def text(outcome, to="Duty doctor", role="doctor", purpose="alert"):
    return SmsRecord("a.1", to, role, purpose, outcome, "")


async def words(site, path=PATIENT):
    return " ".join(re.sub("<[^>]+>", "", await site.text(path)).split())


@pytest.fixture
async def home(ward, site):
    home = ward.enrol()
    ward.events(home, risk("emergent"), alert())
    ward.manifest(home, level="emergent", alerts=["a.1"])
    await site.sign_in()
    return home


@PAGES
async def test_texts_that_have_all_failed_do_not_look_sent(ward, site, phones, home, path):
    ward.events(
        home, text("failed"), text("accepted", "Sam", "relative"), text("undelivered", "Sam", "relative")
    )
    # Neither the patient nor a text that raises no alarm is help on its way.
    ward.events(
        home, text("delivered", "Pat", "patient", "repeat_reading"), text("delivered", purpose="thanks")
    )
    [request] = phones._step(0, [])
    phones.at(1, TextFailed(request.text_id, "HTTP 500"), accept=False)
    page = await words(site, path)
    assert "Every text has failed. Nobody has been reached." in page
    assert "Failed: Duty doctor (doctor), Sam (relative), Dr Duty (on call)." in page
    assert re.search(r"Next: the hospital tries Dr Duty again (now|in \d s); the hospital pages Dr", page)

    phones.at(5)
    ward.events(home, replace(alert("acknowledged", by="Sam"), role="relative"))
    page = await words(site, path)
    assert "Every text has failed" not in page
    assert "Failed: Duty doctor (doctor). Answered: Sam (relative). Delivered to: Pat (patient)." in page
    assert "Sent to: Dr Duty (on call). Next: the hospital pages Dr Duty, Dr Backup in 5 min." in page


async def test_the_last_outcome_counts_whatever_order_the_records_come_in(ward, site, home):
    records = [home.record(text(outcome)) for outcome in ("failed", "accepted", "delivered")]
    ward.events(home, records[2])
    ward.events(home, *records[:2])
    assert "Delivered to: Duty doctor" in await words(site)
    ward.events(home, text("failed", purpose="repeat"))
    page = await words(site)
    assert "Failed: Duty doctor (doctor, an earlier text went)" in page and "Every text" not in page


async def test_someone_on_call_who_cannot_come_is_named(ward, site, phones, home):
    phones.at(0)
    phones.at(5, phones.reply(ON_DUTY, "cannot"))
    assert "Cannot respond: Dr Duty (on call)" in await words(site)


@PAGES
@pytest.mark.parametrize("word", ["acknowledge", "close"])
async def test_an_answer_that_waits_for_an_offline_gateway_shows(ward, site, home, path, word):
    ward.send(home, "status", b'{"online": false}')
    assert "offline: whom it has texted since is not known" in await words(site, path)
    ward.do(alerts.answer, KEY, "Dr A", word)
    assert "The gateway is offline, and the answer waits for it" in await words(site, path)


async def test_what_the_home_does_next_is_the_gateways_own_word(ward, site):
    ward.enrol()
    home = LinkedHome(ward)
    home.measure(spo2=78)
    home.sync()
    await site.sign_in()
    upcoming = re.search(r"Next: (.+?)\. ", await words(site))[1]
    assert sorted(upcoming.split("; ")) == [
        "it becomes an emergency in 9 min",
        "the home texts its doctor in 5 min",
        "the hospital pages whoever is on call in 3 min",
    ]
    ward.do(alerts.answer, ward.rows(tables.alerts)[0].key, "Dr A", "acknowledge")
    page = await words(site)
    assert "has not confirmed the answer yet" in page and "becomes an emergency" in page
    home.sync()
    page = await words(site)
    assert "has not confirmed the answer" not in page and "Next:" not in page


async def test_a_text_that_failed_at_home_comes_before_the_next_round(ward, site):
    ward.enrol()
    home = LinkedHome(ward)
    home.hub.send = lambda text: home.hub.emit(TextFailed(text.text_id, "no such number", permanent=True))
    home.measure(spo2=78)
    home.sync()
    await site.sign_in()
    assert re.search(r"Next: the home texts [^.;]*its doctor[^.;]* in 1\d s", await words(site))


@pytest.mark.parametrize("path", [PATIENT, f"{PATIENT}/handover"])
async def test_news2_follows_the_gateway_though_no_finding_changes(ward, site, path):
    ward.enrol()
    home = LinkedHome(ward, ago=1200)
    await site.sign_in()
    for expected, values in (
        (1, {"heart_rate": 95}),
        (4, {"heart_rate": 95, "spo2": 95, "systolic": 108, "temperature": 36.0}),
    ):
        home.ago -= 500
        home.measure(**values)
        home.sync()
        assert (home.view.level, home.view.news2) == ("normal", expected)
        assert f"NEWS2 is {expected} as of" in await words(site, path)


async def test_a_released_gateways_news2_is_not_given_as_current(site, home):
    assert re.search(r"NEWS2 was 3 at .+ It may have changed", await words(site))
