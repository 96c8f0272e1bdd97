"""Restoring a backup. All of it is checked and made ready before anything in use is touched."""

import time
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import SecretStr
from sqlalchemy import delete

from gateway.domain.errors import VitalgateError
from gateway.hospital.admin import revoking
from gateway.hospital.admin.actor import Actor
from gateway.hospital.backup import access, archive, config_files, postgresql, sqlite
from gateway.hospital.backup.archive import Backup, Manifest
from gateway.hospital.backup.places import explained, storage_of
from gateway.hospital.db.state_folder import DATABASE
from gateway.hospital.db.tables import servers
from gateway.hospital.rollout import steering
from gateway.hospital.settings import Storage
from gateway.hospital.storage import erasure
from gateway.hospital.support import progress

Part = Literal["database", "files"]


def check(path: Path) -> str:
    with explained("read the backup"):
        if sqlite.is_bare(path):
            with TemporaryDirectory() as scratch:
                sqlite.copy_bare(path, Path(scratch, DATABASE))
            return f"{path} is a sound SQLite database, with no keys or configuration."
        with archive.checked(path) as (manifest, _):
            return f"{path} is whole. It was taken at {manifest.taken}."


def restore(path: Path, config: Path, only: Part | None, actor: Actor) -> list[str]:
    """Returns what to tell."""
    aside = f"replaced_{datetime.now(UTC):%Y%m%d_%H%M%S_%f}"
    with explained("restore"):
        if sqlite.is_bare(path):
            return _restore_bare(path, config, only, aside, actor)
        with archive.checked(path) as backup:
            notices = [f"Restored the backup of {backup.manifest.taken}."]
            if only == "files":
                return notices + _put_back_files(backup, config, aside)
            storage = storage_of(config) if only else _storage_after(backup.manifest, config)
            with _replacing(backup, storage, aside, notices) as restored:
                notices += (
                    config_files.compare(backup, config) if only else _put_back_files(backup, config, aside)
                )
                notices += _settle(restored, config, actor, f"taken at {backup.manifest.taken}")
            return notices


def _restore_bare(path: Path, config: Path, only: Part | None, aside: str, actor: Actor) -> list[str]:
    storage, notices = storage_of(config), [f"Restored {path}, which holds no keys or configuration."]
    if storage.database or only == "files":
        raise VitalgateError(f"{path} is an SQLite database alone, and can only replace another")
    with sqlite.replacing(storage.state_dir, partial(sqlite.copy_bare, path), aside, notices) as restored:
        notices += _settle(restored, config, actor, path.name)
    return notices


def _put_back_files(backup: Backup, config: Path, aside: str) -> list[str]:
    return config_files.put_back(backup, config, config.parent / aside)


def _storage_after(manifest: Manifest, config: Path) -> Storage:
    """What the backup's configuration names. Unasked, a server is never turned to another database."""
    url = SecretStr(manifest.database) if manifest.database else None
    saved = Storage(state_dir=config.parent / manifest.state_dir, database=url)
    try:
        present = storage_of(config)
    except VitalgateError:
        return saved
    if (present.database or present.state_dir) != (saved.database or saved.state_dir):
        raise VitalgateError(
            f"{config} names another database than the backup's configuration does. Add `--only database`"
            " to restore into that one, or move the file away to go back to the backup's"
        )
    return saved


def _replacing(
    backup: Backup, storage: Storage, aside: str, notices: list[str]
) -> AbstractContextManager[access.Restored]:
    tables, url = backup.manifest.tables, storage.database
    if tables and url:
        return postgresql.replacing(url.get_secret_value(), backup, tables, aside, notices)
    if tables or url:
        raise VitalgateError(
            f"a backup of {'PostgreSQL' if tables else 'SQLite'} restores only into the same"
        )
    return sqlite.replacing(storage.state_dir, partial(sqlite.unpack, backup), aside, notices)


def _settle(restored: access.Restored, config: Path, actor: Actor, which: str) -> list[str]:
    """Takes out of the restored database what must not come back."""
    sql, present = restored
    # Those processes are gone, and so are their problems.
    sql.execute(delete(servers))
    progress.after_a_restore(sql)
    actor.did(sql, "restored a backup", detail=which)
    acl = config_files.acl_of(config)
    own_acl = acl if acl and acl.is_relative_to(config.parent) else None
    return [
        *access.narrow_to(sql, present),
        *erasure.after_a_restore(sql, actor, present.erased_patients),
        *revoking.after_a_restore(sql, present.revoked_gateways, own_acl, by=actor.name),
        *steering.after_a_restore(sql, actor, time.time()),
    ]
