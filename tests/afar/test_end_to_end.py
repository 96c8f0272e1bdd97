import asyncio
import signal
from datetime import timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from gateway.daemon.config import load_config
from gateway.hospital.admin import certificates
from gateway.hospital.db import tables
from gateway.hospital.support import identities, ordering, renewing
from gateway.wire.support import Renewal
from tests.afar.rig import CUFF, ENGINEER, HOME, rig
from tests.buttons.pressing import ADDRESS, BEACON, KEY, Shelly
from tests.hospital.test_websockets import here  # noqa: F401 - a fixture
from tests.support.emergencies import SHOCK_PACKET
from tests.support.gateway import DOCTOR
from tests.support.network import until
from tests.support.sms import SmsEndpoint

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

TOKEN = "tok-4f9d27c1e8b35a60"
NEW_CUFF, STRAP = "F0:F1:F2:F3:F4:A1", "F0:F1:F2:F3:F4:A2"


def seen_anywhere(site, secret):
    """On the broker, in the hospital's files, or in the gateway's log."""
    places = [each.payload for each in site.carried] + [site.gateway.log.encode()]
    places += [path.read_bytes() for path in Path("site").rglob("*") if path.is_file()]
    return any(secret.encode() in place for place in places)


async def test_doctor_the_log_and_a_restart_that_happens_once():
    async with rig() as site:
        said = (await site.support("doctor", HOME)).stdout
        assert "ok       broker: connected" in said and "sensor cuff: no reading" in said

        restart = await site.order("restart")
        assert (restart["state"], restart["vouched"]) == ("done", True)
        assert site.gateway.notices.count("READY=1") == 2 and "STOPPING=1" not in site.gateway.notices
        # The broker plays every order again.
        orders = [each for each in site.carried if each.topic.matches("+/+/+/down/support")]
        async with site.settings.mqtt.client("replayer") as broker:
            for each in orders:
                await broker.publish(each.topic.value, each.payload, 1)
        log = await site.order("log")
        assert sum("event=monitoring" in line for line in log["lines"]) == 2
        assert site.gateway.notices.count("READY=1") == 2
        assert not any(b"event=monitoring" in each.payload for each in site.carried)


async def test_a_provider_is_changed_only_if_it_can_text_and_its_secret_is_seen_nowhere():
    async with rig() as site, SmsEndpoint() as new:
        Path("new.toml").write_text(f'[[sms]]\nprovider = "http"\nurl = "{new.url}"\ntoken = "{TOKEN}"\n')
        change = ("sms", "http", "new.toml", "--test-phone", ENGINEER)
        new.status = 401
        refused = await site.order(*change)
        assert refused["state"] == "refused" and "401" in refused["summary"]
        only = await site.order("sms", "http", "--remove", "--test-phone", ENGINEER)
        assert only["state"] == "refused" and "no text could be sent" in only["summary"]
        assert load_config(site.gateway.config_path).sms[0].url == site.sms.url

        new.status = 200
        assert (await site.order(*change))["state"] == "done" and len(new.to(ENGINEER)) == 1
        await site.gateway.kill()
        await site.gateway.start()
        assert "the hospital set the SMS provider http" in (await site.gateway.command("check")).stdout
        await site.cuff.subscribed("2a35")
        await site.cuff.notify("2a35", SHOCK_PACKET)
        await until(lambda: new.to(DOCTOR))
        refused = await site.support("restart", HOME)
        assert refused.exit_code == 3 and "refused: the alert" in refused.stdout
        assert TOKEN not in (await site.support("log", HOME)).stdout
        assert site.sms.attempts == []
        assert load_config(site.gateway.config_path).sms[0].token.get_secret_value() == TOKEN
        assert not seen_anywhere(site, TOKEN) and not seen_anywhere(site, ENGINEER)


