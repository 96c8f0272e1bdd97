"""What the pager remembers between steps, and how it is stored."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import structlog
from pydantic import TypeAdapter
from sqlalchemy import Connection

from gateway.alerts.alert import Alert
from gateway.alerts.rounds import DeskState
from gateway.alerts.stored import desk_from_format_1
from gateway.domain.clock import Clock
from gateway.hospital.db import documents

log = structlog.get_logger()


class Paged(NamedTuple):
    patient: str
    urgency: int
    # On the pager's clock.
    at: float


@dataclass(slots=True)
class PagerState:
    format: int = 2
    clock: Clock = field(default_factory=Clock)
    desk: DeskState = field(default_factory=DeskState)
    # The id of the desk's alert, by the name of each pageable.
    paged: dict[str, str] = field(default_factory=dict)
    # For a page that stands for several: the names of those that its last round counted.
    covers: dict[str, list[str]] = field(default_factory=dict)
    # Those whose summary someone has answered. They wait for a page of their own.
    summed_up: set[str] = field(default_factory=set)
    # Those whose ending the gateway has yet to confirm.
    unconfirmed: set[str] = field(default_factory=set)
    lately: list[Paged] = field(default_factory=list)
    # How the last pages ended, by code, for a reply that comes too late.
    ended: dict[str, str] = field(default_factory=dict)

    def open_pages(self) -> dict[str, Alert]:
        known = self.desk.alerts
        return {
            name: known[key] for name, key in self.paged.items() if key in known and not known[key].ending
        }

    def forget(self, patient: str) -> None:
        """Drops whatever may name them, which is any text that was sent about a page that has ended."""
        desk = self.desk
        theirs = {key for key, alert in desk.alerts.items() if alert.subject.patient.id == patient}
        desk.alerts = {key: alert for key, alert in desk.alerts.items() if key not in theirs}
        desk.texts = {key: text for key, text in desk.texts.items() if text.alert not in theirs}
        self.lately = [each for each in self.lately if each.patient != patient]
        codes = [alert.code for alert in self.open_pages().values()]
        for phone in desk.correspondence.phones.values():
            phone.sent = [body for body in phone.sent if any(code in body for code in codes)]


_STATE = TypeAdapter(PagerState)


def load_state(sql: Connection) -> tuple[int, PagerState]:
    version, body = documents.load(sql, "pager")
    if body is None:
        return version, PagerState()
    try:
        stored = json.loads(body)
        return version, _STATE.validate_python(_from_format_1(stored) if stored["format"] == 1 else stored)
    except (ValueError, LookupError, TypeError):
        # All that is open is in the other tables, so this costs duplicate texts and no more.
        log.error("the pager's state cannot be read, so whatever is open is paged afresh")
        return version, PagerState()


def save_state(sql: Connection, version: int, state: PagerState) -> None:
    documents.save(sql, "pager", version, _STATE.dump_json(state).decode())


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    desk = desk_from_format_1(old["desk"]) | {"correspondence": {"received": old["replies_seen"]}}
    return {"clock": old["clock"], "desk": desk, "paged": old["paged"]}
