from itertools import groupby
from pathlib import Path

import click

from gateway.cli.common import config_option, json_option, print_json
from gateway.daemon.authorities import flawed_authorities
from gateway.daemon.config import Config, load_amended, load_vacant
from gateway.daemon.support.notes import amended
from gateway.daemon.vacant import WAITING, is_vacant
from gateway.phones import check_numbers, region_of
from gateway.tls import REISSUE
from gateway.tomlfile import read_toml


@click.command()
@config_option
@click.option("--rules", is_flag=True, help="Also list the rules that this care plan gives.")
@json_option
def command(config_path: Path, rules: bool, as_json: bool) -> None:
    """Find the mistakes in a configuration. It contacts nothing."""
    if is_vacant(read_toml(config_path)):
        load_vacant(config_path)
        notes, rules = [WAITING], False
    else:
        loaded = load_amended(config_path)
        config = loaded.config
        check_numbers(config.care_plan, region_of(str(config.gateway.timezone)), str(config_path))
        flaws = flawed_authorities(config)
        notes = _notes(config) + [f"{flaw.path}: {flaw.words}; {REISSUE}" for flaw in flaws]
        notes += ["; ".join(filter(None, (each.finding, each.remedy))) for each in amended(loaded)]
    if as_json:
        print_json({"valid": True, "notes": notes})
        return
    click.echo(f"{config_path} is valid.")
    for note in notes:
        click.echo(f"Note: {note}")
    if rules:
        limits = sorted(config.care_plan.limits, key=lambda x: (x.kind, x.vital, x.response.urgency))
        for key, group in groupby(limits, lambda limit: ".".join(limit[:3])):
            click.echo(f"{key:30}{'; '.join(limit.rule.text for limit in group)}")


def _notes(config: Config) -> list[str]:
    """What is allowed, but seldom meant."""
    roles = {contact.role for contact in config.contacts}
    tablet = config.screen and config.screen.tablet
    notes = {
        "no sensor is configured; add one with `vitalgate pair`": not config.sensors,
        "no contact has the role patient, so a check cannot ask them and starts at the doctor": (
            "patient" not in roles and not (config.voice and config.to_press)
        ),
        'the voice can offer nothing to press; add an "I am all right" button or a screen': (
            config.voice and not config.to_press
        ),
        "the daily questions cannot be asked; add a screen, or a contact with the role patient": (
            config.plan.questions and not config.screen and "patient" not in roles
        ),
        "a pendant has no `key`, so anyone in range can imitate it": not all(p.key for p in config.pendants),
        "`allow_plain_text` lets the home's network read and imitate the home's broker": (
            config.home_mqtt and config.home_mqtt.allow_plain_text
        ),
        "`allow_plain_text` lets the home's network read and imitate the tablet": (
            tablet and tablet.allow_plain_text and not tablet.cert_file
        ),
        "no relative will be told of an emergency": "relative" not in roles,
        "no ambulance contact will be told": "ambulance" not in roles and config.plan.escalation != "comfort",
        "with no [hospital] key, a record is delivered once the broker has it": not config.hospital.key,
    }
    return [note for note, applies in notes.items() if applies]
