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
        self._made += 1
        own = self.folder / f"vitalgate-{version}-py3-none-any.whl"
        own.write_text(f"{version} {behaviour}")
        (self.folder / LIBRARY).write_bytes(library)
        platforms = {platform or this_platform(): (own.name, LIBRARY)}
        out = self.folder / f"{self._made}.vgrelease"
        contents = Contents(version=version, extras=extras, platforms=platforms)
        self.keys.sign(contents, [own, self.folder / LIBRARY], datetime.now(UTC) + timedelta(days), out)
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
