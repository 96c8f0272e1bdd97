"""What the ward and the worklist share: whose patients to list, and all that a patient's row shows."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, bindparam, exists, select

from gateway.hospital.care import (
    caseloads,
    census,
    doubts,
    entries,
    messages,
    needs,
    progress,
    weights,
)
from gateway.hospital.care.patients import plans_of
from gateway.hospital.care.routing import load_routing
from gateway.hospital.care.whom import EVERYONE, NOBODY, Whom
from gateway.hospital.db.tables import AnyRow, patients
from gateway.hospital.web.views import PageRequest

MOST_ALERTS = 3
_HAS_A_CASELOAD = select(exists().where(patients.c.nurse == bindparam("login"), needs.ON_THE_WARD))


class Scope(NamedTuple):
    """The patients that a page is about, and the nurses whose it could be about."""

    whom: Whom
    nurses: dict[str, str]

    @classmethod
    def of(cls, sql: Connection, request: PageRequest, *, own_by_default: bool = False) -> Self:
        nurses, caseload, login = caseloads.nurses(sql), request.text("caseload"), request.user.login
        if caseload not in (EVERYONE, NOBODY, *(f"@{each}" for each in nurses)):
            is_own = own_by_default and sql.scalar(_HAS_A_CASELOAD, {"login": login})
            caseload = f"@{login}" if is_own else EVERYONE
        return cls(Whom(caseload, request.text("q")), nurses)

    def sought_among(self, ids: Collection[str]) -> Collection[str]:
        """A search is a look at each patient whom it shows."""
        return ids if self.whom.sought else ()


def context(sql: Connection, request: PageRequest, scope: Scope, ids: Collection[str]) -> dict[str, Any]:
    """For `rows.html`."""
    now = request.now
    alerts, unconfirmed = census.open_alerts(sql, ids), census.unconfirmed_endings(sql, ids)
    shown = [alert for each in (*alerts.values(), *unconfirmed.values()) for alert in each[:MOST_ALERTS]]
    return {
        "scope": scope,
        "patients": census.patient_states(sql, ids, request.instant),
        "values": census.latest_values(sql, ids, now),
        "seen": entries.last_seen(sql, ids),
        "weights": weights.changes(sql, ids),
        "alerts": alerts,
        "unconfirmed": unconfirmed,
        "most_alerts": MOST_ALERTS,
        "progress": progress.of_alerts(sql, shown, now, paging=bool(request.settings.sms)),
        "notices": doubts.notices(sql, ids),
        "unread": messages.count_unread(sql),
        "departments": _departments(sql, alerts) if alerts else {},
    }


def _departments(sql: Connection, alerts: Mapping[str, Sequence[AnyRow]]) -> dict[int, str]:
    routing, plans = load_routing(sql)[1], plans_of(sql, alerts.keys())
    return {
        alert.key: routing.destination(alert.causes, plans[patient]).department
        for patient, theirs in alerts.items()
        for alert in theirs[:MOST_ALERTS]
    }
