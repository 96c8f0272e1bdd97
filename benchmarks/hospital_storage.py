"""The bytes that a streamed reading takes: python -m benchmarks.hospital_storage [--postgresql]

Real recordings go through ingest an hour at a time, and each hour is packed. A figure is the growth of the
database, with its indexes and summaries, divided by the readings that made it grow.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import numpy as np
from sqlalchemy import bindparam, select, update

from benchmarks.homes import recordings
from gateway.devices import heart_rate
from gateway.domain.reading import Reading
from gateway.hospital.db.database import Database
from gateway.hospital.db.tables import readings
from gateway.hospital.storage import space, upkeep
from gateway.recordings.ecg_wfdb import read_annotations, read_header
from tests.hospital.homes import Ward
from tests.hospital.servers import Postgres, configure

_ROOM_FOR_ROWS = {
    "sqlite": "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size",
    "postgresql": "SELECT pg_total_relation_size('readings')",
}
# In seconds. A packet waits for the radio's next turn, and then for its batch and the network.
_RADIO_DELAY, _DELIVERY_DELAY = (0, 0.05), (0.05, 1.05)
_BEAT_CLOCK = 128
chance = random.Random(1)


def oximeters(data):
    """Each home's readings, by the second."""
    for night in recordings.read(data / "homes" / "nights.csv.gz"):
        rows = ((int(row.time - night.start), row.measured) for row in night)
        yield {second: Reading("oximeter", values, interval=1.0) for second, values in rows if values}


def straps(data):
    """The beats are spread within the recording's coarse ticks, or they would pack better than a strap's."""
    for path in sorted((data / "waveforms" / "nsrdb").glob("*.hea")):
        beats = read_annotations(read_header(path)).beats
        beats = beats - beats[0] + [chance.random() / _BEAT_CLOCK for _ in beats]
        by_second = defaultdict(list)
        for beat, interval in zip(beats[1:].tolist(), np.diff(beats).tolist(), strict=True):
            by_second[int(beat)].append(min(interval, 3) * 1000)
        sent = (heart_rate.decode(heart_rate.encode(60_000 / rr[-1], rr))[0] for rr in by_second.values())
        yield {
            second: Reading("strap", each.values, each.artefacts, 1.0, rr_ms=each.rr_ms)
            for second, each in zip(by_second, sent, strict=True)
        }


def _deliver(ward, home, stream, hour):
    seconds = (each for each in range(hour * 3600, (hour + 1) * 3600) if each in stream)
    stamps = {second: recordings.MIDNIGHT + second + chance.uniform(*_RADIO_DELAY) for second in seconds}
    ward.readings(home, *(home.record(stream[second], at) for second, at in stamps.items()))


def _arrive_one_by_one(sql):
    """A batch shares one time of arrival, which a live stream's readings do not."""
    r = readings.c
    arrivals = [
        {"its_run": run, "its_seq": seq, "updated": taken + chance.uniform(*_DELIVERY_DELAY)}
        for run, seq, taken in sql.execute(select(r.run, r.seq, r.time))
    ]
    sql.execute(
        update(readings).where(r.run == bindparam("its_run"), r.seq == bindparam("its_seq")), arrivals
    )


def _lasting_size(database):
    """Without the room for unpacked rows, which each hour uses again."""
    with database.reading() as sql:
        if sql.dialect.name == "postgresql":
            # As autovacuum would have, within the hour.
            sql.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM")
        return space.size(sql) - sql.exec_driver_sql(_ROOM_FOR_ROWS[sql.dialect.name]).scalar()


def _compacted_size(ward):
    space.compact(ward.database)
    return ward.do(space.size)


def measure(ward, streams, hours):
    homes = [ward.enrol(f"home-{number}", f"p-{number}") for number in range(len(streams))]
    empty, packed, sizes, seconds = _compacted_size(ward), [], [], 0.0
    for hour in range(hours):
        for home, stream in zip(homes, streams, strict=True):
            _deliver(ward, home, stream, hour)
        ward.do(_arrive_one_by_one)
        began = time.process_time()
        *_, done = upkeep.sweep(ward.database, ward.settings.retention, time.time())
        seconds += time.process_time() - began
        packed.append(done.packed)
        sizes.append(_lasting_size(ward.database))
    # The first hour also pays for the first pages of each table.
    running, total = (sizes[-1] - sizes[0]) / sum(packed[1:]), sum(packed)
    return (
        f"{total:,} readings. Bytes a reading: {running:.1f} as it runs,"
        f" {(_compacted_size(ward) - empty) / total:.1f} in all."
        f" Packing one takes {seconds / total * 1e6:.0f} µs of this process's CPU."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the recordings' folder")
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--homes", type=int, default=9)
    parser.add_argument("--hours", type=int, default=7)
    options = parser.parse_args()
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if options.postgresql else None
        for kind in (oximeters, straps):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            _, settings = configure(folder, database=postgres and postgres.new_database())
            streams = list(islice(kind(options.data), options.homes))
            with Database(settings.hospital) as database:
                print(
                    f"{kind.__name__}: {measure(Ward(settings, database), streams, options.hours)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
