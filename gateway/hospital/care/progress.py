"""How an alert stands, in words: who has been told, what waits for the gateway, and what comes next."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from gateway.domain.times import roughly
from gateway.hospital.care import alerts, census, kinds, reach
from gateway.hospital.care.orders import SETTLED
from gateway.hospital.db.parameters import IDS
from gateway.hospital.db.tables import AnyRow, gateways, orders
from gateway.hospital.settings import OFFLINE_AFTER

# A contact is listed under the first that fits: their answer, or else the outcome of their last text.
_HEADINGS = {
    "failed": "Failed",
    "undelivered": "Failed",
    "abandoned": "Failed",
    "declined": "Cannot respond",
    "acknowledged": "Answered",
    "deferred": "Said OK",
    "delivered": "Delivered to",
    "accepted": "Sent to",
}
_WHOM = {"doctor": "its doctor", "relative": "relatives", "ambulance": "the ambulance"}
_ON_CALL = "whoever is on call"
_AT_ONCE = 3.0
_g, _o = gateways.c, orders.c
_HEARD = select(_g.id, census.REACHABLE, _g.summary, _g.manifest_time).where(_g.id.in_(IDS))
_UNSETTLED = select(_o.gateway, _o.subject, _o.body).where(
    _o.gateway.in_(IDS), _o.channel == "answer", _o.state.not_in(SETTLED)
)


class Progress(NamedTuple):
    # Names under each heading.
    told: dict[str, list[str]]
    # What a clinician must not miss.
    warnings: list[str]
    upcoming: list[str]


class _Gateway(NamedTuple):
    reachable: bool
    summary: Mapping[str, Any] | None
    manifest_time: float | None


def of_alerts(sql: Connection, shown: Collection[AnyRow], now: float, *, paging: bool) -> dict[int, Progress]:
    """By key. `paging` is whether this server texts anybody."""
    if not shown:
        return {}
    theirs = {"ids": list({alert.gateway for alert in shown}), "now": now}
    homes = {gateway: _Gateway._make(rest) for gateway, *rest in sql.execute(_HEARD, theirs).all()}
    waiting = {(gateway, subject): body for gateway, subject, body in sql.execute(_UNSETTLED, theirs)}
    contacts, found = reach.of_alerts(sql, [alert.key for alert in shown]), {}
    for alert in shown:
        home, order = homes[alert.gateway], waiting.get((alert.gateway, alert.alert))
        upcoming = [
            *_at_home(alert, home, now, answer_waits=bool(order)),
            *(_at_the_hospital(alert, now) if paging else ()),
        ]
        found[alert.key] = Progress(
            _told(contacts[alert.key]),
            [*_unreached(alert, contacts[alert.key]), *_out_of_step(alert, home, order)],
            [f"{what} {_in(time - now)}" for time, what in sorted(upcoming)],
        )
    return found


def _told(contacts: Collection[AnyRow]) -> dict[str, list[str]]:
    told: dict[str, list[str]] = {heading: [] for heading in _HEADINGS.values()}
    # A clinician who answered on the ward was never texted, and is named as the responder.
    for each in (each for each in contacts if each.outcome or each.role != "doctor"):
        heading = _HEADINGS[each.answer or each.outcome]
        notes = ["on call" if each.sender == "hospital" else each.role]
        if heading == "Failed" and each.was_reached:
            notes.append("an earlier text went")
        told[heading].append(f"{each.name} ({', '.join(notes)})")
    return {heading: names for heading, names in told.items() if names}


def _unreached(alert: AnyRow, contacts: Collection[AnyRow]) -> Iterator[str]:
    helpers = [each for each in contacts if each.outcome and each.role != "patient"]
    if not helpers:
        return
    if not any(map(reach.got_through, helpers)):
        yield "Every text has failed. " + (
            "Nobody else knows." if alert.responder else "Nobody has been reached."
        )


def _out_of_step(alert: AnyRow, home: _Gateway, order: str | None) -> Iterator[str]:
    if kinds.response_of(alert.kind) in kinds.OWN:
        return
    word = json.loads(order)["answer"] if order else None
    if word == "decline":
        lag = (
            "has not confirmed the hand-back yet"
            if home.reachable
            else "is offline, and the hand-back waits for it"
        )
        yield f"The gateway {lag}. Until then the home may think that someone is responding."
    elif word and not home.reachable:
        yield "The gateway is offline, and the answer waits for it. Until then the home goes on alerting."
    elif word == "acknowledge":
        yield "The gateway has not confirmed the answer yet."
    elif not home.reachable:
        yield "The gateway is offline: whom it has texted since is not known."
    if alert.former_responder and not alert.responder and not alerts.takes_hand_backs(home.summary):
        yield "This gateway's software cannot take a hand-back, so the home may not alert again. Ring it."


def _at_home(alert: AnyRow, home: _Gateway, now: float, *, answer_waits: bool) -> Iterator[tuple[float, str]]:
    """As of its last manifest, unless the gateway has since had an answer."""
    climb = ((home.summary or {}).get("climbs") or {}).get(alert.alert)
    if not climb or not home.manifest_time or (climb["responder"] != alert.responder and not answer_waits):
        return
    together: dict[float, list[str]] = {}
    for what, seconds in climb["upcoming"].items():
        due = home.manifest_time + seconds
        if what == "emergency":
            yield due, "it becomes an emergency"
        elif home.reachable or due > now:
            together.setdefault(due, []).append(_WHOM.get(what, f"the {what}"))
    yield from ((due, f"the home texts {', '.join(whom)}") for due, whom in together.items())


def _at_the_hospital(alert: AnyRow, now: float) -> Iterator[tuple[float, str]]:
    response = kinds.response_of(alert.kind)
    first = alert.opened + (response.hospital_pages_after or 0)
    if alert.ending:
        return
    if alert.next_retry:
        time, names = alert.next_retry
        yield time, f"the hospital tries {', '.join(names)} again"
    if alert.next_page:
        time, names = alert.next_page
        whom = ", ".join(names) or _ON_CALL
        yield time, f"the hospital {'reminds' if alert.responder else 'pages'} {whom}"
    elif alert.live and not alert.responder and kinds.pages_as_an_alert(response) and first > now:
        yield first, f"the hospital pages {_ON_CALL}"


def _in(seconds: float) -> str:
    if seconds < -OFFLINE_AFTER:
        return f"(due {roughly(-seconds)} ago)"
    return "now" if seconds < _AT_ONCE else f"in {roughly(seconds)}"
