"""`vitalgate hospital support`: the jobs, and the orders that were given."""

import click

from gateway.cli.hospital.support import jobs, orders


@click.group(commands=[*jobs.COMMANDS, *orders.COMMANDS])
def command() -> None:
    """Look after a gateway from afar, by signed and audited orders.

    Each waits for its outcome. It exits with 3 if the order was not carried out, and with 4 if it is still
    open.
    """
