"""Decides on episodes, step by step, from what the networks saw.

The signal's quality comes first: a step of noise never starts a rhythm's episode, and never ends one.
"""

from collections import deque
from itertools import pairwise

import numpy as np

from gateway.signals.ecg.asystole import AsystoleDetector
from gateway.signals.ecg.beats import Peak
from gateway.signals.ecg.episodes import Episode, Tracker
from gateway.signals.ecg.repetition import repetition
from gateway.signals.ecg.step import Step
from gateway.signals.ecg.unrest import Unrest
from gateway.signals.ecg.ventricular import Beat

# With no beat for this long and no lethal rhythm to explain it, there is no signal.
_NO_SIGNAL = 9.0
# A step gives evidence of at most 0.5, so these are the seconds needed when the network is sure.
_VF_STARTS, _VT_STARTS, _LETHAL_ENDS = 6.0, 22.0, 8.0
_NOISE_STARTS, _NOISE_ENDS = 2.0, 3.0
# Seconds between beats: VT is from 100 to 185 a minute. Faster is as urgent as fibrillation.
_SLOWEST_VT, _FASTEST_VT = 0.6, 0.324
# The beat network's belief when there are distinct beats. It marks the waves of flutter less surely.
_DISTINCT = 0.65
# Waves with no distinct beats are raised as VF, which cannot wait. If they go on repeating with this
# correlation, and more slowly than flutter's 250 a minute, they are renamed VT.
_REPEATS, _FLUTTER = 0.8, 0.24


class Rhythms:
    def __init__(self) -> None:
        self._vf = Tracker("vf", _VF_STARTS, _LETHAL_ENDS)
        self._vt = Tracker("vt", _VT_STARTS, _LETHAL_ENDS)
        self._noise = Tracker("noise", _NOISE_STARTS, _NOISE_ENDS)
        self._asystole = AsystoleDetector()
        self._unrest = Unrest()
        self._recent: deque[float] = deque([-1.0, 0.0], maxlen=8)
        self._familiar: deque[bool] = deque(maxlen=8)
        self._steps: deque[Step] = deque(maxlen=6)
        self._previous: Beat | None = None
        self._spoilt_until = 0.0
        self._clean = True
        self._began_as_vf = False
        # How sure the beat network has lately been.
        self._clarity = 1.0
        # Whether the latest step could be read, and whether its waves are fibrillation and so not beats.
        self.usable = self.fibrillating = False

    def step(self, step: Step) -> list[Episode]:
        self._steps.append(step)
        self._unrest.add(step)
        lethal = self._vf.ongoing or self._vt.ongoing or self._asystole.ongoing
        if not lethal:
            step = self._unrest.discounted(step)
        silent = step.end - self._recent[-1] > _NO_SIGNAL and not lethal and step.ventricular < 0.5
        dead = step.flat or silent
        self.usable = not dead and step.noise < max(0.5, step.ventricular)
        self._clean = step.noise < 0.75 and not self._noise.ongoing
        if not self.usable or step.has_gap or step.ventricular > 0.5:
            self._spoilt_until = max(self._spoilt_until, step.end if step.has_gap else step.middle)
        changes = self._noise.weigh(0.5 if dead else step.noise - 0.5, step.middle, step.end)
        if self.usable and step.fibrillation > 0.5 and self._vf.ongoing:
            changes += self._asystole.activity(step.middle + 1, good=True)
        changes += self._asystole.step(step)
        if not self._vt.ongoing:
            self._began_as_vf = self._vf.ongoing
        beating = step.middle - self._recent[-1] < 2
        vf, vt = self._vf_and_vt(step)
        self.fibrillating = vf > 0.5
        for tracker, belief in ((self._vf, vf), (self._vt, vt)):
            if not tracker.ongoing:
                changes += tracker.weigh(belief - 0.5 if self.usable else -0.25, step.middle, step.end)
            elif self.usable and (belief > 0.5 or beating or self._asystole.ongoing):
                changes += tracker.weigh(belief - 0.5, step.middle, step.end)
        return changes

    def _vf_and_vt(self, step: Step) -> tuple[float, float]:
        """Which of the two a fast ventricular rhythm is, if it is either."""
        if step.ventricular < 0.3:
            return step.ventricular, step.ventricular
        intervals = sorted(after - before for before, after in pairwise(self._recent))
        usual = intervals[len(intervals) // 2]
        organised = step.middle - self._recent[-1] < usual and intervals[-1] < 1.25 * intervals[0]
        if organised and usual > _SLOWEST_VT:
            return 0.0, 0.0
        if organised and usual > _FASTEST_VT and self._clarity > _DISTINCT:
            # Beats of the patient's own shape come from above the ventricles, however wide they are.
            conducted = sum(self._familiar) > len(self._familiar) / 2
            return 0.0, 0.0 if conducted else step.ventricular
        vf = min(step.ventricular, 3 * step.fibrillation)
        if self._began_as_vf and self._repeats():
            return 0.0 if self._vt.ongoing else vf, step.ventricular
        return vf, min(step.ventricular, 1 - vf) if self._vf.ongoing else step.ventricular

    def _repeats(self) -> bool:
        period, likeness = repetition(np.concatenate([step.filtered for step in self._steps]))
        return period > _FLUTTER and likeness > _REPEATS

    def peak(self, peak: Peak) -> list[Episode]:
        """A beat, as soon as it is found."""
        self._recent.append(peak.time)
        self._clarity += 0.25 * (peak.belief - self._clarity)
        return self._asystole.beat(peak, self._clean)

    def beat(self, beat: Beat) -> float | None:
        """A labelled beat. Gives the seconds since the last, if both are normal and the signal was good."""
        self._familiar.append(beat.familiar)
        previous, self._previous = self._previous, beat
        if not previous or previous.ventricular or beat.ventricular or previous.time < self._spoilt_until:
            return None
        return beat.time - previous.time

    def so_far(self) -> list[Episode]:
        detectors = (self._vf, self._vt, self._noise, self._asystole)
        return [episode for detector in detectors for episode in detector.so_far()]
