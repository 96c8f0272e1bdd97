from pathlib import Path

import click

from gateway.cli.common import json_option, print_json
from gateway.cli.hospital.common import audited, config_option, opened


@click.command()
@click.option(
    "--erase", "gateway", metavar="GATEWAY", help="Tell this one to erase now, and not after a day."
)
@config_option
@json_option
def command(gateway: str | None, config_path: Path, as_json: bool) -> None:
    """List the kits that were taken back from a patient, and whether each has erased their data."""
    with opened(config_path) as (_, database), database.writing() as sql:
        from gateway.hospital import clock
        from gateway.hospital.care import erasure

        if gateway:
            audited(sql, "told a gateway to erase", erasure.order_now(sql, gateway, clock.now()), gateway)
        found = erasure.holdings(sql, gateway=gateway)
    for each in found:
        if as_json:
            print_json(each._asdict())
        else:
            click.echo(f"{each.sentence}.")
    if not found:
        click.echo("No kit has been taken back.", err=True)
