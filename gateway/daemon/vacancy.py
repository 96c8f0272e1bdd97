"""The daemon between two patients: it finishes erasing, tells the hospital so, and waits."""

import asyncio
import json
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import structlog

from gateway import logs, systemd
from gateway.daemon import erasure
from gateway.daemon.config import load_vacant
from gateway.daemon.control import Answering
from gateway.daemon.main import LISTENING_WITHIN, only_daemon_in
from gateway.daemon.vacant import UNFINISHED, WAITING, is_erasing, is_vacant
from gateway.supervisor import Supervisor
from gateway.tomlfile import read_toml
from gateway.uplink.reconnecting import Reconnecting
from gateway.uplink.session import PATIENCE
from gateway.wire import topics
from gateway.wire.messages import MANIFEST_INTERVAL, Status

log = structlog.get_logger()

_RETRY_EVERY = 10.0
Next = Literal["stop", "reload", "monitor"]


class Vacancy(Answering):
    def __init__(self, path: Path) -> None:
        self._path, self._config = path, load_vacant(path)
        super().__init__(self._config.gateway.state_dir)
        self._is_erased, self._problems = False, dict[str, str]()
        self._reconnecting = Reconnecting()
        self._next: asyncio.Future[Next] = asyncio.Future()

    def end(self, then: Next) -> None:
        if not self._next.done():
            self._next.set_result(then)

    async def wait(self) -> Next:
        parts = Supervisor(lambda _: None)
        with only_daemon_in(self._state_dir):
            parts.start("control", self.run)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.listening.wait(), LISTENING_WITHIN)
            systemd.notify("READY=1")
            parts.start("tick", _feed_the_watchdog)
            parts.start("erasure", self._erase_and_say_so)
            then = await self._next
            await parts.stop(*parts.names)
        return then

    async def _erase_and_say_so(self) -> None:
        # Or the lines that the disk did not take would open the next patient's log.
        logs.copies.clear()
        while problem := await asyncio.to_thread(self._erase):
            if self._problems.get("erasure") != problem:
                log.error("the last patient is not wholly erased", reason=problem)
            self._problems["erasure"] = problem
            await asyncio.sleep(_RETRY_EVERY)
        if not is_vacant(read_toml(self._path)):
            self.end("monitor")
            return
        log.info("no patient's data or details are left")
        self._is_erased, self._problems = True, {"hospital": "not told yet"}
        await self._reconnecting.run(
            self._tell_the_hospital,
            lambda why: self._problems.update(hospital=f"cannot reach the broker ({why})"),
        )

    def _erase(self) -> str | None:
        """Returns what keeps it from being done."""
        if not is_erasing(self._path):
            left = is_vacant(read_toml(self._path)) and erasure.leftovers(self._path)
            return f"something was put in {self._state_dir} afterwards; remove it" if left else None
        try:
            erasure.finish(self._path)
        except OSError as error:
            if is_vacant(read_toml(self._path)):
                return f"{error.strerror}; check the card, and who owns all that is in {self._state_dir}"
            if erasure.is_theirs(self._path):
                return f"{error.strerror}; run `sudo vitalgate erase`, and check the card"
            # The next patient must be monitored, and their data must not be taken for the last one's.
            log.error("some of the last patient's files remain", error=error.strerror)
            with suppress(OSError):
                erasure.end(self._path)
        return None

    async def _tell_the_hospital(self) -> None:
        """It is never online, as it monitors nobody. Nor is `erased` retained, since it may not stay true."""
        gateway = self._config.gateway.id
        topic = topics.up(gateway, "status")
        async with self._config.mqtt.client(gateway, timeout=PATIENCE) as client:
            await client.publish(topic, Status(online=False).payload(), qos=1, retain=True)
            self._reconnecting.has_worked()
            while True:
                await client.publish(topic, Status(online=False, erased=True).payload(), qos=1)
                self._problems.clear()
                await asyncio.sleep(MANIFEST_INTERVAL)

    def _answer(self, line: bytes) -> dict[str, Any]:
        if json.loads(line) != {"command": "status"}:
            return {"error": "this gateway monitors nobody; if you need help, ring the emergency number"}
        return {
            "monitoring": "erased" if self._is_erased else "erasing",
            "level": "unknown",
            "reasons": [WAITING if self._is_erased else UNFINISHED],
            "problems": self._problems,
            **{"alerts": [], "contacts": [], "backlog": 0, "unsent_texts": 0},
        }


async def _feed_the_watchdog() -> None:
    while True:
        systemd.notify("WATCHDOG=1")
        await asyncio.sleep(_RETRY_EVERY)


async def wait_for_a_patient(path: Path) -> Next:
    loop, vacancy = asyncio.get_running_loop(), Vacancy(path)
    loop.add_signal_handler(signal.SIGTERM, vacancy.end, "stop")
    loop.add_signal_handler(signal.SIGINT, vacancy.end, "stop")
    loop.add_signal_handler(signal.SIGHUP, vacancy.end, "reload")
    return await vacancy.wait()
