import shutil

import pytest

from gateway.daemon.support import programs, trial, vouching
from gateway.hospital.admin import certificates
from gateway.hospital.db.database import Database
from tests.afar.joined import Joined
from tests.hospital.conftest import database_url, migrated_state, postgres  # noqa: F401 - fixtures
from tests.hospital.homes import Ward
from tests.hospital.servers import configure


@pytest.fixture
async def home(tmp_path, database_url, migrated_state, monkeypatch):  # noqa: F811
    async def vouch_here(identity, gateway, key_file):
        return vouching.vouch(identity.model_dump(), gateway, key_file)

    monkeypatch.setattr(programs, "vouch", vouch_here)
    monkeypatch.setattr(trial, "_LOOK_EVERY", 0.005)
    authority = certificates.new_authority("Example Hospital")
    (tmp_path / "ca.pem").write_text(authority.certificate_pem)
    (tmp_path / "ca.key").write_text(authority.key_pem)
    _, settings = configure(
        tmp_path, database=database_url, homes={"ca_file": "ca.pem", "ca_key_file": "ca.key"}
    )
    if database_url is None:
        shutil.copytree(migrated_state, settings.hospital.state_dir)
    with Database(settings.hospital) as database:
        joined = Joined(Ward(settings, database), tmp_path / "home", authority)
        await joined.start()
        yield joined
        await joined.cut_the_power()
