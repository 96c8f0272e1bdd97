"""Where every event meets the monitor, and its outputs go on to the SMS sender and the store."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import structlog
from pydantic_core import to_json

from gateway.daemon.abilities import THIS_GATEWAY
from gateway.daemon.figures import figures
from gateway.daemon.restore import restore
from gateway.daemon.system_clock import SystemClock
from gateway.domain import plan_parts, ranges
from gateway.domain.events import (
    BatteryLevel,
    Event,
    Health,
    HospitalReceived,
    RecordNamed,
    SensorHeard,
    SpeakerChanged,
    Started,
    Tick,
)
from gateway.domain.ranges import Ranges
from gateway.domain.reading import IMPORTED, Reading
from gateway.domain.records import AlertRecord, EventRecord, FollowRecord, RiskRecord
from gateway.domain.texts import FollowText, SendText
from gateway.domain.times import MINUTE, Moment
from gateway.monitor.step import Monitor, Output, Setup
from gateway.monitor.stored import dump_state
from gateway.monitor.view import View
from gateway.risk.foresight.outlook import Outlook
from gateway.store.recent import RecentReadings, Whereabouts
from gateway.store.rows import Kind, Progress, Recovered, Row
from gateway.store.store import Store
from gateway.wire.abilities import RELEASED_HOSPITAL, HospitalAbilities
from gateway.wire.messages import (
    LARGEST_REPORTED_PLAN,
    Climb,
    News2,
    PlanReport,
    Receipt,
    SensorSummary,
    Summary,
)
from gateway.wire.records import encode, record_id, split_id
from gateway.wire.releases import ReleaseReport

log = structlog.get_logger()

# A restart replays the readings since the last snapshot, so this bounds its work.
_SNAPSHOT_EVERY = 5 * MINUTE
_MOST_PARTS, _LONGEST_PART = 100, 80
_REQUESTS = (SendText, FollowText)
_FREQUENT = (Reading, Tick, BatteryLevel, Health, SensorHeard, SpeakerChanged)


class Hub:
    """Events wait until `start`. `emit` never blocks, and may be called from within itself."""

    monitor: Monitor

    def __init__(self, clock: SystemClock, store_for: Callable[["Hub"], Store]) -> None:
        self.clock = clock
        self.store = store_for(self)
        self.store.snapshot = lambda: dump_state(self.monitor.state)
        self.recent = RecentReadings(self.store.run_id)
        self.send: Callable[[SendText | FollowText], None] = lambda request: None
        # With a hospital key only a receipt shows delivery; without one, the broker's word is all there is.
        self.expects_receipts = False
        # The `[[sensors]]` of the configuration, as the hospital may know them.
        self.paired: tuple[dict[str, Any], ...] = ()
        self.policy_keys: tuple[str, ...] = ()
        self.release_report: Callable[[], ReleaseReport | None] = lambda: None
        # As its last receipt in this run said.
        self._hospital: HospitalAbilities | None = None
        self._plan_wanted, self._hospital_knows_patient = False, True
        self._version = version("vitalgate")
        self._waiting: deque[Event] = deque()
        self._watchers: set[asyncio.Event] = set()
        self._busy = True
        self._snapshot_due = 0.0

    def restore(self, setup: Setup, recovered: Recovered) -> None:
        """Rebuild the state: the last snapshot, then the readings after it."""
        started = Started(self.store.run_id, self.clock.boot)
        self._setup = setup
        self.monitor, replayed = restore(setup, recovered, self.clock.now(), started)
        for at, outputs in replayed:
            self._dispatch(at, outputs)

    def start(self, setup: Setup) -> None:
        """Also after a reload, as the SMS sender that had texts in hand is gone."""
        if setup is not self._setup:
            self._setup, self.monitor = setup, Monitor(setup, self.monitor.state)
        self._waiting.appendleft(Started(self.store.run_id, self.clock.boot))
        self._busy = False
        self.emit(Tick())

    def emit(self, event: Event) -> None:
        self._waiting.append(event)
        if self._busy:
            return
        self._busy = True
        try:
            while self._waiting:
                self.step(self._waiting.popleft())
        finally:
            self._busy = False

    def step(self, event: Event, at: Moment | None = None) -> None:
        at = at or self.clock.now()
        outputs = self.monitor.step(at, event)
        self._dispatch(at, outputs)
        # The journal holds only readings, so anything else that mattered needs a snapshot.
        mattered = type(event) not in _FREQUENT or len(outputs) > (type(event) is Reading)
        if mattered or at.monotonic >= self._snapshot_due:
            self._snapshot_due = at.monotonic + _SNAPSHOT_EVERY
            self.store.want_snapshot()
        for watcher in self._watchers:
            watcher.set()

    @contextmanager
    def watching(self) -> Iterator[asyncio.Event]:
        """An event that is set after each step. Whoever waits on it runs later, and holds no step up."""
        watcher = asyncio.Event()
        self._watchers.add(watcher)
        try:
            yield watcher
        finally:
            self._watchers.remove(watcher)

    def _dispatch(self, at: Moment, outputs: Sequence[Output]) -> None:
        """Texts first, so that no fault in making a record can hold one back."""
        for output in outputs:
            if isinstance(output, _REQUESTS):
                self.send(output)
        identifier = ""
        for output in outputs:
            if isinstance(output, FollowRecord):
                self.emit(RecordNamed(output.alert, identifier))
            elif isinstance(output, Outlook):
                self._keep_outlook(at, output)
            elif not isinstance(output, _REQUESTS):
                identifier = self.keep(at, output)

    def _keep_outlook(self, at: Moment, outlook: Outlook) -> None:
        """It is spelled out only now, so this is part of the forecast, and fenced like the rest."""
        try:
            record = outlook.record
        except Exception as error:
            log.exception("the forecast could not be written down")
            self.emit(Health("adviser:outlook", f"it failed ({type(error).__name__}); the rules still alert"))
        else:
            self.keep(at, record)

    def elapsed(self) -> float:
        """The monitor's own time, by which records are aged."""
        return self.monitor.state.clock.now

    def view(self) -> View:
        return self.monitor.view()

    def keep(self, at: Moment, record: Reading | EventRecord) -> str:
        state, sequence = self.monitor.state, self.store.next_sequence()
        identifier = record_id(self.store.run_id, sequence)
        if isinstance(record, Reading):
            kind = (
                Kind.IMPORTED if IMPORTED in record.flags else Kind.STREAM if record.interval else Kind.SPOT
            )
            if kind is not Kind.IMPORTED:
                self.recent.note(record, sequence, state.clock.now)
        else:
            kind = Kind.EVENT
            _log(record)
            if self._hospital and isinstance(record, AlertRecord):
                record = self._hospital.can_read(record)
        body = encode(identifier, state.patient, at, self._setup.zone, record)
        self.store.add(Row(sequence, kind, state.clock.now, body))
        return identifier

    def delivered(self, progress: Progress) -> Ranges:
        return progress.receipted if self.expects_receipts else progress.sent

    def whereabouts(self, vital: str) -> Whereabouts:
        if self._hospital_knows_patient and self.recent.is_delivered(vital, self.store.runs, self.delivered):
            return "stored" if self.expects_receipts else "sent"
        return "waiting"

    def hear(self, receipt: Receipt) -> None:
        self._hospital, self._plan_wanted = receipt.understands or RELEASED_HOSPITAL, receipt.wants_plan
        self._hospital_knows_patient = receipt.knows_patient

    @property
    def has_had_a_receipt(self) -> bool:
        return self._hospital is not None

    def wanted_plan(self) -> plan_parts.Json | None:
        wanted, self._plan_wanted = self._plan_wanted, False
        content = plan_parts.in_force(self.view().plan) if wanted else None
        return content if len(to_json(content)) <= LARGEST_REPORTED_PLAN else None

    def check_deliveries(self) -> None:
        """A hospital also covers the records that it sets aside, so it must know the patient and the kind."""
        if self.expects_receipts and not self._hospital:
            return
        known = (self._hospital or RELEASED_HOSPITAL).alert_kinds if self._hospital_knows_patient else ()
        for alert, identifier, needs_receipt, kind in self.view().awaited:
            run, sequence = split_id(identifier)
            progress = self.store.runs.get(run, Progress())
            proof = progress.receipted if needs_receipt else self.delivered(progress)
            if kind in known and ranges.common(((sequence, sequence),), proof):
                self.emit(HospitalReceived(alert))

    def may_erase(self) -> bool:
        """Only on a receipt in this run, as a hospital may have been restored since an earlier one."""
        has_it_all = self._hospital and self._hospital_knows_patient and self.store.is_all_receipted
        return bool(has_it_all and self.view().may_erase)

    def summary(self) -> Summary:
        view = self.view()
        outstanding = Progress.unreceipted if self.expects_receipts else Progress.unsent
        return Summary(
            version=self._version,
            patient=view.plan.patient.id,
            level=view.level,
            reasons=view.reasons,
            plan_version=view.plan.version,
            policies=dict(view.versions),
            sensors={name: SensorSummary(**sensor._asdict()) for name, sensor in view.sensors.items()},
            alerts=tuple(alert.id for alert in view.alerts),
            climbs={a.id: Climb(responder=a.responder, upcoming=dict(a.upcoming)) for a in view.alerts},
            news2=News2(total=view.news2, lacks=view.news2_lacks),
            problems=dict(view.problems),
            backlog=sum(ranges.size(outstanding(progress)) for progress in self.store.runs.values()),
            figures=figures(self.store.folder),
            expected_gaps=dict(view.expected_gaps),
            usual=dict(view.usual),
            monitoring=view.monitoring,
            paired=self.paired,
            conclusions=view.conclusions,
            history_version=view.history_version,
            ward_readings=view.ward_readings,
            understands=THIS_GATEWAY,
            plan=PlanReport(
                digest=plan_parts.digest(plan_parts.in_force(view.plan)),
                origin="hospital" if view.plan_is_the_hospitals else "file",
                not_in_force=tuple(part[:_LONGEST_PART] for part in view.not_in_force[:_MOST_PARTS]),
            ),
            policy_keys=self.policy_keys,
            letters_version=view.letters_version,
            ways=view.ways,
            release=self.release_report(),
        )


def _log(record: EventRecord) -> None:
    if isinstance(record, RiskRecord) and record.type == "risk":
        log.info("level changed", to=record.level, causes=",".join(f.cause for f in record.findings))
    elif isinstance(record, AlertRecord):
        log.info(f"alert {record.change}", code=record.code, kind=record.kind, causes=",".join(record.causes))
