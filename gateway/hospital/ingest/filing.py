"""Stores a batch of messages in one transaction: each record exactly once, in whatever order they come."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import to_json
from sqlalchemy import Connection, delete, insert, select, update

from gateway.domain.legible import legible_json
from gateway.domain.model import mistakes
from gateway.domain.records import ClockRecord
from gateway.hospital.care import erasure, revoked, strays
from gateway.hospital.care.patients import touch
from gateway.hospital.db.statements import insert_many
from gateway.hospital.db.tables import aside, events, gateways
from gateway.hospital.ingest.assembly import Assembly
from gateway.hospital.ingest.effects import apply_event, forward_message, forward_set_aside, note_errors
from gateway.hospital.ingest.homes import Home, enrolled, lock_homes
from gateway.hospital.ingest.manifests import answer_manifest
from gateway.hospital.ingest.parse import (
    Junk,
    Message,
    Record,
    joined,
    junk,
    manifest_of,
    records_of,
)
from gateway.hospital.ingest.runs import Run, load_runs, save_runs
from gateway.hospital.ingest.series import correct_times, store_readings
from gateway.hospital.settings import OFFLINE_AFTER
from gateway.hospital.storage import erased
from gateway.wire.messages import MOST_RUNS, Manifest, Receipt, Status
from gateway.wire.parts import Part
from gateway.wire.records import record_id, split_id

_JUNK_KEPT = 100
_CONTACT_PRECISION = 10.0


class Filed(NamedTuple):
    """`receipts` may be sent once the transaction has committed."""

    receipts: list[Receipt]
    strangers: set[str]
    # Not stored, as another receiver was busy with their gateway.
    put_off: list[Message]


def file_messages(
    sql: Connection, messages: Sequence[Message], fault: str | None = None, *, skip_busy: bool = False
) -> Filed:
    """With a `fault`, everything in them is set aside for that reason."""
    senders = {message.gateway for message in messages}
    homes = lock_homes(sql, senders, skip_busy=skip_busy)
    busy = enrolled(sql, senders - homes.keys())
    # After the lock, for which a revocation waits too.
    lost = revoked.among(sql, senders)
    homes = {gateway: home for gateway, home in homes.items() if gateway not in lost}
    strangers = senders - homes.keys() - lost - busy
    batch = _Batch(sql, homes, max(message.received for message in messages))
    for message in messages:
        if message.gateway in homes:
            batch.read(message, fault)
        elif message.channel == "manifest" and not fault and message.gateway in strangers:
            _tell_of_a_stranger(sql, message)
    return Filed(batch.store(), strangers, [each for each in messages if each.gateway in busy])


def _tell_of_a_stranger(sql: Connection, message: Message) -> None:
    with suppress(ValidationError):
        if isinstance(manifest := manifest_of(message), Manifest):
            summary = erased.fit_to_keep(sql, message.gateway, manifest.summary, message.received)
            strays.not_enrolled(sql, message.gateway, summary, message.received)


def _keep_junk(sql: Connection, gateway: str, found: Sequence[Junk], now: float) -> None:
    rows = [{"gateway": gateway, "received": now, **each._asdict()} for each in found[-_JUNK_KEPT:]]
    sql.execute(insert(aside), rows)
    own = select(aside.c.key).where(aside.c.gateway == gateway, aside.c.record.is_(None))
    sql.execute(delete(aside).where(aside.c.key.in_(own.order_by(aside.c.key.desc()).offset(_JUNK_KEPT))))


def _earlier_runs(record: Record) -> Sequence[str]:
    return record.event.earlier_runs[-MOST_RUNS:] if isinstance(record.event, ClockRecord) else ()


class _Batch:
    def __init__(self, sql: Connection, homes: Mapping[str, Home], now: float) -> None:
        self._sql, self._homes, self._now = sql, homes, now
        self._records: dict[tuple[str, str], list[Record]] = defaultdict(list)
        self._parts: dict[tuple[str, str], list[tuple[Message, Part]]] = defaultdict(list)
        self._junk: dict[str, list[Junk]] = defaultdict(list)
        # Only a gateway's newest manifest needs an answer.
        self._manifests: dict[str, Manifest] = {}
        self._online: dict[str, bool] = {}
        # Those whose last word is that they hold nothing of anyone.
        self._erased: set[str] = set()

    def read(self, message: Message, fault: str | None) -> None:
        gateway = message.gateway
        self._online[gateway] = True
        self._erased.discard(gateway)
        try:
            if fault and message.channel in ("status", "manifest"):
                self._junk[gateway].append(junk(fault, message.payload))
            elif message.channel == "status":
                status = Status.model_validate_json(legible_json(message.payload))
                self._online[gateway] = status.online
                if status.erased:
                    self._erased.add(gateway)
            elif message.channel == "manifest":
                self._read_manifest(message)
            else:
                for found in records_of(message):
                    if isinstance(found, Junk):
                        self._junk[gateway].append(found)
                    elif isinstance(found, Part):
                        self._read_part(message, found, fault)
                    else:
                        found.fault = found.fault or fault
                        found.unstorable |= fault is not None
                        self._records[gateway, found.run].append(found)
        except ValidationError as error:
            self._junk[gateway].append(
                junk(f"{message.channel}: {mistakes(error)[0][:300]}", message.payload)
            )

    def _read_part(self, message: Message, part: Part, fault: str | None) -> None:
        run, seq = split_id(part.record)
        if fault:
            self._records[message.gateway, run].append(Record(run, seq, part.model_dump(), fault))
        else:
            self._parts[message.gateway, run].append((message, part))

    def _read_manifest(self, message: Message) -> None:
        manifest = manifest_of(message)
        if isinstance(manifest, Junk):
            self._junk[message.gateway].append(manifest)
            return
        if manifest.summary.patient != self._homes[message.gateway].patient:
            manifest.summary = erased.follow(self._sql, message.gateway, manifest.summary, self._now)
        self._manifests[message.gateway] = manifest

    def store(self) -> list[Receipt]:
        sql = self._sql
        listed = [
            (gateway, run) for gateway, each in self._manifests.items() for run in (each.run, *each.runs)
        ]
        reached = [
            (gateway, run)
            for (gateway, _), offered in self._records.items()
            for record in offered
            for run in _earlier_runs(record)
        ]
        runs = load_runs(sql, [*self._records, *self._parts, *listed, *reached])
        assembly = Assembly(sql, self._homes.keys())
        new = self._unless_erased(self._admit(runs, assembly))
        self._put_times_right(runs, new)
        for run, record in new:
            record.fault = record.fault or self._homes[run.gateway].objection(record)
            forward_message(sql, self._homes[run.gateway], record, self._now)
            forward_set_aside(sql, self._homes[run.gateway], record, self._now)
        self._set_aside([(run, record) for run, record in new if record.fault])
        usable = [(run, record) for run, record in new if not record.fault]
        self._set_aside([(run, record.original) for run, record in usable if record.original])
        store_readings(sql, usable, self._now)
        for _, record in usable:
            note_errors(sql, record, self._now)
        self._store_events([(run, record) for run, record in usable if record.event])
        receipts = [
            answer_manifest(sql, self._homes[gateway], manifest, runs, assembly, self._now)
            for gateway, manifest in self._manifests.items()
        ]
        for gateway in sorted(self._erased):
            erasure.confirm(sql, gateway, self._homes[gateway].patient, self._now)
        save_runs(sql, runs.values())
        for gateway, found in self._junk.items():
            _keep_junk(sql, gateway, found, self._now)
        self._note_contact()
        return receipts

    def _admit(self, runs: Mapping[tuple[str, str], Run], assembly: Assembly) -> list[tuple[Run, Record]]:
        """The records that are new. A whole one takes the place of its abridged form."""
        for name, parts in self._parts.items():
            for message, part in parts:
                if (whole := assembly.add(runs[name], part)) is not None:
                    self._records[name].append(joined(message, part.record, whole))
        new = []
        for name, offered in self._records.items():
            run = runs[name]
            for each in offered:
                if assembly.awaits(run, each.seq) and not each.abridged and not assembly.replace(run, each):
                    each.fault = each.fault or "it is not the whole of its abridged form"
                    self._set_aside(self._unless_erased([(run, each)]))
            new += [(run, each) for each in run.admit(offered)]
        for run, each in new:
            if each.abridged:
                assembly.await_the_rest(run, each.seq)
        return new

    def _unless_erased(self, found: list[tuple[Run, Record]]) -> list[tuple[Run, Record]]:
        """An erased patient's records count as held, so that the gateway lets them go."""
        others = (each for run, each in found if each.patient != self._homes[run.gateway].patient)
        gone = erased.among(self._sql, {str(each.fields.get("patient")) for each in others})
        return [each for each in found if str(each[1].fields.get("patient")) not in gone] if gone else found

    def _put_times_right(
        self, runs: Mapping[tuple[str, str], Run], new: Sequence[tuple[Run, Record]]
    ) -> None:
        stepped = {}
        for run, record in new:
            if isinstance(jump := record.event, ClockRecord) and not record.fault:
                run.add_step(record.seq, jump.step, jump.trusted)
                stepped[run.key] = run
                for earlier in (runs[run.gateway, name] for name in _earlier_runs(record)):
                    earlier.add_later_step(jump.step, jump.trusted)
                    stepped[earlier.key] = earlier
        for run in stepped.values():
            correct_times(self._sql, run, self._now)
        for run, record in new:
            if not record.trusted:
                run.correct(record)

    def _set_aside(self, found: Sequence[tuple[Run, Record]]) -> None:
        rows = [
            {
                "gateway": run.gateway,
                "record": record_id(record.run, record.seq),
                "received": self._now,
                "reason": record.fault,
                "body": to_json(record.fields).decode(),
            }
            for run, record in found
        ]
        if rows:
            self._sql.execute(insert(aside), rows)

    def _store_events(self, found: Sequence[tuple[Run, Record]]) -> None:
        rows = [
            (
                run.key,
                r.seq,
                r.patient,
                r.time,
                r.trusted,
                r.shift,
                time.time(),
                r.fields["type"],
                to_json(r.fields).decode(),
            )
            for run, r in found
        ]
        insert_many(self._sql, events, rows)
        for run, record in found:
            apply_event(self._sql, self._homes[run.gateway], run, record, self._now)

    def _note_contact(self) -> None:
        heard, gone, changed = [], [], []
        for gateway, online in self._online.items():
            home = self._homes[gateway]
            silence = self._now - (home.last_contact or 0)
            if not online:
                gone.append(gateway)
            elif not home.online or silence > _CONTACT_PRECISION:
                heard.append(gateway)
            if home.patient and online != (home.online and silence < OFFLINE_AFTER):
                changed.append(home.patient)
        if heard:
            self._sql.execute(
                update(gateways).where(gateways.c.id.in_(heard)).values(online=True, last_contact=self._now)
            )
        if gone:
            self._sql.execute(update(gateways).where(gateways.c.id.in_(gone)).values(online=False))
        touch(self._sql, *changed)
