import json

import pytest
from click.testing import CliRunner

from gateway.cli import main
from gateway.hospital.admin import admissions
from gateway.hospital.db import tables
from gateway.wire.support import Restart, SensorChange
from tests.afar.joined import ENGINEER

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


async def test_an_order_names_the_patient_and_what_is_ahead_of_it(home, support):
    first = support("restart home-17 --wait 0")
    assert "home-17, the kit of p-001" in first.stderr and "run `support show " in first.stdout
    assert "restart, by" in support("log home-17 --wait 0").stderr.partition("It waits behind")[2]
    home.ward.do(admissions.assign, ENGINEER, "p-001", "home-18")
    assert "NOT NOW the kit of p-001" in support("log home-17 --wait 0").stderr


async def test_an_outcome_says_what_is_left_to_do(home, support):
    changed = await home.order(SensorChange(name="cuff", settings={"user": 2}))
    assert "No reading has proved it" in support(f"show {changed.id}").stdout
    order = home.give(Restart())
    home.manifest()
    support(f"cancel {order}")
    assert "may have been carried out" in support(f"show {order}").stdout


async def test_a_mistake_is_named_without_its_secret_and_orders_nothing(home, support, tmp_path):
    (tmp_path / "new.toml").write_text('[[sms]]\nprovider = "http"\nurl = "ftp://x"\ntoken = "hunter2"\n')
    for line, reason in {
        "doctor home-99": "no gateway is called home-99",
        "list home-99": "no gateway is called home-99",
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
