"""The level that the ward shows: the newest word, or while two runs are heard, the worse of theirs."""

from sqlalchemy import Connection, bindparam, select, update

from gateway.domain.levels import SEVERITY, Level
from gateway.domain.records import RiskRecord
from gateway.hospital.care.patients import touch
from gateway.hospital.db.tables import key_of, patients
from gateway.hospital.ingest.copies import HeardRun
from gateway.hospital.ingest.homes import Home
from gateway.hospital.ingest.parse import Record
from gateway.hospital.ingest.runs import Run

_p = patients.c
_THEIRS = _p.id == bindparam("patient")
_SHOWN = select(_p.level, _p.level_run, _p.level_seq, _p.level_time).where(_THEIRS).with_for_update()
_SHOW = update(patients).where(_THEIRS)


def follow_manifest(sql: Connection, home: Home, run: Run, said: HeardRun, now: float) -> None:
    if len(home.heard.runs) > 1:
        _show_the_worst(sql, home, said.patient, now)
    elif _set_level(sql, said.patient, run, said.seq, now, said.level, said.reasons):
        touch(sql, said.patient)


def follow_record(
    sql: Connection, home: Home, run: Run, record: Record, risk: RiskRecord, time: float
) -> None:
    heard, patient = home.heard, record.patient
    if record.run in heard.runs:
        heard.take_level(record.run, record.seq, risk.level, risk.reasons)
        home.save_heard(sql)
        if len(heard.runs) > 1:
            _show_the_worst(sql, home, patient, time)
            return
    # Until its manifest shows that it is no copy, a new run does not take back another's finding.
    elif (worst := heard.worst(patient)) and SEVERITY[worst[1].level] > SEVERITY[risk.level]:
        return
    _set_level(sql, patient, run, record.seq, time, risk.level, risk.reasons)


def _show_the_worst(sql: Connection, home: Home, patient: str, now: float) -> None:
    if worst := home.heard.worst(patient):
        name, run = worst
        place = {"level_run": key_of(home.gateway, name), "level_seq": run.seq, "level_time": now}
        sql.execute(_SHOW, {"patient": patient, "level": run.level, "reasons": run.reasons, **place})
        touch(sql, patient)


def _set_level(
    sql: Connection, patient: str, run: Run, seq: int, time: float, level: Level, reasons: tuple[str, ...]
) -> bool:
    """True if it changed. Within a run the sequence says what is newer, and between runs the time."""
    was = sql.execute(_SHOWN, {"patient": patient}).one()
    if not (seq >= was.level_seq if was.level_run == run.key else not run.over and time >= was.level_time):
        return False
    place = {"level_run": run.key, "level_seq": seq, "level_time": time}
    sql.execute(_SHOW, {"patient": patient, "level": level, "reasons": reasons, **place})
    return bool(level != was.level)
