"""Which patients a list is about: everyone, a caseload, or those whom a search finds."""

from functools import cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, Text, bindparam, true

from gateway.hospital.care import search
from gateway.hospital.db.tables import patients

EVERYONE, NOBODY = "all", "none"
_ALL, _OF_NOBODY = true(), patients.c.nurse.is_(None)
_OF_A_NURSE = patients.c.nurse.is_not_distinct_from(bindparam("nurse", type_=Text))


class Whom(NamedTuple):
    # EVERYONE, NOBODY, or "@" and a login.
    caseload: str = EVERYONE
    # A search looks in every caseload.
    sought: str = ""

    @property
    def condition(self) -> ColumnElement[bool]:
        """On `patients`, with `parameters`. There are only a few, so a statement can be kept for each."""
        if self.sought:
            return _has_words(len(search.wanted_by(self.sought)))
        return {EVERYONE: _ALL, NOBODY: _OF_NOBODY}.get(self.caseload, _OF_A_NURSE)

    @property
    def parameters(self) -> dict[str, str]:
        words = {f"word_{number}": word for number, word in enumerate(search.wanted_by(self.sought))}
        return words | {"nurse": self.caseload[1:]}


@cache
def _has_words(how_many: int) -> ColumnElement[bool]:
    return search.has_all(bindparam(f"word_{number}", type_=Text) for number in range(how_many))
