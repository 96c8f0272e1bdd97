"""The many SMS services that Apprise knows. It gives no delivery reports and takes no replies."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from typing import Any
from urllib.parse import quote

from pydantic import Field, SecretStr, field_validator

from gateway.domain.times import Duration
from gateway.extras import how_to_add
from gateway.settings import Secret, is_loopback
from gateway.sms.provider import ClockTrusted, Provider, ProviderError, ProviderSettings


def _service(url: SecretStr, phone: str) -> Any:
    import apprise

    return apprise.Apprise.instantiate(url.get_secret_value().replace("{to}", quote(phone)))


def _is_plain_text(service: Any) -> bool:
    """A service with a choice has both kinds of scheme, like smseagle:// and smseagles://."""
    return bool(service.protocol and service.secure_protocol and not service.secure)


class AppriseSender(Provider):
    def __init__(self, url: SecretStr) -> None:
        self._url = url
        # Apprise blocks, and must not use up the threads that other providers look up names with.
        self._threads = ThreadPoolExecutor(16, "apprise")

    async def send(self, phone: str, body: str) -> None:
        if not await asyncio.get_running_loop().run_in_executor(self._threads, self._notify, phone, body):
            raise ProviderError("the service did not take the text; `apprise -vv` with the same URL says why")

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _notify(self, phone: str, body: str) -> bool:
        service = _service(self._url, phone)
        service.redirects = False
        return bool(service.notify(body=body, body_format="text"))


class AppriseSettings(ProviderSettings):
    # An Apprise URL, with {to} where the number goes.
    url: Secret
    timeout: Duration = Field(15.0, le=300)

    @field_validator("url")
    @classmethod
    def _reaches_a_service(cls, url: SecretStr) -> SecretStr:
        if not find_spec("apprise"):
            raise ValueError(f"Apprise is not installed; {how_to_add('apprise')}")
        if "{to}" not in url.get_secret_value():
            raise ValueError("put {to} where the service's URL takes the number")
        service = _service(url, "+12025550101")
        if service is None:
            raise ValueError("Apprise cannot use it; `apprise --details` shows each service's URL")
        if not service.verify_certificate:
            raise ValueError("certificates are always checked; remove verify=no")
        if _is_plain_text(service) and not is_loopback(service.host.strip("[]")):
            raise ValueError("plain text is allowed only on loopback; use the scheme that ends in s")
        return url

    def build(self, clock_trusted: ClockTrusted) -> Provider:
        return AppriseSender(self.url)
