"""`hospital release`, with gateways that are only their manifests."""

import json
import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest

from gateway.hospital.care.fleet import gateway_health
from gateway.hospital.db import tables
from gateway.hospital.db.documents import Conflict
from gateway.hospital.rollout import steering
from gateway.hospital.rollout.rollout import Home, Rollout, Standing, advance
from gateway.hospital.rollout.shelf import Shelf
from gateway.hospital.rollout.standings import SILENT_AFTER, last_orders
from gateway.wire.releases import File, Offer, ReleaseReport
from tests.hospital.test_commands import run
from tests.release.making import Maker, altered

SOAK = 5


class Fleet:
    def __init__(self, ward, folder, size=4):
        self.ward, self.maker, self.now = ward, Maker(folder / "maker"), time.time()
        self.homes = {f"home-{n}": ward.enrol(f"home-{n}", f"p-{n}") for n in range(1, size + 1)}
        self._config = ("--config", folder / "hospital.toml")
        for name in self.homes:
            self.says(name, "idle")

    def command(self, *words, fails=False):
        return run(*words, *self._config, fails=fails)

    def start(self, *more, file=None, fails=False):
        options = ("--stages", "1,50%,100%", "--soak", f"{SOAK}s", *more)
        return self.command("release", "start", file or self.maker.release(), *options, fails=fails)

    def says(self, name, stage, reason="", **summary):
        order = self.ward.do(last_orders).get(name)
        offer = order and order.index and Offer(index=order.index, serial=order.serial)
        report = ReleaseReport(
            stage=stage, offer=offer, version="0.2.0", reason=reason, serial=order.serial if order else 0
        )
        version = "0.2.0" if stage in ("on-trial", "installed") else "0.1.0"
        self.ward.manifest(self.homes[name], **{"version": version, "release": report} | summary)

    def offered(self):
        """After the server's turns through one soak."""
        for later in (0, SOAK, 0):
            self.now += later
            if found := self.ward.do(steering.review, self.now):
                self.ward.do(steering.steer, *found, self.now)
        return sorted(name for name, order in self.ward.do(last_orders).items() if order.index)

    def audited(self):
        actions = (row.action.split() for row in self.ward.rows(tables.audit))
        return [words[0] for words in actions if words[-1] in ("rollout", "release")]


@pytest.fixture
def fleet(ward, tmp_path):
    return Fleet(ward, tmp_path)


def test_each_stage_waits_for_the_one_before(fleet):
    fleet.says("home-1", "idle", level="serious")
    fleet.start()
    assert fleet.offered() == ["home-2"]
    fleet.says("home-2", "on-trial")
    assert fleet.offered() == ["home-2"]
    assert fleet.command("release", "status").splitlines() == [
        "Release 0.2.0: stage 1 of 3 (1).",
        "on trial: 1, not offered: 3",
        "home-2               on trial     release 0.2.0 is on trial",
    ]
    fleet.says("home-2", "installed")
    assert fleet.offered() == ["home-2", "home-3"]
    fleet.says("home-3", "installed")
    assert fleet.offered() == sorted(fleet.homes)
    assert [each.version for each in fleet.ward.do(gateway_health, fleet.now)].count("0.2.0") == 2
    for name in ("home-1", "home-4"):
        fleet.says(name, "installed")
    fleet.offered()
    assert json.loads(fleet.command("release", "status", "--json").splitlines()[0])["state"] == "done"
    assert fleet.audited() == ["began", "offered", "offered", "offered", "finished"]


@pytest.mark.parametrize("stage", ["failed", "refused"])
def test_a_failure_stops_it_and_undoes_the_trials_until_someone_resumes_it(fleet, stage):
    fleet.start("--first", "home-3", "--first", "home-4")
    assert fleet.offered() == ["home-3", "home-4"]
    fleet.says("home-3", stage, "it crashed\x1b[2J")
    fleet.says("home-4", "on-trial")
    assert fleet.offered() == ["home-3"]
    for words in (("release", "status"), ("fleet",)):
        assert ": it crashed[2J" in fleet.command(*words, fails=True)
    fleet.says("home-4", "withdrawn")
    fleet.command("release", "resume")
    assert fleet.offered() == ["home-1", "home-3", "home-4"]
    fleet.command("release", "withdraw")
    assert fleet.offered() == []
    assert fleet.audited() == ["began", "offered", "stopped", "resumed", "offered", "withdrew"]


def test_a_gateway_that_goes_silent_on_trial_stops_it(fleet):
    fleet.start()
    fleet.says(*fleet.offered(), "on-trial")
    fleet.now += SILENT_AFTER + 60
    assert fleet.offered() == []
    assert "went silent; home-1: not heard for 11 min" in fleet.command("release", "status", fails=True)


