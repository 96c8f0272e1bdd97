"""Columns of numbers as few bytes, and back to the very same bits.

A column is written as the differences between neighbours, less the typical one. Those are small, so their
bytes are laid out by significance, and deflate codes each such plane by itself.
"""

import struct
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

# The number of integers, the first, the typical difference, and the number of planes.
_HEAD = struct.Struct("<IqqB")
# The length of a text, or the scale of a column of floats.
_SIZE = struct.Struct("<I")
# Devices and gateways round to decimals, so most floats are whole numbers once multiplied by one of these.
_SCALES = (1, 10, 100, 1000, 1_000_000)
_MOSTLY = 0.9
_LARGEST_SCALED = 2.0**53


class Writer:
    def __init__(self) -> None:
        self._deflate = zlib.compressobj(strategy=zlib.Z_FILTERED)
        self._pieces: list[bytes] = []

    def text(self, text: bytes) -> None:
        self._add(_SIZE.pack(len(text)) + text)

    def integers(self, column: Integers | NDArray[np.bool_] | Sequence[int]) -> None:
        """Any of 64 bits. Differences wrap round, and so do the sums that undo them."""
        numbers = np.asarray(column, np.int64)
        steps = np.diff(numbers)
        typical = np.sort(steps)[len(steps) // 2] if len(steps) else 0
        steps -= typical
        unsigned = ((steps << 1) ^ (steps >> 63)).astype("<u8")
        width = (int(unsigned.max(initial=0)).bit_length() + 7) // 8
        self._add(_HEAD.pack(len(numbers), numbers[0] if len(numbers) else 0, typical, width))
        for plane in unsigned.view(np.uint8).reshape(-1, 8).T[:width]:
            self._add(plane.tobytes())
            self._pieces.append(self._deflate.flush(zlib.Z_BLOCK))

    def floats(self, column: Sequence[float | None]) -> None:
        """As whole numbers at a decimal scale, and how far the bits of each are from that."""
        numbers = np.array(column, np.float64)
        present = ~np.isnan(numbers)
        numbers = numbers[present]
        scale, scaled = _decimals(numbers)
        self._add(_SIZE.pack(scale))
        for part in (present, scaled, numbers.view(np.int64) - (scaled / scale).view(np.int64)):
            self.integers(part)

    def finish(self) -> bytes:
        return b"".join(self._pieces) + self._deflate.flush()

    def _add(self, data: bytes) -> None:
        self._pieces.append(self._deflate.compress(data))


def _decimals(numbers: Floats) -> tuple[int, Integers]:
    """With no scale that fits, the whole numbers are zeros, and the bits carry everything."""
    for scale in _SCALES:
        scaled = np.rint(np.where(abs(numbers) < _LARGEST_SCALED / scale, numbers, 0) * scale)
        if np.count_nonzero(scaled / scale == numbers) >= _MOSTLY * len(numbers):
            return scale, scaled.astype(np.int64)
    return 1, np.zeros(len(numbers), np.int64)


class Reader:
    """Gives back what a `Writer` was given, when asked in the same order."""

    def __init__(self, written: bytes) -> None:
        self._left = memoryview(zlib.decompress(written))

    def text(self) -> bytes:
        return bytes(self._take(self._size()))

    def integers(self) -> Integers:
        count, first, typical, width = _HEAD.unpack(self._take(_HEAD.size))
        steps = np.full(count, typical, np.int64)
        if width:
            planes = np.zeros((count - 1, 8), np.uint8)
            planes.T[:width] = np.frombuffer(self._take(width * (count - 1)), np.uint8).reshape(width, -1)
            unsigned = planes.view("<u8").ravel()
            steps[1:] += (unsigned >> 1).astype(np.int64) ^ -(unsigned & 1).astype(np.int64)
        steps[:1] = first
        return steps.cumsum()

    def floats(self) -> Floats:
        """NaN stands for None."""
        scale, present, scaled, rest = self._size(), self.integers(), self.integers(), self.integers()
        numbers = np.full(len(present), np.nan)
        numbers[present == 1] = ((scaled / scale).view(np.int64) + rest).view(np.float64)
        return numbers

    def _size(self) -> int:
        return int(_SIZE.unpack(self._take(_SIZE.size))[0])

    def _take(self, size: int) -> memoryview:
        taken, self._left = self._left[:size], self._left[size:]
        return taken
