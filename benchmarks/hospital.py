"""A hospital under load: python -m benchmarks.hospital [--homes N] [--postgresql] [--receivers N]

The homes, the shipped broker with TLS, the server and a Chromium showing the ward all share this machine.
So does a server of release 0.1.0, which hears the same homes, and whose ward is the bar for every page.
`--rounds 0` leaves out that server, the pages and the history that they show.
"""

import argparse
import asyncio
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from datetime import date, timedelta
from pathlib import Path

import psutil
import tomlkit
from yarl import URL

from benchmarks.hospital_contents import begin_the_day, fill, plan_of
from benchmarks.hospital_homes import StreamingHome, stay_online, stream
from benchmarks.hospital_load import Meter, catch_up, emergencies, report
from benchmarks.hospital_pages import LOGIN, Tab, by_cpu, by_the_clock, every_path, open_all, print_table
from gateway.hospital.admin import accounts, certificates, folders
from gateway.hospital.db.database import Database
from gateway.hospital.settings import Settings
from gateway.settings import load
from tests.hospital.homes import Ward
from tests.hospital.servers import Postgres, Server, ShippedBroker, chromium
from tests.support.network import free_port, until
from tests.support.release import unpack_release

# Run by the release's own code. Its homes' news then reaches it through the broker.
ENROL_IN_THE_RELEASE = """
import sys
from pathlib import Path
from gateway.domain.careplan import CarePlan
from gateway.hospital.admin import accounts, enrolment
from gateway.hospital.db.database import Database
from gateway.hospital.settings import Settings
from gateway.settings import load
with Database(load(Settings, Path(sys.argv[1])).hospital) as database, database.writing() as sql:
    for number, plan in enumerate(sys.stdin):
        enrolment.enrol(sql, f"home-{number}", CarePlan.model_validate_json(plan), None, None, by="-")
    accounts.save_user(sql, accounts.User(login="lead", name="Lead", role="admin"))
    print(accounts.sign_in_path(sql, "lead"))
"""


def configure(folder, name, database, group=None):
    config = tomlkit.parse((folder / "hospital.toml").read_text())
    config["web"]["port"], config["hospital"]["state_dir"] = free_port(), name
    # No kit is made, and the older server does not know this key.
    del config["homes"]["template"]
    if database:
        config["hospital"]["database"] = database
    if group:
        config["mqtt"]["group"] = group
    path = folder / f"{name}.toml"
    path.write_text(tomlkit.dumps(config))
    return path


def released_hospital(folder, database, homes):
    """Its server, not yet started, and a link that signs in to it."""
    config, environment = configure(folder, "released", database), unpack_release(folder / "release")
    plans = "\n".join(plan_of(n).model_dump_json(exclude_defaults=True) for n in range(homes))
    line = [sys.executable, "-c", ENROL_IN_THE_RELEASE, config]
    path = subprocess.check_output(line, input=plans, text=True, env=os.environ | environment).strip()
    return Server(config, environment=environment), URL(load(Settings, config).web.url).with_path(path)


async def signed_in(page, link, server, postgres):
    await page.goto(str(link))
    await page.goto("about:blank")
    return Tab(
        page, str(link.origin()), lambda: [server.process.pid, *(postgres.processes() if postgres else ())]
    )


async def measure_pages(ward, tab, released_tab, patient, options):
    paths = [path for path in every_path(ward, patient) if re.search(options.only, path)]
    found = await open_all(tab, paths, released_tab, options.rounds, by_cpu if options.cpu else by_the_clock)
    print_table(*found, *(("ms of CPU", min) if options.cpu else ("ms to open", statistics.median)))


async def measure_the_load(ward, tab, homes, programs, options):
    if options.at_once == 1:
        await tab.page.goto(tab.site)
    # Until as much is stored as arrives.
    await asyncio.sleep(6)
    meter, well = Meter(ward, homes, programs), [home for home in homes if not home.summary]
    if options.at_once == 1:
        report("emergency published to drawn on the ward", await emergencies(tab.page, well, options.seconds))
    else:
        await asyncio.sleep(options.seconds)
    meter.print()
    memory = sum(psutil.Process(pid).memory_info().rss for pid in programs["servers"]())
    print(f"the servers' memory: {memory >> 20} MiB")