def test_gateways_that_cannot_take_it_are_named_and_passed_over(fleet):
    fleet.says("home-1", "idle", release=None)
    fleet.says("home-2", "no-trust-root")
    assert "home-1 cannot take it" in fleet.start("--first", "home-1", fails=True)
    said = fleet.start()
    assert "run scripts/install there" in said and "run scripts/install --trust there" in said
    assert fleet.offered() == ["home-3"]


def test_what_is_refused_at_the_start(fleet):
    refusal, release = partial(fleet.start, fails=True), fleet.maker.release
    assert "it has expired" in refusal(file=release(days=-1))
    assert "not the one that was signed" in refusal(file=altered(release(), ".whl", bytes.upper))
    assert "not a whole release" in refusal(file=fleet.maker.folder / "keys" / "root.json")
    assert "is older than 0.1.0" in refusal(file=release("0.1.0"))
    assert "write the stages like" in refusal("--stages", "0,200%")
    assert "no release has been rolled out" in fleet.command("release", "status", fails=True)
    fleet.start()
    assert "withdraw it first" in refusal(file=release("0.3.0"))
    assert "no rollout is stopped" in fleet.command("release", "resume", fails=True)


def test_nobody_goes_first_in_the_place_of_a_gateway_that_is_offline():
    index = File(digest="0" * 64, size=1)
    rollout = Rollout(
        version="2", index=index, expires=9, began=0, stages=("1", "9"), soak=0, tolerance=2, first=("bench",)
    )
    for standing in (Standing.NOT_OFFERED, Standing.OFFLINE):
        homes = [Home("bench", standing, is_online=False), Home("other", Standing.NOT_OFFERED)]
        assert advance(rollout, homes, 0) == (rollout, [])


def test_a_start_says_what_is_wrong_with_the_gateways(fleet):
    fleet.ward.enrol("home-9", "p-9")
    fleet.says("home-1", "installed")
    for name, words in (
        ("hom-2", "no patient has"),
        ("home-9", "is offline"),
        ("home-1", "or later already"),
    ):
        assert words in fleet.start("--first", name, fails=True)


def test_a_fleet_with_no_trust_root_is_not_said_to_be_up_to_date(fleet):
    for name in fleet.homes:
        fleet.says(name, "no-trust-root")
    assert "run scripts/install --trust" in fleet.start(fails=True)


def test_a_second_start_waits_its_turn_and_leaves_the_first_ones_files_alone(fleet):
    state_dir, release = fleet.ward.settings.hospital.state_dir, fleet.maker.release()
    shelf = Shelf(state_dir)
    with ThreadPoolExecutor() as other, shelf.changing():
        starting = other.submit(fleet.start, file=release)
        assert not wait([starting], timeout=0.5).done
    files = set((state_dir / "releases").iterdir())
    assert "nothing more is needed" in fleet.start(file=release, fails=True)
    fleet.start(file=fleet.maker.release("0.3.0"), fails=True)
    assert len(files) == 3 and set((state_dir / "releases").iterdir()) == files


def test_status_says_what_to_do_about_a_rollout_that_is_held_up_or_stopped(fleet):
    fleet.start()
    fleet.says(*fleet.offered(), "waiting", "the card is too full")
    assert "If home-1 holds it up" in fleet.command("release", "status")
    fleet.says("home-1", "failed")
    fleet.offered()
    assert "`release resume` goes on" in fleet.command("release", "status", fails=True)


def test_a_withdrawal_is_not_written_over_by_the_server(fleet):
    fleet.start()
    found = fleet.ward.do(steering.review, fleet.now)
    fleet.command("release", "withdraw")
    with pytest.raises(Conflict):
        fleet.ward.do(steering.steer, *found, fleet.now)
    assert fleet.offered() == []


@pytest.mark.parametrize(
    ("counts", "now", "state", "offers"),
    [
        ({"has it": 98, "failed": 2, "not offered": 50}, 0, "running", 50),
        ({"has it": 97, "failed": 2, "silent": 1, "not offered": 50}, 0, "stopped", 0),
        ({"has it": 9, "failed": 1, "waiting": 500}, 0, "stopped", 0),
        ({"fetching": 70, "not offered": 900}, 0, "running", 30),
        ({"not offered": 5}, 100, "stopped", 0),
    ],
)
def test_the_tolerance_the_load_and_the_expiry(counts, now, state, offers):
    index = File(digest="0" * 64, size=1)
    rollout = Rollout(version="2", index=index, expires=100, began=0, stages=("100%",), soak=0, tolerance=2)
    homes = [Home(f"{each}{n}", Standing(each)) for each, count in counts.items() for n in range(count)]
    rollout, offered = advance(rollout, homes, now)
    assert (rollout.state, len(offered)) == (state, offers)
