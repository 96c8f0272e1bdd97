import pytest

from tests.drills.running import assert_passes

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]


@pytest.mark.parametrize("name", ["install-gateway", "install-hospital", "first-steps", "sandbox"])
def test_installing(name):
    assert_passes(name)
