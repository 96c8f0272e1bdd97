"""Changes and renewals: when they are refused, kept, undone and forgotten."""

import time
from functools import partial

import pytest
from sqlalchemy import update

from gateway.daemon import erasure
from gateway.daemon.config import load_amended, load_config, load_vacant
from gateway.daemon.support import amendments, programs, trial
from gateway.domain.errors import VitalgateError
from gateway.domain.events import Health, Tick
from gateway.domain.times import DAY, HOUR
from gateway.hospital import clock
from gateway.hospital.admin import certificates, folders, kits
from gateway.hospital.care import fleet, revoked
from gateway.hospital.db import tables
from gateway.hospital.support import renewing
from gateway.wire.releases import ReleaseReport, Stage
from gateway.wire.support import Pairing, ProviderChange, Restart, Secrets, SensorChange
from tests.afar.joined import CUFF, ENGINEER
from tests.support.emergencies import SHOCK
from tests.support.gateway import DOCTOR
from tests.support.sms import SmsEndpoint

SECOND_USER = SensorChange(name="cuff", settings={"user": 2})
PENDANT = {"address": "F0:F1:F2:F3:F4:A7", "device": "help-button"}
KEY = "5e" * 16
NEW_CUFF = "F0:F1:F2:F3:F4:A1"


def users(home):
    """The cuff's, in force and after a restart."""
    return home.config.sensors[0].user, load_config(home.path).sensors[0].user


async def until_it_is_cut_off(home):
    """By the next change, for as long as that is in force."""
    before = home.config
    home.is_cut_off = lambda: home.config is not before
    await home.talk_until(home.is_cut_off)


async def test_a_change_is_kept_with_its_secret_at_the_home_alone(home):
    written = home.path.read_text()
    row = await home.order(SensorChange(name="pendant", settings=PENDANT), Secrets(sensor={"key": KEY}))
    assert row.state == "done" and row.words.endswith("key=(secret)")
    assert load_config(home.path).pendants[0].key_bytes.hex() == KEY and home.path.read_text() == written
    kept = [home.ward.rows(each) for each in (tables.support_orders, tables.orders, tables.audit)]
    assert KEY not in str([home.carried, kept])
    assert "the sensor pendant is added" in home.ward.rows(tables.notes)[-1].text


@pytest.mark.parametrize(
    ("job", "reason"),
    [
        (SensorChange(name="cuff", settings={"usr": 2}), "did you mean `user`"),
        (SensorChange(name="scale", remove=True), "no sensor called scale"),
        (SensorChange(name="Cuff", settings={"user": 2}), "no sensor called Cuff; the sensors are: cuff"),
        (SensorChange(name="cuff", unset=("usr",)), "no `usr` to unset"),
        (SensorChange(name="cuff", settings={"address": NEW_CUFF}), "`support pair`"),
        (SensorChange(name="cuff", settings={"device": "heart-rate"}), "`support pair`"),
    ],
)
async def test_a_mistaken_change_is_refused(home, job, reason):
    row = await home.order(job)
    assert row.state == "refused" and reason in row.summary and users(home) == (None, None)


@pytest.mark.parametrize(
    ("edit", "reason"), [({"sms": []}, "first mend"), ({"mqtt": {"url": "mqtt://127.0.0.1:9"}}, "broker")]
)
async def test_it_does_not_restart_into_a_file_that_could_cut_it_off(home, edit, reason):
    home.configure(**edit)
    assert reason in (await home.order(Restart())).summary and not home.restarts


async def test_nothing_restarts_or_changes_while_an_urgent_alert_is_open(home):
    home.linked.measure(**SHOCK)
    for job in (Restart(), SECOND_USER):
        row = await home.order(job)
        assert row.state == "refused" and "is open" in row.summary
    assert not home.restarts and users(home) == (None, None)


async def test_a_review_that_waits_for_a_reading_does_not_keep_the_cuff_from_being_mended(home):
    home.linked.measure(systolic=184)
    assert [alert.response.kind for alert in home.hub.view().alerts] == ["serious"]
    assert (await home.order(SECOND_USER)).state == "done" and users(home) == (2, 2)


@pytest.fixture
def nearby(monkeypatch):
    """The kind of device that bonds at any address, if one does."""
    device = {"device": "blood-pressure"}

    async def bond(job, adapter, passkey):
        if not device:
            raise VitalgateError("bonding failed")
        return device | {"address": job.address, "bonded": True}

    monkeypatch.setattr(programs, "bond", bond)
    return device


