"""Enrolment, kits, discharge and readmission from the pages."""

import io
import time
from zipfile import ZipFile

import pytest
from aiohttp import FormData
from sqlalchemy import update

from gateway.daemon.config import Config
from gateway.hospital.admin import accounts, admissions
from gateway.hospital.care.patients import patient_row, plan_of
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from gateway.hospital.web.enrolling import LARGEST_UPLOAD
from gateway.settings import load
from tests.hospital.homes import Home, Ward, alert
from tests.hospital.office import ENROLMENT, bundle, homes_with_keys
from tests.hospital.servers import configure

KIT = "/patients/p-100/kit"
FILES = f"{KIT}/home-100.zip"


@pytest.fixture
def ward(tmp_path, database_url):
    _, settings = configure(tmp_path, database=database_url, homes=homes_with_keys(tmp_path))
    with Database(settings.hospital) as database:
        yield Ward(settings, database)


@pytest.fixture(autouse=True)
async def nurse(site):
    await site.sign_in("clinician")


async def enrol(site, **changes):
    summary = await site.submit("/enrol", ENROLMENT | changes)
    return await site.submit(summary.url.path, {})


async def upload(site, content, csrf=None):
    form = FormData({"csrf": csrf or (await site.form("/enrol"))["csrf"]})
    form.add_field("bundle", io.BytesIO(content), filename="patient.json")
    return await site.client.post("/enrol/bundle", data=form)


async def test_nobody_is_enrolled_before_the_summary_and_the_files_start_a_gateway(ward, site, tmp_path):
    summary = await site.submit("/enrol", ENROLMENT | {"allergies": "<b>Nuts", "presets": "copd"})
    assert "&lt;b&gt;Nuts" in await summary.text()
    assert ward.rows(tables.patients) == []
    await site.submit(summary.url.path, {})
    assert "Margaret" not in ward.rows(tables.drafts)[0].body
    archive = ZipFile(io.BytesIO(await (await site.submit(KIT, {}, to=FILES)).read()))
    archive.extractall(tmp_path / "kit")
    config = load(Config, tmp_path / "kit" / "home-100" / "config.toml")
    assert (config.patient.name, config.plan.presets) == ("Margaret Sample", ("copd",))
    assert archive.getinfo("home-100/gateway.key").external_attr >> 16 & 0o777 == 0o600
    done = [(each.who, each.action) for each in ward.rows(tables.audit) if each.detail == "home-100"]
    assert done == [("ann", "enrolled the patient"), ("ann", "issued a gateway's credentials")]


@pytest.mark.parametrize(
    ("field", "typed", "beside"),
    [
        ("patient", "p-001", "patient"),
        ("patient", "a/b", "patient"),
        ("gateway", "home-17", "gateway"),
        ("gateway", "_hospital", "gateway"),
        ("birth_date", "2999-01-01", "birth_date"),
        ("emergency_number", "abc", "emergency_number"),
        ("contacts.0.phone", "", "contacts.0.phone"),
        ("contacts.0.role", "relative", "contacts"),
        ("drugs", "x" * 201, "drugs"),
    ],
)
async def test_a_mistake_is_named_beside_its_field_and_the_typing_kept(ward, site, field, typed, beside):
    ward.enrol()
    response = await site.submit("/enrol", ENROLMENT | {field: typed})
    page = await response.text()
    assert (response.status, f'id="{beside}-error"' in page, ENROLMENT["address"] in page) == (
        400,
        True,
        True,
    )


async def test_a_bundles_summary_says_what_was_left_out(ward, site):
    form = await upload(site, bundle(birthDate="1948"))
    rest = {
        name: ENROLMENT[name]
        for name in ("emergency_number", "contacts.0.name", "contacts.0.phone", "gateway")
    }
    summary = await site.submit(form.url.path, rest | {"drugs": ""})
    remarks = (await summary.text()).partition('id="remarks"')[2]
    for words in ("Warfarin: stopped", "1 Procedure: not read", "removed on the form", "Ramipril"):
        assert words in remarks
    await site.submit(summary.url.path, {})
    assert ward.do(plan_of, "p-100").allergies == ("Penicillin",)
    assert ward.do(patient_row, "p-100").birth_date == "1948"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"", "not empty"),
        (lambda: b"[" * 100_000, "not JSON"),
        (lambda: bundle(deceasedBoolean=True), "has died"),
        (lambda: b" " * (LARGEST_UPLOAD + 5000), "over 8 MiB"),
    ],
)
async def test_a_bad_bundle_is_refused_with_the_reason(site, make, words):
    response = await upload(site, make())
    assert (response.status, words in await response.text()) == (400, True)


