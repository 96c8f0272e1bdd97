"""The end of monitoring.

    active --a discharge--> ending --no urgent alert that its author had not seen--> ended
    ending or ended --a newer plan that is no discharge--> active

While it is ending, monitoring goes on in full. Once it has ended, nothing is judged or stored.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gateway.alerts.desk import AlertDesk
from gateway.domain.careplan import CarePlan, Contact
from gateway.domain.events import TextReceived
from gateway.domain.levels import Monitoring
from gateway.domain.records import ClockRecord, SmsRecord, UpdateRecord
from gateway.domain.texts import FollowText, SendText
from gateway.monitor.parts import Parts

ENDED = "monitoring has ended"
HELD_BACK = "the discharge waits, as an urgent alert is open that its author had not seen"


@dataclass(slots=True)
class Discharge:
    # The plan that comes into force when monitoring ends.
    plan: CarePlan | None = None
    # The revision of each alert that its author saw.
    seen: dict[str, int] = field(default_factory=dict)
    # The run in which monitoring ended.
    ended_in: str | None = None
    # The hospital has since said that the patient is to be erased. A readmission takes that back.
    to_erase: bool = False

    def stage(self, in_force: CarePlan) -> Monitoring:
        if self.ended_in is not None:
            return "ended"
        return "ending" if self.plan or in_force.status == "discharged" else "active"

    def take(self, plan: CarePlan, seen: Mapping[str, int]) -> bool:
        """True if it is the first that waits."""
        is_first = self.plan is None
        if self.plan is None or plan.version >= self.plan.version:
            self.plan = plan
            self.seen |= {alert: max(revision, self.seen.get(alert, 0)) for alert, revision in seen.items()}
        return is_first

    def give_way_to(self, plan: CarePlan) -> None:
        if self.plan and plan.version >= self.plan.version:
            self.plan, self.seen = None, {}

    def covers(self, desk: AlertDesk) -> bool:
        urgent = (alert for alert in desk.open_alerts() if alert.response.urgent)
        return all(self.seen.get(alert.id, -1) >= alert.revision for alert in urgent)

    def lets_out(self, output: object, run: str) -> bool:
        """After the end: the last texts and what became of them, and what puts earlier times right."""
        match output:
            case SmsRecord():
                return output.alert is not None
            case ClockRecord():
                return self.ended_in in (run, *output.earlier_runs)
            case _:
                return isinstance(output, SendText | FollowText | UpdateRecord)


def end_alerts(desk: AlertDesk) -> None:
    """Everyone who was alerted, and a patient who expects help, is told once, of the gravest alert."""
    for text in list(desk.outbox.texts.values()):
        # How an earlier alert ended is still worth hearing.
        if text.alert is None or not desk.state.alerts[text.alert].ending:
            desk.outbox.withdraw(text)
    informed: set[str] = set()
    for alert in sorted(desk.state.alerts.values(), key=lambda each: -each.response.urgency):
        if alert.ending and not alert.response.urgent:
            continue
        asked = (rung := alert.ladder.rungs.get("patient")) and rung.rounds and alert.response.urgent
        waiting: list[Contact] = [*alert.told, *(c for c in alert.contacts if asked and c.role == "patient")]
        if not alert.ending:
            alert.told.clear()
            desk.end(alert, "discharged")
        for contact in waiting:
            if contact.phone not in informed:
                informed.add(contact.phone)
                desk.rounds.queue(contact, "discharged", alert)


def turn_away(parts: Parts, text: TextReceived) -> None:
    """Their words are neither read nor kept."""
    sender = next((each for each in parts.audience.plan.contacts if each.phone == text.sender), None)
    if sender and parts.desk.state.correspondence.is_new(text.id):
        parts.desk.reply(sender, text.body, "not_monitored", parts.audience.subject)
