"""The daily questions on the ward: choosing them, and the table of answers."""

import re
import time
from datetime import UTC, datetime
from html import unescape

import pytest

from gateway.domain.records import DiaryRecord, ReviewRecord
from gateway.domain.times import DAY
from gateway.hospital.care import entries, reviews
from gateway.hospital.care.patients import plan_of
from gateway.hospital.db import tables

PAGE = "/patients/p-001"
ASKED = ("breathing", "swelling", "lying-flat")


async def table(site):
    html = re.search(r'<table class="diary">.*?</table>', await site.text(PAGE), re.S)
    rows = re.findall(r"<tr>(.*?)</tr>", html[0], re.S) if html else []
    cells = (re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row, re.S)[1:] for row in rows)
    return [[unescape(re.sub("<[^>]+>", "", cell)).strip() for cell in row] for row in cells]


async def test_no_day_is_left_out_and_no_missing_answer_looks_good(ward, site):
    home, now = ward.enrol(questions={"sets": ["heart-failure"]}), time.time()
    story = [
        (5, {"breathing": "usual", "swelling": "<b>new</b>"}, "screen"),
        (4, {}, None),
        (2, {}, "screen"),
        (1, {"breathing": "at-rest"}, "screen"),
        (1, {"breathing": "worse", "swelling": "usual", "lying-flat": "sat-up"}, "screen"),
        (0, {}, "screen"),
    ]
    records = [
        home.record(DiaryRecord(datetime.fromtimestamp(at, UTC).date(), ASKED, chosen, way), at)
        for ago, chosen, way in story
        if (at := now - ago * DAY)
    ]
    ward.events(home, *reversed(records))
    await site.sign_in()
    assert await table(site) == [
        ["Breathing", "Swelling", "Lying flat"],
        ["No answer yet"],
        ["Worse Changed from: much worse, even at rest", "As usual", "Had to sit up to breathe"],
        ["No answer"],
        ["Not asked, as far as the gateway has said"],
        ["Not asked: the home has no screen, and no phone for the patient"],
        ["As usual", "<b>new</b>", "No answer"],
    ]


@pytest.mark.parametrize("path", ["/handover", "/handover?whole", f"{PAGE}/handover"])
async def test_a_handover_has_the_last_notes_and_answers(ward, site, path):
    home, now = ward.enrol(questions={"sets": ["heart-failure"]}), time.time()
    ward.enrol("home-18", "p-002")
    yesterday = datetime.fromtimestamp(now - DAY, UTC).date()
    for ago, choice in ((DAY + 1, "at-rest"), (DAY, "worse")):
        answer = DiaryRecord(yesterday, ASKED[:1], {"breathing": choice}, "screen")
        ward.events(home, home.record(answer, now - ago))
    ward.events(home, ReviewRecord("weight-high", ("2 kg gained",), None, None))
    ward.do(reviews.annotate, ward.rows(tables.reviews)[0].key, "Nurse Bea", "Doubled the furosemide")
    for kind, words in (("note", "An older note"), ("call", "Son <b>visits"), ("seen", "")):
        ward.do(entries.add, "p-001", kind, "Nurse Bea", words, now)
    await site.sign_in()
    page = " ".join(unescape(re.sub("<[^>]+>", "", await site.text(path))).split())
    answers = f"last answered {yesterday:%a %d %b}: breathing, worse (changed from: much worse, even at rest)"
    for words in ("Son <b>visits", "Doubled the furosemide", answers):
        assert page.lower().count(words.lower()) == 1, words
    assert "An older note" not in page


async def test_the_editor_sets_keeps_and_ends_them(ward, site):
    ward.enrol()
    await site.sign_in()
    assert await table(site) == []

    async def save(**changes):
        form = await site.form(f"{PAGE}/plan") | {f"questions.{name}": each for name, each in changes.items()}
        sent = {name: value for name, value in form.items() if value is not None}
        return await site.client.post(f"{PAGE}/plan", data=sent, allow_redirects=False)

    for wrong, advice in (
        ({"page": "sputum more"}, "tick a set"),
        ({"sets": "copd", "at": "23:00"}, "from 06:00 to 20:00"),
        ({"sets": "copd", "page": "swelling more"}, "no chosen set asks about swelling"),
        ({"sets": "copd", "serious": "sputum lots"}, "needs one of usual, more"),
    ):
        refused = await save(**wrong)
        assert (refused.status, advice in await refused.text()) == (400, True)
    await save(sets="copd", at="10:30", page="breathing worse with spo2 < 90\nsputum much-more")
    assert (await save()).status == 303
    assert ward.do(plan_of, "p-001").model_dump(mode="json")["questions"] == {
        "sets": ["copd"],
        "at": "10:30:00",
        "serious": [],
        "page": ["breathing worse with spo2 < 90", "sputum much-more"],
    }
    assert (await table(site))[1] == ["Not asked yet, as far as the gateway has said"]
    await save(sets=None, page="")
    assert ward.do(plan_of, "p-001").questions is None
