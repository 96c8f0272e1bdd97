import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import click

from drills.trial import DRILLS, PROJECT, Skipped, Trial, say

FAMILIES = ("recordings", "crashes", "network", "disks", "clocks", "floods", "endurance")
FAMILIES += ("erasing", "installing", "tutorial", "sandbox", "packages")
# Whatever a drill mounts or starts goes when it does, even if it is killed.
_APART = ("unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")


@click.command()
@click.argument("names", nargs=-1)
@click.option("--quick", is_flag=True, help="Fewer rounds and shorter spans.")
@click.option("--jobs", default=1, help="Drills at a time. More than one spoils the timings.")
@click.option("--python", "pythons", multiple=True, help="For `packages`. It can be repeated.")
@click.option("--inside", type=Path, hidden=True)
def main(names, quick, jobs, pythons, inside):
    """Run the named drills or families of drills, or all of them. It needs root, to mount disks."""
    for family in FAMILIES:
        import_module(f"drills.{family}")
    if inside:
        if os.getpid() != 1:
            raise click.UsageError("--inside is only for a drill's own namespaces")
        return _perform(DRILLS[names[0]], Trial(inside, quick, pythons or (sys.executable,)))
    if unknown := set(names) - {*DRILLS, *FAMILIES}:
        raise click.UsageError(f"there is no {min(unknown)}; choose from {', '.join([*FAMILIES, *DRILLS])}")
    if os.getuid():
        raise click.UsageError("run it with sudo")
    chosen = [n for n, each in DRILLS.items() if not names or {n, each.__module__.split(".")[1]} & set(names)]
    options = ["--quick"] * quick + [f"--python={each}" for each in pythons]
    failed = []
    click.echo("| drill | figure | measured | needed | |\n|---|---|---|---|---|")
    with ThreadPoolExecutor(jobs) as pool:
        for name, rows in zip(chosen, pool.map(lambda name: _rows(name, options), chosen), strict=True):
            for number, row in enumerate(rows):
                cells = ("" if number else name, row["what"], row["measured"], row["needed"])
                click.echo(f"| {' | '.join(cells)} | {'' if row['passed'] else 'FAILED'} |")
            failed += [name] * (not all(row["passed"] for row in rows))
    if failed:
        raise click.ClickException(f"these drills failed: {', '.join(failed)}")
    return None


def _rows(name, options):
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="drill-") as folder:
        line = [*_APART, sys.executable, "-m", "drills", name, *options, "--inside", folder]
        done = subprocess.run(line, cwd=PROJECT, stdout=subprocess.PIPE, text=True)
        rows = [json.loads(each) for each in done.stdout.splitlines() if each.startswith('{"what"')]
        if done.returncode or not rows:
            rows.append({"what": "ran to its end", "measured": "no", "needed": "yes", "passed": False})
        if not all(row["passed"] for row in rows):
            for log in Path(folder).glob("**/*.log"):
                tail = "".join(log.read_text(errors="replace").splitlines(keepends=True)[-30:])
                click.echo(f"--- {name}: {log.name}\n{tail[-6000:]}", err=True)
    click.echo(f"{name} took {time.monotonic() - started:.0f} s", err=True)
    return rows


def _perform(function, trial):
    try:
        asyncio.run(function(trial))
    except Skipped as why:
        say("skipped", str(why))
    except TimeoutError as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if "/drills/" in each.filename]
        for frame in frames[1:]:
            say("waited in vain", f"{Path(frame.filename).name}:{frame.lineno} `{frame.line}`", passed=False)
        sys.exit(1)


main()
