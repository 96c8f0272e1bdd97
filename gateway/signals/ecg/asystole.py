"""Tells a heart that has stopped from a lead that has.

Asystole is a line with nothing on it as steep as this patient's beats, straight after good beats. It may
drift, and carry P waves, the noise of muscles, or the spikes of a pacemaker that the heart no longer follows.
A lead that comes off jolts as the beats vanish, starts to hum, or goes exactly flat.
"""

from collections import deque
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from gateway.signals.ecg.beats import Peak
from gateway.signals.ecg.episodes import Episode
from gateway.signals.ecg.step import Step

# Seconds of quiet. With a decision every half second, the shortest raises a pause by its fourth second.
# An irregular pulse has more cause to pause, and a heart that often pauses is given longer still.
_SHORTEST, _IF_IRREGULAR, _LONGEST, _TIMES_USUAL_PAUSE = 3.5, 3.8, 8.0, 2.2
# An irregular pulse's intervals usually change by more than this share.
_STEADY = 0.06
# The latest pauses are no habit: they may be how this arrest began.
_HABIT_AFTER, _HABIT_UNTIL = 30.0, 630.0
# Seconds after the last beat: its T wave is over; a jolt is too late to be why the beats vanished;
# and a line that has not settled is no longer trusted.
_T_WAVE_ENDS, _JOLT_WITHIN, _GIVE_UP = 1.0, 2.0, 15.0
# A quiet line stays under these shares of the usual beat's steepness and height.
_GENTLE, _LOW = 0.4, 0.8
# A jolt moves the baseline by this share of the usual beat's height within a second.
_JOLT = 0.7
# A spike with no beat behind it has under this share of the usual beat's bulk, and of its own height.
_BARE = 0.2
# A pacemaker's spike turns by more than its own height in one sample. The narrowest real beat does not.
_SHARP = 1.0
# In microvolts, however large the beats were: the steepness of any P wave, and the roughness that hum adds.
_STEEPEST_P_WAVE, _HUM = 300, 45
_SURELY_A_BEAT = 0.7
# A lone P wave can fool the beat network, but has under this share of the usual beat's sharpness.
_BLUNT = 0.18
# Good beats between estimates of the usual beat, and behind each. Fewer may be only jolts.
_LEARN_EVERY, _LEARN_FROM = 5, 15
# Beats are alike when their heights are within this ratio.
_ALIKE = 1.5
# Steps in a row that are missing when the connection is lost, or flat when the lead is dead.
_DEAD_STEPS = 3
# Good beats in a row that end an episode.
_TO_END = 4


class _Usual(NamedTuple):
    """This patient's beat, in microvolts."""

    height: float
    bulk: float
    steepness: float
    sharpness: float

    @property
    def gentle(self) -> float:
        return min(_GENTLE * self.steepness, _STEEPEST_P_WAVE)

    def is_p_wave(self, peak: Peak) -> bool:
        unlike_a_beat = peak.belief < _SURELY_A_BEAT or peak.sharpness < _BLUNT * self.sharpness
        return peak.steepness < self.gentle and unlike_a_beat

    def is_spike(self, step: Step) -> bool:
        return step.corner > _SHARP * step.raw_range and step.bulk < _BARE * min(step.raw_range, self.bulk)


