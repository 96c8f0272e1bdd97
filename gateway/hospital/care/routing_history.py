"""The latest versions of the routes and rota, so that a form opened on one can be merged with the newest."""

import time
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import Connection, delete

from gateway.domain.model import STORED, Model
from gateway.hospital.care.routing import Routing, load_routing, save_routing
from gateway.hospital.db import documents, tables

_KEPT = 20


class SavedRouting(Model):
    version: int
    routing: Routing
    author: str = "Someone"
    time: float = 0


def save_version(sql: Connection, routing: Routing, based_on: int, author: str) -> None:
    replaced = recent_versions(sql)[-1]
    save_routing(sql, routing, based_on)
    new = SavedRouting(version=based_on + 1, routing=routing, author=author, time=time.time())
    for each in (replaced, new):
        if not _load(sql, [each.version]):
            documents.save(sql, _name(each.version), 0, each.model_dump_json())
    sql.execute(delete(tables.documents).where(tables.documents.c.name == _name(new.version - _KEPT)))


def recent_versions(sql: Connection, most: int = _KEPT) -> list[SavedRouting]:
    """Oldest first. The last is in force, and has no time if it was not saved here."""
    version, routing = load_routing(sql)
    kept = _load(sql, range(max(version - most + 1, 0), version + 1))
    is_whole = kept and kept[-1].version == version
    return kept if is_whole else [*kept, SavedRouting.model_construct(version=version, routing=routing)]


def _load(sql: Connection, versions: Collection[int]) -> list[SavedRouting]:
    bodies = (documents.load(sql, _name(version))[1] for version in versions)
    return [_from_json(body) for body in bodies if body]


@lru_cache(maxsize=_KEPT)
def _from_json(body: str) -> SavedRouting:
    return SavedRouting.model_validate_json(body, context=STORED)


def _name(version: int) -> str:
    return f"routing/{version}"
