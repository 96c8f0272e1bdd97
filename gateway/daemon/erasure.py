"""Takes a discharged patient off the card. Each step can be cut short at any point, and done again."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import tomlkit

from gateway.daemon.vacant import ERASING, state_dir
from gateway.domain.errors import VitalgateError
from gateway.durable import sync, write_whole
from gateway.shredding import shred, write_over
from gateway.tomlfile import read_toml

# The tables about the patient, their people and their home. The others are about the kit.
_THEIR_TABLES = ("patient", "contacts", "plan", "sensors", "wording", "home_mqtt")
# All else in the state folder goes. The policies name nobody, and keep an older one from being installed.
_THE_KITS_OWN = ("policies", "certificate", "lost+found")
_HEADING = "# The last patient has been erased. Replace this file with the one from the next enrolment.\n"


def begin(config_path: Path, folder: Path, patient: str, version: int) -> None:
    """There is no way back from here. `version` is that of the plan in the patient's configuration."""
    if config_path.resolve().is_relative_to(folder.resolve()):
        raise VitalgateError("the state folder holds the configuration; give `state_dir` a folder of its own")
    write_whole(folder / ERASING, tomlkit.dumps({"patient": patient, "version": version}).encode())


def finish(config_path: Path) -> None:
    """Every step is tried, even after one that fails. The failure is then raised."""
    with ExitStack() as last_first:
        last_first.callback(sync, state_dir(config_path))
        last_first.callback(erase_details, config_path)
        for path in leftovers(config_path):
            last_first.callback(shred, path)
    end(config_path)


def end(config_path: Path) -> None:
    shred(state_dir(config_path) / ERASING)
    sync(state_dir(config_path))


def leftovers(config_path: Path) -> list[Path]:
    """What the state and runtime folders hold of any patient."""
    folders = [Path(each) for each in (state_dir(config_path), os.environ.get("RUNTIME_DIRECTORY")) if each]
    # A key or a secret of the kit's may be kept there.
    named = list(_files_named(_kits_tables(read_toml(config_path)), config_path.parent))
    return [
        path
        for folder in folders
        for path in folder.glob("*")
        if path.name not in (ERASING, *_THE_KITS_OWN)
        and not any(each.is_relative_to(path.resolve()) for each in named)
        and not (path.is_mount() and not any(path.iterdir()))
    ]


def erase_details(config_path: Path) -> None:
    """The only step that writes outside the service's sandbox."""
    path = config_path.resolve()
    for copy in _copies(path, _begun(config_path)[0]):
        shred(copy)
        sync(copy.parent)
    if is_theirs(config_path):
        # Written afresh, as a comment may name someone.
        write_over(path, _HEADING + tomlkit.dumps({"erased": True} | _kits_tables(read_toml(path))))


def is_theirs(config_path: Path) -> bool:
    """False too once the next patient's files are in place, or their own from a readmission."""
    tables, (patient, version) = read_toml(config_path), _begun(config_path)
    is_newer = tables.get("plan", {}).get("version", 1) > version
    return tables.get("patient", {}).get("id") == patient and not is_newer


def _begun(config_path: Path) -> tuple[str | None, int]:
    """For whom. Nobody, if the note cannot be read, as when `end` was cut short."""
    with suppress(VitalgateError):
        match read_toml(state_dir(config_path) / ERASING):
            case {"patient": str(patient), "version": int(version)}:
                return patient, version
    return None, 0


def _kits_tables(tables: dict[str, Any]) -> dict[str, Any]:
    return {name: table for name, table in tables.items() if name not in _THEIR_TABLES}


def _files_named(value: object, beside: Path) -> Iterator[Path]:
    if isinstance(value, dict):
        for key, each in value.items():
            if isinstance(each, str) and key.endswith("file"):
                yield (beside / each).resolve()
            yield from _files_named(each, beside)
    elif isinstance(value, list):
        for each in value:
            yield from _files_named(each, beside)


def _copies(config: Path, patient: str | None) -> list[Path]:
    """What an editor, a cautious engineer or a folder that was copied whole has left beside it."""
    alike = (*config.parent.glob(f"*{config.stem}*"), *config.parent.glob(f"*/{config.name}"))
    quoted = [f"{quote}{patient}{quote}".encode() for quote in "\"'" if patient]
    return [
        path
        for path in alike
        if path.resolve() != config and path.is_file() and any(each in path.read_bytes() for each in quoted)
    ]
