import json

import pytest

from drills.trial import Trial
from tests.drills.running import assert_passes


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize(
    "family", ["recordings", "crashes", "network", "disks", "erasing", "clocks", "floods", "endurance"]
)
def test_the_quick_form(family):
    assert_passes(family, "--jobs=2")


def test_a_figure_outside_its_limits_fails(tmp_path, capsys):
    trial = Trial(tmp_path, quick=True, pythons=())
    for value in (0, 1, 5, 5.01):
        trial.measured("seconds", value, least=1, most=5)
    trial.none("lost", [])
    trial.none("lost", ["one"])
    trial.holds("texted", [])
    verdicts = [json.loads(line)["passed"] for line in capsys.readouterr().out.splitlines()]
    assert verdicts == [False, True, True, False, True, False, False, False]