async def measure_fhir(tab, patient, days):
    for search in (
        "",
        f"&date=lt{date.today() - timedelta(days / 2)}",
        "&category=vital-signs&code=8310-5,29463-7,85354-9",
    ):
        path = f"/fhir/Observation?patient={patient}{search}"
        asked = time.monotonic()
        assert (await tab.page.request.get(tab.site + path)).ok
        report(path, [time.monotonic() - asked])


async def main(options):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    async with AsyncExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        postgres = stack.enter_context(Postgres()) if options.postgresql else None
        database, released_database = (postgres and postgres.new_database() for _ in range(2))
        url = f"mqtts://127.0.0.1:{port}"
        folders.write_hospital(folder, "Benchmark", url, free_port(), "UTC", "state", None)
        group = "receivers" if options.receivers > 1 else None
        paths = [configure(folder, f"server-{n}", database, group) for n in range(options.receivers)]
        settings = load(Settings, paths[0])
        ward = Ward(settings, stack.enter_context(Database(settings.hospital)))
        homes = [StreamingHome(f"home-{n}", f"p-{n}") for n in range(options.homes)]
        days = options.days if options.rounds else 0
        filling = asyncio.create_task(asyncio.to_thread(fill, ward, homes, days, options.one_in))
        if options.rounds:
            released, released_link = await asyncio.to_thread(
                released_hospital, folder, released_database, options.homes
            )
        await filling
        broker = stack.enter_context(ShippedBroker(folder, port))
        servers = [
            await stack.enter_async_context(Server(path, "--no-pages" if n else "--pages"))
            for n, path in enumerate(paths)
        ]
        if options.rounds:
            await stack.enter_async_context(released)
        authority = certificates.load_authority(settings.homes.ca_file, settings.homes.ca_key_file)
        for home in homes:
            await home.connect(folder, authority, port)
        ward.do(accounts.save_user, accounts.User(login=LOGIN, name="Lead", role="admin"))
        link = URL(settings.web.url).with_path(ward.do(accounts.sign_in_path, LOGIN))
        page = await stack.enter_async_context(chromium())
        tab = await signed_in(page, link, servers[0], postgres)
        begin_the_day(homes)
        hospitals = 2 if options.rounds else 1
        await until(lambda: all(home.receipts >= hospitals for home in homes), 600)
        # In a group, so that a load which fails cannot pass for a fast server.
        load_group = await stack.enter_async_context(asyncio.TaskGroup())
        sending = stay_online(homes) if options.cpu else stream(homes, options.at_once)
        streaming = load_group.create_task(sending)
        stack.callback(streaming.cancel)
        if options.rounds:
            # With cookies of its own, as both servers have one host.
            released_tab = await signed_in(
                await page.context.browser.new_page(), released_link, released, postgres
            )
            await measure_pages(ward, tab, released_tab, homes[0].patient, options)
            await released.stop()
        if not options.cpu:
            programs = {
                "servers": lambda: [each.process.pid for each in servers],
                "broker": lambda: [broker.process.pid],
            }
            programs |= {"PostgreSQL": postgres.processes} if postgres else {}
            await measure_the_load(ward, tab, homes, programs, options)
            if days:
                await measure_fhir(tab, homes[0].patient, days)
            streaming.cancel()
            await catch_up(ward, homes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"homes": 2000, "days": 90, "one-in": 60, "rounds": 5, "seconds": 8, "receivers": 1}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--at-once", type=int, default=1, help="readings in each message, as from a backlog")
    parser.add_argument("--only", default="", help="a regular expression for the addresses to open")
    parser.add_argument(
        "--cpu", action="store_true", help="for a busy machine: count CPU time, with no readings"
    )
    parser.add_argument("--postgresql", action="store_true")
    asyncio.run(main(parser.parse_args()))
