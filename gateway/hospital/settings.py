"""hospital.toml."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from phonenumbers import SUPPORTED_REGIONS
from pydantic import Field, SecretStr, StringConstraints, field_validator, model_validator

from gateway.domain.careplan import Phone
from gateway.domain.model import Model, Text
from gateway.domain.signatures import PublicKey, public_key
from gateway.domain.times import DAY, MINUTE, Duration
from gateway.phones import region_of
from gateway.settings import ExistingFile, LocalPath, Secret, TimeZone, is_loopback
from gateway.sms.service import private_url
from gateway.sms.settings import Providers
from gateway.uplink.broker import BrokerSettings
from gateway.wire.messages import MANIFEST_INTERVAL

OFFLINE_AFTER = 3 * MANIFEST_INTERVAL


class Storage(Model):
    state_dir: LocalPath = Field(Path("state"), validate_default=True)
    # A postgresql:// URL. Without it, SQLite in `state_dir`.
    database: Secret | None = None

    @field_validator("database")
    @classmethod
    def _is_postgresql(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith("postgresql://"):
            raise ValueError('write it like "postgresql://user@host/name", or leave it out for SQLite')
        return url


class Site(Storage):
    name: Text
    timezone: TimeZone = "UTC"
    # The country of phone numbers that are typed without its code, like "GB". Without it, the time zone's.
    region: str | None = None
    signing_key: Secret
    quiet_after: Duration = 10 * MINUTE

    @field_validator("signing_key")
    @classmethod
    def _is_a_key(cls, key: SecretStr) -> SecretStr:
        public_key(key.get_secret_value())
        return key

    @field_validator("region")
    @classmethod
    def _is_a_country(cls, region: str | None) -> str | None:
        if region and region not in SUPPORTED_REGIONS:
            raise ValueError('write the two capital letters of a country, like "GB" or "US"')
        return region

    @cached_property
    def phone_region(self) -> str | None:
        return self.region or region_of(self.timezone)

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


class Broker(BrokerSettings):
    # Receivers with the same group share the messages between them.
    group: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")] | None = None


class Web(Model):
    host: str = "127.0.0.1"
    port: int = Field(8470, ge=0, le=65535)
    cert_file: ExistingFile | None = None
    key_file: ExistingFile | None = None
    # The address that people use, where it is not the one above.
    public_url: str | None = None
    # A reverse proxy ends TLS, and adds each client's address to X-Forwarded-For.
    behind_proxy: bool = False

    @model_validator(mode="after")
    def _is_private(self) -> Self:
        if not is_loopback(self.host) and not self.cert_file:
            raise ValueError("plain text is allowed only on loopback; add `cert_file` and `key_file`")
        if (self.behind_proxy or not is_loopback(self.host)) and not self.public_url:
            raise ValueError('add `public_url`, like "https://ward.example.org"')
        if self.public_url and not self.public_url.startswith("https://"):
            raise ValueError("`public_url` must start with https://")
        return self

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        own = f"{'https' if self.cert_file else 'http'}://{host}:{self.port}"
        return (self.public_url or own).rstrip("/")


class Homes(Model):
    """What enrolment writes into a gateway's configuration."""

    broker_url: str
    # For homes that are enrolled with --websockets.
    websockets_url: str | None = None
    # The authority that issues each gateway's certificate. They are read only to make or renew one.
    ca_file: LocalPath | None = None
    ca_key_file: LocalPath | None = None
    # Unasked, a year before each expires.
    renew_certificates: bool = True
    # TOML with what every home has, such as [[sms]]. The commands take another with --with.
    template: LocalPath | None = None
    # The signers of policies. The server checks a policy against them before it sends it.
    policy_keys: tuple[PublicKey, ...] = ()


class Monitoring(Model):
    # Fetched while the server is healthy. Whoever knows it can hide a failure, so it is a secret.
    heartbeat_url: Secret | None = None
    heartbeat_every: Duration = Field(MINUTE, ge=1)
    # With less on SQLite's disk, the server is not healthy.
    least_free_mb: int = Field(500, ge=0)

    @field_validator("heartbeat_url")
    @classmethod
    def _is_private(cls, url: SecretStr | None) -> SecretStr | None:
        if url:
            private_url(url.get_secret_value(), "https://monitor.example/ping/token")
        return url


class Retention(Model):
    # For how long streamed readings are kept. Without it, for ever.
    streams: Duration | None = None

    @field_validator("streams", mode="wrap")
    @classmethod
    def _outlasts_the_rules(cls, typed: object, parse: Callable[[object], float | None]) -> float | None:
        try:
            seconds = parse(typed)
        except ValueError:
            raise ValueError(
                'write it in days, from "30 d" to "3660 d". To keep everything for ever, leave it out'
            ) from None
        if seconds is not None and seconds < 30 * DAY:
            raise ValueError('keep them for at least "30 d": a replacement gateway is given the last weeks')
        return seconds


class Fallback(Model):
    name: Text
    phone: Phone


class Settings(Model):
    hospital: Site
    mqtt: Broker
    web: Web = Web()
    homes: Homes
    monitoring: Monitoring = Monitoring()
    retention: Retention = Retention()
    # Paged when nobody is on duty or nobody answers.
    fallback: tuple[Fallback, ...] = ()
    sms: Providers | None = None

    @model_validator(mode="after")
    def _someone_is_paged(self) -> Self:
        if self.sms and not self.fallback:
            raise ValueError("add a [[fallback]] with a name and phone, for when nobody is on duty")
        return self
