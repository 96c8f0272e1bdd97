"""Concerns that no limit raises: what people say, what the ECG shows, and what the advisers suggest."""

from datetime import date

from gateway.domain.causes import LUNG_SOUNDS, RHYTHMS, Cause
from gateway.domain.events import RhythmChanged
from gateway.domain.reasons import measured, phrase, sign
from gateway.domain.records import LungRecord
from gateway.domain.responses import CHECK, EMERGENCY, QUICK_CHECK, REVIEW, Response, Urgency
from gateway.domain.times import MINUTE
from gateway.risk.concern import Concern, Outcome
from gateway.risk.evidence import Evidence

_ONE_EXAMINATION = 15 * MINUTE
_AFTER_FIBRILLATION = 10 * MINUTE


class Reported:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._concerns, self._clock = evidence, evidence.concerns, evidence.clock

    def said(self, cause: Cause, reason: str, phone: str | None, response: Response | None = None) -> None:
        """Worried words on top of a measured check do not bear it out, but they shorten its clock."""
        measured = (each for each in self._concerns.open.values() if not each.cause.reported)
        hurried = cause.response is CHECK and any(each.urgency == Urgency.CHECK for each in measured)
        response = response or (QUICK_CHECK if hurried else cause.response)
        # A check beneath its own emergency would be news to nobody.
        if cause.origin == "symptom" and self._concerns.get(cause, EMERGENCY):
            response = EMERGENCY
        self._concerns.meet(Concern(cause, response.kind, reason, self._clock.now, phone=phone), anew=True)

    def said_by_others(self, phone: str | None) -> set[Cause]:
        return {each.cause for each in self._concerns.open.values() if each.phone not in (None, phone)}

    def unsaid(self, phone: str | None) -> list[Cause]:
        """Whoever raised a check by their own words can take them back. Returns what that ended."""
        theirs = [
            each
            for each in self._concerns.open.values()
            if each.cause.reported and each.urgency == Urgency.CHECK and each.phone == phone
        ]
        for concern in theirs:
            self._concerns.end(concern, Outcome.WITHDRAWN, self._clock.now)
        return [concern.cause for concern in theirs]

    def rhythm(self, change: RhythmChanged) -> None:
        cause, now = RHYTHMS[change.rhythm], self._clock.now
        if cause.response is EMERGENCY:
            self._lethal_rhythm(cause, change)
        elif change.ongoing and "atrial-fibrillation" not in self._evidence.plan.presets:
            self._concerns.meet(Concern(cause, cause.response.kind, sign(cause), now))
        else:
            self.withdraw(cause, _AFTER_FIBRILLATION)

    def _lethal_rhythm(self, cause: Cause, change: RhythmChanged) -> None:
        """Its end closes nothing: only a clinician can say what it was."""
        concerns, now = self._concerns, self._clock.now
        reason: str = phrase("reason_ecg", sign=sign(cause))
        if not change.ongoing:
            if disputed := concerns.get(cause, QUICK_CHECK):
                disputed.stream = None
        elif not concerns.get(cause, EMERGENCY) and (
            pulse := self._evidence.witness("heart_rate", change.sensor)
        ):
            reason += phrase(
                "reason_but_showed", sensor=pulse.sensor, value=measured("heart_rate", pulse.value)
            )
            check = Concern(cause, QUICK_CHECK.kind, reason, now, stream=change.sensor, doubt="disputed")
            concerns.meet(check, anew=not change.reminder)
        else:
            concerns.meet(Concern(cause, EMERGENCY.kind, reason, now), anew=not change.reminder)

    def suggest(self, cause: Cause, reason: str) -> None:
        """What a learned part finds is never more than a review."""
        self._concerns.meet(Concern(cause, REVIEW.kind, reason, self._clock.now))

    def withdraw(self, cause: Cause, after: float) -> None:
        if (concern := self._concerns.get(cause, REVIEW)) and after:
            concern.stale_at = min(concern.stale_at, self._clock.now + after)
        elif concern:
            self._concerns.end(concern, Outcome.MEASURED_BETTER)

    def lungs(self, heard: LungRecord, today: date) -> None:
        """The model is not proven in adults, so it does not move their level, up or down."""
        if not self._evidence.plan.is_child(today):
            return
        if heard.finding == "normal":
            # A nurse listens at several places in turn, and one clear place does not clear the last.
            concern = self._concerns.get(LUNG_SOUNDS, REVIEW)
            if concern and self._clock.now - concern.last_met > _ONE_EXAMINATION:
                self.withdraw(LUNG_SOUNDS, 0.0)
        elif heard.finding != "poor_quality":
            sounds = "wheeze and crackle" if heard.finding == "both" else heard.finding
            self.suggest(LUNG_SOUNDS, f"lung sounds: {sounds} (by a model trained mostly on children)")
