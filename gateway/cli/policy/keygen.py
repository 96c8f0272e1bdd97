import os
from pathlib import Path

import click

from gateway.cli.common import json_option, print_json
from gateway.cli.policy.files import NEW_FILE, explained


@click.command()
@click.argument("key_file", type=NEW_FILE)
@json_option
def command(key_file: Path, as_json: bool) -> None:
    """Write a new private key to KEY_FILE, which must not exist, and print its public key."""
    from gateway.domain.signatures import new_private_key, public_key

    key = new_private_key()
    with explained("cannot write the key"):
        descriptor = os.open(key_file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w") as file:
            file.write(key + "\n")
    if as_json:
        print_json({"public_key": public_key(key)})
    else:
        click.echo(f"# Keep {key_file} off the gateways and out of version control.")
        click.echo("# Add this to the hospital's common.toml, and to each gateway that is set up already:")
        click.echo(f'[policy]\nkeys = ["{public_key(key)}"]')
