import asyncio
import csv
import io
import ssl
import time
from base64 import b64decode
from dataclasses import replace

import aiohttp
import pytest
import trustme
from sqlalchemy import update

from gateway.domain import records
from gateway.domain.errors import VitalgateError
from gateway.hospital.admin import accounts
from gateway.hospital.care import weekdays
from gateway.hospital.care.patients import plan_of
from gateway.hospital.care.routing import load_routing
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from gateway.hospital.ingest.filing import file_messages
from gateway.hospital.ingest.homes import lock_homes
from gateway.hospital.link import Link
from gateway.hospital.server import running
from gateway.wire.records import batch
from tests.hospital.homes import alert, risk
from tests.hospital.scene import decision, lung, strip
from tests.hospital.servers import configure
from tests.support.network import free_port

PASSWORD = "four plain words here"
PLAN = "/patients/p-001/plan"
PAGES = [
    "/",
    "/reviews",
    "/fleet",
    "/routing",
    "/audit",
    *(f"/patients/p-001{each}" for each in ("", "/handover", "/timeline", "/plan")),
]

pytestmark = pytest.mark.usefixtures("cheap_hashes")


async def test_every_route_but_the_public_ones_needs_a_sign_in(ward, site):
    ward.enrol()
    examples = {"patient": "p-001", "key": "1", "run": "1", "seq": "1", "format": "png", "rest": "/Patient"}
    examples |= {"draft": "0" * 16, "gateway": "home-17", "month": "2026-01", "login": "ann"}
    routes = [each for each in site.client.app.router.routes() if each.method != "HEAD"]
    guarded = [each for each in routes if not each.resource.canonical.startswith(("/sign-", "/static"))]
    assert len(guarded) > 15
    for route in guarded:
        method, path = route.method.replace("*", "GET"), route.resource.canonical.format(**examples)
        response = await site.client.request(method, path, allow_redirects=False)
        assert response.status == 401 or response.headers["Location"].startswith("/sign-in"), path


async def test_a_link_works_once_and_a_password_then_signs_in(ward, site):
    await site.sign_in()
    link = ward.do(accounts.sign_in_path, "ann")
    await site.client.get(link)
    site.client.session.cookie_jar.clear()
    assert (await site.client.get(link)).status == 403

    await site.sign_in()
    assert (await site.submit("/account", {"new": "short", "again": "short"})).status == 400
    await site.submit("/account", {"new": PASSWORD, "again": PASSWORD})
    assert ward.rows(tables.users)[0].password.startswith("$argon2id$")
    assert len(ward.rows(tables.secrets)) == 1
    assert (
        await site.submit("/account", {"old": "wrong", "new": PASSWORD * 2, "again": PASSWORD * 2})
    ).status == 401

    await site.submit("/", {}, to="/sign-out")
    assert ward.rows(tables.secrets) == []
    for wanted, reached in (("/fleet", "/fleet"), ("//elsewhere.invalid", "/")):
        fields = await site.form("/sign-in") | {"login": "Ann", "password": PASSWORD}
        response = await site.client.post(f"/sign-in?next={wanted}", data=fields, allow_redirects=False)
        assert response.headers["Location"] == reached
        assert "HttpOnly" in response.headers["Set-Cookie"]


async def test_wrong_passwords_are_limited_and_a_new_user_has_none(ward, site):
    ward.do(accounts.save_user, accounts.User(login="ann", name="Ann", role="admin"))
    tries = [
        (await site.submit("/sign-in", {"login": "ann", "password": each})).status for each in ["", *"abcd"]
    ]
    assert tries == [401] * 5
    assert (await site.submit("/sign-in", {"login": "ann", "password": PASSWORD})).status == 429


async def test_pages_leave_loopback_only_over_tls_and_then_the_cookie_is_secure(tmp_path):
    with pytest.raises(VitalgateError, match="only on loopback"):
        configure(tmp_path, web={"host": "192.0.2.1"})
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "web.pem")
    _, settings = configure(tmp_path, f"mqtt://127.0.0.1:{free_port()}", web={"cert_file": "web.pem"})
    with Database(settings.hospital) as database:
        async with (
            running(settings, database, Link(settings, database)) as url,
            aiohttp.ClientSession() as client,
        ):
            headers = (await client.get(f"{url}/sign-in", ssl=trusting)).headers
    assert "Secure" in headers["Set-Cookie"]
    assert "default-src 'none'" in headers["Content-Security-Policy"]


