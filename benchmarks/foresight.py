"""What trends, the baseline and the early warning each catch, and what they raise for nothing.

Run: .venv/bin/python -m benchmarks.foresight FOLDER [trend|home|ward|speed]...

FOLDER holds the public recordings: sepsis2019, hypoxemia, healthy_spo2, icu_minutes and bidmc, as .csv.gz.
"""

import csv
import gzip
import json
import resource
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from itertools import groupby, islice, pairwise
from pathlib import Path
from statistics import mean, median
from tempfile import NamedTemporaryFile

import numpy as np

from gateway.domain.times import DAY, HOUR, MINUTE
from gateway.domain.vitals import VITALS, screen
from gateway.risk.foresight.outlook import Memory
from gateway.risk.foresight.trend import HOURS, MINUTES, Targets, trends
from gateway.training.warning import metrics
from gateway.training.warning.examples import examples
from gateway.training.warning.stays import read_stays
from tests.foresight.home import CUFF, LIMITS, OXIMETER, USUAL, at_home, live, monitored, watch

TARGETS = Targets.of(LIMITS)
MIDNIGHT = datetime(2026, 1, 1, tzinfo=UTC).timestamp()


def table(*cells):
    print(
        "|",
        " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def recordings(folder, name):
    with gzip.open(folder / f"{name}.csv.gz", "rt") as file:
        for _, rows in groupby(csv.DictReader(file), lambda row: (row["patient"], row.get("oximeter"))):
            yield [
                (float(row["second"]), screen({v: float(row[v]) for v in VITALS if row.get(v)})[0], True)
                for row in rows
            ]


def hourly(stay):
    return [(row.hour * HOUR, row.values, False) for row in stay.rows]


def replay(patients, *options):
    """The lines of `vitalgate replay --json`, and the CPU seconds of its process."""
    with NamedTemporaryFile("w", suffix=".csv") as file:
        writer = csv.DictWriter(file, ["patient", "time", *USUAL])
        writer.writeheader()
        for patient, readings in enumerate(patients):
            for now, values, _ in readings:
                time = datetime.fromtimestamp(MIDNIGHT + now, UTC).isoformat()
                writer.writerow({"patient": f"p{patient}", "time": time, **values})
        file.flush()
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, "-m", "gateway", "replay", file.name, "--json", *options]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return [*map(json.loads, output.splitlines())], sum(
        resource.getrusage(resource.RUSAGE_CHILDREN)[:2]
    ) - before


def trend_outcomes(readings, grain, look_ahead):
    """Each warning's lead on its limit (None if that never came), and the errors of the forecasts."""
    memory, leads, errors, running = Memory(), [], [], set()
    windows, targets = (MINUTES, TARGETS.minutes) if grain == "fine" else (HOURS, TARGETS.hours)
    for now, _ in watch(readings, memory):
        series = getattr(memory.history, grain)
        found = trends(series, now, windows, targets)
        for vital, line, window, limit in found:
            later = [(t - now, values[vital]) for t, values, _ in readings if t > now and vital in values]
            if limit and vital not in running:
                past = (
                    t for t, value in later if t <= 2 * window.horizon and (value - limit) * line.slope > 0
                )
                leads.append(next(past, None))
            if actual := [value for t, value in later if abs(t - look_ahead) <= look_ahead / 8]:
                guesses = (line.forecast(now + look_ahead), series[vital][-1][1])
                errors.append((vital, *(abs(guess - median(actual)) for guess in guesses)))
        running = {trend.vital for trend in found}
    return leads, errors


def trend(folder):
    table(
        "recordings",
        "hours",
        "warnings",
        "came true",
        "median lead, min",
        "false a day",
        "error: trend, no change",
    )
    sets = {
        name: (recordings(folder, name), "fine", 2 * MINUTE)
        for name in ("hypoxemia", "healthy_spo2", "icu_minutes", "bidmc")
    }
    sets["sepsis2019"] = (map(hourly, read_stays([folder / "sepsis2019.csv.gz"])[::10]), "hourly", 4 * HOUR)
    for name, (patients, *options) in sets.items():
        hours, leads, errors = 0.0, [], []
        for readings in patients:
            hours += (readings[-1][0] - readings[0][0]) / HOUR
            its_leads, its_errors = trend_outcomes(readings, *options)
            leads += its_leads
            errors += its_errors
        true = [lead / MINUTE for lead in leads if lead is not None]
        by_vital = {
            v: np.mean([e[1:] for e in errors if e[0] == v], axis=0) for v in sorted({e[0] for e in errors})
        }
        compared = "; ".join(f"{vital} {ours:.1f}, {flat:.1f}" for vital, (ours, flat) in by_vital.items())
        false = (len(leads) - len(true)) / hours * 24
        table(name, round(hours), len(leads), len(true), median(true) if true else "", false, compared)


