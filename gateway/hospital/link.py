"""The hospital's connection to the broker."""

import asyncio
import secrets
import time
from collections import Counter

import aiomqtt
import structlog
from paho.mqtt.client import MQTTMessage

from gateway.hospital.db.database import Database
from gateway.hospital.ingest.intake import Intake
from gateway.hospital.ingest.isolation import file_despite_faults
from gateway.hospital.ingest.parse import Message
from gateway.hospital.settings import Settings
from gateway.uplink.client import Client
from gateway.wire import topics
from gateway.wire.topics import Downward, Upward

log = structlog.get_logger()

_KEEPALIVE = 10
_RETRY = 0.5
_BUSY_REST = 0.02
_MOST_STRANGERS = 1000


class Link:
    """The session is clean: whatever is missed while it is down, the gateways send again."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._broker, self._database = settings.mqtt, database
        self._key = settings.hospital.signing_key.get_secret_value()
        self._intake = Intake()
        self.giving_way = self._intake.giving_way
        self._client: aiomqtt.Client | None = None
        self._strangers: set[str] = set()
        self.connected = asyncio.Event()
        self._changed = time.monotonic()
        self._storing_since: float | None = None
        # Messages from the homes since the start, by what became of them.
        self.messages: Counter[str] = Counter(taken=0, refused=0, stored=0)

    @property
    def storing_for(self) -> float:
        """Seconds that the batch in hand has taken so far."""
        return 0.0 if self._storing_since is None else time.monotonic() - self._storing_since

    @property
    def steady_for(self) -> float:
        """Seconds since the link last came up or went down."""
        return time.monotonic() - self._changed

    async def listen(self) -> None:
        failing = False
        while True:
            try:
                # In a new task, as a failed TaskGroup leaves a cancellation behind on Python 3.11.
                await asyncio.create_task(self._session())
            except* aiomqtt.MqttError as errors:
                if self._client or not failing:
                    log.warning("no connection to the broker", reason=str(errors.exceptions[0]))
                failing = True
            finally:
                if self._client:
                    self._client, self._changed = None, time.monotonic()
                    self.connected.clear()
            await asyncio.sleep(_RETRY)

    async def _session(self) -> None:
        """Events have a connection of their own, so that they never wait behind readings at the broker."""
        async with self._connect() as urgent, self._connect() as routine:
            await urgent.subscribe(self._filter("events"), qos=1)
            # Receipts make QoS 1 needless for the bulk of the traffic.
            await routine.subscribe([(self._filter(each), 0) for each in ("readings", "status", "manifest")])
            self._client, self._changed = urgent, time.monotonic()
            self.connected.set()
            log.info("connected to the broker")
            async with asyncio.TaskGroup() as tasks:
                for client in (urgent, routine):
                    tasks.create_task(client.until_lost())

    def _filter(self, channel: Upward) -> str:
        return (f"$share/{self._broker.group}/" if self._broker.group else "") + topics.up("+", channel)

    def _connect(self) -> Client:
        client = self._broker.client(f"hospital-{secrets.token_hex(6)}", keepalive=_KEEPALIVE)
        client.hand_over(self._take)
        return client

    def _take(self, message: MQTTMessage) -> None:
        # A retained message is old news, and says nothing about the gateway now.
        if not message.retain:
            *_, gateway, channel = message.topic.split("/")
            taken = self._intake.offer(Message(gateway, channel, bytes(message.payload), time.time()))
            self.messages["taken" if taken else "refused"] += 1

    async def store(self) -> None:
        while True:
            batch = await self._intake.batch()
            self._storing_since = time.monotonic()
            # Only events wait for a gateway that another receiver is busy with.
            skip_busy = all(each.channel != "events" for each in batch)
            try:
                filed = await file_despite_faults(self._database, batch, skip_busy=skip_busy)
                self._intake.put_back(filed.put_off)
                self.messages["stored"] += len(batch) - len(filed.put_off)
                await asyncio.gather(
                    *(self.send(r.gateway, r.channel, r.sealed(self._key)) for r in filed.receipts)
                )
            finally:
                self._storing_since = None
            if len(filed.put_off) == len(batch):
                await asyncio.sleep(_BUSY_REST)
            for gateway in filed.strangers - self._strangers:
                if len(self._strangers) < _MOST_STRANGERS:
                    self._strangers.add(gateway)
                    log.warning("ignoring a gateway that is not enrolled", gateway=gateway[:64])

    async def send(self, gateway: str, channel: Downward, sealed: bytes) -> None:
        """At most once. If it is lost, the gateway's next manifest shows that."""
        if self._client:
            try:
                await self._client.publish(topics.down(gateway, channel), sealed, timeout=0.5)
            except aiomqtt.MqttError:
                log.debug("could not publish", gateway=gateway, channel=channel)
