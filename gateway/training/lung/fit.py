"""Fits the networks, each without some of the children, who then set the thresholds."""

from collections.abc import Callable, Sequence

import numpy as np

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Ensemble
from gateway.signals.lung.features import Floats
from gateway.signals.lung.model import ADVENTITIOUS, POOR, LungModel, breath_scores, recording_scores
from gateway.training.lung.batches import TARGETS, Example, batches
from gateway.training.lung.figures import challenge_score
from gateway.training.lung.network import fit_network

NETWORKS = 4


def fit_model(examples: Sequence[Example], steps: int, progress: Callable[[str], None]) -> LungModel:
    children = sorted({each.clip.child for each in examples})
    if len(children) < NETWORKS or len({each.clip.label == "normal" for each in examples}) < 2:
        raise VitalgateError("there are too few children or labels to train on; give the whole of SPRSound")
    folds = np.array([children.index(each.clip.child) % NETWORKS for each in examples])
    targets = np.array([TARGETS[each.clip.label] for each in examples], dtype=np.float32)
    scores = np.zeros_like(targets)
    networks = []
    for fold in range(NETWORKS):
        progress(f"Fitting network {fold + 1} of {NETWORKS} for {len(children)} children")
        rng = np.random.default_rng(fold)
        taught = [examples[index] for index in np.flatnonzero(folds != fold).tolist()]
        networks.append(fit_network(batches(taught, rng), steps, rng))
        for index in np.flatnonzero(folds == fold).tolist():
            scores[index] = _scores(Ensemble(networks[-1:]), examples[index])
    whole = np.array([each.clip.whole for each in examples])
    return LungModel(
        Ensemble(networks), *(_thresholds(scores[rows], targets[rows]) for rows in (~whole, whole))
    )


def _scores(ensemble: Ensemble, unseen: Example) -> Floats:
    frames = unseen.versions[0]
    return recording_scores(ensemble, [frames]) if unseen.clip.whole else breath_scores(ensemble, frames)


def _thresholds(scores: Floats, targets: Floats) -> Floats:
    """Wheeze and crackle are told apart only in what is adventitious, so only that sets their thresholds."""
    thresholds = np.zeros(targets.shape[1], dtype=np.float32)
    for output in range(len(thresholds)):
        judged = targets[:, ADVENTITIOUS] == 1
        if output in (ADVENTITIOUS, POOR):
            judged = ~np.isnan(targets[:, output])
        found, true = scores[judged, output], targets[judged, output] == 1
        thresholds[output] = _best_threshold(found, true, balanced=output == ADVENTITIOUS)
    return thresholds


def _best_threshold(scores: Floats, true: np.ndarray, *, balanced: bool) -> float:
    """By the challenge's score if `balanced`, and otherwise by F1. With no true case, nothing passes it."""
    if not true.any():
        return np.inf
    candidates = np.quantile(scores, np.linspace(0, 1, 200))
    raised = scores > candidates[:, None]
    hits = raised[:, true].sum(axis=1)
    if balanced:
        merit = challenge_score(hits / true.sum(), 1 - raised[:, ~true].mean(axis=1))
    else:
        merit = 2 * hits / (raised.sum(axis=1) + true.sum())
    # The middle of the plateau is steadier than its highest point.
    return float(np.median(candidates[merit >= merit.max() - 0.005]))
