"""Labelled hourly records, and the same records as a home would have measured them."""

import csv
import gzip
import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from gateway.domain.errors import VitalgateError
from gateway.domain.vitals import screen
from gateway.risk.foresight.features import NORMS
from gateway.risk.foresight.kits import Kit

_REQUIRED = ("patient", "hour", "label")


class Row(NamedTuple):
    hour: float
    values: dict[str, float]
    # From six hours before the illness begins.
    ill: bool


class Stay(NamedTuple):
    patient: str
    hospital: str
    rows: list[Row]

    def fold(self, folds: int) -> int:
        return zlib.crc32(self.patient.encode()) % folds


def read_stays(paths: Iterable[Path]) -> list[Stay]:
    stays: dict[tuple[str, str], Stay] = {}
    for path in paths:
        for patient, hospital, row in _read(path):
            stays.setdefault((patient, hospital), Stay(patient, hospital, [])).rows.append(row)
    for stay in stays.values():
        stay.rows.sort(key=lambda row: row.hour)
    return list(stays.values())


def _read(path: Path) -> Iterator[tuple[str, str, Row]]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            table = csv.DictReader(file, restval="")
            vitals = [name for name in NORMS if name in (table.fieldnames or ())]
            if not vitals or not set(_REQUIRED) <= set(table.fieldnames or ()):
                needed = f"{', '.join(_REQUIRED)} and some of {', '.join(NORMS)}"
                raise VitalgateError(f"{path} needs the comma-separated columns {needed}")
            for cells in table:
                if cells["patient"] or cells["hour"]:
                    yield (
                        cells["patient"],
                        cells.get("hospital", ""),
                        _row(cells, vitals, path, table.line_num),
                    )
    except (OSError, EOFError, UnicodeDecodeError, csv.Error, zlib.error) as error:
        raise VitalgateError(f"cannot read {path} as UTF-8 CSV, plain or .gz: {error}") from None


def _row(cells: dict[str, str], vitals: Sequence[str], path: Path, line: int) -> Row:
    try:
        hour, label = float(cells["hour"]), float(cells["label"])
        values, _ = screen({name: float(cells[name]) for name in vitals if cells[name].strip()})
    except ValueError as error:
        raise VitalgateError(f"{path}, line {line}: {error}; write a number, like 37.5") from None
    if label not in (0, 1) or not math.isfinite(hour):
        raise VitalgateError(f"{path}, line {line}: label must be 0 or 1, and hour a number")
    return Row(hour, values, label == 1)


# The hours between readings of each vital that a home measures.
Routine = dict[str, int]
_WORN_OXIMETER: Routine = {"heart_rate": 1, "spo2": 1}
_CUFF: Routine = {"heart_rate": 12, "systolic": 12, "diastolic": 12}
_OXIMETER, _THERMOMETER = {"heart_rate": 12, "spo2": 12}, {"temperature": 12}
ROUTINES: dict[str, Routine] = {
    "worn oximeter": _WORN_OXIMETER,
    "worn oximeter and thermometer": _THERMOMETER | _WORN_OXIMETER,
    "worn oximeter and cuff": _CUFF | _WORN_OXIMETER,
    "worn oximeter, cuff and thermometer": _CUFF | _THERMOMETER | _WORN_OXIMETER,
    "oximeter": _OXIMETER,
    "oximeter and thermometer": _OXIMETER | _THERMOMETER,
    "cuff": _CUFF,
    "cuff and oximeter": _CUFF | _OXIMETER,
    "cuff and thermometer": _CUFF | _THERMOMETER,
    "cuff, oximeter and thermometer": _CUFF | _OXIMETER | _THERMOMETER,
}
# How a gateway knows each.
KITS = {name: Kit(frozenset(routine), worn=1 in routine.values()) for name, routine in ROUTINES.items()}


def thinned(stay: Stay, routine: Routine, random: Random) -> Stay:
    """Each vital's first value once it is due. Vitals that share an interval fall due together."""
    phase = random.randrange(24)
    taken: dict[str, float] = {}
    rows = []
    for hour, values, ill in stay.rows:
        turns = {vital: (hour + phase) // routine[vital] for vital in values if vital in routine}
        due = {vital: values[vital] for vital, turn in turns.items() if taken.get(vital) != turn}
        taken |= turns
        rows.append(Row(hour, due, ill))
    return stay._replace(rows=rows)
