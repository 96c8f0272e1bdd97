"""Whatever a release does, and whenever the power fails, the gateway ends up monitoring with nothing lost."""

import shutil
from itertools import count

import pytest

from gateway.release import spare
from gateway.updater import trial
from gateway.updater.settings import Settings, settings_at
from tests.release.pi import Pi

ENDINGS = {
    "good": ("0.2.0", "release 0.2.0 was installed"),
    "migrates": ("0.2.0", "release 0.2.0 was installed"),
    "cannot-start": ("0.1.0", "release 0.2.0 failed: it did not start"),
    "crashes": ("0.1.0", "release 0.2.0 failed: it crashed or hung"),
    "never-connects": ("0.1.0", "release 0.2.0 failed: it did not reach the hospital"),
    "deaf": ("0.1.0", "release 0.2.0 failed: sensor oximeter stopped working"),
    "cannot-text": ("0.1.0", "release 0.2.0 failed: task:sms stopped working"),
}


@pytest.mark.parametrize("behaviour", ENDINGS)
def test_each_ending(pi, maker, behaviour):
    version, words = ENDINGS[behaviour]
    pi.order(maker.release(behaviour=behaviour))
    assert pi.settle().in_words == words
    pi.assert_is_monitoring(version)
    assert pi.daemon.releases.report().in_words == words


@pytest.mark.slow
@pytest.mark.parametrize("behaviour", ["migrates", "cannot-start", "crashes", "never-connects"])
def test_a_power_cut_before_and_after_each_step(card, maker, behaviour):
    (version, words), release = ENDINGS[behaviour], maker.release(behaviour=behaviour)
    for step in count(1):
        pi = Pi(card / str(step), maker.root)
        pi.cut_at = step
        pi.plug_in(release)
        assert pi.settle().in_words == words, step
        pi.assert_is_monitoring(version)
        shutil.rmtree(card / str(step))
        if pi.steps < step:
            break
    assert step > 30


def test_a_release_that_wipes_the_database_costs_nothing_from_before_it(pi, maker):
    before = set()
    pi.each_second = lambda: pi.switches or before.update(pi.stored)
    pi.order(maker.release(behaviour="destroys"))
    assert pi.settle().stage == "failed"
    # What it stored and then wiped itself is all that is gone.
    first_run = sorted(before)[0][:24]
    pi.stored = {
        body for body in pi.stored if body.startswith((first_run, b'{"id": "' + pi.daemon.run.encode()))
    }
    assert before < pi.stored
    pi.assert_is_monitoring("0.1.0")


def test_it_waits_until_no_alert_has_been_open_for_a_while(pi, maker):
    pi.is_alerting = True
    pi.order(maker.release())
    assert pi.settle(10).in_words == "release 0.2.0 is waiting: an alert is open"
    pi.each_second = lambda: setattr(pi, "is_alerting", not pi.is_alerting)
    pi.settle(10)
    assert pi.switches == []
    pi.each_second, pi.is_alerting = lambda: None, False
    assert pi.settle().stage == "installed"


def test_an_alert_that_opens_while_the_database_is_copied_holds_the_switch(pi, maker):
    spare = pi.state_dir / "releases" / "spare.db"
    pi.each_second = lambda: setattr(pi, "is_alerting", spare.exists())
    pi.order(maker.release())
    assert pi.settle(15).reason == "an alert is open"
    assert pi.switches == []


def test_a_home_that_was_offline_keeps_a_release_from_a_stick(pi, maker):
    pi.is_online = False
    pi.plug_in(maker.release())
    assert pi.settle().stage == "installed"


def test_the_hospitals_release_waits_for_the_hospital_and_a_stick_comes_before_it(pi, maker):
    pi.each_second = lambda: setattr(pi, "is_online", len(pi.fetched) < 3)
    pi.order(maker.release())
    assert pi.settle(15).reason == "the hospital cannot be reached"
    pi.plug_in(maker.release("0.3.0"))
    pi.settle()
    pi.assert_is_monitoring("0.3.0")
    assert pi.switches == ["0.3.0"]


def test_an_offer_of_what_a_stick_has_brought_is_no_problem(pi, maker):
    pi.plug_in(release := maker.release())
    pi.settle()
    pi.order(release)
    assert pi.settle().in_words == "release 0.2.0 was installed"
    assert (pi.switches, pi.daemon.releases.report().problems) == (["0.2.0"], [])


@pytest.mark.parametrize("what", ["is_online", "is_worn"])
def test_an_outage_that_begins_with_the_trial_is_not_held_against_the_release(pi, maker, what):
    waited = set()

    def outage():
        if pi.attempt.stage == "waiting" and pi.switches:
            waited.add(True)
        setattr(pi, what, bool(waited or not pi.switches))

    pi.each_second = outage
    pi.order(maker.release())
    assert pi.settle().stage == "installed"
    assert pi.switches == ["0.2.0", "0.1.0", "0.2.0"]
    pi.assert_is_monitoring("0.2.0")


def test_a_release_that_can_never_be_judged_is_given_up(pi, maker):
    pi.each_second = lambda: setattr(pi, "is_online", not pi.attempt.row.is_underway)
    pi.order(maker.release())
    assert pi.settle().reason.startswith("in 3 trials it did not reach the hospital")
    pi.assert_is_monitoring("0.1.0")


