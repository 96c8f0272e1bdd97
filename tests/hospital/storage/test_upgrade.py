"""A hospital that an earlier release filled, with that release's own code, is upgraded and packed whole."""

import json
import os
import subprocess
import sys
import time

import pytest

from gateway.domain.vitals import VITALS
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from tests.hospital.homes import Ward
from tests.hospital.servers import configure
from tests.hospital.storage import as_released
from tests.hospital.storage.streams import DAY, stored, sweep
from tests.support.release import RELEASE, unpack_release

pytestmark = [pytest.mark.slow, pytest.mark.timeout(200)]


def as_rows(ward):
    found = (each for row in ward.rows(tables.patients) for each in stored(ward, row.id))
    return [each._asdict() | {name: each.values.get(name) for name in VITALS} for each in sorted(found)]


@pytest.mark.parametrize("commit", [RELEASE, "f451f5c"])
def test_every_row_export_and_observation_survives(tmp_path, database_url, commit):
    try:
        released = unpack_release(tmp_path / "released", commit, "tests")
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip(f"git's history does not hold {commit} here; fetch the whole history")
    path, settings = configure(tmp_path, database=database_url)
    line = [sys.executable, as_released.__file__, path]
    was = json.loads(subprocess.check_output(line, env=os.environ | released).splitlines()[-1])
    with Database(settings.hospital) as database:
        ward = Ward(settings, database)
        unpacked = as_released.said_by(ward)
        assert sweep(ward, time.time() + DAY).packed == 7 * 361 + 50
        for name, rows in was.pop("rows").items():
            table = tables.metadata.tables[name]
            now = as_rows(ward) if table is tables.readings else [row._asdict() for row in ward.rows(table)]
            assert [
                {column: new[column] for column in old} for old, new in zip(rows, now, strict=True)
            ] == rows
        assert as_released.said_by(ward) == unpacked
    # Release 0.1.0 had no column of flags, and no time of update.
    if commit != RELEASE:
        assert unpacked == was
