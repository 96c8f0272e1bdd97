"""The forms in a real Chromium, with two people using them."""

import re
import time

import pytest
from playwright.async_api import expect
from sqlalchemy import update

from gateway.domain.records import ReviewRecord
from gateway.hospital.admin import accounts
from gateway.hospital.care.patients import plan_of
from gateway.hospital.care.routing import load_routing
from gateway.hospital.db import tables
from tests.hospital.servers import chromium
from tests.support.accessibility import barriers

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400), pytest.mark.usefixtures("cheap_hashes")]
PATIENT, PLAN = "/patients/p-001", "/patients/p-001/plan"
PASSWORD = "four plain words here"


@pytest.fixture
def ward(ward):
    ward.home = ward.enrol(drugs=["Furosemide 40 mg"])
    return ward


@pytest.fixture
async def people(hospital, ward):
    async with chromium(base_url=hospital.url) as ann:
        ben = await ann.context.browser.new_page(base_url=hospital.url)
        for login, page in (("ann", ann), ("ben", ben)):
            ward.do(accounts.save_user, accounts.User(login=login, name=f"Dr {login.title()}", role="admin"))
            ward.do(accounts.set_password, login, accounts.hash_password(PASSWORD))
            await page.goto(ward.do(accounts.sign_in_path, login))
        yield ann, ben


def box(page, label):
    return page.get_by_label(label, exact=True)


async def save(page):
    async with page.expect_navigation():
        await page.get_by_role("button", name="Save").first.click()


async def sign_in(page, login="ann", password=PASSWORD):
    await box(page, "User name").fill(login)
    await box(page, "Password").fill(password)
    async with page.expect_navigation():
        await page.get_by_role("button", name="Sign in").click()


def expire(ward, login):
    ending = update(tables.secrets).where(tables.secrets.c.owner == login).values(expires=time.time())
    ward.do(lambda sql: sql.execute(ending))


async def add_shift(page, number, name, days, phone="+1 202 555 0111"):
    for label, text in {"Department": "Cardiology", "Physician": name, "Phone": phone}.items():
        await box(page, f"{label}, shift {number}").fill(text)
    for day in days:
        await box(page, f"Days, shift {number}").get_by_label(day).check()


async def test_back_after_a_save_wipes_nothing_and_a_clash_is_settled_on_the_spot(ward, people):
    ann, ben = people
    await ann.goto(PLAN)
    await box(ann, "Allergies").fill("Latex")
    await ann.get_by_role("button", name="Save").dblclick()
    await ann.wait_for_url(f"**{PATIENT}#plan")
    assert ward.do(plan_of, "p-001").version == 2

    await ben.goto(PLAN)
    await box(ben, "Allergies").fill("Latex\nPenicillin")
    await box(ben, "Resuscitation").select_option("do_not_attempt")
    await save(ben)
    await ann.go_back()
    await box(ann, "Drugs").fill("Furosemide 80 mg")
    await ben.goto(PLAN)
    await box(ben, "Drugs").fill("Furosemide 40 mg\nAspirin 75 mg")
    await save(ben)
    await save(ann)
    await expect(ann.locator(".conflict")).to_contain_text("Aspirin 75 mg")
    await expect(ann.locator(".conflict")).to_be_focused()
    await ann.reload()
    await ann.get_by_label("With both changes").check()
    await save(ann)

    plan = ward.do(plan_of, "p-001")
    assert (plan.allergies, plan.resuscitation) == (("Latex", "Penicillin"), "do_not_attempt")
    assert set(plan.drugs) == {"Furosemide 80 mg", "Aspirin 75 mg"}
    await ben.goto(PLAN)
    await ben.get_by_role("link", name="Version 3", exact=True).click()
    await expect(ben.locator(".differences")).to_contain_text("Do not attempt")


async def test_the_rota_takes_two_peoples_shifts_and_says_who_is_paged_now(ward, people):
    ann, ben = people
    for page in people:
        await page.goto("/routing")
    await add_shift(ann, 1, "Dr Weekend", ["Sat", "Sun"], phone="+1 202 555 011")
    await ann.get_by_role("button", name="Add a shift").click()
    await add_shift(ann, 2, "Dr Monday", ["Mon"])
    await add_shift(ben, 1, "Dr Always", ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], "+12025550112")
    await save(ben)
    await expect(ann.locator("#on-call .facts")).to_contain_text("Dr Always")

    await save(ann)
    await ann.get_by_label("With both changes").check()
    await save(ann)
    await ann.get_by_role("link", name="Phone, shift 2: this number is too short").click()
    await expect(box(ann, "Phone, shift 2")).to_be_focused()
    await expect(box(ann, "Phone, shift 2")).to_have_accessible_description(re.compile("too short"))
    assert await barriers(ann) == []
    await box(ann, "Phone, shift 2").fill("+1 202 555 0113")
    await save(ann)
    shifts = {each.name: each.day_names for each in ward.do(load_routing)[1].rota}
    assert (shifts["Dr Weekend"], shifts["Dr Monday"], len(shifts["Dr Always"])) == (
        ["Sat", "Sun"],
        ["Mon"],
        7,
    )

    await ben.context.set_offline(True)
    await expect(ben.get_by_text("This page has stopped updating")).to_be_visible()


