import asyncio
from types import SimpleNamespace

import pytest

from gateway.hospital.ingest.intake import BURST_BYTES, Intake
from gateway.hospital.ingest.parse import Message
from gateway.wire.messages import LARGEST_MESSAGE


def message(gateway="home-17", channel="readings", size=200):
    return Message(gateway, channel, b"x" * size, 0)


def test_an_oversized_message_is_refused():
    intake = Intake()
    assert not intake.offer(message(size=LARGEST_MESSAGE + 1))
    assert intake.offer(message(size=LARGEST_MESSAGE))


def test_a_flood_is_cut_off_without_costing_anyone_an_event_or_another_home_a_reading(monkeypatch):
    monkeypatch.setattr("gateway.hospital.ingest.intake.BYTES_A_SECOND", 0)
    intake = Intake()
    assert sum(intake.offer(message(size=2**20)) for _ in range(100)) == BURST_BYTES // 2**20
    assert sum(intake.offer(message("home-18", size=1)) for _ in range(10_000)) == 4096
    assert intake.offer(message(channel="events"))
    assert intake.offer(message("home-19"))


def test_many_backlogs_at_once_fill_no_more_than_half_the_queue():
    intake = Intake()
    taken = sum(intake.offer(message(f"home-{n % 20}", size=2**20)) for n in range(200))
    assert taken == 32
    assert intake.offer(message("a-streaming-home"))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("gateway.hospital.ingest.intake.time", clock)
    return clock


def intake_with(*messages):
    intake = Intake()
    assert all(map(intake.offer, messages))
    return intake


async def due(intake):
    """Each gateway and channel in the batch that is ready now, if one is."""
    asking = asyncio.create_task(intake.batch())
    await asyncio.sleep(0)
    return [] if asking.cancel() else [(each.gateway, each.channel) for each in asking.result()]


async def test_an_event_goes_at_once_with_its_own_homes_readings_and_manifest(clock):
    intake = intake_with(message("a"), message("b"), message("b", "manifest"), message("b", "events"))
    assert await due(intake) == [("b", "events"), ("b", "readings"), ("b", "manifest")]
    assert await due(intake) == []
    clock.now = 0.5
    assert await due(intake) == [("a", "readings")]


async def test_an_event_does_not_wait_for_its_own_homes_backlog(clock):
    intake = intake_with(message("a", size=2**19), message("a", "events"))
    assert await due(intake) == [("a", "events")]


@pytest.mark.parametrize(("homes", "seconds"), [(1, 0.5), (2000, 2), (8000, 5)])
async def test_readings_gather_for_longer_in_a_larger_fleet(clock, homes, seconds):
    intake = intake_with(*(message(f"home-{n % homes}") for n in range(2 * homes)))
    clock.now = seconds - 0.01
    assert await due(intake) == []
    clock.now = seconds
    assert await due(intake) == [(f"home-{n // 2}", "readings") for n in range(2 * min(homes, 100))]


async def test_readings_give_way_to_a_page_for_two_seconds_at_most_and_events_never(clock):
    intake = intake_with(message("a"))
    clock.now = 2.4
    with intake.giving_way():
        assert await due(intake) == []
        intake.offer(message("b", "events"))
        assert await due(intake) == [("b", "events")]
        clock.now = 2.5
        assert await due(intake) == [("a", "readings")]


async def test_readings_are_stored_as_soon_as_the_page_is_made(clock):
    intake = intake_with(message("a"))
    clock.now = 0.5
    with intake.giving_way():
        waiting = asyncio.create_task(intake.batch())
        await asyncio.sleep(0)
        assert not waiting.done()
    assert len(await asyncio.wait_for(waiting, 1)) == 1


async def test_a_backlog_goes_at_once_and_takes_turns_with_other_homes(clock):
    intake = intake_with(*[message("a", size=2**19)] * 2, message("a", "manifest"), message("b"))
    assert await due(intake) == [("a", "readings")]
    assert await due(intake) == [("b", "readings"), ("a", "readings")]
    clock.now = 0.5
    assert await due(intake) == [("a", "manifest")]


async def test_a_run_of_events_does_not_starve_readings_nor_they_an_event(clock):
    intake, order = intake_with(*(message(f"home-{n}") for n in range(300))), []
    clock.now = 60
    for _ in range(4):
        intake.offer(message("a", "events"))
        order.append((await due(intake))[0][1])
    assert order == ["events", "readings"] * 2


async def test_what_is_put_back_stays_ahead_of_its_homes_later_messages(clock):
    intake = intake_with(message("a", "manifest"))
    intake.put_back([message("a"), message("a", "status")])
    clock.now = 0.5
    assert await due(intake) == [("a", "readings"), ("a", "status"), ("a", "manifest")]
