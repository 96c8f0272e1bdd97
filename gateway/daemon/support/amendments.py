"""What the hospital has changed from afar, laid over config.toml whenever that is read.

Each amendment is a file of its own, and stands for one sensor, one provider or the certificate. Whoever acted
last wins: it lapses once somebody changes that same thing in config.toml.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ValidationError

from gateway.daemon.support import folder
from gateway.domain.errors import VitalgateError
from gateway.domain.model import Identifier
from gateway.domain.times import rfc3339
from gateway.sms.settings import named

Tables = dict[str, Any]
Section = Literal["sensors", "sms", "mqtt"]
Valid = TypeVar("Valid")

CERTIFICATE = "certificate"
_NOUNS = {"sensors": "the sensor", "sms": "the SMS provider", "mqtt": "the"}


class Amendment(BaseModel):
    section: Section
    name: Identifier
    # None removes it.
    table: Tables | None
    # It goes before the others in its section.
    first: bool = False
    # The digest of what config.toml had in its place.
    over: str
    order: str
    made: float

    @property
    def in_words(self) -> str:
        verb = "removed" if self.table is None else "set"
        return f"the hospital {verb} {_NOUNS[self.section]} {self.name} on {rfc3339(self.made)[:10]}"

    def laid_over(self, tables: Tables) -> Tables:
        if self.section == "mqtt":
            return tables | {"mqtt": tables["mqtt"] | (self.table or {})}
        rows = _rows(tables, self.section)
        place = next((n for n, row in enumerate(rows) if row["name"] == self.name), len(rows))
        del rows[place : place + 1]
        if self.table:
            rows.insert(0 if self.first else place, self.table)
        return tables | {self.section: rows}


def _rows(tables: Tables, section: Section) -> list[Tables]:
    rows = tables.get(section)
    return [] if not rows else named(rows) if section == "sms" else list(rows)


def row_of(tables: Tables, section: Section, name: str) -> Tables | None:
    return next((row for row in _rows(tables, section) if row["name"] == name), None)


def path_of(state_dir: Path, section: Section, name: str) -> Path:
    """The certificate has a folder of its own, which is kept when a patient is erased."""
    place = state_dir / CERTIFICATE if section == "mqtt" else folder.folder_in(state_dir)
    return place / f"amendment.{section}.{name}.json"


def stored(state_dir: Path) -> list[Amendment]:
    """Oldest first. One that cannot be read costs only itself."""
    found, places = [], (folder.folder_in(state_dir), state_dir / CERTIFICATE)
    with suppress(OSError):
        for path in chain(*(each.glob("amendment.*.json") for each in places)):
            with suppress(OSError, ValidationError):
                found.append(Amendment.model_validate_json(path.read_bytes()))
    return sorted(found, key=lambda each: each.made)


class Written(NamedTuple):
    """config.toml as it stands, which is valid by itself."""

    tables: Tables
    folder: Path

    def digest(self, section: Section, name: str) -> str:
        """A new enrolment ends every amendment, as it changes the patient and the certificate."""
        if section == "mqtt":
            file = self.tables["mqtt"].get("cert_file")
            return sha256((self.folder / file).read_bytes() if file else b"").hexdigest()
        facts = [self.tables.get("patient", {}).get("id"), row_of(self.tables, section, name)]
        return sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()

    def under(self, amendments: Iterable[Amendment]) -> Tables:
        tables = self.tables
        for each in amendments:
            tables = each.laid_over(tables)
        return tables


class Amended(NamedTuple, Generic[Valid]):
    config: Valid
    written: Written
    validate: Callable[[Tables], Valid]
    in_force: tuple[Amendment, ...] = ()
    # They do not fit the rest of config.toml as it is now.
    set_aside: tuple[Amendment, ...] = ()
    lapsed: tuple[Amendment, ...] = ()

    def with_all(self, *amendments: Amendment) -> Self:
        """Each takes the place of an earlier one about the same thing."""
        latest = {(each.section, each.name): each for each in (*self.in_force, *amendments)}
        in_force = tuple(sorted(latest.values(), key=lambda each: each.made))
        return self._replace(config=self.validate(self.written.under(in_force)), in_force=in_force)

    def with_those_that_fit(self, amendments: Iterable[Amendment]) -> Self:
        """So no amendment can keep a gateway from starting."""
        standing, lapsed = list[Amendment](), list[Amendment]()
        for each in amendments:
            (standing if each.over == self.written.digest(each.section, each.name) else lapsed).append(each)
        result = self._replace(lapsed=tuple(lapsed))
        with suppress(VitalgateError):
            return result.with_all(*standing) if standing else result
        for each in standing:
            try:
                result = result.with_all(each)
            except VitalgateError:
                result = result._replace(set_aside=(*result.set_aside, each))
        return result
