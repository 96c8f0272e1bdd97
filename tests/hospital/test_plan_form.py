"""The care plan's editor: what it refuses, and what happens when two people use it."""

import json
from datetime import UTC, date, datetime, timedelta
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import update

from gateway.hospital import clock
from gateway.hospital.admin import enrolment
from gateway.hospital.care.patients import plan_of, save_plan
from gateway.hospital.db.tables import plans
from gateway.hospital.web.merging import combined
from gateway.hospital.web.plan_data import as_content, as_data
from gateway.hospital.web.plan_fields import PlanForm
from tests.hospital.client import fields_of
from tests.hospital.homes import care_plan

PLAN = "/patients/p-001/plan"
DRUGS = ("Furosemide 40 mg", "Ramipril 5 mg")
NEW_DOSE = {"drugs": "Furosemide 80 mg\nRamipril 5 mg"}


def in_days(days):
    return (datetime.now(UTC).date() + timedelta(days)).isoformat()


def saved(ward):
    return ward.do(plan_of, "p-001")


def colleague_saves(ward, **changes):
    ward.do(save_plan, saved(ward).model_copy(update=changes), "Dr Ben Example")


def store(ward, **unchecked):
    body = json.dumps(saved(ward).model_dump(mode="json") | unchecked)
    ward.do(lambda sql: sql.execute(update(plans).values(body=body)))


@pytest.fixture
async def post(ward, site):
    """Sends a form, and gives the status, the page and the form on it."""
    ward.enrol(drugs=DRUGS)
    await site.sign_in()

    async def send(form):
        response = await site.client.post(PLAN, data=form, allow_redirects=False)
        return response.status, unescape(page := await response.text()), fields_of(page)

    return send


@pytest.mark.parametrize(
    ("born", "child_until"), [("2020-02-29", "2038-03-01"), ("2009-01-01", ""), ("2020", ""), (None, "")]
)
async def test_enrolment_tells_a_child_by_a_whole_date_of_birth(ward, site, born, child_until):
    with clock.set_back_to(datetime(2027, 1, 1, tzinfo=UTC).timestamp()):
        ward.do(enrolment.enrol, "home-17", care_plan("p-001"), born, None, by="Test")
    await site.sign_in()
    assert (await site.form(PLAN))["child_until"] == child_until


async def test_a_patient_is_made_a_child_and_an_adult_again(ward, site, post):
    for typed, stored in (("2035-06-01", date(2035, 6, 1)), ("", None)):
        await post(await site.form(PLAN) | {"child_until": typed})
        assert saved(ward).child_until == stored


async def test_a_colleagues_changes_are_shown_and_then_kept_beside_the_typing(ward, site, post):
    form = await site.form(PLAN)
    colleague_saves(ward, allergies=("Penicillin",), resuscitation="do_not_attempt")
    status, page, again = await post(form | NEW_DOSE)
    assert (status, saved(ward).drugs) == (409, DRUGS)
    assert "Dr Ben Example changed" in page
    assert "which is right" not in page

    assert (await post(again))[0] == 303
    plan = saved(ward)
    assert (plan.allergies, plan.resuscitation) == (("Penicillin",), "do_not_attempt")
    assert plan.drugs == ("Furosemide 80 mg", "Ramipril 5 mg")


async def test_old_values_beside_a_new_version_wipe_nothing(ward, site, post):
    refilled = await site.form(PLAN)
    colleague_saves(ward, allergies=("Penicillin",), resuscitation="do_not_attempt")
    status, page, again = await post(refilled | NEW_DOSE | {"opened": "2"})
    assert (status, page.count("which is right")) == (409, 2)
    assert (await post(again))[0] == 409
    assert saved(ward).version == 2

    await post(again | {"keep.allergies": "theirs", "keep.resuscitation": "theirs"})
    plan = saved(ward)
    assert (plan.allergies, plan.resuscitation) == (("Penicillin",), "do_not_attempt")
    assert plan.drugs[0] == "Furosemide 80 mg"


