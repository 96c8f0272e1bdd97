"""A gateway in simulated time. The updater, TUF, the staging folder and the databases are real.

systemd, pip and the monitoring are played: the daemon stores a record each second, as its release behaves.
"""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from functools import partial
from secrets import token_hex

from gateway.daemon.releases import Releases
from gateway.domain.errors import VitalgateError
from gateway.release import bundle, spare
from gateway.release.attempt import HOSPITAL, Attempt, Fitness, Home
from gateway.release.staging import Staging
from gateway.store.database import Database
from gateway.store.rows import DATABASE, Kind, Row
from gateway.updater.machine import Failed, Machine
from gateway.updater.main import update
from gateway.updater.settings import Settings
from gateway.wire.messages import ReleaseOrder

QUICK = Settings(calm="2s", patience="3s", trial="5s")
OXIMETER = "sensor oximeter"
# What a later schema may do. The old release cannot open the result.
_MIGRATION = "ALTER TABLE records ADD COLUMN more; PRAGMA user_version = 99;"


class PowerCut(BaseException):
    pass


class OutOfTime(BaseException):
    pass


class _Daemon:
    def __init__(self, pi):
        self.pi, self.folder, self.run, self.made = pi, pi.home.current.resolve(), token_hex(8), 0
        self.version, self.behaviour = (self.folder / "wheel").read_text().split()
        self.releases = Releases(pi.state_dir, lambda: False, self.folder)
        self.releases.before_start()
        self._migrates = self.behaviour != "good"
        if self._migrates:
            with closing(sqlite3.connect(pi.state_dir / DATABASE)) as db:
                if db.execute("PRAGMA user_version").fetchone() != (99,):
                    db.executescript(_MIGRATION)
                if self.behaviour == "destroys":
                    db.executescript("DELETE FROM records")

    def store(self):
        self.made += 1
        row = Row(self.made, Kind.SPOT, self.pi.time, b'{"id": "%s-%d"}' % (self.run.encode(), self.made))
        with self._database() as database:
            database.commit(self.run, [row], (self.made, b'{"run": "%s"}' % self.run.encode()), {}, False)
        self.pi.stored.add(row.body)

    @contextmanager
    def _database(self):
        path = self.pi.state_dir / DATABASE
        if not self._migrates:
            with closing((database := Database(path)).connection):
                yield database
            return
        database = Database.__new__(Database)
        database._bases, database._syncing = {}, False
        with closing(sqlite3.connect(path, factory=_WithAnotherColumn)) as database.connection:
            yield database


class _WithAnotherColumn(sqlite3.Connection):
    def execute(self, statement, *values):
        return super().execute(statement.replace("(?, ?, ?, ?, ?)", "(?, ?, ?, ?, ?, 0)"), *values)