@pytest.mark.parametrize("user", [1, None])
async def test_a_shared_cuff_is_not_replaced_without_a_word_on_whose_readings_count(home, nearby, user):
    home.configure(sensors=[CUFF | {"user": 2, "address": CUFF["address"].replace(":", "-")}])
    assert (await home.order(Pairing(name="cuff", address=CUFF["address"]))).state == "done"
    row = await home.order(Pairing(name="cuff", address=NEW_CUFF))
    assert row.state == "refused" and "is user 2 on the old cuff" in row.summary and users(home) == (2, 2)
    await home.order(Pairing(name="cuff", address=NEW_CUFF, settings={"user": user}))
    assert users(home) == (user, user)


@pytest.mark.parametrize(("name", "kind"), [("cuff", "heart-rate"), ("pendant", "all-right-button")])
async def test_no_device_takes_the_place_of_one_with_another_job(home, nearby, name, kind):
    home.configure(sensors=[CUFF, PENDANT | {"name": "pendant"}])
    nearby["device"] = kind
    row = await home.order(Pairing(name=name, address=NEW_CUFF))
    assert row.state == "refused" and f"cannot do the job of {name}" in row.summary


async def test_a_pendant_is_given_no_key_that_has_not_been_proved(home):
    home.configure(sensors=[PENDANT | {"name": "pendant", "key": KEY}])
    row = await home.order(SensorChange(name="pendant"), Secrets(sensor={"key": "6f" * 16}))
    assert row.state == "refused" and "`support pair`" in row.summary


async def test_a_failed_pairing_says_that_the_old_bond_may_be_gone(home, nearby):
    nearby.clear()
    row = await home.order(Pairing(name="cuff", address=CUFF["address"], afresh=True))
    assert "bonding failed. Its old bond may be gone" in row.summary


async def test_the_timeline_says_what_changed_and_which_sensors_are_left(home):
    await home.order(SECOND_USER)
    await home.order(SensorChange(name="cuff", remove=True))
    changed, removed = (row.text for row in home.ward.rows(tables.notes)[-2:])
    assert "user=2" in changed and "the sensors are now: none" in removed


@pytest.mark.parametrize(
    "listener",
    [
        {"provider": "modem"},
        {"provider": "twilio", "account_sid": "AC" + KEY, "token": KEY, "sender": DOCTOR},
        {"provider": "http", "url": "http://127.0.0.1:9/old", "callbacks": {"port": 9, "token": KEY}},
    ],
)
async def test_the_last_provider_that_takes_replies_is_not_lost(home, listener):
    home.configure(sms=[listener | {"name": "main"}])
    deaf = Secrets(provider={"provider": "http", "url": "http://127.0.0.1:9/new"}, test_phone=DOCTOR)
    row = await home.order(ProviderChange(name="main"), deaf)
    assert row.state == "refused" and "no provider would take replies" in row.summary


async def test_new_files_come_with_a_warning_that_they_lack_a_change_of_provider(home):
    def steps():
        issue = partial(kits.issue, websockets=False)
        return str(
            home.ward.do(issue, home.ward.settings, ENGINEER, "p-001", {"sms": home.tables["sms"]}).steps
        )

    assert "changed from afar" not in steps()
    async with SmsEndpoint() as sms:
        new = Secrets(provider={"provider": "http", "url": sms.url}, test_phone=DOCTOR)
        row = await home.order(ProviderChange(name="htpp"), new)
    assert "htpp is added, and the providers are tried in this order: console, htpp" in row.summary
    assert "changed from afar" in steps()


async def test_nothing_restarts_while_a_release_is_on_trial(home):
    home.hub.release_report = lambda: ReleaseReport(stage=Stage.ON_TRIAL)
    assert "a release" in (await home.order(Restart())).summary and not home.restarts


async def test_an_alert_about_equipment_is_no_bar(home):
    home.linked.ago = 2 * HOUR
    home.linked.boot_from(None)
    home.hub.emit(Health("bluetooth", "the adapter is off"))
    home.linked.ago = 0
    home.hub.emit(Tick())
    assert [alert.response.kind for alert in home.hub.view().alerts] == ["technical"]
    assert (await home.order(SECOND_USER)).state == "done" and users(home) == (2, 2)


async def test_a_change_after_which_the_hospital_is_not_heard_is_undone(home, monkeypatch):
    monkeypatch.setattr(trial, "RECEIPT_WITHIN", 0.2)
    before = home.config
    home.is_cut_off = lambda: home.config is not before
    row = await home.order(SECOND_USER)
    assert row.state == "undone" and "not heard" in row.summary and users(home) == (None, None)


async def test_a_power_cut_undoes_a_change_that_has_not_proved_itself(home):
    order = home.give(SECOND_USER)
    await until_it_is_cut_off(home)
    assert users(home) == (2, None)
    await home.cut_the_power()
    home.is_cut_off = lambda: False
    await home.start()
    assert (await home.end_of(order)).state == "undone" and users(home) == (None, None)


