"""What the ward must know before it relies on a gateway, as alerts and as notices on the pages."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select, update

from gateway.hospital.care import alerts, kinds, retirement
from gateway.hospital.care.patients import note
from gateway.hospital.db import tables
from gateway.hospital.db.parameters import IDS
from gateway.hospital.db.statements import upsert
from gateway.hospital.db.tables import gateways, key_of, patients
from gateway.hospital.ingest.copies import Heard

DUPLICATE, STOPPED = "duplicate", "stopped"
_REASONS = {
    DUPLICATE: "duplicate gateway: two machines are running as {gateway}, as after copying its card, and"
    " either may text. Switch the copy off",
    STOPPED: "the gateway {gateway} has stopped monitoring, and this server has no record of why. If it was"
    " replaced, assign the new one again. Otherwise save the care plan to resume, or discharge the patient",
}
_a, _g, _p = tables.alerts.c, gateways.c, patients.c
_IN_DOUBT = (
    select(_g.id, _p.id, _g.heard)
    .join(patients, _p.gateway == _g.id)
    .where(~_g.heard.contains('"doubts":{}'))
)
_THEIRS_IN_DOUBT = _IN_DOUBT.where(_p.id.in_(IDS))
_OF_EARLIER_GATEWAYS = (
    select(tables.alerts)
    .join(patients, _p.id == _a.patient)
    .where(alerts.OPEN, _a.patient.in_(IDS), _a.gateway.is_distinct_from(_p.gateway))
)


def follow(
    sql: Connection, gateway: str, patient: str, heard: Heard, found: Mapping[str, bool], now: float
) -> None:
    """Each spell of a doubt raises one alert, which ends with it."""
    for cause in [cause for cause in heard.doubts if not found.get(cause)]:
        over = update(tables.alerts).where(_a.key == heard.doubts.pop(cause), alerts.OPEN)
        sql.execute(over.values(ending="cleared"))
        note(sql, patient, f"The alert about the {cause} gateway is over")
    for cause in (cause for cause, holds in found.items() if holds and cause not in heard.doubts):
        key = heard.doubts[cause] = key_of(gateway, f"{cause} since {now}")
        kind, reason = kinds.IN_DOUBT.kind, _REASONS[cause].format(gateway=gateway)
        names = {"key": key, "gateway": gateway, "alert": kind, "patient": patient, "kind": kind}
        times = {"opened": now, "changed": now, "live": True}
        upsert(sql, tables.alerts, names | times | {"causes": [kinds.QUIET.kind], "reasons": [reason]})
        note(sql, patient, f"Alert opened: {reason}")


def about_gateways(sql: Connection, ids: Collection[str] | None = None) -> list[tuple[str, str, str]]:
    """Each gateway, patient and sentence. Closing an alert takes none of them away."""
    in_doubt = sql.execute(_IN_DOUBT if ids is None else _THEIRS_IN_DOUBT, {"ids": list(ids or ())})
    return retirement.listed(sql, ids) + [
        (gateway, patient, _REASONS[cause].format(gateway=gateway))
        for gateway, patient, heard in in_doubt
        for cause in Heard.model_validate_json(heard).doubts
    ]


def notices(sql: Connection, ids: Collection[str]) -> dict[str, list[str]]:
    """For each patient's pages, with what an earlier gateway has raised."""
    found: dict[str, list[str]] = defaultdict(list)
    earlier = sql.execute(_OF_EARLIER_GATEWAYS, {"ids": list(ids)})
    for each in sorted(earlier, key=kinds.by_gravity, reverse=True):
        found[each.patient] = [f"from the earlier gateway {each.gateway}: {'; '.join(each.reasons)}"]
    for _, patient, sentence in about_gateways(sql, ids):
        found[patient].append(sentence)
    return found
