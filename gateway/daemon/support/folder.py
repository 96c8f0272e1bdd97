"""Where support keeps its files: in the state folder, the only place that the service may write."""

from pathlib import Path

from gateway.domain.errors import VitalgateError
from gateway.durable import sync, write_whole


def folder_in(state_dir: Path) -> Path:
    return state_dir / "support"


def write(path: Path, text: str) -> None:
    """Whole or not at all, and on the disk by the time it returns."""
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        sync(path.parent.parent)
        write_whole(path, text.encode())
    except OSError as error:
        raise VitalgateError(f"the gateway cannot write to its disk ({error.strerror})") from None
