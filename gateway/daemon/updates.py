"""Takes signed policies and models from the inbox, a USB stick or the uplink, and puts them in force."""

import asyncio
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import get_args

import structlog

from gateway.domain.decisions import Policy
from gateway.domain.errors import VitalgateError
from gateway.domain.events import Emit, Health, ModelChanged, Notice
from gateway.domain.model import Model, validated
from gateway.domain.records import UpdateRecord
from gateway.domain.signatures import PublicKey
from gateway.policy.installer import UNUSABLE, Installer, Kind, Versioned, policy_kind
from gateway.policy.safety import hypertension_faults, triage_faults
from gateway.policy.shelf import Shelf
from gateway.policy.signed import SUFFIX, read_signed
from gateway.policy.table import PolicyTable
from gateway.risk.foresight.model import WarningModel, shipped_model
from gateway.settings import LocalPath

log = structlog.get_logger()

# Looking is most of what an idle gateway does. A file that is arriving is watched more closely.
POLL_SECONDS = 3.0
_LONGEST_REASON = 500

_POLICIES = {
    "triage": policy_kind("triage", triage_faults),
    "hypertension": policy_kind("hypertension", hypertension_faults),
}
_MODELS = {
    "early-warning": Kind(
        lambda document: validated(WarningModel, document, "it"), shipped_model, ModelChanged
    ),
}
KINDS = _POLICIES | _MODELS
# The highest format of each that can be read.
FORMATS: dict[str, int] = {
    name: max(get_args(model.model_fields["format"].annotation))
    for names, model in ((_POLICIES, PolicyTable), (_MODELS, WarningModel))
    for name in names
}
# As they stand in a signed file, whose payload is JSON within JSON.
_NAME = re.compile(rb'\\"name\\": ?\\"(%b)\\"' % "|".join(KINDS).encode())
_VERSION = re.compile(rb'\\"version\\": ?([1-9]\d{0,8})\b')

# Changes whenever a file is written or replaced.
Stamp = tuple[int, int, int]


class PolicySettings(Model):
    # An update must be signed by one of these. Without any, the gateway takes no update.
    keys: tuple[PublicKey, ...] = ()
    # By default, `inbox` in the state folder.
    inbox: LocalPath | None = None
    # Each USB stick is mounted in a folder of its own under this one.
    usb: LocalPath = Path("/run/vitalgate-usb")

    def installer(self, state_dir: Path, gateway_id: str) -> Installer:
        return Installer(KINDS, Shelf(state_dir), self.keys, gateway_id)


