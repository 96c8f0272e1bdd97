import gc

import pytest
import structlog
from hypothesis import HealthCheck, settings

from tests.support.network import Mosquitto

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_collection_finish():
    # Otherwise each full collection walks every module and test, and stalls a test for seconds.
    gc.freeze()


@pytest.fixture(autouse=True)
def logging_put_back():
    """Some commands quieten the log of the whole process."""
    yield
    structlog.reset_defaults()


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running
