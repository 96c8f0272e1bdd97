"""One server process: a receiver, the pages, and a candidate for the lead."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError

from gateway.domain.errors import VitalgateError
from gateway.hospital.db.database import Database
from gateway.hospital.leader import Leader
from gateway.hospital.link import Link
from gateway.hospital.monitoring import endpoints, heartbeat
from gateway.hospital.monitoring.checks import Checks
from gateway.hospital.problems import PROBLEMS, Problems
from gateway.hospital.rollout.releasing import Releasing
from gateway.hospital.settings import Settings, Web
from gateway.hospital.storage import upkeep
from gateway.hospital.support import renewing
from gateway.hospital.watchdog import Watchdog
from gateway.hospital.web.app import make_app
from gateway.listening import CappedSite
from gateway.settings import server_tls
from gateway.supervisor import Run, Supervisor
from gateway.systemd import notify

log = structlog.get_logger()
# A malformed request is its sender's fault, and its error quotes it, cookie and all.
_web_log = logging.getLogger(__name__)
_web_log.addFilter(lambda line: not (line.exc_info and isinstance(line.exc_info[1], HttpProcessingError)))

# An emergency may be waiting, so a part is never left to rest for long.
_LONGEST_REST = 1.0
_STOP_WITHIN = 0.5
_MOST_CONNECTIONS = 500


async def serve(settings: Settings, *, pages: bool) -> None:
    """Until SIGTERM or SIGINT. What is not yet committed then, the gateways send again."""
    _tune_the_interpreter()
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    with Database(settings.hospital) as database:
        link = Link(settings, database)
        async with running(settings, database, link, pages=pages) as url:
            log.info("serving", pages=url or "none")
            if not settings.sms:
                log.warning("nobody is paged; add an [[sms]] table to the configuration")
            notify("READY=1")
            await stop.wait()
            notify("STOPPING=1")


def _tune_the_interpreter() -> None:
    # A batch of readings is thousands of short-lived objects. By default they set off one full collection
    # after another, which took a third of the time spent storing.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    # A page's query gives up the GIL at each row, and by default may wait 5 ms to get it back.
    sys.setswitchinterval(0.0005)


@asynccontextmanager
async def running(
    settings: Settings, database: Database, link: Link, *, pages: bool = True
) -> AsyncIterator[str]:
    """Yields the address of the pages."""
    async with AsyncExitStack() as stack:
        url, problems = "", Problems()
        leader, watchdog = Leader(settings, database, link, problems), Watchdog(settings, database, problems)
        checks = Checks(settings, database, link, leader, watchdog, problems)
        if pages:
            app = make_app(settings, database, link)
            app[PROBLEMS] = problems
            app.add_routes(endpoints.routes(settings, database, checks))
            runner = web.AppRunner(app, logger=_web_log, access_log=None, shutdown_timeout=_STOP_WITHIN)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            url = await _listen(runner, settings.web)
        parts = Supervisor(problems.report, _LONGEST_REST)
        work = {"receiving": link.listen, "storing": link.store, "leading": leader.run}
        watching: dict[str, Run] = {
            "probing": watchdog.probe,
            "warning": watchdog.tell_the_fallback,
            "releasing": Releasing(settings, database).run,
            "checking": checks.run,
            "packing": partial(
                upkeep.run,
                database,
                settings.retention,
                lambda: leader.stalled_for is not None,
                problems.report,
            ),
            "renewing": partial(renewing.run, settings, database),
            "heartbeat": partial(heartbeat.run, settings.monitoring, checks),
        }
        for name, run in (work | watching).items():
            parts.start(name, run)
            stack.push_async_callback(parts.stop, name, grace=_STOP_WITHIN)
        yield url


async def _listen(runner: web.AppRunner, settings: Web) -> str:
    try:
        tls = server_tls(settings.cert_file, settings.key_file)
        site = CappedSite(runner, settings.host, settings.port, tls, _MOST_CONNECTIONS)
        await site.start()
    except OSError as error:
        where = f"{settings.host} port {settings.port}"
        raise VitalgateError(f"cannot serve the pages on {where}: {error.strerror}; check [web]") from None
    return settings.model_copy(update={"port": site.port}).url