async def test_a_replacement_is_kept_only_if_it_bonds_or_is_heard_and_is_then_monitored():
    async with rig() as site:
        new = site.bluez.add(NEW_CUFF, "2a35", name="New cuff", services=["1810"])
        site.bluez.add("F0:F1:F2:F3:F4:B0", name="Phone of a neighbour")
        new.passkey = 914273
        found = await site.order("scan", "--seconds", 1)
        assert any(line.startswith(f"{NEW_CUFF}  blood-pressure  New cuff") for line in found["lines"])
        assert "neighbour" not in str(found)
        assert "wants its passkey" in (await site.order("pair", "cuff", NEW_CUFF))["summary"]

        paired = await site.order("pair", "cuff", NEW_CUFF.lower(), "--secret", "passkey", typed="914273\n")
        assert paired["state"] == "done" and new.paired
        assert await site.sensors() == [CUFF | {"address": NEW_CUFF}]
        assert (await site.order("sensor", "cuff", "user=2", "--unset", "silent_after"))["state"] == "done"
        assert await site.sensors() == [
            {"name": "cuff", "address": NEW_CUFF, "device": "blood-pressure", "user": 2}
        ]
        assert "did you mean `user`" in (await site.order("sensor", "cuff", "usr=1"))["summary"]
        assert any("the sensor cuff is now the blood-pressure" in row.text for row in site.rows(tables.notes))

        site.bluez.faults["Pair"] = "AuthenticationFailed"
        site.bluez.add(STRAP, "2a37", services=["180d"])
        silent = await site.order("pair", "strap", STRAP, "--seconds", 2)
        assert silent["state"] == "undone" and len(await site.sensors()) == 1

        pendant = Shelly(site.bluez, key=KEY)
        words = ("pair", "pendant", ADDRESS, "device=help-button", "--secret", "key")
        pairing = asyncio.create_task(site.order(*words, typed=f"{KEY.hex()}\n"))
        while not pairing.done():
            pendant.send(BEACON)
            await asyncio.wait([pairing], timeout=0.3)
        assert pairing.result()["summary"].endswith("which was heard")
        assert load_config(site.gateway.config_path).pendants[0].key_bytes == KEY
        assert not seen_anywhere(site, KEY.hex())

        await new.subscribed("2a35")
        await new.notify("2a35", SHOCK_PACKET)
        await until(lambda: site.sms.to(DOCTOR))


def certificate_in_use(site):
    return x509.load_pem_x509_certificate(load_config(site.gateway.config_path).mqtt.cert_file.read_bytes())


async def test_a_certificate_is_renewed_unasked_and_on_order_for_a_key_made_at_home(monkeypatch):
    monkeypatch.setattr(certificates, "_OTHERS_LAST", timedelta(days=200))
    async with rig() as site:
        first = x509.load_pem_x509_certificate(Path(HOME, "gateway.pem").read_bytes())
        [unasked] = await until(lambda: site.rows(tables.support_orders))
        assert (await site.comes_to(unasked.id, "done")).author == "the server"
        second = certificate_in_use(site)
        assert (second.not_valid_after_utc - first.not_valid_after_utc).days > 4 * 365

        assert (await site.order("renew"))["state"] == "done"
        keys = {each.public_key().public_numbers() for each in (first, second, certificate_in_use(site))}
        assert len(keys) == 3 and len(list(site.gateway.state_dir.glob("certificate/*.pem"))) == 1
        assert not any(b"PRIVATE KEY" in each.payload for each in site.carried)
        await site.gateway.kill()
        await site.gateway.start()
        await site.comes_to((await site.order("log"))["id"], "done")


async def test_a_certificate_that_the_broker_refuses_is_undone_also_across_a_power_cut():
    async with rig("from gateway.daemon.support import trial\ntrial.RECEIPT_WITHIN = 6") as site:
        first = certificate_in_use(site)

        def order_a_bad_one():
            with site.database.writing() as sql:
                key = load_pem_public_key(identities.of(sql, HOME).next_key.encode())
                job = Renewal(
                    certificate=certificates.renewed(certificates.new_authority("other"), HOME, key)
                )
                return ordering.order(sql, site.settings, renewing.SERVER, HOME, job)

        assert "the hospital was not heard" in (await site.comes_to(order_a_bad_one(), "undone")).summary

        reloads, order = site.gateway.log.count("configuration reloaded"), order_a_bad_one()
        await until(lambda: site.gateway.log.count("configuration reloaded") > reloads)
        await site.gateway.stop(signal.SIGKILL)
        await site.gateway.start()
        assert "restarted before" in (await site.comes_to(order, "undone")).summary
        assert certificate_in_use(site) == first and not list(
            site.gateway.state_dir.glob("certificate/*.pem")
        )
