"""The `vitalgate` command. Each subcommand is the `command` of its module, imported only when it runs."""

import os
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from gateway.domain.errors import VitalgateError

# Our arrays are small. Idle BLAS threads would spin, and double the processor time.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

COMMANDS = {
    "demo": "Watch a simulated patient, with no hardware or account.",
    "init": "Write a configuration by answering a few questions.",
    "scan": "List the Bluetooth devices nearby.",
    "pair": "Bond with a device and add it to the configuration.",
    "screen": "Pair a tablet with the home screen.",
    "check": "Find the mistakes in a configuration.",
    "run": "Monitor the patient.",
    "status": "Show the level, sensors, backlog and open alerts.",
    "doctor": "Check every part of a gateway, and say how to mend it.",
    "report": "Report a symptom or a reading.",
    "alert": "List, answer, silence or test alerts.",
    "button": "Test a help button, with no text to anyone.",
    "replay": "Show what a recorded file would have raised.",
    "import": "Add a file of past readings to the patient's history.",
    "export": "Write out the patient's own data.",
    "erase": "Finish an erasure that the hospital has ordered.",
    "analyze": "Read an ECG, beat intervals or lung sounds from a file.",
    "decode": "Show what a Bluetooth packet means.",
    "policy": "Train, sign and install policies.",
    "release": "Make and sign a release of this software, or show what became of one.",
    "train": "Fit the early-warning, ECG and lung-sound models.",
    "hospital": "Run and manage the hospital's server.",
}


class LazyGroup(click.Group):
    def __init__(self, module_prefix: str, summaries: dict[str, str], **options: Any) -> None:
        super().__init__(**options)
        self._module_prefix = module_prefix
        self._summaries = summaries

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._summaries:
            return None
        module = cmd_name + "_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = import_module(self._module_prefix + module).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except VitalgateError as error:
            raise click.ClickException(str(error)) from None


main = click.version_option(package_name="vitalgate")(
    LazyGroup(
        "gateway.cli.",
        COMMANDS,
        help="Watch a patient at home, and tell the right people in time.",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
)
