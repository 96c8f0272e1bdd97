"""From `hospital release start` to the staging folder: a real server, broker and daemon."""

import asyncio
import random
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import pytest
import tomlkit

from gateway.daemon import main, releases
from gateway.daemon.fitness import fitness_of
from gateway.domain.errors import VitalgateError
from gateway.domain.reading import Reading
from gateway.domain.responses import REVIEW
from gateway.hospital.link import Link
from gateway.hospital.rollout import releasing
from gateway.hospital.server import running
from gateway.release.attempt import HOSPITAL, Attempt, Home
from gateway.release.bundle import file_of
from gateway.release.staging import Staged
from gateway.uplink import uplink
from gateway.uplink.pieces import Pieces
from gateway.wire.releases import Want
from tests.hospital.test_backups import opened
from tests.hospital.test_commands import run
from tests.hospital.test_readers import ACL, broker
from tests.hospital.test_websockets import enrol, here, init  # noqa: F401 - `here` is a fixture
from tests.release.making import Maker
from tests.support.emergencies import SHOCK
from tests.support.network import until

WHEEL = random.Random(0).randbytes(1_000_000)


@asynccontextmanager
async def gateway(path):
    config = tomlkit.parse(path.read_text())
    config["gateway"]["state_dir"] = "state"
    path.write_text(tomlkit.dumps(config))
    daemon, stop = main.Daemon(path, lambda emit: asyncio.Future()), asyncio.Event()
    task = asyncio.create_task(daemon.run(stop))
    try:
        await daemon.ready.wait()
        yield daemon.hub
    finally:
        stop.set()
        await task


@pytest.mark.slow
async def test_a_release_is_fetched_through_a_broker_from_before_there_were_any(tmp_path, monkeypatch):
    maker, home = Maker(tmp_path / "maker"), Home(tmp_path)
    home.trust_root.write_bytes(maker.root)
    monkeypatch.setattr(main, "Releases", partial(releases.Releases, release=tmp_path / "release-first"))
    monkeypatch.setattr(releases, "POLL_SECONDS", 0.1)
    monkeypatch.setattr(releasing, "STEER_EVERY", 0.2)
    monkeypatch.setattr(uplink, "MANIFEST_INTERVAL", 1.5)
    init()
    enrol("home-1")
    ACL.write_text(ACL.read_text().replace("pattern write vitalgate/v1/%u/fetch\n", ""))
    staged = Staged(tmp_path / "home-1" / "state")
    with broker(), opened() as ward:
        async with (
            running(ward.settings, ward.database, Link(ward.settings, ward.database), pages=False),
            gateway(Path("home-1/config.toml").absolute()) as hub,
        ):
            assert HOSPITAL not in fitness_of(hub).working
            await until(lambda: HOSPITAL in fitness_of(hub).working)
            run("release", "start", maker.release(library=WHEEL))
            [offer] = await until(lambda: staged.offers().open)
            await until(lambda: staged.has(offer.index))
            # As the updater asks, once it has checked the index.
            attempt = Attempt(offer=offer, stage="fetching", wanted=(wheel := file_of(WHEEL),))
            home.attempt.write_text(attempt.model_dump_json())
            await until(lambda: staged.has(wheel))
            assert staged.read(wheel.digest, 2 * len(WHEEL)) == WHEEL

            assert not fitness_of(hub).is_alerting
            hub.emit(Reading("thermometer", {"temperature": 38.9}))
            assert [alert.response for alert in hub.view().alerts] == [REVIEW]
            assert fitness_of(hub).is_alerting
            await until(lambda: not fitness_of(hub).is_alerting)
            assert [alert.response for alert in hub.view().alerts] == [REVIEW]
            hub.emit(Reading("cuff", SHOCK))
            assert fitness_of(hub).is_alerting
            run("release", "withdraw")
            await until(lambda: not staged.offers().open)


async def test_only_the_piece_that_was_asked_for_is_taken():
    pieces, file = Pieces(), file_of(b"whole")
    getting, want = asyncio.create_task(pieces.get(file, 1)), Want(digest=file.digest, offset=1, length=4)
    await asyncio.sleep(0)
    for wrong in (
        b"",
        want.head,
        want.head + b"longer",
        want.model_copy(update={"offset": 0}).head + b"whol",
    ):
        with pytest.raises(VitalgateError):
            pieces.take(wrong)
    pieces.take(want.head + b"hole")
    assert await getting == b"hole"