@pytest.mark.parametrize(
    ("answer", "drugs"),
    [
        ("mine", ("Furosemide 80 mg", "Ramipril 5 mg")),
        ("theirs", (*DRUGS, "Aspirin 75 mg")),
        ("both", ("Furosemide 80 mg", "Ramipril 5 mg", "Aspirin 75 mg")),
    ],
)
async def test_a_clash_is_settled_on_the_spot_and_stays_settled(ward, site, post, answer, drugs):
    form = await site.form(PLAN)
    colleague_saves(ward, drugs=(*DRUGS, "Aspirin 75 mg"))
    _, _, again = await post(form | NEW_DOSE)
    status, _, again = await post(again | {"keep.drugs": answer, "emergency_number": "abc"})
    assert status == 400
    assert (await post(again | {"emergency_number": "112"}))[0] == 303
    assert saved(ward).drugs == drugs


async def test_an_answer_does_not_cover_a_change_made_after_the_question(ward, site, post):
    form = await site.form(PLAN)
    colleague_saves(ward, drugs=(*DRUGS, "Aspirin 75 mg"))
    _, _, again = await post(form | NEW_DOSE)
    colleague_saves(ward, drugs=(*DRUGS, "Apixaban 5 mg"))
    status, page, _ = await post(again | {"keep.drugs": "mine"})
    assert (status, "Apixaban" in page, saved(ward).version) == (409, True, 3)


async def test_a_form_of_a_version_that_a_restore_took_away_asks_about_each_difference(site, post):
    status, page, _ = await post(await site.form(PLAN) | NEW_DOSE | {"opened": "7"})
    assert (status, page.count("which is right")) == (409, 1)


async def test_a_version_that_changed_nothing_is_not_in_the_way(ward, site, post):
    form = await site.form(PLAN)
    colleague_saves(ward)
    assert (await post(form | NEW_DOSE))[0] == 303


def test_a_key_that_the_form_does_not_show_keeps_its_value():
    class Fewer(PlanForm):
        high_risk = allergies = None

    old = care_plan("p-001", high_risk=True, allergies=["Latex"])
    content = as_content(Fewer(data=as_data(old)).data, old)
    assert (content["high_risk"], content["allergies"]) == (True, ("Latex",))


def test_two_new_doses_of_one_drug_are_not_offered_together():
    assert combined(["Furosemide 40 mg"], ["Furosemide 80 mg"], ["Furosemide 20 mg"]) is None


_LISTS = st.lists(st.integers(0, 6), unique=True).map(sorted)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(_LISTS, _LISTS, _LISTS)
def test_both_changes_to_a_list_are_every_addition_and_every_removal(before, mine, theirs):
    wanted = ({*mine} & {*theirs}) | (({*mine} | {*theirs}) - {*before})
    if (both := combined(before, mine, theirs)) is None:
        assert wanted in ({*mine}, {*theirs}) or {*before} - {*mine} - {*theirs}
    else:
        assert sorted(both) == sorted(wanted)


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"contacts.0.phone": "+44 7700 90012"}, "contacts.0.phone", "too short"),
        ({"contacts.0.name": ""}, "contacts.0.name", "Fill this in"),
        ({"contacts.0.remove": "y"}, "contacts", "Nobody would be paged"),
        ({"name": " "}, "name", "Fill this in"),
        ({"emergency_number": "abc"}, "emergency_number", "in digits"),
        ({"emergency_number": "9991"}, "emergency_number", "not an emergency number"),
        ({"status": "away"}, "away_until", "home again"),
        ({"status": "away", "away_until": in_days(-3)}, "away_until", "after today"),
        ({"status": "away", "away_until": "2072-01-10"}, "away_until", "check the year"),
        ({"status": "away", "away_until": "soon"}, "away_until", "not a date"),
        ({"away_until": in_days(5)}, "away_until", "while the status is Active"),
        ({"usual.weight": "heavy"}, "usual.weight", ""),
        ({"schedule.weight": "25:00"}, "schedule.weight", "24-hour clock"),
        ({"exercise_hours": "10:00-71:00"}, "exercise_hours", "hours"),
        ({"spot.spo2.emergent": "> 85"}, "spot.spo2.emergent", "check its sign"),
        ({"stream.spo2.serious": "low"}, "stream.spo2.serious", ""),
        ({"hypertension.prescribed": "Ramipril"}, "hypertension.start", "Fill this in"),
    ],
)
async def test_a_mistake_is_explained_beside_its_field(ward, site, post, changes, field, words):
    status, page, again = await post(await site.form(PLAN) | changes | NEW_DOSE)
    assert (status, saved(ward).version, again["drugs"].strip()) == (400, 1, NEW_DOSE["drugs"])
    assert words in page.split(f'id="{field}-error"')[1].partition("</p>")[0]
    assert f'href="#{field}"' in page


