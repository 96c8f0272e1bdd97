from pathlib import Path

import click

# So that a release whose updater cannot even be loaded is refused, while there is one that can refuse it.
import gateway.cli.release.updater  # noqa: F401
from gateway.domain.errors import VitalgateError
from gateway.release import spare
from gateway.store.structure import DATABASE_ERRORS

# An earlier release's updater asks for these by name.
_ACTIONS = {"make": spare.make, "write-specimen": spare.write_specimen, "read-specimen": spare.read_specimen}


@click.command()
@click.argument("action", type=click.Choice(_ACTIONS))
@click.argument("state_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(action: str, state_dir: Path) -> None:
    """Copy the database before a switch, or prove that one release can read what another stores."""
    try:
        _ACTIONS[action](state_dir)
    except (*DATABASE_ERRORS, OSError) as error:
        raise VitalgateError(str(error)) from None
