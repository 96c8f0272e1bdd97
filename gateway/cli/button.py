import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from gateway.cli.common import config_option
from gateway.daemon.control_client import ask
from gateway.daemon.vacant import state_dir
from gateway.domain.errors import VitalgateError

_LOOK_EVERY = 0.2
_LIVE_AGAIN = "The test is over: the next press calls for help."


@click.group()
def command() -> None:
    """Test a help button."""


@contextmanager
def testing(folder: Path) -> Iterator[float]:
    """Gives the seconds that the test lasts. The gateway ends it by itself, should this program die."""
    seconds = ask(folder, "button_test", action="start")["seconds_left"]
    try:
        yield seconds
    finally:
        ask(folder, "button_test", action="end")


@command.command()
@config_option
def test(config_path: Path) -> None:
    """Take the next press of a help button as a test, which texts nobody."""
    folder = state_dir(config_path)
    with testing(folder) as seconds:
        click.echo(f"Press a help button once, briefly, within {seconds:.0f} s. That press texts nobody.")
        while (state := ask(folder, "button_test", action="look"))["seconds_left"]:
            time.sleep(_LOOK_EVERY)
    if state["tested"]:
        click.echo(f'"{state["tested"]}" works. {_LIVE_AGAIN}')
    elif state["urgent"]:
        raise VitalgateError("an urgent alert has opened, so any press is real; see `vitalgate status`")
    else:
        raise VitalgateError(f"no press was heard; see `vitalgate doctor`. {_LIVE_AGAIN}")
