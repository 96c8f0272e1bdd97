"""From stays to a calibrated model, by way of networks that each leave out a fifth of the patients."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from gateway.domain.errors import VitalgateError
from gateway.networks.network import Ensemble, Network
from gateway.networks.stored import FORMAT, stored
from gateway.risk.foresight.model import WarningModel
from gateway.training.warning.examples import Examples, Floats, Mask, examples, mean_log_odds
from gateway.training.warning.metrics import Scores, news2_totals
from gateway.training.warning.network import fit
from gateway.training.warning.stays import KITS, ROUTINES, Routine, Stay, thinned
from gateway.training.warning.thresholds import Trial, earned, within_budget

_FOLDS = 5
_NETWORKS = 4
_FEWEST_OF_EACH_KIND = 30
# The share of well hours that is trained on, and the share of those that is also shown thinned.
_WELL_SHARE = 0.4
_HOME_SHARE = 0.25
# An illness does not begin on the hour, so this many hours before its label count as half ill.
_ONSET_HOURS = 6
AS_MEASURED = "as measured"


def can_teach(stays: Sequence[Stay]) -> bool:
    """Whether enough patients become ill, and enough do not, with two or more vitals measured."""
    outcomes = [[row.ill for row in stay.rows if len(row.values) > 1] for stay in stays]
    kinds = [any(labels) for labels in outcomes if labels]
    return min(kinds.count(True), kinds.count(False)) >= _FEWEST_OF_EACH_KIND


class Trainer:
    def __init__(self, stays: Sequence[Stay], steps: int, progress: Callable[[str], None]) -> None:
        if not can_teach(stays):
            raise VitalgateError(
                f"too little data: training needs {_FEWEST_OF_EACH_KIND} patients who become ill and as many "
                "who do not, with two or more vitals in a row"
            )
        self.stays, self.progress, self._steps = stays, progress, steps
        self._generator = np.random.default_rng(0)
        progress(f"Computing the features of {len(stays):,} patients")
        self.rows = rows = examples(stays)
        self._lessons, self._lesson_stays, self._targets = self._prepare_lessons()
        progress("Fitting without each fifth of the patients")
        self.folds = np.array([stay.fold(_FOLDS) for stay in stays])
        self._ensembles = [self.fit(self.folds != fold) for fold in range(_FOLDS)]
        log_odds = self._unseen_log_odds(rows)
        self._slope, self._shift = _calibration(log_odds[rows.scored], rows.ill[rows.scored])
        self.scores = self._calibrated(log_odds)
        progress("Trying each kit")
        self.trials = {name: self._thinned_trial(routine) for name, routine in ROUTINES.items()}
        self.trials[AS_MEASURED] = Trial(rows, self.scores, news2_totals(stays))

    def _thinned_trial(self, routine: Routine) -> Trial:
        random = Random(1)
        stays = [thinned(stay, routine, random) for stay in self.stays]
        rows = examples(stays)
        # One column still tells where the model abstains, in far less memory.
        light = rows._replace(features=rows.features[:, :1].copy())
        return Trial(light, self.unseen_scores(rows), news2_totals(stays))

    def thresholds(self, chosen_stays: Mask) -> list[float | None]:
        """For each of `KITS`, and then for any other kit."""
        *kits, other = (
            trial.among(chosen_stays[trial.rows.stay] & (trial.rows.kit == place))
            for place, trial in enumerate(self.trials.values())
        )
        return [*map(earned, kits), within_budget(other)]

    def _prepare_lessons(self) -> tuple[Floats, NDArray[np.intp], Floats]:
        """Features, stays and targets to train on: as measured, and thinned to a home's kit."""
        random, routines = Random(0), list(ROUTINES.values())
        at_home = (thinned(stay, random.choice(routines), random) for stay in self.stays)
        parts = []
        for stays, share in ((self.stays, 1.0), (at_home, _HOME_SHARE)):
            rows = examples(stays, restarts=random)
            targets = np.where(
                rows.ill, 1, ((rows.until_ill > 0) & (rows.until_ill <= _ONSET_HOURS)) / 2
            ).astype(np.float32)
            # Someone who falls ill days later is no sure example of health.
            chances = np.where(targets, share, share * _WELL_SHARE * np.isinf(rows.until_ill))
            kept = rows.scored & (self._generator.random(len(chances)) < chances)
            parts.append((rows.features[kept], rows.stay[kept], targets[kept]))
        lessons, owners, targets = map(np.concatenate, zip(*parts, strict=True))
        return lessons, owners, targets

    def fit(self, chosen_stays: Mask) -> Ensemble:
        chosen = chosen_stays[self._lesson_stays]
        rows, targets = self._lessons[chosen], self._targets[chosen]
        return Ensemble([fit(rows, targets, self._steps, self._generator) for _ in range(_NETWORKS)])

    def _unseen_log_odds(self, rows: Examples) -> Scores:
        log_odds = np.empty(len(rows.stay))
        for fold, ensemble in enumerate(self._ensembles):
            unseen = self.folds[rows.stay] == fold
            log_odds[unseen] = mean_log_odds(ensemble, rows.features[unseen])
        return log_odds

    def _calibrated(self, log_odds: Scores) -> Scores:
        scores: Scores = expit(log_odds * self._slope + self._shift)
        return scores

    def _with_calibration(self, network: Network) -> Network:
        weights, biases = network.last.weights * self._slope, network.last.biases * self._slope + self._shift
        return Network([*network.hidden, replace(network.last, weights=weights, biases=biases)])

    def unseen_scores(self, rows: Examples) -> Scores:
        """For some version of `stays`: each patient's scores from the networks that left that patient out."""
        return self._calibrated(self._unseen_log_odds(rows))

    def model(self, version: int, credit: str) -> WarningModel:
        """Fitted to every patient, with the calibration and the thresholds that were found on unseen ones."""
        self.progress("Fitting to all the patients")
        everyone = np.ones(len(self.stays), bool)
        networks = self.fit(everyone).networks
        *by_kit, other = self.thresholds(everyone)
        document = {
            "name": "early-warning",
            "format": FORMAT,
            "version": version,
            "trained_on": f"{len(self.scores):,} hours of {len(self.stays):,} patients",
            "credit": credit,
            "threshold": other,
            "kits": [
                {"vitals": sorted(kit.vitals), "worn": kit.worn, "threshold": threshold}
                for kit, threshold in zip(KITS.values(), by_kit, strict=True)
            ],
            "networks": [stored(self._with_calibration(network)) for network in networks],
        }
        return WarningModel.model_validate(document)


def _calibration(log_odds: Scores, ill: Mask) -> tuple[float, float]:
    """Platt's slope and shift."""

    def loss(line: Scores) -> float:
        calibrated = log_odds * line[0] + line[1]
        return float(np.mean(np.logaddexp(0, calibrated) - calibrated * ill))

    slope, shift = minimize(loss, np.array([1.0, -3.0]), tol=1e-7).x
    return float(slope), float(shift)