async def test_a_change_that_was_written_down_just_before_a_power_cut_is_reported_as_done(home):
    order = home.give(SECOND_USER)
    await until_it_is_cut_off(home)
    journal = home.state_dir / "support/journal.json"
    doing = journal.read_bytes()
    home.agent.hear_receipt()
    await home.talk_until(lambda: journal.read_bytes() != doing)
    await home.cut_the_power()
    journal.write_bytes(doing)
    home.is_cut_off = lambda: False
    await home.start()
    row = await home.end_of(order)
    assert row.state == "done" and "set the sensor cuff" in row.summary and users(home) == (2, 2)


async def test_an_alert_ends_the_wait_for_a_certificate_to_be_let_in(home):
    order = home.renew()
    await until_it_is_cut_off(home)
    home.linked.measure(**SHOCK)
    row = await home.end_of(order)
    assert row.state == "undone" and "is open" in row.summary
    assert home.config.mqtt.cert_file.name == "own.pem" and not list(home.state_dir.rglob("*.pem"))


async def test_whoever_changed_a_thing_last_wins(home):
    await home.order(SECOND_USER)
    home.configure(sensors=[CUFF, PENDANT | {"name": "pendant"}])
    assert load_config(home.path).sensors[0].user == 2
    home.configure(sensors=[CUFF | {"user": 3}])
    assert load_config(home.path).sensors[0].user == 3


async def test_no_amendment_keeps_a_gateway_from_starting(home):
    await home.end_of(home.renew())
    await home.order(SECOND_USER)
    home.config.mqtt.cert_file.write_text("damaged")
    amendments.path_of(home.state_dir, "sms", "http").write_text("{")
    loaded = load_amended(home.path)
    assert [each.name for each in loaded.set_aside] == ["certificate"]
    assert (loaded.config.mqtt.cert_file.name, loaded.config.sensors[0].user) == ("own.pem", 2)


async def test_erasure_leaves_only_the_renewed_certificate_which_the_next_enrolment_ends(home):
    await home.end_of(home.renew())
    await home.order(SECOND_USER)
    await home.cut_the_power()
    erasure.begin(home.path, home.state_dir, "p-001", 1)
    erasure.finish(home.path)
    assert [each.name for each in home.state_dir.iterdir()] == ["certificate"]
    assert not any("p-001" in each.read_text() for each in home.state_dir.glob("*/*"))
    assert load_vacant(home.path).mqtt.cert_file.is_relative_to(home.state_dir)
    home.install(certificates.for_client(folders.authority_of(home.ward.settings), "home-17"))
    home.configure()
    await home.start()
    assert home.config.mqtt.cert_file.name == "own.pem"
    await home.talk_until(lambda: not list(home.state_dir.glob("certificate/*")))


def let_it_expire_in(home, days):
    expires = time.time() + days * DAY
    change = update(tables.identities).values(expires=expires, renew_after=expires - 365 * DAY)
    home.ward.do(lambda sql: sql.execute(change))


def unasked(home, settings=None):
    """One round of the server's own work. Returns every order so far."""
    settings = settings or home.ward.settings
    for gateway in home.ward.do(renewing.needing_care, settings):
        home.ward.do(renewing.see_to, settings, gateway)
    return home.ward.rows(tables.support_orders)


def with_homes(home, **changes):
    settings = home.ward.settings
    return settings.model_copy(update={"homes": settings.homes.model_copy(update=changes)})


def problems(home):
    return " ".join(home.ward.do(fleet.gateway_health, clock.now())[0].problems)


async def test_a_certificate_is_renewed_once_unasked_and_no_private_key_leaves(home):
    assert unasked(home) == []
    let_it_expire_in(home, 20)
    assert "was not renewed" in problems(home)
    assert unasked(home, with_homes(home, renew_certificates=False)) == []
    [order] = unasked(home)
    assert (await home.end_of(order.id)).state == "done" and len(unasked(home)) == 1
    assert load_config(home.path).mqtt.cert_file.name == f"{order.id}.pem"
    assert "was not renewed" not in problems(home)
    assert not any(b"PRIVATE" in each for each in home.carried)


async def test_a_server_that_cannot_read_its_authoritys_key_tries_again_the_next_day(home, tmp_path):
    let_it_expire_in(home, 200)
    assert unasked(home, with_homes(home, ca_key_file=tmp_path / "offline.key")) == []
    [row] = home.ward.rows(tables.identities)
    assert row.renew_after == pytest.approx(time.time() + DAY, abs=60)


async def test_a_revoked_kit_is_neither_renewed_nor_sent_what_was_waiting(home):
    let_it_expire_in(home, 200)
    waiting = home.give(Restart())
    home.ward.do(revoked.add, "home-17")
    assert [row.id for row in unasked(home)] == [waiting] and home.ward.orders_sent() == []
    with pytest.raises(VitalgateError, match="was revoked"):
        home.renew()
