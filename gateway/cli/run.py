import asyncio
import os
from pathlib import Path

import click

from gateway import logs, systemd
from gateway.cli.common import config_option
from gateway.daemon.main import serve
from gateway.daemon.vacant import has_no_patient


@click.command()
@config_option
def command(config_path: Path) -> None:
    """Monitor the patient until stopped. SIGHUP reloads the configuration."""
    os.umask(0o077)
    logs.configure(copied=True)
    while _run_once(config_path):
        pass


def _run_once(config_path: Path) -> bool:
    """True if there is more to do."""
    if has_no_patient(config_path):
        from gateway.daemon.vacancy import wait_for_a_patient

        if (then := asyncio.run(wait_for_a_patient(config_path))) != "monitor":
            return then == "reload"
    # Only a new start by systemd runs `vitalgate erase`, which may write where the service may not.
    return asyncio.run(serve(config_path)) and not systemd.is_there()
