from pydantic import Field, field_validator

from gateway.domain.times import Duration
from gateway.sms.provider import ProviderSettings


class ModemSettings(ProviderSettings):
    # A modem sends one segment at a time and takes seconds over each.
    timeout: Duration = Field(60.0, le=300)
    # Picks one of several modems. Device names change when a modem resets, but this does not.
    imei: str | None = None
    # Some networks charge for them.
    delivery_reports: bool = True

    @field_validator("imei")
    @classmethod
    def _is_an_imei(cls, imei: str | None) -> str | None:
        if imei is not None and not (imei.isdecimal() and len(imei) in (14, 15)):
            raise ValueError("should be the 15 digits that `mmcli -m any` shows as the equipment id")
        return imei

    @property
    def takes_replies(self) -> bool:
        return True
