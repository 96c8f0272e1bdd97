"""The hospital's way into the table of responses. All that it does about an alert comes from the row."""

from collections.abc import Callable
from dataclasses import replace

from sqlalchemy import ColumnElement, bindparam

from gateway.domain.responses import CHECK, MESSAGE, NOTE, PAGE, RESPONSES, REVIEW, Response, Urgency
from gateway.hospital.db.tables import AnyRow, alerts
from gateway.hospital.settings import OFFLINE_AFTER

# The rows that no gateway can raise.
QUIET = Response(
    "quiet",
    "Gateway silent",
    Urgency.REVIEW,
    purpose="A gateway that has not been heard",
    ends="Being heard",
    taken_by=None,
    hospital_pages_after=0,
)
IN_DOUBT = Response(
    "in_doubt",
    "Gateway in doubt",
    Urgency.REVIEW,
    purpose="A gateway that has a duplicate, or has stopped unasked",
    ends="Being mended",
    taken_by=None,
    hospital_pages_after=0,
)
TYPED_PAGE = Response(
    "typed_page",
    "Typed reading",
    Urgency.PAGE,
    purpose="A typed reading past an urgent limit, that no gateway has judged",
    ends="The gateway's judgement, or a clinician",
    level="serious",
    hospital_pages_after=OFFLINE_AFTER,
    hospital_repeats=CHECK.hospital_repeats,
)
TYPED_REVIEW = replace(
    TYPED_PAGE,
    kind="typed_review",
    title="Typed reading to review",
    urgency=Urgency.REVIEW,
    purpose="A typed reading past another limit, that no gateway has judged",
    hospital_pages_after=REVIEW.hospital_pages_after,
    hospital_repeats=REVIEW.hospital_repeats,
)
UNJUDGED = (TYPED_PAGE, TYPED_REVIEW)
OWN = (QUIET, IN_DOUBT, *UNJUDGED)


_OWN_BY_KIND = {row.kind: row for row in OWN}


def _rows() -> dict[str, Response]:
    return {**RESPONSES, **_OWN_BY_KIND}


def response_of(kind: str) -> Response:
    """A kind that another release stored, and that has no row here, still needs a clinician."""
    return _OWN_BY_KIND.get(kind) or RESPONSES.get(kind, PAGE)


def whose_row(test: Callable[[Response], bool]) -> ColumnElement[bool]:
    """Of the stored alerts. A kind with no row goes with a page."""

    def unlike() -> list[str]:
        return [kind for kind, row in _rows().items() if test(row) != test(PAGE)]

    # The table is read as the statement runs, so one that is built once still follows it.
    unlike_a_page = alerts.c.kind.in_(bindparam(None, callable_=unlike, expanding=True))
    return ~unlike_a_page if test(PAGE) else unlike_a_page


def by_gravity(alert: AnyRow) -> tuple[bool, bool, bool, int, float]:
    """To sort by: emergencies, then the urgent, and in each the unanswered, gravest and newest first."""
    row = response_of(alert.kind)
    return not is_emergent(row), not row.urgent, alert.responder is not None, -row.urgency, -alert.opened


def is_urgent(row: Response) -> bool:
    return row.urgent


def is_clinical(row: Response) -> bool:
    """It is about the patient, not the equipment or a text to be read."""
    return row.taken_by is not None and row not in (MESSAGE, NOTE)


def is_emergent(row: Response) -> bool:
    return row.level == "emergent"


def goes_on_the_worklist(row: Response) -> bool:
    """The gateway texts nobody about these once the hospital has them."""
    return row.handed_over_by is not None


def pages_as_an_alert(row: Response) -> bool:
    """Otherwise it pages never, or as its entry on the worklist."""
    return row.hospital_pages_after is not None and not goes_on_the_worklist(row)


def asks_for_an_answer(row: Response) -> bool:
    """The ward offers to acknowledge it."""
    return row.urgent or pages_as_an_alert(row)


def has_a_department(row: Response) -> bool:
    """It is for a clinician, or somebody on call is paged about it."""
    return row.taken_by is not None or row.hospital_pages_after is not None
