import shutil
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import pytest
from aiohttp.test_utils import TestClient, TestServer
from jinja2 import Environment, FileSystemBytecodeCache
from sqlalchemy import Engine, event

from gateway.hospital.admin import accounts
from gateway.hospital.care.routing import Routing, save_routing
from gateway.hospital.db.database import Database
from gateway.hospital.link import Link
from gateway.hospital.settings import Storage
from gateway.hospital.web import rendering
from gateway.hospital.web.app import make_app
from tests.hospital.client import Browser
from tests.hospital.homes import Ward
from tests.hospital.phones import BACKUP, ON_DUTY, Phones
from tests.hospital.servers import Postgres, configure


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_state(tmp_path_factory):
    """A state folder with an empty SQLite database. Copying it is much quicker than migrating another."""
    folder = tmp_path_factory.mktemp("migrated") / "state"
    with Database(Storage.model_construct(state_dir=folder)):
        pass
    return folder


@pytest.fixture(scope="session", autouse=True)
def templates_compiled_once(tmp_path_factory):
    cache = FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rendering, "Environment", partial(Environment, bytecode_cache=cache))
        yield


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database_url(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None


@pytest.fixture
def open_ward(tmp_path, database_url, migrated_state):
    @contextmanager
    def opened(**tables):
        _, settings = configure(tmp_path, database=database_url, **tables)
        if database_url is None:
            shutil.copytree(migrated_state, settings.hospital.state_dir)
        with Database(settings.hospital) as database:
            yield Ward(settings, database)

    return opened


@pytest.fixture
def ward(open_ward):
    paging = {
        "sms": [{"provider": "console"}],
        "fallback": [{"name": "Switchboard", "phone": "+12025550100"}],
    }
    with open_ward(**paging) as opened:
        yield opened


@pytest.fixture
async def site(ward):
    """A client of the pages, with no broker behind them."""
    app = make_app(ward.settings, ward.database, Link(ward.settings, ward.database))
    async with TestClient(TestServer(app, host="127.0.0.1")) as client:
        yield Browser(ward, client)


@pytest.fixture
def phones(ward):
    rota = [
        {"department": "Respiratory", "name": "Dr Duty", "phone": ON_DUTY},
        {"department": "Respiratory", "name": "Dr Backup", "phone": BACKUP, "backup": 2},
    ]
    ward.do(save_routing, Routing(rota=rota), 0)
    return Phones(ward)


@pytest.fixture
def cheap_hashes(monkeypatch):
    real = accounts.argon2id.str
    monkeypatch.setattr(accounts.argon2id, "str", lambda password: real(password, opslimit=1, memlimit=8192))


@pytest.fixture
def disk():
    """While `read_only`, the database itself refuses each write, as a remounted disk or a standby does."""
    state = SimpleNamespace(read_only=False)

    def begin(sql):
        if sql.dialect.name == "sqlite":
            sql.connection.cursor().execute(f"PRAGMA query_only={int(state.read_only)}")
        elif state.read_only:
            sql.connection.cursor().execute("SET TRANSACTION READ ONLY")

    event.listen(Engine, "begin", begin)
    yield state
    event.remove(Engine, "begin", begin)
