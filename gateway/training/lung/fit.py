"""Fits the networks, each without some of the people, who then set the thresholds."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Ensemble, Network
from gateway.signals.lung.features import Floats
from gateway.signals.lung.model import ADVENTITIOUS, POOR, LungModel, breath_scores, recording_scores
from gateway.training.lung.batches import TARGETS, Example, batches
from gateway.training.lung.figures import challenge_score
from gateway.training.lung.network import fit_network

Mask = NDArray[np.bool_]

NETWORKS = 4


class Fit:
    def __init__(self, examples: Sequence[Example], steps: int, progress: Callable[[str], None]) -> None:
        people = sorted({each.clip.person for each in examples})
        if len(people) < NETWORKS or len({each.clip.label == "normal" for each in examples}) < 2:
            raise VitalgateError("there are too few people or labels to train on; give the whole of SPRSound")
        self._fold_of = {person: place % NETWORKS for place, person in enumerate(people)}
        self._folds = folds = np.array([self._fold_of[each.clip.person] for each in examples])
        self._whole, self._adult = np.array([(each.clip.whole, each.clip.adult) for each in examples]).T
        self._targets = np.array([TARGETS[each.clip.label] for each in examples], dtype=np.float32)
        self._scores = np.zeros_like(self._targets)
        self._networks = []
        for fold in range(NETWORKS):
            progress(f"Fitting network {fold + 1} of {NETWORKS} for {len(people)} people")
            rng = np.random.default_rng(fold)
            taught = [examples[index] for index in np.flatnonzero(folds != fold).tolist()]
            self._networks.append(fit_network(batches(taught, rng), steps, rng))
            for index in np.flatnonzero(folds == fold).tolist():
                self._scores[index] = _scores(Ensemble(self._networks[-1:]), examples[index])

    def model(self) -> LungModel:
        return self._with_thresholds(self._networks, np.ones_like(self._whole))

    def model_without(self, person: str) -> LungModel:
        """The one network that never heard them, with thresholds from the people of the other folds."""
        if (fold := self._fold_of.get(person)) is None:
            return self.model()
        return self._with_thresholds([self._networks[fold]], self._folds != fold)

    def _with_thresholds(self, networks: Sequence[Network], chosen: Mask) -> LungModel:
        breaths, recordings = (
            _thresholds(self._scores[rows], self._targets[rows], self._adult[rows])
            for rows in (chosen & ~self._whole, chosen & self._whole)
        )
        return LungModel(Ensemble(networks), breaths, recordings)


def _scores(ensemble: Ensemble, unseen: Example) -> Floats:
    frames = unseen.versions[0]
    return recording_scores(ensemble, [frames]) if unseen.clip.whole else breath_scores(ensemble, frames)


def _thresholds(scores: Floats, targets: Floats, adult: Mask) -> Floats:
    """Wheeze and crackle are told apart only in what is adventitious, so only that sets their thresholds."""
    thresholds = np.zeros(targets.shape[1], dtype=np.float32)
    for output in range(len(thresholds)):
        judged = targets[:, ADVENTITIOUS] == 1
        if output in (ADVENTITIOUS, POOR):
            judged = ~np.isnan(targets[:, output])
        found, true = scores[judged, output], targets[judged, output] == 1
        thresholds[output] = _best_threshold(found, true, adult[judged], balanced=output == ADVENTITIOUS)
    return thresholds


def _best_threshold(scores: Floats, true: Mask, adult: Mask, *, balanced: bool) -> float:
    """By the challenge's score if `balanced`, and otherwise by F1. With no true case, nothing passes it."""
    if not true.any():
        return np.inf
    candidates = np.quantile(scores, np.linspace(0, 1, 200))
    raised = scores > candidates[:, None]
    if balanced:
        # A few adults count as much as all the children.
        ages = [age for age in (adult, ~adult) if age.any()]
        merit = np.mean([_challenge_scores(raised[:, age], true[age]) for age in ages], axis=0)
    else:
        merit = 2 * raised[:, true].sum(axis=1) / (raised.sum(axis=1) + true.sum())
    # The middle of the plateau is steadier than its highest point.
    return float(np.median(candidates[merit >= merit.max() - 0.005]))


def _challenge_scores(raised: Mask, true: Mask) -> NDArray[np.float64]:
    right = raised == true
    return challenge_score(*(right[:, kind].sum(axis=1) / max(1, kind.sum()) for kind in (true, ~true)))
