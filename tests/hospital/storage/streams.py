"""A home's streams, and all that the hospital can say of them."""

import random
import time
from datetime import UTC

from gateway.charts.window import Window
from gateway.domain.reading import Reading
from gateway.hospital.care.traces import traces
from gateway.hospital.db import tables
from gateway.hospital.export import readings_csv
from gateway.hospital.storage import finding, upkeep

NOON, HOUR, DAY = 1_767_268_800, 3600, 86400


def stream(home, start=NOON, seconds=2 * HOUR, every=60, trusted=True):
    """An oximeter and a strap, with jitter. Now and then both report in the same millisecond."""
    chance, made = random.Random(start), []
    for at in range(start, start + seconds, every):
        at += chance.randrange(50) / 1000
        flags = ("implausible_spo2",) if chance.random() < 0.03 else ()
        values = {"spo2": 55 if flags else chance.randint(92, 99), "heart_rate": chance.randint(60, 90)}
        oximeter = Reading("oximeter", values, interval=1.0, flags=flags, doubtful=chance.random() < 0.05)
        beats = tuple(chance.randint(6000, 9000) / 10 for _ in range(chance.randrange(3)))
        strap = Reading("strap", {"resp_rate": chance.randint(12, 20)}, interval=1.0, rr_ms=beats)
        made += [
            home.record(oximeter, at, trusted),
            home.record(strap, at + chance.choice((0, 0.4)), trusted),
        ]
    return made


def sweep(ward, now=None, kept=None):
    return list(upkeep.sweep(ward.database, kept or ward.settings.retention, now or time.time()))[-1]


def stored(ward, patient="p-001"):
    return ward.do(lambda sql: list(finding.every(sql, finding.Sought(patient))))


def shown(ward, patient="p-001"):
    """The export, the charts and the summaries."""
    spans = ((900, 600), (HOUR - 900, 1800), (0, 3 * HOUR), (-HOUR, DAY), (-20 * DAY, 30 * DAY))
    windows = [Window(NOON + start, NOON + start + length, UTC) for start, length in spans]
    return (
        "".join(readings_csv(ward.database, [patient])),
        [ward.do(traces, patient, each) for each in windows],
        ward.do(finding.first_time, patient),
        *(
            [row[1:] for row in ward.rows(table) if row.patient == patient]
            for table in (tables.periods, tables.hours, tables.latest)
        ),
    )
