from pathlib import Path

import click

from gateway.cli.common import config_option, json_option, print_json
from gateway.daemon.control_client import ask
from gateway.daemon.vacant import is_between_patients, state_dir
from gateway.domain.errors import VitalgateError
from gateway.wire.releases import ReleaseReport, Stage


@click.command()
@config_option
@json_option
def command(config_path: Path, as_json: bool) -> None:
    """Say what this gateway made of the last release that it was offered."""
    status = ask(state_dir(config_path), "status")
    if is_between_patients(status):
        raise VitalgateError("this gateway takes no release until it has a patient; use scripts/install")
    if as_json:
        print_json({"running": status["version"]} | status["release"])
        return
    report = ReleaseReport.model_validate(status["release"])
    click.echo(f"Release {status['version']} is running.")
    if report.stage == Stage.NO_TRUST_ROOT:
        click.echo("It takes no release, as it has no trust root; see `scripts/install --trust`.")
    for words in filter(
        None, (report.in_words, report.trouble and f"cannot fetch a release: {report.trouble}")
    ):
        click.echo(f"{words[0].upper()}{words[1:]}.")
