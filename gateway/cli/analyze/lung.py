from pathlib import Path

import click

from gateway.cli.common import config_option, json_option, needs_extra, print_json
from gateway.daemon.vacant import state_dir
from gateway.domain.errors import VitalgateError

_MOST_PLOTTED = 20
_IN_WORDS = {"both": "wheeze and crackle", "poor_quality": "poor quality; record it again"}


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--plot",
    "picture",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the spectrograms in this PNG, SVG or PDF file.",
)
@click.option("--send", is_flag=True, help="Also hand each recording to the gateway, for the hospital.")
@config_option
@json_option
def command(
    files: tuple[str, ...], picture: Path | None, send: bool, config_path: Path, as_json: bool
) -> None:
    """Class stethoscope recordings as normal, wheeze, crackle, both or poor quality.

    Each of FILES is WAV or FLAC, and holds one breath or a whole recording. A file that is refused does not
    stop the others.
    """
    from gateway.recordings.lung import read_sound
    from gateway.signals.lung.features import RATE
    from gateway.signals.lung.model import CAVEAT, LungModel

    if picture:
        if len(files) > _MOST_PLOTTED:
            raise VitalgateError(f"one plot holds at most {_MOST_PLOTTED} recordings; give fewer files")
        with needs_extra("plot"):
            from gateway.recordings.lung_plot import plot
    if send:
        from gateway.daemon.stethoscope import FOLDER
        from gateway.recordings.lung_inbox import deliver

        inbox = state_dir(config_path) / FOLDER

    model, titled, refused = LungModel.shipped(), [], 0
    for name in files:
        shown = click.format_filename(name)
        try:
            sound = read_sound(Path(name))
            finding = model.classify(sound)
            title = f"{shown}: {_IN_WORDS.get(finding, finding)}"
            if as_json:
                print_json({"file": name, "finding": finding, "seconds": len(sound) / RATE, "caveat": CAVEAT})
            else:
                click.echo(title)
            if picture:
                titled.append((title, sound))
            if send:
                deliver(Path(name), inbox)
                click.echo(f"{shown} is in the gateway's inbox.", err=True)
        except VitalgateError as error:
            click.echo(f"Error: {shown} {error}", err=True)
            refused += 1
    if not as_json and refused < len(files):
        click.echo(CAVEAT)
    if picture and titled:
        plot(titled, picture)
    if refused:
        raise SystemExit(1)