class Pi(Machine):
    def __init__(self, folder, root, extras=""):
        super().__init__(Home(folder / "opt"), folder / "state", folder / "config.toml")
        self.usb, first = folder / "usb", self.home.folder / "release-first"
        for each in (first, self.state_dir, self.usb / "sda1"):
            each.mkdir(parents=True)
        (first / "wheel").write_text("0.1.0 good")
        (first / "extras").write_text(extras)
        self.home.current.symlink_to(first)
        self.home.trust_root.write_bytes(root)
        self.time, self.stored, self.switches, self.fetched = 0.0, set(), [], []
        self.is_online, self.is_worn, self.is_alerting, self.clock_is_trusted = True, True, False, True
        self.free, self.settings, self.each_second = 10**10, QUICK, lambda: None
        # Each change to the card counts two steps, before and after. The power fails at `cut_at`.
        self.steps, self.cut_at = 0, None
        self._served, self._serial, self._until = None, 0, 0.0
        self.daemon = _Daemon(self)
        self.sleep(1, limited=False)

    @property
    def attempt(self):
        return Attempt.read(self.home)

    def plug_in(self, path):
        shutil.copy(path, self.usb / "sda1" / "new.vgrelease")

    def order(self, path):
        self._served, self._serial, index = path, self._serial + 1, None
        if path:
            with bundle.opened(path) as release:
                index = bundle.file_of(release.index)
        self.daemon.releases.obey(ReleaseOrder(gateway="home-17", serial=self._serial, index=index))

    def settle(self, seconds=100):
        """Runs the updater as systemd would, through any power cut. Returns the attempt."""
        self._until = self.time + seconds
        try:
            self.sleep(1)
            while True:
                try:
                    code = self.home.previous if self.home.previous.exists() else self.home.current
                    update(self, self.settings, (code / "wheel").read_text().split()[0])
                    self.sleep(1)
                except PowerCut:
                    self._start()
                    continue
                if not Staging(self.state_dir).offers().open:
                    return self.attempt
        except OutOfTime:
            return self.attempt

    def assert_is_monitoring(self, version):
        """With every record, and nothing left over."""
        assert self.daemon.version == version
        self.sleep(1, limited=False)
        with closing(sqlite3.connect(self.state_dir / DATABASE)) as db:
            assert sorted(body for (body,) in db.execute("SELECT body FROM records")) == sorted(self.stored)
        assert list(self.home.folder.glob("release-*")) == [self.daemon.folder]
        assert not self.home.previous.is_symlink()
        assert {each.name for each in (self.state_dir / "releases").glob("*")} <= {"offers.json", "wake"}

    def _step(self):
        self.steps += 1
        if self.steps == self.cut_at:
            raise PowerCut

    def _change(self, act):
        self._step()
        act()
        self._step()

    def _start(self):
        self.daemon = _Daemon(self)
        self.switches.append(self.daemon.version)
        if self.daemon.behaviour == "cannot-start":
            self.daemon = None

    def now(self):
        return self.time

    def sleep(self, seconds, limited=True):
        if limited and self.time >= self._until:
            raise OutOfTime
        self.time += seconds
        self.each_second()
        if not (daemon := self.daemon):
            return
        daemon.store()
        for file in (
            daemon.releases._turn(self.usb) if self.is_online else daemon.releases._turn(self.usb)[:0]
        ):
            with bundle.opened(self._served) as release:
                is_index = file == bundle.file_of(release.index)
                content = release.index if is_index else release.open(file).read()
            (self.state_dir / "releases" / file.digest).write_bytes(content)
            self.fetched.append(content)
        if daemon.behaviour in ("crashes", "destroys") and daemon.made >= 2:
            self._start()

    def look(self):
        if not (daemon := self.daemon):
            return None
        works = {
            HOSPITAL: self.is_online and daemon.behaviour != "never-connects",
            OXIMETER: self.is_worn and daemon.behaviour != "deaf",
        }
        return Fitness(
            release=daemon.folder.name,
            run=daemon.run,
            is_alerting=self.is_alerting,
            clock_is_trusted=self.clock_is_trusted,
            working={part for part in works if works[part]},
            troubled={"task:sms"} if daemon.behaviour == "cannot-text" else (),
        )

    def has_no_patient(self):
        return False

    def room(self):
        return self.free

    def record(self, attempt):
        self._change(partial(super().record, attempt))

    def build(self, folder, extras, wheels):
        self._change(lambda: (folder / "extras").write_text(" ".join(extras)))
        if "cannot-build" in shutil.copy(wheels[0], folder / "wheel").read_text():
            raise Failed("No matching distribution found for library")

    def check(self, folder):
        if "strict" in (folder / "wheel").read_text():
            raise Failed("Test Patient is not valid")

    def spare(self, folder, action):
        try:
            self._change(partial(getattr(spare, action.replace("-", "_")), self.state_dir))
        except VitalgateError as error:
            raise Failed(str(error)) from None
        if action == "write-specimen" and "unreadable" in (folder / "wheel").read_text():
            with closing(sqlite3.connect(self.state_dir / "releases" / "specimen.db")) as db:
                db.executescript("ALTER TABLE records RENAME TO packed")
        if action == "make":
            # The daemon goes on storing meanwhile.
            self.sleep(1)

    def link(self, link, folder):
        self._change(lambda: (link.unlink(missing_ok=True), link.symlink_to(folder)))

    def remove(self, path):
        self._change(partial(super().remove, path))

    def restart(self, within):
        self._change(self.daemon.releases.after_stop if self.daemon else lambda: None)
        self._change(self._start)
        if not self.daemon:
            raise Failed("Job for vitalgate.service failed")
