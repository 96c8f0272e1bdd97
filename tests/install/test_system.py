"""`doctor` on made-up /sys and /run. tests/boot has the real ones."""

import shutil

import pytest

from gateway.daemon import checkup_system

SOUND = {
    "run/systemd/system/any": "",
    "etc/systemd/system/vitalgate.service": "",
    "etc/systemd/system/multi-user.target.wants/vitalgate.service": "",
    "etc/machine-id": "0123\n",
    "var/log/journal/0123/system.journal": "",
    "sys/fs/cgroup/cgroup.controllers": "cpuset cpu io memory pids\n",
    "sys/class/rfkill/rfkill0/type": "wlan\n",
    "sys/class/rfkill/rfkill0/soft": "1\n",
    "sys/class/rfkill/rfkill1/type": "bluetooth\n",
    "sys/class/rfkill/rfkill1/name": "hci0\n",
    "sys/class/rfkill/rfkill1/soft": "0\n",
    "sys/class/rfkill/rfkill1/hard": "0\n",
}


def troubles(root, changes):
    """A change to None leaves the file out."""
    for name, text in (SOUND | changes).items():
        if text is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    return {each.part: each.verdict for each in checkup_system.check_system(root) if each.verdict != "ok"}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"sys/class/rfkill/rfkill1/soft": "1\n"}, {"radio hci0": "problem"}),
        ({"sys/class/rfkill/rfkill1/hard": "1\n"}, {"radio hci0": "problem"}),
        ({"sys/fs/cgroup/cgroup.controllers": "cpuset cpu io pids\n"}, {"memory cap": "warning"}),
        ({"sys/fs/cgroup/cgroup.controllers": None}, {"memory cap": "warning"}),
        ({"run/log/journal/0123/system.journal": ""}, {"journal": "warning"}),
        ({"var/log/journal/0123/system.journal": None}, {"journal": "warning"}),
        ({"etc/systemd/system/multi-user.target.wants/vitalgate.service": None}, {"service": "problem"}),
    ],
)
def test_each_pitfall_is_named_alone(tmp_path, changes, expected):
    assert troubles(tmp_path, changes) == expected


def test_a_32_bit_python_is_a_problem(tmp_path, monkeypatch):
    monkeypatch.setattr(checkup_system.sys, "maxsize", 2**31 - 1)
    assert troubles(tmp_path, {}) == {"system": "problem"}


@pytest.mark.parametrize("folder", ["run/systemd", "etc/systemd"])
def test_a_gateway_that_is_no_service_is_not_asked(tmp_path, folder):
    assert troubles(tmp_path, {"sys/fs/cgroup/cgroup.controllers": None})
    shutil.rmtree(tmp_path / folder)
    assert not list(checkup_system.check_system(tmp_path))
