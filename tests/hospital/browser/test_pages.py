"""The pages in a real Chromium."""

import re
from datetime import UTC, datetime

import pytest
from playwright.async_api import expect

from gateway.domain.records import DiaryRecord, ReviewRecord
from gateway.hospital.care import reviews
from gateway.hospital.db import tables
from tests.hospital.homes import alert, risk
from tests.hospital.scene import populate
from tests.support.accessibility import barriers

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
EDITH = "/patients/p-005"


async def test_the_ward_is_live_worst_first_and_works_by_keyboard(ward, page, broker):
    homes = populate(ward)
    states = page.locator(".ward td.state")
    await expect(states).to_have_text(
        ["Emergent", "Serious", "Normal", "Offline", "Unknown", "Normal", "Normal"]
    )

    for _ in range(30):
        await page.keyboard.press("Tab")
        if await page.evaluate("document.activeElement.innerText") == "Acknowledge":
            break
    ward.events(homes["p-001"], risk("emergent"), alert())
    await expect(page).to_have_title(re.compile(r"^\(2 emergent\)"))
    await expect(page.locator(".ward tbody a").first).to_have_text("Ada Example")
    await page.keyboard.press("Enter")
    await expect(page.locator("#row-p-005")).to_contain_text("Demo clinician is responding")
    await expect(page.locator("#row-p-001 button")).to_be_visible()

    broker.kill()
    await expect(page.get_by_text("The server has lost its broker")).to_be_visible()
    await page.context.set_offline(True)
    await expect(page.get_by_text("This page has stopped updating")).to_be_visible()
    await page.context.set_offline(False)
    await expect(page.get_by_text("This page has stopped updating")).to_be_hidden()


async def test_a_patients_page_plays_and_prints_and_takes_a_new_plan(ward, page):
    homes = populate(ward)
    await page.goto(EDITH)
    await page.locator(".lung").scroll_into_view_if_needed()
    await expect(page.locator(".lung img")).to_have_js_property("naturalWidth", 400)
    assert (
        await page.locator("audio").evaluate("async (sound) => { await sound.play(); return sound.duration }")
        == 2
    )
    assert await page.locator("audio").evaluate("(sound) => sound.seekable.end(0)") == 2

    page.once("dialog", lambda dialog: dialog.dismiss())
    await page.get_by_role("button", name="False alarm").click()
    await page.get_by_role("link", name="Edit care plan").click()
    await page.get_by_label("Continuous sensors, SpO2, Review").fill("< 93 for 10 min")
    await page.get_by_label("History", exact=True).fill("A long story. " * 280)
    await page.get_by_role("button", name="Save and send").click()
    await expect(page.locator("#chart-spo2").get_by_text("Review < 93")).to_be_visible()
    await expect(page.get_by_text("Version 2 is not confirmed")).to_be_visible()
    ward.manifest(homes["p-005"], level="emergent", plan_version=2, alerts=["a.1"])
    await expect(page.get_by_text("The gateway reports version 2")).to_be_visible()
    await expect(page.get_by_text("No clinician has answered")).to_be_visible()

    ward.events(homes["p-005"], ReviewRecord("weight-high", ("2 kg gained",), None, None))
    ward.events(homes["p-005"], *(alert(alert_id=f"a.{number}") for number in range(2, 9)))
    answers = dict.fromkeys(("breathing", "swelling", "lying-flat"), "usual")
    ward.events(homes["p-005"], DiaryRecord(datetime.now(UTC).date(), tuple(answers), answers, "screen"))
    ward.do(reviews.annotate, ward.rows(tables.reviews)[-1].key, "Nurse Bea", "A long note. " * 100)
    await page.goto(f"{EDITH}/handover")
    await expect(page.get_by_text(re.compile("Daily questions|On an open review"))).to_have_count(2)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", await page.pdf(format=paper))) == 1


async def test_every_page_fits_a_phone_has_no_barrier_and_loads_nothing_from_elsewhere(ward, page, hospital):
    populate(ward)
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    await page.set_viewport_size({"width": 360, "height": 740})
    of_a_patient = (EDITH + each for each in ("", "/plan", "/handover", "/timeline", "/recordings"))
    for path in (
        "/",
        "/reviews",
        "/caseloads",
        "/handover",
        "/fleet",
        "/routing",
        "/audit",
        "/account",
        "/sign-in",
        *of_a_patient,
    ):
        assert (await page.goto(path)).ok
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert await barriers(page) == [], path
    assert [url for url in loaded if not url.startswith((hospital.url, "data:"))] == []


async def test_axe_finds_no_barrier_on_the_clinical_pages(ward, page):
    populate(ward)
    await page.goto(f"{EDITH}/recordings")
    recordings = await page.locator(".timeline a").evaluate_all("(links) => links.map((each) => each.href)")
    of_a_patient = [EDITH + each for each in ("", "/handover", "/timeline", "/recordings")]
    for path in ("/", "/reviews", "/caseloads", "/handover", *of_a_patient, *recordings):
        await page.goto(path)
        for width in (390, 1440):
            await page.set_viewport_size({"width": width, "height": 900})
            assert await barriers(page) == [], (path, width)


async def test_a_strip_that_does_not_fit_says_so(ward, page):
    populate(ward)
    await page.goto(EDITH)
    for width, is_cut in ((390, True), (1024, True), (1440, False)):
        await page.set_viewport_size({"width": width, "height": 900})
        scrolls = await page.locator(".strip .scrolls").evaluate("(box) => box.scrollWidth > box.clientWidth")
        assert scrolls == await page.get_by_text("scroll sideways").is_visible() == is_cut, width
