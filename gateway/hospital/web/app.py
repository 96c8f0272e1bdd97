"""Every address that the server answers, but for those in `monitoring.endpoints`."""

import asyncio
from contextlib import suppress
from functools import partial

from aiohttp import web

from gateway import charts
from gateway.hospital import export
from gateway.hospital.admin import audit
from gateway.hospital.admin.accounts import CLINICAL
from gateway.hospital.care.patients import NotFound, patient_row
from gateway.hospital.db.database import Database
from gateway.hospital.fhir.api import FhirApi
from gateway.hospital.link import Link
from gateway.hospital.problems import PROBLEMS, Problems
from gateway.hospital.settings import Settings
from gateway.hospital.web import (
    answers,
    audit_page,
    bundles,
    caseloads,
    letters,
    lists,
    office,
    patient,
    plan_form,
    plan_history,
    recordings,
    routing_form,
    ward,
    ward_handover,
    worklist,
)
from gateway.hospital.web.dead_ends import with_a_way_on
from gateway.hospital.web.guard import LARGEST_FORM, survive_the_database
from gateway.hospital.web.signing_in import SigningIn
from gateway.hospital.web.site import Site
from gateway.hospital.web.urls import Urls

_PATIENT = "/patients/{patient:[A-Za-z0-9.-]+}"
_KEY = "{key:[0-9]{1,19}}"
_RECORD = "{run:[0-9]{1,19}}-{seq:[0-9]{1,10}}"
_LUNG = f"{_PATIENT}/lungs/{_RECORD}.{{format:png|flac}}"


def make_app(settings: Settings, database: Database, link: Link) -> web.Application:
    app = web.Application(middlewares=[survive_the_database], client_max_size=LARGEST_FORM)
    site = Site(settings, database, link, Urls(app.router))
    signing_in = SigningIn(site)
    app.middlewares.append(with_a_way_on(site))
    app[PROBLEMS] = Problems()
    app.on_response_prepare.append(site.guard.add_headers)
    app.add_routes(
        [
            web.get("/sign-in", signing_in.form, name="sign_in"),
            web.post("/sign-in", signing_in.with_password),
            web.get("/sign-in/{token}", signing_in.with_link, allow_head=False, name="sign_in_link"),
            web.post("/sign-out", signing_in.sign_out, name="sign_out"),
            web.get("/account", signing_in.account, name="account"),
            web.post("/account", signing_in.set_password),
            web.get("/", site.shows(ward.show, "the ward"), name="ward"),
            web.get("/reviews", site.shows(worklist.show, "the worklist"), name="worklist"),
            web.post(f"/reviews/{_KEY}", site.does(answers.work_on_review), name="review"),
            web.post(f"/messages/{_KEY}", site.does(answers.read_message), name="message"),
            web.get("/caseloads", site.shows(caseloads.show, "the caseloads"), name="caseloads"),
            web.post("/caseloads", site.does(caseloads.assign)),
            web.get("/fleet", site.shows(lists.fleet, "the fleet", (*CLINICAL, "engineer")), name="fleet"),
            web.get("/audit", site.shows(audit_page.show, "the audit trail", ["admin"]), name="audit"),
            web.get("/routing", site.shows(routing_form.show, "the routing"), name="routing"),
            web.post("/routing", site.does(routing_form.save)),
            web.post(f"/alerts/{_KEY}", site.does(answers.answer_alert), name="alert"),
            web.get(_PATIENT, site.shows(patient.chart, "the patient"), name="patient"),
            web.get(f"{_PATIENT}/handover", site.shows(patient.handover, "the handover"), name="handover"),
            web.get(
                f"{_PATIENT}/timeline", site.shows(patient.whole_timeline, "the timeline"), name="timeline"
            ),
            web.get(f"{_PATIENT}/plan", site.shows(plan_form.show, "the care plan"), name="plan"),
            web.post(f"{_PATIENT}/plan", site.does(plan_form.save)),
            web.post(f"{_PATIENT}/letters", site.does(letters.send), name="letter"),
            web.get(
                _PATIENT + "/plan/{key:[0-9]{1,12}}",
                site.shows(plan_history.show, "a version of the care plan"),
                name="plan_version",
            ),
            web.get(f"{_PATIENT}/readings.csv", partial(_download, site), name="readings"),
            web.get(
                f"{_PATIENT}/recordings",
                site.shows(patient.all_recordings, "the recordings"),
                name="recordings",
            ),
            web.get(
                f"{_PATIENT}/recordings/{_RECORD}",
                site.shows(recordings.recording, "a recording"),
                name="recording",
            ),
            web.get("/handover", site.shows(ward_handover.show, "the ward's handover"), name="ward_handover"),
            web.get(_LUNG, site.shows(recordings.lung_media, "a lung recording"), name="lung"),
            *office.routes(site, _PATIENT),
            web.route("*", "/fhir{rest:(/.*)?}", FhirApi(settings, database, site.guard).handle),
            web.get("/static/site.css", bundles.STYLE.serve, name="style"),
            web.get("/static/site.js", bundles.SCRIPT.serve, name="script"),
            web.static("/static", bundles.STATIC, name="static", append_version=True),
            web.static("/static/charts", charts.STATIC, name="chart_static", append_version=True),
        ]
    )
    return app


async def _download(site: Site, request: web.Request) -> web.StreamResponse:
    session, chosen = await site.session(request, CLINICAL), request.match_info["patient"]
    try:
        await site.database.read(patient_row, chosen)
    except NotFound:
        raise web.HTTPNotFound from None
    await site.database.write(
        audit.record, session.user.login, site.guard.address(request), "exported readings", chosen
    )
    response = web.StreamResponse(headers={"Content-Disposition": f'attachment; filename="{chosen}.csv"'})
    response.content_type, response.charset = "text/csv", "utf-8"
    await response.prepare(request)
    chunks = export.readings_csv(site.database, [chosen])
    # They may cancel the download.
    with suppress(ConnectionResetError):
        while chunk := await asyncio.to_thread(next, chunks, ""):
            await response.write(chunk.encode())
    return response
