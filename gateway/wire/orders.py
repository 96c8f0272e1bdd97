"""The hospital's orders, one row each: its model, its event, and how it is confirmed. Both ends read it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gateway.domain.events import (
    Answered,
    DischargeOffered,
    ErasureOffered,
    Event,
    HistoryOffered,
    LettersOffered,
    PlanOffered,
    TypedOnTheWard,
    UsualOffered,
)
from gateway.domain.vitals import VITALS
from gateway.wire.messages import (
    Answer,
    DischargeOrder,
    EraseOrder,
    HistoryOrder,
    LetterOrder,
    Order,
    PlanOrder,
    ReadingOrder,
    ReleaseOrder,
    Summary,
    UsualOrder,
)
from gateway.wire.support import SupportOrder


class Placed(NamedTuple):
    """An order as the hospital keeps it."""

    subject: str
    version: int
    # Its model's JSON.
    body: str


class OrderRow(NamedTuple):
    # None for a file that someone else has signed, which goes to the installer as it is.
    model: type[Order] | None
    # What the monitor is told, if anything.
    event: Callable[[Any], Event | None]
    confirmed: Callable[[Placed, Summary], bool]
    # It stays in force, so it is sent again whenever a gateway turns out to have lost it.
    standing: bool = False
    # A gateway that is configured for another patient cannot confirm it.
    names_the_patient: bool = False
    # A gateway that cannot read it says so, in an `update` record.
    refusal_is_reported: bool = False


def _usual_offered(order: UsualOrder) -> UsualOffered | None:
    known = {vital: value for vital, value in order.values.items() if vital in VITALS}
    return UsualOffered(order.patient, known) if known else None


def _release_is_known(placed: Placed, summary: Summary) -> bool:
    serial = ReleaseOrder.model_validate_json(placed.body).serial
    return summary.release is None or summary.release.serial >= serial


POLICY = "policy"
ORDERS = {
    Answer.channel: OrderRow(
        Answer,
        lambda order: Answered(
            order.alert, order.by, "doctor", order.answer, order.revision, serial=order.serial
        ),
        lambda placed, summary: placed.subject not in summary.alerts,
    ),
    PlanOrder.channel: OrderRow(
        PlanOrder,
        lambda order: PlanOffered(order.plan, order.as_sent),
        lambda placed, summary: summary.plan_version >= placed.version,
        standing=True,
        names_the_patient=True,
        refusal_is_reported=True,
    ),
    DischargeOrder.channel: OrderRow(
        DischargeOrder,
        lambda order: DischargeOffered(order.patient, order.version, order.seen),
        lambda placed, summary: summary.monitoring == "ended",
        standing=True,
        names_the_patient=True,
    ),
    EraseOrder.channel: OrderRow(
        EraseOrder,
        lambda order: ErasureOffered(order.patient, order.version),
        # A gateway that has obeyed sends no manifest, so this only shows that the order is of no more use.
        lambda placed, summary: summary.monitoring != "ended",
    ),
    HistoryOrder.channel: OrderRow(
        HistoryOrder,
        lambda order: HistoryOffered(order.patient, order.history),
        lambda placed, summary: summary.history_version >= placed.version,
        names_the_patient=True,
    ),
    LetterOrder.channel: OrderRow(
        LetterOrder,
        lambda order: LettersOffered(order.patient, order.letters),
        lambda placed, summary: summary.letters_version >= placed.version,
        names_the_patient=True,
    ),
    ReadingOrder.channel: OrderRow(
        ReadingOrder,
        lambda order: TypedOnTheWard(order.patient, order.sent, order.readings),
        lambda placed, summary: summary.ward_readings >= placed.version,
        names_the_patient=True,
    ),
    ReleaseOrder.channel: OrderRow(ReleaseOrder, lambda order: None, _release_is_known, standing=True),
    POLICY: OrderRow(
        None,
        lambda file: None,
        lambda placed, summary: summary.policies.get(placed.subject, 0) >= placed.version,
        standing=True,
    ),
    # It is placed anew for each manifest, until one has brought its outcome.
    SupportOrder.channel: OrderRow(SupportOrder, lambda order: None, lambda placed, summary: True),
    UsualOrder.channel: OrderRow(
        UsualOrder,
        _usual_offered,
        lambda placed, summary: not summary.lacks_usual(UsualOrder.model_validate_json(placed.body).values),
        names_the_patient=True,
    ),
}
