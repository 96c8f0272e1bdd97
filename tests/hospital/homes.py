"""Made-up homes that speak the wire contract, and a hospital that is fed without a broker."""

import json
import time
from datetime import UTC
from secrets import token_hex

from sqlalchemy import select

from gateway.domain.careplan import CarePlan
from gateway.domain.findings import Finding
from gateway.domain.reading import Reading
from gateway.domain.records import AlertRecord, MessageRecord, RiskRecord
from gateway.domain.times import Moment
from gateway.hospital.admin import enrolment
from gateway.hospital.care import census, orders
from gateway.hospital.ingest.filing import file_messages
from gateway.hospital.ingest.parse import Message
from gateway.wire.messages import Manifest, RunExtent, Summary
from gateway.wire.records import batch, encode, record_id

LOW_OXYGEN = "SpO2 82%, below 85% for 45 s"


def care_plan(patient="p-001", name="Test Patient", **settings):
    return CarePlan.model_validate(
        {
            "patient": {"id": patient, "name": name, "address": "1 Example Street, Exampletown"},
            "contacts": [{"name": "Duty doctor", "role": "doctor", "phone": "+12025550101"}],
        }
        | settings
    )


def risk(level, reason=LOW_OXYGEN, cause="spo2-low"):
    findings = (Finding(cause, level, reason),) if level in ("serious", "emergent") else ()
    return RiskRecord("risk", level, tuple(each.reason for each in findings), findings, {}, 3, (), 1)


def alert(change="opened", kind="emergency", alert_id="a.1", reason=LOW_OXYGEN, cause="spo2-low", by=None):
    return AlertRecord(alert_id, "K123", kind, change, (cause,), (reason,), by, "doctor" if by else None)


def message(text, by="Sam Example", role="relative", phone="+12025550102", alert_id=None):
    return MessageRecord(by, role, text, phone, alert_id)


class Home:
    def __init__(self, gateway="home-17", patient="p-001"):
        self.gateway, self.patient = gateway, patient
        self.runs = {}
        self.restart()

    def restart(self):
        self.run = token_hex(8)
        self.runs[self.run] = 0

    def record(self, what, at=None, trusted=True):
        self.runs[self.run] += 1
        moment = Moment(0, time.time() if at is None else at, trusted)
        return encode(record_id(self.run, self.runs[self.run]), self.patient, moment, UTC, what)

    def reading(self, at=None, trusted=True, interval=1.0, sensor="oximeter", **values):
        return self.record(
            Reading(sensor, values or {"spo2": 97, "heart_rate": 72}, interval=interval), at, trusted
        )

    def manifest(self, gone=(), **changes):
        summary = {
            "version": "0.1.0",
            "patient": self.patient,
            "level": "normal",
            "reasons": (),
            "plan_version": 1,
            "policies": {},
            "sensors": {"oximeter": {"connected": True, "battery": 80, "silent_seconds": 1}},
            "alerts": (),
            "problems": {},
            "backlog": 0,
        }
        runs = {run: RunExtent(last=last, gone=gone) for run, last in self.runs.items()}
        manifest = Manifest(token=token_hex(8), run=self.run, runs=runs, summary=Summary(**summary | changes))
        return manifest.model_dump_json().encode()

    def message(self, channel, payload):
        return Message(self.gateway, channel, payload, time.time())


def altered(record, **changes):
    return json.dumps(json.loads(record) | changes).encode()


class Ward:
    def __init__(self, settings, database):
        self.settings, self.database = settings, database

    def do(self, work, *args, **named):
        with self.database.writing() as sql:
            return work(sql, *args, **named)

    def enrol(self, gateway="home-17", patient="p-001", **plan):
        self.do(enrolment.enrol, gateway, care_plan(patient, **plan), "1948-05-17", "female", by="Test")
        return Home(gateway, patient)

    def send(self, home, channel, payload):
        return self.do(file_messages, [home.message(channel, payload)]).receipts

    def readings(self, home, *records):
        self.send(home, "readings", batch(records))

    def events(self, home, *events):
        self.send(
            home, "events", batch(each if isinstance(each, bytes) else home.record(each) for each in events)
        )

    def manifest(self, home, **changes):
        return self.send(home, "manifest", home.manifest(**changes))[0]

    def rows(self, table):
        with self.database.reading() as sql:
            return sql.execute(select(table).order_by(*table.primary_key)).all()

    def patient_state(self, patient="p-001", now=None):
        return self.do(census.patient_states, [patient], census.Instant(now or time.time(), "2026-01-01"))[
            patient
        ]

    def latest(self, patient="p-001"):
        return self.do(census.latest_values, [patient], time.time())[patient]

    def orders_sent(self):
        return self.do(orders.take_due, self.settings.hospital.signing_key.get_secret_value())
