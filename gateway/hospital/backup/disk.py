"""Folders and files that are private, and belong to the service."""

import os
from pathlib import Path


def make_folder(folder: Path, mode: int = 0o700) -> None:
    if not folder.exists():
        make_folder(folder.parent, 0o755)
        folder.mkdir(mode)
        give_to_owner_of(folder.parent, folder)


def give_to_owner_of(folder: Path, path: Path) -> None:
    """What root makes, the service could not otherwise open."""
    if os.geteuid() == 0:
        owner = folder.stat()
        os.chown(path, owner.st_uid, owner.st_gid)
