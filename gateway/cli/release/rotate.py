from pathlib import Path

import click

from gateway.cli.policy.files import explained
from gateway.release.signing import Keys


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--root", "root_too", is_flag=True, help="Replace the root key as well.")
def command(folder: Path, root_too: bool) -> None:
    """Replace the signing key in FOLDER. It needs root.key to be there."""
    with explained("cannot rotate the keys"):
        Keys(folder).rotate(root_too)
    click.echo("Replaced. A gateway trusts the old key until it sees the next release, so make one now.")
