"""What the benchmark's hospital holds: five weeks of a busy ward, and today's work."""

import random
import time
from datetime import date, timedelta

from sqlalchemy import insert, select

from gateway.daemon.abilities import THIS_GATEWAY
from gateway.domain import plan_parts, records
from gateway.domain.reading import Reading
from gateway.hospital import clock
from gateway.hospital.admin import accounts, audit, enrolment
from gateway.hospital.care import caseloads, entries, letters, patients, reviews, routing_history
from gateway.hospital.care.routing import Routing
from gateway.hospital.db import tables
from gateway.hospital.ingest.filing import file_messages
from gateway.hospital.ingest.runs import Run, save_runs
from gateway.wire.records import batch
from tests.hospital import scene
from tests.hospital.homes import LOW_OXYGEN, alert, care_plan, message, risk

DAY = 86400
_DAYS_ON_THE_WARD, _NURSES, _SHIFTS, _LOOKS = 35, 10, 30, 50_000
_GIVEN = ("Ada", "Ben", "Cleo", "Dev", "Élodie", "Femi", "Greta", "Seán")
_FAMILY = ("Example", "Sample", "O'Specimen", "Placeholder", "Mustermann")
_HISTORY = {
    "conditions": ["Heart failure", "Type 2 diabetes"],
    "drugs": ["Furosemide 40 mg", "Ramipril 5 mg", "Metformin 500 mg"],
    "allergies": ["Penicillin (rash)"],
    "presets": ["heart-failure"],
    "contacts": [
        {"name": f"Example {role}", "role": role, "phone": f"+1202555010{n}"}
        for n, role in enumerate(("doctor", "relative", "ambulance", "patient"))
    ],
}


def plan_of(number):
    name = f"{_GIVEN[number % len(_GIVEN)]} {_FAMILY[number % len(_FAMILY)]} {number}"
    return care_plan(f"p-{number}", name, **_HISTORY)


def fill(ward, homes, days, one_in):
    """The first home's patient, whose pages are opened, has `days` at 1 Hz. With 0 nobody has a history."""
    now = time.time()
    with ward.database.writing() as sql, clock.set_back_to(now - _DAYS_ON_THE_WARD * DAY):
        for number, home in enumerate(homes):
            born = date(1935, 1, 1) + timedelta(number * 5)
            enrolment.enrol(sql, home.gateway, plan_of(number), str(born), "female", by="Nurse 0")
    if days:
        ward.do(_staff, homes)
        ward.do(_weeks, homes, now)
        ward.do(_one_patients_record, homes[0], now)
        _long_stream(ward, homes[0], days, one_in)
    ward.do(lambda sql: sql.dialect.name == "postgresql" and sql.exec_driver_sql("ANALYZE"))
    plans = ward.do(patients.plans_of, [home.patient for home in homes])
    for home in homes:
        home.standing = _standing(plans[home.patient])
        home.runs.clear()
        home.restart()


def _standing(plan):
    """As much as a real gateway's summary holds."""
    figures = ("uptime_hours", "load", "peak_memory_mb", "disk_free_mb", "store_mb", "temperature_c")
    return {
        "plan_version": plan.version,
        "plan": {"digest": plan_parts.digest(plan_parts.in_force(plan)), "origin": "hospital"},
        "policies": {"triage": 1, "hypertension": 1, "early-warning": 1},
        "figures": dict.fromkeys(figures, 41.5),
        "usual": scene.USUAL,
        "monitoring": "active",
        "understands": THIS_GATEWAY,
    }


def _staff(sql, homes):
    for n in range(_NURSES):
        accounts.save_user(sql, accounts.User(login=f"nurse-{n}", name=f"Nurse {n}", role="clinician"))
        caseloads.assign(sql, dict.fromkeys(home.patient for home in homes[n::_NURSES]), f"nurse-{n}", "-")
    departments = sorted({route.department for route in Routing().routes})
    rota = [
        {"department": departments[n % len(departments)], "name": f"Dr Example {n}"}
        | {"phone": f"+141555501{n:02}", "days": ("Mon-Fri", "Sat, Sun", "")[n % 3]}
        | {"hours": ("08:00-20:00", "20:00-08:00")[n % 2]}
        for n in range(_SHIFTS)
    ]
    routing_history.save_version(sql, Routing(rota=rota), 0, "Nurse 0")
    looks = (
        audit.Entry(f"nurse-{n % _NURSES}", "127.0.0.1", "saw the patient", homes[n % len(homes)].patient)
        for n in range(_LOOKS)
    )
    audit.record_all(sql, list(looks))