async def test_an_upload_may_be_larger_than_a_form_but_needs_the_forms_token(site):
    assert (await upload(site, bundle() + b" " * (LARGEST_UPLOAD // 2))).status == 200
    refused = await upload(site, bundle(), csrf="an earlier one")
    assert (refused.status, "choose the file again" in await refused.text()) == (403, True)


async def test_an_upload_after_the_sign_in_has_ended_says_so_and_leads_back(ward, site):
    csrf = (await site.form("/enrol"))["csrf"]
    ward.do(lambda sql: sql.execute(tables.secrets.delete()))
    asked = await upload(site, bundle(), csrf)
    assert "the file was not read" in await asked.text()
    assert (asked.url.path, asked.url.query["next"], ward.rows(tables.drafts)) == ("/sign-in", "/enrol", [])


@pytest.mark.parametrize(
    ("name", "born", "warned"),
    [
        ("O'Sample, Elodie", None, True),
        ("Élodie Other", "1948-05-17", True),
        ("Elody Annie OSampel", "1948-05-17", True),
        ("Elodie Other", "1950-01-01", False),
        ("Ben Placeholder", "1948-05-17", False),
    ],
)
def test_likely_duplicates(ward, name, born, warned):
    ward.enrol(name="Élodie Anne O\u2019Sample")
    assert bool(ward.do(admissions.likely_duplicates, name, born)) == warned


async def test_a_duplicate_needs_a_tick_that_was_given_on_seeing_it(ward, site):
    summary = (await site.submit("/enrol", ENROLMENT)).url.path
    before = await site.form(summary)
    ward.enrol(name="Margaret Ann Sample")
    assert (await site.client.post(summary, data=before | {"another": "y"})).status == 409
    assert (await site.submit(summary, {})).status == 409
    await site.submit(summary, {"another": "y"})
    assert len(ward.rows(tables.patients)) == 2


@pytest.mark.parametrize("since", ["an hour passed", "it connected", "it is another user's", "a discharge"])
async def test_the_files_are_for_one_user_for_a_while(ward, site, since):
    await enrol(site)
    form = await site.form(KIT)
    if since == "it connected":
        ward.manifest(Home("home-100", "p-100"))
    elif since == "a discharge":
        await site.submit("/patients/p-100/discharge", {})
    else:
        change = {"until": time.time()} if since == "an hour passed" else {"login": "ben"}
        ward.do(lambda sql: sql.execute(update(tables.kits).values(change)))
    assert (await site.client.post(FILES, data=form)).status == 400


async def test_only_an_admin_has_the_files_of_a_kit_in_use(ward, site):
    await enrol(site)
    ward.manifest(Home("home-100", "p-100"))
    assert (await site.submit(KIT, {}, to=f"{KIT}/files")).status == 400
    ward.do(accounts.save_user, accounts.User(login="ann", name="Ann", role="admin"))
    await site.submit(KIT, {}, to=f"{KIT}/files")
    assert (await site.submit(KIT, {}, to=FILES)).content_type == "application/zip"


async def test_no_kit_is_stopped_for_one_that_cannot_have_files(ward, site, tmp_path):
    await enrol(site)
    ward.enrol()
    assert "belongs to p-001" in await (await site.submit(KIT, {"gateway": "home-17"})).text()
    (tmp_path / "ca.key").unlink()
    assert "ca.key cannot be read" in await (await site.client.get("/enrol")).text()
    assert "ca.key cannot be read" in await (await site.submit(KIT, {"gateway": "home-101"})).text()
    assert ward.do(patient_row, "p-100").gateway == "home-100"


async def test_a_discharge_covers_only_the_alerts_that_it_showed(ward, site):
    home, path = ward.enrol(), "/patients/p-001/discharge"
    before = await site.form(path)
    ward.events(home, alert())
    refused = await site.client.post(path, data=before)
    assert (refused.status, "SpO2 82%" in await refused.text()) == (400, True)
    assert "urgent alert" in await (await site.submit("/patients/p-001/kit", {"gateway": "home-18"})).text()
    await site.submit(path, {})
    assert ward.do(plan_of, "p-001").status == "discharged"
    await site.submit("/patients/p-001/kit", {}, to="/patients/p-001/readmit")
    assert (ward.do(plan_of, "p-001").status, ward.do(patient_row, "p-001").gateway) == ("active", "home-17")
    assert [each.ended is None for each in ward.rows(tables.stays)] == [False, True]


async def test_the_languages_reach_the_gateways_configuration(site, tmp_path):
    await enrol(site, language="ko", **{"contacts.0.language": "es"})
    ZipFile(io.BytesIO(await (await site.submit(KIT, {}, to=FILES)).read())).extractall(tmp_path / "kit")
    config = load(Config, tmp_path / "kit" / "home-100" / "config.toml")
    assert (config.patient.language, config.contacts[0].language) == ("ko", "es")


async def test_a_hospital_number_is_kept_and_shows_up_a_duplicate(ward, site):
    await enrol(site, number="AB 123-456")
    assert "Margaret Sample" in await site.text("/?q=ab123456")
    assert [each.id for each in ward.do(admissions.likely_duplicates, "Peggy Other", None, "ab123456")] == [
        "p-100"
    ]


async def test_a_bundles_hospital_number_finds_them(site):
    draft = await upload(site, bundle(identifier=[{"value": "RX 4765919"}]))
    summary = await site.submit(draft.url.path, ENROLMENT)
    await site.submit(summary.url.path, {})
    assert "Margaret Sample" in await site.text("/?q=476+5919")


@pytest.mark.parametrize(
    ("slip", "words"), [({"patient": "P-001"}, "p-001 is already"), ({"gateway": "Home-17"}, "a kit home-17")]
)
async def test_an_id_is_not_new_for_its_capitals(ward, site, slip, words):
    ward.enrol()
    assert words in await (await site.submit("/enrol", ENROLMENT | slip)).text()


async def test_a_hospital_number_is_added_later_but_not_over_a_colleagues(ward, site):
    ward.enrol()
    path = "/patients/p-001/number"
    assert path in await site.text("/patients/p-001/plan")
    earlier = await site.form(path)
    await site.submit(path, {"number": "RX 4765919"})
    refusal = await site.client.post(path, data=earlier | {"number": "7"})
    assert "changed it to RX 4765919" in await refusal.text()
    assert "Test Patient" in await site.text("/?q=4765919")
