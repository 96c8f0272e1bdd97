"""An open page's request is held until something has changed."""

import asyncio
import re

import pytest

from gateway.hospital.care import census
from gateway.hospital.web.news import News
from tests.hospital.homes import alert


@pytest.fixture(autouse=True)
def only_news_ends_a_wait(monkeypatch):
    monkeypatch.setattr("gateway.hospital.web.news._REFRESH_ANYWAY", 1000)


async def test_every_open_page_hears_of_an_emergency(ward, site):
    home = ward.enrol()
    await site.sign_in()
    shown = {"X-Shown-Revision": re.search(r'data-revision="(\d+)"', await site.text("/"))[1]}
    held = [asyncio.ensure_future(site.client.get("/", headers=shown)) for _ in range(2)]
    answered, _ = await asyncio.wait(held, timeout=0.15)
    assert not answered
    ward.events(home, alert())
    for response in await asyncio.gather(*held):
        assert "Acknowledge" in await response.text()


async def test_those_who_go_end_nobody_elses_wait(ward):
    home, news, gone = ward.enrol(), News(ward.database), asyncio.Event()
    shown = str(ward.do(census.revision))
    cancelled, leaving, staying = (
        asyncio.create_task(news.wait(None, shown, has_left)) for has_left in (bool, gone.is_set, bool)
    )
    await asyncio.sleep(0.05)
    cancelled.cancel()
    gone.set()
    await leaving
    assert not staying.done()
    ward.events(home, alert())
    await staying
