"""Messages waiting to be stored. Events go first, and no gateway can crowd out the others.

Refusing a message loses nothing: no receipt covers it, so the gateway sends it again.
"""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from math import inf

import structlog

from gateway.hospital.ingest.parse import Message
from gateway.wire.messages import LARGEST_MESSAGE

log = structlog.get_logger()

# For each gateway and channel. A gateway that streams uses about 1 kB a second.
BYTES_A_SECOND = 2**20
BURST_BYTES = 16 * 2**20
# A small message counts as this much, which allows 256 a second.
_LEAST_COST = 4096
# Twice the largest honest one. Finding the faults of a malformed one takes a hundred times its size.
_LARGEST_MANIFEST = 2**18
_LANE_BYTES = 64 * 2**20
_MOST_ALLOWANCES = 100_000
# An event, or a page's entry in the audit trail, waits for one such transaction at most.
_BATCH_BYTES, _BATCH_GATEWAYS = 2**19, 100
# Most of the cost of storing is for each gateway in a transaction, not for each reading. So readings gather,
# and for longer in a larger fleet.
_GATEWAYS_A_SECOND = 1000
_SHORTEST_GATHER, _LONGEST_GATHER = 0.5, 5.0
# A page shares the interpreter and the database's writer with them, so they gather this much longer for it.
_FOR_A_PAGE = 2.0
# A gateway with this much waiting is sending a backlog, which gains nothing by gathering.
_BACKLOG_BYTES = 2**16
# Readings that have waited this long go before events, or a run of those would starve them.
_OVERDUE = 2 * _LONGEST_GATHER


@dataclass(slots=True)
class _Allowance:
    left: float
    counted: float
    refusing: bool = False


@dataclass(slots=True)
class _Waiting:
    since: float
    messages: deque[Message] = field(default_factory=deque)
    size: int = 0


class _Lane:
    """Gateways take turns, and each one's messages keep their order."""

    def __init__(self) -> None:
        self.waiting: OrderedDict[str, _Waiting] = OrderedDict()
        self.backlogs: set[str] = set()
        self.size = 0

    @property
    def since(self) -> float:
        return next(iter(self.waiting.values())).since if self.waiting else inf

    def add(self, message: Message, now: float, *, first: bool = False) -> None:
        own = self.waiting.get(message.gateway) or self.waiting.setdefault(message.gateway, _Waiting(now))
        own.messages.insert(0 if first else len(own.messages), message)
        own.size += _size(message)
        self.size += _size(message)
        if own.size >= _BACKLOG_BYTES:
            self.backlogs.add(message.gateway)

    def take(self, gateways: Iterable[str], now: float) -> list[Message]:
        """A gateway that has more than fits goes to the back."""
        batch, until = [], self.size - _BATCH_BYTES
        for gateway in list(islice(gateways, _BATCH_GATEWAYS)):
            own = self.waiting.pop(gateway)
            while own.messages and self.size > until:
                batch.append(own.messages.popleft())
                own.size -= _size(batch[-1])
                self.size -= _size(batch[-1])
            if own.size < _BACKLOG_BYTES:
                self.backlogs.discard(gateway)
            if own.messages:
                self.waiting[gateway], own.since = own, now
            if self.size <= until:
                break
        return batch


def _size(message: Message) -> int:
    return len(message.payload) + 200


class Intake:
    def __init__(self) -> None:
        self._urgent, self._routine = _Lane(), _Lane()
        self._allowances: dict[tuple[str, str], _Allowance] = {}
        self._arrived = asyncio.Event()
        self._events_went_last = False
        self._pages = 0

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """While a page is being made. Events and backlogs do not give way."""
        self._pages += 1
        try:
            yield
        finally:
            self._pages -= 1
            self._arrived.set()

    def offer(self, message: Message) -> bool:
        # A manifest queues behind the readings before it, so that its receipt covers them.
        lane = self._urgent if message.channel == "events" else self._routine
        now = time.monotonic()
        if not self._admits(message, lane, now):
            return False
        was_empty = not lane.waiting
        lane.add(message, now)
        if was_empty or lane.backlogs:
            self._arrived.set()
        return True

    def put_back(self, messages: Sequence[Message]) -> None:
        """Of a batch with no events in it, those that are to be tried again."""
        for message in reversed(messages):
            self._routine.add(message, time.monotonic(), first=True)

    def _admits(self, message: Message, lane: _Lane, now: float) -> bool:
        if len(self._allowances) > _MOST_ALLOWANCES:
            self._allowances.clear()
        key = (message.gateway, message.channel)
        allowance = self._allowances.get(key) or self._allowances.setdefault(
            key, _Allowance(BURST_BYTES, now)
        )
        allowance.left = min(allowance.left + (now - allowance.counted) * BYTES_A_SECOND, BURST_BYTES)
        allowance.counted = now
        cost = max(len(message.payload), _LEAST_COST)
        if cost > (LARGEST_MESSAGE if message.channel in ("readings", "events") else _LARGEST_MANIFEST):
            reason = "too large"
        elif cost > allowance.left:
            reason = "too much, too fast"
        # The last half of a lane is kept for gateways that are not draining a backlog.
        elif lane.size > (_LANE_BYTES if allowance.left > BURST_BYTES - 2**16 else _LANE_BYTES / 2):
            reason = "the database is behind"
        else:
            if allowance.refusing and allowance.left == BURST_BYTES:
                allowance.refusing = False
                log.info("taking messages again", gateway=message.gateway, channel=message.channel)
            allowance.left -= cost
            return True
        if not allowance.refusing:
            log.warning("refusing messages", gateway=message.gateway, channel=message.channel, reason=reason)
        allowance.refusing = True
        return False

    async def batch(self) -> list[Message]:
        while not self._urgent.waiting and (due_in := self._readings_due() - time.monotonic()) > 0:
            self._arrived.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(None if due_in == inf else due_in):
                    await self._arrived.wait()
        now, urgent, routine = time.monotonic(), self._urgent, self._routine
        is_starved = self._events_went_last and now - routine.since > _OVERDUE
        self._events_went_last = bool(urgent.waiting) and not is_starved
        if not self._events_went_last:
            return routine.take(routine.waiting, now)
        events = urgent.take(urgent.waiting, now)
        # So that the ward shows an emergency with the readings that led to it.
        senders = {each.gateway for each in events} - routine.backlogs
        return events + routine.take(senders & routine.waiting.keys(), now)

    def _readings_due(self) -> float:
        lane = self._routine
        gather = min(max(len(lane.waiting) / _GATEWAYS_A_SECOND, _SHORTEST_GATHER), _LONGEST_GATHER)
        return -inf if lane.backlogs else lane.since + gather + (_FOR_A_PAGE if self._pages else 0)
