"""Options and output that the commands share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from gateway.domain.errors import VitalgateError
from gateway.extras import how_to_add

DEFAULT_CONFIG = "/etc/vitalgate/config.toml"

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(dir_okay=False, path_type=Path),
    default=DEFAULT_CONFIG,
    envvar="VITALGATE_CONFIG",
    show_default=True,
    show_envvar=True,
    help="The gateway's configuration.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def print_json(fields: object) -> None:
    print(json.dumps(fields))


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wraps the imports that only work with an optional extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise VitalgateError(f"this command needs {error.name}; {how_to_add(extra)}") from None
