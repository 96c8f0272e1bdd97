"""Gathers with pip every wheel that a gateway needs, as it has no index and no compiler."""

import subprocess
import sys
import zipfile
from collections.abc import Collection, Iterator, Mapping
from email import message_from_bytes
from email.message import Message
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from gateway.domain.errors import VitalgateError
from gateway.release.contents import Contents

_PROJECT = "vitalgate"
# pip takes only the very tags that it is given. The last is Debian 12's.
_GLIBC_MINORS = range(17, 37)


def gather(
    source: Path, platforms: Collection[str], extras: Collection[str], scratch: Path
) -> tuple[Contents, list[Path]]:
    """`source` is a copy of the project, or its wheel."""
    _pip("wheel", "--no-deps", "--wheel-dir", scratch, source.absolute())
    [own] = scratch.glob("*.whl")
    name, version, _, _ = parse_wheel_filename(own.name)
    if name != _PROJECT:
        raise VitalgateError(f"{source} is {name}; give a copy of {_PROJECT}")
    if unknown := set(extras) - set(_metadata(own).get_all("Provides-Extra", [])):
        raise VitalgateError(f"there is no extra named {min(unknown)}")
    found = {platform: _download(own, platform, extras, scratch / platform) for platform in platforms}
    names = {platform: tuple(wheel.name for wheel in wheels) for platform, wheels in found.items()}
    distinct = {wheel.name: wheel for wheels in found.values() for wheel in wheels}
    return Contents(version=str(version), extras=tuple(extras), platforms=names), list(distinct.values())


def _download(own: Path, platform: str, extras: Collection[str], folder: Path) -> list[Path]:
    """pip judges markers by the machine that it runs on, so what only the gateway needs is asked for too."""
    machine, python = platform.split("-")
    tags = [f"manylinux2014_{machine}", *(f"manylinux_2_{minor}_{machine}" for minor in _GLIBC_MINORS)]
    options = ["--only-binary=:all:", f"--python-version={python}", *(f"--platform={tag}" for tag in tags)]
    gateway = {
        "platform_machine": machine,
        "python_version": python,
        "python_full_version": f"{python}.0",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "os_name": "posix",
    }
    wanted = {f"{own}[{','.join(extras)}]" if extras else str(own)}
    while True:
        into = folder / str(len(wanted))
        _pip("download", *options, "--dest", into, *sorted(wanted))
        wheels = {str(parse_wheel_filename(each.name)[0]): each for each in sorted(into.iterdir())}
        if not (missing := set(_missing(_PROJECT, extras, wheels, gateway, set())) - wanted):
            return list(wheels.values())
        wanted |= missing


def _missing(
    name: str,
    extras: Collection[str],
    wheels: Mapping[str, Path],
    gateway: Mapping[str, str],
    seen: set[tuple[str, str]],
) -> Iterator[str]:
    for extra in ("", *extras):
        if (name, extra) in seen:
            continue
        seen.add((name, extra))
        for need in map(Requirement, _metadata(wheels[name]).get_all("Requires-Dist", [])):
            if need.marker and not need.marker.evaluate({**gateway, "extra": extra}):
                continue
            need.marker, wheel = None, wheels.get(canonicalize_name(need.name))
            if wheel and need.specifier.contains(parse_wheel_filename(wheel.name)[1], prereleases=True):
                yield from _missing(canonicalize_name(need.name), need.extras, wheels, gateway, seen)
            else:
                yield str(need)


def _metadata(wheel: Path) -> Message:
    with zipfile.ZipFile(wheel) as archive:
        name = min((each for each in archive.namelist() if each.endswith(".dist-info/METADATA")), key=len)
        return message_from_bytes(archive.read(name))


def _pip(*words: object) -> None:
    done = subprocess.run([sys.executable, "-m", "pip", *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise VitalgateError("pip failed:\n" + "\n".join(done.stderr.splitlines()[-5:]))
