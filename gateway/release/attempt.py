"""What the updater, which is root, and the daemon tell each other. Each writes only in its own folder.

These are read across releases, in both directions: give a new field a default, and never rename one.
"""

import sys
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from gateway.wire.releases import File, Offer, ReleaseReport

# The Python environment is the release's folder.
THIS_RELEASE = Path(sys.prefix)
HOSPITAL = "hospital"


class Home:
    """The installation's folder, which only root can write. It has a `release-*` folder for each release."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.current = folder / "current"
        # Only during a trial. The updater runs from it, so that a bad release never judges itself.
        self.previous = folder / "previous"
        self.trust_root = folder / "root.json"
        self.settings = folder / "updater.toml"
        self.attempt = folder / "attempt.json"
        self.metadata, self.wheels = folder / "metadata", folder / "wheels"


class Fitness(BaseModel):
    """How a running daemon is doing. It says nothing of the patient."""

    # The name of its release's folder, and its run.
    release: str
    run: str
    # An alert about the patient is urgent, or has someone yet to tell.
    is_alerting: bool
    clock_is_trusted: bool
    # "hospital", and each sensor that is streaming.
    working: frozenset[str]
    # The parts of the software that report a problem.
    troubled: frozenset[str]

    def lacks(self, before: "Fitness") -> frozenset[str]:
        return (before.working - self.working) | (self.troubled - before.troubled)


class Attempt(ReleaseReport):
    """The updater's only memory. It is on the card before each step that it describes is taken."""

    # For the daemon to fetch.
    wanted: tuple[File, ...] = ()
    # The names of the two releases' folders, from the switch on.
    old: str = ""
    new: str = ""
    # What worked before the switch, and what of that the new release did not manage.
    before: Fitness | None = None
    lacked: frozenset[str] = frozenset()
    trials: int = 0
    # Seconds from stopping one release to the other's first answer, at each switch.
    unmonitored: tuple[float, ...] = ()

    @classmethod
    def read(cls, home: Home) -> Self:
        try:
            return cls.model_validate_json(home.attempt.read_bytes())
        except (OSError, ValidationError):
            return cls()


class Offers(BaseModel):
    """The daemon's. An offer stays until the updater has settled it, or the hospital withdraws it."""

    serial: int = 0
    from_hospital: Offer | None = None
    from_stick: Offer | None = None
    # It is remembered until its stick is pulled out, so that one left in is tried once.
    last_stick: File | None = None
    stick_serial: int = 0

    @property
    def open(self) -> list[Offer]:
        """A stick comes first: it may have been brought because the hospital cannot be reached."""
        return [offer for offer in (self.from_stick, self.from_hospital) if offer]

    def without_what_is_settled(self, attempt: Attempt) -> Self:
        sources = {"from_stick": self.from_stick, "from_hospital": self.from_hospital}
        settled = [name for name, offer in sources.items() if attempt.row.is_final and offer == attempt.offer]
        return self.model_copy(update=dict.fromkeys(settled))
