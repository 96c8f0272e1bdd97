"""The `[[sms]]` tables: which providers there are, and the order in which they are tried."""

from collections import Counter
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationError, ValidationInfo

from gateway.sms.provider import ClockTrusted, Provider, ProviderSettings

ENTRY_POINT_GROUP = "vitalgate.sms"
_BUILT_IN = {
    "http": "gateway.sms.http.settings:HttpSettings",
    "twilio": "gateway.sms.twilio.settings:TwilioSettings",
    "modem": "gateway.sms.modem.settings:ModemSettings",
    "apprise": "gateway.sms.apprise:AppriseSettings",
    "console": "gateway.sms.console:ConsoleSettings",
}
# These need aiohttp or D-Bus, which reading a configuration should not load. The rest build their own.
_SENDERS = {
    "http": "gateway.sms.http.sender:HttpSender",
    "twilio": "gateway.sms.twilio.sender:Twilio",
    "modem": "gateway.sms.modem.sender:ModemSender",
}


def build_provider(settings: ProviderSettings, clock_trusted: ClockTrusted) -> Provider:
    """Imports are slow, so call it in a thread."""
    if settings.provider not in _SENDERS:
        return settings.build(clock_trusted)
    sender: Provider = resolve_name(_SENDERS[settings.provider])(settings, clock_trusted)
    return sender


def _plug_in(kind: str) -> type[ProviderSettings]:
    # Reading every installed package's metadata is slow, and most gateways have no plug-in.
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if kind not in installed.names:
        known = [*_BUILT_IN, *sorted(installed.names)]
        close = get_close_matches(kind.lower(), known, n=1)
        remedy = f'did you mean "{close[0]}"?' if close else f"use one of {', '.join(known)}"
        raise ValueError(f"{'no such provider' if kind else 'missing'}; {remedy}")
    try:
        found = installed[kind].load()
    except Exception as error:  # noqa: BLE001 - importing someone else's code can raise anything
        raise ValueError(f"the plug-in does not load ({error!r}); reinstall or remove it") from None
    if not (isinstance(found, type) and issubclass(found, ProviderSettings)):
        raise ValueError("the plug-in's entry point must name a subclass of ProviderSettings")
    return found


def _of_its_kind(table: object, info: ValidationInfo) -> ProviderSettings:
    if isinstance(table, ProviderSettings):
        return table
    if not isinstance(table, dict):
        raise ValueError('should be a table with a key like provider = "http"')
    kind = str(table.get("provider", ""))
    try:
        model: type[ProviderSettings] = resolve_name(_BUILT_IN[kind]) if kind in _BUILT_IN else _plug_in(kind)
    except ValueError as error:
        raise ValidationError.from_exception_data(
            "sms", [{"type": "value_error", "loc": ("provider",), "input": kind, "ctx": {"error": error}}]
        ) from None
    return model.model_validate(table, context=info.context)


def named(tables: object) -> list[Any]:
    """Tables without a name are called after their provider: http, http-2."""
    if not isinstance(tables, list | tuple):
        raise ValueError("write each provider under its own [[sms]], with two brackets")
    if not tables:
        raise ValueError("no text could be sent; add an [[sms]] table")
    seen: Counter[str] = Counter()
    rows = []
    for table in tables:
        if isinstance(table, dict) and "name" not in table:
            kind = str(table.get("provider"))
            seen[kind] += 1
            table = {"name": kind if seen[kind] == 1 else f"{kind}-{seen[kind]}"} | table
        rows.append(table)
    return rows


def _distinct(providers: tuple[ProviderSettings, ...]) -> tuple[ProviderSettings, ...]:
    [(name, count)] = Counter(each.name for each in providers).most_common(1)
    if count > 1:
        raise ValueError(f'{count} providers are called "{name}"; give each its own `name`')
    return providers


Providers = Annotated[
    tuple[Annotated[ProviderSettings, PlainValidator(_of_its_kind)], ...],
    BeforeValidator(named),
    AfterValidator(_distinct),
]
