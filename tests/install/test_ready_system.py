"""What the installer does to a Pi's cmdline.txt, and to a 32-bit system."""

import os
import subprocess

import pytest

from drills.trial import PROJECT

pytestmark = pytest.mark.slow

LINE = "console=tty1 root=PARTUUID=0a0b0c0d-02 rootwait"


def after(boot, commands):
    """Runs shell commands on empty system folders, with `boot` as /boot."""
    private = f"for top in etc opt run; do mount -t tmpfs - /$top; done; mount --bind {boot} /boot"
    line = ["unshare", "--mount", "sh", "-ec", f"{private}; {commands}"]
    subprocess.run(line, cwd=PROJECT / "scripts", check=True)
    return (boot / "firmware/cmdline.txt").read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "readied", "undone"),
    [
        (f"{LINE}\n", f"{LINE} cgroup_enable=memory\n", f"{LINE}\n"),
        (LINE, f"{LINE} cgroup_enable=memory", LINE),
        (f"{LINE} \r\n# old\r\n", f"{LINE} cgroup_enable=memory\n# old\r\n", f"{LINE}\n# old\r\n"),
        (f"{LINE}\ncgroup_enable=memory\n", f"{LINE} cgroup_enable=memory\ncgroup_enable=memory\n", None),
        (f"cgroup_enable=cpuset {LINE}", f"cgroup_enable=cpuset {LINE} cgroup_enable=memory", None),
        (f"{LINE} cgroup_enable=memory\n", None, None),
        (f"cgroup_enable=cpuset,memory {LINE}\n", None, None),
    ],
)
def test_the_option_is_added_once_and_only_ours_is_taken_back(tmp_path, before, readied, undone):
    """None stands for the file as it was."""
    (cmdline := tmp_path / "firmware/cmdline.txt").parent.mkdir()
    cmdline.write_bytes(before.encode())
    assert after(tmp_path, "./ready-system; ./ready-system") == (readied or before)
    cmdline.write_bytes(before.encode())
    assert after(tmp_path, "./ready-system; ./ready-system; ./ready-system --undo") == (undone or before)


def test_a_32_bit_system_is_refused_before_anything_is_installed(tmp_path):
    # The copy has no other script beside it, so it could go no further.
    (installer := tmp_path / "install").write_text((PROJECT / "scripts/install").read_text())
    (tmp_path / "getconf").write_text("#!/bin/sh\necho 32\n")
    (tmp_path / "getconf").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", installer], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "32-bit" in done.stderr and "(64-bit)" in done.stderr
