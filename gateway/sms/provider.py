"""What a provider is. This module is all that a plug-in needs."""

from collections.abc import Callable, Mapping
from typing import ClassVar, Literal

import phonenumbers
from pydantic import Field, field_validator

from gateway.domain.events import TextReceived
from gateway.domain.model import Identifier, Model
from gateway.domain.times import Duration

Delivery = Literal["delivered", "undelivered", "unknown"]
ClockTrusted = Callable[[], bool]
Receive = Callable[[TextReceived], None]

# An older reply is about something that is long over, and is dropped.
OLDEST_REPLY = 6 * 3600.0


class ProviderError(Exception):
    """The provider is not working now. The message is logged, so it holds no name, number or secret."""


class RefusedError(ProviderError):
    """The provider works, but will never take this number or this text."""


class BarredError(RefusedError):
    """It will send nothing to this phone until someone acts. The message is "cause; remedy"."""

    def __init__(self, message: str, phone: str) -> None:
        super().__init__(message)
        self.phone = phone


class UndeliveredError(ProviderError):
    """A delivery report of "undelivered" that says why."""


class Provider:
    """One way of sending texts. Only `send` is required. Calls overlap, and must not block."""

    # False where accepting a text does not put it on its way to a phone.
    reaches_phones = True
    # Replies, in capitals, that bar their sender's phone, each with its reason. One with None lifts the bar.
    keywords: ClassVar[Mapping[str, str | None]] = {}

    async def send(self, phone: str, body: str) -> str | None:
        """Returns once the text is accepted: with a reference for `follow`, if it can be followed."""
        raise NotImplementedError

    async def follow(self, reference: str) -> Delivery:
        """Waits for the delivery report. The reference may be from before a restart.

        To say why a text was not delivered, raise `UndeliveredError` or `BarredError`.
        """
        return "unknown"

    async def check(self) -> None:
        """Raises if a text could not be sent now. It sends none."""

    async def listen(self, receive: Receive) -> None:
        """Hands over replies for ever, and is called again if it raises. Returns if none can come."""

    async def close(self) -> None:
        """Lets go of connections and ports."""


class ProviderSettings(Model):
    """One `[[sms]]` table."""

    provider: str
    name: Identifier
    # How long a text waits for this provider before the next is tried.
    timeout: Duration = Field(10.0, gt=0, le=300)
    # Where a reply is from, if its sender comes without a country code.
    country: str | None = None

    @field_validator("country")
    @classmethod
    def _is_a_country(cls, country: str | None) -> str | None:
        if country is not None and country not in phonenumbers.SUPPORTED_REGIONS:
            raise ValueError('not a country; use two capital letters, like "GB"')
        return country

    @property
    def takes_replies(self) -> bool:
        return False

    def build(self, clock_trusted: ClockTrusted) -> Provider:
        """Runs in a thread, so this is the place for slow imports."""
        raise NotImplementedError
