"""Small signed releases, whose one wheel says how the release behaves."""

import zipfile
from datetime import UTC, datetime, timedelta

from gateway.release.contents import Contents, this_platform
from gateway.release.signing import TRUST_ROOT, Keys

LIBRARY = "library-1.0-py3-none-any.whl"


class Maker:
    def __init__(self, folder):
        self.folder, self.keys, self._made = folder, Keys(folder / "keys"), 0
        self.keys.create()
        self.root = (folder / "keys" / TRUST_ROOT).read_bytes()

    def release(
        self, version="0.2.0", behaviour="good", days=30, platform=None, extras=(), library=b"library"
    ):
        own = self.folder / f"vitalgate-{version}-py3-none-any.whl"
        own.write_text(f"{version} {behaviour}")
        (self.folder / LIBRARY).write_bytes(library)
        return self.sign(version, [own, self.folder / LIBRARY], days, platform, extras)

    def sign(self, version, wheels, days=30, platform=None, extras=()):
        self._made += 1
        platforms = {platform or this_platform(): tuple(each.name for each in wheels)}
        out = self.folder / f"{self._made}.vgrelease"
        contents = Contents(version=version, extras=extras, platforms=platforms)
        self.keys.sign(contents, wheels, datetime.now(UTC) + timedelta(days), out)
        return out


def altered(path, ending, change):
    """A copy in which `change` has been applied to each file whose name ends so."""
    copy = path.with_name(f"altered-{path.name}")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, change(content) if name.endswith(ending) else content)
    return copy


def wheel(folder, name, version, metadata="", files=None):
    """One that pip installs."""
    info, path = f"{name}-{version}.dist-info", folder / f"{name}-{version}-py3-none-any.whl"
    contents = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        **{each.replace("INFO", info): text for each, text in (files or {}).items()},
    }
    contents[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in [*contents, f"{info}/RECORD"])
    with zipfile.ZipFile(path, "w") as archive:
        for each, text in contents.items():
            archive.writestr(each, text)
    return path


# After it, the old release cannot open the database.
MIGRATION = "CREATE TABLE later (one)"
_MIGRATES = f"from gateway.store import schema; schema.MIGRATIONS += ({MIGRATION!r},)"
_FAULTS = {
    "good": "",
    # Once it has stored a reading.
    "crashes": """
import os, threading
from gateway.daemon.hub import Hub
keep = Hub.keep
def keep_and_crash(hub, at, record):
    if type(record).__name__ == "Reading":
        threading.Timer(3, os.abort).start()
    return keep(hub, at, record)
Hub.keep = keep_and_crash
""",
    "never-connects": """
import asyncio
from gateway.uplink.uplink import Uplink
Uplink._connect_and_serve = lambda uplink: asyncio.Future()
""",
}


def thin_wheel(folder, version, behaviour, libraries, migrates=True):
    """A release that runs the code in `libraries` with a fault, and so is built in a moment."""
    program = f"import sys\n{_MIGRATES * migrates}\nif 'run' in sys.argv:\n    exec({_FAULTS[behaviour]!r})\n"
    files = {
        "libraries.pth": "".join(f"{each}\n" for each in libraries),
        "behaving.py": f"{program}from gateway.cli import main\n",
        "INFO/entry_points.txt": "[console_scripts]\nvitalgate = behaving:main\n",
    }
    return wheel(folder, "vitalgate", version, files=files)
