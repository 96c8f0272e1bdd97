from datetime import UTC, datetime

import pytest

from tests.lung.sounds import save, wheezing
from tests.support.gateway import Gateway, Subscriber, configuration
from tests.support.network import until

pytestmark = pytest.mark.slow


async def test_a_childs_wheeze_reaches_the_broker_and_is_serious(tmp_path, broker):
    recording = save(tmp_path / "left.wav", wheezing(), 44100)
    config = configuration(broker.url, plan={"child_until": f"{datetime.now(UTC).year + 10}-01-01"})
    async with Subscriber(broker.port) as hospital, Gateway(tmp_path, config) as gateway:
        await until((gateway.state_dir / "stethoscope").is_dir)
        sent = await gateway.command("analyze", "lung", recording, "--send")
        assert sent.returncode == 0, sent.stderr
        record, *_ = await until(lambda: hospital.of_type("lung"), 90)
        await until(lambda: "serious" in hospital.levels)
    assert record["finding"] == "wheeze"
    assert "children" in record["caveat"]
