"""Joins the trends, the baseline and the early warning into what the monitor asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from gateway.domain.causes import EARLY_WARNING
from gateway.domain.findings import Finding
from gateway.domain.limits import Limit
from gateway.domain.records import OutlookRecord
from gateway.domain.vitals import describe
from gateway.risk.foresight.baseline import Baseline
from gateway.risk.foresight.features import features
from gateway.risk.foresight.kits import kit_in_use
from gateway.risk.foresight.model import WarningModel
from gateway.risk.foresight.recent import RecentVitals
from gateway.risk.foresight.trend import HOURS, MINUTES, Targets, Trend, trends
from gateway.risk.usual import Usual


@dataclass(slots=True)
class Memory:
    history: RecentVitals = field(default_factory=RecentVitals)
    baseline: Baseline = field(default_factory=Baseline)


class Outlook(NamedTuple):
    warning: float | None
    worsening: bool
    findings: tuple[Finding, ...]
    explain: Callable[[], OutlookRecord]

    @property
    def record(self) -> OutlookRecord:
        """Costly, so it is built on demand, from the readings observed by then."""
        return self.explain()


class Foresight:
    def __init__(self, memory: Memory, model: WarningModel) -> None:
        self._memory, self._history = memory, memory.history
        self.model = model
        self._limits: Sequence[Limit] = ()
        self._targets = Targets({}, {})

    def observe(self, now: float, values: Mapping[str, float], stream: bool) -> None:
        if stream:
            self._history.add_stream(now, values)
        else:
            self._history.catch_up(now)
            self._history.add_spot(now, values)

    def warning(self, now: float) -> float | None:
        """The early-warning score alone, or None where the model abstains."""
        self._history.catch_up(now)
        row = features(self._history.present_tracks(), now)
        return None if row is None else self.model.scorer.score(row)

    def assess(self, now: float, local_hour: float, usual: Usual, limits: Sequence[Limit]) -> Outlook:
        history = self._history
        if limits is not self._limits:
            self._limits, self._targets = limits, Targets.of(limits)
        warning = self.warning(now)
        findings = self._warn(now, warning)
        unusual = self._memory.baseline.consider(now, local_hour, history.present(now), usual)
        quick = trends(history.fine, now, MINUTES, self._targets.minutes)
        explain = partial(self._record, now, warning, quick, unusual)
        return Outlook(warning, bool(findings or quick or unusual), findings, explain)

    def _warn(self, now: float, score: float | None) -> tuple[Finding, ...]:
        """The only finding: trends and the baseline are too often wrong to change the level."""
        if score is None or (threshold := self._threshold(now)) is None or score < threshold:
            return ()
        behind = ", ".join(self._drivers(now)) or "no single vital"
        return (Finding(EARLY_WARNING, "serious", f"an early warning, from {behind}"),)

    def _threshold(self, now: float) -> float | None:
        return self.model.threshold_for(kit_in_use(self._history.tracks, now))

    def _drivers(self, now: float) -> tuple[str, ...]:
        vitals = self.model.scorer.drivers(self._history.present_tracks(), now)
        return tuple(describe(vital, self._history.fine[vital][-1][1]) for vital in vitals)

    def _record(
        self, now: float, warning: float | None, quick: list[Trend], unusual: Sequence[str]
    ) -> OutlookRecord:
        slow = trends(self._history.hourly, now, HOURS, self._targets.hours)
        by_vital = {trend.vital: trend for trend in (*slow, *quick)}
        return OutlookRecord(
            trends=tuple(map(str, by_vital.values())),
            baseline="learning" if not self._memory.baseline.map else "unusual" if unusual else "usual",
            unusual=tuple(unusual),
            warning=warning,
            warning_threshold=self._threshold(now) or 1.0,
            warning_drivers=self._drivers(now),
            model_version=self.model.version,
        )
