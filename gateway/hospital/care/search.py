"""Finds patients by what people type: parts of a name in any order and spelling of accents, or a number."""

import re
from collections.abc import Iterable

from anyascii import anyascii
from sqlalchemy import ColumnElement, Connection, and_, false, select, update

from gateway.hospital.db.tables import patients

_MOST_WORDS, _LONGEST_SEARCH = 12, 200
_TITLES = {"mr", "mrs", "ms", "miss", "mx"}
_p = patients.c


def matching(sought: str) -> ColumnElement[bool]:
    """A condition on `patients`. Each word must begin a word of theirs; one with a digit may be anywhere."""
    return has_all(wanted_by(sought))


def has_all(wanted: Iterable[str | ColumnElement[str]]) -> ColumnElement[bool]:
    found = [_p.search_words.contains(each) for each in wanted]
    return and_(*found) if found else false()


def finds(sought: str, *texts: str) -> bool:
    """As `matching` does, for someone who is not a patient."""
    wanted = wanted_by(sought)
    return bool(wanted) and all(each in search_words(*texts) for each in wanted)


def wanted_by(sought: str) -> list[str]:
    typed = ["".join(words_of(each)) for each in re.split(r"[\s,]+", sought[:_LONGEST_SEARCH])]
    if typed[0] in _TITLES and any(typed[1:]):
        del typed[0]
    return [f" {word}" if word.isalpha() else word for word in typed if word][:_MOST_WORDS]


def search_words(*texts: str | None) -> str:
    """Each word runs on to the end of its text, so that "obrien", "o brien" and "brien" all find O'Brien."""
    every = [words_of(text) for text in texts if text]
    return "".join(f" {''.join(words[first:])}" for words in every for first in range(len(words)))


def reindex(sql: Connection, patient: str) -> None:
    """After a change to their name or hospital number."""
    texts = sql.execute(select(_p.name, _p.id, _p.hospital_number).where(_p.id == patient)).one()
    sql.execute(update(patients).where(_p.id == patient).values(search_words=search_words(*texts)))


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", anyascii(text).lower())
