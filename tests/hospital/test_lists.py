"""Who is listed, in what order, and how they are found."""

import re
import time
from html import unescape

import pytest
from sqlalchemy import event, select

from gateway.domain.reading import IMPLAUSIBLE, Reading
from gateway.domain.records import ReviewRecord
from gateway.domain.times import DAY, HOUR
from gateway.hospital.admin import accounts, enrolment
from gateway.hospital.care import alerts, caseloads, reviews, search, weights
from gateway.hospital.care.patients import plan_of, save_plan, set_hospital_number
from gateway.hospital.db import tables
from tests.hospital.homes import alert, message, risk

GAINED = ReviewRecord("weight-high", ("2 kg gained",), None, None)
PEOPLE = {
    "p-1": "Margaret Anne Smith",
    "p-2": "Élodie Dupont-Müller",
    "p-3": "Seán O\u2019Brien",
    "p-4": "Rose Anne D'Arcy",
    "RX.4471": "Łukasz Sørensen",
    "p-6": "Мария Иванова",
}
SEARCHES = {
    "p-1": [
        "Margaret Smith",
        "Smith, Margaret",
        "smith,marg",
        "943 476 5919",
        "9434765919",
        "476-5919",
        "Mrs. Smith",
    ],
    "p-2": ["elodie", "ÉLODIE", "E\u0301lodie", "muller", "dupont muller", "Dupont-Muller"],
    "p-3": ["Sean", "O'Brien", "obrien", "o brien", "brien sean", "p-3"],
    "p-4": ["D\u2019Arcy", "darcy"],
    "RX.4471": ["lukasz sorensen", "rx 4471", "4471"],
    "p-6": ["иванова", "ivanova"],
    None: ["Margaret Jones", "Mrs", "%", "_", "'", "\0", "z " * 5000],
}


def found(ward, sought):
    return ward.do(lambda sql: sql.scalars(select(tables.patients.c.id).where(search.matching(sought))).all())


async def order(site, path):
    """Headings and patients, as they come."""
    return re.findall(r'id="section-([\w-]+)"|class="name"><a [^>]*>([^<]+)', await site.text(path))


async def lines(site, path="/"):
    return [f"#{section}" if section else unescape(name) for section, name in await order(site, path)]


def test_search_finds_a_patient_however_they_are_typed(ward):
    for number, (patient, name) in enumerate(PEOPLE.items()):
        ward.enrol(f"home-{number}", patient, name=name)
    ward.do(set_hospital_number, "p-1", "943 476 5919")
    for patient, searches in SEARCHES.items():
        for sought in searches:
            assert found(ward, sought) == ([patient] if patient else []), sought

    plan = ward.do(plan_of, "p-1")
    renamed = plan.patient.model_copy(update={"name": "Margaret Jones"})
    ward.do(save_plan, plan.model_copy(update={"patient": renamed}), "Test")
    assert [found(ward, each) for each in ("smith", "jones 9434765919")] == [[], ["p-1"]]


@pytest.fixture
def day(ward):
    """Each patient is named for what they need. The alphabet would put them the other way round."""
    names = [
        "Z emergent",
        "Y taken",
        "X check",
        "W serious",
        "V owned",
        "U message",
        "T offline",
        "S unknown",
    ]
    homes = {name[0]: ward.enrol(f"home-{name[0]}", name[0], name=name) for name in [*names, "R normal"]}
    for key, level in zip(
        "ZYXWVUTSR", ["emergent"] * 2 + ["serious"] * 3 + ["normal"] * 2 + ["unknown", "normal"], strict=True
    ):
        ward.manifest(homes[key], level=level)
    for key, record in zip(
        "ZYXVWU", (alert(), alert(), alert(kind="unconfirmed"), GAINED, GAINED, message("Hello")), strict=True
    ):
        ward.events(homes[key], record)
    ward.do(alerts.answer, tables.key_of("home-Y", "a.1"), "Dr A", "acknowledge")
    ward.do(reviews.take, ward.rows(tables.reviews)[0].key, "Dr A")
    ward.send(homes["T"], "status", b'{"online": false}')
    ward.enrol("home-A", "A", name="A kit")
    return [*names, "R normal"]


