"""Run by an earlier release, with its own test helpers: fills a hospital, and prints what it holds."""

import json
import sys
from datetime import UTC
from pathlib import Path

from gateway.domain.reading import Reading
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from gateway.hospital.export import readings_csv
from gateway.hospital.fhir.query import Query
from gateway.hospital.fhir.search import SEARCHABLE
from gateway.hospital.settings import Settings
from gateway.settings import load
from tests.hospital.homes import Ward
from tests.hospital.scene import populate


def said_by(ward):
    query = Query((("patient", "p-005"), ("_count", "1000")), UTC)
    return {
        "csv": "".join(readings_csv(ward.database, ["p-001", "p-005"])),
        "fhir": ward.do(lambda sql: [each.resource for each in SEARCHABLE["Observation"].find(sql, query)]),
    }


if __name__ == "__main__":
    settings = load(Settings, Path(sys.argv[1]))
    with Database(settings.hospital) as database:
        ward = Ward(settings, database)
        home = populate(ward)["p-001"]
        strap = Reading("strap", {"heart_rate": 71}, interval=1.0, rr_ms=(812.5, 790.0))
        ward.readings(home, *(home.record(strap, 1000.25 + n, trusted=False) for n in range(50)))
        rows = {
            table.name: [row._asdict() for row in ward.rows(table)] for table in tables.metadata.sorted_tables
        }
        print(json.dumps({"rows": rows} | said_by(ward)))
