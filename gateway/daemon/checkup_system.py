"""The checks of `vitalgate doctor` for the system under an installed gateway: Raspberry Pi OS's pitfalls."""

import sys
from collections.abc import Iterator
from pathlib import Path

from gateway.daemon.checkup_result import Result

_INSTALL = "run `sudo scripts/install` again"


def check_system(root: Path = Path("/")) -> Iterator[Result]:
    """Nothing, unless systemd runs this machine and has the gateway's unit."""
    units = root / "etc/systemd/system"
    if not ((root / "run/systemd/system").exists() and (units / "vitalgate.service").exists()):
        return
    yield _word_size()
    yield _start_at_boot(units)
    yield from _radio_blocks(root / "sys/class/rfkill")
    yield _memory_cap(root / "sys/fs/cgroup/cgroup.controllers")
    yield _journal(root)


def _word_size() -> Result:
    """Python's own, as a Pi 4 or 5 runs a 32-bit system on a 64-bit kernel."""
    if sys.maxsize < 2**32:
        finding = "it is 32-bit, and the installer will not upgrade it"
        return Result("system", "problem", finding, "move to a card with Raspberry Pi OS (64-bit)")
    return Result("system", "ok", "64-bit")


def _start_at_boot(units: Path) -> Result:
    if (units / "multi-user.target.wants/vitalgate.service").exists():
        return Result("service", "ok", "it starts at boot")
    finding = "it will not start after a power cut"
    return Result("service", "problem", finding, "run `sudo systemctl enable vitalgate`")


def _radio_blocks(switches: Path) -> Iterator[Result]:
    for switch in sorted(switches.glob("rfkill*")):
        kind, name, soft, hard = (_read(switch / each) for each in ("type", "name", "soft", "hard"))
        if kind != "bluetooth":
            continue
        part = f"radio {name}"
        if hard == "1":
            yield Result(part, "problem", "a switch or the firmware blocks it", "switch it on there")
        elif soft == "1":
            yield Result(part, "problem", "rfkill blocks it", f"{_INSTALL}, which unblocks it for good")
        else:
            yield Result(part, "ok", "not blocked")


def _memory_cap(controllers: Path) -> Result:
    if "memory" in _read(controllers).split():
        return Result("memory cap", "ok", "the kernel enforces it")
    finding = "the kernel's memory control group is off, so nothing limits the gateway"
    remedy = "reboot; if this stays, add cgroup_enable=memory to the line in /boot/firmware/cmdline.txt"
    return Result("memory cap", "warning", finding, remedy)


def _journal(root: Path) -> Result:
    """journald removes its folder in memory once it writes to the disk."""
    machine = _read(root / "etc/machine-id")
    in_memory, on_disk = ((root / top / "log/journal" / machine).exists() for top in ("run", "var"))
    if on_disk and not in_memory:
        return Result("journal", "ok", "it outlives a reboot")
    return Result("journal", "warning", "the log is lost at each reboot", _INSTALL)


def _read(path: Path) -> str:
    """Empty for what this kernel lacks, or an adapter that has just been unplugged."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""
