"""How well scores foretell illness, hour by hour and as alerts. A score of NaN is an abstention."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from gateway.risk import news2
from gateway.training.warning.examples import Examples, Mask
from gateway.training.warning.stays import Stay

Scores = NDArray[np.floating[Any]]

NEWS2_ALERT = 5
_HOURS_BETWEEN_ALERTS = 6
# The label starts 6 h before onset, so this is the 12 h before onset.
_HOURS_AROUND_LABEL = 6


class Alerts(NamedTuple):
    # The share of ill patients with an alert in the 12 h before onset.
    sensitivity: float
    # For each patient-day of those who never become ill.
    false_alerts: float


def auroc(scores: Scores, ill: Mask) -> float:
    count = int(ill.sum())
    return float((rankdata(scores)[ill].sum() - count * (count + 1) / 2) / count / (len(ill) - count))


def auroc_within_hours(scores: Scores, ill: Mask, hours: Scores) -> float:
    """Compares only rows from the same hour of a stay, so that the length of a stay can earn nothing."""
    areas, weights = [], []
    hours = hours.round()
    for hour in np.unique(hours[ill]):
        same = hours == hour
        if not ill[same].all():
            areas.append(auroc(scores[same], ill[same]))
            weights.append(ill[same].sum())
    return float(np.average(areas, weights=weights)) if areas else 0.5


def in_time(rows: Examples) -> Mask:
    return np.abs(rows.until_ill) <= _HOURS_AROUND_LABEL


def alerts(raised: Mask, rows: Examples) -> Alerts:
    timely, never_ill = in_time(rows), np.isinf(rows.until_ill)
    caught = len(np.unique(rows.stay[raised & timely])) / len(np.unique(rows.stay[timely]))
    count, last = 0, (-1, 0.0)
    for stay, hour in zip(
        rows.stay[raised & never_ill].tolist(), rows.hour[raised & never_ill].tolist(), strict=True
    ):
        if stay != last[0] or hour - last[1] >= _HOURS_BETWEEN_ALERTS:
            count, last = count + 1, (stay, hour)
    return Alerts(caught, count / (int(never_ill.sum()) / 24))


def caught_by_chance(raised: Mask, rows: Examples) -> float:
    """The sensitivity that these alerts would have if illness made no difference to them."""
    never_ill, hours = np.isinf(rows.until_ill), 2 * _HOURS_AROUND_LABEL + 1
    stretches = np.stack([rows.stay, rows.hour // hours], axis=1)
    return len(np.unique(stretches[raised & never_ill], axis=0)) / (int(never_ill.sum()) / hours)


def threshold_for_sensitivity(scores: Scores, rows: Examples, sensitivity: float) -> float:
    timely = in_time(rows)
    highest = np.zeros(rows.stay.max() + 1)
    np.fmax.at(highest, rows.stay[timely], scores[timely])
    return float(np.quantile(highest[np.unique(rows.stay[timely])], 1 - sensitivity, method="lower"))


def news2_totals(stays: Iterable[Stay]) -> Scores:
    """From each vital's last value, however old."""
    scales = news2.scales(spo2_scale_2=False, on_oxygen=False)
    totals = []
    for stay in stays:
        points: dict[str, int] = {}
        for row in stay.rows:
            points |= {
                vital: scales[vital].score(value) for vital, value in row.values.items() if vital in scales
            }
            totals.append(sum(points.values()))
    return np.array(totals, dtype=float)
