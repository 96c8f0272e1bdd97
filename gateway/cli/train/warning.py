from functools import partial
from pathlib import Path

import click

from gateway.cli.common import json_option, needs_extra, print_json
from gateway.domain.errors import VitalgateError


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    default="early-warning.json",
    show_default=True,
    help="Where to write the model.",
)
@click.option("--version", type=click.IntRange(1, 2**31), help="[default: one above the shipped model's]")
@click.option("--credit", help="The source and licence of the data.  [default: the files' names]")
@click.option("--steps", type=click.IntRange(1), default=3000, show_default=True, help="For each network.")
@json_option
def command(
    data: tuple[Path, ...], out: Path, version: int | None, credit: str | None, steps: int, as_json: bool
) -> None:
    """Fit the early-warning model to labelled hourly records, and measure it on unseen patients.

    DATA is CSV, plain or .gz, with the columns patient, hour, label (1 from six hours before the illness
    begins), any of heart_rate, spo2, resp_rate, systolic, diastolic and temperature, and optionally hospital.
    """
    with needs_extra("train"):
        from gateway.risk.foresight.model import LONGEST_TEXT, shipped_model
        from gateway.training.warning.figures import figures
        from gateway.training.warning.recipe import Trainer
        from gateway.training.warning.stays import read_stays

    if credit and len(credit) > LONGEST_TEXT:
        raise VitalgateError(f"--credit is too long; keep it within {LONGEST_TEXT} characters")
    if not out.parent.is_dir():
        raise VitalgateError(f"there is no folder {out.parent}; make it, or give another --out")
    trainer = Trainer(read_stays(data), steps, progress=partial(click.echo, err=True))
    names = ", ".join(path.name for path in data)[:LONGEST_TEXT]
    model = trainer.model(version or shipped_model().version + 1, credit or names)
    try:
        out.write_text(model.model_dump_json() + "\n", encoding="utf-8")
    except OSError as error:
        raise VitalgateError(f"cannot write {out}: {error.strerror}") from None
    trainer.progress(f"Wrote version {model.version} to {out}. Measuring it")
    for found in figures(trainer):
        if as_json:
            print_json(found)
        else:
            click.echo(found.pop("test"))
            for name, value in found.items():
                click.echo(f"  {name.replace('_', ' '):40}{value:.3f}")
