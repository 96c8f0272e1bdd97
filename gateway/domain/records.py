"""What the monitor has stored and forwarded. `wire` adds each record's id, time and patient."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from gateway.domain.causes import Rhythm, Symptom
from gateway.domain.decisions import Decision
from gateway.domain.findings import Finding
from gateway.domain.letters import LetterChange, Way
from gateway.domain.levels import Level, Role
from gateway.domain.responses import AlertKind
from gateway.domain.usual import UsualValue

Ending = Literal["superseded", "cleared", "false_alarm", "closed", "discharged"]
# "deferred" is the patient's OK, and "updated" a further sign under the same alert.
AlertChange = Literal["opened", "repeated", "updated", "deferred", "acknowledged", "declined", Ending]


@dataclass(frozen=True, slots=True)
class RiskRecord:
    """`risk` is a change of level; `findings` is a change of its reasons alone."""

    type: Literal["risk", "findings"]
    level: Level
    reasons: tuple[str, ...]
    findings: tuple[Finding, ...]
    values: dict[str, float]
    news2: int | None
    news2_lacks: tuple[str, ...]
    plan_version: int


@dataclass(frozen=True, slots=True)
class DecisionRecord:
    """`action` is what the gateway did, which the floor can raise above the policy's `decision`."""

    action: str
    decision: Decision | None
    reasons: tuple[str, ...]
    type: Literal["decision"] = "decision"


@dataclass(frozen=True, slots=True)
class ReviewRecord:
    """An entry on the care team's worklist. Closing `alert` closes the finding."""

    cause: str
    reasons: tuple[str, ...]
    decision: Decision | None
    alert: str | None
    type: Literal["review"] = "review"


@dataclass(frozen=True, slots=True)
class AdviceRecord:
    """Drug sequencing advice for a clinician. Without a `decision`, `advice` says why there is none."""

    period: int
    advice: str
    reasons: tuple[str, ...]
    decision: Decision | None
    type: Literal["advice"] = "advice"


@dataclass(frozen=True, slots=True)
class AlertRecord:
    alert: str
    code: str
    kind: AlertKind
    change: AlertChange
    causes: tuple[str, ...]
    reasons: tuple[str, ...]
    by: str | None = None
    role: Role | None = None
    # How often it has been updated, and the last revision at which it got worse.
    revision: int = 0
    worse_at: int = 0
    # Of the last answer from the ward that the gateway has applied to it.
    ward_serial: int = 0
    type: Literal["alert"] = "alert"


@dataclass(frozen=True, slots=True)
class SmsRecord:
    alert: str | None
    to: str
    role: Role
    purpose: str
    outcome: Literal["accepted", "failed", "delivered", "undelivered", "abandoned"]
    detail: str
    type: Literal["sms"] = "sms"


@dataclass(frozen=True, slots=True)
class MessageRecord:
    """A text from a known contact that the gateway could not act on."""

    by: str
    role: Role
    text: str
    phone: str | None = None
    # The gateway's alert that texts it to the doctor unless the hospital has this record in time.
    alert: str | None = None
    type: Literal["message"] = "message"


@dataclass(frozen=True, slots=True)
class LetterRecord:
    """What became of the care team's letter of this number."""

    letter: int
    change: LetterChange
    # On delivery: how the home will pass it on. With none, it cannot.
    ways: tuple[Way, ...] = ()
    type: Literal["letter"] = "letter"


@dataclass(frozen=True, slots=True)
class NoteRecord:
    """For the patient's page: something long-standing and known, or that passed by itself."""

    cause: str
    text: str
    type: Literal["note"] = "note"


@dataclass(frozen=True, slots=True)
class SilenceRecord:
    cause: str
    seconds: float
    by: str
    type: Literal["silence"] = "silence"


@dataclass(frozen=True, slots=True)
class SymptomRecord:
    symptom: Symptom
    type: Literal["symptom"] = "symptom"


@dataclass(frozen=True, slots=True)
class DiaryRecord:
    """One local day's questions as they stand: when they are asked, and after each answer or correction."""

    day: date
    asked: tuple[str, ...]
    # By question. One that is missing has not been answered.
    chosen: dict[str, str]
    # None if the home has no way to ask.
    way: Way | None
    type: Literal["diary"] = "diary"


