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
from gateway.daemon.support.journal import Entry, Journal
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
_RESTARTED = Outcome(state="done", summary="the gateway has restarted")
_CUT_SHORT = Outcome(state="undone", summary="the gateway restarted before it was done; order it again")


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
        if order.id in self._journal.entries:
            self._tell_of(order.id)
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
        keys = await keys.brought_up_to_date(self._state_dir, config.gateway.id, config.mqtt)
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
            if entry.outcome.state == "doing":
                stored = await asyncio.to_thread(amendments.stored, self._state_dir)
                kept = {each.order: Outcome(state="done", summary=each.in_words) for each in stored}
                entry.outcome = kept.get(order, _RESTARTED if entry.kind == "restart" else _CUT_SHORT)
            await self._report(order, entry)

    async def _obey(self, order: SupportOrder) -> None:
        entry = Entry(kind=order.job.kind, reply_key=order.reply_key, outcome=Outcome(state="doing"))
        log.info("took a support order", order=order.id, job=entry.kind)
        await self._report(order.id, entry)
        state: Literal["done", "refused", "undone"] = "done"
        try:
            said = await self._carry_out(order)
        except VitalgateError as error:
            state, said = "undone" if isinstance(error, Undone) else "refused", Said(str(error))
        log.info(f"a support order was {state}", order=order.id, job=entry.kind)
        await self._take_stock()
        summary = " ".join(said.summary.split())[:_LONGEST_SUMMARY]
        entry.outcome = Outcome(state=state, summary=summary, lines=said.lines)
        await self._report(order.id, entry)

    def _tell_of(self, order: str) -> None:
        if self._keys:
            entry = self._journal.entries[order]
            packed = entry.outcome.packed(self._keys.private_key, entry.reply_key)
            self._news.order, self._news.outcome = order, packed

    async def _report(self, order: str, entry: Entry) -> None:
        self._journal.note(order, entry)
        self._tell_of(order)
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
    """The newest."""
    sizes = accumulate(len(to_json(line)) for line in reversed(lines))
    count = sum(size <= LARGEST_OUTPUT for size in sizes)
    more = "; no more fit in one answer" if count < len(lines) else ""
    return Said(f"{count} lines of the log{more}", tuple(lines[len(lines) - count :]))
