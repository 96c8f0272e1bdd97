import re
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from gateway.domain.careplan import international
from gateway.domain.times import Duration
from gateway.settings import Secret
from gateway.sms.service import PrivateUrl, ServiceSettings


def _sid(prefix: str, sid: str) -> str:
    if not re.fullmatch(prefix + "[0-9a-fA-F]{32}", sid):
        raise ValueError(f"should be {prefix} and 32 hexadecimal digits; copy it from Twilio's console")
    return sid


class TwilioSettings(ServiceSettings):
    url: PrivateUrl = "https://api.twilio.com"
    account_sid: Annotated[str, AfterValidator(partial(_sid, "AC"))]
    # The account's auth token or, with `api_key`, that key's secret.
    token: Secret
    api_key: Annotated[str, AfterValidator(partial(_sid, "SK"))] | None = None
    # A Twilio number. Or a name, to which nobody can reply.
    sender: str
    messaging_service_sid: Annotated[str, AfterValidator(partial(_sid, "MG"))] | None = None
    poll_every: Duration = Field(10.0, le=300)

    @field_validator("sender")
    @classmethod
    def _is_a_number_or_name(cls, sender: str) -> str:
        return sender if re.fullmatch(r"(?=.*[A-Za-z])[A-Za-z0-9 ]{1,11}", sender) else international(sender)

    @property
    def takes_replies(self) -> bool:
        return self.sender.startswith("+")
