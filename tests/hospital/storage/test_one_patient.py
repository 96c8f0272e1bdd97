"""The export and the erasure of one patient, as an engineer runs them."""

import json
import shutil
import struct
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import Mock

import pytest
from click.testing import CliRunner
from sqlalchemy import func, insert, select

from gateway.cli import main
from gateway.daemon.abilities import THIS_GATEWAY
from gateway.domain.errors import VitalgateError
from gateway.domain.reading import WardReading
from gateway.domain.records import ReviewRecord, SmsRecord
from gateway.hospital import unfinished
from gateway.hospital.admin import audit, drafts, enrolment
from gateway.hospital.care import retirement
from gateway.hospital.care.patients import set_hospital_number
from gateway.hospital.db import documents, state_folder, tables
from gateway.hospital.db.database import Database
from gateway.hospital.fhir.history import MedicalHistory
from gateway.hospital.ingest import series
from gateway.hospital.storage import erasure, space
from gateway.hospital.storage.belonging import ABOUT_NO_PATIENT, rows_of
from tests.hospital.homes import Ward, alert, altered, message, risk
from tests.hospital.scene import USUAL, strip
from tests.hospital.servers import configure
from tests.hospital.storage.streams import NOON, shown, stored, stream, sweep
from tests.hospital.test_commands import run

slow = pytest.mark.slow
ID, NAME, NUMBER, PHONE = "zq-7741", "Wilhelmina Quaggle", "HN9934417", "+12025550177"
WEIGHT, WORDS = 71.23456, "Her ankles look puffy"
CONTACTS = [
    {"name": "Duty doctor", "role": "doctor", "phone": "+12025550101"},
    {"name": "Barnaby Quaggle", "role": "relative", "phone": PHONE},
]
TELLING = (ID, "Wilhelmina", "Quaggle", "quaggle", NUMBER, PHONE, WORDS, "their-own-reason")


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("VITALGATE_HOSPITAL_CONFIG", str(tmp_path / "hospital.toml"))
    monkeypatch.chdir(tmp_path)


def live(ward, home):
    """Leaves something in each table that can hold anything of a patient's."""
    patient, now, reason = home.patient, time.time(), f"their-own-reason {home.patient}"
    reason = reason if patient == ID else "another reason"
    home.sent = stream(home, NOON + len(patient))
    ward.readings(home, *home.sent, altered(home.reading(), values={"spo2": 400}))
    sweep(ward)
    ward.readings(home, home.reading(interval=None, weight=WEIGHT if patient == ID else 80))
    ward.do(series.store_typed, patient, WardReading(1, now, {"glucose": 99}), "Dr Example", now)
    texted = SmsRecord("a.1", "Duty doctor", "doctor", "alert", "delivered", "http")
    ward.events(
        home, risk("emergent", reason), alert(reason=reason), texted, ReviewRecord("x", (reason,), None, None)
    )
    ward.events(home, altered(home.record(strip()), abridged=True))
    ward.manifest(
        home,
        level="emergent",
        reasons=[reason],
        alerts=["a.1"],
        usual=USUAL,
        monitoring="active",
        conclusions={},
    )
    ward.do(audit.record, "ann", "local", "wrote a note", patient, reason)
    ward.do(drafts.save, drafts.Draft(history=MedicalHistory(id=patient, name=reason)), "ann", now)
    location = json.dumps({"digest": "0", "time": now, "location": f"/patients/{patient}"})
    ward.do(documents.save, f"last action of {home.gateway}", 0, location)
    for table, row in {
        tables.letters: {"number": 1, "author": "Ann", "text": reason, "written": now, "changes": {}},
        tables.typed_readings: {
            "number": 1,
            "taken": now,
            "measured": {},
            "flags": [],
            "author": "Ann",
            "typed": now,
        },
        tables.kits: {"gateway": home.gateway, "login": "ann", "until": now, "websockets": False},
        tables.support_orders: {"id": home.gateway, "gateway": home.gateway, "lines": [reason]}
        | {"author": "Ann", "made": now, "until": now, "kind": "log", "words": "log"}
        | {"key": "", "vouched": True, "state": "done"},
    }.items():
        ward.do(lambda sql, table=table, row=row: sql.execute(insert(table).values(patient=patient, **row)))


