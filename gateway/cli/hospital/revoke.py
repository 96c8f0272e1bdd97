from pathlib import Path

import click

from gateway.cli.hospital.common import acl_option, actor, config_option, opened
from gateway.cli.policy.files import explained
from gateway.domain.errors import VitalgateError


@click.command()
@click.argument("gateway")
@click.option("--undo", is_flag=True, help="Let it in again, if it was revoked by mistake.")
@click.option("--not-enrolled", is_flag=True, help="For a gateway that this server no longer knows.")
@acl_option
@config_option
def command(gateway: str, undo: bool, not_enrolled: bool, acl_file: Path | None, config_path: Path) -> None:
    """Shut out GATEWAY, whose kit is lost or stolen, here and at the broker. Fails unless both are done."""
    not_yet = f"{gateway} IS NOT {'LET IN' if undo else 'SHUT OUT'} AT THE BROKER YET"
    with opened(config_path) as (settings, database):
        from gateway.hospital.admin import acl, enrolment, revoking

        enrolment.checked_id("gateway", gateway)
        if undo:
            with database.writing() as sql:
                acl_file, rules = acl.read(settings.homes, acl_file)
                revoking.undo(sql, actor(), gateway, rules)
                acl.write(acl_file, acl.without_blocks(rules, lambda user: user == gateway))
            click.echo(f"The server hears {gateway} again.")
        else:
            # First and by itself, so that it holds even where the broker's file cannot be changed.
            with database.writing() as sql:
                patient = revoking.revoke(sql, actor(), gateway, enrolled=not not_enrolled)
            click.echo(f"The server now ignores {gateway}, and sends it nothing.")
            if patient:
                click.echo(f"{patient} is not monitored: tell the ward, and `assign` another gateway.")
            click.echo(
                "Change the secrets that were on its card. Give the other homes the SMS provider's new one"
                " with `support sms` before you end the old one, or they cannot text."
            )
            with explained(not_yet):
                acl_file, rules = acl.read(settings.homes, acl_file)
                acl.write(acl_file, acl.shutting_out(rules, [gateway]))
    if not acl.reload_broker(acl_file):
        raise VitalgateError(
            f"{not_yet}: {acl_file} is changed, but no broker that reads it could be signalled from here."
            " Copy it there if need be, and reload that broker. One that is stopped reads it when it starts"
        )
    click.echo(f"Changed {acl_file}, and told the broker to reload it.")
    if not undo:
        click.echo("Its certificate can still open a connection, but no message passes either way.")
