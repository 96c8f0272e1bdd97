"""For each kit: the lowest threshold whose reviews fit the budget, and whether they are worth making.

Only the reviews that the warning adds count, for and against it: those at a reading with NEWS2 under 5.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.stats import poisson

from gateway.training.warning.examples import Examples, Mask
from gateway.training.warning.metrics import NEWS2_ALERT, Scores, caught_by_chance, in_time
from gateway.training.warning.stays import KITS

# The fixed rules take about 2 of the 2.5 that a patient may cost.
REVIEWS_A_MONTH = 0.5
_HOURS_A_MONTH = 30 * 24
# NEWS2 >= 5 is right about twice as often as chance, and a kit must beat that.
_TIMES_CHANCE = 2
# One time in twenty, one of the kits may do so by luck.
_LUCK = 0.05 / len(KITS)
_CANDIDATES = np.geomspace(0.001, 0.999, 700).round(4).tolist()


class Trial(NamedTuple):
    """The patients as one kit would have measured them, scored by networks that never saw them."""

    rows: Examples
    scores: Scores
    news2: Scores

    def among(self, chosen: Mask) -> "Trial":
        rows = Examples._make(column[chosen] for column in self.rows)
        return Trial(rows, self.scores[chosen], self.news2[chosen])

    def added(self, threshold: float | Scores) -> Mask:
        return (self.scores >= threshold) & self.rows.measured & (self.news2 < NEWS2_ALERT)

    def reviews_a_month(self, threshold: float | Scores) -> float:
        """In patients who never become ill. Each rise through the threshold is one, as on a gateway."""
        never_ill = np.isinf(self.rows.until_ill)
        judged = never_ill & self.rows.measured
        above, stay = (self.scores >= threshold)[judged], self.rows.stay[judged]
        goes_on = np.append(False, above[:-1] & (stay[:-1] == stay[1:]))
        reviews = above & ~goes_on & (self.news2[judged] < NEWS2_ALERT)
        return int(reviews.sum()) * _HOURS_A_MONTH / max(1, int(never_ill.sum()))


def within_budget(trial: Trial) -> float:
    place = bisect_left(_CANDIDATES, True, key=lambda each: trial.reviews_a_month(each) <= REVIEWS_A_MONTH)
    return float(_CANDIDATES[min(place, len(_CANDIDATES) - 1)])


def earned(trial: Trial) -> float | None:
    """The threshold within the budget, or None if it catches too few."""
    rows = trial.rows
    if not in_time(rows).any() or not np.isinf(rows.until_ill).any():
        return None
    threshold = within_budget(trial)
    raised = trial.added(threshold)
    caught, ill = (len(np.unique(rows.stay[chosen])) for chosen in (raised & in_time(rows), in_time(rows)))
    to_beat = _TIMES_CHANCE * caught_by_chance(raised, rows) * ill
    return threshold if poisson.sf(caught - 1, to_beat) < _LUCK else None
