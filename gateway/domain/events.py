"""Everything that can happen to the monitor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from gateway.domain.careplan import CarePlan
from gateway.domain.causes import Rhythm, Symptom
from gateway.domain.decisions import Policy
from gateway.domain.history import History
from gateway.domain.letters import Letter
from gateway.domain.levels import Role
from gateway.domain.reading import Reading, WardReading
from gateway.domain.records import EventRecord
from gateway.domain.responses import Urgency


@dataclass(frozen=True, slots=True)
class Tick:
    """Time has passed."""


@dataclass(frozen=True, slots=True)
class Started:
    """The first event of each run."""

    run: str
    boot: str


@dataclass(frozen=True, slots=True)
class LinkChanged:
    sensor: str
    connected: bool


@dataclass(frozen=True, slots=True)
class SensorHeard:
    """A sign of life from one that gives no readings, such as a pendant."""

    sensor: str


@dataclass(frozen=True, slots=True)
class BatteryLevel:
    sensor: str
    percent: int


@dataclass(frozen=True, slots=True)
class EcgSamples:
    """Raw signal. `signals` turns it into `RhythmChanged` and records; it is never stored."""

    sensor: str
    rate: float
    microvolts: Sequence[float]
    # Seconds of signal missing before the first sample; infinite at the start of a connection.
    gap: float = 0.0


@dataclass(frozen=True, slots=True)
class RhythmChanged:
    sensor: str
    rhythm: Rhythm
    ongoing: bool
    # No change, but word that an episode still goes on, in case a clinician has closed it.
    reminder: bool = False


@dataclass(frozen=True, slots=True)
class Health:
    """A part of the gateway has a problem, or none any more. Saying the same again is harmless."""

    # "bluetooth", "hospital", "disk", "policy", "sms:<provider>" or "contact:<number>".
    part: str
    problem: str | None


@dataclass(frozen=True, slots=True)
class SymptomReported:
    symptom: Symptom
    # How it came: who said it, in what words and how long ago.
    account: str = ""
    # The number of whoever texted it, unless that was the patient.
    phone: str | None = None


@dataclass(frozen=True, slots=True)
class TypedAtHome:
    """Words from the gateway's own keyboard, which count as the patient's."""

    body: str


@dataclass(frozen=True, slots=True)
class HelpPressed:
    """One press, however often the button then repeats itself."""

    button: str


@dataclass(frozen=True, slots=True)
class AllRightSaid:
    """At the gateway, by another act than the one that calls for help. It counts as the patient's OK."""

    # The id of the prompt that she was answering, if she could see one. It covers no later question.
    prompt: str | None = None


@dataclass(frozen=True, slots=True)
class ButtonTestStarted:
    """The next press of a help button, if it comes soon, is a test and texts nobody."""


@dataclass(frozen=True, slots=True)
class ButtonTestEnded:
    """Whoever was testing has stopped, so the next press is real."""


@dataclass(frozen=True, slots=True)
class SpeakerChanged:
    """Whether the patient can be asked aloud. Saying the same again is harmless."""

    works: bool


@dataclass(frozen=True, slots=True)
class SteppedOut:
    """The patient expects to be back in this time. With none, she is back."""

    seconds: float


@dataclass(frozen=True, slots=True)
class ChoiceMade:
    """The patient answers a daily question, or corrects her answer."""

    question: str
    choice: str
    # The day whose question she saw. Without it: today's, even before it has been asked.
    day: date | None = None


@dataclass(frozen=True, slots=True)
class Answered:
    """Someone responds to an alert, named by its id or its code."""

    alert: str
    by: str
    role: Role
    # "false_alarm" and "close" end the alert, and count only from a doctor.
    answer: Literal["acknowledge", "decline", "false_alarm", "close"] = "acknowledge"
    # The revision of the alert that they saw. Without it: the last that was texted to the number that it
    # came from, or the present one for someone at the gateway.
    revision: int | None = None
    # Seconds since a text was sent. What was texted to its author in that time, they had not seen.
    age: float = 0.0
    # Of an answer from the ward. A later one has a higher serial.
    serial: int | None = None


