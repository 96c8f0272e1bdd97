"""What a home measures. The fewer the vitals and the rarer the readings, the less far a score can rise."""

from collections.abc import Mapping
from typing import NamedTuple

from gateway.risk.foresight.features import FORGOTTEN_AFTER, Track

# Six hourly values in a row reach this, and readings four times a day never do.
_WEIGHT_WHEN_WORN = 5.0


class Kit(NamedTuple):
    vitals: frozenset[str]
    # Some vital comes about every hour.
    worn: bool


def kit_in_use(tracks: Mapping[str, Track], now: float) -> Kit:
    """By the readings of the last day, not by the devices that are configured."""
    known = [vital for vital, track in tracks.items() if 0.0 <= now - track.at <= FORGOTTEN_AFTER]
    return Kit(frozenset(known), any(tracks[vital].slow_weight >= _WEIGHT_WHEN_WORN for vital in known))