HOMES = {
    "oximeter and cuff": {},
    "every vital twice a day": {"streams": (), "spots": tuple(USUAL)},
    "oximeter, breathing, temperature patch and cuff": {"streams": (*OXIMETER, "resp_rate", "temperature")},
    "cuff alone": {"streams": (), "spots": CUFF},
    "frail: pulse 88, SpO2 95, respiration 20, 112/62": {
        "streams": (*OXIMETER, "resp_rate"),
        "usual": USUAL | {"heart_rate": 88, "spo2": 95, "resp_rate": 20, "systolic": 112, "diastolic": 62},
    },
}


def replayed(patients):
    lines, _ = replay(patients, "--scores")
    scores = [line["warning"] for line in lines if line["type"] == "score"]
    raised = sum("early-warning" in " ".join(line["reasons"]) for line in lines if line["type"] == "risk")
    return raised, max(filter(None, scores), default=""), f"{scores.count(None) / len(scores):.1%}"


def runs(flags):
    return sum(after and not before for before, after in pairwise([False, *flags]))


def home(folder):
    table("stable for 3 x 30 days", "early warnings", "highest score", "abstains", "unusual spells", "trends")
    for name, kit in HOMES.items():
        months = [list(at_home(30, seed=seed, **kit)) for seed in range(11, 14)]
        spells = Counter()
        for month in months:
            records = [record for _, record in live(monitored(), month)]
            spells["unusual"] += runs(record.baseline == "unusual" for record in records)
            spells["trends"] += runs(bool(record.trends) for record in records)
        table(name, *replayed(months), spells["unusual"], spells["trends"])
    healthy = list(recordings(folder, "healthy_spo2"))
    table("healthy_spo2", *replayed(healthy), "", "")
    paired = [
        [(now, values | {"heart_rate": 72}, True) for now, values, _ in readings] for readings in healthy
    ]
    table("healthy_spo2, given a pulse of 72", *replayed(paired), "", "")

    table("a change from day 10", "found within 2 days, of 10", "median hours")
    for pulse, spo2 in ((10, -1), (15, -2), (20, -3)):
        delays = []
        for seed in range(11, 21):
            shift = {"heart_rate": pulse, "spo2": spo2}
            readings = at_home(
                12, interval=5 * MINUTE, seed=seed, change=lambda now, s=shift: s if now > 10 * DAY else {}
            )
            records = live(monitored(), readings, 5 * MINUTE)
            flagged = (now for now, record in records if now > 10 * DAY and record.unusual)
            delays += [(now - 10 * DAY) / HOUR for now in islice(flagged, 1)]
        table(f"pulse {pulse:+}, SpO2 {spo2:+}", len(delays), median(delays) if delays else "")


def ward(folder):
    """The trend and the baseline as alarms, on a third of the patients. Training measures the warning."""
    stays = [stay for stay in read_stays([folder / "sepsis2019.csv.gz"]) if not stay.fold(3)]
    flags = []
    for stay in stays:
        # No map is drawn in a shorter stay.
        mapped = dict(live(monitored(), hourly(stay))) if stay.rows[-1].hour >= 72 else {}
        unusual = learned = False
        for now, outlook in watch(hourly(stay)):
            if now in mapped:
                unusual, learned = mapped[now].unusual, mapped[now].baseline != "learning"
            flags.append((outlook.record.trends, unusual, learned))
    trending, unusual, learned = np.array([[*map(bool, row)] for row in flags]).T
    rows, news2 = examples(stays), metrics.news2_totals(stays)
    table("alarm", "sepsis caught", "false alerts a patient-day", "ill among its hours, against all")
    for name, raised, among in (
        ("NEWS2 >= 5", news2 >= 5, ...),
        ("NEWS2 >= 7", news2 >= 7, ...),
        ("trend", trending, ...),
        ("unusual, once learned", unusual, learned),
    ):
        considered = type(rows)(*(column[among] for column in rows))
        odds = f"{rows.ill[raised].mean():.1%}, {considered.ill.mean():.1%}"
        table(name, *metrics.alerts(raised[among], considered), odds)


def speed(folder):
    """`replay --scores` on real hourly rows, and whether its scores are those of a direct call."""
    stays = read_stays([folder / "sepsis2019.csv.gz"])
    table("rows", "rows a CPU second", "abstains", "largest difference from a direct call")
    for chosen in (stays[::50], stays[::5]):
        lines, seconds = replay(map(hourly, chosen), "--scores")
        scores = [line["warning"] for line in lines if line["type"] == "score"]
        direct = [outlook.warning for stay in chosen for _, outlook in watch(hourly(stay))]
        gap = max(abs((one or 0) - (other or 0)) for one, other in zip(scores, direct, strict=True))
        table(len(scores), round(len(scores) / seconds), f"{mean(s is None for s in scores):.1%}", gap)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    parts = {part.__name__: part for part in (trend, home, ward, speed)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
        print()
