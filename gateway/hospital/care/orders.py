"""Orders on their way to a gateway.

An order is sent when it is made, and again whenever a manifest shows that it has not arrived. One that the
gateway refused is sent again only after it restarts, since it may have been upgraded.
"""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update

from gateway.domain.careplan import CarePlan
from gateway.domain.errors import VitalgateError
from gateway.domain.model import STORED
from gateway.domain.records import AlertRecord, UpdateRecord
from gateway.domain.signatures import seal
from gateway.hospital.care import revoked
from gateway.hospital.care.policies import for_a_new_home, mark_taken, newest_taken, was_taken
from gateway.hospital.care.released_plan import fitted
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import AnyRow, gateways, orders, patients, policies
from gateway.wire.messages import Answer, Order, PlanOrder, Summary
from gateway.wire.orders import ORDERS, POLICY, Placed
from gateway.wire.topics import Downward

_SENT_AT_ONCE = 50
# An answer is "unlisted" when one manifest lacks its alert. That one may be older than the alert.
SETTLED = ("confirmed", "unlisted")
_o = orders.c
_IS_DUE = (_o.state == "due") & ~revoked.is_one(_o.gateway)
_FOR_A_GATEWAY = select(orders).where(_o.gateway == bindparam("gateway"))
_WITHDRAWAL = delete(orders).where(_o.gateway == bindparam("gateway"), _o.channel == bindparam("channel"))


def place(sql: Connection, order: Order, subject: str, version: int | None = None) -> None:
    _place(sql, order.gateway, order.channel, subject, version, order.model_dump_json())


def _place(
    sql: Connection, gateway: str, channel: Downward, subject: str, version: int | None, body: str | None
) -> None:
    key = {"gateway": gateway, "channel": channel, "subject": subject}
    upsert(sql, orders, key | {"version": version, "body": body, "state": "due", "refusal": ""})


def send_policy(
    sql: Connection, name: str, version: int, signed: str, only: Collection[str] = ()
) -> list[str]:
    """To the gateways in `only`, or to all. Returns their ids."""
    in_use = set(sql.scalars(select(patients.c.gateway).where(patients.c.gateway.is_not(None))))
    if unknown := set(only) - in_use:
        raise VitalgateError(f"no patient has the gateway {min(unknown)}; see `vitalgate hospital fleet`")
    stored = sql.execute(
        select(policies).where(policies.c.name == name, policies.c.version == version)
    ).first()
    if stored and stored.body != signed:
        raise VitalgateError(
            f"another file was sent as {name} version {version}; give this one a higher version"
            + ("" if was_taken(sql, name, version) else ", or withdraw that one")
        )
    for_all = not only or bool(stored and stored.for_all)
    upsert(sql, policies, {"name": name, "version": version, "body": signed, "for_all": for_all})
    targets = sorted(only or in_use)
    for gateway in targets:
        _place(sql, gateway, POLICY, name, version, None)
    return targets


def withdraw_policy(sql: Connection, name: str, version: int) -> bool:
    """True if a home took it. Its version then stays used up, since that home would take no other."""
    this = (policies.c.name == name, policies.c.version == version)
    if sql.scalar(select(policies.c.version).where(*this).with_for_update()) is None:
        raise VitalgateError(f"{name} version {version} was not sent, or is already withdrawn")
    taken = was_taken(sql, name, version)
    sql.execute((update(policies).values(for_all=False) if taken else delete(policies)).where(*this))
    sent = delete(orders).where(_o.channel == POLICY, _o.subject == name, _o.version == version)
    waiting, instead = sql.scalars(sent.returning(_o.gateway)).all(), for_a_new_home(sql, name)
    for gateway in waiting if instead else ():
        _place(sql, gateway, POLICY, name, instead, None)
    return taken


def start_afresh(sql: Connection, gateway: str) -> None:
    """For a newly assigned gateway: nothing of its last patient's, and the policies that all homes have."""
    sql.execute(delete(orders).where(_o.gateway == gateway))
    for name in sql.scalars(select(policies.c.name).distinct()).all():
        if version := for_a_new_home(sql, name):
            _place(sql, gateway, POLICY, name, version, None)


def withdraw(sql: Connection, gateway: str, channel: Downward) -> None:
    sql.execute(_WITHDRAWAL, {"gateway": gateway, "channel": channel})


def withdraw_subject(sql: Connection, gateway: str, subject: str) -> None:
    sql.execute(delete(orders).where(_o.gateway == gateway, _o.subject == subject))


def reconcile(
    sql: Connection, gateway: str, summary: Summary, *, for_its_patient: bool, restarted: bool
) -> None:
    for order in sql.execute(_FOR_A_GATEWAY, {"gateway": gateway}).all():
        row = ORDERS.get(order.channel)
        if row is None or (row.names_the_patient and not for_its_patient):
            continue
        confirmed = row.confirmed(Placed(order.subject, order.version, order.body), summary)
        if order.channel == POLICY:
            _follow_policy(sql, order, summary.policies.get(order.subject, 0))
        if _is_disputed(order, summary):
            _mark(sql, order, "due" if restarted else "refused")
        elif row.standing:
            if confirmed or restarted or order.state != "refused":
                _mark(sql, order, "confirmed" if confirmed else "due")
        elif order.state in SETTLED and confirmed:
            sql.execute(delete(orders).where(*_this(order)))
        elif order.state in ("sent", "unlisted") and not confirmed:
            _mark(sql, order, "due")
        elif order.state == "sent":
            _mark(sql, order, "unlisted" if order.channel == Answer.channel else "confirmed")


