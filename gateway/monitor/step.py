"""The step: an event goes in, the state moves on, and records and texts come out.

Its stages, in order:

1. take in the event (`intake`);
2. assess: what the findings and the level are (`judgement`);
3. escalate: bring the alerts in step with the findings (`judgement`);
4. send: whatever text is due;
5. advise: the learned parts, which are fenced, and can only add to the above.

After a discharge none of that happens: see `discharge`.

It reads no clock and does no I/O, so the same events always give the same outputs. The state is changed in
place, as copying it for each reading would cost more than the rest of the step.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from itertools import chain
from math import inf

from gateway.alerts.alert import Alert
from gateway.alerts.audience import Audience
from gateway.alerts.desk import AlertDesk
from gateway.alerts.equipment import Equipment
from gateway.alerts.escalation import Escalation
from gateway.alerts.worklist import Worklist
from gateway.alerts.writer import Writer
from gateway.domain import events
from gateway.domain.careplan import CarePlan
from gateway.domain.decisions import Policy
from gateway.domain.events import Event
from gateway.domain.freshness import Fresh
from gateway.domain.letters import Way
from gateway.domain.levels import Level
from gateway.domain.reading import Reading
from gateway.domain.records import (
    EventRecord,
    FollowRecord,
    NoteRecord,
    StartRecord,
    UpdateRecord,
)
from gateway.domain.sensors import Expectation
from gateway.domain.texts import FollowText, SendText
from gateway.domain.times import Moment
from gateway.monitor import discharge
from gateway.monitor.advisers import Advisers
from gateway.monitor.asking import Asking
from gateway.monitor.chores import Chores
from gateway.monitor.conversation import Conversation
from gateway.monitor.forecast import usable_model
from gateway.monitor.intake import Intake
from gateway.monitor.judgement import Judgement
from gateway.monitor.letters import Letters
from gateway.monitor.parts import Parts
from gateway.monitor.plans import not_in_force, plan_to_run
from gateway.monitor.state import State
from gateway.monitor.timekeeping import Timekeeper
from gateway.monitor.triage import TriageState
from gateway.monitor.view import View, view_of
from gateway.monitor.ways import ways
from gateway.risk.assessor import Assessment, Assessor
from gateway.risk.foresight.model import WarningModel
from gateway.risk.foresight.outlook import Outlook

# An `Outlook` is a record that costs too much to spell out unless it is kept.
Output = Reading | EventRecord | Outlook | SendText | FollowText | FollowRecord
_HEEDED_AFTER_THE_END = (
    events.TextOutcome
    | events.Health
    | events.PlanOffered
    | events.DischargeOffered
    | events.ErasureOffered
    | events.PolicyChanged
    | events.ModelChanged
)


@dataclass(frozen=True, slots=True)
class Setup:
    """What the configuration gives the monitor."""

    plan: CarePlan
    zone: tzinfo
    sensors: Sequence[Expectation] = ()
    wording: Mapping[str, str] = field(default_factory=dict)
    policies: Mapping[str, Policy] = field(default_factory=dict)
    model: WarningModel | None = field(default_factory=usable_model)
    # The names of the SMS providers.
    providers: Sequence[str] = ()
    # Which of "screen" and "voice" the home has.
    fitted: Sequence[Way] = ()


class Monitor:
    """The first event is `Started`. After that, send a `Tick` each second, or at least at each `due`.

    `state` is for storing and restoring. Anything else reads `view`.
    """

    def __init__(self, setup: Setup, state: State | None = None) -> None:
        patient = setup.plan.patient.id
        state = self.state = state if state and state.patient == patient else State(patient)
        # The clock's `now` at which time alone next changes something, equipment faults apart.
        self.due = inf
        self._setup, self._clock = setup, state.clock
        self._outputs: list[Output] = []
        self._put = self._outputs.append
        self._timekeeper = Timekeeper(state, self._put)
        writer = Writer(setup.wording, state.clock, setup.zone, self._condition)
        self._desk = AlertDesk(state.desk, state.clock, writer, self._put)
        self._equipment = Equipment(state.equipment, setup.sensors, state.clock, setup.zone)
        self._advisers = Advisers(state, setup.policies, setup.model, setup.zone, self._equipment, self._put)
        # The readings of this step that the advisers have yet to see.
        self._unadvised: list[Reading] = []
        self._follow_plan(plan_to_run(state, setup.plan))

    def _follow_plan(self, plan: CarePlan) -> None:
        clock, desk, put = self._clock, self._desk, self._put
        self._plan, self._not_in_force = plan, not_in_force(self.state, plan)
        self.state.discharge.give_way_to(plan)
        self._assessor = Assessor(self.state.risk, plan, self._setup.sensors, clock, self._setup.zone)
        self._audience = Audience(plan, desk.state.bars)
        self._worklist = Worklist(desk, self._audience, clock, put)
        self._escalation = Escalation(desk, self._audience, self._worklist, clock)
        parts = self._parts = Parts(desk, self._audience, self._escalation, self._worklist, self._assessor)
        state, zone, equipment = self.state, self._setup.zone, self._equipment
        letters = self._letters = Letters(state.letters, parts, self._setup.fitted, zone, put)
        asking = self._asking = Asking(
            parts, partial(ways, state, plan, self._setup.fitted), clock, zone, put
        )
        conversation = Conversation(parts, letters, asking, clock, put, self._take_in)
        chores = Chores(parts, state.home, equipment, clock, zone, put)
        judgement = self._judgement = Judgement(state, parts, conversation, chores, put)
        self._intake = Intake(
            state,
            parts,
            equipment,
            self._advisers,
            conversation,
            judgement,
            letters,
            asking,
            self._unadvised,
            zone,
            put,
        )
        self._advisers.follow_plan(plan, self._assessor, self._escalation, self._worklist)

    def step(self, at: Moment, event: Event) -> list[Output]:
        if type(event) is events.Started:
            self._start(at, event)
        elif (jump := self._clock.advance(at)) is not None:
            self._timekeeper.jumped(jump, self.state.desk.prefix)
            self.due = -inf
        if self.has_ended:
            return self._step_after_the_end(event)
        routine = self._intake.observe(event) if type(event) is Reading else self._take_in(event)
        if judged := not routine or self._clock.now >= self.due:
            self._judge()
        if self._show_advisers() or judged:
            self._advise()
            if self._may_end():
                self._end_monitoring()
        return self._take_outputs()

    def _take_outputs(self) -> list[Output]:
        outputs = self._outputs[:]
        self._outputs.clear()
        return outputs

    # Stage 1: take in the event.

    def _start(self, at: Moment, started: events.Started) -> None:
        downtime_known = self._clock.trusted and at.trusted
        rebooted = self._timekeeper.start(at, started)
        self._put(StartRecord(rebooted))
        self._assessor.resume(rebooted, downtime_known)
        self._equipment.resume(same_run=started.run == self.state.desk.prefix)
        self._intake.at_home.resume()
        if lost := self.state.lost_sections:
            self._equipment.health(
                events.Health("state", f"could not read {', '.join(lost)} of the saved state")
            )
            lost.clear()
        self._desk.state.bars.keep_only(self._setup.providers)
        self._desk.resume(started.run, rebooted)
        self._readmit_if_planned()
        if not self.has_ended:
            self._judgement.readdress()

    def _take_in(self, event: Event, phone: str | None = None) -> bool:
        """True if the event was routine. A new plan is taken here, as it makes the parts anew."""
        match event:
            case events.PlanOffered(plan, as_sent):
                if plan.patient.id == self.state.patient and plan.version > self._plan.version:
                    self.state.plan_as_sent = as_sent
                self._consider(plan, {})
            case events.DischargeOffered(patient, version, seen) if patient == self.state.patient:
                self._consider(
                    self._plan.model_copy(update={"status": "discharged", "version": version}), seen
                )
            case events.ErasureOffered(patient, version):
                if self.has_ended and (patient, version) == (self.state.patient, self._plan.version):
                    self.state.discharge.to_erase = True
            case _:
                return self._intake.take(event, phone)
        return False

    def _consider(self, plan: CarePlan, seen: Mapping[str, int]) -> None:
        if plan.patient.id != self.state.patient:
            self._put(UpdateRecord("plan", plan.version, False, "it is for another patient"))
        elif plan.version > self._plan.version and plan.status == "discharged" and not self.has_ended:
            if self.state.discharge.take(plan, seen) and not self._may_end():
                self._put(NoteRecord("discharge", discharge.HELD_BACK))
        elif plan.version > self._plan.version:
            self._put_in_force(plan)
            self._readmit_if_planned()
            if not self.has_ended:
                self._judgement.readdress()
        elif plan != self._plan:
            self._put(UpdateRecord("plan", plan.version, False, f"version {self._plan.version} is in force"))

    def _put_in_force(self, plan: CarePlan) -> None:
        self.state.hospital_plan = plan
        self._follow_plan(plan)
        self._put(UpdateRecord("plan", plan.version, True))

    # Stages 2 to 4.

    def _judge(self) -> None:
        self._judgement.escalate(self._judgement.assess())
        self._asking.follow()
        if not self._may_end():
            self._desk.advance()

    # Stage 5.

    def _show_advisers(self) -> bool:
        """True if they have something to say."""
        consulted = False
        for reading in self._unadvised:
            consulted |= self._advisers.observe(reading)
        self._unadvised.clear()
        return consulted

    def _advise(self) -> None:
        if self._assessor.concerns.changed:
            self._judge()
        opened = self.state.desk.issued
        self._advisers.advise(self.state.latest_assessment, self.news2())
        if self.state.desk.issued != opened:
            self._desk.advance()
        self._worklist.file(self.state.triage.decision)
        now, parts = self._clock.now, (self._assessor, self._desk, self._worklist, self._advisers)
        deadlines = chain.from_iterable(part.deadlines() for part in parts)
        self.due = min([deadline for deadline in deadlines if deadline > now], default=inf)

    # Discharge and readmission.

    def _may_end(self) -> bool:
        order = self.state.discharge
        return order.stage(self._plan) == "ending" and order.covers(self._desk)

    def _end_monitoring(self) -> None:
        state, plan = self.state, self.state.discharge.plan
        discharge.end_alerts(self._desk)
        self._letters.end()
        state.discharge = discharge.Discharge(ended_in=state.desk.prefix)
        state.risk, state.triage = state.risk.history_alone(), TriageState()
        if plan:
            self._put_in_force(plan)
        else:
            self._follow_plan(self._plan)
        for sensor in state.equipment.sensors:
            self._equipment.link(sensor, False)
        self._judgement.announce(Assessment("unknown", (), (discharge.ENDED,)))
        self._send_last_texts()

    def _step_after_the_end(self, event: Event) -> list[Output]:
        if isinstance(event, events.TextReceived):
            discharge.turn_away(self._parts, event)
        elif isinstance(event, _HEEDED_AFTER_THE_END):
            self._take_in(event)
        if self.has_ended:
            self._send_last_texts()
            run = self.state.desk.prefix
            return [each for each in self._take_outputs() if self.state.discharge.lets_out(each, run)]
        self._judge()
        self._advise()
        return self._take_outputs()

    def _send_last_texts(self) -> None:
        self._desk.advance()
        self.due = min(self._desk.deadlines(), default=inf)

    def _readmit_if_planned(self) -> None:
        if self.has_ended and self._plan.status != "discharged":
            self.state.discharge = discharge.Discharge()
            self.state.risk.register.since = self._clock.now
            for sensor in self.state.equipment.sensors.values():
                sensor.since = self._clock.now

    # What can be read.

    @property
    def has_ended(self) -> bool:
        """True from a discharge until a readmission."""
        return self.state.discharge.ended_in is not None

    def _condition(self, _: Alert) -> tuple[Level, Mapping[str, Fresh]]:
        """A value that is past an urgent limit, but has not yet lasted, is not called normal."""
        level, fresh = self.state.latest_assessment.level, self._assessor.fresh()
        limits = {vital: self._assessor.evidence.gravest_limit(vital, fresh[vital].value) for vital in fresh}
        in_doubt = level == "normal" and any(limit and limit.response.urgent for limit in limits.values())
        # A text has room for few values, so those past a limit lead.
        leading = sorted(fresh, key=lambda vital: limits[vital] is None)
        return "unknown" if in_doubt else level, {vital: fresh[vital] for vital in leading}

    def news2(self) -> int | None:
        return self._judgement.news2()

    def warning(self) -> float | None:
        return self._advisers.warning()

    def view(self) -> View:
        state, plan, assessor = self.state, self._plan, self._assessor
        versions, overdue = self._advisers.versions(), self._equipment.overdue(assessor.schedule)
        return view_of(
            state, plan, self._not_in_force, assessor, self.news2(), versions, overdue, self._setup.fitted
        )
