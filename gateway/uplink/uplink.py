"""Stays connected to the broker for ever, forwards the store, and takes the hospital's signed orders."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

import aiomqtt
import structlog

from gateway.domain.errors import VitalgateError
from gateway.domain.events import Emit, Health, Notice
from gateway.domain.plan_parts import Json
from gateway.domain.records import UpdateRecord
from gateway.domain.signatures import Untrusted
from gateway.store.store import Store
from gateway.uplink.broker import BrokerSettings
from gateway.uplink.load import Load
from gateway.uplink.pieces import Pieces
from gateway.uplink.receipts import Receipts
from gateway.uplink.reconnecting import Reconnecting
from gateway.uplink.session import PATIENCE, Session
from gateway.wire import topics
from gateway.wire.messages import (
    KNOCK,
    LARGEST_MESSAGE,
    MANIFEST_INTERVAL,
    Manifest,
    Order,
    Receipt,
    ReleaseOrder,
    Reply,
    Status,
    Summary,
    SupportNews,
    open_order,
)
from gateway.wire.orders import ORDERS, POLICY
from gateway.wire.releases import PIECE
from gateway.wire.support import SupportOrder

log = structlog.get_logger()

_KEEPALIVE = 15
_BETWEEN_MANIFESTS = 1.0
_RECEIPT_EXPECTED = 3 * MANIFEST_INTERVAL
_MOST_ORDERS_WAITING = 8
_TOKENS_KEPT = 20
# A pause after each refused order, so that a flood of them cannot take the processor.
_AFTER_REFUSAL = 0.1
_OFFLINE = Status(online=False).payload()


@dataclass(frozen=True, slots=True)
class Hooks:
    """What the uplink needs of the rest of the daemon."""

    emit: Emit
    summary: Callable[[], Summary]
    on_progress: Callable[[], None]
    on_policy: Callable[[bytes], Awaitable[None]]
    on_receipt: Callable[[Receipt], None] = lambda receipt: None
    wanted_plan: Callable[[], Json | None] = lambda: None
    on_release: Callable[[ReleaseOrder], None] = lambda order: None
    pieces: Pieces = field(default_factory=Pieces)
    on_support: Callable[[SupportOrder], None] = lambda order: None
    support_news: Callable[[], SupportNews | None] = lambda: None


class Uplink:
    def __init__(
        self, gateway: str, broker: BrokerSettings, hospital_key: str | None, store: Store, hooks: Hooks
    ) -> None:
        self._gateway, self._broker, self._key = gateway, broker, hospital_key
        self._store, self._hooks = store, hooks
        self._receipts, self._load = Receipts(store.runs), Load(hooks.emit)
        # Of the recent manifests, for an order that replies to one.
        self._tokens: deque[str] = deque(maxlen=_TOKENS_KEPT)
        self._manifest_wanted = asyncio.Event()
        self._unanswered_since: float | None = None
        self._problem: str | None = "not connected yet"
        self._refusal: str | None = None
        self._reconnecting = Reconnecting()
        self._plan_was_wanted = False

    async def run(self) -> None:
        self._hooks.emit(Health("hospital", self._problem))
        await self._reconnecting.run(
            self._connect_and_serve, lambda why: self._report(f"cannot reach the broker ({why})")
        )

    def announce_soon(self) -> None:
        self._manifest_wanted.set()

    async def _connect_and_serve(self) -> None:
        status = topics.up(self._gateway, "status")
        client = self._broker.client(
            self._gateway,
            will=aiomqtt.Will(status, _OFFLINE, qos=1, retain=True),
            keepalive=_KEEPALIVE,
            timeout=PATIENCE,
            max_queued_incoming_messages=_MOST_ORDERS_WAITING,
        )
        async with client:
            try:
                await self._serve(client)
            except asyncio.CancelledError:
                # A clean disconnection discards the last will.
                with suppress(aiomqtt.MqttError):
                    await client.publish(status, _OFFLINE, qos=1, retain=True, timeout=1)
                raise
            finally:
                self._store.on_rows = lambda rows: None

    async def _serve(self, client: aiomqtt.Client) -> None:
        session = Session(client, self._gateway, self._store, self._load, self._on_sent)
        self._store.on_rows, self._store.on_salvaged = session.offer, session.send_unsent
        online = Status(online=True, version=self._hooks.summary().version)
        # Before any record, so that orders get through whatever the records do to the connection.
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(client.subscribe(topics.down(self._gateway, "+"), qos=1))
            tasks.create_task(session.publish("status", online.payload(), retain=True))
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(session.serve(session.events))
                tasks.create_task(self._announce(session))
                tasks.create_task(session.serve(session.readings))
                tasks.create_task(session.drain_backlog())
                tasks.create_task(self._hooks.pieces.ask(session))
                tasks.create_task(self._take_orders(client, session))
        except* (aiomqtt.MqttError, OSError):
            size, names = max(session.in_flight, default=(0, []))
            self._load.broke(names, size)
            raise

    async def _announce(self, session: Session) -> None:
        self._reconnecting.has_worked()
        self._unanswered_since = None
        # Or the broker could keep a reply back through an outage of weeks.
        self._tokens.clear()
        if not self._key:
            self._report(None)
        while self._key:
            self._manifest_wanted.clear()
            await self._send_manifest(session)
            await asyncio.sleep(_BETWEEN_MANIFESTS)
            with suppress(TimeoutError):
                async with asyncio.timeout(MANIFEST_INTERVAL - _BETWEEN_MANIFESTS):
                    await self._manifest_wanted.wait()

    async def _send_manifest(self, session: Session) -> None:
        now = asyncio.get_running_loop().time()
        self._unanswered_since = self._unanswered_since or now
        if now - self._unanswered_since >= (PATIENCE if self._problem else _RECEIPT_EXPECTED):
            self._report("the broker is reached, but no receipt has come from the hospital")
        token, runs = self._receipts.ask()
        self._tokens.append(token)
        manifest = Manifest(token=token, run=self._store.run_id, runs=runs, summary=self._hooks.summary())
        manifest.plan, manifest.support = self._hooks.wanted_plan(), self._hooks.support_news()
        await session.publish("manifest", manifest.model_dump_json().encode())

    def _on_sent(self, were_events: bool) -> None:
        if were_events:
            self._manifest_wanted.set()
            self._hooks.on_progress()

    async def _take_orders(self, client: aiomqtt.Client, session: Session) -> None:
        async for message in client.messages:
            channel = message.topic.value.rpartition("/")[2]
            try:
                await self._obey(channel, message.payload, session)
            except VitalgateError as error:
                if self._refusal != str(error):
                    self._refusal = str(error)
                    log.warning("refused a message from the broker", channel=channel[:20], reason=str(error))
                await asyncio.sleep(_AFTER_REFUSAL)

    async def _obey(self, channel: str, payload: bytes, session: Session) -> None:
        if len(payload) > LARGEST_MESSAGE:
            raise VitalgateError(f"it is larger than {LARGEST_MESSAGE} bytes")
        if channel == POLICY:
            await self._hooks.on_policy(payload)
        elif channel == PIECE:
            self._hooks.pieces.take(payload)
        elif not self._key:
            raise VitalgateError("no hospital key is configured; set `key` under [hospital]")
        elif channel == Receipt.channel:
            self._take_receipt(open_order(Receipt, payload, self._gateway, self._key), session)
        elif channel == ReleaseOrder.channel:
            self._hooks.on_release(open_order(ReleaseOrder, payload, self._gateway, self._key))
        elif (row := ORDERS.get(channel)) and row.model:
            order = self._open(row.model, payload, self._key)
            if isinstance(order, SupportOrder):
                self._hooks.on_support(order)
            elif order and (event := row.event(order)):
                self._hooks.emit(event)

    def _open(self, model: type[Order], payload: bytes, key: str) -> Order | None:
        try:
            order = open_order(model, payload, self._gateway, key)
        except VitalgateError as error:
            is_news = not isinstance(error, Untrusted) and self._refusal != str(error)
            if is_news and ORDERS[model.channel].refusal_is_reported:
                self._hooks.emit(Notice(UpdateRecord(model.channel, None, False, str(error))))
            raise
        if isinstance(order, Reply) and order.token == KNOCK:
            self.announce_soon()
            return None
        if isinstance(order, Reply):
            if order.token not in self._tokens:
                raise VitalgateError("it answers no recent manifest")
            # A support order works once by its id, and must leave the token to another reply.
            if not isinstance(order, SupportOrder):
                self._tokens.clear()
        return order

    def _take_receipt(self, receipt: Receipt, session: Session) -> None:
        for run, again in self._receipts.take(receipt).items():
            self._store.progressed(run)
            if again:
                session.send_again(run, again)
        self._hooks.on_receipt(receipt)
        if self._receipts.in_doubt or (receipt.wants_plan and not self._plan_was_wanted):
            self._manifest_wanted.set()
        self._unanswered_since, self._plan_was_wanted = None, receipt.wants_plan
        self._report(None)
        self._hooks.on_progress()

    def _report(self, problem: str | None) -> None:
        if problem == self._problem:
            return
        self._problem = problem
        self._hooks.emit(Health("hospital", problem))
        if problem:
            log.warning("records are kept until they can be delivered", reason=problem)
        else:
            log.info("the uplink is working")