async def test_a_session_expires(ward, site):
    await site.sign_in()
    ward.do(lambda sql: sql.execute(update(tables.secrets).values(expires=time.time())))
    assert (await site.client.get("/", headers={"X-Shown-Revision": "0"})).status == 401


async def test_a_form_from_elsewhere_or_too_large_changes_nothing(ward, site):
    ward.enrol()
    await site.sign_in()
    form = await site.form(PLAN)
    assert (await site.client.post(PLAN, data=form | {"csrf": "0" * 64})).status == 403
    assert (await site.client.post(PLAN, data=form, headers={"Sec-Fetch-Site": "same-site"})).status == 403
    assert (await site.client.post(PLAN, data=form | {"history": "x" * 2**20})).status == 413
    assert ward.do(plan_of, "p-001").version == 1


async def test_the_fleet_calls_no_pendant_disconnected_and_no_wired_button_silent(ward, site):
    sensors = {
        "neck": {"connected": False, "battery": 90, "silent_seconds": 8, "button": "pendant"},
        "bed": {"connected": True, "battery": None, "silent_seconds": 3 * 86400, "button": "wired"},
        "home screen": {"connected": False, "battery": None, "silent_seconds": 3 * 86400, "button": "screen"},
    }
    ward.manifest(ward.enrol(), sensors=sensors)
    page = await (await site.sign_in("engineer")).text()
    assert "neck: wireless button, battery 90%<" in page
    assert "bed: connected, pressed 3 d ago<" in page
    assert "home screen: help button, silent 3 d<" in page


async def test_an_engineer_sees_the_fleet_and_no_patient(ward, site):
    home = ward.enrol()
    ward.manifest(
        home, problems={"disk": "nearly full"}, backlog=431, figures={"disk_free_mb": 12.34, "odd%d": 1}
    )
    page = await (await site.sign_in("engineer")).text()
    assert all(
        words in page for words in ("home-17", "Disk: nearly full", "431", "12.3 MB free", "battery 80%")
    )
    assert "Test Patient" not in page
    for path in ("/patients/p-001", "/patients/p-001/readings.csv", "/reviews", "/audit", "/fhir/Patient"):
        assert (await site.client.get(path)).status in (401, 403)


async def test_every_kind_of_record_shows_and_peoples_text_stays_text(ward, site):
    odd = "<script>x</script>"
    home = ward.enrol(name=odd, history=odd, conditions=[odd], allergies=[odd])
    ward.readings(
        home, home.reading(sensor=odd), home.reading(interval=None, systolic=120, diastolic=80, glucose=99)
    )
    ward.events(
        home,
        risk("emergent", odd),
        alert(reason=odd),
        alert("acknowledged", by=odd),
        records.ReviewRecord(odd, (odd,), decision("serious", "medication"), None),
        records.AdviceRecord(1, odd, (odd,), None),
        records.DecisionRecord("medication", None, (odd,)),
        records.MessageRecord(odd, "relative", odd),
        records.SilenceRecord(odd, 60, odd),
        records.SymptomRecord("dizzy"),
        records.NightRecord(14, 81, 300, 20000),
        records.OutlookRecord((odd,), "learning", (), None, 0.1, (), 1),
        records.BeatsRecord(odd, 0, 0, 0, None, None),
        records.StripRecord(odd, "vf", 0, (), 0),
        strip(),
        lung(),
        records.UpdateRecord("plan", 1, False, odd),
        records.LossRecord(odd, None, None),
        records.StartRecord(True),
    )
    ward.manifest(home, level="emergent", reasons=[odd], version=odd, problems={odd: odd})
    await site.sign_in()
    pages = {path: await site.text(path) for path in PAGES}

    assert ward.rows(tables.aside) == []
    assert not any(odd in page for page in pages.values())
    shown = (
        "Still learning",
        "Too few readings",
        "14 dips",
        "25 mm/s",
        "children only",
        "Emergency &lt; 85",
        "Check &lt; 88",
        "Page &lt; 92",
        "refused",
    )
    assert [words for words in shown if words not in pages["/patients/p-001"]] == []
    assert "25 mm/s" in pages["/patients/p-001/handover"]
    seen = {(row.who, row.action, row.patient) for row in ward.rows(tables.audit)}
    assert {("ann", "saw the ward", None), ("ann", "saw the handover", "p-001")} <= seen


