"""What is refused, and why. The running release is never touched."""

import json
import os
import shutil
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.release import bundle
from gateway.release.contents import Refused, this_platform
from gateway.release.signing import Keys
from gateway.release.staging import Staged
from gateway.release.trust import Trusted
from gateway.wire.releases import File
from tests.release.making import Maker, altered
from tests.release.pi import Pi

UNTRUSTED = "it was altered, or signed by a key that is not trusted"
NOT_AS_SIGNED = "a file in it is not the one that was signed"


def refusal(pi, release, running="0.1.0"):
    switches = len(pi.switches)
    pi.plug_in(release)
    attempt = pi.settle()
    assert (attempt.stage, len(pi.switches)) == ("refused", switches)
    pi.assert_is_monitoring(running)
    return attempt.reason


def test_a_forged_release_is_refused_before_any_wheel_is_fetched(pi, tmp_path):
    pi.order(Maker(tmp_path / "forger").release())
    assert pi.settle().in_words == f"a release was refused: {UNTRUSTED}"
    assert len(pi.fetched) == 1


def test_a_forger_cannot_bring_a_root_of_their_own(pi, tmp_path):
    forger = Maker(tmp_path / "forger")
    forger.keys.rotate(root_too=True)
    assert refusal(pi, forger.release()) == UNTRUSTED


@pytest.mark.parametrize(
    ("ending", "change", "reason"),
    [
        (".whl", bytes.upper, NOT_AS_SIGNED),
        ("release.json", lambda text: text.replace(b"0.2.0", b"9.2.0"), NOT_AS_SIGNED),
        ("targets.json", lambda text: text.replace(b"library", b"malware"), NOT_AS_SIGNED),
        ("timestamp.json", lambda text: text.replace(b'"expires":"2', b'"expires":"3'), UNTRUSTED),
        ("timestamp.json", lambda text: b"[" * 5000, "its metadata is damaged"),
    ],
)
def test_an_altered_release(pi, maker, ending, change, reason):
    assert refusal(pi, altered(maker.release(), ending, change)) == reason


@pytest.mark.parametrize("version", ["0.0.9", "0.1.0", "0.1.0rc1"])
def test_an_older_release_that_is_freshly_signed(pi, maker, version):
    assert refusal(pi, maker.release(version)) == "it is not newer than 0.1.0, which is running"


def test_a_release_that_was_signed_before_one_that_it_has_seen(pi, maker):
    older = maker.release("0.2.0")
    refusal(pi, maker.release("0.3.0", "strict"))
    assert refusal(pi, older) == "it was signed before one that this gateway has seen; make it again"


def test_an_expired_release(pi, maker):
    assert refusal(pi, maker.release(days=-1)) == "it has expired; sign it again"


@pytest.mark.slow
def test_a_release_that_expires_while_it_waits(pi, maker):
    pi.is_alerting, lasts = True, 3
    pi.order(maker.release(days=lasts / 86400))

    def wait_it_out():
        if pi.attempt.reason == "an alert is open":
            time.sleep(lasts)
            pi.is_alerting = False

    pi.each_second = wait_it_out
    assert pi.settle().reason == "it has expired; sign it again"
    assert pi.switches == []


def test_nothing_is_judged_by_a_clock_that_is_not_set(pi, maker):
    pi.clock_is_trusted = False
    pi.plug_in(maker.release())
    assert pi.settle(5).reason == "the clock is not set, so expiry cannot be judged"
    pi.settings = pi.settings.model_copy(update={"trust_the_clock": True})
    assert pi.settle().stage == "installed"


def test_another_platform(pi, maker):
    reason = refusal(pi, maker.release(platform="riscv64-3.13"))
    assert reason == f"it is for riscv64-3.13; make it again with --platform {this_platform()}"


def test_an_extra_is_kept_or_the_release_refused(card, maker):
    pi = Pi(card, maker.root, extras="apprise\n")
    assert refusal(pi, maker.release()).endswith("make it again with --with apprise")
    pi.plug_in(maker.release(extras=("apprise", "plot")))
    assert pi.settle().stage == "installed"
    assert (pi.home.current / "extras").read_text() == "apprise"


