from pathlib import Path

import click

from gateway.cli.policy.files import EXISTING_FILE, explained
from gateway.release.trust import check_root


@click.command()
@click.argument("file", type=EXISTING_FILE)
def command(file: Path) -> None:
    """Check that FILE is a trust root, and name its root key."""
    with explained(f"cannot use {file}"):
        root = check_root(file.read_bytes())
    click.echo(f"{file} is a trust root, of version {root.version}. It expires on {root.expires:%Y-%m-%d}.")
    click.echo(f"Its root key is {', '.join(root.roles[root.type].keyids)}.")
