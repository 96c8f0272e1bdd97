"""The model card's figures. Each comes from patients that the scoring networks never saw."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gateway.training.warning.examples import ANY_OTHER_KIT, Mask, examples, mean_log_odds
from gateway.training.warning.metrics import (
    NEWS2_ALERT,
    Scores,
    alerts,
    auroc,
    auroc_within_hours,
    caught_by_chance,
    threshold_for_sensitivity,
)
from gateway.training.warning.recipe import AS_MEASURED, Trainer, can_teach
from gateway.training.warning.thresholds import Trial

Figures = dict[str, str | float]

_SCORE_BANDS = (0, 0.01, 0.02, 0.04, 0.08, 1)
_LONG_STAY = 72
_CUT_TO = 30


def figures(trainer: Trainer) -> Iterator[Figures]:
    # By fold and kit: the thresholds that the other folds would have chosen. NaN is never reached.
    chosen = np.full((trainer.folds.max() + 1, ANY_OTHER_KIT + 1), np.nan)
    for fold in np.unique(trainer.folds):
        chosen[fold] = trainer.thresholds(trainer.folds != fold)
    for name, trial in trainer.trials.items():
        yield _summary(name, trial, chosen[trainer.folds[trial.rows.stay], trial.rows.kit])
    rows, scores, news2 = trainer.trials[AS_MEASURED]
    yield from _across_hospitals(trainer, news2)
    for low, high in pairwise(_SCORE_BANDS):
        if (band := (low <= scores) & (scores < high)).any():
            share, mean, ill = band.mean(), scores[band].mean(), rows.ill[band].mean()
            yield {"test": f"scores from {low} to {high}", "hours": share, "mean_score": mean, "ill": ill}
    yield from _with_history_cut(trainer)


def _summary(test: str, trial: Trial, thresholds: Scores) -> Figures:
    rows, scores, news2 = trial
    scored = rows.scored
    if not rows.ill[scored].any():
        return {"test": test, "abstains": 1 - scored.mean()}
    theirs = alerts(news2 >= NEWS2_ALERT, rows)
    matched = alerts(scores >= threshold_for_sensitivity(scores, rows, theirs.sensitivity), rows)
    added = trial.added(thresholds)
    return {
        "test": test,
        "abstains": 1 - scored.mean(),
        **_ranking(scores, news2, rows.ill, scored),
        "auroc_within_hours": auroc_within_hours(scores[scored], rows.ill[scored], rows.hour[scored]),
        "news2_auroc_within_hours": auroc_within_hours(news2[scored], rows.ill[scored], rows.hour[scored]),
        "news2_sensitivity": theirs.sensitivity,
        "news2_false_alerts": theirs.false_alerts,
        "false_alerts_at_that_sensitivity": matched.false_alerts,
        "sensitivity": alerts((scores >= thresholds) & rows.measured, rows).sensitivity,
        "sensitivity_with_news2_under_5": alerts(added, rows).sensitivity,
        "that_by_chance": caught_by_chance(added, rows),
        "added_reviews_a_month": trial.reviews_a_month(thresholds),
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