@pytest.mark.parametrize(
    "query", ["page=-1", "page=99999999999999999999", "span=x&until=1", "q=%25%00&state=x", "before=9"]
)
async def test_odd_addresses_still_give_a_page(ward, site, query):
    ward.enrol()
    await site.sign_in()
    for path in ("/", "/audit", "/patients/p-001", "/patients/p-001/timeline"):
        await site.text(f"{path}?{query}")
    assert (await site.client.get("/patients/nobody")).status == 404
    assert (await site.submit("/", {"answer": "close"}, to=f"/alerts/{'9' * 19}")).status == 404


async def test_saving_an_untouched_plan_changes_only_its_version(ward, site):
    ward.enrol(
        presets=["heart-failure", "copd"],
        stream={"spo2": {"serious": ["< 89 for 5 min", "< 91 for 1 h"]}},
        spot={"systolic": {"confirm": [">= 190"]}},
        schedule={"weight": [], "systolic": ["08:00", "20:30"]},
        exercise_hours=["10:00-11:00"],
        hypertension={"start": "2026-01-05", "prescribed": ["Ramipril, 5 mg"]},
        usual_news2=0,
        resuscitation="do_not_attempt",
        on_oxygen=True,
        history="One line.\nAnother & more.",
        drugs=["A; then B", "C"],
    )
    before = ward.do(plan_of, "p-001")
    await site.sign_in()
    await site.submit(PLAN, {})
    assert ward.do(plan_of, "p-001").model_dump() == before.model_dump() | {"version": 2}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"stream.spo2.emergent": "< 50 for 1 h"}, "is unsafe"),
        ({"spot.spo2.emergent": "> 85"}, "check its sign"),
        ({"contacts.0.role": "relative"}, "nobody would be paged"),
        ({"emergency_number": ""}, "Emergency number: fill this in"),
    ],
)
async def test_a_bad_plan_is_refused_with_the_reason_and_the_typing_is_kept(ward, site, changes, words):
    ward.enrol()
    await site.sign_in()
    response = await site.submit(PLAN, changes | {"drugs": "Typed with care"})
    page = await response.text()
    assert (response.status, words in page, "Typed with care" in page) == (400, True, True)
    assert ward.do(plan_of, "p-001").version == 1


async def test_the_rota_and_routes_are_edited(ward, site):
    await site.sign_in()
    before = ward.do(load_routing)[1].routes
    new = {
        f"routes.{len(before)}.{name}": text
        for name, text in {"findings": "stroke", "department": "Stroke unit", "place": "2"}.items()
    }
    shift = {"rota.0.department": "Stroke unit", "rota.0.name": "Dr New", "rota.0.phone": "+1 202 555 0111"}
    shift["rota.0.days"] = list(weekdays.SHORT)
    page = await (await site.submit("/routing", new | shift)).text()

    after = ward.do(load_routing)[1].routes
    assert (after[1].department, after[:1] + after[2:]) == ("Stroke unit", before)
    assert "Dr New, then Switchboard" in page


async def test_a_review_is_taken_noted_snoozed_and_closed(ward, site):
    ward.events(ward.enrol(), records.ReviewRecord("weight-high", ("2 kg gained",), None, None))
    await site.sign_in()
    address = f"/reviews/{ward.rows(tables.reviews)[0].key}"
    await site.submit("/reviews", {"do": "take", "note": "Rang her"}, to=address)
    assert "Rang her" in await site.text("/reviews?view=mine")
    assert (await site.submit("/reviews", {"do": "close"}, to=address)).status == 400
    await site.submit("/reviews", {"do": "snooze", "hours": "4"}, to=address)
    assert "2 kg gained" not in await site.text("/reviews")
    await site.submit("/reviews?view=snoozed", {"do": "close", "outcome": "admitted"}, to=address)
    [review] = ward.rows(tables.reviews)
    assert (review.owner, review.note[-8:], review.outcome) == ("Dr Ann Example", "Rang her", "admitted")