async def test_typing_outlives_a_sign_in_and_is_merged_and_is_not_shown_to_the_next_user(ward, people):
    ann, ben = people
    await ann.goto(PLAN)
    await box(ann, "History").fill("Typed with care")
    expire(ward, "ann")
    await save(ann)
    await sign_in(ann)
    await ann.get_by_role("button", name="Send it now").click()
    await ann.wait_for_url(f"**{PATIENT}#plan")
    assert ward.do(plan_of, "p-001").history == "Typed with care"

    await ann.goto(PLAN)
    await expect(ann.locator(".draft")).to_have_count(0)
    await box(ann, "Drugs").fill("Furosemide 80 mg")
    await ann.goto("/fleet")
    await ben.goto(PLAN)
    await box(ben, "Allergies").fill("Penicillin")
    await save(ben)
    await ann.go_back()
    await expect(box(ann, "Drugs")).to_have_value("Furosemide 80 mg")
    await save(ann)
    await expect(ann.locator(".conflict")).to_contain_text("Penicillin")
    await save(ann)
    plan = ward.do(plan_of, "p-001")
    assert (plan.drugs, plan.allergies) == (("Furosemide 80 mg",), ("Penicillin",))

    # A live page goes to the sign-in by itself.
    await ann.goto("/routing")
    await ann.get_by_role("button", name="Add a shift").click()
    await add_shift(ann, 2, "Dr Unsaved", ["Tue"])
    expire(ward, "ann")
    await sign_in(ann)
    await expect(box(ann, "Physician, shift 2")).to_have_value("Dr Unsaved")
    await expect(box(ann, "Days, shift 2").get_by_label("Tue")).to_be_checked()
    expire(ward, "ann")
    await sign_in(ann, "ben")
    await expect(box(ann, "Physician, shift 1")).to_have_value("")
    assert await ann.evaluate("sessionStorage.length") == 0


async def test_a_note_outlives_another_card_and_a_sign_in_and_the_audit_names_who_looked(ward, people):
    ann, ben = people
    other = ward.enrol("home-2", "p-002", name="Élodie Example")
    for home in (ward.home, other):
        ward.events(home, ReviewRecord("weight-high", ("2 kg gained",), None, None))
    await ann.goto("/reviews")
    first, second = (ann.get_by_label(f"Add a note about {name}") for name in ("Test Patient", "Élodie"))
    await first.fill("Half written")
    await second.fill("Rang her")
    await ann.get_by_role("button", name="Add note").last.click()
    await expect(second).to_have_value("")
    expire(ward, "ann")
    await sign_in(ann, login=PASSWORD)
    await sign_in(ann)
    await expect(first).to_have_value("Half written")
    await expect(second).to_have_value("")

    await ben.goto("/audit")
    await expect(ben.locator("tbody")).to_contain_text("unknown name")
    await expect(ben.locator("tbody")).not_to_contain_text(PASSWORD)
    await ben.get_by_role("searchbox").fill("elodie")
    await ben.get_by_role("button", name="Search").click()
    await expect(ben.locator("tbody")).not_to_contain_text("Test Patient")
    await expect(ben.locator("tbody tr", has_text="saw them on the worklist")).to_contain_text("Dr Ann")


async def test_saving_one_card_keeps_the_typing_in_another_and_only_there(ward, people):
    ann, ben = people
    ward.enrol("home-2", "p-002")
    await ann.goto(PATIENT)
    letter, note = ann.locator("[name=letter]"), ann.locator("[name=words]")
    await letter.fill("Half written")
    # The first is refused, on a page of its own.
    for words in ("", "Rang her"):
        await note.fill(words)
        async with ann.expect_navigation():
            await ann.get_by_role("button", name="Add note").dblclick()
    await ann.goto(PATIENT)
    await expect(letter).to_have_value("Half written")
    await expect(note).to_have_value("")
    await ben.goto(f"{PATIENT}/timeline")
    await expect(ben.get_by_text("Rang her")).to_have_count(1)

    await ann.goto("/patients/p-002")
    await expect(letter).to_have_value("")
    await ann.goto(PATIENT)
    await ann.get_by_role("button", name="Discard").click()
    await ann.reload()
    await expect(letter).to_have_value("")
