"""A false alarm that waits for an offline home, with the real daemon, broker and server."""

from contextlib import AsyncExitStack

import aiohttp
import pytest

from gateway.hospital.care.pager_state import load_state
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from tests.hospital.client import Browser
from tests.hospital.homes import Ward
from tests.hospital.servers import Server, configure
from tests.hospital.test_end_to_end import SWITCHBOARD, gateway_of, paging, tell
from tests.support.network import FaultyLink, until
from tests.support.sms import SmsEndpoint

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


async def test_a_second_report_of_chest_pain_outlives_the_false_alarm(tmp_path, broker, database_url):
    async with AsyncExitStack() as stack:
        sms = await stack.enter_async_context(SmsEndpoint())
        path, settings = configure(tmp_path, broker.url, database_url, **paging(sms))
        ward = Ward(settings, stack.enter_context(Database(settings.hospital)))
        await stack.enter_async_context(Server(path))
        link = await stack.enter_async_context(FaultyLink(broker.port))
        gateway = await stack.enter_async_context(gateway_of(ward, tmp_path, link.url))
        client = aiohttp.ClientSession(settings.web.url, cookie_jar=aiohttp.CookieJar(unsafe=True))
        site = Browser(ward, await stack.enter_async_context(client))
        await site.sign_in()

        def texts(words):
            return [text for text in sms.to(SWITCHBOARD) if words in text]

        async def press_false_alarm():
            [alert] = [row for row in ward.rows(tables.alerts) if row.kind == "emergency" and not row.ending]
            response = await site.submit("/patients/p-001", {"answer": "false_alarm"}, f"/alerts/{alert.key}")
            assert response.status == 200
            return await response.text()

        await tell(gateway, "report", text="chest pain")
        await until(lambda: texts("chest pain"), 60)
        link.stalled = True
        assert "the gateway has not confirmed it" in await press_false_alarm()
        # An answer that the pager never saw leaves its repeats as they were.
        await until(lambda: ward.do(load_state)[1].unconfirmed)
        await tell(gateway, "report", text="chest pain")
        link.reset()
        link.stalled = False

        await until(lambda: len(texts("chest pain")) > 1, 90)
        await until(lambda: not (ward.rows(tables.gateways)[0].summary or {"backlog": 1})["backlog"], 90)
        assert (await tell(gateway, "status"))["level"] == ward.patient_state().state == "emergent"
        assert (texts("Stand down"), "Stand down" in gateway.log) == ([], False)

        await press_false_alarm()
        await until(lambda: texts("Stand down"), 60)
        assert (await tell(gateway, "status"))["level"] != "emergent"
