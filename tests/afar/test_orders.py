"""An order's life: who may get one, that it is obeyed once, and what is kept from whom."""

import shutil
import time
from base64 import b64encode
from collections import deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from gateway import logs
from gateway.daemon.support import programs
from gateway.domain.errors import VitalgateError
from gateway.domain.signatures import Untrusted, new_private_key, public_key, seal
from gateway.domain.times import DAY, HOUR
from gateway.hospital import clock
from gateway.hospital.admin import admissions, certificates, folders, revoking
from gateway.hospital.db import tables
from gateway.hospital.support import identities, ordering, progress, renewing
from gateway.wire.abilities import GatewayAbilities
from gateway.wire.messages import SupportNews
from gateway.wire.support import LARGEST_OUTPUT, Doctor, Log, Outcome, Restart, Secrets, SensorChange
from tests.afar.joined import ENGINEER

ALERT_LINE = "2026-03-04T08:15:02Z info    event=alert causes=spo2-low"
PIN = Secrets(sensor={"pin": 7351})


@pytest.fixture(autouse=True)
def empty_log(monkeypatch):
    monkeypatch.setattr(logs, "copies", deque())


async def test_a_log_crosses_the_broker_locked_and_each_step_is_audited(home):
    logs.copies += [ALERT_LINE, "2026-03-04T08:15:03Z warning event=\x1b[2Jodd"]
    row = await home.order(Log())
    assert row.lines == [ALERT_LINE, "2026-03-04T08:15:03Z warning event=[2Jodd"]
    assert not any(b"spo2-low" in each for each in home.carried) and row.reply_key is None
    home.ward.do(ordering.read, ENGINEER, row.id)
    assert [(a.action, a.patient) for a in home.ward.rows(tables.audit) if row.id in a.detail] == [
        ("gave a support order", "p-001"),
        ("ended a support order as done", "p-001"),
        ("read a support order's outcome", "p-001"),
    ]
    assert len((await home.order(Log(only_warnings=True))).lines) == 1


async def test_a_long_log_comes_in_pieces_that_fit_a_manifest(home):
    logs.copies += [f"{number:04} {'x' * 500}" for number in range(200)]
    first = await home.order(Log(lines=1000))
    assert first.lines[-1].startswith("0199") and first.summary.endswith("no more fit in one answer")
    assert max(map(len, home.carried)) < 1.5 * LARGEST_OUTPUT
    second = await home.order(Log(lines=1, skip=len(first.lines)))
    assert int(second.lines[0][:4]) == int(first.lines[0][:4]) - 1


def test_the_copy_of_the_log_leaves_out_an_errors_message():
    error = ExceptionGroup("group", [ValueError("token=hunter2")])
    logs._copy(None, "error", {"event": "a part failed", "level": "error", "exc_info": error})
    assert "error=ValueError" in logs.copies[0] and "hunter2" not in logs.copies[0]


async def test_an_order_that_comes_again_after_a_restart_is_answered_and_not_obeyed(home):
    order = home.give(Restart())
    await home.talk_until(lambda: home.restarts)
    [again] = home.manifest()
    await home.cut_the_power()
    await home.start()
    home.agent.offer(again)
    assert (await home.end_of(order)).state == "done"
    assert (await home.order(Log())).state == "done" and home.restarts == 1


async def test_with_a_failed_disk_the_log_can_be_fetched_but_nothing_changes(home):
    shutil.rmtree(home.state_dir)
    logs.copies.append(ALERT_LINE)
    assert (await home.order(Log())).lines == [ALERT_LINE]
    assert "cannot write to its disk" in (await home.order(Restart())).summary and not home.restarts


async def test_an_order_for_the_last_patient_is_refused(home):
    order = home.give(Log())
    await home.cut_the_power()
    home.configure(patient=home.tables["patient"] | {"id": "p-002"})
    await home.start()
    assert "another patient" in (await home.end_of(order)).summary


@pytest.mark.parametrize(
    "end",
    [
        lambda home, order: home.ward.do(ordering.cancel, ENGINEER, order),
        lambda home, order: home.ward.do(renewing.see_to, home.ward.settings, "home-17"),
    ],
    ids=["cancelled", "expired"],
)
async def test_an_order_that_was_given_up_is_never_sent(home, end):
    with clock.set_back_to(time.time() - 2 * HOUR):
        order = home.give(Restart())
    assert home.manifest() == []
    end(home, order)
    assert home.row(order).state == "dropped"


