import json

import pytest
from click.testing import CliRunner

from gateway.cli import main
from gateway.hospital.db import tables

SMS = "sms home-17 http new.toml --test-phone +12025550177"


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def support(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VITALGATE_HOSPITAL_CONFIG", "hospital.toml")
    return lambda line: CliRunner().invoke(
        main, ["hospital", "support", *line.split()], catch_exceptions=False
    )


async def test_an_open_order_is_listed_and_cancelled(support):
    given = support("sensor home-17 cuff user=2 --wait 0 --json")
    order = json.loads(given.stdout)["id"]
    assert given.exit_code == 4 and "home-17  sensor cuff user=2" in support("list").stdout
    assert support(f"cancel {order}").stdout == "Cancelled.\n"
    shown = support(f"show {order}")
    assert shown.exit_code == 3 and "is dropped: it was cancelled" in shown.stdout
    assert "too late" in support(f"cancel {order}").stderr


async def test_a_mistake_is_named_without_its_secret_and_orders_nothing(home, support, tmp_path):
    (tmp_path / "new.toml").write_text('[[sms]]\nprovider = "http"\nurl = "ftp://x"\ntoken = "hunter2"\n')
    for line, reason in {
        "doctor home-99": "no gateway is called home-99",
        "log home-17 --lines 0": "lines:",
        "sensor home-17 cuff": "say what to change",
        "sensor home-17 cuff user": "like user=2",
        "sensor home-17 cuff key=hunter2": "--secret key",
        "sensor home-17 cuff input=/dev/null": "names a file",
        "pair home-17 cuff nonsense": "write the address like",
        SMS: "url:",
        f"{SMS} --remove": "either a file or --remove",
    }.items():
        result = support(line)
        assert result.exit_code == 1 and reason in result.stderr and "hunter2" not in result.output, line
    assert home.ward.rows(tables.support_orders) == []
