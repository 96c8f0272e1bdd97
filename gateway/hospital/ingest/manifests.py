"""What a manifest changes."""

from collections.abc import Mapping

from sqlalchemy import Connection, update

from gateway.hospital.care import doubts, erasure, fleet, history, letters, orders, retirement, typed, usual
from gateway.hospital.care.patients import plan_of
from gateway.hospital.care.retirement import Stage
from gateway.hospital.db.tables import AnyRow, gateways, key_of
from gateway.hospital.ingest import alert_news, levels
from gateway.hospital.ingest.copies import Heard
from gateway.hospital.ingest.homes import Home
from gateway.hospital.ingest.runs import Run
from gateway.wire.messages import Manifest, Summary


def apply_manifest(
    sql: Connection, home: Home, manifest: Manifest, runs: Mapping[str, Run], now: float
) -> None:
    current, heard, patient = runs[manifest.run], home.heard, manifest.summary.patient
    own = heard.take(manifest, current.over, now)
    if manifest.run in heard.running:
        restarted = _mark_runs(runs, heard)
        _follow_summary(sql, home, manifest, now, restarted=restarted)
    if patient == home.patient:
        levels.follow_manifest(sql, home, current, own, now)
    home.save_heard(sql)


def _mark_runs(runs: Mapping[str, Run], heard: Heard) -> bool:
    """True if one has ended."""
    changed = [run for name, run in runs.items() if run.over == (name in heard.running)]
    for run in changed:
        run.over, run.changed = not run.over, True
    return any(run.over for run in changed)


def _follow_summary(sql: Connection, home: Home, manifest: Manifest, now: float, *, restarted: bool) -> None:
    gateway, heard, summary = home.gateway, home.heard, _of_every_copy(manifest.summary, home.heard)
    patient = summary.patient
    run, last = key_of(gateway, manifest.run), heard.runs[manifest.run].seq
    place = {"manifest_run": run, "manifest_seq": last, "manifest_time": now}
    this = update(gateways).where(gateways.c.id == gateway)
    said = summary.model_dump(mode="json")
    trouble = fleet.shows_trouble(sql, home.patient, said)
    sql.execute(this.values(summary=said, reports_trouble=trouble, **place))
    if unsettled := [each for each, row in home.former.items() if _is_reused(row, home)]:
        retirement.reused(sql, gateway, unsettled, now)
    orders.reconcile(sql, gateway, summary, for_its_patient=patient == home.patient, restarted=restarted)
    if patient in home.former:
        stage = retirement.follow(sql, gateway, summary, now)
        if summary.backlog and stage is not Stage.LIMITED:
            history.has_grown(sql, patient)
        erasure.follow(sql, gateway, summary, now, passed_on=bool(home.patient))
    elif patient == home.patient and not heard.is_duplicated:
        usual.follow(sql, gateway, manifest, now)
        history.follow(sql, gateway, summary, now)
        letters.follow(sql, gateway, summary, now)
        typed.follow(sql, gateway, summary, now)
    if home.patient:
        stopped = patient == home.patient and summary.monitoring == "ended"
        # With a lower version, a readmission is on its way.
        unasked = stopped and summary.plan_version >= plan_of(sql, patient).version
        found = {doubts.DUPLICATE: heard.is_duplicated, doubts.STOPPED: unasked}
        doubts.follow(sql, gateway, home.patient, heard, found, now)
    alert_news.still_open(sql, gateway, summary.alerts, now)


def _is_reused(assignment: AnyRow, home: Home) -> bool:
    settled = assignment.retirement in (Stage.REUSED, Stage.ERASED)
    return not settled and all(run.patient != assignment.patient for run in home.heard.running.values())


def _of_every_copy(summary: Summary, heard: Heard) -> Summary:
    """So that one copy confirms neither an answer nor a discharge for the other."""
    if not heard.is_duplicated:
        return summary
    runs = [run for run in heard.running.values() if run.patient == summary.patient]
    still_open = tuple(dict.fromkeys(alert for run in runs for alert in run.alerts))
    monitoring = min((run.monitoring for run in runs), key=[None, "ending", "active", "ended"].index)
    return summary.model_copy(update={"alerts": still_open, "monitoring": monitoring})
