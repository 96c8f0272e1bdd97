"""What streaming homes cost: an emergency's delay, each program's share of the cores, and what is stored."""

import asyncio
import os
import statistics
import time
from contextlib import suppress

import psutil
from sqlalchemy import func, select

from gateway.hospital.db import tables
from gateway.hospital.ingest.runs import load_runs
from tests.hospital.homes import alert, risk

WHEN_SHOWN = """(id) => { window.shown = new Promise((done) => new MutationObserver(() => {
    const row = document.getElementById(id);
    if (row?.matches(".emergent")) requestAnimationFrame(() => done(Date.now() / 1000));
}).observe(document.body, { childList: true, subtree: true })); }"""
_CATCHES_UP_WITHIN = 10


def report(what, times):
    median, worst = statistics.median(times) * 1000, max(times) * 1000
    print(f"{what}: median {median:.0f} ms, worst {worst:.0f} ms of {len(times)}", flush=True)


async def emergencies(page, homes, seconds):
    delays, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        number = len(delays)
        home, name = homes[(number * 97 + 1) % len(homes)], f"e.{number}"
        await page.evaluate(WHEN_SHOWN, f"row-{home.patient}")
        home.summary, sent = {"level": "emergent"}, time.time()
        home.tell(risk("emergent"), alert(alert_id=name))
        delays.append(await page.evaluate("window.shown") - sent)
        home.summary = {}
        home.tell(risk("normal"), alert("cleared", alert_id=name))
        await asyncio.sleep(0.5 + number % 7 / 10)
    return delays


def held(ward, homes):
    """Records that a receipt would cover. Counting the readings themselves would add to the load."""
    with ward.database.reading() as sql:
        runs = load_runs(sql, [(home.gateway, home.run) for home in homes]).values()
    return sum(last - first + 1 for run in runs for first, last in run.held)


def made(homes):
    return sum(home.runs[home.run] for home in homes)


class Meter:
    """From its making. `programs` gives the process ids of each, by name."""

    def __init__(self, ward, homes, programs):
        self._ward, self._homes = ward, homes
        own = {"homes": lambda: [os.getpid()], "browser": _browser}
        self._programs = programs | own
        self._first = self._read()

    def _read(self):
        cpu = {name: _cpu_seconds(pids()) for name, pids in self._programs.items()}
        return time.monotonic(), made(self._homes), held(self._ward, self._homes), cpu

    def print(self):
        (began, made_then, held_then, cpu_then), (now, made_now, held_now, cpu) = self._first, self._read()
        seconds = now - began
        sent, stored = (made_now - made_then) / seconds, (held_now - held_then) / seconds
        print(f"records a second: {sent:.0f} sent, {stored:.0f} stored")
        shares = {
            name: sum(ran - cpu_then[name].get(pid, 0) for pid, ran in each.items()) / seconds
            for name, each in cpu.items()
        }
        print("of a core:", ", ".join(f"{name} {share:.0%}" for name, share in shares.items()))


def _browser():
    return [each.pid for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]


def _cpu_seconds(pids):
    found = {}
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            found[pid] = sum(psutil.Process(pid).cpu_times()[:2])
    return found


async def catch_up(ward, homes):
    """Once the homes have stopped. These homes send nothing again, so what was refused stays missing."""
    stopped = time.monotonic()
    while held(ward, homes) < made(homes) and time.monotonic() - stopped < _CATCHES_UP_WITHIN:
        await asyncio.sleep(0.5)
    waited, sent = time.monotonic() - stopped, sum(home.readings_sent for home in homes)
    keys = [tables.key_of(home.gateway, home.run) for home in homes]
    with ward.database.reading() as sql:
        stored = sql.scalar(select(func.count()).where(tables.readings.c.run.in_(keys)))
        stored += sql.scalar(select(func.sum(tables.packs.c.number)).where(tables.packs.c.run.in_(keys))) or 0
    print(f"{stored} of {sent} readings were stored {waited:.1f} s after the last was sent")
