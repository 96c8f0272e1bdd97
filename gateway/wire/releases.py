"""How a release of the software is named, fetched and reported.

Its files go by their SHA-256 digests. A gateway asks for one piece at a time, so the link is never full.
"""

import struct
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

FETCH: Literal["fetch"] = "fetch"
PIECE = "piece"
LARGEST_PIECE = 256 * 1024
LARGEST_INDEX = 2**20
LARGEST_FILE = 2**29
LONGEST_REASON = 300

Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
_PIECE_HEAD = struct.Struct(">32sQ")


class File(BaseModel):
    model_config = ConfigDict(frozen=True)

    digest: Digest
    size: int = Field(gt=0, le=LARGEST_FILE)


class Offer(BaseModel):
    model_config = ConfigDict(frozen=True)

    # The release's signed metadata, which names its other files.
    index: File
    # That of the order that brought it. Those from USB sticks count down from -1.
    serial: int

    @property
    def is_the_hospitals(self) -> bool:
        return self.serial > 0


class Want(BaseModel):
    """On `fetch`. The answer is a piece."""

    digest: Digest
    offset: int = Field(ge=0, lt=LARGEST_FILE)
    length: int = Field(gt=0, le=LARGEST_PIECE)

    @property
    def head(self) -> bytes:
        """What its piece begins with. The rest is the file's bytes, which the release's signature covers."""
        return _PIECE_HEAD.pack(bytes.fromhex(self.digest), self.offset)


class Stage(StrEnum):
    NO_TRUST_ROOT = "no-trust-root"
    IDLE = "idle"
    FETCHING = "fetching"
    BUILDING = "building"
    WAITING = "waiting"
    ON_TRIAL = "on-trial"
    GOING_BACK = "going-back"
    # The old release runs again. If it does no better, the new one was not to blame.
    COMPARING = "comparing"
    INSTALLED = "installed"
    FAILED = "failed"
    REFUSED = "refused"
    WITHDRAWN = "withdrawn"


class StageRow(NamedTuple):
    # After the release's name.
    words: str = ""
    # Nothing more is done about this offer.
    is_final: bool = False
    is_failure: bool = False
    # The running release has been changed, and the outcome is not known yet.
    is_underway: bool = False


STAGES: dict[str, StageRow] = {
    Stage.NO_TRUST_ROOT: StageRow(),
    Stage.IDLE: StageRow(),
    Stage.FETCHING: StageRow("is being fetched"),
    Stage.BUILDING: StageRow("is being built"),
    Stage.WAITING: StageRow("is waiting"),
    Stage.ON_TRIAL: StageRow("is on trial", is_underway=True),
    Stage.GOING_BACK: StageRow("is being undone", is_underway=True),
    Stage.COMPARING: StageRow("was undone", is_underway=True),
    Stage.INSTALLED: StageRow("was installed", is_final=True),
    Stage.FAILED: StageRow("failed", is_final=True, is_failure=True),
    Stage.REFUSED: StageRow("was refused", is_final=True, is_failure=True),
    Stage.WITHDRAWN: StageRow("was withdrawn", is_final=True),
}


class ReleaseReport(BaseModel):
    """What a gateway has made of the last release that it was offered."""

    # A `Stage`, or one of a later release's.
    stage: str = Field(Stage.IDLE, max_length=40)
    offer: Offer | None = None
    # Empty until the offer's signature has been checked.
    version: str = Field("", max_length=64)
    reason: str = Field("", max_length=LONGEST_REASON)
    # The highest in any release order that it has taken.
    serial: int = Field(0, ge=0)
    # Why a release's files cannot be staged just now.
    trouble: str = Field("", max_length=LONGEST_REASON)

    @property
    def row(self) -> StageRow:
        return STAGES.get(self.stage) or StageRow(f"is {self.stage}", is_underway=True)

    @property
    def in_words(self) -> str:
        """Empty while there is nothing to say."""
        name = f"release {self.version}" if self.version else "a release"
        return self.row.words and f"{name} {self.row.words}" + (self.reason and f": {self.reason}")

    @property
    def problems(self) -> list[str]:
        """A failure is one until the hospital withdraws that release, or offers another."""
        still_stands = self.offer is not None and self.offer.serial == self.serial
        failure = [self.in_words] if self.row.is_failure and still_stands else []
        return failure + ([f"a release cannot be fetched: {self.trouble}"] if self.trouble else [])