@dataclass(frozen=True, slots=True)
class Silenced:
    """Hold back the texts about one cause for a while. It never covers a graver response than `urgency`."""

    cause: str
    seconds: float
    by: str
    urgency: Urgency = Urgency.REVIEW


@dataclass(frozen=True, slots=True)
class RecordNamed:
    """The id of the record that a `FollowRecord` meant."""

    alert: str
    record: str


@dataclass(frozen=True, slots=True)
class HospitalReceived:
    alert: str


@dataclass(frozen=True, slots=True)
class TextAccepted:
    text_id: str
    provider: str
    # Set where the provider can later say whether it was delivered.
    reference: str | None = None


@dataclass(frozen=True, slots=True)
class TextFailed:
    """No provider accepted it. `reason` holds no name, number or secret."""

    text_id: str
    reason: str
    # Every provider refused this number or text, so a quick retry is pointless.
    permanent: bool = False


@dataclass(frozen=True, slots=True)
class TextReport:
    """The end of following an accepted text."""

    text_id: str
    outcome: Literal["delivered", "undelivered", "unknown"]


@dataclass(frozen=True, slots=True)
class TextReceived:
    """An incoming SMS. `id` is the same each time a provider hands over the same message."""

    id: str
    sender: str
    body: str
    # Seconds since it was sent, where the provider knows.
    age: float = 0.0


@dataclass(frozen=True, slots=True)
class Barred:
    """A provider will not text this phone until someone acts, as after an opt-out."""

    provider: str
    phone: str
    # The cause and the remedy, with no name or number. None if the provider will text it again.
    reason: str | None


@dataclass(frozen=True, slots=True)
class PlanOffered:
    plan: CarePlan
    # Its JSON, where `plan` is only the part of it that this release understands.
    as_sent: str = ""


@dataclass(frozen=True, slots=True)
class DischargeOffered:
    """It counts as a care plan of this version."""

    patient: str
    version: int
    # The revision of each alert that its author saw.
    seen: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class ErasureOffered:
    """It holds for the discharge of this version alone."""

    patient: str
    version: int


@dataclass(frozen=True, slots=True)
class HistoryOffered:
    patient: str
    history: History


@dataclass(frozen=True, slots=True)
class UsualOffered:
    """What an earlier gateway had learned. It stands for each vital until this one has learned its own."""

    patient: str
    values: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class LettersOffered:
    patient: str
    letters: Sequence[Letter]


@dataclass(frozen=True, slots=True)
class LetterRead:
    """The patient says so, on the screen."""

    number: int


@dataclass(frozen=True, slots=True)
class LetterSaid:
    """The voice has said it to the end."""

    number: int


@dataclass(frozen=True, slots=True)
class TypedOnTheWard:
    patient: str
    # By the hospital's clock.
    sent: float
    readings: Sequence[WardReading]


@dataclass(frozen=True, slots=True)
class PolicyChanged:
    policy: Policy


@dataclass(frozen=True, slots=True)
class ModelChanged:
    """A new early-warning model. Its class belongs to `risk`, which checks it."""

    model: object


@dataclass(frozen=True, slots=True)
class Notice:
    """A record from outside the monitor, to be stored and forwarded as it is."""

    record: EventRecord


TextOutcome = TextAccepted | TextFailed | TextReport
Event = (
    Reading
    | Tick
    | Started
    | LinkChanged
    | SensorHeard
    | BatteryLevel
    | EcgSamples
    | RhythmChanged
    | Health
    | SymptomReported
    | TypedAtHome
    | HelpPressed
    | AllRightSaid
    | ButtonTestStarted
    | ButtonTestEnded
    | SpeakerChanged
    | SteppedOut
    | ChoiceMade
    | RecordNamed
    | Answered
    | Silenced
    | HospitalReceived
    | TextOutcome
    | TextReceived
    | Barred
    | PlanOffered
    | DischargeOffered
    | ErasureOffered
    | HistoryOffered
    | UsualOffered
    | LettersOffered
    | LetterRead
    | LetterSaid
    | TypedOnTheWard
    | PolicyChanged
    | ModelChanged
    | Notice
)
# How an adapter hands an event to the monitor. It never blocks.
Emit = Callable[[Event], None]
