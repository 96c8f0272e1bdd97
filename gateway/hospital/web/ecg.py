"""An ECG strip as it lies on paper, in millimetres: 25 mm a second, and 10 mm a millivolt where that fits."""

from functools import lru_cache
from statistics import median
from typing import NamedTuple

from gateway.domain.records import StripRecord

_MM_A_SECOND = 25
_SECONDS_A_ROW = 7
# A gateway's longest strip is a minute.
_MOST_ROWS = 9
_ROW_HEIGHT = 30
# Room for the calibration pulse.
_LEFT = 10


class Paper(NamedTuple):
    width: int
    height: int
    mm_a_millivolt: float
    trace: str
    calibration: str
    # The episode's start: its x, and the top and bottom of its row.
    onset: tuple[float, int, int] | None

    def grid(self, millimetres: int) -> str:
        across = (f"M{x} 0V{self.height}" for x in range(0, self.width + 1, millimetres))
        down = (f"M0 {y}H{self.width}" for y in range(0, self.height + 1, millimetres))
        return "".join((*across, *down))


# An open page draws the same strip again every few seconds.
@lru_cache(maxsize=32)
def on_paper(strip: StripRecord, most_rows: int | None) -> Paper | None:
    most_rows = most_rows or _MOST_ROWS
    if not strip.microvolts or not 10 <= strip.rate <= 2000:
        return None
    a_row = round(_SECONDS_A_ROW * strip.rate)
    onset = min(max(strip.onset, 0) * strip.rate, len(strip.microvolts))
    # A strip that is too long is cut to the part around the onset.
    first = int(max(min(onset - a_row * most_rows / 3, len(strip.microvolts) - a_row * most_rows), 0))
    samples = [
        max(min(each, 10**6), -(10**6)) for each in strip.microvolts[first : first + a_row * most_rows]
    ]
    baseline = median(samples)
    reach = sorted(abs(each - baseline) for each in samples)[len(samples) * 99 // 100] / 1000
    gain = next((gain for gain in (10, 5) if reach * gain <= _ROW_HEIGHT / 2), 2.5)
    rows = [samples[start : start + a_row] for start in range(0, len(samples), a_row)]
    trace = calibration = ""
    for number, row in enumerate(rows):
        middle = (number + 0.5) * _ROW_HEIGHT
        calibration += f"M1 {middle}h2v{-gain}h5v{gain}h1"
        trace += "M" + "L".join(
            f"{_LEFT + n / strip.rate * _MM_A_SECOND:.2f} {middle - (each - baseline) / 1000 * gain:.2f}"
            for n, each in enumerate(row)
        )
    row_number, place = divmod(int(onset) - first, a_row)
    mark = (
        _LEFT + place / strip.rate * _MM_A_SECOND,
        row_number * _ROW_HEIGHT,
        (row_number + 1) * _ROW_HEIGHT,
    )
    width = _LEFT + _SECONDS_A_ROW * _MM_A_SECOND
    return Paper(
        width, len(rows) * _ROW_HEIGHT, gain, trace, calibration, mark if row_number < len(rows) else None
    )
