"""`updater.toml`, which is root's. A gateway needs none."""

from pathlib import Path

import structlog
from pydantic import Field

from gateway.domain.errors import VitalgateError
from gateway.domain.model import Model
from gateway.domain.times import MINUTE, Duration
from gateway.settings import load

log = structlog.get_logger()


class Settings(Model):
    # With no alert open, before a switch. It is also time for a withdrawal to arrive after an outage.
    calm: Duration = MINUTE
    start_within: Duration = Field(30.0, ge=1)
    # For how long something that worked before may fail to.
    patience: Duration = Field(2 * MINUTE, ge=1)
    trial: Duration = Field(10 * MINUTE, ge=1)
    # Judge expiry by a clock that no time service has confirmed.
    trust_the_clock: bool = False


def settings_at(path: Path) -> Settings:
    """A slip in the file must not keep a bad release from being undone."""
    try:
        return load(Settings, path) if path.exists() else Settings()
    except VitalgateError as error:
        log.error("the default settings apply", reason=str(error))
        return Settings()
