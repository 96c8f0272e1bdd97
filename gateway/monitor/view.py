"""All that the daemon, the commands and a screen may read of the monitor. It never changes once made."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from gateway.alerts.alert import Alert
from gateway.alerts.outbox import Text, retries
from gateway.domain.careplan import CarePlan
from gateway.domain.decisions import Decision
from gateway.domain.history import Conclusions
from gateway.domain.letters import Way
from gateway.domain.levels import Level, Monitoring
from gateway.domain.responses import Response
from gateway.domain.sensors import ButtonKind
from gateway.domain.times import MINUTE
from gateway.domain.usual import UsualValue
from gateway.monitor.history import conclusions_of
from gateway.monitor.prompts import Prompt, prompts
from gateway.monitor.state import State
from gateway.monitor.ways import ways
from gateway.risk.assessor import Assessor
from gateway.risk.news2 import lacking

_ASLEEP_AFTER = 30 * MINUTE


class AlertView(NamedTuple):
    id: str
    code: str
    response: Response
    # Each cause with its reason.
    causes: Mapping[str, str]
    responder: str | None
    # Seconds until each role is next texted, and under "emergency" until a check becomes one.
    upcoming: Mapping[str, float]

    @classmethod
    def of(cls, alert: Alert, texts: Iterable[Text], now: float) -> "AlertView":
        causes = {str(cause): reason for cause, reason in alert.causes.items()}
        times = alert.upcoming()
        for at, contact in retries(texts, alert.id, now):
            times[contact.role] = min(at, times.get(contact.role, at))
        upcoming = {what: max(round(at - now), 0) for what, at in times.items()}
        return cls(alert.id, alert.code, alert.response, causes, alert.responder, upcoming)


class SensorView(NamedTuple):
    connected: bool
    battery: int | None
    silent_seconds: float | None
    overdue: bool
    button: ButtonKind | None

    @property
    def is_out_of_use(self) -> bool:
        """A screen that sleeps is no fault, but she cannot be expected to wake it in time to cancel."""
        sleeps = self.silent_seconds is None or self.silent_seconds >= _ASLEEP_AFTER
        return self.overdue or (self.button == "screen" and sleeps)


class DiaryView(NamedTuple):
    day: date
    asked: tuple[str, ...]
    chosen: Mapping[str, str]


class Awaited(NamedTuple):
    """A record that spares the doctor a text once the hospital has it."""

    alert: str
    record: str
    # The broker's word is not enough, even where no hospital sends receipts.
    needs_receipt: bool
    kind: str


@dataclass(frozen=True, slots=True)
class View:
    plan: CarePlan
    monitoring: Monitoring
    # The hospital has ordered it, and no text waits to be sent or reported on.
    may_erase: bool
    plan_is_the_hospitals: bool
    # The parts of the plan that were not understood, or are set aside.
    not_in_force: tuple[str, ...]
    level: Level
    reasons: tuple[str, ...]
    # The fresh ones only, and the seconds since each was measured.
    values: Mapping[str, float]
    ages: Mapping[str, float]
    # For each vital, the seconds expected between single readings.
    expected_gaps: Mapping[str, float]
    usual: Mapping[str, UsualValue]
    conclusions: Conclusions
    history_version: int
    ward_readings: int
    news2: int | None
    news2_lacks: tuple[str, ...]
    # What the gateway does at this level, and the policy's advice behind that.
    action: str | None
    decision: Decision | None
    versions: Mapping[str, int]
    alerts: tuple[AlertView, ...]
    unsent_texts: int
    awaited: tuple[Awaited, ...]
    sensors: Mapping[str, SensorView]
    problems: Mapping[str, str]
    prompts: tuple[Prompt, ...]
    # How the patient can be told something now, and the number of the last letter that was taken.
    ways: tuple[Way, ...]
    letters_version: int
    # Today's questions, once they have been asked.
    diary: DiaryView | None
    # Seconds until she is expected back, and left of a test of the help buttons; 0 for neither.
    out_for: float
    button_test_for: float
    # The button whose press ended the last test.
    button_tested: str | None

    def alert(self, id_or_code: str) -> AlertView | None:
        return next(
            (each for each in self.alerts if id_or_code == each.id or id_or_code.upper() == each.code), None
        )


def view_of(
    state: State,
    plan: CarePlan,
    not_in_force: tuple[str, ...],
    assessor: Assessor,
    news2: int | None,
    versions: Mapping[str, int],
    overdue: Collection[str],
    fitted: Collection[Way],
) -> View:
    risk, alerts = (
        state.latest_assessment,
        [alert for alert in state.desk.alerts.values() if not alert.ending],
    )
    fresh, today = assessor.fresh(), state.risk.diary.today
    return View(
        plan=plan,
        monitoring=state.discharge.stage(plan),
        may_erase=state.discharge.to_erase and not state.desk.texts,
        plan_is_the_hospitals=plan is state.hospital_plan,
        not_in_force=not_in_force,
        level=risk.level,
        reasons=risk.reasons,
        values={vital: each.value for vital, each in fresh.items()},
        ages={vital: round(each.age) for vital, each in fresh.items()},
        expected_gaps={
            vital: assessor.schedule.expected_gap(vital) for vital in state.risk.register.measured
        },
        usual=dict(assessor.evidence.usual),
        conclusions=conclusions_of(state),
        history_version=state.history_version,
        ward_readings=state.ward_readings,
        news2=news2,
        news2_lacks=lacking(assessor.evidence.news2_points()),
        action=None if risk.level == "unknown" else state.triage.action,
        decision=state.triage.decision,
        versions=versions,
        alerts=tuple(AlertView.of(each, state.desk.texts.values(), state.clock.now) for each in alerts),
        unsent_texts=sum(not text.following for text in state.desk.texts.values()),
        awaited=tuple(
            Awaited(each.id, each.record, each.response.handed_over_by == "receipt", each.kind)
            for each in alerts
            if each.record
        ),
        sensors={
            name: SensorView(
                each.connected,
                each.battery,
                None if each.heard is None else round(state.clock.now - each.heard),
                name in overdue,
                each.button,
            )
            for name, each in state.equipment.sensors.items()
        },
        prompts=prompts(state),
        ways=ways(state, plan, fitted),
        letters_version=state.letters.version,
        diary=DiaryView(today.date, today.asked, dict(today.chosen)) if today else None,
        out_for=max(state.home.out_until - state.clock.now, 0.0),
        button_test_for=max(state.home.test_until - state.clock.now, 0.0),
        button_tested=state.home.tested,
        problems={part: problem for part, (_, problem) in state.equipment.problems.items()},
    )
