import asyncio
from pathlib import Path

import click

from gateway.cli.common import print_json
from gateway.cli.hospital.common import config_option, opened
from gateway.domain.errors import VitalgateError


@click.command()
@click.option("--pack", is_flag=True, help="Pack and apply the retention now, as the server does each hour.")
@click.option("--compact", is_flag=True, help="Give the free space back to the disk. Stop the server first.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@config_option
def command(pack: bool, compact: bool, as_json: bool, config_path: Path) -> None:
    """Show the database's size and what is kept."""
    with opened(config_path) as (settings, database):
        from gateway.hospital.storage import retention, space, upkeep

        if pack:
            done = asyncio.run(upkeep.sweep_gently(database, settings.retention))
            click.echo(f"Packed {done.packed:,} readings, and removed {done.removed:,}.", err=True)
        if compact and not space.compact(database):
            raise VitalgateError("the database is in use; stop every server and backup, then compact it")
        with database.reading() as sql:
            usage = space.usage(sql)
    if as_json:
        print_json(usage._asdict() | {"streams_kept_seconds": settings.retention.streams})
        return
    click.echo(
        f"The database takes {usage.bytes / 1e6:,.1f} MB. It holds {usage.packed_readings:,} packed readings,"
        f" and {usage.other_readings:,} that are recent or single."
    )
    click.echo(retention.in_words(settings.retention))
