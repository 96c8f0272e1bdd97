import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from gateway.cli.common import config_option, json_option, print_json
from gateway.daemon.control_client import NotRunning, ask
from gateway.daemon.vacant import (
    UNFINISHED,
    WAITING,
    has_no_patient,
    is_between_patients,
    is_erasing,
    state_dir,
)
from gateway.domain.signs_of_life import SIGNS_OF_LIFE

_COLOURS = {"normal": "green", "serious": "yellow", "emergent": "red", "unknown": "magenta"}
_DISCHARGE = {
    "ending": "ordered, but monitoring goes on until a clinician has dealt with the urgent alert",
    "ended": "this gateway no longer monitors: it reads no sensor, stores nothing new and alerts nobody",
}


@click.command()
@config_option
@click.option("--watch", is_flag=True, help="Keep it up to date until interrupted.")
@json_option
def command(config_path: Path, watch: bool, as_json: bool) -> None:
    """Show the level, the sensors, the backlog and the open alerts."""
    while True:
        status = _status(config_path)
        if as_json:
            print_json(status)
        else:
            if watch:
                click.clear()
            click.echo("\n".join(_lines(status)))
        if not watch:
            return
        time.sleep(1)


def _status(config_path: Path) -> dict[str, Any]:
    folder = state_dir(config_path)
    try:
        status = {"running": True, **ask(folder, "status")}
    except NotRunning as stopped:
        from gateway.daemon.last_known import last_known

        status = {"running": False, "level": "unknown", **last_known(folder, str(stopped))}
        if has_no_patient(config_path):
            status["reasons"].append(UNFINISHED if is_erasing(config_path) else WAITING)
        return status
    del status["contacts"]
    return status


def _lines(status: dict[str, Any]) -> Iterator[str]:
    level = click.style(status["level"].upper(), fg=_COLOURS[status["level"]], bold=True)
    yield f"Level     {level}: {'; '.join(status['reasons'])}"
    if is_between_patients(status):
        yield from _problems(status)
    elif status["running"]:
        yield from _live_lines(status)
    for alert in status["alerts"]:
        answer = f"{alert['responder']} is responding" if alert["responder"] else "no clinician has answered"
        title = _title(alert["kind"])
        yield f"Alert     {alert['code']} {title}: {'; '.join(alert['causes'].values())} ({answer})"
    if not status["alerts"]:
        yield "Alerts    none open"
    yield f"Backlog   {status['backlog']} records for the hospital, {status['unsent_texts']} texts"


def _title(kind: str) -> str:
    # The table brings pydantic, which takes longer to load than all the rest of this command.
    from gateway.domain.responses import RESPONSES

    return RESPONSES[kind].title if kind in RESPONSES else kind


def _live_lines(status: dict[str, Any]) -> Iterator[str]:
    if discharge := _DISCHARGE.get(status.get("monitoring", "")):
        yield f"Discharge {discharge}"
    news2 = "" if status["news2"] is None else f"; NEWS2 {status['news2']}"
    yield f"Readings  {status['in_words']['values'] or 'none that is fresh'}{news2}"
    for usual in status["in_words"]["usual"] or ["still being learned"]:
        yield f"Usual     {usual}"
    if status["action"]:
        caveat = " (from an illustrative policy)" if status["illustrative"] else ""
        yield f"Advice    {status['action'].replace('_', ' ')}{caveat}"
    for name, sensor in status["sensors"].items():
        yield f"{SIGNS_OF_LIFE[sensor['button']].noun.title():10}{name}: {', '.join(_facts(sensor))}"
    if (ways := status.get("ways")) and status["monitoring"] != "ended":
        yield f"Patient   can be reached by {', '.join(ways)}"
    if seconds := status["button_test_seconds"]:
        yield f"Test      for {seconds} s more, one press of a help button texts nobody"
    yield from _problems(status)
    if not status["clock_trusted"]:
        yield "Problem   clock: not synchronised, so records are marked as having an unsure time"
    policies = "".join(f", {name} {version}" for name, version in status["policies"].items())
    yield f"Versions  care plan {status['plan_version']}{policies}"
    if (status.get("plan") or {}).get("origin") == "hospital":
        yield "Plan      from the hospital, so the file's contacts and [plan] are not used"


def _problems(status: dict[str, Any]) -> Iterator[str]:
    return (f"Problem   {part}: {problem}" for part, problem in status["problems"].items())


def _facts(sensor: dict[str, Any]) -> Iterator[str]:
    silence, signs = sensor["silent_seconds"], SIGNS_OF_LIFE[sensor["button"]]
    if signs.connects:
        yield "connected" if sensor["connected"] else "not connected"
    yield signs.never if silence is None else f"{signs.last} {_ago(silence)}"
    if sensor["battery"] is not None:
        yield f"battery {sensor['battery']}%"


def _ago(seconds: float) -> str:
    return (
        f"{seconds:.0f} s ago"
        if seconds < 120
        else f"{seconds // 3600:.0f} h {seconds % 3600 // 60:.0f} min ago"
    )
