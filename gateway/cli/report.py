from pathlib import Path

import click

from gateway.cli.common import config_option, json_option, print_json
from gateway.daemon.control_client import ask
from gateway.daemon.vacant import state_dir
from gateway.domain.errors import VitalgateError
from gateway.domain.vitals import describe_all


def _symptoms() -> str:
    # The table brings pydantic, which takes longer to load than a report takes to make.
    from gateway.domain.causes import SYMPTOMS

    return ", ".join(SYMPTOMS)


class _ListingSymptoms(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.epilog = f"Symptoms: {_symptoms()}."
        super().format_epilog(ctx, formatter)


@click.command(cls=_ListingSymptoms)
@click.argument("words", nargs=-1, required=True)
@config_option
@json_option
def command(words: tuple[str, ...], config_path: Path, as_json: bool) -> None:
    """Report a symptom or a reading.

    \b
      vitalgate report chest-pain
      vitalgate report bp 150/95 pulse 80
      vitalgate report weight 81.5 kg
    """
    try:
        answer = ask(state_dir(config_path), "report", text=" ".join(words))
    except VitalgateError as error:
        raise VitalgateError(
            f"{error}\nNOBODY HAS BEEN TOLD. In an emergency, ring for an ambulance."
        ) from None
    if as_json:
        print_json(answer)
    else:
        if recorded := ", ".join(filter(None, [*answer["symptoms"], describe_all(answer["values"])])):
            click.echo(f"Recorded: {recorded}.")
        click.echo(f"The level is {answer['level']}: {'; '.join(answer['reasons'])}.")
        if answer["level"] == "emergent":
            click.echo(f"Your contacts are being texted. If you can, also ring {answer['emergency_number']}.")
        elif answer["checking"]:
            click.echo("Help is called in a few minutes, unless it passes or you run `vitalgate report ok`.")
    if not answer["understood"]:
        why = "; ".join(answer["problems"]) or (
            f"name a symptom ({_symptoms()}) or a reading, like `bp 120/80`, `spo2 95` or `temp 38.2`"
        )
        raise VitalgateError(
            f"that was not understood, and was passed to the care team as it was written; {why}."
            f" In an emergency ring {answer['emergency_number']}."
        )