@pytest.mark.parametrize(
    ("stage", "switches"), [("fetching", []), ("waiting", []), ("on-trial", ["0.2.0", "0.1.0"])]
)
def test_a_withdrawal(pi, maker, stage, switches):
    pi.each_second = lambda: pi.attempt.stage == stage and pi.order(None)
    pi.order(maker.release(behaviour="migrates"))
    assert pi.settle().stage == "withdrawn"
    assert pi.switches == switches
    pi.assert_is_monitoring("0.1.0")


def on_trial(pi, release):
    pi.order(release)
    while not pi.switches:
        pi.settle(8)
    assert pi.attempt.stage == "on-trial"


@pytest.mark.parametrize("alert_ends", [True, False])
def test_a_withdrawal_restarts_no_gateway_in_the_middle_of_an_alert(pi, maker, monkeypatch, alert_ends):
    monkeypatch.setattr(trial, "_LONGEST_REPRIEVE", 15)
    on_trial(pi, maker.release())
    pi.is_alerting = True
    pi.order(None)
    assert pi.settle(10).in_words == "release 0.2.0 is on trial: it is withdrawn, but an alert is open"
    assert pi.switches == ["0.2.0"]
    pi.is_alerting = not alert_ends
    assert pi.settle(5 if alert_ends else 20).in_words == "release 0.2.0 was withdrawn"
    pi.assert_is_monitoring("0.1.0")


def test_a_gateway_that_is_erased_on_trial_is_not_restarted_for_ever(pi, maker):
    on_trial(pi, maker.release())
    pi.look, pi.has_no_patient = lambda: None, lambda: True
    pi.settings = pi.settings.model_copy(update={"start_within": 2})
    assert pi.settle().reason == "its trial ended when the patient was erased"
    pi.assert_is_monitoring("0.1.0")


def test_an_old_release_that_is_slow_to_start_is_given_its_time(pi, maker):
    restarts = []
    pi.restart = lambda within: (restarts.append(pi.time), Pi.restart(pi, within))
    pi.look = lambda: None if restarts[1:] and pi.time < restarts[-1] + 80 else Pi.look(pi)
    pi.settings = pi.settings.model_copy(update={"start_within": 2})
    pi.order(maker.release(behaviour="cannot-start"))
    assert pi.settle(150).stage == "failed"
    assert pi.switches == ["0.2.0", "0.1.0"]


def test_a_failed_release_on_a_stick_is_tried_again_only_if_that_is_put_in_again(pi, maker):
    pi.plug_in(maker.release(behaviour="cannot-start"))
    pi.settle()
    pi.restart(1)
    assert pi.settle().stage == "failed"
    assert pi.switches == ["0.2.0", "0.1.0", "0.1.0"]
    stick = (pi.usb / "sda1").rename(pi.usb / ".out")
    pi.settle()
    stick.rename(pi.usb / "sda1")
    pi.settle()
    assert pi.switches[3:] == ["0.2.0", "0.1.0"]


def test_a_stick_that_is_pulled_out_too_soon_can_be_put_in_again(pi, maker):
    release = maker.release()
    pi.each_second = lambda: pi.attempt.wanted and (pi.usb / "sda1" / "new.vgrelease").unlink()
    pi.plug_in(release)
    assert pi.settle().stage == "withdrawn"
    pi.each_second = lambda: None
    pi.plug_in(release)
    assert pi.settle().stage == "installed"


def test_only_the_wheels_that_changed_are_fetched(pi, maker):
    for version in ("0.2.0", "0.3.0"):
        pi.order(maker.release(version))
        pi.settle()
    pi.assert_is_monitoring("0.3.0")
    assert [each for each in pi.fetched if len(each) < 100] == [b"0.2.0 good", b"library", b"0.3.0 good"]
    assert len(list(pi.home.wheels.iterdir())) == 2


def test_a_full_card_is_waited_out(pi, maker):
    pi.free = 10**8
    pi.order(maker.release())
    assert pi.settle(5).in_words == "release 0.2.0 is waiting: the card is too full"
    assert len(pi.fetched) == 1


def test_an_installation_by_hand_ends_the_trial(pi, maker):
    on_trial(pi, maker.release())
    by_hand = pi.home.folder / "release-by-hand"
    by_hand.mkdir()
    (by_hand / "wheel").write_text("0.4.0 good")
    pi.link(pi.home.current, by_hand)
    pi.restart(1)
    assert pi.settle().reason == "another was installed by hand"
    pi.assert_is_monitoring("0.4.0")


def test_a_spare_that_could_not_be_taken_back_is_kept_for_the_next_start(pi, maker, monkeypatch):
    def fill_up_on_trial(draft, path):
        if pi.switches:
            raise OSError("No space left on device")
        draft.replace(path)

    pi.order(maker.release(behaviour="crashes"))
    with monkeypatch.context() as patch:
        patch.setattr(spare, "put_in_place", fill_up_on_trial)
        # The old release cannot store in the migrated database.
        pi.each_second = lambda: pi.switches[-1:] == ["0.1.0"] and patch.setattr(pi.daemon, "store", list)
        assert pi.settle().stage == "failed"
        pi.sleep(1)
    pi.each_second = lambda: None
    pi.restart(1)
    pi.assert_is_monitoring("0.1.0")


@pytest.mark.parametrize(("typed", "seconds"), [("30 min", 1800), ("soon", Settings().trial)])
def test_a_slip_in_the_updaters_settings_leaves_the_defaults(tmp_path, typed, seconds):
    (path := tmp_path / "updater.toml").write_text(f'trial = "{typed}"')
    assert settings_at(path).trial == seconds
