"""Asks for more evidence of a ventricular rhythm from someone who has been on the move.

The artefact of running comes and goes, and at its worst is half believed to be fibrillation. A real arrest is
believed so firmly that it is still raised, and one that comes out of a clean signal is not held back at all.
"""

from collections import deque

from gateway.signals.ecg.conditioning import RATE
from gateway.signals.ecg.step import STEP, Step

# In seconds. The latest signal is left out, or an arrest that looks noisy would count against itself.
_LEFT_OUT, _FADES_IN = 12.0, 10.0
# The mean belief in noise at rest, and on the move.
_STILL, _MOVING = 0.1, 0.3
# On the move, the odds are divided by this.
_DISCOUNT = 7.0


class Unrest:
    def __init__(self) -> None:
        # A signal starts with the handling of its electrodes.
        self._noise = _MOVING
        self._latest = deque(round(_LEFT_OUT * RATE / STEP) * [_MOVING])

    def add(self, step: Step) -> None:
        self._latest.append(step.noise)
        self._noise += STEP / RATE / _FADES_IN * (self._latest.popleft() - self._noise)

    def discounted(self, step: Step) -> Step:
        if self._noise <= _STILL:
            return step
        discount = _DISCOUNT ** min(1, (self._noise - _STILL) / (_MOVING - _STILL))
        ventricular, fibrillation = (
            belief / (belief + discount * (1 - belief)) for belief in (step.ventricular, step.fibrillation)
        )
        return step._replace(ventricular=ventricular, fibrillation=fibrillation)
