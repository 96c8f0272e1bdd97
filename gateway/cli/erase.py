from pathlib import Path

import click

from gateway.cli.common import config_option
from gateway.daemon.erasure import erase_details
from gateway.daemon.vacant import is_erasing
from gateway.domain.errors import VitalgateError


@click.command()
@config_option
def command(config_path: Path) -> None:
    """Take the patient out of the configuration, once the gateway has begun to erase them.

    The service may not write there, so systemd runs this before it. It cannot begin an erasure.
    """
    if not is_erasing(config_path):
        raise VitalgateError("no erasure is under way; only the hospital can order one, after a discharge")
    try:
        erase_details(config_path)
    except OSError as error:
        raise VitalgateError(f"cannot write beside {config_path}: {error.strerror}; use sudo") from None
    click.echo(f"{config_path} no longer names the patient. The gateway does the rest.")
