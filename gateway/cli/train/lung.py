from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from gateway.cli.common import json_option, needs_extra, print_json
from gateway.domain.errors import VitalgateError


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--adults",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A second folder in the same layout, with adults' recordings.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    default="lung-model.json",
    show_default=True,
    help="Where to write the model.",
)
@click.option("--steps", type=click.IntRange(1), default=4000, show_default=True, help="For each network.")
@json_option
def command(data: Path, adults: Path | None, out: Path, steps: int, as_json: bool) -> None:
    """Fit the lung-sound model to the SPRSound recordings in DATA.

    A first fit leaves out a quarter of the children and is measured on them. The model that is written is
    then fitted in the same way to all of them. Each adult is measured by the network that left them out.
    """
    with needs_extra("train"):
        from gateway.signals.lung.quality import is_usable
        from gateway.training.lung.batches import example
        from gateway.training.lung.figures import evaluate, figures
        from gateway.training.lung.fit import Fit
        from gateway.training.lung.sprsound import read_clips

    if not out.parent.is_dir():
        raise VitalgateError(f"there is no folder {out.parent}; make it, or give another --out")
    progress = partial(click.echo, err=True)
    clips, grown = read_clips(data), read_clips(adults, adult=True) if adults else []
    progress(f"Preparing {len(clips) + len(grown)} recordings and breaths")
    examples = [example(clip) for clip in (*clips, *grown) if is_usable(clip.sound)]
    trial = Fit([each for each in examples if not each.clip.held_out], steps, progress)
    measured = evaluate(trial.model(), [clip for clip in clips if clip.held_out])
    fit = Fit(examples, steps, progress)
    if grown:
        measured.append(figures("adults' recordings", grown, fit.model_without))
    for found in measured:
        if as_json:
            print_json(asdict(found))
        else:
            click.echo(
                f"{found.clips} {found.task} of {found.people} unseen people: score {found.score:.3f}"
                f" ({found.interval[0]:.3f} to {found.interval[1]:.3f}),"
                f" sensitivity {found.sensitivity:.3f}, specificity {found.specificity:.3f}"
            )
    try:
        fit.model().write(out)
    except OSError as error:
        raise VitalgateError(f"cannot write {out}: {error.strerror}") from None
    progress(f"Wrote {out}")
