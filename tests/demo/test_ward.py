import time
from datetime import UTC, datetime

import aiohttp
import pytest
from yarl import URL

from gateway.demo import ward as demo_ward
from gateway.demo.cases import CASES
from gateway.demo.homes import HOMES
from gateway.demo.staff import take_on_staff
from gateway.demo.stage import staged
from gateway.domain.times import DAY, HOUR
from gateway.hospital.care import census
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from tests.hospital.client import Browser
from tests.hospital.homes import Ward
from tests.hospital.office import ENROLMENT
from tests.hospital.servers import configure
from tests.support.network import until


@pytest.mark.parametrize("hour", [3, *(pytest.param(h, marks=pytest.mark.slow) for h in (7.9, 9.5, 14, 23))])
def test_each_case_shows_what_it_is_there_for_at_any_time_of_day(tmp_path, hour):
    _, settings = configure(tmp_path)
    start, key = time.time() // DAY * DAY + hour * HOUR, settings.hospital.signing_key.get_secret_value()
    with Database(settings.hospital) as database:
        ward = Ward(settings, database)
        ward.do(take_on_staff)
        for case in CASES:
            ward.do(demo_ward.act_out, case, key, tmp_path, start)
        instant = census.Instant(start, datetime.fromtimestamp(start, UTC).date().isoformat())
        everyone = ward.do(census.patient_states, [row.id for row in ward.rows(tables.patients)], instant)
        reviews, alerts = ward.rows(tables.reviews), ward.rows(tables.alerts)
        plans, aside = ward.rows(tables.plans), ward.rows(tables.aside)
    states = {each.name: census.shown_state(each.state, each.awaits_a_kit) for each in everyone.values()}
    assert {name: state for name, state in states.items() if state != "normal"} == {
        "Margaret Anne Example": "serious",
        "Seán O'Sample": "serious",
        "Élodie Exemple": "serious",
        "Walter Specimen": "unknown",
        "Ingrid Mustermann": "offline",
        "Kwame Fictional": "away",
        "Dorothy Dummy": "discharged",
        "Åsa Provperson": "awaited",
        "Luca D'Esempio": "awaited",
    }
    assert {each.nurse for each in everyone.values()} == {"noor", "tomas"}
    still_open = str([(each.reasons, each.note) for each in reviews if not each.closed])
    for words in ("kg", "Rescue pack", "Consider starting", "water tablets"):
        assert words in still_open
    assert [round(each.answered - each.opened) for each in alerts if each.ending == "false_alarm"] == [120]
    assert [round((start - each.time) / DAY) for each in plans if each.patient == "p-004"] == [35, 19, 9]
    assert aside == []


@pytest.mark.slow
async def test_the_ward_fills_its_homes_carry_on_and_a_patient_can_be_enrolled(tmp_path, monkeypatch):
    monkeypatch.setattr(demo_ward, "MANIFEST_INTERVAL", 1)
    async with staged(tmp_path) as stage:
        link = URL(stage.sign_in_link)
        _, settings = configure(tmp_path / "home-1", hospital={"state_dir": str(tmp_path)})
        jar = aiohttp.CookieJar(unsafe=True)
        async with aiohttp.ClientSession(link.origin(), cookie_jar=jar) as client:
            with Database(settings.hospital) as database:
                ward = Ward(settings, database)
                site = Browser(ward, client)
                await client.get(link.path)
                await until(lambda: len(ward.rows(tables.patients)) == len(CASES) + len(HOMES), 90)
                assert "Failed:" in await site.text("/patients/p-005")

                filled = time.time()
                online = {case.gateway for case in CASES if case.vitals and not case.unplugged}
                await until(
                    lambda: (
                        online
                        <= {g.id for g in ward.rows(tables.gateways) if (g.manifest_time or 0) > filled}
                    )
                )
                await site.submit("/patients/p-012/plan", {"allergies": "Latex"})
                await until(
                    lambda: any(
                        g.id == "home-12" and g.summary["plan_version"] == 2
                        for g in ward.rows(tables.gateways)
                    )
                )

                summary = await site.submit("/enrol", ENROLMENT | {"contacts.0.phone": "202 555 0199"})
                await site.submit(summary.url.path, {})
                assert (
                    await site.submit("/patients/p-100/kit", {}, to="/patients/p-100/kit/home-100.zip")
                ).ok
                assert "Margaret Sample" in await site.text("/")
