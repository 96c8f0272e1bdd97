"""An answer covers only what its author saw, and an ending is the gateway's to confirm."""

import re
import time
from dataclasses import replace

import pytest

from gateway.domain.records import ReviewRecord
from gateway.hospital.care import alerts, orders
from gateway.hospital.db import tables
from gateway.hospital.ingest.filing import file_messages
from tests.hospital.homes import alert, message, risk
from tests.hospital.phones import BACKUP, ON_DUTY
from tests.hospital.test_reviews import asking, entries

PATIENT, KEY = "/patients/p-001", tables.key_of("home-17", "a.1")
LOWER = "SpO2 74%"


def updated(worse):
    return replace(alert("updated", reason=LOWER), revision=1, worse_at=int(worse))


def much_later(ward, home, **summary):
    manifest = home.message("manifest", home.manifest(**summary))
    ward.do(file_messages, [manifest._replace(received=time.time() + 100)])


def audited(ward):
    return [row.action for row in ward.rows(tables.audit) if not row.action.startswith(("saw", "signed"))]


def answers_ordered(ward):
    return [row.body for row in ward.rows(tables.orders) if row.channel == "answer"]


@pytest.fixture
def home(ward):
    home = ward.enrol()
    ward.events(home, risk("emergent"), alert())
    return home


@pytest.mark.parametrize(
    ("page", "word", "worse", "counts"),
    [
        (PATIENT, "close", False, False),
        (PATIENT, "false_alarm", False, False),
        (PATIENT, "acknowledge", False, True),
        ("/", "acknowledge", True, False),
    ],
)
async def test_a_form_from_before_the_news(ward, site, home, page, word, worse, counts):
    await site.sign_in()
    form = await site.form(page) | {"answer": word}
    ward.events(home, updated(worse))
    response = await site.client.post(f"/alerts/{KEY}", data=form)
    if not counts:
        assert (response.status, audited(ward), answers_ordered(ward)) == (409, [], [])
        assert LOWER in await response.text()
        await site.submit(page, {"answer": word}, to=f"/alerts/{KEY}")
    assert audited(ward) == ["answered an alert"]
    assert f'"revision":{int(not counts)}' in answers_ordered(ward)[0]


@pytest.mark.parametrize(("ending", "words"), [("cleared", "is over"), ("superseded", "replaced by a newer")])
async def test_an_answer_to_what_has_ended_says_so(ward, site, phones, home, ending, words):
    await site.sign_in()
    phones.at(0)
    form = await site.form(PATIENT) | {"answer": "close"}
    ward.events(home, alert(alert_id="a.2", reason=LOWER), alert(ending))
    page = await (await site.client.post(f"/alerts/{KEY}", data=form)).text()
    assert (words in page, LOWER in page, audited(ward)) == (True, True, [])
    phones.at(5)
    assert (ON_DUTY, "too_late") in phones.at(9, phones.reply(ON_DUTY, "close"))
    assert any(words in body and "did not count" in body for body in phones.bodies)
    assert answers_ordered(ward) == []


@pytest.mark.parametrize("pager_has_seen_it", [True, False])
@pytest.mark.parametrize("words", ["", "close"])
def test_a_reply_covers_the_last_text_to_that_phone(ward, phones, home, words, pager_has_seen_it):
    phones.at(0)
    ward.events(home, updated(worse=True))
    if pager_has_seen_it:
        phones.at(5)
    assert phones.at(9, phones.reply(ON_DUTY, words)) == [(ON_DUTY, "outdated")]
    assert (LOWER in phones.bodies[-1], answers_ordered(ward)) == (True, [])
    phones.at(20, phones.reply(ON_DUTY, words))
    assert '"revision":1' in answers_ordered(ward)[0]


@pytest.mark.parametrize(("age", "counts"), [(30, True), (90, False)])
def test_a_reply_that_crossed_with_the_repeat_does_not_cover_its_news(ward, phones, home, age, counts):
    phones.at(0)
    ward.events(home, updated(worse=False))
    assert (ON_DUTY, "repeat") in phones.at(300)
    texts = phones.at(360, replace(phones.reply(ON_DUTY, "close"), age=age))
    assert (bool(answers_ordered(ward)), (ON_DUTY, "outdated") in texts) == (counts, not counts)


async def test_nobody_is_stood_down_until_the_gateway_agrees(ward, site, phones, home):
    await site.sign_in()
    phones.at(0)
    assert phones.at(5, phones.reply(ON_DUTY, "false alarm")) == []
    assert phones.at(25) == [(ON_DUTY, "ending_unconfirmed")]
    assert phones.at(4000) == []
    for page in ("/", PATIENT, f"{PATIENT}/handover"):
        assert "Dr Duty called this a false alarm, but the gateway has not confirmed" in await site.text(page)
    ward.events(home, alert("false_alarm", by="Dr Duty"))
    assert phones.at(4010) == [(ON_DUTY, "false_alarm")]
    # The level that follows from it is still on its way.
    assert phones.bodies[-1].endswith("was a false alarm, says Dr Duty.")
    assert "has not confirmed" not in await site.text(PATIENT)