class Updates:
    def __init__(self, settings: PolicySettings, state_dir: Path, gateway_id: str, emit: Emit) -> None:
        self._installer, self._emit = settings.installer(state_dir, gateway_id), emit
        self._inbox, self._usb = settings.inbox or state_dir / "inbox", settings.usb
        self._busy = asyncio.Lock()
        # What the monitor has been given, and its file's stamp at that time.
        self._in_force: dict[str, Versioned | None] = {}
        self._loaded: dict[str, Stamp | None] = {}
        self._problems: dict[str, str] = {}
        # The files seen at the last look, and those already dealt with.
        self._arriving: dict[Path, Stamp] = {}
        self._taken: dict[Path, Stamp] = {}
        self._last_refused: tuple[bytes, UpdateRecord] | None = None

    def current(self) -> dict[str, Policy]:
        """The policies to start with. `run` reports any trouble, and hands over an installed model."""
        self._in_force = {name: self._load(name) for name in dict.fromkeys([*_POLICIES, *self._changed()])}
        return {name: each for name, each in self._in_force.items() if isinstance(each, PolicyTable)}

    async def offer(self, sealed: bytes) -> None:
        """A broker repeats a retained file at each connection, and one report of its refusal is enough."""
        if sealed and (refusal := await self._take(sealed)):
            if (mark := (sha256(sealed).digest(), refusal)) != self._last_refused:
                self._report(refusal)
            self._last_refused = mark

    async def run(self) -> None:
        for name, kind in _MODELS.items():
            if model := self._in_force.get(name):
                self._emit(kind.event(model))
        self._report_health()
        with suppress(OSError):
            await asyncio.to_thread(self._inbox.mkdir, 0o700, parents=True, exist_ok=True)
        while True:
            changed, files = await asyncio.to_thread(lambda: (self._changed(), self._new_files()))
            if changed:
                await self._follow_shelf()
            for path in files:
                await self._take_file(path)
            await asyncio.sleep(POLL_SECONDS if self._arriving == self._taken else POLL_SECONDS / 3)

    async def _take_file(self, path: Path) -> None:
        """An installed file leaves the inbox. A refused one stays, and is tried again at the next start."""
        try:
            refusal = await self._take(await asyncio.to_thread(read_signed, path))
        except OSError as error:
            refusal = UpdateRecord("policy", None, False, f"its file cannot be read: {error.strerror}")
        if refusal:
            self._report(refusal)
        elif path.parent == self._inbox:
            with suppress(OSError):
                await asyncio.to_thread(path.unlink)

    async def _take(self, sealed: bytes) -> UpdateRecord | None:
        """Returns the refusal, if there is one."""
        try:
            await asyncio.to_thread(self._installer.install, sealed, datetime.now(UTC))
        except VitalgateError as error:
            reason = " ".join(str(error)[:_LONGEST_REASON].split())
        except OSError as error:
            reason = f"it cannot be stored: {error.strerror}"
        else:
            await self._follow_shelf()
            return None
        return UpdateRecord(*_claimed(sealed), False, reason)

    def _report(self, record: UpdateRecord) -> None:
        say, what = (log.info, "in force") if record.accepted else (log.warning, "an update was refused")
        say(what, subject=record.subject, version=record.version, reason=record.reason)
        self._emit(Notice(record))

    async def _follow_shelf(self) -> None:
        """Hand the monitor whatever this daemon or a command has put on the shelf."""
        async with self._busy:
            for name in await asyncio.to_thread(self._changed):
                before, new = self._in_force.get(name), await asyncio.to_thread(self._load, name)
                self._in_force[name] = new
                if new is None or new == before:
                    continue
                self._emit(KINDS[name].event(new))
                reason = "rolled back" if before and new.version < before.version else ""
                self._report(UpdateRecord(name, new.version, True, self._problems.get(name, reason)))
            self._report_health()

    def _report_health(self) -> None:
        self._emit(Health("policy", "; ".join(self._problems.values()) or None))

    def _load(self, name: str) -> Versioned | None:
        """The installed one, or failing that the shipped one, or failing that nothing."""
        self._loaded[name] = _stamp(self._installer.shelf.path(name))
        self._problems.pop(name, None)
        try:
            return self._installer.in_force(name)
        except UNUSABLE as error:
            log.error("cannot use a policy or model", subject=name, reason=str(error))
        try:
            self._problems[name] = f"the installed {name} cannot be used, so the shipped one is in force"
            return KINDS[name].shipped()
        except UNUSABLE:
            self._problems[name] = f"there is no usable {name}, so only the fixed rules apply"
            return None

    def _changed(self) -> list[str]:
        return [name for name in KINDS if _stamp(self._installer.shelf.path(name)) != self._loaded.get(name)]

    def _new_files(self) -> list[Path]:
        """Those that have stayed the same since the last look, and so are no longer being copied."""
        paths = [*_listing(self._inbox), *on_sticks(self._usb, SUFFIX)]
        found = {path: stamp for path in paths if (stamp := _stamp(path))}
        steady = dict(found.items() & self._arriving.items())
        new = sorted(path for path, _ in steady.items() - self._taken.items())
        self._arriving, self._taken = found, steady
        return new


def _claimed(sealed: bytes) -> tuple[str, int | None]:
    """Only looked for: parsing what anyone may have written could take all the memory."""
    name, version = _NAME.search(sealed), _VERSION.search(sealed)
    return (name[1].decode(), int(version[1])) if name and version else ("policy", None)


def on_sticks(usb: Path, suffix: str) -> list[Path]:
    return [path for stick in _listing(usb) for path in _listing(stick) if path.suffix.lower() == suffix]


def _listing(folder: Path) -> Iterable[Path]:
    """Without hidden files, which copying tools use for their drafts."""
    try:
        return [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError:
        return ()


def _stamp(path: Path) -> Stamp | None:
    with suppress(OSError):
        if stat.S_ISREG((found := path.stat()).st_mode):
            return found.st_ino, found.st_size, found.st_mtime_ns
    return None
