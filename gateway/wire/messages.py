"""The messages that are not records.

The gateway sends a `Manifest` of what it has made. The hospital answers with a `Receipt` for what it has
committed, and the gateway sends again what is missing. A receipt repeats the manifest's one-time token, so
it cannot be replayed, and it replaces earlier ones, so a hospital restored from a backup is filled again.
"""

import json
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    ModelWrapValidatorHandler,
    PrivateAttr,
    StringConstraints,
    ValidationError,
    model_validator,
)

from gateway.domain.careplan import CarePlan
from gateway.domain.errors import VitalgateError
from gateway.domain.history import Conclusions, History
from gateway.domain.letters import HIGHEST_NUMBER, MOST_LETTERS, Letter
from gateway.domain.levels import Level, Monitoring
from gateway.domain.model import Text, mistakes
from gateway.domain.plan_parts import understood
from gateway.domain.ranges import Ranges
from gateway.domain.reading import WardReading
from gateway.domain.signatures import Untrusted, seal, unseal
from gateway.domain.usual import UsualValue
from gateway.wire.abilities import GatewayAbilities, HospitalAbilities, Names
from gateway.wire.releases import File, ReleaseReport
from gateway.wire.topics import Downward

# Seconds between manifests, at most. They are also the gateway's heartbeat.
MANIFEST_INTERVAL = 30.0
MOST_RUNS = 200
MOST_WARD_READINGS = 50
LARGEST_MESSAGE = 4 * 1024 * 1024
# A larger plan is not put in a manifest, which must always get through.
LARGEST_REPORTED_PLAN = 48 * 1024
LAST_SERIAL = 10**15
# A reply with this for its token is not obeyed. It only asks for a manifest to reply to.
KNOCK = "knock"

RunId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]


