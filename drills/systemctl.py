"""Stands in for `systemctl start`, `restart` and `enable`, on the units that are installed.

It runs a unit's own commands as its user, and waits until it is ready. There is no sandbox.
"""

import os
import pwd
import re
import select
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_READY_WITHIN = 120


def stop(unit):
    with suppress(FileNotFoundError, ProcessLookupError):
        process = os.pidfd_open(int(Path(f"/run/{unit}.stand-in").read_text()))
        signal.pidfd_send_signal(process, signal.SIGTERM)
        select.select([process], [], [])


def start(unit):
    places = (Path(folder, f"{unit}.service") for folder in ("/etc/systemd/system", "/lib/systemd/system"))
    stop(unit)
    text = next(filter(Path.exists, places)).read_text()

    def settings(key):
        return re.findall(rf"^{key}=(.*)$", text, re.MULTILINE)

    environment = {"PATH": "/usr/bin:/bin"} | dict(each.split("=", 1) for each in settings("Environment"))
    for before in settings("ExecStartPre"):
        subprocess.run(shlex.split(before.lstrip("-+")), env=environment, check=before[0] != "-")
    user = pwd.getpwnam(next(iter(settings("User")), "root"))
    groups = os.getgrouplist(user.pw_name, user.pw_gid)
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices,
        Path(os.environ["UNIT_LOGS"], f"{unit}.log").open("a") as log,
    ):
        notices.bind(f"\0notify-{unit}")
        notices.settimeout(_READY_WITHIN)
        service = subprocess.Popen(
            shlex.split(*settings("ExecStart")),
            env=environment | {"NOTIFY_SOCKET": f"@notify-{unit}"},
            **{"user": user.pw_uid, "group": user.pw_gid, "extra_groups": groups, "umask": 0o077},
            **{"cwd": "/", "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log},
        )
        Path(f"/run/{unit}.stand-in").write_text(str(service.pid))
        while b"READY=1" not in notices.recv(1000):
            pass


if __name__ == "__main__":
    verb, *units = sys.argv[1:]
    if verb in ("start", "restart"):
        for each in units:
            start(each)
    else:
        subprocess.run(["/bin/systemctl", verb, *units], check=True)
