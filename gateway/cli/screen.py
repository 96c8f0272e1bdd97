from pathlib import Path

import click

from gateway.cli.common import config_option
from gateway.daemon.control_client import ask
from gateway.daemon.vacant import state_dir


@click.group()
def command() -> None:
    """Let a tablet show the home screen."""


@command.command()
@config_option
def pair(config_path: Path) -> None:
    """Print a code to type on the tablet. The tablet that was paired before is then shut out."""
    answer = ask(state_dir(config_path), "tablet", act="pair")
    code = answer["code"]
    click.echo(f"On the tablet, open {answer['url']} and type {code[:4]} {code[4:]}.")
    click.echo(f"The code works once, for {answer['lasts']}.")


@command.command()
@config_option
def forget(config_path: Path) -> None:
    """Shut out the paired tablet, as when it is lost."""
    ask(state_dir(config_path), "tablet", act="forget")
    click.echo("No tablet is paired now.")
