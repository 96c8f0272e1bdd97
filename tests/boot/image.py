"""Builds a Debian card for `Machine` to boot. What needs the network or much CPU is done on the host."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "vitalgate-boot")
_PYTHON_AND_GLIBC = {"bookworm": ("3.11", 36), "trixie": ("3.13", 41)}
_SETUP = Path(__file__).with_name("setup.sh")
# What the installer would fetch is among these, as the guest has no way out.
_PACKAGES = """
    systemd-sysv udev dbus kmod e2fsprogs initramfs-tools zstd openssh-server sudo ca-certificates
    python3-venv bluez procps polkitd modemmanager mosquitto
""".split()  # noqa: SIM905
_UNUSED_DRIVERS = "gpu iio infiniband media net/ethernet net/wireless staging".split()  # noqa: SIM905


@dataclass(frozen=True)
class System:
    suite: str
    architecture: str

    @property
    def cpu(self):
        return {"amd64": "x86_64", "arm64": "aarch64"}[self.architecture]


SYSTEM = System(*os.environ.get("BOOT_SYSTEM", "bookworm-amd64").split("-"))


@dataclass(frozen=True)
class Image:
    system: System
    disk: Path
    # The system before anything was installed: its kernel, and the key that signs in.
    base: Path


def build(folder, script="scripts/install", projects=None, system=SYSTEM):
    """A card with each of `projects` ({name: folder}) under /root, and wheels for all that they need.

    `script` runs in /root/vitalgate before the first boot, in a chroot, at the host's speed.
    """
    projects = {"vitalgate": PROJECT} | (projects or {})
    base, added, disk = _base(system), folder / "added", folder / "card.img"
    for name, project in projects.items():
        unwanted = shutil.ignore_patterns(".*", "__pycache__", "tests")
        shutil.copytree(project, added / "root" / name, ignore=unwanted)
        shutil.copytree(_wheels(system, project), added / "wheels", dirs_exist_ok=True)
    added.chmod(0o755)
    steps = """
        cd "$1" && mkdir tree work
        mount -t overlay -o "lowerdir=$2,upperdir=added,workdir=work" - tree
        mount -t proc - tree/proc
        env -i PATH=/usr/sbin:/usr/bin HOME=/root chroot tree sh -ec "cd /root/vitalgate; $3"
        umount tree/proc
        # Otherwise the first boot rebuilds systemd's caches.
        touch tree/etc/.updated tree/var/.updated
        mke2fs -q -t ext4 -E lazy_itable_init=0 -d tree "$4" 3G
    """
    subprocess.run(["unshare", "--mount", "sh", "-ec", steps, "-", folder, base, script, disk], check=True)
    shutil.rmtree(added)
    return Image(system, disk, base)


@contextmanager
def _cached(name, *made_from):
    """Yields the folder, and a draft of it to fill if it is not there yet."""
    CACHE.mkdir(parents=True, exist_ok=True)
    folder = CACHE / f"{name}-{hashlib.sha256(repr(made_from).encode()).hexdigest()[:12]}"
    draft = folder.with_suffix(".draft")
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.exists():
            yield folder, None
            return
        subprocess.run(["rm", "-rf", "--one-file-system", draft], check=True)
        yield folder, draft
        draft.rename(folder)


def _base(system):
    with _cached(f"{system.suite}-{system.architecture}", _PACKAGES, _SETUP.read_text()) as (folder, draft):
        if draft:
            unused = [f"*/lib/modules/*/kernel/drivers/{each}/*" for each in _UNUSED_DRIVERS]
            line = [
                *("mmdebstrap", "--variant=apt", f"--architectures={system.architecture}"),
                f"--include=linux-image-{system.architecture},{','.join(_PACKAGES)}",
                *(f"--dpkgopt=path-exclude={each}" for each in (*unused, "/usr/share/doc/*", "*.mo")),
                f'--essential-hook=sh {_SETUP} "$1"',
                *(system.suite, draft),
            ]
            subprocess.run(line, check=True)
    return folder


def _wheels(system, project):
    declared = tomllib.loads((project / "pyproject.toml").read_text())
    needs = [
        *declared["build-system"]["requires"],
        *declared["project"]["dependencies"],
        *declared["project"]["optional-dependencies"]["hospital"],
    ]
    python, glibc = _PYTHON_AND_GLIBC[system.suite]
    with _cached("wheels", system, needs) as (folder, draft):
        if draft:
            platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, glibc + 1))]
            line = [
                *(sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"),
                *(f"--python-version={python}", f"--dest={draft}"),
                *(f"--platform={each}_{system.cpu}" for each in platforms),
            ]
            subprocess.run([*line, *needs], check=True)
    return folder
