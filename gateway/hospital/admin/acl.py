"""The broker's access rules: a file of mosquitto's, in which the commands keep a block for some users."""

import re
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from stat import S_IMODE

import psutil

from gateway.domain.errors import VitalgateError
from gateway.durable import write_whole
from gateway.hospital.settings import Homes

FILE_NAME = "acl"
# Mosquitto tries a user's own rules before any `pattern`, and for each message.
_NOTHING = "topic deny #"


def read(homes: Homes, acl: Path | None) -> tuple[Path, str]:
    acl = acl or (homes.ca_file and homes.ca_file.with_name(FILE_NAME))
    if acl is None:
        raise VitalgateError("the broker's ACL is not known; name it with --acl")
    try:
        return acl, acl.read_text(encoding="utf-8")
    except OSError as error:
        raise VitalgateError(
            f"cannot read {acl}: {error.strerror}; name the broker's ACL with --acl"
        ) from None


def write(acl: Path, rules: str) -> None:
    """Whole or not at all, as the broker refuses everyone without it."""
    try:
        before = acl.stat()
        write_whole(acl, rules.encode(), S_IMODE(before.st_mode), before)
    except OSError as error:
        raise VitalgateError(f"cannot write {acl}: {error.strerror}; run this as its owner") from None


def with_block(rules: str, user: str, *lines: str) -> str:
    return "\n".join((rules.rstrip("\n"), "", f"user {user}", *lines, ""))


def without_blocks(rules: str, is_meant: Callable[[str], bool]) -> str:
    """A `topic` line belongs to the last `user` above it, so one left behind would pass to another."""
    kept, is_theirs = [], False
    for line in rules.splitlines():
        keyword, *rest = line.split() or [""]
        if keyword == "user":
            is_theirs = is_meant("".join(rest))
        if not is_theirs or keyword not in ("user", "topic", ""):
            kept.append(line)
    return "\n".join(kept).rstrip("\n") + "\n"


def shut_out(rules: str) -> set[str]:
    return set(re.findall(rf"^user (\S+)\n{_NOTHING}$", rules, re.MULTILINE))


def shutting_out(rules: str, users: Iterable[str]) -> str:
    for user in sorted(set(users) - shut_out(rules)):
        rules = with_block(rules, user, _NOTHING)
    return rules


def reload_broker(acl: Path) -> bool:
    """Signals only a mosquitto whose own configuration names this file. False if none here could be."""
    reloaded = False
    for process in psutil.process_iter():
        # It may end meanwhile, or be another user's.
        with suppress(psutil.Error, OSError, UnicodeError):
            if process.name() == "mosquitto" and acl.resolve() in _acls_of(process):
                process.send_signal(signal.SIGHUP)
                reloaded = True
    return reloaded


def _acls_of(broker: psutil.Process) -> list[Path]:
    def its(path: str) -> Path:
        # Another user's working folder cannot be asked for.
        return Path(path if path.startswith("/") else Path(broker.cwd(), path)).resolve()

    def named(key: str, files: list[Path]) -> list[Path]:
        lines = "\n".join(each.read_text(encoding="utf-8") for each in files)
        return [its(path) for path in re.findall(rf"^{key} +(.+?) *$", lines, re.MULTILINE)]

    configs = [its(word) for option, word in pairwise(broker.cmdline()) if option in ("-c", "--config-file")]
    included = [each for folder in named("include_dir", configs) for each in folder.glob("*.conf")]
    return named("acl_file", configs + included)
