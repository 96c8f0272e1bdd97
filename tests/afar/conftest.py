import pytest

from gateway.daemon.support import programs, trial, vouching
from gateway.hospital.admin import certificates
from tests.afar.joined import Joined
from tests.hospital.conftest import database_url, migrated_state, open_ward, postgres  # noqa: F401 - fixtures


@pytest.fixture
async def home(tmp_path, open_ward, monkeypatch):  # noqa: F811
    async def vouch_here(identity, gateway, key_file):
        return vouching.vouch(identity.model_dump(), gateway, key_file)

    monkeypatch.setattr(programs, "vouch", vouch_here)
    monkeypatch.setattr(trial, "_LOOK_EVERY", 0.005)
    authority = certificates.new_authority("Example Hospital")
    (tmp_path / "ca.pem").write_text(authority.certificate_pem)
    (tmp_path / "ca.key").write_text(authority.key_pem)
    with open_ward(homes={"ca_file": "ca.pem", "ca_key_file": "ca.key"}) as ward:
        joined = Joined(ward, tmp_path / "home", authority)
        await joined.start()
        yield joined
        await joined.cut_the_power()
