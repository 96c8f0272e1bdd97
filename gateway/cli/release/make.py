import re
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from gateway.cli.policy.files import NEW_FILE, explained
from gateway.release.bundle import SUFFIX
from gateway.release.contents import USUAL_PLATFORMS
from gateway.release.signing import Keys
from gateway.release.wheels import gather


@click.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--keys",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="The folder that `keygen` wrote.",
)
@click.option(
    "--platform",
    "platforms",
    multiple=True,
    default=USUAL_PLATFORMS,
    show_default=True,
    help="The gateways' processor and Python.",
)
@click.option("--with", "extras", multiple=True, help="An extra that some gateways have, such as apprise.")
@click.option("--days", type=click.IntRange(1, 3650), default=90, show_default=True, help="Until it expires.")
@click.option("--out", type=NEW_FILE, help=f"[default: vitalgate-VERSION{SUFFIX}]")
def command(
    source: Path,
    folder: Path,
    platforms: tuple[str, ...],
    extras: tuple[str, ...],
    days: int,
    out: Path | None,
) -> None:
    """Build and sign a release from SOURCE, which is a copy of the project or its wheel."""
    if not all(re.fullmatch(r"(aarch64|x86_64)-3\.\d+", each) for each in platforms):
        raise click.BadParameter("write it like aarch64-3.11 or x86_64-3.13", param_hint="--platform")
    if out and out.suffix != SUFFIX:
        raise click.BadParameter(
            f"its name must end in {SUFFIX}, as a gateway seeks that", param_hint="--out"
        )
    keys, expires = Keys(folder), datetime.now(UTC) + timedelta(days)
    with explained("cannot make the release"), tempfile.TemporaryDirectory() as scratch:
        keys.check()
        click.echo("Gathering the wheels...", err=True)
        contents, wheels = gather(source, dict.fromkeys(platforms), extras, Path(scratch))
        out = out or Path(f"vitalgate-{contents.version}{SUFFIX}")
        keys.sign(contents, wheels, expires, out)
    size = f"{len(wheels)} wheels, {out.stat().st_size / 1e6:.0f} MB"
    click.echo(f"Wrote {out}: release {contents.version}, {size}. It expires on {expires:%Y-%m-%d}.")
