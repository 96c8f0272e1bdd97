"""Opens an ECG or a list of beat intervals, and refuses what is not one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Array
from gateway.recordings.ecg_text import read_numbers
from gateway.recordings.ecg_wfdb import read_header, read_lead
from gateway.signals.ecg.analysis import analyse
from gateway.signals.ecg.irregularity import LONGEST, SHORTEST

_LOWEST_RATE, _HIGHEST_RATE = 50, 10_000
_MOST_HOURS = 72
_MOST_ECG_BYTES, _MOST_RR_BYTES = 250_000_000, 20_000_000
# Two weeks at 100 a minute.
_MOST_INTERVALS = 2_000_000


class Ecg(NamedTuple):
    microvolts: Array
    rate: float

    @property
    def seconds(self) -> float:
        return len(self.microvolts) / self.rate


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VitalgateError(
            f"cannot read {error.filename or path}: {error.strerror}; check the path"
        ) from None


def read_ecg(path: Path, rate: float | None, lead: int = 0) -> Ecg:
    """A WFDB record, named by any of its files or by none of their endings, gives its own rate."""
    with _opening(path):
        is_part = path.suffix in (".hea", ".dat", ".mat", ".atr")
        header_path = path.with_suffix(".hea") if is_part else Path(f"{path}.hea")
        if path.suffix == ".hea" or header_path.is_file():
            header = read_header(header_path)
            rate = _checked_rate(path, header.rate)
            ecg = Ecg(read_lead(header, lead), rate)
        else:
            # A missing file is the first thing to say.
            path.stat()
            rate = _checked_rate(path, rate)
            ecg = Ecg(read_numbers(path, "ecg", _MOST_ECG_BYTES, _MOST_HOURS * 3600 * rate + 1), rate)
    _check(path, ecg)
    return ecg


def _checked_rate(path: Path, rate: float | None) -> float:
    if rate is None:
        raise VitalgateError(f"{path} does not say its sampling rate; give it, such as --rate 130")
    if not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
        raise VitalgateError(
            f"{path}: the rate is {rate:g} Hz, and must be {_LOWEST_RATE} to {_HIGHEST_RATE}"
        )
    return rate


def _check(path: Path, ecg: Ecg) -> None:
    if ecg.seconds > _MOST_HOURS * 3600:
        raise VitalgateError(f"{path} lasts over {_MOST_HOURS} hours; split it into shorter recordings")
    if ecg.seconds < 2:
        raise VitalgateError(f"{path} holds under 2 s of signal; give a longer recording, one sample a line")
    # A dead lead is this small too, but shows no heart when it is magnified.
    span = np.fmax.reduce(ecg.microvolts) - np.fmin.reduce(ecg.microvolts)
    if 0 < span < 30:
        unit, factor = ("millivolts", 1e3) if span > 0.03 else ("volts", 1e6)
        start = Ecg(ecg.microvolts[: round(60 * ecg.rate)] * factor, ecg.rate)
        if analyse(*start).summary.seconds > 0.7 * start.seconds:
            raise VitalgateError(f"{path} seems to be in {unit}; multiply it by {factor:,.0f} for microvolts")


def read_intervals(path: Path) -> list[float]:
    """In milliseconds."""
    with _opening(path):
        numbers = read_numbers(path, "rr", _MOST_RR_BYTES, _MOST_INTERVALS + 1)
    intervals = numbers[~np.isnan(numbers)]
    if (wrong := intervals[(intervals < 0) | (intervals > _MOST_HOURS * 3.6e6)]).size:
        raise VitalgateError(f"{path} holds {wrong[0]:g}, which is no interval; for an ECG use `analyze ecg`")
    if not SHORTEST <= (usual := np.median(intervals)) / 1000 <= LONGEST:
        raise VitalgateError(f"{path}: the usual value is {usual:g}; give beat intervals in ms, such as 800")
    if (tiny := intervals[(intervals > 0) & (intervals < 5)]).size:
        raise VitalgateError(f"{path} holds {tiny[0]:g}; write each interval in ms, with no thousands mark")
    return list(intervals.tolist())
