from pathlib import Path

import click

from gateway.cli.hospital.common import actor, config_option, opened


@click.command()
@click.argument("patient")
@click.option("--seen", default="", metavar="CODE", help="End the urgent alerts that a refusal listed.")
@config_option
def command(patient: str, seen: str, config_path: Path) -> None:
    """End PATIENT's monitoring and free their gateway. Their records stay."""
    with opened(config_path) as (_, database), database.writing() as sql:
        from gateway.hospital.admin import admissions
        from gateway.hospital.care import retirement

        admissions.discharge(sql, actor(), patient, seen)
        awaited = retirement.listed(sql, [patient])
    click.echo(
        f"Discharged {patient}. Their kit erases them a day after it stops, if it is still connected;"
        " see `vitalgate hospital kits`."
    )
    for _, _, sentence in awaited:
        click.echo(
            f"{sentence[0].upper()}{sentence[1:]}. `vitalgate hospital fleet` lists it until it has stopped."
        )
