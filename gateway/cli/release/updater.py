import fcntl
import os
from importlib.metadata import version
from pathlib import Path

import click

from gateway import logs
from gateway.cli.common import config_option
from gateway.release.attempt import THIS_RELEASE, Home
from gateway.updater.machine import Machine
from gateway.updater.main import update
from gateway.updater.settings import settings_at


@click.command()
@config_option
@click.option("--state-dir", type=click.Path(path_type=Path), default="/var/lib/vitalgate", show_default=True)
def command(config_path: Path, state_dir: Path) -> None:
    """Check, build and try the staged release, and go back if it is not healthy."""
    home = Home(THIS_RELEASE.parent)
    if not home.trust_root.exists():
        raise click.ClickException(f"there is no {home.trust_root}; see `scripts/install --trust`")
    logs.configure()
    # scripts/install holds this lock while it builds.
    fcntl.flock(os.open(home.folder, os.O_RDONLY), fcntl.LOCK_EX)
    update(Machine(home, state_dir, config_path), settings_at(home.settings), version("vitalgate"))
