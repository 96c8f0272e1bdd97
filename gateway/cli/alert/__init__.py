from pathlib import Path

import click

from gateway.cli.common import config_option, json_option, print_json
from gateway.daemon.control_client import ask
from gateway.daemon.vacant import state_dir

_ROLES = click.Choice(["doctor", "relative", "ambulance", "technician"])


@click.group()
def command() -> None:
    """List, answer, silence or test alerts."""


def _answering(name: str, answer: str, summary: str, done: str) -> None:
    @command.command(name, help=f"{summary} CODE can be left out when only one alert is open.")
    @click.argument("code", required=False)
    @click.option("--by", help="Your name. A contact's name brings their role with it.")
    @click.option("--role", type=_ROLES, help="Anyone else counts as a relative.")
    @config_option
    @json_option
    def answer_alert(
        code: str | None, by: str | None, role: str | None, config_path: Path, as_json: bool
    ) -> None:
        result = ask(state_dir(config_path), "answer", alert=code, by=by, role=role, answer=answer)
        if as_json:
            print_json(result)
            return
        click.echo(f"Alert {result['code']} is {done} by {result['by']} ({result['role']}).")
        if not result["repeats_stopped"]:
            click.echo("It goes on to the others until a clinician answers (--role doctor).")


_answering("ack", "acknowledge", "Say that you are responding.", "acknowledged")
_answering("stand-down", "false_alarm", "End a false alarm, and tell everyone who was alerted.", "stood down")
_answering("close", "close", "End an alert that has been dealt with.", "closed")


@command.command()
@click.argument("code")
@click.option("--for", "duration", required=True, help='How long, such as "12 h". At most 7 days.')
@click.option("--by", default="someone at the home", help="Your name.")
@config_option
def silence(code: str, duration: str, by: str, config_path: Path) -> None:
    """Hold back the texts about an alert's cause for a while. Urgent alerts cannot be silenced."""
    result = ask(state_dir(config_path), "silence", alert=code, duration=duration, by=by)
    click.echo(f"Silenced for {duration}: {', '.join(result['causes'])}.")


@command.command("list")
@click.option(
    "--last", type=click.IntRange(1), default=10, show_default=True, help="How many alerts to show."
)
@config_option
@json_option
def list_alerts(last: int, config_path: Path, as_json: bool) -> None:
    """Show the timeline of each recent alert."""
    from gateway.daemon.config import load_config
    from gateway.daemon.timelines import describe_timeline, timelines

    config = load_config(config_path)
    recent = timelines(config.gateway.state_dir, config.patient.id, last)
    for steps in recent:
        if as_json:
            print_json({"alert": steps[0]["alert"], "timeline": steps})
        else:
            click.echo(describe_timeline(steps, config.zone))
    if not recent and not as_json:
        click.echo("There has been no alert.")


@command.command()
@click.option(
    "--to", "roles", type=_ROLES, multiple=True, help="Only these roles. The ambulance only if named."
)
@config_option
@json_option
def test(roles: tuple[str, ...], config_path: Path, as_json: bool) -> None:
    """Send a clearly marked test through each provider, and say what happened."""
    from gateway.cli.alert.sending_tests import send_tests

    send_tests(config_path, roles, as_json)
