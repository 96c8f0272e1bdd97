import gc
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gateway.cli.common import json_option, needs_extra, print_json
from gateway.cli.policy.files import EXISTING_FILE, NEW_FILE, read_policy, write_output
from gateway.domain.errors import VitalgateError

_METHODS = ("policy-iteration", "backward-induction", "enumeration", "q-learning", "thesis")
_SHORT = {"pi": "policy-iteration", "backward": "backward-induction", "q": "q-learning"}


class _Method(click.Choice[str]):
    """Takes policy_iteration, "Policy Iteration" and pi alike."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        letters = re.sub(r"[-_ ]", "", str(choice).lower())
        return (_SHORT | {method.replace("-", ""): method for method in _METHODS}).get(letters, letters)


@click.command()
@click.argument("model", type=EXISTING_FILE)
@click.option("--out", type=NEW_FILE, required=True, help="Where to write the policy.")
@click.option(
    "--method",
    type=_Method(_METHODS),
    help="By default, backward induction if there is a horizon, and otherwise policy iteration.",
)
@click.option("--discount", type=click.FloatRange(0, 1), help="Replaces the model's. Without either, 1.")
@click.option("--horizon", type=click.IntRange(1), help="The number of periods; replaces the model's.")
@click.option("--name", help="Replaces the model's name, or the one taken from the file's.")
@click.option("--version", type=click.IntRange(1, 2**31 - 1), help="Replaces the model's version.")
@click.option("--cases", type=click.IntRange(1), default=10_000, show_default=True, help="For Q-learning.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--report", type=NEW_FILE, help="Write an HTML page of the policy, its convergence and changes."
)
@click.option(
    "--previous", type=EXISTING_FILE, help="The policy that the report compares with. [default: --out]"
)
@json_option
def command(
    model: Path, out: Path, report: Path | None, previous: Path | None, as_json: bool, **request: Any
) -> None:
    """Make a policy from MODEL: a TOML model, arrays in .npz, or logged episodes in .csv."""
    paths = [path.resolve() for path in (model, out, report) if path]
    if len(set(paths)) < len(paths):
        raise VitalgateError("MODEL, --out and --report must be different files")
    # Training makes a great many small objects and no cycles, so collecting would only cost time.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    click.get_current_context().call_on_close(gc.freeze)
    with needs_extra("train"):
        from gateway.policy.safety import failed_tests
        from gateway.policy.view import heading
        from gateway.training.mdp.report import findings, page
        from gateway.training.mdp.train import Request, train

        training = train(model, Request(**request))
        if report:
            before = read_policy(previous) if previous else None
            with suppress(VitalgateError):
                before = before or read_policy(out)
            write_output(report, page(training, before).encode())
    policy = training.policy
    write_output(out, policy.to_json())
    for failure in (failures := list(failed_tests(policy))):
        click.echo(f"Warning: no gateway will take this policy, as {failure}", err=True)
    if not as_json:
        click.echo("\n".join([heading(policy), *findings(training), f"Written to {out}."]))
        return
    fields = {"value": training.value, "method": policy.method, "states": len(policy.rules)}
    if training.optimum is not None:
        fields |= {"optimum": training.optimum, "regret": training.regret}
    print_json(fields | (asdict(training.evidence) if training.evidence else {}) | {"failed_tests": failures})