async def test_an_absence_is_saved_and_its_date_goes_with_it(ward, site, post):
    assert "no ambulance is called" in await site.text(PLAN)
    await site.submit(PLAN, {"status": "away", "away_until": in_days(5)})
    assert saved(ward).away_until.isoformat() == in_days(5)
    await site.submit(PLAN, {"status": "active"})
    assert (saved(ward).status, saved(ward).away_until) == ("active", None)


async def test_an_old_slip_must_be_mended_but_holds_up_no_discharge(ward, site, post):
    store(ward, emergency_number="abc", contacts=[{"name": "Dr", "role": "doctor", "phone": "+44770090012"}])
    assert (await site.submit(PLAN, {})).status == 400
    await site.submit(PLAN, {"status": "discharged"})
    assert saved(ward).status == "discharged"


async def test_any_version_is_opened_and_compared_with_any_other(ward, site, post):
    colleague_saves(ward, allergies=("Penicillin",))
    await site.submit(PLAN, NEW_DOSE)
    assert f'href="{PLAN}/1"' in await site.text(PLAN)
    first = await site.text(f"{PLAN}/1")
    assert ("It has been replaced" in first, "40 mg" in first, "Penicillin" in first) == (True, True, False)
    for query, has_the_allergy in (("", False), ("?with=1", True)):
        compared = (await site.text(f"{PLAN}/3{query}")).partition("The whole of")[0]
        assert ("40 mg" in compared, "80 mg" in compared, "Ramipril" in compared) == (True, True, False)
        assert ("Penicillin" in compared) == has_the_allergy
    assert (await site.client.get(f"{PLAN}/9")).status == 404


async def test_languages_are_chosen_kept_by_a_later_save_and_cleared(ward, site, post):
    def languages():
        return saved(ward).patient.language, saved(ward).contacts[0].language

    assert (await post(await site.form(PLAN) | {"language": "ko", "contacts.0.language": "es"}))[0] == 303
    assert (await post(await site.form(PLAN) | NEW_DOSE))[0] == 303
    assert languages() == ("ko", "es")
    assert (await post(await site.form(PLAN) | {"language": "xx"}))[0] != 303
    assert (await post(await site.form(PLAN) | {"language": "en", "contacts.0.language": ""}))[0] == 303
    assert languages() == ("en", None)


async def test_pasted_text_means_what_it_looks_like(ward, site):
    ward.enrol()
    await site.sign_in()
    pasted = {
        "emergency_number": "\u202a999\u202c",
        "exercise_hours": "10:00\u201311:00",
        "drugs": "\ufeffAspirin",
    }
    await site.submit(PLAN, pasted)
    plan = saved(ward)
    assert (plan.emergency_number, str(*plan.exercise_hours), plan.drugs) == (
        "999",
        "10:00-11:00",
        ("Aspirin",),
    )


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"name": "\u200b"}, "fill this in"),
        ({"hypertension.start": in_days(3000)}, "check the year"),
        ({"usual.weight": "heavy"}, ">Write a number"),
    ],
)
async def test_other_slips_are_refused(ward, site, slip, words):
    ward.enrol()
    await site.sign_in()
    response = await site.submit(PLAN, slip)
    assert (response.status, words in await response.text()) == (400, True)
