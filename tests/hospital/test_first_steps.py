"""What a new hospital is told to do next. The drill `first-steps` follows the tutorial as a service."""

import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from gateway.cli import main
from gateway.daemon.config import load_config
from gateway.extras import how_to_add
from tests.hospital.test_commands import DOCTOR, run
from tests.support.network import free_port, wait_for_port

as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root's mosquitto changes its user")


@pytest.fixture(autouse=True)
def private_folder(monkeypatch):
    """Like /root. Not `tmp_path`, as a printed step opens the folders above it."""
    with tempfile.TemporaryDirectory(prefix="first steps ", dir="/tmp") as folder:
        monkeypatch.chdir(folder)
        monkeypatch.setenv("VITALGATE_HOSPITAL_CONFIG", "site/hospital.toml")
        yield
        monkeypatch.undo()


def assert_the_broker_starts(steps, port):
    script = "\n".join(steps).removesuffix(" &")
    shell = subprocess.Popen(["sh", "-ec", script], start_new_session=True)
    try:
        wait_for_port(port)
    finally:
        os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()


def init():
    port = free_port()
    said = run("init", "site", "--broker", f"mqtts://127.0.0.1:{port}", "--server-port", free_port())
    return re.findall(r"^  (?!vitalgate)(.*)", said, re.MULTILINE), port


def test_the_steps_that_init_prints_start_the_broker():
    assert_the_broker_starts(*init())


@as_root
@pytest.mark.slow
def test_so_do_those_of_a_restore_on_a_new_machine():
    steps, port = init()
    run("user", "list")
    run("backup", "backup.zip")
    shutil.rmtree("site")
    printed = re.findall(r"^Run: (.*)", run("restore", "backup.zip"), re.MULTILINE)
    assert_the_broker_starts([*printed, steps[-1]], port)


@as_root
@pytest.mark.slow
def test_a_restore_by_root_leaves_an_ordinary_users_broker_theirs():
    init()
    run("user", "list")
    run("backup", "backup.zip")
    Path("site/broker/broker.key").unlink()
    os.chown("site/broker", pwd.getpwnam("nobody").pw_uid, -1)
    run("restore", "backup.zip")
    assert Path("site/broker/broker.key").owner() == "nobody"


@pytest.mark.slow
def test_enrolment_names_what_common_toml_lacks_until_it_is_filled_in():
    def enrol(gateway):
        who = ("--patient", f"p-{gateway}", "--name", gateway, "--address", "1 Example Street")
        said = run("enrol", gateway, *who, *DOCTOR)
        return "needs an [[sms]]" in said, "refuse every policy" in said

    init()
    assert enrol("home-1") == (True, True)
    Path("site/common.toml").write_text('[[sms]]\nprovider = "console"\n[policy]\nkeys = []\n')
    assert enrol("home-2") == (False, True)
    printed = CliRunner().invoke(main, ["policy", "keygen", "policy.key"]).output
    Path("site/common.toml").write_text(f'[[sms]]\nprovider = "console"\n{printed}')
    assert enrol("home-3") == (False, False)
    assert len(load_config(Path("home-3/config.toml")).policy.keys) == 1


def test_a_failed_init_leaves_the_installers_folder_empty_and_in_place():
    Path("site").mkdir(0o700)
    run("init", "site", "--timezone", "Nowhere/Much", fails=True)
    assert (list(Path("site").iterdir()), Path("site").stat().st_mode & 0o777) == ([], 0o700)


@pytest.mark.parametrize(
    ("prefix", "extra", "remedy"),
    [
        ("/home/ann/.venv", "train", "pip install '.[train]'"),
        ("/opt/vitalgate/release-a", "train", "sudo scripts/install --with train"),
        ("/opt/vitalgate/release-a", "hospital", "sudo vitalgate-hospital"),
        ("/opt/vitalgate-hospital/release-a", "apprise", "sudo scripts/install --hospital --with apprise"),
    ],
)
def test_a_missing_extra_is_added_in_the_way_that_the_copy_was_installed(monkeypatch, prefix, extra, remedy):
    monkeypatch.setattr(sys, "prefix", prefix)
    assert remedy in how_to_add(extra)
