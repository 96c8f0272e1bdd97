from pathlib import Path
from shlex import quote

import click

from gateway.cli.common import needs_extra
from gateway.cli.hospital.common import FOLDER

# As `scripts/install --hospital` and its unit have them.
_INSTALLED, _INSTALLED_STATE = Path("/etc/vitalgate-hospital"), "/var/lib/vitalgate-hospital"
_SERVICE_STEPS = [
    f"sudo ln -s {_INSTALLED}/broker/mosquitto.conf /etc/mosquitto/conf.d/vitalgate.conf",
    "sudo systemctl enable mosquitto",
    "sudo systemctl restart mosquitto vitalgate-hospital",
    "sudo vitalgate-hospital user add LOGIN --name NAME --role admin",
]


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--name", default="Hospital", show_default=True, help="Shown on the pages.")
@click.option(
    "--broker", default="mqtts://127.0.0.1:8883", show_default=True, help="As the homes will reach it."
)
@click.option(
    "--server-port",
    type=click.IntRange(1, 65535),
    default=8884,
    show_default=True,
    help="The broker's port for this server.",
)
@click.option(
    "--websockets-port",
    type=click.IntRange(1, 65535),
    help="Also take homes over WebSockets on this port, usually 443.",
)
@click.option("--timezone", default="UTC", show_default=True, help="Of the pages, the rota and the homes.")
@click.option(
    "--state-dir",
    help=f"Where the SQLite database is kept.  [default: state; for the service, {_INSTALLED_STATE}]",
)
def command(
    folder: Path,
    name: str,
    broker: str,
    server_port: int,
    websockets_port: int | None,
    timezone: str,
    state_dir: str | None,
) -> None:
    """Write a new hospital's configuration, keys and broker settings in FOLDER."""
    with needs_extra("hospital"):
        from gateway.hospital.admin import broker_user
        from gateway.hospital.admin.folders import fresh_folder, write_hospital

    is_installed = folder.absolute() == _INSTALLED
    state_dir = state_dir or (_INSTALLED_STATE if is_installed else "state")
    with fresh_folder(folder):
        write_hospital(folder, name, broker, server_port, timezone, state_dir, websockets_port)
        steps = broker_user.hand_over(folder / "broker")
    steps += _SERVICE_STEPS if is_installed else _steps_by_hand(folder.absolute())
    click.echo(f"Wrote {folder}. Every gateway depends on its keys, which `hospital backup` saves. Next:\n")
    click.echo("".join(f"  {step}\n" for step in steps))
    click.echo(f"Before you enrol anyone, put an SMS provider and a policy key in {folder / 'common.toml'}.")


def _steps_by_hand(folder: Path) -> list[str]:
    return [
        f"export VITALGATE_HOSPITAL_CONFIG={quote(str(folder / 'hospital.toml'))}",
        # Debian's is not on an ordinary user's PATH.
        f"PATH=$PATH:/usr/sbin mosquitto -c {quote(str(folder / 'broker/mosquitto.conf'))} &",
        "vitalgate hospital user add LOGIN --name NAME --role admin",
        "vitalgate hospital serve",
    ]
