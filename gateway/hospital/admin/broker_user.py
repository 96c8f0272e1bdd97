"""Started by root, mosquitto becomes a user of its own, who must be able to read the broker's folder."""

import os
import pwd
import stat
from pathlib import Path
from shlex import quote

USER = "mosquitto"


def hand_over(folder: Path) -> list[str]:
    """Returns the commands still needed. An ordinary user's folder stays theirs, as they run the broker."""
    try:
        user = pwd.getpwnam(USER)
        if folder.stat().st_uid not in (os.geteuid(), user.pw_uid):
            return []
        # Whatever the umask, the server must go on reading the authority's certificate.
        shared = {folder: 0o755, folder / "ca.pem": 0o644}
        for path in (folder, *folder.rglob("*")):
            if not path.is_symlink() and path.stat().st_uid != user.pw_uid:
                if path in shared:
                    path.chmod(shared[path])
                os.chown(path, user.pw_uid, -1)
    except (KeyError, PermissionError):
        return []
    closed = (each for each in reversed(folder.resolve().parents) if not _may_enter(user, each.stat()))
    return [f"chmod o+x {quote(str(each))}    # so that mosquitto can reach its files" for each in closed]


def _may_enter(user: pwd.struct_passwd, folder: os.stat_result) -> bool:
    if folder.st_uid == user.pw_uid:
        return bool(folder.st_mode & stat.S_IXUSR)
    is_member = folder.st_gid in os.getgrouplist(user.pw_name, user.pw_gid)
    return bool(folder.st_mode & (stat.S_IXGRP if is_member else stat.S_IXOTH))
