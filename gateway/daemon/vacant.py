"""Whether a gateway has a patient, as its files show. It is light, since `status` and every start ask.

    ended --the hospital's order, and all delivered--> erasing --nothing is left--> erased
    erased --a configuration with a patient--> monitoring

The first arrow is one file's rename. While that file is there, each start goes on erasing.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gateway.domain.errors import VitalgateError
from gateway.tomlfile import read_toml

# In the state folder. The systemd unit knows this name too.
ERASING = "erasing"
UNFINISHED = "this gateway has not finished erasing its last patient"
WAITING = (
    "this gateway has been erased, and waits for a patient; copy the files from their enrolment"
    " over its configuration, and restart it"
)


def is_vacant(tables: dict[str, Any]) -> bool:
    """It takes the word `erased`, so that a [patient] that was left out by mistake is still an error."""
    return tables.get("erased") is True and "patient" not in tables


def state_dir(config_path: Path) -> Path:
    """Reads this one key, so that a call for help gets through quickly whatever else is wrong in the file."""
    match read_toml(config_path):
        case {"gateway": {"state_dir": str(folder)}}:
            return config_path.absolute().parent / folder
    raise VitalgateError(f"{config_path} has no `state_dir` under [gateway]; run `vitalgate check`")


def is_erasing(config_path: Path) -> bool:
    """False for a folder that cannot be read, where monitoring must still start."""
    with suppress(OSError):
        return (state_dir(config_path) / ERASING).exists()
    return False


def has_no_patient(config_path: Path) -> bool:
    return is_vacant(read_toml(config_path)) or is_erasing(config_path)


def is_between_patients(status: dict[str, Any]) -> bool:
    """By the running daemon's answer to `status`."""
    return status.get("monitoring") in ("erasing", "erased")
