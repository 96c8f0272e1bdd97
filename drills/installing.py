"""`scripts/install`, run for real on overlays of the system's folders."""

import asyncio
import os
import pwd
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

from drills import units
from drills.rig import PATIENCE, sign_in_page
from drills.trial import PROJECT, drill, run
from gateway.devices import heart_rate
from tests.support import bluez
from tests.support.network import free_port, until

_STRAP = "F0:F1:F2:F3:F4:F5"
_ANSWERS = "home-17\nEurope/London\np-001\nTest Patient\n1 Example Street\n999\nmqtt://127.0.0.1:{port}\n\n"
_ANSWERS += "+12025550101\n\n\n\nconsole\n"
_HOME, _CONFIG, _STATE = (
    Path("/opt/vitalgate"),
    Path("/etc/vitalgate/config.toml"),
    Path("/var/lib/vitalgate"),
)


def overlay_the_system(folder):
    """From here on, every change to these folders goes to `folder`, and no real systemd can be reached."""
    resolver = Path("/etc/resolv.conf").read_text()
    for name in ("etc", "usr", "opt", "var"):
        upper, work = folder / name, folder / f"{name}-work"
        upper.mkdir()
        work.mkdir()
        run(
            "mount",
            "-t",
            "overlay",
            "-o",
            f"lowerdir=/{name},upperdir={upper},workdir={work}",
            "-",
            f"/{name}",
        )
    for hidden in ("/boot", "/run"):
        run("mount", "-t", "tmpfs", "-o", "mode=755", "-", hidden)
    if Path("/etc/resolv.conf").is_symlink():
        Path("/etc/resolv.conf").unlink()
        Path("/etc/resolv.conf").write_text(resolver)
    run(
        "rm",
        "-rf",
        *(f"/{top}/vitalgate{end}" for top in ("etc", "opt", "var/lib") for end in ("", "-hospital")),
    )


def _install(*options, **environment):
    line = [PROJECT / "scripts" / "install", *options]
    return subprocess.run(line, stdout=sys.stderr, env=os.environ | environment).returncode == 0


def _owners(*folders):
    return {path.owner() for folder in folders for path in (folder, *folder.rglob("*"))}


def _unit_verifies(unit):
    return not subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", unit]).returncode


async def _serves(unit, sign, folder, meanwhile):
    """Starts the unit's own commands as systemd would, but for the sandbox."""
    user, log = pwd.getpwnam(units.setting(unit, "User")), folder / f"{unit}.log"
    for before in units.settings(unit, "ExecStartPre"):
        run(*shlex.split(before.lstrip("-+")))
    environment = dict(each.split("=", 1) for each in units.settings(unit, "Environment"))
    identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": [], "umask": 0o077}
    with log.open("w") as file:
        line = shlex.split(units.setting(unit, "ExecStart"))
        service = subprocess.Popen(line, stderr=file, cwd="/", env=environment, **identity)
    await until(lambda: sign in log.read_text() or service.poll() is not None, PATIENCE)
    answer = meanwhile() if service.poll() is None else ""
    service.terminate()
    return answer if service.wait() == 0 else ""


