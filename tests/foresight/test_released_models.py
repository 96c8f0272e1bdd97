"""An early-warning model that an earlier release signed."""

import json
import os
import subprocess

import pytest
import tomlkit

from tests.policy.signing import KEY, PUBLIC
from tests.support.gateway import VITALGATE, configuration
from tests.support.release import RELEASE, unpack_release

pytestmark = pytest.mark.slow

READINGS = "time,heart_rate,spo2\n" + "".join(f"{hour * 3600},{70 + 3 * hour},96\n" for hour in range(8))


@pytest.mark.parametrize("commit", [RELEASE, "f451f5c"])
def test_it_installs_scores_as_it_did_and_keeps_its_one_threshold(tmp_path, commit):
    released = unpack_release(tmp_path / "released", commit)
    model = json.loads((tmp_path / "released/gateway/risk/foresight/early-warning.json").read_bytes())
    files = {
        # Version 2 is what that release's training gives.
        "model.json": json.dumps(model | {"version": 2, "threshold": 1e-6}),
        "key": KEY,
        "config.toml": tomlkit.dumps(configuration(policy={"keys": [PUBLIC]})),
        "readings.csv": READINGS,
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)

    def run(words, environment=None):
        line, environment = [*VITALGATE, *words.split(), "--json"], os.environ | (environment or {})
        done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(each) for each in done.stdout.splitlines()]

    def scores(lines):
        return [line["warning"] for line in lines if line["type"] == "score"]

    then = run("replay readings.csv --scores", released)
    run("policy sign model.json --key key --out model.vgpolicy", released)
    run("policy install model.vgpolicy --config config.toml")
    now = run("replay readings.csv --scores --config config.toml")
    assert len(scores(then)) == 8
    assert scores(now) == pytest.approx(scores(then), rel=1e-3)
    assert [line["level"] for line in now if line["type"] == "risk"][-1] == "serious"
