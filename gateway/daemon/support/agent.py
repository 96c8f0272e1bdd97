"""Carries out the hospital's support orders, one at a time and once each, and says what became of them."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Literal

import structlog
from pydantic_core import from_json, to_json

from gateway.daemon.config import load_amended
from gateway.daemon.support import amendments, changes, programs
from gateway.daemon.support.journal import Journal
from gateway.daemon.support.keys import Keys
from gateway.daemon.support.logbook import Logbook
from gateway.daemon.support.programs import Said
from gateway.daemon.support.trial import Host, Trial, Undone, ready_to_change
from gateway.domain.careplan import MUST_RUN
from gateway.domain.errors import VitalgateError
from gateway.domain.model import validated
from gateway.domain.times import MINUTE
from gateway.wire import support as jobs
from gateway.wire.messages import SupportNews
from gateway.wire.support import LARGEST_OUTPUT, Outcome, Secrets, SupportOrder

log = structlog.get_logger()

# So a hospital that was upgraded or restored soon has it.
_IDENTITY_EVERY = 10 * MINUTE
_LONGEST_SUMMARY = 1000


class Agent:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._state_dir = host.config.gateway.state_dir
        self._journal, self.logbook = Journal(self._state_dir), Logbook(self._state_dir)
        self._keys: Keys | None = None
        self._next: asyncio.Queue[SupportOrder] = asyncio.Queue(1)
        self._is_idle = False
        self._receipt = asyncio.Event()
        # It goes in every manifest, until a receipt follows one that had it.
        self._news, self._news_sent = SupportNews(), SupportNews()

    def news(self) -> SupportNews | None:
        self._news_sent = self._news.model_copy()
        return self._news_sent if self._news.identity or self._news.outcome else None

    def hear_receipt(self) -> None:
        if self._news == self._news_sent:
            self._news = SupportNews()
        self._receipt.set()

    def offer(self, order: SupportOrder) -> None:
        """The hospital repeats an order with each manifest until it knows the outcome, so none need wait."""
        if self._keys and (entry := self._journal.entries.get(order.id)):
            self._news.outcome = entry.outcome.signed(self._keys.private_key)
        elif self._is_idle:
            self._is_idle = False
            self._next.put_nowait(order)

    async def run(self) -> None:
        await self._journal.read()
        await self._take_stock()
        await self._finish_the_last()
        while True:
            self._is_idle = self._next.empty()
            try:
                order = await asyncio.wait_for(self._next.get(), _IDENTITY_EVERY)
            except TimeoutError:
                await self._take_stock()
            else:
                await self._obey(order)

    async def _take_stock(self) -> None:
        config, before = self._host.config, self._keys
        keys = before or await asyncio.to_thread(Keys.of, self._state_dir)
        keys = await asyncio.to_thread(
            keys.brought_up_to_date, self._state_dir, config.gateway.id, config.mqtt
        )
        self._keys, self._news.identity = keys, keys.identity
        if keys != before:
            self._host.announce()
        with suppress(OSError, VitalgateError):
            await asyncio.to_thread(self._clear_out)

    def _clear_out(self) -> None:
        """A lapsed amendment must not come back if config.toml does. Nor is an unused private key kept."""
        loaded = load_amended(self._host.path, MUST_RUN)
        for each in loaded.lapsed:
            amendments.path_of(self._state_dir, each.section, each.name).unlink()
        renewal = amendments.path_of(self._state_dir, "mqtt", amendments.CERTIFICATE)
        in_use = renewal.read_bytes() if renewal.exists() else b""
        for path in renewal.parent.glob("*.pem"):
            if path.name.encode() not in in_use:
                path.unlink()

    async def _finish_the_last(self) -> None:
        """It may have been cut short, or not yet reported."""
        for order, entry in list(self._journal.entries.items())[-1:]:
            outcome = entry.outcome
            if outcome.state == "doing":
                kept = [each.order for each in await asyncio.to_thread(amendments.stored, self._state_dir)]
                is_done = entry.kind == "restart" or order in kept
                summary = (
                    "the gateway has restarted" if is_done else "the gateway restarted before it was done"
                )
                outcome = Outcome(order=order, state="done" if is_done else "undone", summary=summary)
            await self._report(entry.kind, outcome)

    async def _obey(self, order: SupportOrder) -> None:
        kind = order.job.kind
        log.info("took a support order", order=order.id, job=kind)
        await self._report(kind, Outcome(order=order.id, state="doing"))
        state: Literal["done", "refused", "undone"] = "done"
        try:
            said = await self._carry_out(order)
        except VitalgateError as error:
            state, said = "undone" if isinstance(error, Undone) else "refused", Said(str(error))
        log.info(f"a support order was {state}", order=order.id, job=kind)
        await self._take_stock()
        summary = " ".join(said.summary.split())[:_LONGEST_SUMMARY]
        await self._report(kind, Outcome(order=order.id, state=state, summary=summary, lines=said.lines))

    async def _report(self, kind: str, outcome: Outcome) -> None:
        assert self._keys
        self._journal.note(kind, outcome)
        self._news.outcome = outcome.signed(self._keys.private_key)
        self._host.announce()
        # With a failed disk, it matters all the more that the hospital can look.
        with suppress(VitalgateError):
            await self._journal.write()

    async def _carry_out(self, order: SupportOrder) -> Said:
        host = self._host
        if order.patient != host.config.patient.id:
            raise VitalgateError("it was ordered while this gateway watched another patient")
        match job := order.job:
            case jobs.Doctor():
                return await programs.doctor(host.path)
            case jobs.Scan():
                return await programs.scan(job, host.config.bluetooth.adapter)
            case jobs.Log():
                return _as_much_as_fits(await self.logbook.lines(job))
        # What is not on the disk could be obeyed again after a restart.
        await self._journal.write()
        return Said(await self._change(order, Trial(host, order, await ready_to_change(host), self._receipt)))

    async def _change(self, order: SupportOrder, trial: Trial) -> str:
        assert self._keys
        unlocked = jobs.unlock(order.secrets, self._keys.private_key) if order.secrets else b"{}"
        secrets = validated(Secrets, from_json(unlocked), "the order")
        match job := order.job:
            case jobs.SensorChange():
                return await changes.change_sensor(trial, job, secrets)
            case jobs.Pairing():
                return await changes.pair(trial, job, secrets)
            case jobs.ProviderChange():
                return await changes.change_provider(trial, job, secrets)
            case jobs.Renewal():
                return await changes.renew(trial, job, self._keys, order.id)
        self._host.restart()
        # The next run reports it.
        return await asyncio.Future[str]()


def _as_much_as_fits(lines: Sequence[str]) -> Said:
    """The newest. Each is escaped twice on its way."""
    sizes = accumulate(len(to_json(to_json(line).decode())) for line in reversed(lines))
    count = sum(size <= LARGEST_OUTPUT for size in sizes)
    more = "; no more fit in one answer" if count < len(lines) else ""
    return Said(f"{count} lines of the log{more}", tuple(lines[len(lines) - count :]))