async def test_the_csv_has_every_reading_once_and_no_formula(ward, site, monkeypatch):
    monkeypatch.setattr("gateway.hospital.storage.finding._A_PAGE", 2)
    home = ward.enrol()
    ward.readings(home, *(home.reading(1_767_268_800, sensor="=1+1", spo2=90 + n) for n in range(5)))
    await site.sign_in()
    rows = list(csv.DictReader(io.StringIO(await site.text("/patients/p-001/readings.csv"))))
    assert [(row["spo2"], row["sensor"], row["weight"]) for row in rows] == [
        (str(90 + n), "'=1+1", "") for n in range(5)
    ]


@pytest.mark.parametrize("database_url", [pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True)
async def test_a_page_does_not_wait_for_readings_that_wait_for_another_receiver(ward, site):
    home = ward.enrol()
    await site.sign_in()
    with ward.database.writing() as other_receiver:
        lock_homes(other_receiver, [home.gateway], skip_busy=False)
        message = home.message("readings", batch([home.reading()]))
        storing = asyncio.create_task(ward.database.write(file_messages, [message]))
        assert "Test Patient" in await asyncio.wait_for(site.text("/patients/p-001"), 30)
        assert not storing.done()
    await storing
    assert len(ward.rows(tables.readings)) == 1


async def test_an_incomplete_news2_says_what_it_lacks(ward, site):
    ward.events(ward.enrol(), replace(risk("emergent"), news2_lacks=("resp_rate",)))
    await site.sign_in()
    for path in ("/patients/p-001", "/patients/p-001/handover", "/fhir/RiskAssessment"):
        assert "without respiration" in await site.text(path)


@pytest.mark.parametrize(
    ("asked", "status", "part"),
    [
        ("bytes=0-1", 206, slice(2)),
        ("bytes=10-", 206, slice(10, None)),
        ("bytes=-10", 206, slice(-10, None)),
        ("bytes=99999999-", 200, slice(None)),
        ("lines=x", 200, slice(None)),
    ],
)
async def test_a_player_can_seek_in_a_recording(ward, site, asked, status, part):
    home, recording = ward.enrol(), lung()
    ward.events(home, recording)
    await site.sign_in()
    path = f"/patients/p-001/lungs/{tables.key_of(home.gateway, home.run)}-1.flac"
    response = await site.client.get(path, headers={"Range": asked})
    assert (response.status, await response.read()) == (status, b64decode(recording.audio_flac)[part])


@pytest.mark.parametrize("header", [b"Host: [broken", b"Host: x\r\nCookie : a-secret"])
async def test_a_malformed_request_is_refused_and_never_logged(ward, caplog, header):
    async with running(ward.settings, ward.database, Link(ward.settings, ward.database)):
        reader, writer = await asyncio.open_connection("127.0.0.1", ward.settings.web.port)
        writer.write(b"GET /fhir/metadata HTTP/1.1\r\n" + header + b"\r\n\r\n")
        assert b" 400 " in await reader.readline()
        writer.close()
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize(
    ("interval", "age", "old"),
    [
        (1, 10, False),
        (1, 40, True),
        (60, 150, False),
        (60, 200, True),
        (None, 129_000, False),
        (None, 130_000, True),
    ],
)
async def test_a_value_past_its_freshness_is_shown_as_old(ward, site, interval, age, old):
    home = ward.enrol()
    ward.readings(home, home.reading(time.time() - age, interval=interval, spo2=97))
    await site.sign_in()
    for path in ("/", "/patients/p-001"):
        assert f'class="value{" old" if old else ""}">97' in await site.text(path)
    assert ("97 (old)" in await site.text("/patients/p-001/handover")) == old


async def test_allergies_and_drugs_stand_beside_advice_and_withdrawn_advice_is_gone(ward, site):
    home = ward.enrol(allergies=["Latex"], drugs=["Metformin 1 g"])
    ward.events(
        home,
        records.AdviceRecord(1, "Consider starting ramipril.", (), decision("serious", "ramipril")),
        records.AdviceRecord(1, "The earlier advice is withdrawn.", (), None),
    )
    await site.sign_in()
    for path in ("/reviews", "/patients/p-001", "/patients/p-001/timeline", "/patients/p-001/handover"):
        page = await site.text(path)
        assert "Allergies: Latex" in page, path
        assert "Metformin 1 g" in page, path
    assert "ramipril" not in (await site.text("/reviews")).lower()
