"""`hospital backup` and `restore`, as an engineer uses them."""

import fcntl
import json
import random
import shutil
import sqlite3
import threading
import tracemalloc
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest
from click.testing import CliRunner
from sqlalchemy import MetaData, create_engine, insert, select, update

from gateway.cli import main
from gateway.domain.errors import VitalgateError
from gateway.hospital.admin import accounts, audit
from gateway.hospital.backup import archive, config_files
from gateway.hospital.db import database as databases
from gateway.hospital.db import state_folder, tables
from gateway.hospital.db.database import Database
from gateway.hospital.rollout.standings import last_orders
from gateway.hospital.settings import Settings
from gateway.settings import load
from gateway.wire.releases import ReleaseReport
from tests.hospital.homes import Ward, alert
from tests.hospital.test_commands import run
from tests.hospital.test_released import DUMP
from tests.release.making import Maker

CONFIG, STATE = Path("site/hospital.toml"), Path("site/state")
only_sqlite = pytest.mark.parametrize("database_url", [None])


@pytest.fixture(autouse=True)
def hospital(tmp_path, monkeypatch, database_url):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VITALGATE_HOSPITAL_CONFIG", str(CONFIG))
    run("init", "site")
    if database_url:
        Path("site/database.url").write_text(database_url)
        CONFIG.write_text(CONFIG.read_text().replace("# database =", "database ="))


@contextmanager
def opened():
    settings = load(Settings, CONFIG)
    with Database(settings.hospital) as database:
        yield Ward(settings, database)


def contents(but=("audit",)):
    with opened() as ward:
        kept = (table for table in tables.metadata.sorted_tables if table.name not in but)
        return {table.name: sorted(map(repr, ward.rows(table))) for table in kept}


def files(folder="site"):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path): (path.read_bytes(), path.stat().st_mode) for path in found}


def enrol(number):
    with opened() as ward:
        home = ward.enrol(f"home-{number}", f"p-{number}")
        ward.readings(home, home.reading(temperature=36.1 + 0.2))
        ward.events(home, alert(reason="Zoë said\t\\N and\n'\\.'"))


def patients():
    with opened() as ward:
        return sorted(row.id for row in ward.rows(tables.patients))


def test_a_restore_brings_back_the_data_and_files_and_sets_aside_what_it_replaces(database_url):
    enrol(1)
    run("token", "add", "records")
    before, key = contents(), Path("site/signing.key").read_text()
    Path("backups").mkdir()
    run("backup", "backups")
    [backup] = Path("backups").iterdir()
    assert backup.stat().st_mode & 0o777 == 0o600
    assert "is whole" in run("restore", "--check", backup)
    assert "exists" in run("backup", backup, fails=True)
    enrol(2)
    Path("site/signing.key").write_text("overwritten")

    run("restore", backup)

    assert (contents(), Path("site/signing.key").read_text()) == (before, key)
    [aside] = Path("site").glob("replaced_*")
    assert ((aside / "signing.key").read_text(), aside.stat().st_mode & 0o777) == ("overwritten", 0o700)
    with opened() as ward:
        ward.do(audit.record, "ann", "local", "went on")
        assert [row.action for row in ward.rows(tables.audit)][-2:] == ["restored a backup", "went on"]
    if database_url:
        with psycopg.connect(database_url) as sql:
            sql.execute(f"ALTER SCHEMA public RENAME TO undone; ALTER SCHEMA {aside.name} RENAME TO public")
    else:
        run("restore", STATE / aside.name / "hospital.db")
    assert patients() == ["p-1", "p-2"]


@pytest.mark.slow
def test_a_restore_revives_no_rollout_and_takes_back_the_offers_that_it_does_not_know_of(tmp_path):
    with opened() as ward:
        ward.manifest(ward.enrol("home-1", "p-1"), version="0.1.0", release=ReleaseReport())
    run("backup", "before.zip")
    run("release", "start", Maker(tmp_path / "maker").release())
    run("backup", "during.zip")
    run("release", "withdraw")

    assert "The rollout of 0.2.0 is withdrawn" in run("restore", "during.zip")

    assert "withdrawn" in run("release", "status")
    run("restore", "before.zip")
    with opened() as ward:
        assert ward.do(last_orders)["home-1"].index is None


