import sys
import time
from dataclasses import asdict
from pathlib import Path

import click

from gateway.cli.common import json_option, print_json
from gateway.cli.hospital.common import config_option, opened, printable

# 1 and 2 say that the command itself failed.
_TROUBLE = 3


@click.command()
@config_option
@json_option
def command(config_path: Path, as_json: bool) -> None:
    """Show each gateway's health, those in trouble first. Exits with 3 if any has a problem."""
    with opened(config_path) as (_, database), database.reading() as sql:
        from gateway.domain.times import rfc3339, roughly
        from gateway.hospital.care.fleet import gateway_health

        now = time.time()
        fleet = gateway_health(sql, now)
    if not as_json:
        click.echo(
            f"{'GATEWAY':20} {'PATIENT':16} {'RELEASE':9} {'LAST CONTACT':13} {'BACKLOG':>8}  PROBLEMS"
        )
    for each in fleet:
        if as_json:
            print_json(asdict(each) | {"last_contact": each.last_contact and rfc3339(each.last_contact)})
            continue
        heard = f"{roughly(now - each.last_contact)} ago" if each.last_contact else "never"
        backlog = "-" if each.backlog is None else each.backlog
        problems, release = "; ".join(each.problems) or "none", each.version or "-"
        news = f" ({each.release})" if each.release not in ("", *each.problems) else ""
        start = f"{each.gateway:20} {each.patient:16} {release:9} {heard:13} {backlog:>8}"
        click.echo(printable(f"{start}  {problems}{news}"))
    if any(each.problems for each in fleet):
        sys.exit(_TROUBLE)
