from pathlib import Path
from typing import TYPE_CHECKING

import click

from gateway.cli.hospital.common import actor, config_option, opened
from gateway.domain.errors import VitalgateError

if TYPE_CHECKING:
    from gateway.hospital.db.database import Database


@click.command()
@click.argument("patient")
@click.option("--confirm", "typed", metavar="PATIENT", help="Their id again, in place of being asked for it.")
@config_option
def command(patient: str, typed: str | None, config_path: Path) -> None:
    """Erase everything that is held on PATIENT, who must be discharged. It cannot be undone."""
    with opened(config_path) as (_, database):
        from gateway.hospital.storage import erased, space

        with database.reading() as sql:
            is_erased = erased.among(sql, [patient])
        if is_erased:
            click.echo(f"{patient} has been erased already.")
        else:
            _erase(database, patient, typed)
        try:
            if space.compact(database):
                return
            obstacle = "the database is in use"
        except VitalgateError as error:
            obstacle = str(error)
        click.echo(
            f"FRAGMENTS MAY REMAIN in the database's free space ({obstacle}). To be rid of them, stop the"
            " server and run: vitalgate hospital storage --compact"
        )


def _erase(database: "Database", patient: str, typed: str | None) -> None:
    from gateway.hospital.care.erasure import holdings
    from gateway.hospital.storage import erasure

    with database.writing() as sql:
        row = erasure.erasable(sql, patient)
        kits = [each.gateway for each in holdings(sql, patient=patient) if not each.erased]
    if typed is None:
        click.echo(
            f"This erases {row.name} ({patient}) for good: their readings, alerts, plans and notes, and"
            " whatever of theirs is still on the worklist. `export patient` would keep a copy."
        )
        typed = click.prompt("Type their id to go on")
    if typed != patient:
        raise VitalgateError(f"that is not {patient}, so nothing was erased")
    try:
        erasure.erase(database, actor(), patient)
    except KeyboardInterrupt:
        raise VitalgateError(f"interrupted, with {patient} partly erased; run this again to finish") from None
    click.echo(f"Erased {patient}. Backups, exports and what a restore set aside still hold them.")
    for kit in kits:
        click.echo(
            f"So may the card of {kit}, until it is next heard and erases itself, or is wiped by hand."
        )
