"""Recordings in SPRSound's layout, with their labels in this product's terms."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

from gateway.domain.errors import VitalgateError
from gateway.recordings.lung import read_sound
from gateway.signals.lung.features import RATE, Floats
from gateway.signals.lung.model import LungFinding

_RECORDING_LABELS: dict[str, LungFinding] = {
    "Normal": "normal",
    "CAS": "wheeze",
    "DAS": "crackle",
    "CAS & DAS": "both",
    "Poor Quality": "poor_quality",
}
_BREATH_LABELS: dict[str, LungFinding] = {
    "Normal": "normal",
    "Wheeze": "wheeze",
    "Rhonchi": "wheeze",
    "Stridor": "wheeze",
    "Fine Crackle": "crackle",
    "Coarse Crackle": "crackle",
    "Wheeze+Crackle": "both",
}


@dataclass(frozen=True, slots=True)
class Clip:
    """One breath, or a `whole` recording."""

    person: str
    label: LungFinding
    sound: Floats
    whole: bool
    adult: bool = False

    @property
    def held_out(self) -> bool:
        """True for a fixed quarter of the children, on whom nothing was tuned."""
        return not self.adult and zlib.crc32(self.person.encode()) % 4 == 0


def read_clips(folder: Path, *, adult: bool = False) -> list[Clip]:
    labels = folder / "labels.csv"
    try:
        with labels.open(encoding="utf-8-sig", newline="") as lines:
            return _clips(folder, list(csv.DictReader(lines, restval="")), adult)
    except OSError as error:
        raise VitalgateError(
            f"cannot read {labels}: {error.strerror}; give a folder in SPRSound's layout"
        ) from None
    except KeyError as error:
        raise VitalgateError(f"{labels} lacks a column or has an unknown label: {error}") from None
    except (ValueError, csv.Error) as error:
        raise VitalgateError(f"{labels} is not valid: {error}") from None


def _clips(folder: Path, rows: list[dict[str, str]], adult: bool) -> list[Clip]:
    recordings: dict[str, Clip] = {}
    breaths = []
    for row in rows:
        name, person = row["file"], row["patient"]
        if name not in recordings:
            label = _RECORDING_LABELS[row["record_label"]]
            recordings[name] = Clip(person, label, _read(folder / name), whole=True, adult=adult)
        if row["start_ms"]:
            start, end = (int(row[edge]) * RATE // 1000 for edge in ("start_ms", "end_ms"))
            sound = recordings[name].sound[start:end]
            breaths.append(Clip(person, _BREATH_LABELS[row["event_label"]], sound, whole=False, adult=adult))
    return [*recordings.values(), *breaths]


def _read(path: Path) -> Floats:
    try:
        return read_sound(path)
    except VitalgateError as error:
        raise VitalgateError(f"{path} {error}") from None
