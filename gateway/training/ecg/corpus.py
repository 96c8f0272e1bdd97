"""The public recordings, at the working rate, with what is known of each moment."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Array
from gateway.recordings.ecg_wfdb import Header, read_annotations, read_header, read_lead
from gateway.signals.ecg.conditioning import BAND_DELAY, RATE, BandPass, Resampler

DATABASES = ("mitdb", "noise", "vfdb", "cudb", "cinc2015", "cinc2017", "ltafdb", "nsrdb")
FIBRILLATION = ("VF", "VFIB", "VFL")


@dataclass
class Record:
    name: str
    # (leads, samples), in microvolts.
    raw: Array
    # Each rhythm's start and name. "?" is unknown.
    rhythms: list[tuple[float, str]]
    beats: Array = field(default_factory=lambda: np.empty(0))
    ventricular: Array = field(default_factory=lambda: np.empty(0, bool))

    @property
    def seconds(self) -> float:
        return float(self.raw.shape[1] / RATE)

    @cached_property
    def leads(self) -> Array:
        """Filtered as the networks see them, and on time."""
        return np.array([BandPass().feed(lead.astype(float))[BAND_DELAY:] for lead in self.raw], np.float32)


def spans(rhythms: list[tuple[float, str]], names: tuple[str, ...], end: float) -> list[tuple[float, float]]:
    """The stretches that are in any of the named rhythms."""
    edges: list[float] = []
    for start, name in rhythms:
        if (name in names) != len(edges) % 2:
            edges.append(start)
    return list(zip(edges[::2], [*edges[1::2], end], strict=False))


def within(times: Array, stretches: list[tuple[float, float]]) -> Array:
    return np.asarray(np.searchsorted(np.ravel(stretches), times, "right") % 2 == 1)


@dataclass(frozen=True)
class Corpus:
    """The people in `folder` are dealt into `parts`, and this is one. The noise is cut likewise."""

    folder: Path
    part: int = 0
    parts: int = 1

    def headers(self, database: str) -> list[Header]:
        paths = sorted((self.folder / database).glob("*.hea"))
        if not paths:
            raise VitalgateError(
                f"{self.folder / database} holds no WFDB records; see docs/ecg.md for the layout"
            )
        return [
            read_header(path) for path in (paths if database == "noise" else paths[self.part :: self.parts])
        ]

    def table(self, database: str, name: str = "labels.csv") -> list[dict[str, str]]:
        with (self.folder / database / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def _records(self, database: str) -> Iterator[tuple[Header, Record]]:
        for header in self.headers(database):
            leads = [
                Resampler(header.rate).feed(read_lead(header, lead)) for lead in range(len(header.leads))
            ]
            yield header, Record(header.path.stem, np.array(leads, np.float32), [(0, "?")])

    def _annotated(self, database: str) -> Iterator[Record]:
        for header, record in self._records(database):
            record.beats, record.ventricular, rhythms = read_annotations(header)
            record.rhythms += rhythms
            yield record

    @cached_property
    def mitdb(self) -> list[Record]:
        return list(self._annotated("mitdb"))

    @cached_property
    def vfdb(self) -> list[Record]:
        return list(self._annotated("vfdb"))

    @cached_property
    def cudb(self) -> list[Record]:
        episodes = self.table("cudb", "vf_episodes.csv")
        records = []
        for header, record in self._records("cudb"):
            for row in (row for row in episodes if row["record"] == record.name):
                start, end = (int(row[edge]) / header.rate for edge in ("start_sample", "end_sample"))
                record.rhythms += [(start, "VF"), (end, "?")]
            records.append(record)
        return records

    @cached_property
    def cinc2015(self) -> list[Record]:
        """The rhythm is the monitor's alarm and the verdict on it, such as "true Asystole"."""
        verdicts = {"0": "false", "1": "true"}
        names = {
            row["record"]: f"{verdicts[row['true_alarm']]} {row['alarm']}" for row in self.table("cinc2015")
        }
        return self._labelled("cinc2015", names)

    @cached_property
    def cinc2017(self) -> list[Record]:
        return self._labelled("cinc2017", {row["record"]: row["label"] for row in self.table("cinc2017")})

    def _labelled(self, database: str, names: dict[str, str]) -> list[Record]:
        return [Record(each.name, each.raw, [(0, names[each.name])]) for _, each in self._records(database)]

    @cached_property
    def noise(self) -> dict[str, Record]:
        records = {record.name: record for _, record in self._records("noise")}
        for record in records.values():
            record.raw = np.array_split(record.raw, self.parts, axis=1)[self.part]
        return records