@pytest.mark.parametrize("word", ["false_alarm", "acknowledge"])
@pytest.mark.parametrize("refused_there", [True, False])
def test_news_from_an_offline_home_undoes_the_answer(ward, phones, home, word, refused_there):
    phones.at(0)
    ward.do(alerts.answer, KEY, "Dr A", word)
    phones.at(5)
    news = [updated(worse=True)]
    if refused_there:
        # This can overtake the records.
        much_later(ward, home, level="emergent", alerts=["a.2"])
        assert phones.at(8) == []
        news += [replace(news[0], change="superseded"), alert(alert_id="a.2", reason=LOWER)]
    ward.events(home, *news)
    assert (ON_DUTY, "alert" if refused_there else "repeat") in phones.at(10)
    assert LOWER in phones.bodies[-1]
    assert BACKUP in dict(phones.at(320))
    assert not [body for body in phones.bodies if "Stand down" in body or "CANNOT" in body]
    assert [row.responder for row in ward.rows(tables.alerts) if not row.ending] == [None]
    assert answers_ordered(ward) == []


def test_a_gateway_that_no_longer_has_the_alert_confirms_its_end(ward, phones, home):
    phones.at(0)
    ward.do(alerts.answer, KEY, "Dr A", "close")
    # This one may have been made before the alert opened.
    ward.manifest(home)
    much_later(ward, home, alerts=["a.1"])
    assert phones.at(5) == []
    much_later(ward, home)
    assert phones.at(9) == [(ON_DUTY, "closed")]


@pytest.mark.parametrize("action", ["close", "snooze", "take"])
async def test_a_review_form_covers_only_what_was_on_the_page(ward, site, action):
    home = ward.enrol()
    ward.events(home, *asking(home, "a.1", {"temperature-high": "38.4 C"}))
    await site.sign_in()
    changes = {"do": action, "outcome": "no change needed", "hours": "4", "note": "Rang her"}
    form, address = await site.form("/reviews") | changes, f"/reviews/{entries(ward)[0].key}"
    ward.events(home, *asking(home, "a.2", {"temperature-high": "39.9 C"}))
    page = await (await site.client.post(address, data=form)).text()
    assert all(words in page for words in ("did not count", "39.9 C", "Rang her"))
    assert ([row.owner for row in entries(ward)], answers_ordered(ward), audited(ward)) == ([None], [], [])
    await site.submit("/reviews", changes, to=address)
    assert ward.rows(tables.reviews)[0].owner == "Dr Ann Example"


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("reviews", *(ReviewRecord("weight-high", (each,), None, None) for each in ("2 kg", "5 kg"))),
        ("messages", message("Thank you"), message("She has run out of insulin")),
    ],
)
async def test_a_form_from_before_a_restore_does_not_close_what_has_its_key_now(
    ward, site, path, before, after
):
    home = ward.enrol()
    ward.events(home, before)
    await site.sign_in()
    form = await site.form("/reviews") | {"do": "close", "outcome": "no change needed"}
    [lost] = ward.rows(tables.reviews)
    ward.do(lambda sql: sql.execute(tables.reviews.delete()))
    ward.events(home, after)
    ward.do(lambda sql: sql.execute(tables.reviews.update().values(key=lost.key)))
    assert (await site.client.post(f"/{path}/{lost.key}", data=form)).status == 409
    assert ward.rows(tables.reviews)[0].closed is None


async def test_a_form_keeps_the_note_that_a_colleague_wrote_meanwhile(ward, site):
    ward.events(ward.enrol(), ReviewRecord("weight-high", ("2 kg gained",), None, None))
    await site.sign_in()
    form, address = await site.form("/reviews"), f"/reviews/{entries(ward)[0].key}"
    for note in ("Rang her", "", "Rang her son"):
        await site.client.post(address, data=form | {"do": "note", "note": note})
    assert re.findall(r"Dr Ann Example, .+: (.+)", entries(ward)[0].note) == ["Rang her", "Rang her son"]


@pytest.mark.parametrize("word", ["acknowledge", "false_alarm", "close"])
def test_an_answer_is_sent_again_if_the_manifest_that_lacked_its_alert_was_the_older(ward, word):
    home = ward.enrol()
    ward.events(home, alert())
    ward.do(alerts.answer, ward.rows(tables.alerts)[0].key, "Nurse Ann", word)
    key = ward.settings.hospital.signing_key.get_secret_value()
    ward.do(orders.take_due, key)
    ward.manifest(home, alerts=[])
    ward.manifest(home, alerts=["a.1"])
    assert "answer" in [channel for _, channel, _ in ward.do(orders.take_due, key)]