class AsystoleDetector:
    def __init__(self) -> None:
        self._learned: list[Peak] = []
        self._usual: _Usual | None = None
        self._beats: deque[float] = deque([0.0], maxlen=_TO_END)
        self._intervals: deque[float] = deque([0.0, 0.0], maxlen=15)
        self._pauses: deque[tuple[float, float]] = deque()
        self._steps: deque[Step] = deque(maxlen=int(3 * _GIVE_UP))
        self._good: deque[bool] = deque(maxlen=_TO_END)
        self._heights: deque[float] = deque(maxlen=2)
        self._raised: Episode | None = None
        self._still_until = 0.0

    @property
    def ongoing(self) -> bool:
        return self._raised is not None

    @property
    def _trusted(self) -> bool:
        """Two of the last three beats were good. The last before an arrest is often odd."""
        return sum(list(self._good)[-3:]) >= 2

    def beat(self, peak: Peak, clean: bool) -> list[Episode]:
        if self._usual and (self._usual.is_p_wave(peak) or self._is_uncaptured(peak, self._usual)):
            return []
        # The verdict on noise is slow to clear, so a plain beat like its neighbours speaks for itself.
        alike = any(1 / _ALIKE < height / (peak.height + 1) < _ALIKE for height in self._heights)
        good = clean or (alike and peak.belief > _SURELY_A_BEAT)
        self._heights.append(peak.height)
        if good and alike:
            self._learn(peak)
        pause = peak.time - self._beats[-1]
        if pause * _TIMES_USUAL_PAUSE > _SHORTEST and good and self._trusted:
            self._pauses.append((peak.time, pause))
        return self.activity(peak.time, good)

    def activity(self, time: float, good: bool) -> list[Episode]:
        """A beat, or a moment of fibrillation."""
        self._good.append(good)
        self._intervals.append(time - self._beats[-1])
        self._beats.append(time)
        if self._raised and sum(self._good) == _TO_END and self._beats[0] > self._still_until:
            over, self._raised = self.so_far(ongoing=False), None
            return over
        return []

    def step(self, step: Step) -> list[Episode]:
        self._steps.append(step)
        while self._pauses and self._pauses[0][0] < step.end - _HABIT_UNTIL:
            self._pauses.popleft()
        last, usual = self._beats[-1], self._usual
        if not usual or step.end - last < _SHORTEST:
            return []
        latest = [self._steps[-back] for back in range(1, _DEAD_STEPS + 1)]
        lost = all(each.has_gap for each in latest)
        if lost or self._jolted(usual) or (step.end - last > _GIVE_UP and not self._raised):
            self._good.clear()
        quiet_for = step.end - self._quiet_since(usual)
        if quiet_for >= _SHORTEST:
            self._still_until = step.end
        trusted = self._trusted and not all(each.flat for each in latest)
        if self._raised or not trusted or quiet_for < self._patience(step.end) or step.ventricular > 0.5:
            return []
        self._raised = Episode("asystole", last, step.end, step.end, ongoing=True)
        return [self._raised]

    def _learn(self, peak: Peak) -> None:
        self._learned.append(peak)
        if len(self._learned) % _LEARN_EVERY == 0:
            del self._learned[:-_LEARN_FROM]
            _, _, *sizes = zip(*self._learned, strict=True)
            self._usual = _Usual(*map(median, sizes))

    def _is_uncaptured(self, peak: Peak, usual: _Usual) -> bool:
        around = (step for step in self._steps if -0.05 < step.end - peak.time < 0.55)
        return peak.bulk < _BARE * usual.bulk and any(map(usual.is_spike, around))

    def _patience(self, now: float) -> float:
        """The seconds of quiet that are asystole in this heart."""
        habit = sorted([0.0, 0.0, *(pause for time, pause in self._pauses if time < now - _HABIT_AFTER)])[-2]
        changes = [abs(after - before) for before, after in pairwise(self._intervals)]
        steady = median(changes) < _STEADY * median(self._intervals)
        return min(_LONGEST, max(_SHORTEST if steady else _IF_IRREGULAR, _TIMES_USUAL_PAUSE * habit))

    def _quiet_since(self, usual: _Usual) -> float:
        last = self._beats[-1]
        before = [step.roughness for step in self._steps if last - 4 < step.end <= last and not step.has_gap]
        hum = _HUM + min(before, default=0)

        def quiet(step: Step) -> bool:
            # The filter is late, so it may still hold the last step's spike.
            gentle = min(step.steepness, step.raw_range) < usual.gentle
            still = gentle and step.raw_range < _LOW * usual.height and step.roughness < hum
            return not step.has_gap and (still or usual.is_spike(step))

        since = (step for step in self._steps if step.end > last + _T_WAVE_ENDS)
        return max((step.end for step in since if not quiet(step)), default=last)

    def _jolted(self, usual: _Usual) -> bool:
        levels = [step.level for step in self._steps if -1 < step.end - self._beats[-1] < _JOLT_WITHIN]
        moves = (abs(after - before) for before, after in zip(levels, levels[2:], strict=False))
        return any(move > _JOLT * usual.height for move in moves)

    def so_far(self, ongoing: bool = True) -> list[Episode]:
        if not self._raised:
            return []
        return [Episode("asystole", self._raised.start, self._still_until, self._raised.raised_at, ongoing)]
