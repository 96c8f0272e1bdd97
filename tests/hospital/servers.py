"""Real servers for the tests and the benchmark, on loopback."""

import getpass
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path
from secrets import token_hex

import psutil
import psycopg
import tomlkit
from playwright.async_api import async_playwright

from gateway.domain.signatures import new_private_key
from gateway.hospital.settings import Settings
from gateway.settings import load
from tests.support.network import free_port, until, wait_for_port


class Postgres:
    def __enter__(self):
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        # It refuses to run as root.
        self._user = "postgres" if os.getuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp())
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()
        self._run("initdb", "--auth=trust", "--username=test", "--no-sync", "--encoding=UTF8")
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories={self._folder}"
        self._run("pg_ctl", "start", "--wait", "-l", self._folder / "log", "-o", options)
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(self._folder)

    def _run(self, program, *words):
        line = [self._programs / program, "-D", self._folder / "data", *words]
        subprocess.run(line, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def processes(self):
        first = psutil.Process(int((self._folder / "data" / "postmaster.pid").read_text().split()[0]))
        return [each.pid for each in first.children()]

    def new_database(self):
        server, name = f"postgresql://test@127.0.0.1:{self.port}", f"ward_{token_hex(4)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


def configure(folder, broker_url="mqtt://127.0.0.1:9", database=None, name="hospital.toml", **changes):
    """Writes a hospital's configuration, and returns its path and settings."""
    key = folder / "signing.key"
    if not key.exists():
        key.write_text(new_private_key())
    tables = {
        "hospital": {"name": "Example Hospital", "signing_key": {"file": key.name}},
        "mqtt": {"url": broker_url},
        "web": {"port": free_port()},
        "homes": {"broker_url": broker_url},
    }
    if database:
        tables["hospital"]["database"] = database
    for table, change in changes.items():
        tables[table] = tables[table] | change if table in tables else change
    path = folder / name
    path.write_text(tomlkit.dumps(tables))
    return path, load(Settings, path)


class Server:
    """`vitalgate hospital serve`, as a subprocess."""

    def __init__(self, config_path, *options, environment=None):
        self._line = [sys.executable, "-m", "gateway", "hospital", "serve", "--config", config_path, *options]
        self._log_path = config_path.with_suffix(".log")
        self._environment = os.environ | (environment or {})

    @property
    def log(self):
        return self._log_path.read_text()

    async def start(self):
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(self._line, stderr=log, env=self._environment)
        await until(lambda: "connected to the broker" in self.log or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.log
        return self

    async def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        await until(lambda: self.process.poll() is not None)
        return self.process.returncode

    __aenter__ = start

    async def __aexit__(self, failure, *_):
        await self.stop(signal.SIGKILL)
        if failure:
            print(self.log)


class ShippedBroker:
    """Mosquitto with the configuration that `hospital init` wrote."""

    def __init__(self, folder, port):
        self._config, self._port = folder / "broker" / "mosquitto.conf", port
        # Started by root, it would become a user who cannot read this temporary folder.
        self._config.write_text(f"user {getpass.getuser()}\n{self._config.read_text()}")

    def __enter__(self):
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.process = subprocess.Popen([program, "-c", self._config], stderr=subprocess.DEVNULL)
        listeners = re.findall(r"^listener (\d+)", self._config.read_text(), re.MULTILINE)
        for port in {self._port, *map(int, listeners)}:
            wait_for_port(port)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


@asynccontextmanager
async def chromium(**options):
    """A page in Debian's Chromium. Any error of a script, or breach of the content policy, fails the test."""
    async with async_playwright() as playwright:
        quiet = [
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        browser = await playwright.chromium.launch(executable_path="/usr/bin/chromium", args=quiet)
        page, errors = await browser.new_page(**options), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        yield page
        await browser.close()
        assert errors == []
