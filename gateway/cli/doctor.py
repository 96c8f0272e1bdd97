import asyncio
import logging
from pathlib import Path

import click

from gateway import logs
from gateway.cli.common import config_option, json_option, print_json
from gateway.daemon.checkup import check_everything
from gateway.daemon.config import load_amended
from gateway.daemon.support.notes import amended
from gateway.domain.errors import VitalgateError

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@config_option
@json_option
def command(config_path: Path, as_json: bool) -> None:
    """Check every part of this gateway, and say how to mend what is wrong. It sends no text."""
    logs.configure(logging.CRITICAL)
    loaded = load_amended(config_path)
    results = [*asyncio.run(check_everything(loaded.config)), *amended(loaded)]
    for result in results:
        if as_json:
            print_json(result._asdict())
            continue
        click.echo(
            f"{click.style(f'{result.verdict:8}', _COLOURS[result.verdict])} {result.part}: {result.finding}"
        )
        if result.remedy:
            click.echo(f"{'':8} To mend: {result.remedy}")
    if problems := [result.part for result in results if result.verdict == "problem"]:
        raise VitalgateError(f"these need mending: {', '.join(problems)}")
