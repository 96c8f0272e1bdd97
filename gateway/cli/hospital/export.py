import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gateway.cli.common import print_json
from gateway.cli.hospital.common import audited, config_option, opened

if TYPE_CHECKING:
    from gateway.hospital.db.database import Database

# Illustrative: an hour at each level, and taking each action.
_COSTS = {"serious": 1.0, "emergent": 10.0, "medication": 0.5, "medication_and_emergency": 2.0}
_patients_option = click.option(
    "--patient", "chosen", multiple=True, help="Only this patient.  [default: all]"
)


@click.group()
def command() -> None:
    """Write readings, training episodes, unusable records or all on one patient."""


def _patients(database: "Database", chosen: Sequence[str], what: str) -> list[str]:
    from gateway.hospital.care.patients import patient_ids

    with database.writing() as sql:
        found = patient_ids(sql, chosen)
        for patient in found:
            audited(sql, f"exported {what}", patient)
    return found


@command.command()
@_patients_option
@config_option
def readings(chosen: tuple[str, ...], config_path: Path) -> None:
    """Readings as CSV, which a spreadsheet and `vitalgate replay` both read."""
    with opened(config_path) as (_, database):
        from gateway.hospital.export import readings_csv

        sys.stdout.writelines(readings_csv(database, _patients(database, chosen, "readings")))


@command.command()
@_patients_option
@click.option(
    "--cost",
    "costs",
    type=(click.Choice(list(_COSTS)), click.FloatRange(0, 1e9)),
    multiple=True,
    metavar="NAME NUMBER",
    help=f"Of an hour at a level, or of an action.  [default: {_COSTS}]",
)
@config_option
def episodes(chosen: tuple[str, ...], costs: tuple[tuple[str, float], ...], config_path: Path) -> None:
    """Triage episodes as CSV, for `vitalgate policy train`."""
    if len(dict(costs)) < len(_COSTS):
        click.echo("The default costs are illustrative; set your own with --cost.", err=True)
    with opened(config_path) as (_, database):
        from gateway.hospital.export import episodes_csv

        sys.stdout.writelines(
            episodes_csv(database, _patients(database, chosen, "episodes"), _COSTS | dict(costs))
        )


@command.command()
@config_option
def aside(config_path: Path) -> None:
    """What could not be used, and why, as one JSON object a line."""
    with opened(config_path) as (_, database):
        from gateway.hospital.export import set_aside

        with database.writing() as sql:
            audited(sql, "exported the records set aside")
        for each in set_aside(database):
            print_json(each)


@command.command()
@click.argument("patient")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A new ZIP file.")
@config_option
def patient(patient: str, out: Path, config_path: Path) -> None:
    """Everything that is held on PATIENT, as JSON lines and CSV. Only its owner can read the file."""
    with opened(config_path) as (_, database):
        from gateway.hospital.storage import dossier

        _patients(database, [patient], "everything")
        dossier.save(database, patient, out)
    click.echo(f"Wrote {out}.")
