"""Stage 1 of the step: each event goes to the part that it concerns."""

from collections.abc import Callable
from datetime import tzinfo

from gateway.alerts.equipment import Equipment
from gateway.domain import events
from gateway.domain.causes import SYMPTOMS
from gateway.domain.events import Event
from gateway.domain.reading import Reading
from gateway.domain.reasons import phrase, sign
from gateway.domain.records import (
    EventRecord,
    SensorRecord,
    SymptomRecord,
)
from gateway.monitor import history, ward_readings
from gateway.monitor.advisers import Advisers
from gateway.monitor.asking import Asking
from gateway.monitor.at_home import AtHome
from gateway.monitor.conversation import Conversation
from gateway.monitor.judgement import Judgement
from gateway.monitor.letters import Letters
from gateway.monitor.parts import Parts
from gateway.monitor.prompts import prompts
from gateway.monitor.resent import is_resent
from gateway.monitor.state import State
from gateway.risk.foresight.model import WarningModel


class Intake:
    def __init__(
        self,
        state: State,
        parts: Parts,
        equipment: Equipment,
        advisers: Advisers,
        conversation: Conversation,
        judgement: Judgement,
        letters: Letters,
        asking: Asking,
        unadvised: list[Reading],
        zone: tzinfo,
        put: Callable[[Reading | EventRecord], None],
    ) -> None:
        self._state, self._clock, self._zone, self._put = state, state.clock, zone, put
        self._desk, self._audience, _, self._worklist, self._assessor = parts
        self._equipment, self._advisers, self._unadvised = equipment, advisers, unadvised
        self._conversation, self._judgement = conversation, judgement
        self._letters, self._asking = letters, asking
        self.at_home = AtHome(state.home, parts, state.clock, put)

    def observe(self, reading: Reading) -> bool:
        """True if the reading was routine, so that there is nothing to judge."""
        # A sensor that sends only zeros is as good as silent.
        if (sensor := self._state.equipment.sensors.get(reading.sensor)) and (
            reading.values or not reading.artefacts
        ):
            sensor.heard = self._clock.now
        if reading.device_time and is_resent(reading, self._state.fingerprints):
            return True
        single = self._assessor.is_single(reading)
        kept, scored = self._assessor.examine(reading) if single else (reading, reading)
        self._put(kept)
        self._unadvised.append(scored)
        if reading.old:
            self._assessor.observe_old(scored, single)
            return not self._assessor.late.pending and not self._assessor.concerns.changed
        return self._assessor.observe(scored, single)

    def take(self, event: Event, phone: str | None = None) -> bool:  # noqa: C901 (one arm an event)
        """True if the event was routine."""
        match event:
            case events.TextAccepted() | events.TextFailed() | events.TextReport():
                self._desk.outbox.settle(event)
                self._letters.follow_text(event)
                return type(event) is events.TextAccepted
            case Reading():
                self.observe(event)
            case events.LinkChanged(sensor, connected):
                if self._equipment.link(sensor, connected):
                    self._put(SensorRecord(sensor, "connected" if connected else "disconnected"))
            case events.SensorHeard(sensor):
                self._equipment.heard(sensor)
                return True
            case events.BatteryLevel(sensor, percent):
                if self._equipment.battery(sensor, percent):
                    self._put(SensorRecord(sensor, "battery", f"{percent}%"))
            case events.Health():
                self._equipment.health(event)
            case events.SymptomReported():
                self._symptom(event)
            case events.RhythmChanged():
                self._assessor.reported.rhythm(event)
            case events.Answered():
                self._judgement.answer(event, phone)
            case events.Silenced():
                self._desk.silence(event)
            case events.RecordNamed():
                self._worklist.named(event)
                return True
            case events.HospitalReceived(alert):
                self._worklist.received(alert)
            case events.TextReceived():
                self._conversation.hear(event)
            case events.Barred():
                self._desk.state.bars.hear(event, self._audience.plan.contacts)
                if event.reason:
                    self._judgement.readdress()
            case events.TypedAtHome(body):
                self._conversation.hear_keyboard(body)
            case events.HelpPressed():
                self.at_home.help_pressed(event)
                self._conversation.hear_help_pressed()
            case events.AllRightSaid(prompt):
                if prompt is None or prompt in (each.id for each in prompts(self._state)):
                    self._conversation.hear_all_right()
            case events.ButtonTestStarted():
                self.at_home.start_test()
            case events.ButtonTestEnded():
                self.at_home.end_test()
            case events.SpeakerChanged():
                return not self.at_home.speaker_changed(event)
            case events.SteppedOut():
                self.at_home.stepped_out(event)
            case events.ChoiceMade():
                self._asking.choose(event)
            case events.HistoryOffered(patient, past) if patient == self._state.patient:
                history.inherit(self._state, past, self._assessor.evidence, self._zone)
            case events.UsualOffered(patient, values) if patient == self._state.patient:
                self._assessor.learning.inherit(values)
            case events.LettersOffered(patient, letters) if patient == self._state.patient:
                self._letters.deliver(letters)
            case events.LetterRead(number):
                self._letters.read(number)
            case events.LetterSaid(number):
                self._letters.said(number)
            case events.TypedOnTheWard(patient) if patient == self._state.patient:
                for reading in ward_readings.take_new(self._state, event):
                    self.observe(reading)
            case events.PolicyChanged(policy):
                self._advisers.change_policy(policy)
            case events.ModelChanged(WarningModel() as model):
                self._advisers.change_model(model)
            case events.Notice(record):
                self._put(record)
                if record.type == "lung":
                    self._assessor.reported.lungs(record, self._clock.local(self._zone).date())
        return False

    def _symptom(self, report: events.SymptomReported) -> None:
        cause = SYMPTOMS[report.symptom]
        self._put(SymptomRecord(report.symptom))
        self._assessor.reported.said(
            cause, phrase("reason_reports", sign=sign(cause)) + report.account, report.phone
        )
        if report.symptom == "side-effect":
            self._advisers.side_effect()
