"""The page on which patients are shared out among the nurses."""

from collections import Counter
from functools import cache

from sqlalchemy import ColumnElement, Connection, Executable, func, select

from gateway.domain.errors import VitalgateError
from gateway.hospital.care import caseloads
from gateway.hospital.care.needs import ON_THE_WARD
from gateway.hospital.care.whom import NOBODY
from gateway.hospital.db.parameters import FIRST
from gateway.hospital.db.tables import patients
from gateway.hospital.web.rows import Scope
from gateway.hospital.web.site import back_to
from gateway.hospital.web.views import PAGE_SIZE, Page, PageRequest, Redirect

_TICKED = "move."
_p = patients.c
_SIZES = select(_p.nurse, func.count()).where(ON_THE_WARD).group_by(_p.nurse)


def show(sql: Connection, request: PageRequest) -> Page:
    scope = Scope.of(sql, request)
    asked = {**scope.whom.parameters, "first": request.offset}
    page = sql.execute(_by_name(scope.whom.condition), asked).all()
    context = {"scope": scope, "listed": page, "sizes": Counter(dict(sql.execute(_SIZES).all()))}
    return Page("caseloads.html", context, listed=scope.sought_among([each.id for each in page[:PAGE_SIZE]]))


@cache
def _by_name(within: ColumnElement[bool]) -> Executable:
    listed = select(_p.id, _p.name, _p.nurse).where(within, ON_THE_WARD).order_by(_p.search_words, _p.id)
    return listed.offset(FIRST).limit(PAGE_SIZE + 1)


def assign(sql: Connection, request: PageRequest) -> Redirect:
    """Each ticked box names a patient, and holds the caseload that the page showed."""
    ticked = {
        name.removeprefix(_TICKED): _login(shown)
        for name, shown in request.fields.items()
        if name.startswith(_TICKED)
    }
    if not 0 < len(ticked) <= PAGE_SIZE or not request.text("to"):
        raise VitalgateError("tick the patients to move, and choose whose they are to be")
    nurse = _login(request.text("to"))
    for patient in caseloads.assign(sql, ticked, nurse, request.user.name):
        request.audit(sql, "changed a caseload", patient, nurse or "nobody")
    return back_to(request.text("back"), request.url("caseloads"))


def _login(caseload: str) -> str | None:
    return None if caseload == NOBODY else caseload.removeprefix("@")