@pytest.fixture
def home(ward, phones):
    home, other = ward.enrol("home-9", ID, name=NAME, contacts=CONTACTS), ward.enrol()
    ward.do(set_hospital_number, ID, NUMBER)
    for each in (home, other):
        live(ward, each)
    ward.events(home, message(WORDS, "Barnaby Quaggle", phone=PHONE))
    phones.at(600)
    assert any(NAME in body for body in phones.bodies)
    return home


def discharge(ward):
    ward.do(enrolment.discharge, ID, by="Test", seen=ward.do(enrolment.open_now, ID).code)


def leave(ward, home):
    discharge(ward)
    ward.manifest(home, monitoring="ended", reasons=["their-own-reason"])


def counts(ward, patient):
    counted = {t.name: select(func.count()).select_from(t).where(c) for t, c in rows_of(patient).items()}
    return {name: ward.do(lambda sql, each=each: sql.scalar(each)) for name, each in counted.items()}


def traces_left(ward):
    held = repr([ward.rows(table) for table in tables.metadata.sorted_tables]).encode()
    held += b"".join(path.read_bytes() for path in ward.settings.hospital.state_dir.glob("hospital.db*"))
    return [each for each in TELLING if each.encode() in held]


def test_every_table_is_known_to_hold_a_patients_data_or_not():
    """After adding a table with no `patient` column, say in `storage.belonging` whose its rows are."""
    covered = {table.name for table in rows_of(ID)}
    assert covered ^ ABOUT_NO_PATIENT == set(tables.metadata.tables)
    columns = (column for name in ABOUT_NO_PATIENT for column in tables.metadata.tables[name].c)
    assert [column for column in columns if "patient" in column.name] == []


