"""The configuration, the keys that it names, and the broker's folder."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from gateway.durable import sync
from gateway.hospital.admin import acl, broker_user, readers
from gateway.hospital.backup import disk
from gateway.hospital.backup.archive import Backup, SavedFile, Writer
from gateway.tomlfile import read_toml

_BROKER = "broker"


def save(config: Path, writer: Writer, notices: list[str]) -> list[SavedFile]:
    folder, tables, saved = config.parent, read_toml(config), []
    paths = [config, *(folder / name for name in _named_in(tables))]
    if (folder / _BROKER).exists():
        paths += _files_under(folder / _BROKER)
    paths += filter(None, [acl_of(config)])
    for path in dict.fromkeys(Path(os.path.normpath(each)) for each in paths):
        if not path.exists():
            notices.append(f"{path} is named in the configuration but is not there, so it is left out.")
            continue
        name = path.relative_to(folder) if path.is_relative_to(folder) else path
        saved.append(SavedFile(path=str(name), mode=path.stat().st_mode & 0o777))
        with writer.add(saved[-1].member) as member:
            member.write(path.read_bytes())
    return saved


def acl_of(config: Path) -> Path | None:
    authority = read_toml(config).get("homes", {}).get("ca_file")
    path = authority and Path(os.path.normpath(config.parent / authority)).with_name(acl.FILE_NAME)
    return path if path and path.exists() else None


def _files_under(folder: Path) -> Iterator[Path]:
    """Unlike `rglob`, it does not pass over a folder that it may not read."""
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from _files_under(path)
        elif path.is_file():
            yield path


def _named_in(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _named_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _named_in(each, key)
    elif isinstance(value, str) and (key in ("file", "template") or key.endswith("_file")):
        yield value


def _differing(backup: Backup, config: Path) -> Iterator[tuple[SavedFile, Path, bytes]]:
    for saved in backup.manifest.files:
        path = config if saved.path == backup.manifest.config.name else config.parent / saved.path
        content = backup.members.read(saved.member)
        if not path.exists() or path.read_bytes() != content:
            yield saved, path, content


def compare(backup: Backup, config: Path) -> list[str]:
    return [f"Left {path}, which is not as in the backup." for _, path, _ in _differing(backup, config)]


def put_back(backup: Backup, config: Path, aside: Path) -> list[str]:
    """Writes those that differ, and nothing outside the configuration's folder. Returns what to tell."""
    notices, changed, folder = [], [], config.parent
    for saved, path, content in list(_differing(backup, config)):
        if saved.is_outside:
            notices.append(f"Left {path}, which lies outside {folder}. The backup has it as {saved.member}.")
            continue
        if path.name == acl.FILE_NAME:
            present = path.read_text(errors="replace") if path.exists() else ""
            rules, gone = readers.only_those_in(present, content.decode())
            notices += (f"The reader {name} has no access. If it should, run `reader add`." for name in gone)
            rules = acl.shutting_out(rules, acl.shut_out(present))
            content = rules.encode()
            if rules == present:
                continue
        if path.exists():
            _set_aside(path, aside, path.relative_to(folder))
        _write(path, content, saved.mode)
        changed.append(path)
        notices.append(f"Put back {path}.")
    if aside.exists():
        notices.append(f"The files that were replaced are in {aside}.")
    if any(path.is_relative_to(folder / _BROKER) for path in changed):
        notices += (f"Run: {step}" for step in broker_user.hand_over(folder / _BROKER))
        notices.append("Restart the broker.")
        if (was := backup.manifest.config.parent) != folder:
            notices.append(f"First change {was} to {folder} in {_BROKER}/mosquitto.conf.")
    return notices


def _set_aside(path: Path, aside: Path, name: Path) -> None:
    disk.make_folder(aside)
    disk.make_folder((aside / name).parent)
    shutil.copy(path, aside / name)
    sync(aside / name, (aside / name).parent, aside, aside.parent)


def _write(path: Path, content: bytes, mode: int) -> None:
    """In place, which keeps its owner: the broker's files are not the server's to give."""
    if path.is_symlink():
        path.unlink()
    if not path.exists():
        disk.make_folder(path.parent, 0o755)
        path.touch(mode)
        disk.give_to_owner_of(path.parent, path)
    path.write_bytes(content)
    sync(path, path.parent)
