import os
import shlex
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import tomlkit
from pydantic import TypeAdapter, ValidationError

from gateway.cli.common import DEFAULT_CONFIG, config_option
from gateway.daemon.config import Config
from gateway.domain.careplan import Phone
from gateway.domain.errors import VitalgateError
from gateway.domain.languages import CHOICES, ENGLISH, LANGUAGES, LanguageCode
from gateway.domain.model import Identifier, Text, mistakes, validated
from gateway.durable import write_whole
from gateway.settings import TimeZone
from gateway.sms.service import PrivateUrl
from gateway.sms.settings import Providers
from gateway.uplink.broker import BrokerSettings

_OPENING = """\
# The gateway's configuration. After a change, run `vitalgate check`, then reload the service.
# Relative paths start at this file's folder. Any secret can also be written as { file = "path" }.
"""
_SECTIONS = {
    "[gateway]": "The id names this gateway on the broker. The history and outbox are kept in state_dir.",
    "[patient]": "Texts give the name, and the ambulance's gives the address. Here and for each contact,\n"
    f"# language can be {CHOICES}.",
    "[plan]": 'The care plan. To fit the limits to a condition, add a line like: presets = ["copd"]',
    "[mqtt]": "The hospital's broker. For a private authority or a client certificate, add ca_file,\n"
    "# cert_file and key_file.",
    "[[contacts]]": "Who is texted. The roles are doctor, relative, ambulance, patient and technician.",
    "[[sms]]": "How texts are sent. Add more [[sms]] tables as fallbacks; they are tried in order.",
}
_CLOSING = "# `vitalgate pair` adds a [[sensors]] table for each device.\n"


@click.command()
@config_option
@click.option("--force", is_flag=True, help="Replace the configuration if there is one.")
@click.option(
    "--language",
    type=click.Choice(list(LANGUAGES)),
    default=ENGLISH,
    help="The patient's, for her texts, the voice and the screen. Each relative's is then asked for.",
)
def command(config_path: Path, force: bool, language: str) -> None:
    """Write a configuration by answering a few questions."""
    _check_room(config_path, force)
    system_wide = config_path.absolute().is_relative_to("/etc")
    tables = {
        "[gateway]": [
            {
                "id": _ask("An id for this gateway, such as home-17", Identifier),
                "state_dir": "/var/lib/vitalgate" if system_wide else "state",
                "timezone": _ask("Time zone", TimeZone, _local_zone()),
            }
        ],
        "[patient]": [
            {
                "id": _ask("The patient's id at the hospital", Identifier),
                "name": _ask("The patient's name", Text),
                "address": _ask("The address for an ambulance", Text),
                **({} if language == ENGLISH else {"language": language}),
            }
        ],
        "[plan]": [{"emergency_number": _ask("The public emergency number here", Text, "112")}],
        "[mqtt]": [_broker()],
        "[[contacts]]": _contacts(language),
        "[[sms]]": [_provider()],
    }
    sections = [
        f"# {_SECTIONS[header]}\n" + "\n".join(f"{header}\n{tomlkit.dumps(table)}" for table in each)
        for header, each in tables.items()
    ]
    save_config(config_path, "\n".join([_OPENING, *sections, _CLOSING]))
    pair = "sudo vitalgate pair" if system_wide else "vitalgate pair"
    if config_path != Path(os.environ.get("VITALGATE_CONFIG", DEFAULT_CONFIG)):
        pair += f" --config {shlex.quote(str(config_path))}"
    click.echo(f"\nWrote {config_path}. Next, add each device with: {pair}")


def _check_room(path: Path, force: bool) -> None:
    """Before the first question, so that no answers are wasted."""
    try:
        if path.exists() and not force:
            raise VitalgateError(f"{path} exists already; edit it, or replace it with --force")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> VitalgateError:
    return VitalgateError(f"cannot write {path}: {error.strerror}; use sudo, or another --config")


def _local_zone() -> str | None:
    return str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2] or None


def _until_valid(question: str, check: Callable[[str], str], default: str | None = None, **more: Any) -> str:
    """An empty default makes the question optional."""
    while True:
        answer: str = click.prompt(question, default, show_default=bool(default), **more).strip()
        try:
            return answer if answer == default == "" else check(answer)
        except ValidationError as error:
            click.echo(f"  {'; '.join(mistakes(error))}")


def _ask(question: str, kind: Any, default: str | None = None) -> str:
    return _until_valid(question, TypeAdapter(kind).validate_python, default)


def _secret(question: str) -> str:
    return str(click.prompt(question, hide_input=True))


def _broker() -> dict[str, str]:
    question = "The hospital's broker, such as mqtts://broker.example:8883"
    table = {"url": _until_valid(question, lambda url: BrokerSettings(url=url).url)}
    if username := _ask("Its user name (Enter for none)", Text, ""):
        table |= {"username": username, "password": _secret("Its password")}
    return table


def _contacts(language: str) -> list[dict[str, str]]:
    phone = _ask("The doctor's phone, with its country code", Phone)
    contacts = [{"name": _ask("  Name", Text, "Duty doctor"), "role": "doctor", "phone": phone}]
    while phone := _ask("A relative's phone (Enter for no more)", Phone, ""):
        contacts.append({"name": _ask("  Name", Text), "role": "relative", "phone": phone})
        if language != ENGLISH:
            contacts[-1]["language"] = _ask(f"  Language ({', '.join(LANGUAGES)})", LanguageCode, language)
    if phone := _ask("The phone of an ambulance desk that takes texts (Enter for none)", Phone, ""):
        contacts.append({"name": "Ambulance", "role": "ambulance", "phone": phone})
    return contacts


def _provider() -> dict[str, str]:
    while True:
        kind = click.prompt("Send texts by", type=click.Choice(["modem", "twilio", "http", "console"]))
        table = {"provider": kind}
        if kind == "http":
            table["url"] = _ask("  The service's URL", PrivateUrl)
        elif kind == "twilio":
            table["account_sid"] = _ask("  Account SID", Text)
            table["token"] = _secret("  Auth token")
            table["sender"] = _ask("  The number to send from", Text)
        elif kind == "console":
            click.echo("  Texts will only be printed and will reach nobody. Use this for trials alone.")
        try:
            TypeAdapter(Providers).validate_python([table])
        except ValidationError as error:
            click.echo(f"  {'; '.join(line.removeprefix('[1].') for line in mistakes(error))}")
        else:
            return table


def save_config(path: Path, text: str) -> None:
    """Only if it is valid, all at once, and closed to other users."""
    validated(Config, tomllib.loads(text), str(path), {"folder": path.absolute().parent})
    path = path.resolve()
    try:
        # What root writes must stay readable by the service's user.
        before = (path if path.exists() else path.parent).stat()
        for_a_group = before.st_mode & 0o044 == 0o040 and before.st_gid != os.getegid()
        owner = before if os.geteuid() == 0 else None
        write_whole(path, text.encode(), 0o640 if owner and for_a_group else 0o600, owner)
    except OSError as error:
        raise _unwritable(path, error) from None
