"""Support from afar: the few jobs that a hospital can order, and what comes back.

A gateway has a support key. It signs each outcome, and secrets are locked to it. The key of the gateway's
certificate vouches for it, so the broker cannot put another in its place. Each order brings a reply key,
to which its outcome is locked, since a log tells of the patient.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import Annotated, Literal, Self, get_args

from nacl.exceptions import CryptoError
from nacl.public import SealedBox
from nacl.signing import SigningKey, VerifyKey
from pydantic import AfterValidator, BaseModel, Discriminator, Field, JsonValue

from gateway.domain.careplan import Phone
from gateway.domain.model import Identifier, Model
from gateway.domain.signatures import PublicKey, Untrusted, seal, unseal
from gateway.wire.messages import Reply

# Of an outcome's lines. They travel in a manifest, which must always get through.
LARGEST_OUTPUT = 32 * 1024
# What the others do with their settings is not known here: an Apprise URL can name a file to send.
PROVIDERS = ("http", "twilio", "modem")
_OUTCOME = "outcome"


def _keys_in(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _keys_in(each)


def _names_no_file(table: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Or an order could have the gateway send its own key to an SMS service."""
    for key in _keys_in(table):
        if key in ("file", "input") or key.endswith("_file"):
            raise ValueError(f"`{key}` names a file, which only someone at the home may do")
    return table


def _is_a_known_provider(table: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if table and table.get("provider") not in PROVIDERS:
        raise ValueError(f"from afar, it must be one of {', '.join(PROVIDERS)}")
    return table


Table = Annotated[dict[str, JsonValue], AfterValidator(_names_no_file)]


class Doctor(Model):
    kind: Literal["doctor"] = "doctor"


class Log(Model):
    kind: Literal["log"] = "log"
    lines: int = Field(100, ge=1, le=1000)
    # How many of the newest lines to pass over.
    skip: int = Field(0, ge=0)
    only_warnings: bool = False


class Scan(Model):
    kind: Literal["scan"] = "scan"
    seconds: float = Field(20.0, gt=0, le=300)


class Restart(Model):
    kind: Literal["restart"] = "restart"


class SensorChange(Model):
    """Its `settings`, and those among the secrets, go over the sensor's present ones."""

    kind: Literal["sensor"] = "sensor"
    name: Identifier
    settings: Table = Field(default_factory=dict)
    unset: tuple[Identifier, ...] = ()
    remove: bool = False


class Pairing(Model):
    kind: Literal["pair"] = "pair"
    name: Identifier
    address: str
    settings: Table = Field(default_factory=dict)
    afresh: bool = False
    # How long to wait for the device, and again for a sign of life if it does not bond.
    seconds: float = Field(120.0, gt=0, le=600)


class ProviderChange(Model):
    """All of the provider's settings are among the secrets, since even a URL can hold one."""

    kind: Literal["sms"] = "sms"
    name: Identifier
    first: bool = False
    remove: bool = False


class Renewal(Model):
    kind: Literal["renew"] = "renew"
    # PEM, for the identity's `next_key`.
    certificate: str


Job = Doctor | Log | Scan | Restart | SensorChange | Pairing | ProviderChange | Renewal
JOBS: tuple[str, ...] = tuple(job.model_fields["kind"].default for job in get_args(Job))


class Secrets(Model):
    """The part of a job that only the gateway can read."""

    sensor: Table = Field(default_factory=dict)
    provider: Annotated[Table, AfterValidator(_is_a_known_provider)] = Field(default_factory=dict)
    test_phone: Phone | None = None
    passkey: str = ""


def lock(content: BaseModel, public_key: str) -> str:
    """Its JSON in libsodium's sealed box, in base64."""
    box = SealedBox(VerifyKey(b64decode(public_key)).to_curve25519_public_key())
    return b64encode(box.encrypt(content.model_dump_json().encode())).decode()


def unlock(locked: str, private_key: str) -> bytes:
    box = SealedBox(SigningKey(b64decode(private_key)).to_curve25519_private_key())
    try:
        return box.decrypt(b64decode(locked))
    except (CryptoError, ValueError):
        raise Untrusted("it is locked to another key") from None


class SupportOrder(Reply):
    """Its token shows that the hospital still wants it. Its id is obeyed once, however often it comes."""

    channel = "support"
    id: Identifier
    patient: str
    # Seconds since 1970, by the hospital's clock.
    made: float
    reply_key: PublicKey
    job: Annotated[Job, Discriminator("kind")]
    # `Secrets`, locked to the support key.
    secrets: str = ""


class Outcome(BaseModel):
    # "refused" has changed nothing. "undone" had been in force, and was taken back.
    state: Literal["doing", "done", "refused", "undone"]
    summary: str = ""
    lines: tuple[str, ...] = ()

    def packed(self, private_support_key: str, reply_key: str) -> str:
        """No two orders have the same reply key, so it cannot pass for another's outcome."""
        return seal(_OUTCOME, lock(self, reply_key), private_support_key).decode()

    @classmethod
    def unpacked(cls, packed: str, support_key: str, private_reply_key: str) -> Self:
        locked = unseal(_OUTCOME, packed.encode(), [support_key])
        return cls.model_validate_json(unlock(locked, private_reply_key))
