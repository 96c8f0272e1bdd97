"""Enrolling a patient: a bundle or an empty form, then a summary, and only then the enrolment."""

import asyncio
import time
from dataclasses import replace
from datetime import date, datetime
from hashlib import sha256

from aiohttp import web
from multidict import MultiDict
from sqlalchemy import Connection
from wtforms import BooleanField, FileField

from gateway.domain.careplan import CarePlan
from gateway.domain.errors import VitalgateError
from gateway.hospital.admin import accounts, admissions, drafts, kits
from gateway.hospital.admin.accounts import CLINICAL
from gateway.hospital.admin.drafts import Draft
from gateway.hospital.admin.first_plan import remarks
from gateway.hospital.fhir.bundle import Bundle
from gateway.hospital.fhir.history import MedicalHistory, history_in
from gateway.hospital.web.enrol_fields import EnrolForm, starting_values
from gateway.hospital.web.forms import Form, complain
from gateway.hospital.web.site import Site
from gateway.hospital.web.views import Page, PageRequest, Redirect

LARGEST_UPLOAD = 8 * 2**20
_TOO_LARGE = f"the file is over {LARGEST_UPLOAD >> 20} MiB; export it without its observations"
_EARLIER_SIGN_IN = "the page was opened under a sign-in that has ended; choose the file again"


class BundleForm(Form):
    bundle = FileField(
        "FHIR bundle", description=f"R4 JSON with one patient, up to {LARGEST_UPLOAD >> 20} MiB"
    )


class ConfirmForm(Form):
    another = BooleanField("I have checked, and this is a different person")


async def upload(site: Site, request: web.Request) -> web.Response:
    """The bundle is read outside any transaction, so that a large one holds up no emergency."""
    if not await site.database.read(accounts.session_of, site.guard.token(request)):
        # Typing is held in the page, but a file is not read for somebody unknown.
        raise web.HTTPSeeOther(site.url("sign_in").with_query(next=site.url("enrol").path, unread="file"))
    session, form = await site.session(request, CLINICAL), BundleForm()
    today = datetime.now(site.settings.hospital.zone).date()
    try:
        content = await site.guard.file(request, "bundle", LARGEST_UPLOAD)
        draft = Draft(history=await asyncio.to_thread(_read, content, today))
    except VitalgateError as error:
        problem, status = str(error), 400
    except web.HTTPRequestEntityTooLarge:
        problem, status = _TOO_LARGE, 400
    except web.HTTPForbidden:
        problem, status = _EARLIER_SIGN_IN, 403
    else:
        await site.database.write(drafts.save, draft, session.user.login, time.time())
        return await site.respond(request, Redirect(site.url("enrol_draft", draft=draft.id)))
    complain(form.bundle, problem)
    return await site.respond(request, Page("office/enrol_bundle.html", {"upload": form}, status), session)


def _read(content: bytes, today: date) -> MedicalHistory:
    if not content:
        raise VitalgateError("choose a file that is not empty")
    return history_in(Bundle(content, "the file"), today)


def show(sql: Connection, request: PageRequest) -> Page:
    draft = _draft(sql, request)
    if draft.enrolled:
        return _done(draft)
    start = starting_values(draft.history, kits.shared_tables(request.settings))
    form = _as_entered(request, draft) if draft.entered else EnrolForm.shown(request, **start)
    # Said before the form is filled in for nothing.
    with form.attempt(sql):
        kits.check_can_issue(request.settings, websockets=False)
    return _form_page(request, draft, form)


def check(sql: Connection, request: PageRequest) -> Page | Redirect:
    draft, form = _draft(sql, request), EnrolForm.posted(request)
    if draft.enrolled:
        return _done(draft)
    if not form.plan(sql, draft.history):
        return _form_page(request, draft, form)
    draft.entered = [(name, text) for name, text in request.fields.items() if name not in ("csrf", "once")]
    drafts.save(sql, draft, request.user.login, request.now)
    return Redirect(request.url("enrol_summary", draft=draft.id))


def summary(sql: Connection, request: PageRequest) -> Page:
    return _summary(sql, request, _draft(sql, request), ConfirmForm.shown(request))


def confirm(sql: Connection, request: PageRequest) -> Page | Redirect:
    draft, answer = _draft(sql, request), ConfirmForm.posted(request)
    page = _summary(sql, request, draft, answer)
    if "plan" not in page.context:
        return page
    plan, form = page.context["plan"], page.context["form"]
    if request.text("shown") != page.context["shown"]:
        answer.another.data = False
        answer.form_errors.append("this summary has changed since you saw it; read it again")
    elif page.context["alike"] and not answer.another.data:
        complain(answer.another, "tick this, or open the patient who is enrolled already")
    if answer.problems:
        return replace(page, status=409)
    born, gender = page.context["born"], form.gender.data or None
    admissions.enrol(sql, request.actor, form.gateway.data, plan, born, gender, form.number.data)
    kits.offer(sql, plan.patient.id, request.user, request.now, websockets=form.websockets.data)
    drafts.save(sql, Draft(id=draft.id, enrolled=plan.patient.id), request.user.login, request.now)
    return Redirect(request.url("kit", patient=plan.patient.id).with_query(done="enrolled"))


def _draft(sql: Connection, request: PageRequest) -> Draft:
    name = request.path.get("draft")
    return drafts.load(sql, name, request.user.login, request.now) if name else Draft()


def _as_entered(request: PageRequest, draft: Draft) -> EnrolForm:
    return EnrolForm.posted(replace(request, fields=MultiDict(draft.entered)))


def _form_page(request: PageRequest, draft: Draft, form: EnrolForm) -> Page:
    is_new = "draft" not in request.path
    context = {
        "form": form,
        "upload": BundleForm() if is_new else None,
        "action": request.url("enrol") if is_new else request.url("enrol_draft", draft=draft.id),
        "history": draft.history,
        "shared_contacts": kits.shared_tables(request.settings).get("contacts", ()),
        "homes": request.settings.homes,
    }
    return Page("office/enrol.html", context, form.status)


def _done(draft: Draft) -> Page:
    return Page("office/enrol_done.html", {"patient": draft.enrolled})


def _summary(sql: Connection, request: PageRequest, draft: Draft, answer: ConfirmForm) -> Page:
    """Or the form again, if a colleague has since taken the kit or the id."""
    if draft.enrolled:
        return _done(draft)
    form = _as_entered(request, draft)
    if not (plan := form.plan(sql, draft.history)):
        return _form_page(request, draft, form)
    born = form.born(draft.history)
    alike = admissions.likely_duplicates(sql, plan.patient.name, born, form.number.data or "")
    context = {"plan": plan, "form": form, "born": born, "alike": alike, "answer": answer, "draft": draft}
    context |= {"remarks": remarks(draft.history, plan), "dropped": _dropped(draft.history, plan)}
    listed = [each.id for each in alike]
    shown = repr((draft.entered, plan.model_dump_json(), listed))
    return Page(
        "office/enrol_summary.html", context | {"shown": sha256(shown.encode()).hexdigest()}, listed=listed
    )


def _dropped(history: MedicalHistory, plan: CarePlan) -> list[str]:
    """What the bundle gave and the form no longer has."""
    kept = {*plan.conditions, *plan.drugs, *plan.allergies}
    return [each for each in (*history.conditions, *history.drugs, *history.allergies) if each not in kept]
