from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, SecretStr, field_validator, model_validator

from gateway.domain.model import Text
from gateway.settings import Listener, Secret, is_loopback
from gateway.sms.http.template import PLACEHOLDERS, placeholders_in
from gateway.sms.service import PrivateUrl, ServiceSettings

_SHORTEST_TOKEN = 16


def _fit_for_a_header(secret: SecretStr) -> SecretStr:
    if not secret.get_secret_value().isprintable():
        raise ValueError("write it on one line")
    return secret


HeaderValue = Annotated[Secret, AfterValidator(_fit_for_a_header)]


class CallbackSettings(Listener):
    """Where the service calls the gateway with delivery reports and replies."""

    port: int = Field(ge=1, le=65535)
    token: Secret
    host: Text = "127.0.0.1"
    # Needed, with a certificate, anywhere but on loopback.
    url: PrivateUrl | None = None

    @field_validator("token")
    @classmethod
    def _is_hard_to_guess(cls, token: SecretStr) -> SecretStr:
        text = token.get_secret_value()
        if len(text) < _SHORTEST_TOKEN or not (text.isascii() and text.isalnum()):
            raise ValueError(f"use {_SHORTEST_TOKEN} or more letters and digits, from `openssl rand -hex 16`")
        return token

    @model_validator(mode="after")
    def _is_private(self) -> Self:
        if not is_loopback(self.host) and not (self.cert_file and self.url):
            raise ValueError("plain text is allowed only on loopback; add `cert_file` and an https:// `url`")
        return self

    @property
    def address(self) -> str:
        """The listener as the service sees it."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.url or f"{'https' if self.cert_file else 'http'}://{host}:{self.port}").rstrip("/")


class HttpSettings(ServiceSettings):
    # "json" and "form" are POSTed. "query" is a GET.
    format: Literal["json", "form", "query"] = "json"
    fields: dict[str, JsonValue] = Field({"to": "{to}", "text": "{text}"})
    secret_fields: dict[str, Secret] = Field(default_factory=dict)
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")], HeaderValue] = Field(
        default_factory=dict
    )
    username: Text | None = None
    password: Secret | None = None
    token: HeaderValue | None = None
    # For services that answer 2xx even when they fail: words that only a success holds.
    accepted_if: Text | None = None
    # A page that answers 2xx while the service works. Without it, the self-check only connects.
    check_url: PrivateUrl | None = None
    callbacks: CallbackSettings | None = None

    @property
    def takes_replies(self) -> bool:
        return self.callbacks is not None

    @property
    def placeholders(self) -> set[str]:
        return set(placeholders_in([self.url, self.fields]))

    @model_validator(mode="after")
    def _makes_a_whole_request(self) -> Self:
        used = self.placeholders
        if unknown := used.difference(PLACEHOLDERS):
            known = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
            raise ValueError(f"{{{min(unknown)}}} is not a placeholder; use {known}")
        if "text" not in used or not used & {"to", "to_digits"}:
            raise ValueError("`fields` or `url` must hold {text}, and {to} or {to_digits}")
        if "report_url" in used and not self.callbacks:
            raise ValueError("{report_url} needs an [sms.callbacks] table")
        if self.format != "json" and not all(type(value) in (str, int) for value in self.fields.values()):
            raise ValueError('`fields` can hold only text and whole numbers, unless format = "json"')
        if self.check_url == self.url:
            raise ValueError("`check_url` would be taken for a text; give a status page, or leave it out")
        return self

    @model_validator(mode="after")
    def _credentials_fit(self) -> Self:
        if bool(self.username) != bool(self.password):
            raise ValueError("give both `username` and `password`, or neither")
        if self.username and self.token:
            raise ValueError("give `token` or `username` and `password`, not both")
        return self
