"""Two receivers on one PostgreSQL database."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from paho.mqtt.client import MQTTMessage

from gateway.hospital.db import tables
from gateway.hospital.ingest.homes import lock_homes
from gateway.hospital.link import Link
from gateway.wire import topics
from gateway.wire.records import batch
from tests.hospital.homes import alert
from tests.support.network import until

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)]


@asynccontextmanager
async def receiver(ward):
    link = Link(ward.settings, ward.database)

    def hear(home, channel, payload):
        message = MQTTMessage(topic=topics.up(home.gateway, channel).encode())
        message.payload = payload
        link._take(message)

    storing = asyncio.create_task(link.store())
    yield link, hear
    storing.cancel()


async def test_a_home_that_another_receiver_is_busy_with_holds_back_no_other_and_loses_nothing(ward):
    busy, free = ward.enrol(), ward.enrol("home-18", "p-002")
    async with receiver(ward) as (link, hear):
        with ward.database.writing() as other_receiver:
            lock_homes(other_receiver, [busy.gateway], skip_busy=False)
            for home in (busy, free):
                hear(home, "readings", batch([home.reading()]))
                hear(home, "manifest", home.manifest())
            await until(lambda: link.messages["stored"] == 2)
            hear(free, "events", batch([free.record(alert())]))
            await until(lambda: ward.rows(tables.alerts))
            assert [row.patient for row in ward.rows(tables.readings)] == [free.patient]
        await until(lambda: link.messages["stored"] == 5)
    assert sorted(row.patient for row in ward.rows(tables.readings)) == [busy.patient, free.patient]
    assert all(row.summary for row in ward.rows(tables.gateways))
    assert ward.rows(tables.reviews) == []


async def test_an_event_keeps_its_place_in_the_queue_for_a_busy_home(ward):
    home = ward.enrol()
    async with receiver(ward) as (link, hear):
        with ward.database.writing() as other_receiver:
            lock_homes(other_receiver, [home.gateway], skip_busy=False)
            hear(home, "events", batch([home.record(alert())]))
            await until(lambda: link.storing_for > 0.3)
        await until(lambda: ward.rows(tables.alerts))
