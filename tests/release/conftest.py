import tempfile
from pathlib import Path

import pytest

from gateway.release import staging
from tests.release.making import Maker
from tests.release.pi import Pi


@pytest.fixture
def card(monkeypatch):
    """In memory, as the simulated gateway syncs thousands of times."""
    monkeypatch.setattr(staging, "LOW_DISK", 0)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.fixture
def maker(card):
    return Maker(card / "maker")


@pytest.fixture
def pi(card, maker):
    return Pi(card, maker.root)
