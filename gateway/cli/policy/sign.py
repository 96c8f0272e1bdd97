from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from gateway.cli.common import json_option, print_json
from gateway.cli.policy.files import EXISTING_FILE, NEW_FILE, explained, read_document, write_output
from gateway.domain.errors import VitalgateError

_USUAL_LIFE = timedelta(days=90)


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("--key", "key_file", type=EXISTING_FILE, required=True, help="From `policy keygen`.")
@click.option("--target", multiple=True, help="A gateway's id; repeat it for several. [default: all]")
@click.option(
    "--expires",
    type=click.DateTime(["%Y-%m-%d"]),
    help="The day (UTC) from which it can no longer be installed. [default: in 90 days]",
)
@click.option("--out", type=NEW_FILE, help="[default: NAME-VERSION.vgpolicy beside FILE]")
@json_option
def command(
    file: Path,
    key_file: Path,
    target: tuple[str, ...],
    expires: datetime | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Check the policy or early-warning model in FILE as a gateway would, and sign it."""
    from gateway.daemon.updates import KINDS
    from gateway.domain.model import validated
    from gateway.policy.installer import kind_of
    from gateway.policy.signed import SUFFIX, Release

    now = datetime.now(UTC).replace(microsecond=0)
    fields = {
        "format": 1,
        "target": "all" if target in ((), ("all",)) else target,
        "expires": expires.replace(tzinfo=UTC) if expires else now + _USUAL_LIFE,
        "document": read_document(file),
    }
    with explained(f"{file} was not signed"):
        release = validated(Release, fields, "it")
        release.check_expiry(now)
        kind_of(release.name, KINDS).check(release.document)
        try:
            sealed = release.sign(key_file.read_text(encoding="utf-8-sig"))
        except ValueError:
            raise VitalgateError(
                f"{key_file} is not a key; make one with `vitalgate policy keygen`"
            ) from None
    out = out or file.with_name(f"{release.name}-{release.version}{SUFFIX}")
    if out.resolve() == key_file.resolve():
        raise VitalgateError("--out names the key; choose another file")
    write_output(out, sealed)
    if as_json:
        print_json(release.summary() | {"file": str(out)})
    else:
        click.echo(f"Signed {release}. Written to {out}.")