def test_a_lost_machine_is_restored_from_the_backup_alone_and_nobody_can_get_in_unasked(database_url):
    enrol(1)
    run("user", "add", "ann", "--name", "Ann", "--role", "admin")
    token = run("token", "add", "records").strip()
    with opened() as ward:
        ward.do(accounts.set_password, "ann", "a hash")
    before = {name: file for name, file in files().items() if "state" not in name}
    run("reader", "add", "study")
    run("backup", "backup.zip")
    shutil.rmtree("site")
    if database_url:
        with psycopg.connect(database_url) as sql:
            sql.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    told = run("restore", "backup.zip")

    assert {name: file for name, file in files().items() if "state" not in name} == before
    assert database_url or (STATE / "hospital.db").stat().st_mode & 0o777 == 0o600
    assert patients() == ["p-1"]
    for words in ("ann has no password", "token of records has ended", "reader study has no access"):
        assert words in told
    with opened() as ward:
        assert (ward.rows(tables.users)[0].password, ward.do(accounts.api_client, token)) == (None, None)


def test_nobody_regains_access_and_those_who_had_it_keep_it():
    for login in ("ann", "bob", "cy"):
        run("user", "add", login, "--name", login, "--role", "admin")
    kept, revoked = (run("token", "add", name).strip() for name in ("kept", "revoked"))
    for name in ("kept", "gone", "renewed"):
        run("reader", "add", name)
    with opened() as ward:
        session = ward.do(accounts.set_password, "ann", "stolen")
    run("backup", "backup.zip")
    with opened() as ward:
        ward.do(lambda sql: sql.execute(update(tables.users).values(password="changed")))
    run("user", "remove", "bob")
    run("user", "add", "cy", "--name", "cy", "--role", "engineer")
    run("user", "add", "dee", "--name", "dee")
    run("token", "remove", "revoked")
    run("reader", "remove", "gone")
    run("reader", "remove", "renewed")
    run("reader", "add", "renewed", "--out", "again")

    told = run("restore", "backup.zip")

    assert run("reader", "list").split() == ["kept"]
    with opened() as ward:
        users = {row.login: (row.role, row.password) for row in ward.rows(tables.users)}
        assert users == {"ann": ("admin", "changed"), "cy": ("engineer", "changed")}
        assert [ward.do(accounts.api_client, each) for each in (kept, revoked)] == ["kept", None]
        assert (ward.do(accounts.session_of, session), len(ward.rows(tables.secrets))) == (None, 1)
    for words in ("bob was removed", "dee is not in the backup", "token of revoked", "reader gone"):
        assert words in told


def test_a_backup_is_one_moment_of_a_database_in_use_and_a_restore_waits_for_it_to_close():
    def write_a_pair(sql):
        audit.record(sql, "ann", "local", "wrote")
        sql.execute(insert(tables.notes).values(patient="p-1", time=0, text="a note"))

    def keep_writing():
        while not done.wait(0.001):
            ward.do(write_a_pair)

    with opened() as ward:
        ward.do(write_a_pair)
        done, writer = threading.Event(), threading.Thread(target=keep_writing)
        writer.start()
        try:
            run("backup", "backup.zip")
        finally:
            done.set()
            writer.join()
        Path("site/hospital.pem").rename("hospital.pem")
        assert "in use" in run("restore", "backup.zip", fails=True)
        assert not Path("site/hospital.pem").exists()
    run("restore", "backup.zip")
    restored = contents(but=())
    assert len(restored["notes"]) == len(restored["audit"]) - 1 > 0


