"""Turns stays into arrays, through the gateway's own history and features."""

from array import array
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gateway.domain.times import HOUR
from gateway.networks.network import Ensemble
from gateway.risk.foresight.features import FEATURE_COUNT, features
from gateway.risk.foresight.kits import kit_in_use
from gateway.risk.foresight.recent import RecentVitals
from gateway.training.warning.stays import KITS, Stay

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

_ABSTAINED = [np.nan] * FEATURE_COUNT
_RESTARTS_EVERY = 48
_KIT_PLACES = {kit: place for place, kit in enumerate(KITS.values())}
ANY_OTHER_KIT = len(KITS)


class Examples(NamedTuple):
    """One entry for each row of each stay, in order."""

    # NaN where the model abstains.
    features: Floats
    # The stay's place in the list.
    stay: NDArray[np.intp]
    hour: NDArray[np.float64]
    ill: Mask
    # Hours until the stay's first `ill` row: negative after it, infinite if there is none.
    until_ill: NDArray[np.float64]
    measured: Mask
    # The place in `KITS` of the kit that a gateway would find in use, or `ANY_OTHER_KIT`.
    kit: NDArray[np.intp]

    @property
    def scored(self) -> Mask:
        return ~np.isnan(self.features[:, 0])


def examples(stays: Iterable[Stay], restarts: Random | None = None) -> Examples:
    """With `restarts`, history is lost at random hours, so that a short one does not mean a short stay."""
    table, facts = array("f"), array("d")
    for index, stay in enumerate(stays):
        history = RecentVitals()
        first_ill = next((row.hour for row in stay.rows if row.ill), np.inf)
        for hour, values, ill in stay.rows:
            if restarts and restarts.random() * _RESTARTS_EVERY < 1:
                history = RecentVitals()
            history.add_spot(hour * HOUR, values)
            table.fromlist(features(history.present_tracks(), hour * HOUR) or _ABSTAINED)
            kit = _KIT_PLACES.get(kit_in_use(history.tracks, hour * HOUR), ANY_OTHER_KIT)
            facts.fromlist([index, hour, ill, first_ill - hour, len(values), kit])
    places, hours, labels, until_ill, counts, kits = np.frombuffer(facts).reshape(-1, 6).T
    rows = np.frombuffer(table, np.float32).reshape(-1, FEATURE_COUNT)
    return Examples(
        rows, places.astype(np.intp), hours, labels > 0, until_ill, counts > 0, kits.astype(np.intp)
    )


def mean_log_odds(ensemble: Ensemble, rows: Floats) -> Floats:
    """A few thousand rows at a time, which stay in the processor's cache."""
    return np.concatenate([ensemble(part)[:, 0] for part in np.array_split(rows, 1 + len(rows) // 2048)])
