"""Every command of `docs/tutorial.md`, typed by an ordinary user with the real sudo, installer and broker."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from drills.installing import overlay_the_system
from drills.rig import PATIENCE
from drills.trial import PROJECT, drill, run

_USER = "newcomer"
# The words before a command that the reader may have to repeat.
_SOON = "Within a few seconds"
_NEXT_PATIENT = "--patient p-002 --name Next --address Elsewhere --contact doctor Doctor +12025550101"
# The rest of the kit's life, which needs the installed units and their users too. As from `steps`.
DISCHARGE = [
    ("sudo vitalgate-hospital discharge p-001", [], True),
    ("sudo vitalgate-hospital kits --erase home-17", [], True),
]
# The stand-in does not start a service again when it exits.
_RESTART = [
    ("sudo vitalgate status || true", ["...not finished erasing..."], True),
    ("sudo systemctl start vitalgate", ["...no longer names the patient..."], False),
]
PASSING_ON = [
    ("sudo vitalgate-hospital kits", ["...has erased the data of p-001..."], True),
    ("sudo grep -rl -e p-001 -e Example /etc/vitalgate /var/lib/vitalgate || echo $?", ["1"], False),
    (f"sudo vitalgate-hospital enrol home-17 {_NEXT_PATIENT}", [], False),
    ("sudo cp -r home-17/. /etc/vitalgate && sudo systemctl restart vitalgate", [], False),
    ("sudo vitalgate-hospital fleet || true", ["home-17 ... p-002 ... ago ..."], True),
    ("sudo vitalgate-hospital revoke home-17", ["...told the broker to reload it."], False),
]


def steps():
    """Each block of commands, the lines that the page shows for it, and whether those may take a while."""
    page = (PROJECT / "docs/tutorial.md").read_text()
    found = re.findall(r"([^\n]*)\n\n```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", page, re.DOTALL)
    assert len(found) == page.count("```sh")
    return [(commands, shown.splitlines(), before.startswith(_SOON)) for before, commands, shown in found]


def lacking(shown, said):
    patterns = {line: ".*".join(re.escape(part.strip()) for part in line.split("...")) for line in shown}
    return [line for line, pattern in patterns.items() if not re.search(f"^{pattern}$", said, re.MULTILINE)]


def _add_the_user(folder):
    run(PROJECT / "scripts/apt-install", "sudo", "iproute2")
    folder.chmod(0o755)
    run("useradd", "--create-home", "--home-dir", folder / _USER, _USER)
    (folder / _USER).chmod(0o700)
    rules = f'Defaults !fqdn, !use_pty, env_keep += "PIP_* UNIT_LOGS"\n{_USER} ALL=(ALL) NOPASSWD: ALL\n'
    Path("/etc/sudoers.d", _USER).write_text(rules)


def _type(commands, folder, logs, *within):
    environment = {key: value for key, value in os.environ.items() if key.startswith("PIP_")}
    environment |= {"PATH": "/usr/local/bin:/usr/bin:/bin", "UNIT_LOGS": str(logs)}
    line = [*within, "setpriv", "--reuid", _USER, "--regid", _USER, "--init-groups"]
    line += ["bash", "-eo", "pipefail", "-c", commands]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(line, cwd=folder, env=environment, text=True, **pipes)
    with (logs / "terminal.log").open("a") as log:
        log.write(f"$ {commands.strip()}\n{done.stdout}")
    return done.returncode == 0, done.stdout


def _own_network():
    """The page's ports are fixed. Returns the words that run a command where nothing else has them."""
    (network := Path("/run/network-of-the-tutorial")).touch()
    run("unshare", f"--net={network}", "ip", "link", "set", "lo", "up")
    return "nsenter", f"--net={network}"


@drill
async def first_steps(trial):
    overlay_the_system(trial.folder)
    _add_the_user(trial.folder)
    (installing, _, _), *rest = steps()
    worked, printed = _type(installing, PROJECT, trial.folder)
    trial.holds("both ends install", worked)

    stand_in = Path("/usr/local/sbin/systemctl")
    stand_in.write_text(f'#!/bin/sh\nexec {sys.executable} -I {PROJECT}/drills/systemctl.py "$@"\n')
    stand_in.chmod(0o755)
    within = _own_network()
    for commands, shown, may_take_a_while in rest + DISCHARGE + _RESTART + PASSING_ON:
        until = time.monotonic() + PATIENCE * may_take_a_while
        while True:
            worked, said = _type(commands, trial.folder / _USER, trial.folder, *within)
            if (worked := worked and not lacking(shown, said)) or time.monotonic() > until:
                break
        trial.holds(f"`{' '.join(commands.split()[:4])}` does what it should", worked)
        if not worked:
            return
        printed += said

    typed = "".join(commands for commands, _, _ in rest)
    advised = re.findall(r"^  (sudo .*?)(?: LOGIN.*| --broker.*)?$", printed, re.MULTILINE)
    trial.measured("steps that the installer and `init` print", len(advised), least=5)
    trial.none("that the page leaves out", [each for each in advised if each not in typed])
