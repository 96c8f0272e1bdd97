from pathlib import Path

import click

from gateway.cli.common import json_option, print_json
from gateway.cli.policy.files import explained, write_output
from gateway.domain.errors import VitalgateError


@click.command()
@click.argument("name", type=click.Choice(["triage", "hypertension"]))
@json_option
def command(name: str, as_json: bool) -> None:
    """Write a shipped model (NAME.toml) and its policy (NAME.json) here, to start from."""
    from gateway.policy.shipped import FOLDER

    model, policy = copies = Path(f"{name}.toml"), Path(f"{name}.json")
    with explained(f"cannot copy {name}"):
        if taken := [each for each in copies if each.exists()]:
            raise VitalgateError(f"{taken[0]} exists already; move it, or use another folder")
    for each in copies:
        write_output(each, (FOLDER / each).read_bytes())
    if as_json:
        print_json({"model": str(model), "policy": str(policy)})
    else:
        click.echo(f"Wrote the model {model}, and {policy}, the policy that is made from it.")