class Status(BaseModel):
    """Retained on `status`. The last will is `{"online": false}`."""

    online: bool
    version: str | None = None
    # From a gateway that holds nothing of any patient. That message is repeated, and not retained.
    erased: bool | None = None

    def payload(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()


class SensorSummary(BaseModel):
    connected: bool
    battery: int | None
    silent_seconds: float | None
    # By the gateway's own judgement. None from one whose software makes none.
    overdue: bool | None = None
    # "pendant", "wired" or "screen" for one that is pressed, and gives no readings. Only "wired" connects.
    button: str | None = None


class PlanReport(BaseModel):
    """Which plan is in force, without a word of what it says."""

    digest: Text
    # "file" or "hospital".
    origin: Text
    # The parts that it was given and does not run, such as "spot.glucose.page".
    not_in_force: Names = ()


class Climb(BaseModel):
    """What an open alert does next."""

    model_config = ConfigDict(allow_inf_nan=False)

    responder: str | None = None
    # Seconds until each role is next texted, and under "emergency" until a check becomes one.
    upcoming: dict[str, float] = Field(default_factory=dict, max_length=20)


class News2(BaseModel):
    # None while no part of it is fresh.
    total: int | None
    lacks: Names = ()


class Summary(BaseModel):
    """How the gateway stands now."""

    model_config = ConfigDict(allow_inf_nan=False)

    version: str
    patient: str
    level: Level
    reasons: tuple[str, ...]
    plan_version: int
    policies: dict[str, int]
    sensors: dict[str, SensorSummary]
    # Ids of the alerts that are open.
    alerts: tuple[str, ...]
    problems: dict[str, str]
    backlog: int
    # Of the machine: uptime_hours, load, peak_memory_mb, disk_free_mb, store_mb, temperature_c.
    figures: dict[str, float] = Field(default_factory=dict, max_length=50)
    # For each vital, the seconds expected between single readings. `domain.freshness` goes by it.
    expected_gaps: dict[str, float] = Field(default_factory=dict, max_length=50)
    # None from a gateway whose software keeps no usual.
    usual: dict[str, UsualValue] | None = Field(None, max_length=50)
    # None from a gateway whose software cannot stop monitoring, or take over a history.
    monitoring: Monitoring | None = None
    # For the gateway that takes this one's place: its `[[sensors]]` without any pin, and its conclusions.
    paired: tuple[dict[str, Any], ...] = Field((), max_length=100)
    conclusions: Conclusions | None = None
    history_version: int = Field(0, ge=0, lt=2**31)
    # The highest number in a `ReadingOrder` that it has judged.
    ward_readings: int = Field(0, ge=0, lt=10**10)
    # These three are None from a gateway of release 0.1.0.
    understands: GatewayAbilities | None = None
    plan: PlanReport | None = None
    # Of the open alerts, by id, and the score now. Both are None from a gateway of release 0.1.0.
    climbs: dict[str, Climb] | None = None
    news2: News2 | None = None
    # The public keys that may sign its policies.
    policy_keys: Names | None = None
    # The number of the last letter that it took, and how it can tell the patient something now.
    letters_version: int = Field(0, ge=0, le=HIGHEST_NUMBER)
    ways: Names | None = None
    # None from a gateway whose software cannot be replaced from afar.
    release: ReleaseReport | None = None

    def lacks_usual(self, vitals: Iterable[str]) -> list[str]:
        """Those for which it could take a usual, having no settled one."""
        if self.usual is None:
            return []
        return [vital for vital in vitals if vital not in self.usual or not self.usual[vital].settled]


class RunExtent(BaseModel):
    last: int = Field(ge=0)
    # Sequence numbers that no receipt covers and that the gateway no longer holds.
    gone: Ranges = ()


class Identity(BaseModel):
    """A gateway's public support key. The rest is empty where it has no certificate to vouch for that."""

    key: str
    # PEM: its present certificate, and the public key that it wants in the next.
    certificate: str = ""
    next_key: str = ""
    # Of `vouched`, by the present certificate's key: ECDSA with SHA-256, in base64.
    signature: str = ""

    def vouched(self, gateway: str) -> bytes:
        return f"vitalgate/v1/identity\n{gateway}\n{self.key}\n{self.next_key}".encode()


class SupportNews(BaseModel):
    identity: Identity | None = None
    order: str = ""
    # That order's `support.Outcome`, locked to its reply key, in an envelope signed with the support key.
    outcome: str = ""


class Manifest(BaseModel):
    token: Text
    # The run that is going on now.
    run: RunId
    runs: dict[RunId, RunExtent] = Field(max_length=MOST_RUNS)
    summary: Summary
    # The care plan in force, once, after a receipt has asked for it.
    plan: dict[str, Any] | None = None
    support: SupportNews | None = None


class Order(BaseModel):
    """A message to one gateway, signed by the hospital."""

    channel: ClassVar[Downward]
    gateway: str

    def sealed(self, private_key: str) -> bytes:
        return seal(self.channel, self.model_dump_json(), private_key)


class Reply(Order):
    """It repeats the token of a recent manifest, and works once."""

    token: Text


class Receipt(Reply):
    channel = "receipt"
    # For each run in the manifest, all that the hospital holds or has written off as gone.
    # A run left out has nothing stored.
    runs: dict[RunId, Ranges]
    understands: HospitalAbilities | None = None
    wants_plan: bool = False
    # False while it sets the patient's records aside, so that covering them hands no duty over.
    knows_patient: bool = True


class Answer(Order):
    """A clinician's answer to one alert. Ids are never reused and serials rise, so a repeat is harmless."""

    channel = "answer"
    alert: Text
    by: Text
    # "decline" hands the alert back, and is for a gateway that lists it in `understands.answers`.
    answer: Literal["acknowledge", "decline", "false_alarm", "close"] = "acknowledge"
    # Of the alert, as they saw it. If it has moved on, the gateway raises it again under a new id.
    revision: int = 0
    # Higher than that of every earlier answer to this alert.
    serial: int = Field(0, ge=0, le=LAST_SERIAL)


class PlanOrder(Order):
    """Taken only for the gateway's present patient, and only with a higher version."""

    channel = "plan"
    plan: CarePlan
    _as_sent: str = PrivateAttr("")

    @property
    def as_sent(self) -> str:
        """The plan's JSON, if `plan` is only the part of it that this release understands."""
        return self._as_sent

    @model_validator(mode="wrap")
    @classmethod
    def _with_what_is_understood(cls, data: Any, read: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(data, dict) or not isinstance(data.get("plan"), dict):
            return read(data)
        plan, left_out = understood(data["plan"])
        order = read(data | {"plan": plan})
        order._as_sent = json.dumps(data["plan"]) if left_out else ""
        return order


class DischargeOrder(Order):
    """Ends monitoring. It counts as a care plan of this version, so only a later plan readmits."""

    channel = "discharge"
    patient: Text
    version: int
    # The revision of each alert that its author saw. Any other urgent alert holds it back.
    seen: dict[str, int] = Field(default_factory=dict)


class EraseOrder(Order):
    """Erases the patient once all is delivered. Taken only while the discharge of this version holds."""

    channel = "erase"
    patient: Text
    version: int


class HistoryOrder(Order):
    """What the rules need from before this gateway. Taken only with a higher version."""

    channel = "history"
    patient: Text
    history: History


class LetterOrder(Order):
    """The care team's messages to the patient. Each is taken only with a higher number than the last."""

    channel = "letter"
    patient: Text
    letters: tuple[Letter, ...] = Field(max_length=MOST_LETTERS)


class ReadingOrder(Order):
    """Readings typed on the ward, to be judged. Only those with a higher number than any before are taken."""

    model_config = ConfigDict(allow_inf_nan=False)

    channel = "reading"
    patient: Text
    # Seconds since 1970. It gives their age where the gateway's clock is not set.
    sent: float
    readings: tuple[WardReading, ...] = Field(max_length=MOST_WARD_READINGS)


class ReleaseOrder(Order):
    """Offers a release of the software, or with no index withdraws it. Taken only with a higher serial."""

    channel = "release"
    serial: int = Field(gt=0, le=LAST_SERIAL)
    index: File | None = None


class UsualOrder(Reply):
    """What an earlier gateway had learned. It never replaces a usual that is settled."""

    channel = "usual"
    patient: Text
    values: dict[str, FiniteFloat] = Field(max_length=50)


AnOrder = TypeVar("AnOrder", bound=Order)


def open_order(kind: type[AnOrder], sealed: bytes, gateway: str, hospital_key: str) -> AnOrder:
    try:
        order = kind.model_validate_json(unseal(kind.channel, sealed, [hospital_key]))
    except ValidationError as error:
        raise VitalgateError("; ".join(mistakes(error))) from None
    if order.gateway != gateway:
        raise Untrusted("it is for another gateway")
    return order
