"""What a manifest changes, and the receipt that answers it."""

from collections.abc import Mapping

from sqlalchemy import Connection

from gateway.hospital.care import (
    agreement,
    doubts,
    erasure,
    fleet,
    history,
    letters,
    orders,
    retirement,
    typed,
    usual,
)
from gateway.hospital.care.patients import plan_of
from gateway.hospital.care.retirement import Stage
from gateway.hospital.care.reviews import Asked
from gateway.hospital.db.tables import AnyRow, key_of
from gateway.hospital.ingest import alert_news, levels
from gateway.hospital.ingest.assembly import Assembly
from gateway.hospital.ingest.copies import Heard
from gateway.hospital.ingest.homes import Home
from gateway.hospital.ingest.runs import Run
from gateway.hospital.support import progress
from gateway.wire.abilities import THIS_HOSPITAL
from gateway.wire.messages import Manifest, Receipt, Summary


def answer_manifest(
    sql: Connection,
    home: Home,
    manifest: Manifest,
    runs: Mapping[tuple[str, str], Run],
    assembly: Assembly,
    now: float,
) -> Receipt:
    own = {name: runs[home.gateway, name] for name in (manifest.run, *manifest.runs)}
    current, patient = own[manifest.run], manifest.summary.patient
    is_its_patient = patient == home.patient
    plan_agrees = is_its_patient and agreement.is_exact(sql, manifest.summary)
    said = home.heard.take(manifest, current.over, now)
    if manifest.run in home.heard.running:
        restarted = _mark_runs(own, home.heard)
        _follow_summary(sql, home, manifest, now, restarted=restarted, plan_agrees=plan_agrees)
    if is_its_patient:
        levels.follow_manifest(sql, home, current, said, now)
    home.save_heard(sql)
    for name, extent in manifest.runs.items():
        own[name].write_off(extent.gone)
        assembly.give_up(own[name], own[name].gone)
    covered = {name: spans for name, run in own.items() if (spans := assembly.covered(run))}
    receipt = Receipt(gateway=home.gateway, token=manifest.token, runs=covered, understands=THIS_HOSPITAL)
    receipt.knows_patient = is_its_patient or patient in home.former
    if is_its_patient and not current.over and not plan_agrees:
        last = manifest.runs[manifest.run].last if manifest.run in manifest.runs else 0
        receipt.wants_plan = agreement.follow(sql, manifest, Asked(now, current.key, last, run_is_over=False))
    return receipt


def _mark_runs(runs: Mapping[str, Run], heard: Heard) -> bool:
    """True if one has ended."""
    changed = [run for name, run in runs.items() if run.over == (name in heard.running)]
    for run in changed:
        run.over, run.changed = not run.over, True
    return any(run.over for run in changed)


def _follow_summary(
    sql: Connection, home: Home, manifest: Manifest, now: float, *, restarted: bool, plan_agrees: bool
) -> None:
    gateway, heard, summary = home.gateway, home.heard, _of_every_copy(manifest.summary, home.heard)
    patient = summary.patient
    run, last = key_of(gateway, manifest.run), heard.runs[manifest.run].seq
    place = {"manifest_run": run, "manifest_seq": last, "manifest_time": now}
    said = summary.model_dump(mode="json")
    trouble = fleet.shows_trouble(sql, None if plan_agrees else home.patient, said)
    home.save(sql, summary=said, reports_trouble=trouble, **place)
    if unsettled := [each for each, row in home.former.items() if _is_reused(row, home)]:
        retirement.reused(sql, gateway, unsettled, now)
    orders.reconcile(sql, gateway, summary, for_its_patient=patient == home.patient, restarted=restarted)
    if not heard.is_duplicated:
        progress.follow(sql, gateway, manifest, now)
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