@pytest.mark.parametrize(
    ("end", "why"),
    [
        (lambda sql: revoking.revoke(sql, ENGINEER, "home-17", enrolled=True), "was revoked"),
        (lambda sql: admissions.discharge(sql, ENGINEER, "p-001", ""), "was taken back"),
        (lambda sql: admissions.assign(sql, ENGINEER, "p-001", "home-18"), "was taken back"),
    ],
    ids=["revoked", "discharged", "replaced"],
)
async def test_no_order_waits_for_a_kit_that_the_patient_no_longer_has(home, end, why):
    order = home.give(SensorChange(name="cuff"), PIN)
    home.ward.do(end)
    row = home.row(order)
    assert (row.state, row.body) == ("dropped", None) and why in row.summary
    with pytest.raises(VitalgateError, match=r"not now the kit|was revoked"):
        home.give(SensorChange(name="cuff", remove=True))


async def test_doctor_does_not_pass_over_a_warning(home, monkeypatch):
    async def run(*_):
        return [{"verdict": "warning", "part": "sensor cuff", "finding": "no reading yet", "remedy": ""}]

    monkeypatch.setattr(programs, "_run", run)
    assert (await home.order(Doctor())).summary == "these have warnings: sensor cuff"


async def test_a_restore_stops_the_sending_and_a_late_outcome_still_counts(home):
    order = home.give(Log())
    [sent] = home.manifest()
    home.ward.do(progress.after_a_restore)
    assert home.manifest() == [] and home.row(order).state == "unanswered"

    await home.talk_until(lambda: home.agent.offer(sent) or home.row(order).state == "done")


async def test_only_the_gateways_own_outcome_of_that_order_ends_it(home):
    first = await home.order(Log())
    home.agent._tell_of(first.id)
    order, real = home.give(Log()), home.agent.news().outcome
    [sent] = home.manifest()
    for outcome in (Outcome(state="done").packed(new_private_key(), sent.reply_key), real, "{}"):
        home.manifest(SupportNews(order=order, outcome=outcome))
        assert home.row(order).state == "sent"


@settings(max_examples=30)
@given(st.binary())
def test_an_outcome_of_any_other_text_is_untrusted(noise):
    key, text = new_private_key(), noise.decode("latin-1")
    for packed in (
        text,
        *(seal("outcome", each, key).decode() for each in (text, b64encode(noise).decode())),
    ):
        with pytest.raises(Untrusted):
            Outcome.unpacked(packed, public_key(key), key)


@pytest.mark.parametrize("understands", [None, GatewayAbilities(orders=("plan", "answer"))])
async def test_an_older_gateway_is_said_to_be_too_old(home, understands):
    home.manifest(understands=understands)
    with pytest.raises(VitalgateError, match=r"software of home-17 is too old .* upgrade it"):
        home.give(Log())
    assert home.ward.rows(tables.support_orders) == []


async def test_orders_are_limited_in_number_and_in_time(home):
    with pytest.raises(VitalgateError, match="at most"):
        home.give(Log(), within=8 * DAY)
    for _ in range(ordering.MOST_OPEN):
        home.give(Log())
    with pytest.raises(VitalgateError, match="10 orders are open"):
        home.give(Log())


@pytest.mark.parametrize("impostor", ["key", "authority", "name"])
async def test_no_secret_or_certificate_goes_to_a_key_that_the_gateway_did_not_vouch_for(home, impostor):
    if impostor == "key":
        real = home.ward.do(identities.of, "home-17")
        home.manifest(SupportNews(identity=real.model_copy(update={"key": public_key(new_private_key())})))
    else:
        ours, other = folders.authority_of(home.ward.settings), certificates.new_authority("Other")
        issuer, name = (other, "home-17") if impostor == "authority" else (ours, "home-18")
        await home.cut_the_power()
        home.install(certificates.for_client(issuer, name))
        await home.start()
    for attempt in (home.renew, lambda: home.give(SensorChange(name="cuff"), PIN)):
        with pytest.raises(VitalgateError, match="its key could be the broker's"):
            attempt()
    assert not home.row(home.give(Log())).vouched


async def test_a_secret_among_the_settings_is_refused(home):
    with pytest.raises(VitalgateError, match="--secret pin"):
        home.give(SensorChange(name="cuff", settings={"pin": 7351}))


@pytest.mark.parametrize(
    "provider",
    [
        {"provider": "http", "token": {"file": "gateway.key"}},
        {"provider": "http", "callbacks": {"key_file": "gateway.key"}},
        {"provider": "http", "fields": {"a": [{"file": "gateway.key"}]}},
        {"provider": "apprise"},
        {"provider": "console"},
    ],
)
def test_no_order_names_a_file_or_a_provider_that_could(provider):
    with pytest.raises(ValidationError, match=r"names a file|must be one of"):
        Secrets(provider=provider)