@dataclass(frozen=True, slots=True)
class SensorRecord:
    sensor: str
    change: Literal["connected", "disconnected", "battery", "identified", "no_reading", "other_user"]
    detail: str = ""
    type: Literal["sensor"] = "sensor"


@dataclass(frozen=True, slots=True)
class NightRecord:
    """The morning summary of the last day's streamed SpO2."""

    # Falls below 90%.
    dips: int
    lowest_spo2: float
    seconds_below_90: float
    seconds_measured: float
    # Falls of 4 points or more that recovered.
    dips_an_hour: float | None = None
    # All of it in a sentence, set against the earlier nights.
    summary: str = ""
    type: Literal["night"] = "night"


@dataclass(frozen=True, slots=True)
class UsualRecord:
    """What is usual for the patient has changed."""

    values: dict[str, UsualValue]
    type: Literal["usual"] = "usual"


@dataclass(frozen=True, slots=True)
class OutlookRecord:
    """What the learned parts make of the recent readings, in sentences for a nurse."""

    trends: tuple[str, ...]
    baseline: Literal["learning", "usual", "unusual"]
    # The vitals that make the present state unusual for this patient.
    unusual: tuple[str, ...]
    # The early-warning score from 0 to 1, or None where the model abstains.
    warning: float | None
    # For the devices in use. 1 where the warning cannot change the level with them.
    warning_threshold: float
    warning_drivers: tuple[str, ...]
    model_version: int
    type: Literal["outlook"] = "outlook"


@dataclass(frozen=True, slots=True)
class StripRecord:
    """The ECG around the start of an episode. The last sample is at the record's time."""

    sensor: str
    rhythm: Rhythm
    rate: float
    microvolts: tuple[int, ...]
    # Seconds from the first sample to the start of the episode.
    onset: float
    type: Literal["strip"] = "strip"


@dataclass(frozen=True, slots=True)
class BeatsRecord:
    """A summary of the last `seconds` of usable ECG."""

    sensor: str
    seconds: float
    beats: int
    ventricular: int
    sdnn_ms: float | None
    rmssd_ms: float | None
    type: Literal["beats"] = "beats"


@dataclass(frozen=True, slots=True)
class LungRecord:
    finding: Literal["normal", "wheeze", "crackle", "both", "poor_quality"]
    caveat: str
    seconds: float
    # Base64.
    spectrogram_png: str
    audio_flac: str
    type: Literal["lung"] = "lung"


@dataclass(frozen=True, slots=True)
class UpdateRecord:
    """A care plan or policy came into force, or was refused for `reason`."""

    # "plan", or a policy's name; "policy" for a file too broken to have one.
    subject: str
    version: int | None
    accepted: bool
    reason: str = ""
    type: Literal["update"] = "update"


@dataclass(frozen=True, slots=True)
class ClockRecord:
    """The wall clock jumped by `step` seconds, or its trust changed."""

    step: float
    trusted: bool
    # Earlier runs of this boot that ended with the clock untrusted. The step bears on their times too.
    earlier_runs: tuple[str, ...] = ()
    type: Literal["clock"] = "clock"


@dataclass(frozen=True, slots=True)
class LossRecord:
    """The gateway gave up readings that it held. The counts are None where nobody can know them."""

    reason: str
    readings: int | None
    undelivered: int | None
    type: Literal["loss"] = "loss"


@dataclass(frozen=True, slots=True)
class StartRecord:
    rebooted: bool
    type: Literal["start"] = "start"


@dataclass(frozen=True, slots=True)
class FollowRecord:
    """Asks after the record just before this: `RecordNamed` at once, and `HospitalReceived` in time."""

    alert: str


EventRecord = (
    RiskRecord
    | DecisionRecord
    | ReviewRecord
    | AdviceRecord
    | AlertRecord
    | SmsRecord
    | MessageRecord
    | LetterRecord
    | NoteRecord
    | SilenceRecord
    | SymptomRecord
    | DiaryRecord
    | SensorRecord
    | NightRecord
    | UsualRecord
    | OutlookRecord
    | StripRecord
    | BeatsRecord
    | LungRecord
    | UpdateRecord
    | ClockRecord
    | LossRecord
    | StartRecord
)
