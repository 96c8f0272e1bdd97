"""The maker's commands, with a real pip and a folder of wheels for its index."""

import subprocess
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from gateway.cli import main
from gateway.release import bundle
from gateway.release.attempt import Home
from gateway.release.contents import this_platform
from gateway.release.trust import Trusted
from gateway.updater.machine import Machine
from tests.release.making import wheel

NEEDS = """Requires-Dist: common
Requires-Dist: for-a-pi; platform_machine == "aarch64"
Requires-Dist: optional; extra == "more"
Provides-Extra: more
"""


def run(*words, fails=False):
    result = CliRunner().invoke(main, ["release", *map(str, words)], catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


@pytest.fixture(autouse=True)
def keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("keygen", "keys")


def test_the_keys_are_private_and_never_written_over():
    assert {path.stat().st_mode & 0o077 for path in (Path("keys"), *Path("keys").glob("*.key"))} == {0}
    assert "File exists" in run("keygen", "keys", fails=True)
    assert "it is not a trust root" in run("root", "keys/root.key", fails=True)


def test_replacing_a_lost_signing_key_takes_the_root_key():
    Path("keys/signing.key").unlink()
    Path("keys/root.key").rename("offline")
    assert "root.key" in run("rotate", "keys", fails=True)
    Path("offline").rename("keys/root.key")
    run("rotate", "keys")
    assert "of version 2" in run("root", "keys/root.json")


def test_slips_in_making_a_release_are_named_and_harm_no_key():
    make = partial(run, "make", wheel(Path(), "vitalgate", "0.2.0"), fails=True)
    assert "must end in .vgrelease" in make("--keys", "keys", "--out", "keys/root.key")
    assert "like aarch64-3.11" in make("--keys", "keys", "--platform", "arm64-3.11")
    assert "give the folder that" in make("--keys", ".")
    Path("keys/root.json").write_text("{")
    assert "give the folder that" in make("--keys", "keys")


def test_a_release_that_is_cut_short_leaves_the_last_one():
    (path := Path("a.vgrelease")).write_text("the last one")
    with pytest.raises(FileNotFoundError):
        bundle.write(path, {}, {"0": Path("gone.whl")})
    assert [each.read_text() for each in Path().glob("*vgrelease*")] == ["the last one"]


@pytest.mark.slow
def test_a_release_has_what_each_platform_needs_and_is_built_from_that_alone(tmp_path, monkeypatch):
    for name in ("common", "for_a_pi", "optional"):
        wheel(tmp_path, name, "1.0", files={f"{name}.py": ""})
    own = wheel(tmp_path, "vitalgate", "0.2.0", NEEDS)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    Path("keys/root.key").unlink()
    platforms = ("--platform", "aarch64-3.13", "--platform", this_platform())
    assert "release 0.2.0, 4 wheels" in run("make", own, "--keys", "keys", "--with", "more", *platforms)

    (home := Home(tmp_path / "opt")).wheels.mkdir(parents=True)
    with bundle.opened(Path("vitalgate-0.2.0.vgrelease")) as release:
        trusted = Trusted(release.index, Path("keys/root.json").read_bytes(), home.metadata)
        assert "for_a_pi-1.0-py3-none-any.whl" in trusted.contents.platforms["aarch64-3.13"]
        for name in trusted.contents.wheels_for(this_platform(), ["more"], "0.1.0"):
            (home.wheels / name).write_bytes(release.open(trusted.file(name)).read())
    (new := home.folder / "release-new").mkdir()
    Machine(home, tmp_path, tmp_path).build(new, ["more"], list(home.wheels.iterdir()))
    subprocess.run([new / "bin" / "python", "-Ic", "import common, optional"], check=True)
