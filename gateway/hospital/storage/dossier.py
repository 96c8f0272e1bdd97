"""Everything that is held on one patient, as a ZIP of JSON lines and CSV."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Table, select

from gateway.domain.errors import VitalgateError
from gateway.domain.times import rfc3339
from gateway.hospital import unfinished
from gateway.hospital.db import tables
from gateway.hospital.db.database import Database
from gateway.hospital.export import pages_of_readings, readings_csv
from gateway.hospital.storage.belonging import rows_of

_ABOUT = """\
Everything that the hospital's vitalgate server held on one patient.

Each .jsonl file has one JSON object a line, in UTF-8. A time is in RFC 3339, or in seconds since 1970 (UTC).
A file that would be empty is left out.

patients, stays, assignments   who they are, when they were monitored, and by which gateway
plans                          each version of the care plan
readings.csv                   the readings, for a spreadsheet
readings                       the same, with all that the device said, such as the intervals between beats
periods, hours, latest         summaries of the readings, and the newest of each vital
events                         what the gateway found and did, with ECG strips and lung recordings
alerts, reach, reviews         alerts, who was texted and answered, and the care team's worklist
notes, letters, typed_readings what the care team wrote
audit                          who saw or changed their record
the others                     what was on its way to or from the gateway, or could not be used

It names other people too: relatives, carers and staff.
"""
# These columns hold JSON as text.
_NESTED = {tables.events: "body", tables.plans: "body", tables.documents: "body", tables.orders: "body"}
# A key to what a gateway will answer is the hospital's secret, and says nothing of the patient.
_WITHHELD = {tables.support_orders.c.reply_key}


def save(database: Database, patient: str, path: Path) -> None:
    """To a new file, which appears only once it is whole."""
    if path.exists():
        raise VitalgateError(f"{path} exists; name a new file")
    try:
        with unfinished.folder_beside(path) as scratch:
            (whole := scratch / path.name).touch(0o600)
            _write(database, patient, whole)
            whole.rename(path)
    except OSError as error:
        raise VitalgateError(f"cannot write {path}: {error.strerror}") from None


def _write(database: Database, patient: str, file: Path) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", _ABOUT)
        _add(archive, "readings.csv", (piece.encode() for piece in readings_csv(database, [patient])))
        _add(archive, "readings.jsonl", map(_line, _readings(database, patient)))
        for table, theirs in rows_of(patient).items():
            if table not in (tables.readings, tables.packs):
                _add(archive, f"{table.name}.jsonl", map(_line, _rows(database, table, theirs)))


def _add(archive: ZipFile, name: str, pieces: Iterable[bytes]) -> None:
    rest = iter(pieces)
    if first := next(rest, None):
        with archive.open(name, "w", force_zip64=True) as member:
            member.write(first)
            member.writelines(rest)


def _line(fields: dict[str, Any]) -> bytes:
    return to_json(fields, bytes_mode="base64") + b"\n"


def _readings(database: Database, patient: str) -> Iterator[dict[str, Any]]:
    for page in pages_of_readings(database, patient):
        for each in page:
            yield each._asdict() | {"time": rfc3339(each.time), "details": from_json(each.details or "{}")}


def _rows(database: Database, table: Table, theirs: ColumnElement[bool]) -> Iterator[dict[str, Any]]:
    chosen = (
        select(*(each for each in table.c if each not in _WITHHELD))
        .where(theirs)
        .order_by(*table.primary_key)
    )
    with database.reading() as sql:
        for row in sql.execute(chosen, execution_options={"yield_per": 100}):
            fields = row._asdict()
            if (nested := _NESTED.get(table)) and fields[nested]:
                fields[nested] = from_json(fields[nested])
            yield fields
