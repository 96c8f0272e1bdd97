"""Removing and replacing files so that neither a power cut nor an undelete tool brings them back.

A card's own controller may still keep the blocks that were overwritten.
"""

import os
from pathlib import Path
from typing import BinaryIO

from gateway.durable import write_whole

_ZEROS = bytes(2**20)


def shred(path: Path) -> None:
    """A file, or a folder with all that is in it. A link is removed, and not followed."""
    if path.is_symlink() or not path.is_dir():
        if _may_overwrite(path):
            with path.open("r+b") as file:
                _overwrite(file)
        path.unlink()
        return
    for each in list(path.iterdir()):
        shred(each)
    if not path.is_mount():
        path.rmdir()


def write_over(path: Path, text: str) -> None:
    """The old content is overwritten only once the new is safely in its place."""
    may_overwrite = _may_overwrite(path)
    with path.open("r+b" if may_overwrite else "rb") as old:
        write_whole(path, text.encode())
        if may_overwrite:
            _overwrite(old)


def _may_overwrite(path: Path) -> bool:
    """Not a file with another name, which may be someone else's."""
    return not path.is_symlink() and path.is_file() and path.stat().st_nlink == 1 and os.access(path, os.W_OK)


def _overwrite(file: BinaryIO) -> None:
    size = os.fstat(file.fileno()).st_size
    for start in range(0, size, len(_ZEROS)):
        file.write(_ZEROS[: size - start])
    file.flush()
    os.fsync(file)