async def test_the_ward_is_in_order_of_need_with_kits_apart(ward, site, day):
    for number in range(54):
        ward.enrol(f"kit-{number}", f"k-{number}", name="A kit")
    await site.sign_in()
    assert await lines(site) == [*day, "#kits", *["A kit"] * 41]
    assert await lines(site, "/?state=offline") == ["T offline"]
    assert await lines(site, "/?state=awaited&page=2") == ["#kits", *["A kit"] * 5]


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 4])
async def test_the_worklists_pages_leave_out_no_line_and_repeat_none(site, day, monkeypatch, size):
    await site.sign_in()
    whole = [each for each in await lines(site, "/reviews") if each[0] != "#"]
    monkeypatch.setattr("gateway.hospital.web.worklist._ON_SCREEN", size)
    pages = [await lines(site, f"/reviews?page={page}") for page in range(1, len(whole) // size + 2)]
    assert [each for page in pages for each in page if each[0] != "#"] == whole
    assert len(whole) > 2 * size


async def test_a_replacement_that_has_not_connected_is_offline_and_not_in_the_post(ward, site):
    ward.manifest(ward.enrol())
    ward.do(enrolment.reassign, "home-18", "p-001", by="Test")
    await site.sign_in()
    assert await lines(site, "/?state=offline") == ["Test Patient"]


async def test_the_worklist_is_the_days_work_in_order(site, day):
    await site.sign_in()
    assert await lines(site, "/reviews") == [
        *("#alerts", "Z emergent", "X check"),
        *("#messages", "U message"),
        *("#reviews", "V owned", "W serious"),
        *("#missed", "T offline", "S unknown"),
        *("#in-hand", "Y taken"),
        *("#rest", "R normal"),
        *("#kits", "A kit"),
    ]


async def test_a_nurse_works_her_own_caseload_and_is_told_what_waits_beyond_it(ward, site, day):
    await site.sign_in("clinician")
    await site.submit("/caseloads", {"move.X": "none", "move.R": "none", "to": "@ann"})
    assert await lines(site, "/reviews") == ["#alerts", "X check", "#rest", "R normal"]
    page = await site.text("/reviews")
    assert "1 patient with an unanswered alert" in page and "of other patients: 3" in page
    assert await lines(site, "/?caseload=@ann") == ["X check", "R normal"]
    assert len(await lines(site, "/?caseload=none")) == len(await lines(site, "/")) - 2
    assert await lines(site, "/reviews?q=unknown") == ["#missed", "S unknown"]
    assert "Caseload of Dr Ann Example" in await site.text("/patients/X")
    audited = [(row.action, row.patient) for row in ward.rows(tables.audit)]
    assert {("changed a caseload", "X"), ("saw them on the worklist", "S")} <= set(audited)


async def test_a_move_covers_only_the_caseloads_that_were_shown_and_ends_when_the_nurse_leaves(ward, site):
    for patient in ("p-1", "p-2"):
        ward.enrol(f"home-{patient}", patient)
    ward.do(accounts.save_user, accounts.User(login="bob", name="Nurse Bob", role="clinician"))
    await site.sign_in()
    ward.do(caseloads.assign, {"p-2": None}, "bob", "Nurse Bob")
    for form, status in (
        ({"move.p-1": "none", "move.p-2": "none", "to": "@ann"}, 409),
        ({"move.p-1": "none", "to": "@nobody-known"}, 400),
        ({"to": "@ann"}, 400),
    ):
        assert (await site.submit("/caseloads", form)).status == status
    assert [row.nurse for row in ward.rows(tables.patients)] == [None, "bob"]
    ward.do(accounts.remove_user, "bob")
    assert [row.nurse for row in ward.rows(tables.patients)] == [None, None]


async def test_weight_is_shown_with_its_change_and_a_likely_error_is_left_out(ward, site):
    home, now = ward.enrol(), time.time()
    weighings = {20 * DAY: 60, 7 * DAY + HOUR: 70, 3 * DAY: 69, DAY + HOUR: 72.8, HOUR: 72.5, 0: 72.4}
    ward.readings(home, *(home.reading(now - ago, interval=None, weight=kg) for ago, kg in weighings.items()))
    ward.readings(
        home, home.record(Reading("scale", {"weight": 20}, {f"{IMPLAUSIBLE}weight": True}), now - DAY)
    )
    assert ward.do(weights.changes, ["p-001"]) == {"p-001": [(-0.4, 1), (2.4, 7)]}
    await site.sign_in()
    for path in ("/", "/reviews"):
        assert re.search(r"72\.4.+\u22120\.4 in 1 d.+\+2\.4 in 7 d", await site.text(path), re.DOTALL)


@pytest.mark.parametrize("path", ["/", "/reviews"])
async def test_more_patients_take_no_more_queries(ward, site, day, path):
    async def queries():
        await site.text(path)
        asked.clear()
        await site.text(path)
        return sum(each.startswith("SELECT") for each in asked)

    asked = []
    event.listen(ward.database._engine, "before_cursor_execute", lambda *about: asked.append(about[2]))
    await site.sign_in()
    few = await queries()
    for number in range(8):
        ward.events(
            ward.enrol(f"more-{number}", f"m-{number}"), risk("emergent"), alert(), GAINED, message("Hello")
        )
    assert 0 < await queries() <= few
