"""Finds every page among the named routes, and times each in turn with another server's ward."""

import time
from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import aiohttp
from playwright.async_api import Page
from sqlalchemy import select

from gateway.hospital.admin import drafts
from gateway.hospital.db import tables
from gateway.hospital.link import Link
from gateway.hospital.web.app import make_app
from tests.hospital.office import ENROLMENT

LOGIN = "lead"
RELEASED_WARD = "the ward of 0.1.0"
# A link that works once, and the styles and scripts that the pages load.
_NOT_PAGES = ("sign_in_link", "style", "script", "static", "chart_static")
_LAST_MONTH = f"{date.today().replace(day=1) - timedelta(1):%Y-%m}"
# Further views of a page.
_QUERIES = {
    "ward": ["q=elodie sample", "caseload=@nurse-1"],
    "worklist": ["view=closed"],
    "audit": ["q=Ada Example 0"],
    "patient": ["span=1 h", "span=6 h", "span=7 d", "span=90 d"],
    "report": [f"month={_LAST_MONTH}"],
}
_PAGES_BETWEEN_WARDS = 6
_TIMING = """() => {
    const [timing] = performance.getEntriesByType("navigation");
    return [timing.loadEventStart, timing.responseStart - timing.requestStart];
}"""


def every_path(ward, patient):
    """A route with a part that is not known here stops the benchmark, so that no page is left out."""
    typed = ENROLMENT | {"patient": "p-new", "gateway": "home-new", "contacts.0.role": "doctor"}
    draft = drafts.Draft(entered=list(typed.items()))
    ward.do(drafts.save, draft, LOGIN, time.time())
    known = {"patient": patient, "key": 2, "draft": draft.id, "login": "nurse-1", "month": _LAST_MONTH}
    own = {
        "recording": _newest(ward, patient, "strip"),
        "lung": _newest(ward, patient, "lung") | {"format": "png"},
    }
    router = make_app(ward.settings, ward.database, Link(ward.settings, ward.database)).router
    for name, resource in router.named_resources().items():
        if name not in _NOT_PAGES and any(route.method == "GET" for route in resource):
            path = resource.canonical.format(**known | own.get(name, {}))
            yield from (path, *(f"{path}?{query}" for query in _QUERIES.get(name, ())))


def _newest(ward, patient, kind):
    e = tables.events.c
    found = select(e.run, e.seq).where(e.patient == patient, e.type == kind).order_by(e.time.desc())
    return ward.do(lambda sql: sql.execute(found.limit(1)).one()._asdict())


class Tab(NamedTuple):
    """A signed-in tab, and the processes that serve it."""

    page: Page
    site: str
    processes: Callable[[], list[int]]


async def open_all(tab, paths, released, rounds, measure):
    """By page: each opening's milliseconds, and the server's part of them."""
    times, downloads = defaultdict(list), await _downloads(tab.page, tab.site, paths)
    pages = [path for path in paths if path not in downloads]
    for _ in range(rounds):
        for number, path in enumerate(pages):
            if number % _PAGES_BETWEEN_WARDS == 0:
                times[RELEASED_WARD].append(await _measured(measure, released, "/"))
            times[path].append(await _measured(measure, tab, path))
    return times, downloads


async def _measured(measure, tab, path):
    figures = await measure(tab, path)
    # An open page keeps asking for news.
    await tab.page.goto("about:blank")
    return figures


async def _open(tab, path):
    answer = await tab.page.goto(tab.site + path)
    assert answer.ok and not answer.request.redirected_from, path


async def by_the_clock(tab, path):
    """Until the load event, and until the server's first byte."""
    await _open(tab, path)
    return await tab.page.evaluate(_TIMING)


async def by_cpu(tab, path):
    """Of the page's thread in Chromium, the server and the database. The server's timers add to it."""
    devtools, processes = await tab.page.context.new_cdp_session(tab.page), tab.processes()
    await devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    before = _nanoseconds(processes)
    await _open(tab, path)
    server = sum(ran - before.get(thread, 0) for thread, ran in _nanoseconds(processes).items()) / 1e6
    metrics = {
        each["name"]: each["value"] for each in (await devtools.send("Performance.getMetrics"))["metrics"]
    }
    await devtools.detach()
    return metrics["TaskDuration"] * 1000 + server, server


def _nanoseconds(processes):
    threads = (each for pid in processes for each in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return {each: int(each.read_text().split()[0]) for each in threads}


async def _downloads(page, site, paths):
    """Milliseconds until each address that is not HTML starts to arrive. It warms the others."""
    cookies, found = {each["name"]: each["value"] for each in await page.context.cookies()}, {}
    async with aiohttp.ClientSession(cookies=cookies, raise_for_status=True) as client:
        for path in paths:
            asked = time.monotonic()
            async with client.get(site + path) as answer:
                await answer.content.readany()
                if answer.content_type != "text/html":
                    found[path] = (time.monotonic() - asked) * 1000
    return found


def print_table(times, downloads, heading, typical):
    figures = {path: [*map(typical, zip(*each, strict=True))] for path, each in times.items()}
    bar = figures[RELEASED_WARD][0]
    print(f"{heading:56}{typical.__name__:>6}  worst  server  share of {RELEASED_WARD}")
    for path, (whole, server) in sorted(figures.items(), key=lambda item: item[1], reverse=True):
        print(f"{path:56}{whole:6.0f}{max(times[path])[0]:7.0f}{server:8.0f}{whole / bar:7.2f}")
    for path, taken in downloads.items():
        print(f"{path} starts to arrive in {taken:.0f} ms")
    print("slower:", ", ".join(path for path, (whole, _) in figures.items() if whole > bar) or "none")
