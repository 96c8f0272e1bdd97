"""A patient's kit: its files, its replacement, and discharge and readmission."""

import io
from zipfile import ZipFile, ZipInfo

from sqlalchemy import Connection

from gateway.domain.errors import VitalgateError
from gateway.hospital.admin import admissions, enrolment, kits
from gateway.hospital.care import erasure, retirement
from gateway.hospital.care.patients import patient_row
from gateway.hospital.db.tables import AnyRow
from gateway.hospital.web.enrol_fields import KitForm
from gateway.hospital.web.forms import Form, complain
from gateway.hospital.web.views import Media, Page, PageRequest, Redirect

_OWNER_ONLY = 0o100600 << 16


def show(sql: Connection, request: PageRequest) -> Page:
    return _page(sql, request, KitForm.shown(request))


def replace(sql: Connection, request: PageRequest) -> Page | Redirect:
    form = KitForm.posted(request)
    row = _as_shown(sql, request, form)
    if form.validate() and form.gateway.data == row.gateway:
        complain(form.gateway, "they have this kit already")
    if not form.problems:
        form.check_kit(sql)
    if not form.problems:
        with form.attempt(sql):
            admissions.assign(sql, request.actor, row.id, form.gateway.data or "", row.plan_version)
            kits.offer(sql, row.id, request.user, request.now, websockets=form.websockets.data)
            return _done(request, "replaced" if row.gateway else "readmitted")
    return _page(sql, request, form)


def readmit(sql: Connection, request: PageRequest) -> Page | Redirect:
    form = KitForm.shown(request)
    row = _as_shown(sql, request, form)
    if not form.problems:
        with form.attempt(sql):
            admissions.readmit(sql, request.actor, row.id, row.plan_version)
            return _done(request, "readmitted")
    return _page(sql, request, form)


def offer_files(sql: Connection, request: PageRequest) -> Page | Redirect:
    form = KitForm.shown(request)
    row, websockets = _as_shown(sql, request, form), bool(request.text("websockets"))
    if not kits.may_have_files(row, request.user):
        form.form_errors.append("only an admin can have the files of a kit that has been in use")
    with form.attempt(sql):
        kits.check_can_issue(request.settings, websockets=websockets)
    if form.problems:
        return _page(sql, request, form)
    kits.offer(sql, row.id, request.user, request.now, websockets=websockets)
    request.audit(sql, "asked for a gateway's credentials", row.id, row.gateway)
    return Redirect(request.url("kit", patient=row.id))


def download(sql: Connection, request: PageRequest) -> Media:
    row, settings = patient_row(sql, request.path["patient"]), request.settings
    offer = kits.offered(sql, row, request.user, request.now)
    if not offer or offer.gateway != request.path["gateway"]:
        raise VitalgateError("these files are not on offer to you, or no longer; open the kit's page again")
    shared = kits.shared_tables(settings)
    kit = kits.issue(sql, settings, request.actor, row.id, shared, websockets=offer.websockets)
    first = (
        f"Copy the files in {row.gateway}/ to /etc/vitalgate on the gateway, then delete every other copy."
    )
    texts = {f"{row.gateway}/{name}": text for name, text in kit.files.items()}
    archive = io.BytesIO()
    with ZipFile(archive, "w") as zipped:
        for name, text in (texts | {"NEXT-STEPS.txt": "\n".join((first, *kit.steps, ""))}).items():
            entry = ZipInfo(name, request.local.timetuple()[:6])
            entry.external_attr = _OWNER_ONLY
            zipped.writestr(entry, text)
    return Media(archive.getvalue(), "application/zip")


def ask_discharge(sql: Connection, request: PageRequest) -> Page:
    return _discharge_page(sql, request, Form())


def discharge(sql: Connection, request: PageRequest) -> Page | Redirect:
    form = Form()
    row, found = _as_shown(sql, request, form), enrolment.open_now(sql, request.path["patient"])
    if found.urgent and found.code != request.text("seen"):
        form.form_errors.append("an urgent alert has opened or has further news since you saw this page")
    if not form.problems:
        with form.attempt(sql):
            admissions.discharge(sql, request.actor, row.id, request.text("seen"), row.plan_version)
            return _done(request, "discharged")
    return _discharge_page(sql, request, form)


def _as_shown(sql: Connection, request: PageRequest, form: Form) -> AnyRow:
    """Each change of kit saves a plan, so the plan's version says whether the page was out of date."""
    row = patient_row(sql, request.path["patient"])
    if row.plan_version != request.number("version"):
        form.form_errors.append(
            "their kit or care plan has changed since you saw this page, which now shows how"
        )
    return row


def _done(request: PageRequest, what: str) -> Redirect:
    return Redirect(request.url("kit", patient=request.path["patient"]).with_query(done=what))


def _page(sql: Connection, request: PageRequest, form: KitForm) -> Page:
    row = patient_row(sql, request.path["patient"])
    last = None if row.gateway else enrolment.last_gateway(sql, row.id)
    context = {
        "patient": row,
        "form": form,
        "offer": kits.offered(sql, row, request.user, request.now),
        "may_have_files": kits.may_have_files(row, request.user),
        "last_gateway": last,
        "last_is_erased": last and erasure.is_ordered(sql, last, row.id),
        "holdings": erasure.holdings(sql, patient=row.id),
        "retiring": retirement.listed(sql, [row.id]),
        "lacks_sms": kits.lacks_sms(request.settings),
        "homes": request.settings.homes,
    }
    return Page("office/kit.html", context, form.status)


def _discharge_page(sql: Connection, request: PageRequest, form: Form) -> Page:
    row = patient_row(sql, request.path["patient"])
    context = {"patient": row, "form": form, "open": enrolment.open_now(sql, row.id)}
    return Page("office/discharge.html", context, form.status)
