"""A text that is cut short in the middle of an emoji is acted on like any other, however it comes in."""

import asyncio
import json

import aiohttp
import pytest

from gateway.daemon.control_client import ask
from tests.sms.mock_twilio import MockTwilio
from tests.support.gateway import PATIENTS_PHONE, WITH_THE_PATIENT, Gateway, configuration
from tests.support.network import free_port, until, wait_for_port
from tests.support.sms import SmsEndpoint

pytestmark = pytest.mark.slow

TOKEN, WORDS = "aTokenForTheseTestsOnly", "HELP ME \ud83d"
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
CALLS = {
    "escaped in JSON": (JSON, json.dumps({"from": PATIENTS_PHONE, "text": WORDS, "id": "\ud83d"}).encode()),
    "raw in JSON": (JSON, b'{"from": "%s", "text": "HELP ME \xf0\x9f"}' % PATIENTS_PHONE.encode()),
    "escaped in a form": (FORM, b"from=%2B12025550104&text=HELP+ME+%ED%A0%BD"),
    "raw in a form": (FORM, b"from=%2B12025550104&text=HELP+ME+\xf0\x9f"),
}


@pytest.mark.parametrize("way", [*CALLS, "twilio", "keyboard"])
async def test_a_call_for_help_raises_an_alert(tmp_path, way):
    port = free_port()
    async with SmsEndpoint() as sms, MockTwilio() as twilio:
        http = {"provider": "http", "url": sms.url, "callbacks": {"port": port, "token": TOKEN}}
        config = configuration(contacts=WITH_THE_PATIENT, sms=[http, twilio.table()])
        async with Gateway(tmp_path, config) as gateway:
            await asyncio.to_thread(wait_for_port, port)
            if way == "twilio":
                twilio.add(PATIENTS_PHONE, WORDS)
            elif way == "keyboard":
                await asyncio.to_thread(ask, gateway.state_dir, "report", text=WORDS)
            else:
                url, (kind, body) = f"http://127.0.0.1:{port}/reply?token={TOKEN}", CALLS[way]
                async with aiohttp.request("POST", url, data=body, headers={"Content-Type": kind}) as answer:
                    assert answer.status == 200
            await until(lambda: sms.to(PATIENTS_PHONE))
            status = await gateway.status()
            assert status["level"] in ("serious", "emergent")
            assert "HELP ME \ufffd" in status["reasons"][0]
            assert await gateway.stop() == 0
    assert "Traceback" not in gateway.log