@pytest.mark.parametrize(
    ("behaviour", "reason"),
    [
        ("cannot-build", "it could not be built: No matching distribution found for library"),
        ("strict", "its `vitalgate check` fails on this gateway's configuration"),
        ("unreadable", "what it stores could not be taken back: no such table: records"),
    ],
)
def test_a_release_that_fails_beside_the_running_one(pi, maker, behaviour, reason):
    assert refusal(pi, maker.release(behaviour=behaviour)) == reason


@pytest.mark.parametrize("root_too", [False, True])
def test_a_rotated_key_takes_over_and_the_old_one_is_refused(pi, maker, tmp_path, root_too):
    thief = Keys(shutil.copytree(maker.folder / "keys", tmp_path / "stolen"))
    maker.keys.rotate(root_too)
    maker.keys.rotate(root_too)
    pi.plug_in(maker.release())
    assert pi.settle().stage == "installed"
    maker.keys = thief
    assert refusal(pi, maker.release("0.3.0"), running="0.2.0") == UNTRUSTED


def test_half_a_file_on_a_stick_is_reported_and_holds_nothing_up(pi, maker):
    release = maker.release()
    (pi.usb / "sda1" / "half.vgrelease").write_bytes(release.read_bytes()[:2000])
    pi.order(release)
    assert pi.settle().stage == "installed"
    assert pi.daemon.releases._sticks.trouble.startswith("on the stick, the file is not a whole release")


@pytest.mark.parametrize("length", [None, 2000])
def test_of_two_releases_on_a_stick_neither_is_guessed_at(pi, maker, length):
    older, newer = maker.release("0.2.0"), maker.release("0.3.0")
    (other := pi.usb / "sda1" / "other.vgrelease").write_bytes(newer.read_bytes()[:length])
    pi.plug_in(older)
    assert pi.settle().stage == "idle"
    assert pi.daemon.releases._sticks.trouble.endswith("leave only one")
    other.unlink()
    assert pi.settle().stage == "installed"


@pytest.mark.parametrize("kind", ["link", "hard link", "pipe", "folder", "linked folder"])
def test_root_reads_only_plain_files_from_the_staging_folder(tmp_path, kind):
    file, secret, staged = File(digest="a" * 64, size=6), tmp_path / "private" / ("a" * 64), Staged(tmp_path)
    secret.parent.mkdir()
    secret.write_text("secret")
    if kind == "linked folder":
        staged.folder.symlink_to(secret.parent)
    else:
        staged.folder.mkdir()
        path = staged.folder / file.digest
        makers = {"link": path.symlink_to, "hard link": path.hardlink_to, "pipe": lambda _: os.mkfifo(path)}
        makers.get(kind, lambda _: path.mkdir())(secret)
    assert not staged.has(file)
    with pytest.raises(OSError):
        list(staged.chunks(file.digest))


def test_a_wheel_that_is_swapped_after_it_was_checked_is_not_the_one_built(pi, maker):
    def swap(folder, extras, wheels):
        for each in (pi.state_dir / "releases").glob("?" * 64):
            each.write_text("0.2.0 crashes")
        Pi.build(pi, folder, extras, wheels)

    pi.build = swap
    pi.plug_in(maker.release())
    assert pi.settle().stage == "installed"


def test_an_endless_file_is_not_read_to_its_end(maker, tmp_path):
    with bundle.opened(maker.release()) as release:
        trusted = Trusted(release.index, maker.root, tmp_path, lambda _: iter(lambda: b"more", b""))
    with pytest.raises(Refused, match=NOT_AS_SIGNED):
        trusted.take("library-1.0-py3-none-any.whl", tmp_path)


@pytest.mark.slow
def test_spoilt_metadata_is_refused_or_says_what_was_signed(maker, tmp_path_factory):
    with bundle.opened(maker.release()) as release:
        texts = json.loads(release.index)

    @settings(max_examples=200)
    @given(
        st.sampled_from(sorted(texts)),
        st.integers(0, 2000),
        st.integers(0, 5),
        st.text('{}[]":,-1.eé\\x', max_size=4),
    )
    def check(name, at, length, insert):
        at %= len(texts[name])
        index = json.dumps(texts | {name: texts[name][:at] + insert + texts[name][at + length :]}).encode()
        with suppress(Refused):
            assert Trusted(index, maker.root, tmp_path_factory.mktemp("memory")).contents.version == "0.2.0"

    check()
