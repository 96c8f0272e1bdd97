"""PhysioNet's WFDB records: a header, a signal file and, for training, annotations.

The `wfdb` package takes longer to import than a half-hour record takes to analyse, so the common formats
are read here.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Array

MOST_SAMPLES = 100_000_000
_MOST_HEADER_BYTES = 100_000
_MICROVOLTS = {"v": 1e6, "mv": 1e3, "uv": 1.0}
_FORMAT = re.compile(r"(\d+)(?:x1)?(?:\+(\d+))?")
_GAIN = re.compile(r"([-+.\deE]+)(?:\((-?\d+)\))?(?:/(\S+))?")


def _unpack_212(data: Array) -> Array:
    """Two 12-bit samples in three bytes."""
    low, shared, high = np.pad(data, (0, -len(data) % 3)).reshape(-1, 3).T.astype(np.int16)
    pairs = np.stack([low | (shared & 0x0F) << 8, high | (shared & 0xF0) << 4], axis=1)
    return np.asarray((pairs.ravel() << 4) >> 4)


# For each format: the bits of a sample, and how to unpack them. The lowest value means "missing".
_FORMATS: dict[int, tuple[int, Callable[[Array], Array]]] = {
    16: (16, lambda data: data.view("<i2")),
    32: (32, lambda data: data.view("<i4")),
    80: (8, lambda data: data.astype(np.int16) - 128),
    212: (12, _unpack_212),
}


class Lead(NamedTuple):
    file: str
    format: int
    offset: int
    gain: float
    baseline: int
    unit: str


class Header(NamedTuple):
    path: Path
    rate: float
    # Zero where the header does not say.
    length: int
    leads: list[Lead]


def read_header(path: Path) -> Header:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MOST_HEADER_BYTES)
    lines = [words for line in text.splitlines() if (words := line.partition("#")[0].split())]
    try:
        name, count, rate, length = (lines[0] + ["250", "0"][len(lines[0]) - 2 :])[:4]
        if "/" in name:
            raise VitalgateError(f"{path} is a record of several segments; give the segments' own headers")
        leads = [_lead(lines[1 + index]) for index in range(int(count))]
        return Header(path, float(rate.partition("/")[0]), max(0, int(length)), leads)
    except (ValueError, IndexError):
        raise VitalgateError(
            f"{path} is not a WFDB header with one sample a frame; check that it is the record's .hea file"
        ) from None


def _lead(words: list[str]) -> Lead:
    file, layout, scale, _, zero = (words + ["0", "0", "0"][len(words) - 2 :])[:5]
    stored, scaled = _FORMAT.fullmatch(layout), _GAIN.fullmatch(scale)
    if not stored or not scaled:
        raise ValueError(words)
    gain, baseline = float(scaled[1]) or 200, int(scaled[2] or zero)
    if not 1e-6 < abs(gain) < 1e15 or abs(baseline) > 1e15 or "\0" in file:
        raise ValueError(words)
    return Lead(file, int(stored[1]), int(stored[2] or 0), gain, baseline, scaled[3] or "mV")


def read_lead(header: Header, index: int) -> Array:
    """In microvolts, with NaN for missing samples."""
    if index >= len(header.leads):
        raise VitalgateError(f"{header.path} has {len(header.leads)} signals, so no lead {index + 1}")
    lead = header.leads[index]
    if lead.unit.lower() not in _MICROVOLTS:
        raise VitalgateError(
            f"signal {index + 1} of {header.path} is in {lead.unit}, so it is no ECG; choose one with --lead"
        )
    if lead.format not in _FORMATS:
        known = ", ".join(map(str, _FORMATS))
        raise VitalgateError(f"{header.path} is in WFDB format {lead.format}; convert it to one of {known}")
    sharing = [number for number, other in enumerate(header.leads) if other.file == lead.file]
    stored = _frames(header, lead, len(sharing))[:, sharing.index(index)]
    microvolts = stored.astype(np.float32)
    microvolts -= lead.baseline
    microvolts *= _MICROVOLTS[lead.unit.lower()] / lead.gain
    microvolts[stored == -(2 ** (_FORMATS[lead.format][0] - 1))] = np.nan
    return microvolts


def _frames(header: Header, lead: Lead, width: int) -> Array:
    bits, unpack = _FORMATS[lead.format]
    path = header.path.parent / lead.file
    held = max(0, path.stat().st_size - lead.offset) * 8 // (bits * width)
    length = header.length or held
    if length * width > MOST_SAMPLES:
        raise VitalgateError(f"{path} holds over {MOST_SAMPLES:,} samples; split it into shorter records")
    if held < length:
        raise VitalgateError(f"{path} holds {held:,} of the {length:,} samples in its header; copy it again")
    data = np.fromfile(path, np.uint8, count=-(-length * width * bits // 8), offset=lead.offset)
    return unpack(data)[: length * width].reshape(length, width)


class Annotations(NamedTuple):
    """Times are in seconds. `rhythms` gives each rhythm's start and name, such as "AFIB"."""

    beats: Array
    ventricular: Array
    rhythms: list[tuple[float, str]]


_BEAT_CODES = frozenset([*range(1, 14), 25, 30, 34, 35, 38, 41])
_VENTRICULAR_CODES = (5, 10, 41)
_SKIP, _TEXT = 59, 63


def read_annotations(header: Header) -> Annotations:
    """The record's `.atr` file: 16-bit words, each a 6-bit code and the samples since the last."""
    data = header.path.with_suffix(".atr").read_bytes()
    words = np.frombuffer(data, "<u2").tolist()
    beats, codes, rhythms = [], [], []
    sample = place = 0
    while place < len(words):
        code, value = divmod(words[place], 1024)
        place += 1
        if code == _SKIP:
            sample += ((words[place] << 16 | words[place + 1]) ^ 2**31) - 2**31
            place += 2
        elif code == _TEXT:
            text = data[2 * place : 2 * place + value].rstrip(b"\0").decode("latin-1")
            if text.startswith("("):
                rhythms.append((sample / header.rate, text[1:]))
            place += (value + 1) // 2
        elif code < _SKIP:
            sample += value
            if code in _BEAT_CODES:
                beats.append(sample)
                codes.append(code)
    return Annotations(np.array(beats) / header.rate, np.isin(codes, _VENTRICULAR_CODES), rhythms)
