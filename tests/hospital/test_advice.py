"""Advice says what was done, what is advised and why, wherever it is shown."""

import re
import time
from dataclasses import replace
from html import unescape

import pytest

from gateway.domain.decisions import Decision
from gateway.domain.records import AdviceRecord, DecisionRecord, OutlookRecord, ReviewRecord, SmsRecord
from gateway.hospital.care import entries
from tests.hospital.homes import alert, risk
from tests.hospital.scene import FEVER, decision

PAGE = "/patients/p-001"
ADVISING = (PAGE, f"{PAGE}/handover")
STRONGEST = "medication_and_emergency"
REWARDS = {"ramipril": 13840.2, "amlodipine": 9000.0}
RAMIPRIL = Decision(
    "hypertension", 1, {"period": "1"}, "ramipril", "reward", REWARDS, ("ramipril",) * 3, True
)
ALL_WELL = DecisionRecord("no_action", decision("normal", "no_action"), ())
# As release 0.1.0 words it, and as a gateway that has read the allergies does.
UNCHECKED = AdviceRecord(1, "Consider starting ramipril.", ("the course starts uncontrolled",), RAMIPRIL)
CHECKED = replace(UNCHECKED, reasons=("a mean of 152/94", "allergies: none recorded", "present drugs: none"))


async def in_the_open(site, path):
    html = re.sub(r"<details.*?</details>|<svg.*?</svg>", "", await site.text(path), flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


@pytest.fixture
async def home(ward, site):
    await site.sign_in()
    return ward.enrol(hypertension={"start": "2026-01-05", "prescribed": ["Amlodipine 5 mg"]})


async def test_a_page_on_the_policys_advice_is_no_emergency_call_and_the_figures_are_folded(ward, site, home):
    choice = replace(decision("serious", STRONGEST), series=(STRONGEST, "no_action", "no_action"))
    ward.events(
        home,
        risk("serious", FEVER, "temperature-high"),
        DecisionRecord(STRONGEST, choice, (FEVER,)),
        alert(kind="page", reason=FEVER, cause="temperature-high"),
        ReviewRecord("temperature-high", (FEVER,), choice, None),
        SmsRecord("a.1", "Duty doctor", "doctor", "alert", "accepted", ""),
        CHECKED,
        OutlookRecord((), "usual", (), 0.036, 0.089, (), 1),
    )
    for path in (*ADVISING, f"{PAGE}/timeline", "/reviews"):
        words = await in_the_open(site, path)
        assert not re.search(
            r"(?i)expected (cost|reward)|e\+04|then no|threshold|0\.036|emergency call", words
        ), path
    for path in ADVISING:
        words = await in_the_open(site, path)
        assert "Advised A clinician's assessment now" in words and f"Why T{FEVER[1:]}" in words
        assert "Done Texted: a doctor. No text is known to have reached an ambulance." in words
        assert "A review is on the worklist" in words and "illustrative" in words
    page = await site.text(PAGE)
    assert all(folded in page for folded in ("13,840", "nothing urgent (2 steps)", "0.036"))


async def test_a_warning_that_the_kit_cannot_raise_is_no_reassurance(ward, site, home):
    ward.events(home, OutlookRecord((), "usual", (), 0.036, 1.0, (), 1))
    page = await site.text(PAGE)
    assert "Not used: it tells too little" in page and "It warns from" not in page


@pytest.mark.parametrize(
    ("outcome", "done"),
    [("accepted", "Texted: the ambulance."), ("failed", "No text is known to have reached anyone.")],
)
async def test_done_is_what_got_through_and_not_what_was_decided(ward, site, home, outcome, done):
    decided = DecisionRecord(STRONGEST, decision("emergent", STRONGEST), ())
    ward.events(
        home, risk("emergent"), decided, alert(), SmsRecord("a.1", "999", "ambulance", "alert", outcome, "")
    )
    for path in ADVISING:
        words = await in_the_open(site, path)
        assert f"Done {done}" in words and ("Every text has failed" in words) == (outcome == "failed")


async def test_both_handovers_have_the_weights_change_and_the_drugs(ward, site, home):
    weighed = {6: 70, 1: 71.9, 0: 72.4}
    now = time.time()
    ward.readings(
        home, *(home.reading(now - ago * 86400, interval=None, weight=kg) for ago, kg in weighed.items())
    )
    ward.events(home, UNCHECKED)
    for path in (f"{PAGE}/handover", "/handover"):
        words = await in_the_open(site, path)
        assert re.search(r"\+0\.5( kg)? in 1 d,? \+2\.4( kg)? in 6 d", words)
        assert all(each in words for each in ("starting ramipril", "Amlodipine 5 mg", "did not check"))


async def test_a_handover_has_the_last_note_or_call(ward, site, home):
    for ago, words in ((60, "ankles are puffy"), (0, "her son will visit")):
        ward.do(entries.add, "p-001", "call", "Nia Example", words, time.time() - ago)
    words = await in_the_open(site, f"{PAGE}/handover")
    assert "her son will visit" in words and "puffy" not in words


async def test_advice_beyond_the_fixed_rules_gives_its_grounds(ward, site, home):
    ward.events(home, risk("normal"), DecisionRecord("medication", decision("normal", "medication"), ()))
    assert "more than the fixed rules, as the history is high-risk" in await in_the_open(site, PAGE)


@pytest.mark.parametrize("news", [risk("emergent"), alert()])
@pytest.mark.parametrize("earlier", [ALL_WELL, replace(ALL_WELL, decision=None)])
async def test_advice_does_not_outlive_its_level(ward, site, home, news, earlier):
    ward.events(home, risk("normal"), earlier)
    assert "Nothing urgent" in await in_the_open(site, PAGE)
    ward.events(home, news)
    for path in ADVISING:
        words = await in_the_open(site, path)
        assert "Advised Emergency assessment now" in words and "Why SpO2 82%" in words
        assert "Nothing urgent" not in words


@pytest.mark.parametrize(
    ("level", "action", "advised"),
    [
        ("normal", "no_action", "Find out how the patient is"),
        ("serious", "medication", "A medication review"),
    ],
)
async def test_an_offline_patients_advice_is_marked_as_old(ward, site, home, level, action, advised):
    ward.events(
        home, risk(level), home.record(DecisionRecord(action, decision(level, action), ()), time.time() - 60)
    )
    ward.send(home, "status", b'{"online": false}')
    for path in ADVISING:
        assert f"may no longer hold. Advised {advised}" in await in_the_open(site, path)
    assert "The home is offline" in await site.text(f"{PAGE}/timeline")


@pytest.mark.parametrize("record", [CHECKED, UNCHECKED])
async def test_drug_advice_stands_beside_what_was_prescribed_and_says_if_it_is_unchecked(
    ward, site, home, record
):
    ward.events(home, record)
    for path in ADVISING:
        words = await in_the_open(site, path)
        assert "Consider starting ramipril." in words and "Amlodipine 5 mg (period 1)" in words
        assert ("did not check this advice against allergies" in words) == (record is UNCHECKED)
