from pathlib import Path

import click

from gateway.cli.policy.files import explained
from gateway.release.signing import ROOT_KEY, SIGNING_KEY, TRUST_ROOT, Keys


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Write new keys to FOLDER, which must not exist. Keep it off the server and the gateways."""
    with explained("cannot write the keys"):
        Keys(folder).create()
    click.echo(f"{folder / SIGNING_KEY} signs releases.")
    click.echo(f"{folder / ROOT_KEY} is needed only to replace a key; move it somewhere offline.")
    click.echo(f"{folder / TRUST_ROOT} is public. On each gateway: sudo scripts/install --trust {TRUST_ROOT}")