@slow
def test_the_export_has_all_of_theirs_and_nothing_of_anyone_else(ward, home):
    run("export", "patient", ID, "--out", "theirs.zip")
    with zipfile.ZipFile("theirs.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    lines = {Path(n).stem: list(map(json.loads, t.splitlines())) for n, t in files.items() if n.endswith("l")}
    expected = {name: number for name, number in counts(ward, ID).items() if number and name != "packs"}
    assert {name: len(each) for name, each in lines.items()} == expected | {"readings": 242}
    assert [each["values"] for each in lines["readings"]] == [each.values for each in stored(ward, ID)]
    assert any("rr_ms" in each["details"] for each in lines["readings"])
    assert lines["plans"][0]["body"]["patient"]["name"] == NAME
    assert "reply_key" not in lines["support_orders"][0]
    assert lines["audit"][-1]["action"] == "exported everything"
    assert files["readings.csv"] == run("export", "readings", "--patient", ID).replace("\n", "\r\n")
    assert not [name for name, text in files.items() if "p-001" in text or "another reason" in text]
    assert Path("theirs.zip").stat().st_mode & 0o777 == 0o600
    assert "exists" in run("export", "patient", ID, "--out", "theirs.zip", fails=True)
    assert "no patient" in run("export", "patient", "p-404", "--out", "other.zip", fails=True)
    assert "cannot write" in run("export", "patient", ID, "--out", "nowhere/other.zip", fails=True)


@slow
def test_erasure_is_refused_while_they_may_be_monitored_and_until_it_is_confirmed(ward, home):
    assert "discharge them first" in run("erase", ID, "--confirm", ID, fails=True)
    discharge(ward)
    assert "forget home-9" in run("erase", ID, "--confirm", ID, fails=True)
    ward.do(retirement.forget, "home-9", by="Test")
    ward.events(home, alert(alert_id="a.2"))
    assert "alert open" in run("erase", ID, "--confirm", ID, fails=True)
    ward.events(home, alert("cleared", alert_id="a.2"))
    before = counts(ward, ID)
    for typed in ("yes\n", ""):
        result = CliRunner().invoke(main, ["hospital", "erase", ID], input=typed)
        assert (result.exit_code, NAME in result.output, counts(ward, ID)) == (1, True, before)
    assert CliRunner().invoke(main, ["hospital", "erase", ID], input=f"{ID}\n").exit_code == 0
    assert traces_left(ward) == []


@slow
def test_erasure_leaves_no_byte_of_theirs_and_all_of_everyone_elses(ward, home, phones, monkeypatch):
    monkeypatch.setattr(erasure, "_BULK", erasure._BULK | {tables.periods: 40, tables.packs: 1})
    discharge(ward)
    assert [name for name, number in counts(ward, ID).items() if not number] == []
    ward.do(retirement.forget, "home-9", by="Test")
    others, packs = (
        (counts(ward, "p-001"), shown(ward)),
        [r.body for r in ward.rows(tables.packs) if r.patient == ID],
    )
    measured = [struct.pack(">d", WEIGHT), packs[0][-40:]]
    files = list(ward.settings.hospital.state_dir.glob("hospital.db*"))

    def in_the_files():
        return [each for each in measured if any(each in path.read_bytes() for path in files)]

    assert (traces_left(ward), in_the_files()) == (list(TELLING), measured if files else [])
    assert "FRAGMENTS" not in run("erase", ID, "--confirm", ID)
    assert (traces_left(ward), in_the_files(), set(counts(ward, ID).values())) == ([], [], {0})
    assert (counts(ward, "p-001"), shown(ward)) == others
    trail = [(row.action, row.detail) for row in ward.rows(tables.audit) if row.patient.startswith("erased ")]
    assert trail == [("wrote a note", ""), ("began to erase the patient", ""), ("erased the patient", "")]
    assert phones.at(1200)
    assert traces_left(ward) == []


@slow
async def test_a_gateway_that_sends_again_brings_nothing_back_and_is_told_on(ward, home, site):
    leave(ward, home)
    run("erase", ID, "--confirm", ID)
    ward.readings(home, *home.sent, home.reading(), altered(home.reading(), values="none"))
    ward.events(home, message(WORDS, phone=PHONE), alert(alert_id="a.3", reason="their-own-reason"))
    receipt = ward.manifest(home, monitoring="active", reasons=["their-own-reason"], usual=USUAL)
    assert (receipt.runs, receipt.knows_patient) == ({home.run: ((1, home.runs[home.run]),)}, False)
    assert traces_left(ward) == []
    await site.sign_in()
    assert "still monitoring someone whose records were erased" in await site.text("/reviews")
    for path in ("/", "/fleet", "/audit"):
        assert ID not in await site.text(path)
    again = ward.enrol("home-9", ID)
    ward.readings(again, again.reading(NOON))
    assert len(stored(ward, ID)) == 1


@slow
def test_their_kit_is_still_told_to_erase_them(ward, home):
    leave(ward, home)
    assert "the card of home-9" in run("erase", ID, "--confirm", ID)
    ward.orders_sent()
    for backlog, channels in ((3, []), (0, ["erase"]), (0, ["erase"])):
        ward.manifest(home, monitoring="ended", backlog=backlog, understands=THIS_GATEWAY)
        assert [channel for _, channel, _ in ward.orders_sent()] == channels
    ward.send(home, "status", b'{"online": true, "erased": true}')
    run("storage", "--compact")
    assert traces_left(ward) == []


@slow
def test_the_gateways_next_patient_loses_nothing(ward, home):
    leave(ward, home)
    following = ward.enrol("home-9", "p-003")
    ward.readings(following, following.reading(), altered(following.reading(), values={"spo2": 400}))
    ward.events(following, altered(following.record(strip()), abridged=True))
    ward.manifest(following, plan_version=0)
    before = counts(ward, "p-003")
    assert all(before[name] for name in ("aside", "parts", "orders", "gateways"))
    run("erase", ID, "--confirm", ID)
    assert (counts(ward, "p-003"), traces_left(ward)) == (before, [])


@slow
def test_a_value_in_someone_elses_draft_is_not_taken_for_their_id(ward):
    for draft in (drafts.Draft(entered=[("patient", "34"), ("flat", "12")]), drafts.Draft(enrolled="34")):
        ward.do(drafts.save, draft, "ann", time.time())
    assert [counts(ward, each)["drafts"] for each in ("12", "34")] == [0, 2]


@slow
def test_a_large_database_is_not_rewritten_under_a_running_server(ward, home, monkeypatch):
    monkeypatch.setattr(space, "_REWRITTEN_WHILE_SERVING", 0)
    leave(ward, home)
    with ExitStack() as held:
        assert ward.database.try_to_lead(held)
        assert "FRAGMENTS MAY REMAIN" in run("erase", ID, "--confirm", ID)
        assert "in use" in run("storage", "--compact", fails=True)
    assert "240 packed readings" in run("storage", "--compact")
    assert traces_left(ward) == []


@slow
def test_an_erasure_that_could_not_be_finished_says_so_and_is_run_again(ward, home, monkeypatch):
    def no_room(_):
        raise VitalgateError("disk is full")

    leave(ward, home)
    with monkeypatch.context() as patch:
        patch.setattr(space, "compact", no_room)
        assert "FRAGMENTS MAY REMAIN in the database's free space (disk is full)" in run(
            "erase", ID, "--confirm", ID
        )
    compacted, real = [], space.compact
    monkeypatch.setattr(space, "compact", lambda database: compacted.append(real(database)) or True)
    assert (run("erase", ID), compacted) == (f"{ID} has been erased already.\n", [True])
    assert "no patient" in run("erase", "p-404", fails=True)


@slow
@pytest.mark.parametrize("database_url", [None])
def test_a_full_disk_is_named(ward, monkeypatch):
    def fill(sql):
        sql.exec_driver_sql("PRAGMA max_page_count = 1")
        sql.exec_driver_sql("INSERT INTO documents VALUES ('large', 1, zeroblob(1000000))")

    monkeypatch.setattr(space, "usage", fill)
    assert "disk is full. Mend that" in run("storage", fails=True)


@slow
@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("words", [("backup",), ("export", "patient", "p-001", "--out")])
def test_what_a_killed_command_left_is_deleted_and_what_a_running_one_writes_is_not(ward, words):
    ward.enrol()
    (left := Path(".vitalgate-unfinished-killed")).mkdir()
    with unfinished.folder_beside(Path("other.zip")) as in_use:
        for folder in (left, in_use):
            (folder / "hospital.db").touch()
        run(*words, "new.zip")
        assert [each.parent.name for each in Path().glob(".vitalgate-*/*")] == [in_use.name]
    assert list(Path().glob(".vitalgate-*")) == []


@slow
def test_a_restore_brings_back_packs_but_not_someone_erased_since(tmp_path, database_url):
    _, settings = configure(tmp_path, database=database_url)
    with Database(settings.hospital) as database:
        ward = Ward(settings, database)
        home, other = ward.enrol("home-9", ID, name=NAME), ward.enrol()
        for each in (home, other):
            ward.readings(each, *stream(each))
        assert json.loads(run("storage", "--pack", "--json"))["packed_readings"] == 480
        before = stored(ward)
        run("backup", "backup.zip")
        leave(ward, home)
        run("erase", ID, "--confirm", ID)
    assert f"{ID} was erased after the backup" in run("restore", "backup.zip", "--only", "database")
    run("storage", "--compact")
    with Database(settings.hospital) as database:
        ward = Ward(settings, database)
        ward.readings(home, home.reading())
        assert (stored(ward), traces_left(ward)) == (before, [])


@slow
@pytest.mark.parametrize("database_url", [None])
def test_an_erasure_owns_up_to_an_interruption_and_takes_a_killed_restores_copy(ward, home, monkeypatch):
    leave(ward, home)
    (left := ward.settings.hospital.state_dir / state_folder.RESTORING).mkdir()
    (left / state_folder.DATABASE).write_text(NAME)
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "_delete_all", Mock(side_effect=KeyboardInterrupt))
        assert "partly erased; run this again" in run("erase", ID, "--confirm", ID, fails=True)
    run("erase", ID, "--confirm", ID)
    assert (traces_left(ward), left.exists()) == ([], False)


def test_a_database_that_cannot_be_opened_on_a_full_disk_names_the_disk(tmp_path, monkeypatch):
    folder = configure(tmp_path)[1].hospital.state_dir
    folder.mkdir()
    (folder / state_folder.DATABASE).write_text("anything that SQLite cannot open" * 10)
    assert "not a database" in run("storage", fails=True)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: Mock(free=0))
    assert f"the disk of {folder} is full" in run("storage", fails=True)