def _weeks(sql, homes, now):
    """Everyone has weighed daily. One in two has had an emergency, and one in ten a review."""
    chance, sent = random.Random(1), []
    for number, home in enumerate(homes):
        weights = (
            home.reading(now - day * DAY, interval=None, sensor="scales", weight=70 + day % 4 / 5)
            for day in range(_DAYS_ON_THE_WARD - 1, 0, -1)
        )
        sent.append(home.message("readings", batch(weights)))
        at = now - chance.uniform(1, _DAYS_ON_THE_WARD - 1) * DAY
        story = _past_emergency(home, at, "past") if number % 2 == 0 else []
        if number % 10 == 0:
            story.append(home.record(_fever_review(None), at))
        sent.append(home.message("events", batch(story)))
    file_messages(sql, sent)
    for key in sql.scalars(select(tables.reviews.c.key)).all():
        reviews.close(sql, key, "Nurse 0", "no change needed")


def _past_emergency(home, at, name):
    return [
        home.record(alert(alert_id=name), at),
        home.record(alert("acknowledged", alert_id=name, by="Example doctor"), at + 200),
        home.record(alert("cleared", alert_id=name), at + 900),
    ]


def _fever_review(name):
    return records.ReviewRecord(
        "temperature-high", (scene.FEVER,), scene.decision("serious", "medication"), name
    )


def _one_patients_record(sql, home, now):
    story, cuff = [], []
    for day in range(89, 0, -1):
        at = now - day * DAY
        cuff.append(home.reading(at, interval=None, sensor="cuff", systolic=120 + day % 17, diastolic=78))
        story += [home.record(risk("serious"), at), home.record(risk("normal"), at + 900)]
        if day % 7 == 0:
            story += [*_past_emergency(home, at, f"past.{day}"), home.record(scene.strip(), at)]
            entries.add(sql, home.patient, "call", "Nurse 0", "Feels well. Takes all her tablets.", at)
        if day % 30 == 0:
            letters.write(sql, home.patient, "Nurse 0", "Please weigh yourself before breakfast.", at)
            changed = patients.plan_of(sql, home.patient).model_copy(update={"drugs": (f"Drug {day}",)})
            patients.save_plan(sql, changed, "Nurse 0")
    story += [home.record(scene.strip()), home.record(scene.lung())]
    file_messages(sql, [home.message("events", batch(story)), home.message("readings", batch(cuff))])


def _long_stream(ward, home, days, one_in):
    """A day at 1 Hz goes through ingest, and the database copies it to the days before.

    The summaries are copied whole, and of the readings `one_in`.
    """
    home.restart()
    start = (time.time() - DAY) // 3600 * 3600
    for first in range(0, DAY, 2000):
        seconds = range(first, min(first + 2000, DAY))
        ward.readings(
            home, *(home.reading(start + n, spo2=94 + n % 5, heart_rate=60 + n % 31) for n in seconds)
        )
    r = tables.readings.c
    the_day = {tables.readings: (r.run == tables.key_of(home.gateway, home.run), r.seq % one_in == 0)}
    for summary in (tables.periods, tables.hours):
        c = summary.c
        the_day[summary] = (c.patient == home.patient, c.start >= start, c.vital.in_(["spo2", "heart_rate"]))
    for day in range(1, days):
        with ward.database.writing() as sql:
            save_runs(sql, [Run(day, home.gateway, held=((1, DAY),), changed=True)])
            for table, chosen in the_day.items():
                column = "time" if table is tables.readings else "start"
                moved = {column: table.c[column] - day * DAY, "run": day}
                copy = select(*(moved.get(each.name, each) for each in table.c)).where(*chosen)
                sql.execute(insert(table).from_select(table.c, copy))


def begin_the_day(homes):
    """Sent through the broker. Of 2,000, 4 are Emergent, 80 Serious with a review, and 10 have a message."""
    for number, home in enumerate(homes):
        spot = {"systolic": 132, "diastolic": 80, "temperature": 36.8, "weight": 70.5}
        home.publish("readings", batch([home.record(Reading("cuff", spot))]))
        home.readings_sent += 1
        if number % 500 == 0:
            home.summary = {"level": "emergent", "reasons": [LOW_OXYGEN], "alerts": ["a.1"]}
            texts = (
                records.SmsRecord("a.1", each["name"], each["role"], "alert", "accepted", "http")
                for each in _HISTORY["contacts"]
            )
            advice = records.DecisionRecord(
                scene.ACTIONS[2], scene.decision("emergent", scene.ACTIONS[2]), (LOW_OXYGEN,)
            )
            home.tell(risk("emergent"), advice, alert(), *texts)
        elif number % 25 == 1:
            home.summary = {"level": "serious", "reasons": [scene.FEVER], "alerts": ["b.1"]}
            opened = alert("opened", "serious", "b.1", scene.FEVER, "temperature-high")
            home.tell(risk("serious", scene.FEVER, "temperature-high"), opened, _fever_review("b.1"))
        elif number % 200 == 2:
            home.tell(message("Dad has not touched his lunch, and his ankles look puffy. Should I worry?"))
        home.report()
