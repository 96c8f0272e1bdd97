"""What a view is given, and what it gives back."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection
from yarl import URL

from gateway.hospital.admin import audit
from gateway.hospital.admin.accounts import User
from gateway.hospital.admin.actor import Actor
from gateway.hospital.care.census import Instant
from gateway.hospital.settings import Settings
from gateway.hospital.web.urls import Urls

PAGE_SIZE = 50


@dataclass(frozen=True, slots=True)
class PageRequest:
    settings: Settings
    url: Urls
    user: User
    address: str
    now: float
    path: Mapping[str, str]
    # The query of a GET, or the form of a POST.
    fields: Mapping[str, str]
    # What was heard before this may have been overtaken by news that the server missed.
    heard_since: float = 0.0

    @property
    def local(self) -> datetime:
        return datetime.fromtimestamp(self.now, self.settings.hospital.zone)

    @property
    def today(self) -> str:
        return self.local.date().isoformat()

    @property
    def instant(self) -> Instant:
        return Instant(self.now, self.today, self.heard_since)

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def number(self, name: str) -> int:
        text = self.text(name)
        return int(text) if text.isdecimal() and len(text) < 13 else 0

    @property
    def offset(self) -> int:
        return self.first_of(PAGE_SIZE)

    def first_of(self, page_size: int) -> int:
        return max(self.number("page") - 1, 0) * page_size

    @property
    def actor(self) -> Actor:
        return Actor(self.user.name, self.user.login, self.address)

    def audit(self, sql: Connection, action: str, patient: str | None = None, detail: str = "") -> None:
        audit.record(sql, self.user.login, self.address, action, patient, detail)


@dataclass(frozen=True, slots=True)
class Page:
    template: str
    context: dict[str, Any] = field(default_factory=dict)
    status: int = 200
    # Patients whom a list shows. The audit trail gets an entry for each.
    listed: Collection[str] = ()


class Redirect(NamedTuple):
    location: URL | str


class Media(NamedTuple):
    content: bytes
    content_type: str


Outcome = Page | Redirect | Media
