"""What the hospital's commands share."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gateway.cli.common import needs_extra
from gateway.domain.errors import VitalgateError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from gateway.hospital.admin.actor import Actor
    from gateway.hospital.db.database import Database
    from gateway.hospital.settings import Settings

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="/etc/vitalgate-hospital/hospital.toml",
    envvar="VITALGATE_HOSPITAL_CONFIG",
    show_default=True,
    show_envvar=True,
    help="The hospital's configuration.",
)
acl_option = click.option(
    "--acl", "acl_file", type=FILE, help="The broker's ACL.  [default: beside the homes' ca_file]"
)
out_option = click.option(
    "--out", type=FOLDER, help="A new folder for the gateway's files.  [default: its id]"
)
websockets_option = click.option(
    "--websockets", is_flag=True, help="For a home that can reach only the web's port, 443."
)
template_option = click.option(
    "--with",
    "template",
    type=FILE,
    help="TOML with more of the gateway's configuration, such as [[sensors]] and [[sms]]."
    "  [default: `template` under [homes]]",
)


@contextmanager
def opened(config_path: Path) -> Iterator[tuple["Settings", "Database"]]:
    """Within it, the rest of `gateway.hospital` can be imported."""
    with needs_extra("hospital"):
        from sqlalchemy.exc import OperationalError

        from gateway.hospital.db.database import Database
        from gateway.hospital.settings import Settings
        from gateway.settings import load

        settings = load(Settings, config_path)
        with Database(settings.hospital) as database:
            try:
                yield settings, database
            except OperationalError as error:
                # The further lines may quote a row.
                cause = str(error.orig).partition("\n")[0]
                raise VitalgateError(f"the database failed: {cause}. Mend that, and run this again") from None


def operator() -> str:
    return f"{getpass.getuser()} (command line)"


def actor() -> "Actor":
    from gateway.hospital.admin.actor import Actor

    return Actor(operator(), operator(), "local")


def audited(sql: "Connection", action: str, patient: str | None = None, detail: str = "") -> None:
    actor().did(sql, action, patient, detail)


def printable(words: str) -> str:
    """Those that come from a gateway must not drive the terminal."""
    return "".join(filter(str.isprintable, words))


def tables_of(template: Path | None, settings: "Settings") -> dict[str, Any]:
    from gateway.hospital.admin import kits
    from gateway.tomlfile import read_toml

    return read_toml(template) if template else kits.shared_tables(settings)


def tell_next_steps(folder: Path, steps: list[str]) -> None:
    click.echo(f"Wrote {folder}. Copy its files to /etc/vitalgate on the gateway, then delete them here.")
    for step in steps:
        click.echo(step)
