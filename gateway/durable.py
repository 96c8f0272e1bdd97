"""Files that are replaced whole, and outlast a power cut."""

import os
from pathlib import Path


def write_whole(path: Path, content: bytes, mode: int = 0o600, owner: os.stat_result | None = None) -> None:
    """`owner` is the status of a file whose user and group this one is given."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    try:
        # Exclusive, so that root follows no link that was left in a service's folder.
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # In this order: the installed commands may give a file away, but not then change it.
            os.fchmod(file.fileno(), mode)
            if owner:
                os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)


def put_in_place(draft: Path, path: Path) -> None:
    """For a file too large to hold in memory."""
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def sync(*paths: Path) -> None:
    """A new or removed name is on the disk only once its folder has been synced."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