@only_sqlite
def test_a_restore_and_a_server_of_either_release_keep_each_other_out():
    enrol(1)
    run("backup", "backup.zip")
    with (STATE / "leader.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "in use" in run("restore", "backup.zip", fails=True)
    with state_folder.alone(STATE):
        assert "under way" in run("user", "list", fails=True)


@only_sqlite
@pytest.mark.parametrize("database", ["whole", "garbage", "lost"])
def test_the_log_that_a_crash_leaves_never_wins(database):
    enrol(1)
    run("backup", "backup.zip")
    with opened() as ward:
        ward.enrol("home-2", "p-2")
        shutil.copytree(STATE, "crashed")
    shutil.copytree("crashed", STATE, dirs_exist_ok=True)
    if database == "garbage":
        (STATE / "hospital.db").write_bytes(b"garbage" * 999)
    elif database == "lost":
        (STATE / "hospital.db").unlink()

    run("restore", "backup.zip")

    assert patients() == ["p-1"]
    [log] = STATE.glob("replaced_*/hospital.db-wal")
    assert log.read_bytes() == Path("crashed/hospital.db-wal").read_bytes() != b""


@only_sqlite
def test_a_damaged_backup_is_refused_before_anything_is_touched():
    enrol(1)
    run("backup", "backup.zip")
    whole, bad, chance = Path("backup.zip").read_bytes(), Path("bad.zip"), random.Random(1)
    bare = (STATE / "hospital.db").read_bytes()
    enrol(2)
    Path("site/signing.key").write_text("newer")
    before, middle = files(), len(whole) // 2
    changed = whole[:middle] + bytes([whole[middle] ^ 255]) + whole[middle + 1 :]
    for content in (b"", b"text", whole[:middle], whole[:-1], changed, bare[:-1], bare[:-4096], bare[:16]):
        bad.write_bytes(content)
        assert "damaged" in run("restore", bad, fails=True)
        assert "damaged" in run("restore", "--check", bad, fails=True)
        assert files() == before

    def read(path):
        with archive.checked(path) as backup:
            return [backup.members.read(name) for name in backup.manifest.members], backup.manifest

    right, refused = read(Path("backup.zip")), 0
    # Half of them hit the directory at the end, where some bits say nothing that is used.
    for span in (len(whole), 1200) * 100:
        flipped = bytearray(whole)
        flipped[-1 - chance.randrange(span)] ^= 1 << chance.randrange(8)
        bad.write_bytes(flipped)
        try:
            assert read(bad) == right
        except VitalgateError:
            refused += 1
    assert refused > 100


def rewritten(change):
    with zipfile.ZipFile("backup.zip") as old, zipfile.ZipFile("changed.zip", "w") as new:
        for name in old.namelist():
            new.writestr(*change(name, old.read(name)))
    return "changed.zip"


@only_sqlite
def test_a_restore_writes_nothing_outside_the_folders():
    Path("site/ca.key").rename("ca.key")
    CONFIG.write_text(CONFIG.read_text().replace('"ca.key"', '"../ca.key"'))
    enrol(1)
    key = Path("ca.key").read_bytes()
    run("backup", "backup.zip")
    Path("ca.key").unlink()
    member = f"outside{Path('ca.key').absolute()}"
    assert member in run("restore", "backup.zip")
    with zipfile.ZipFile("backup.zip") as backup:
        assert backup.read(member) == key
    climbing = rewritten(
        lambda name, content: (
            name.replace("signing.key", "../signing.key"),
            content.replace(b'"signing.key"', b'"../signing.key"'),
        )
    )
    assert "damaged" in run("restore", climbing, fails=True)
    assert not Path("ca.key").exists() and not Path("signing.key").exists()


def test_a_restore_that_fails_late_leaves_the_database_as_it_was(database_url, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    def newer(name, content):
        if name == "manifest.json":
            return name, json.dumps(json.loads(content) | {"format": 2})
        return name, content

    enrol(1)
    run("backup", "backup.zip")
    enrol(2)
    assert "newer vitalgate" in run("restore", rewritten(newer), fails=True)
    monkeypatch.setattr(config_files, "put_back", full)
    assert "No space left" in run("restore", "backup.zip", fails=True)
    assert patients() == ["p-1", "p-2"]


@only_sqlite
def test_no_server_starts_on_half_a_restore(monkeypatch):
    def cut_off(path, target):
        if path.parent.name == "restoring":
            raise OSError(5, "Input/output error")
        return rename(path, target)

    enrol(1)
    run("backup", "backup.zip")
    rename = Path.rename
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", cut_off)
        run("restore", "backup.zip", fails=True)
    assert "interrupted" in run("user", "list", fails=True)
    run("restore", "backup.zip")
    assert patients() == ["p-1"]


@only_sqlite
def test_a_damaged_or_missing_database_gives_no_backup():
    assert "no database" in run("backup", "backup.zip", fails=True)
    enrol(1)
    with (STATE / "hospital.db").open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 4096)
    assert "damaged" in run("backup", "backup.zip", fails=True)
    assert [path.name for path in Path().iterdir()] == ["site"]


@only_sqlite
def test_a_rehearsal_restores_the_database_alone_into_another_configuration():
    enrol(1)
    run("backup", "backup.zip")
    run("init", "trial", "--state-dir", "elsewhere")
    before, there = files(), ("--config", "trial/hospital.toml")
    key = Path("trial/signing.key").read_text()
    assert "--only database" in run("restore", "backup.zip", *there, fails=True)
    assert "signing.key, which is not as in the backup" in run(
        "restore", "backup.zip", "--only", "database", *there
    )
    assert (files(), Path("trial/signing.key").read_text()) == (before, key)
    with closing(sqlite3.connect("trial/elsewhere/hospital.db")) as trial:
        assert trial.execute("SELECT id FROM patients").fetchall() == [("p-1",)]
    run("restore", "backup.zip", "--only", "files", "--config", "new/hospital.toml")
    assert Path("new/signing.key").read_text() == Path("site/signing.key").read_text()
    assert not Path("new/state").exists()


def test_a_backup_of_the_first_release_leaves_it_alone_and_restores_as_an_upgrade_would(database_url):
    STATE.mkdir()
    with closing(sqlite3.connect(STATE / "hospital.db")) as released:
        released.executescript(DUMP.read_text())
        released.executescript(
            "INSERT INTO readings (run, seq, patient, time, trusted, sensor, temperature)"
            " VALUES (1, 1, 'p-001', 1798909812.3505342, 1, 'patch', 36.6)"
        )
    engine = source = create_engine(f"sqlite:///{STATE}/hospital.db")
    (old := MetaData()).reflect(source)
    revisions = select(old.tables["alembic_version"])
    with source.connect() as sql:
        revision, rows = (
            sql.scalar(revisions),
            {each: sql.execute(select(each)).all() for each in old.sorted_tables},
        )
    if database_url:
        with (engine := databases.postgresql_engine(database_url)).begin() as sql:
            databases.migrate(sql, revision)
            (there := MetaData()).reflect(sql)
            for table, found in rows.items():
                if found and table.name != "alembic_version":
                    sql.execute(insert(there.tables[table.name]), [row._asdict() for row in found])

    run("backup", "backup.zip")

    with engine.connect() as sql:
        assert sql.scalar(revisions) == revision
    for each in (engine, source):
        each.dispose()
    backups = ["backup.zip", *([] if database_url else [shutil.copy(STATE / "hospital.db", "bare.db")])]
    # An upgrade stamps some rows with its own time.
    upgraded = contents(but=("audit", "secrets", "readings", "events"))
    for backup in backups:
        run("restore", backup)
        assert contents(but=("audit", "secrets", "readings", "events")) == upgraded
        with opened() as ward:
            for name in ("readings", "events"):
                columns = [tables.metadata.tables[name].c[each.name] for each in old.tables[name].c]
                found = ward.do(lambda sql, columns=columns: sql.execute(select(*columns)).all())
                assert set(found) == set(rows[old.tables[name]]) != set()


@pytest.mark.slow
def test_memory_does_not_grow_with_the_database():
    chance = random.Random(1)
    with opened() as ward:
        notes = [{"patient": "p", "time": 0, "text": chance.randbytes(10_000).hex()} for _ in range(2000)]
        ward.do(lambda sql: sql.execute(insert(tables.notes), notes))
    tracemalloc.start()
    try:
        run("backup", "backup.zip")
        run("restore", "backup.zip")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 15e6 < Path("backup.zip").stat().st_size


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.slow
def test_a_folder_that_was_never_made_does_not_become_a_file_unnoticed():
    enrol(1)
    said = [CliRunner().invoke(main, ["hospital", "backup", each]).output for each in ("unmade/", "new.zip")]
    assert ["There is no folder" in each for each in said] == [True, False]