def _is_disputed(order: AnyRow, summary: Summary) -> bool:
    """A refusal is the only sign that a gateway of 0.1.0 has another plan under this version."""
    same_version = order.channel == PlanOrder.channel and order.version == summary.plan_version
    return same_version and order.state == "refused" and summary.plan is None


def _follow_policy(sql: Connection, order: AnyRow, has: int) -> None:
    """A gateway that refused one still gets the newest that other homes took."""
    sent = select(policies.c.version).where(policies.c.name == order.subject)
    if has in sql.scalars(sent).all():
        _policy_taken(sql, order.subject, has)
    if order.state == "refused" and has < (earlier := newest_taken(sql, order.subject, order.version) or 0):
        _place(sql, order.gateway, POLICY, order.subject, earlier, None)


def _policy_taken(sql: Connection, name: str, version: int) -> None:
    """Homes that were enrolled while it had only been refused now get it too."""
    if was_taken(sql, name, version):
        return
    mark_taken(sql, name, version)
    if for_a_new_home(sql, name) == version:
        served = select(_o.gateway).where(_o.channel == POLICY, _o.subject == name, _o.version >= version)
        in_use = select(patients.c.gateway).where(patients.c.gateway.is_not(None))
        for gateway in sql.scalars(in_use.where(patients.c.gateway.not_in(served))).all():
            _place(sql, gateway, POLICY, name, version, None)


def confirm_answer(sql: Connection, gateway: str, record: AlertRecord) -> None:
    """An ending is confirmed by the manifest that no longer lists the alert."""
    if record.change not in ("acknowledged", "declined") or record.role != "doctor":
        return
    this = select(orders).where(_o.gateway == gateway, _o.channel == "answer", _o.subject == record.alert)
    if order := sql.execute(this).first():
        answer = Answer.model_validate_json(order.body)
        # A gateway of 0.1.0 keeps no serial.
        is_its_echo = (record.change, record.by, answer.answer) == ("acknowledged", answer.by, "acknowledge")
        is_applied = record.ward_serial >= answer.serial if record.ward_serial else is_its_echo
        if is_applied and answer.answer in ("acknowledge", "decline"):
            _mark(sql, order, "confirmed")


def settle(sql: Connection, gateway: str, record: UpdateRecord) -> None:
    channel = record.subject if record.subject in ORDERS else POLICY
    for order in sql.execute(select(orders).where(_o.gateway == gateway, _o.channel == channel)).all():
        named = record.subject in (order.subject, POLICY) and record.version in (order.version, None)
        # A manifest with the same version may have come first.
        is_another_plan = channel == PlanOrder.channel and record.version == order.version
        if named and record.accepted:
            if channel == POLICY and record.version:
                _policy_taken(sql, order.subject, order.version)
            _mark(sql, order, "confirmed")
        elif named and (order.state in ("due", "sent") or is_another_plan):
            _mark(sql, order, "refused", record.reason)


def any_due(sql: Connection) -> bool:
    return sql.execute(select(_o.gateway).where(_IS_DUE).limit(1)).first() is not None


def take_due(
    sql: Connection, private_key: str, gateway: str | None = None
) -> list[tuple[str, Downward, bytes]]:
    """For this gateway, or for all. Answers come first."""
    due = select(orders).where(_IS_DUE).order_by(_o.channel).limit(_SENT_AT_ONCE)
    due = due.where(_o.gateway == gateway) if gateway else due
    taken = []
    for order in sql.execute(due.with_for_update(skip_locked=True)).all():
        _mark(sql, order, "sent")
        if order.channel == POLICY:
            file = select(policies.c.body).where(
                policies.c.name == order.subject, policies.c.version == order.version
            )
            sealed = sql.execute(file).scalar_one().encode()
        else:
            sealed = seal(order.channel, _as_it_can_be_read(sql, order), private_key)
        taken.append((order.gateway, order.channel, sealed))
    return taken


def _as_it_can_be_read(sql: Connection, order: AnyRow) -> str:
    """A gateway that says what it understands picks that out for itself."""
    if order.channel == PlanOrder.channel:
        summary = sql.scalar(select(gateways.c.summary).where(gateways.c.id == order.gateway))
        if summary and not summary.get("understands"):
            plan = CarePlan.model_validate(json.loads(order.body)["plan"], context=STORED)
            return json.dumps({"gateway": order.gateway, "plan": fitted(plan).content})
    return str(order.body)


def _this(order: AnyRow) -> tuple[Any, ...]:
    return _o.gateway == order.gateway, _o.channel == order.channel, _o.subject == order.subject


def _mark(sql: Connection, order: AnyRow, state: str, refusal: str = "") -> None:
    if order.state != state:
        # A newer version may have been placed since `order` was read.
        same = _o.version.is_not_distinct_from(order.version)
        sql.execute(update(orders).where(*_this(order), same).values(state=state, refusal=refusal))
