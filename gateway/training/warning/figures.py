"""The model card's figures. Each comes from patients that the scoring networks never saw."""

from collections.abc import Iterator
from itertools import pairwise
from random import Random

import numpy as np

from gateway.training.warning.examples import Examples, Mask, examples, mean_log_odds
from gateway.training.warning.metrics import (
    Scores,
    alerts,
    auroc,
    auroc_within_hours,
    news2_totals,
    threshold_for_sensitivity,
)
from gateway.training.warning.recipe import Trainer, can_teach
from gateway.training.warning.stays import KITS, thinned

Figures = dict[str, str | float]

_NEWS2_ALERT = 5
_SCORE_BANDS = (0, 0.01, 0.02, 0.04, 0.08, 1)
_LONG_STAY = 72
_CUT_TO = 30


def figures(trainer: Trainer) -> Iterator[Figures]:
    rows, scores, news2 = trainer.rows, trainer.scores, news2_totals(trainer.stays)
    yield _summary("as measured", scores, news2, rows, trainer.threshold)
    for name, kit in KITS.items():
        random = Random(1)
        stays = [thinned(stay, kit, random) for stay in trainer.stays]
        sparse = examples(stays)
        yield _summary(name, trainer.unseen_scores(sparse), news2_totals(stays), sparse, trainer.threshold)
    yield from _across_hospitals(trainer, news2)
    for low, high in pairwise(_SCORE_BANDS):
        if (band := (low <= scores) & (scores < high)).any():
            share, mean, ill = band.mean(), scores[band].mean(), rows.ill[band].mean()
            yield {"test": f"scores from {low} to {high}", "hours": share, "mean_score": mean, "ill": ill}
    yield from _with_history_cut(trainer)


def _summary(test: str, scores: Scores, news2: Scores, rows: Examples, threshold: float) -> Figures:
    scored = rows.scored
    if not rows.ill[scored].any():
        return {"test": test, "abstains": 1 - scored.mean()}
    theirs = alerts(news2 >= _NEWS2_ALERT, rows)
    matched = alerts(scores >= threshold_for_sensitivity(scores, rows, theirs.sensitivity), rows)
    default = alerts(scores >= threshold, rows)
    return {
        "test": test,
        "abstains": 1 - scored.mean(),
        **_ranking(scores, news2, rows.ill, scored),
        "auroc_within_hours": auroc_within_hours(scores[scored], rows.ill[scored], rows.hour[scored]),
        "news2_auroc_within_hours": auroc_within_hours(news2[scored], rows.ill[scored], rows.hour[scored]),
        "news2_sensitivity": theirs.sensitivity,
        "news2_false_alerts": theirs.false_alerts,
        "false_alerts_at_that_sensitivity": matched.false_alerts,
        "threshold": threshold,
        "sensitivity": default.sensitivity,
        "false_alerts": default.false_alerts,
    }


def _ranking(scores: Scores, news2: Scores, ill: Mask, scored: Mask) -> Figures:
    lowest = np.where(scored, scores, -np.inf)
    return {
        "auroc": auroc(scores[scored], ill[scored]),
        "auroc_abstentions_lowest": auroc(lowest, ill),
        "news2_auroc": auroc(news2, ill),
    }


def _across_hospitals(trainer: Trainer, news2: Scores) -> Iterator[Figures]:
    rows, hospitals = trainer.rows, np.array([stay.hospital for stay in trainer.stays])
    for hospital in np.unique(hospitals):
        away = hospitals == hospital
        sides = (
            [stay for stay in trainer.stays if (stay.hospital == hospital) == side] for side in (True, False)
        )
        if all(map(can_teach, sides)):
            there = away[rows.stay]
            scores = mean_log_odds(trainer.fit(~away), rows.features[there])
            ranking = _ranking(scores, news2[there], rows.ill[there], rows.scored[there])
            yield {"test": f"hospital {hospital}, trained without it", **ranking}


def _with_history_cut(trainer: Trainer) -> Iterator[Figures]:
    """A model that could tell the length of a record would score the end of a long one lower once cut."""
    lengths = np.array([len(stay.rows) for stay in trainer.stays])
    cut = examples(stay._replace(rows=stay.rows[-_CUT_TO:]) for stay in trainer.stays)
    whole = trainer.scores[lengths.cumsum() - 1]
    short = trainer.unseen_scores(cut)[np.minimum(lengths, _CUT_TO).cumsum() - 1]
    if (long := (lengths >= _LONG_STAY) & ~np.isnan(whole + short)).any():
        yield {
            "test": f"last hour of stays of {_LONG_STAY} h or more",
            "mean_score": whole[long].mean(),
            f"mean_score_from_the_last_{_CUT_TO}_h_alone": short[long].mean(),
        }
