"""All that the updater does to the machine. Whatever touches the service's files runs as its user."""

import grp
import os
import pwd
import shutil
import subprocess
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from gateway.daemon.control_client import ask
from gateway.daemon.vacant import is_between_patients
from gateway.domain.errors import VitalgateError
from gateway.durable import write_whole
from gateway.release.attempt import Attempt, Fitness, Home
from gateway.store.rows import DATABASE

_SERVICE = "vitalgate"
_BESIDE = Path(__file__).with_name("beside")
_LONGEST_COMMAND = 3600.0


class Failed(VitalgateError):
    """A command did not succeed. Its last line says why."""


class Machine:
    def __init__(self, home: Home, state_dir: Path, config: Path) -> None:
        self.home, self.state_dir, self._config = home, state_dir, config

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def look(self) -> Fitness | None:
        """None unless the daemon answers."""
        with suppress(VitalgateError, ValueError, TypeError):
            return Fitness.model_validate(ask(self.state_dir, "fitness"))
        return None

    def has_no_patient(self) -> bool:
        """Such a daemon runs, but has no fitness to tell."""
        with suppress(VitalgateError, ValueError, TypeError):
            return is_between_patients(ask(self.state_dir, "status"))
        return False

    def room(self) -> int:
        """Bytes that would be left after a copy of the database."""
        taken = sum(each.lstat().st_size for each in self.state_dir.glob(DATABASE))
        return min(shutil.disk_usage(self.state_dir).free, shutil.disk_usage(self.home.folder).free) - taken

    def record(self, attempt: Attempt) -> None:
        write_whole(self.home.attempt, attempt.model_dump_json().encode(), mode=0o644)

    def build(self, folder: Path, extras: Collection[str], wheels: Collection[Path]) -> None:
        """From these wheels alone, whatever pip is configured to use."""
        own = next(wheel for wheel in wheels if wheel.name.startswith(f"{_SERVICE}-"))
        others = (wheel for wheel in wheels if wheel != own)
        only = ("--isolated", "--no-index", "--no-cache-dir", f"--find-links={self.home.wheels}")
        _run("sh", _BESIDE, "build", folder, ",".join(extras), own, *only, *others)

    def check(self, folder: Path) -> None:
        self._as_the_service(folder, "check", "--config", self._config)

    def spare(self, folder: Path, action: str) -> None:
        self._as_the_service(folder, "release", "spare", action, self.state_dir)

    def link(self, link: Path, folder: Path) -> None:
        _run("sh", _BESIDE, "link", link, folder)

    def remove(self, path: Path) -> None:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def restart(self, within: float) -> None:
        """One job of systemd's, so that the service comes back even if the updater dies meanwhile."""
        _run("systemctl", "restart", _SERVICE, timeout=within)

    def _as_the_service(self, folder: Path, *words: object) -> None:
        _run(folder / "bin" / "vitalgate", *words, umask=0o077, **self._user())

    def _user(self) -> dict[str, Any]:
        user = pwd.getpwnam(_SERVICE)
        groups = [group.gr_gid for group in grp.getgrall() if _SERVICE in group.gr_mem]
        return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": groups}


def _run(*words: object, timeout: float = _LONGEST_COMMAND, **options: Any) -> None:
    try:
        done = subprocess.run(
            list(map(str, words)), capture_output=True, timeout=timeout, cwd=os.sep, **options
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"it took over {timeout:.0f} s") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        raise Failed(lines[-1].strip().removeprefix("Error: ") if lines else f"status {done.returncode}")
