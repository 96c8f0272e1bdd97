"""The enrolled gateways behind a batch of messages, and whose records each may send."""

from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf

from sqlalchemy import Connection, bindparam, select, update

from gateway.domain.records import AlertRecord, ReviewRecord, RiskRecord, SmsRecord, StartRecord, UpdateRecord
from gateway.hospital.care.retirement import Stage
from gateway.hospital.db.tables import AnyRow, assignments, gateways
from gateway.hospital.ingest.copies import Heard
from gateway.hospital.ingest.parse import Record

_g = gateways.c
_CHANGE = update(gateways).where(_g.id == bindparam("gateway"))


@dataclass(slots=True)
class Home:
    gateway: str
    online: bool
    last_contact: float | None
    stored_heard: str | None = None
    manifest_run: int | None = None
    manifest_seq: int | None = None
    manifest_time: float | None = None
    patient: str | None = None
    # Each earlier patient's assignment.
    former: dict[str, AnyRow] = field(default_factory=dict)
    _heard: Heard | None = None

    @property
    def heard(self) -> Heard:
        """Read only when it is needed, which is not for readings."""
        self._heard = self._heard or Heard.model_validate_json(self.stored_heard or "{}")
        return self._heard

    def save_heard(self, sql: Connection) -> None:
        self.save(sql, heard=self.heard.model_dump_json())

    def save(self, sql: Connection, **columns: object) -> None:
        sql.execute(_CHANGE, {"gateway": self.gateway, **columns})

    def objection(self, record: Record) -> str | None:
        """Whatever a gateway raises is shown, as it texts people about it or counts on the hospital to."""
        if record.patient == self.patient:
            return None
        if record.patient not in self.former:
            return "it names a patient who is not enrolled with this gateway"
        until = self._theirs_until(self.former[record.patient])
        if until == inf or isinstance(record.event, AlertRecord | ReviewRecord) or _measures_nobody(record):
            return None
        if not record.trusted or record.time > until:
            return "it may have been made after its patient gave up this gateway"
        return None

    def _theirs_until(self, assignment: AnyRow) -> float:
        """A gateway that has been passed on, or cannot stop, may be measuring someone else."""
        if self.patient or assignment.retirement in (Stage.LIMITED, Stage.REUSED):
            return float(assignment.confirmed or assignment.ended)
        return inf


def _measures_nobody(record: Record) -> bool:
    if isinstance(event := record.event, RiskRecord):
        return event.level == "unknown" and not event.values
    return isinstance(event, SmsRecord | UpdateRecord | StartRecord)


def enrolled(sql: Connection, ids: Collection[str]) -> set[str]:
    return set(sql.scalars(select(_g.id).where(_g.id.in_(ids)))) if ids else set()


def lock_homes(sql: Connection, ids: Collection[str], *, skip_busy: bool) -> dict[str, Home]:
    """Receivers take turns on each gateway. Locking in order keeps them from deadlock."""
    last_manifest = (_g.manifest_run, _g.manifest_seq, _g.manifest_time)
    chosen = select(_g.id, _g.online, _g.last_contact, _g.heard, *last_manifest).where(_g.id.in_(ids))
    locked = chosen.order_by(_g.id).with_for_update(skip_locked=skip_busy)
    homes = {row[0]: Home(*row) for row in sql.execute(locked).all()}
    for row in sql.execute(select(assignments).where(assignments.c.gateway.in_(ids))).all():
        if home := homes.get(row.gateway):
            if row.ended is None:
                home.patient = row.patient
            else:
                home.former[row.patient] = row
    return homes