@drill
async def install_gateway(trial):
    def report():
        return run("/usr/local/bin/vitalgate", "report", "spo2", "97")

    overlay_the_system(trial.folder)
    trial.holds("a fresh install works", _install())
    trial.holds("the unit is enabled", run("systemctl", "is-enabled", "vitalgate").strip() == "enabled")
    trial.holds("the installed unit verifies", _unit_verifies("/etc/systemd/system/vitalgate.service"))
    run("/usr/local/bin/vitalgate", "init", input=_ANSWERS.format(port=free_port()))
    await _pair_a_strap(trial.folder)
    is_its_own = _owners(_CONFIG.parent) == {"vitalgate"} and _STRAP in _CONFIG.read_text()
    trial.holds("what `sudo vitalgate init` and `pair` write is the service's", is_its_own)
    # As `sudo cp` leaves the files of an enrolment.
    run("chown", "root:", _CONFIG)
    said = await _serves("vitalgate", "monitoring", trial.folder, report)
    trial.holds("it runs as its user, from a file that root copied in", "SpO2 97%" in said)

    first, good = (_HOME / "current").resolve(), _CONFIG.read_text()
    run("chown", "-R", "root:", _STATE)
    trial.holds("running it again upgrades", _install("--voice", "--wired-button") and not first.exists())
    opened = Path("/etc/systemd/system/vitalgate.service.d/voice.conf").exists()
    trial.holds("--voice opens the sound cards", opened and "audio" in run("id", "-Gn", "vitalgate"))
    opened = Path("/etc/systemd/system/vitalgate.service.d/wired-button.conf").exists()
    trial.holds("--wired-button opens the input devices", opened and run("getent", "group", "input"))
    trial.holds("and gives copied data to the service", _owners(_STATE) == {"vitalgate"})
    releases = set(_HOME.iterdir()), (_HOME / "current").resolve()

    def is_as_it_was():
        return releases == (set(_HOME.iterdir()), (_HOME / "current").resolve())

    _CONFIG.write_text(good + "\n[misspelt]\n")
    trial.holds("a bad configuration leaves the old release", not _install() and is_as_it_was())
    _CONFIG.write_text(good)
    if not trial.quick:
        trial.holds(
            "so does a release that will not start", not _failed_start(trial.folder) and is_as_it_was()
        )

    removed = _install("--remove") and not any(map(os.path.lexists, (_HOME, "/usr/local/bin/vitalgate")))
    trial.holds("--remove takes it away", removed and not list(Path("/etc").glob("**/*vitalgate*.*e*")))
    trial.holds(
        "and keeps the configuration and data", _CONFIG.exists() and (_STATE / "vitalgate.db").exists()
    )


async def _pair_a_strap(folder):
    open_to_all = folder / "bus.conf"
    open_to_all.write_text(bluez.BUS_CONFIG.read_text().replace("<allow own", '<allow user="*"/><allow own'))
    with mock.patch.object(bluez, "BUS_CONFIG", open_to_all):
        async with bluez.FakeBluez() as fake:
            strap = fake.add(_STRAP, "2a37", services=["180d"])
            line = ["/usr/local/bin/vitalgate", "pair", _STRAP]
            pairing = asyncio.create_task(asyncio.to_thread(run, *line, env=os.environ | fake.env))
            while not (await asyncio.wait([pairing], timeout=0.2))[0]:
                strap.send("2a37", heart_rate.encode(70))
            await pairing


def _failed_start(folder):
    """Installs under a stand-in for systemd, at which the gateway never starts."""
    (tools := folder / "tools").mkdir()
    for name in ("systemctl", "udevadm", "journalctl"):
        (tools / name).write_text('#!/bin/sh\n[ "$*" != "restart vitalgate" ]\n')
        (tools / name).chmod(0o755)
    (booted := Path("/run/systemd/system")).mkdir(parents=True)
    worked = _install(PATH=f"{tools}:{os.environ['PATH']}")
    booted.rmdir()
    return worked


@drill
async def install_hospital(trial):
    name = "vitalgate-hospital"
    config, state, port = Path("/etc", name), Path("/var/lib", name), free_port()
    overlay_the_system(trial.folder)
    trial.holds("a fresh install works", _install("--hospital"))
    trial.holds("the installed unit verifies", _unit_verifies(f"/etc/systemd/system/{name}.service"))
    broker = ["--broker", f"mqtts://127.0.0.1:{free_port()}", "--server-port", free_port()]
    run(f"/usr/local/bin/{name}", "init", config, "--state-dir", state, *broker)
    run("sed", "-i", f"s/port = 8470/port = {port}/", config / "hospital.toml")
    run(f"/usr/local/bin/{name}", "user", "add", "ada", "--name", "Ada Example", "--role", "admin")
    theirs = _owners(state) | {path.owner() for path in config.glob("*.*")}, _owners(config / "broker")
    trial.holds(
        "what its commands write is the service's, or the broker's", theirs == ({name}, {"mosquitto"})
    )
    upgraded = trial.quick or _install("--hospital")
    mosquitto = subprocess.Popen(["/usr/sbin/mosquitto", "-c", config / "broker" / "mosquitto.conf"])
    page = await _serves(name, "connected to the broker", trial.folder, lambda: sign_in_page(port))
    mosquitto.kill()
    trial.holds("it and its broker serve, each as its own user", upgraded and "password" in page)
    trial.holds("--remove keeps the data", _install("--hospital", "--remove") and any(state.iterdir()))
