"""Rewrites the generated parts of the manual: `.venv/bin/python scripts/manual.py`.

Each part stands between `<!-- generated: NAME -->` and `<!-- end -->`. NAME is a key of `PARTS`, or a
`vitalgate replay` command to run from the top of the repository.
"""

import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from gateway.alerts.wording import TEXTS
from gateway.domain.causes import RHYTHMS, SYMPTOMS, Cause
from gateway.domain.limits import DEFAULTS, GRADES, PRESETS, Table
from gateway.domain.questions import DAILY_QUESTIONS, SETS, Question
from gateway.domain.responses import EMERGENCY, RESPONSES, Response
from gateway.domain.times import format_duration
from gateway.risk.softening import ONLY_A_NOTE, ONLY_A_PAGE

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "docs" / "alerts.md", ROOT / "docs" / "risk.md", ROOT / "docs" / "questions.md"]
_PART = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_TIMELINE_ROW = re.compile(r"^  \d{4}-\d\d-\d\d (\d\d:\d\d:\d\d.*)", re.MULTILINE)


def _when(seconds: float) -> str:
    return f"after {format_duration(seconds)}" if seconds else "at once"


def _steps(row: Response) -> list[str]:
    turns = sorted(row.turns.items(), key=lambda turn: turn[1])
    return [
        f"{', '.join(role for role, _ in roles)} {_when(wait)}"
        for wait, roles in groupby(turns, key=lambda turn: turn[1])
    ]


def _told(row: Response) -> str:
    steps = _steps(row)
    if row.handed_over_by:
        steps = ["the worklist at once", *(f"{step} if the hospital lacks it" for step in steps)]
    if row.emergency_after is not None:
        steps.append(f"an emergency {_when(row.emergency_after)}")
    if row.spacing:
        steps.append(f"one alert for a cause in {format_duration(row.spacing)}")
    return "; ".join(steps) or "nobody"


def _repeats(row: Response) -> str:
    if row.repeats is None:
        return "`repeat_after`"
    waits = [format_duration(wait) for wait in row.repeats]
    return ", ".join([*waits[:-1], f"every {waits[-1]}"]) if waits else "none"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *rows))


def meanings() -> str:
    return _table(
        ("Response", "`kind`", "For", "Level", "Ended by"),
        (
            (f"**{row.title}**", f"`{row.kind}`", row.purpose, row.level or "unchanged", row.ends)
            for row in RESPONSES.values()
        ),
    )


def timings() -> str:
    return _table(
        ("Response", "Who is told", "Repeats after", "The hospital pages", "Can be silenced"),
        (
            (
                f"**{row.title}**",
                _told(row),
                _repeats(row),
                "never" if row.hospital_pages_after is None else _when(row.hospital_pages_after),
                "yes" if row.can_be_silenced else "no",
            )
            for row in RESPONSES.values()
        ),
    )


def diagram() -> str:
    lines = ["flowchart LR"]
    for row in (row for row in RESPONSES.values() if row.urgent):
        steps = (f'{row.kind}_{place}["{step}"]' for place, step in enumerate(_steps(row)))
        chain = " --> ".join([f'{row.kind}(["{row.title}"])', *steps])
        if row.emergency_after is not None:
            chain += f' -->|"unanswered {_when(row.emergency_after)}"| {EMERGENCY.kind}'
        lines.append(f"    {chain}")
    return "\n".join(["```mermaid", *lines, "```"])


def _limit_rows(table: Table) -> Iterable[list[str]]:
    for kind, vital in dict.fromkeys((kind, vital) for kind, vital, _ in table):
        cells = (table.get((kind, vital, grade), "").replace("; ", "<br>") for grade in GRADES)
        yield [f"{kind} `{vital}`", *cells]


def limits() -> str:
    return _table(("", *(row.title for row in GRADES.values())), _limit_rows(DEFAULTS))


def presets() -> str:
    rows = ([f"`{name}`", *row] for name, table in PRESETS.items() for row in _limit_rows(table))
    return _table(("Preset", "", *(row.title for row in GRADES.values())), rows)


def other_causes() -> str:
    def names(causes: Iterable[Cause], row: Response) -> str:
        return ", ".join(f"`{cause}`" for cause in causes if cause.response is row)

    rows = (
        (row.title, names(SYMPTOMS.values(), row), names(RHYTHMS.values(), row)) for row in RESPONSES.values()
    )
    table = _table(("Response", "Symptom", "[Rhythm](ecg.md)"), (row for row in rows if any(row[1:])))
    learned = "[Prediction](prediction.md) and a child's [lung sounds](lung-sounds.md)"
    return f"{table}\n\n{learned} raise a review at most."


def softening() -> str:
    kinds = (("a review or a page", "a note", ONLY_A_NOTE), ("a check", "a page", ONLY_A_PAGE))
    return _table(
        ("For", "This", "Is only", "Within this of the usual", "And no further than"),
        (
            (cause.words, was, becomes, f"{allowance.close:g}", f"{allowance.floor:g}")
            for was, becomes, table in kinds
            for cause, allowance in table.items()
        ),
    )


def questions() -> str:
    def answers(question: Question) -> str:
        return "<br>".join(
            f"{token} `{name}`: {TEXTS[f'ask_{question.name}_{name}']}"
            + (" (**pages**)" if question.choice(name).pages else "")
            for token, name in question.by_text.items()
        )

    def sets(name: str) -> str:
        return ", ".join(each.title for each in SETS.values() if name in each.questions)

    rows = ((f"`{n}`", sets(n), TEXTS[f"ask_{n}"], answers(each)) for n, each in DAILY_QUESTIONS.items())
    return _table(
        ("Question", "Sets", "She is asked", "Answers: by text, in a rule, and as she sees them"), rows
    )


def question_rules() -> str:
    rows = ((f"`{name}`", "<br>".join(each.rules)) for name, each in SETS.items())
    return _table(("Set", "Each of these makes a review"), rows)


def timeline(command: str) -> str:
    """Replay's own timeline, without the date and wrapped to fit the page."""
    arguments = [sys.executable, "-m", "gateway", *command.split()[1:]]
    played = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, check=False)
    rows = _TIMELINE_ROW.findall(played.stdout)
    if played.returncode or played.stderr or not rows:
        raise SystemExit(f"`{command}` did not play cleanly: {played.stderr}")
    wrapped = (textwrap.fill(row, 110, subsequent_indent=" " * 22, break_on_hyphens=False) for row in rows)
    return "\n".join(["```console", f"$ {command}", *wrapped, "```"])


PARTS = {
    part.__name__: part
    for part in (
        meanings,
        timings,
        diagram,
        limits,
        other_causes,
        softening,
        presets,
        questions,
        question_rules,
    )
}


def regenerated(page: str) -> str:
    def rewrite(part: re.Match[str]) -> str:
        opening, name, closing = part.groups()
        return f"{opening}{timeline(name) if name.startswith('vitalgate ') else PARTS[name]()}\n{closing}"

    return _PART.sub(rewrite, page)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page.read_text()))
