"""`vitalgate train ecg`."""

from pathlib import Path

import click

from gateway.cli.common import needs_extra
from gateway.domain.errors import VitalgateError


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="ecg-weights",
    show_default=True,
    help="The folder for the weights. The gateway uses those in gateway/signals/ecg/weights.",
)
@click.option("--half", type=click.IntRange(0, 1), help="Fit on every second person, to score on the rest.")
@click.option(
    "--effort", type=click.FloatRange(0.001, 100), default=1.0, show_default=True, help="Scales the training."
)
def command(data: Path, out: Path, half: int | None, effort: float) -> None:
    """Fit the beat and rhythm models.

    DATA holds PhysioNet's databases, one a folder, as docs/ecg.md lists them.
    """
    with needs_extra("train"):
        from gateway.training.ecg.corpus import Corpus
        from gateway.training.ecg.models import fit_all

    corpus = Corpus(data) if half is None else Corpus(data, half, 2)
    try:
        fit_all(corpus, out, effort, lambda progress: click.echo(progress, err=True))
    except OSError as error:
        raise VitalgateError(f"{error.filename}: {error.strerror}; see docs/ecg.md for the layout") from None
    print(f"wrote the weights to {out}")
