"""Reading, writing and printing that the policy commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gateway.domain.errors import VitalgateError
from gateway.durable import write_whole

if TYPE_CHECKING:
    from gateway.policy.installer import Installer
    from gateway.policy.table import PolicyTable
    from gateway.policy.view import Sheet

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Puts `what` before any cause that a person can mend."""
    try:
        yield
    except OSError as error:
        raise VitalgateError(f"{what}: {error.strerror} ({error.filename})") from None
    except VitalgateError as error:
        raise VitalgateError(f"{what}: {error}") from None


def write_output(path: Path, content: bytes) -> None:
    """Neither an inbox nor a failure ever sees half a file."""
    with explained(f"cannot write {path}"):
        if path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            write_whole(path.resolve(), content, 0o644)


def read_document(path: Path) -> object:
    """The JSON in a file, out of its envelope if it has one. No signature is checked."""
    from gateway.policy.signed import unverified
    from gateway.policy.table import strict_json

    with explained(f"cannot read {path}"):
        document = strict_json(content := path.read_bytes(), "it")
        return (
            unverified(content).document
            if isinstance(document, dict) and "signature" in document
            else document
        )


def read_policy(path: Path) -> "PolicyTable":
    from gateway.domain.model import validated
    from gateway.policy.table import PolicyTable

    return validated(PolicyTable, read_document(path), f"{path}, as a policy,")


def installer_of(config_path: Path) -> "Installer":
    from gateway.daemon.config import load_config

    config = load_config(config_path)
    return config.policy.installer(config.gateway.state_dir, config.gateway.id)


def print_sheet(rows: "Sheet") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *body = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    click.secho(header, bold=True)
    click.echo("\n".join(body))
