import json
from itertools import product

import numpy as np
import pytest
import tomlkit
from click.testing import CliRunner

from gateway.cli import main
from gateway.daemon.updates import KINDS
from gateway.domain.decisions import TRIAGE_FEATURES
from gateway.policy.shipped import FOLDER, shipped_policies
from gateway.policy.table import parse_policy
from tests.support.gateway import configuration

MODEL = """
name = "toy"
objective = "cost"
actions = ["wait", "treat"]
start = { level = "ill" }
terminal = [{ level = "well" }]
features = { level = ["ill", "well"] }

[[rows]]
action = "wait"
cost = 1
next = { ill = 0.9, well = 0.1 }

[[rows]]
action = "treat"
cost = 3
next = { ill = 0.5, well = 0.5 }
"""


@pytest.fixture
def policy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        result = CliRunner().invoke(main, ["policy", *map(str, words)], catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        if "--json" in words:
            return [json.loads(line) for line in result.stdout.splitlines()]
        return result.output

    return run


@pytest.mark.parametrize("name", ["triage", "hypertension"])
def test_the_shipped_policy_is_what_its_model_yields(policy, tmp_path, name):
    policy("train", FOLDER / f"{name}.toml", "--out", "new.json")
    new, shipped = parse_policy((tmp_path / "new.json").read_bytes(), "it"), shipped_policies()[name]
    assert new.model_dump(exclude={"rules", "value"}) == shipped.model_dump(exclude={"rules", "value"})
    for ours, theirs in zip(new.rules, shipped.rules, strict=True):
        assert ours == theirs._replace(expected=pytest.approx(theirs.expected, abs=1e-5))
    assert KINDS[name].check(shipped.model_dump()).illustrative


def test_triage_pages_by_history_and_never_at_first_sight():
    triage = shipped_policies()["triage"]
    for values in product(*TRIAGE_FEATURES.values()):
        level, time, last, trend, history = values
        unhelped = (time, last) == ("persistent", "medication")
        frail = (trend, history) == ("worsening", "high_risk") and last != "medication_and_emergency"
        serious = "medication_and_emergency" if unhelped or frail else "medication"
        expected = {"normal": "no_action", "serious": serious, "emergent": "medication_and_emergency"}[level]
        decision = triage.decide(dict(zip(TRIAGE_FEATURES, values, strict=True)) | {"unused": "x"})
        assert (
            decision.action
            == decision.series[0]
            == min(decision.expected, key=decision.expected.get)
            == expected
        )


@pytest.mark.parametrize(
    ("options", "value"),
    [((), 6), (("--discount", 0.5), 1 / 0.55), (("--horizon", 2), 1.9), (("--discount", 0), 1)],
)
def test_a_small_model_gives_the_value_worked_by_hand(policy, tmp_path, options, value):
    (tmp_path / "toy.toml").write_text(MODEL)
    assert policy("train", "toy.toml", "--out", "toy.json", *options, "--json")[0]["value"] == pytest.approx(
        value
    )


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("ill = 0.5,", "ill = 0.4,", "rows[2] (treat): its probabilities sum to 0.9"),
        ("well = 0.1", "wel = 0.1", "rows[1].next: unknown state or outcome `wel`; did you mean `well`?"),
        ('action = "treat"', 'action = "cure"', "rows[2].action: unknown action"),
        ('action = "treat"', 'action = "wait"', "rows[2] is never used"),
        ('{ level = "ill" }', '{ level = "sick" }', "start.level: unknown state `sick`"),
        ("cost = 3", "reward = 3", "rows[2]: with objective"),
        ("cost = 3", "cots = 3", "rows[2].cots: unknown key; did you mean `cost`?"),
        (
            'terminal = [{ level = "well" }]',
            "",
            "never ends: no terminal state can be reached from the state level",
        ),
        (
            'terminal = [{ level = "well" }]',
            'forbid = [{ when = { level = "well" }, action = ["wait", "treat"] }]',
            "rows[1] leads to the state level = well, which has no feasible action",
        ),
    ],
)
def test_a_bad_model_is_refused_with_the_place_named(policy, tmp_path, right, wrong, message):
    (tmp_path / "toy.toml").write_text(MODEL.replace(right, wrong))
    assert message in policy("train", "toy.toml", "--out", "toy.json", fails=True)
    assert not (tmp_path / "toy.json").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": np.full((2, 1, 2), 0.4)}, "state 0, action 0 sum to 0.8"),
        ({"transitions": [[[0, 1]], [[-1, 2]]]}, "state 1, action 0 has the probability -1"),
        ({"transitions": np.eye(2)}, "shape"),
        ({"rewards": [[np.nan], [0]]}, "state 0, action 0 has nan"),
        ({"rewards": [[1], [-np.inf]]}, "state 1 has no feasible action"),
        ({"start": [1, 1]}, "sum to 1"),
        ({"start": np.array([{}, {}])}, "not an archive of plain arrays"),
    ],
)
def test_bad_arrays_are_refused(policy, change, message):
    good = {"transitions": [[[0, 1]], [[0, 1]]], "rewards": [[5], [0]], "start": [1, 0]}
    np.savez("good.npz", **good)
    np.savez("bad.npz", **good | change)
    assert policy("train", "good.npz", "--out", "out.json", "--json")[0]["value"] == 5
    assert message in policy("train", "bad.npz", "--out", "out.json", fails=True)


@pytest.mark.parametrize("method", ["enumeration", "q-learning", "thesis"])
def test_each_method_reports_its_regret_and_suits_a_gateway(policy, tmp_path, method):
    (result,) = policy("train", FOLDER / "hypertension.toml", "--out", "h.json", "--method", method, "--json")
    assert result["regret"] == pytest.approx(result["optimum"] - result["value"]) == pytest.approx(0, abs=50)
    assert KINDS["hypertension"].check(json.loads((tmp_path / "h.json").read_text())).method == method


def test_the_report_has_the_table_the_plot_and_the_changes(policy, tmp_path):
    (tmp_path / "toy.toml").write_text(MODEL.replace('"treat"', '"<b>treat"'))
    policy("train", "toy.toml", "--out", "toy.json", "--discount", 0.5)
    policy("train", "toy.toml", "--out", "toy.json", "--method", "q-learning", "--report", "toy.html")
    page = (tmp_path / "toy.html").read_text()
    assert "<td>ill</td><td>wait</td><td>&lt;b&gt;treat</td>" in page
    for part in ("<svg", "regret is 0.", "illustrative", "<td>6.4</td><td>6</td>"):
        assert part in page


def test_from_a_new_key_to_a_rollback(policy, tmp_path):
    public = policy("keygen", "signing.key", "--json")[0]["public_key"]
    assert (tmp_path / "signing.key").stat().st_mode & 0o777 == 0o600
    assert "exists" in policy("keygen", "signing.key", fails=True)
    (tmp_path / "config.toml").write_text(tomlkit.dumps(configuration(policy={"keys": [public]})))
    gateway = ("--config", "config.toml")

    cautious = (
        (FOLDER / "triage.toml")
        .read_text()
        .replace("recovers = 0.50, persists_after_review = 0.44", "persists_after_review = 0.94")
    )
    (tmp_path / "triage.toml").write_text(cautious)
    policy("train", "triage.toml", "--out", "triage.json", "--version", 2)
    policy("sign", "triage.json", "--key", "signing.key", "--target", "home-17")
    changes = policy("diff", FOLDER / "triage.json", "triage-2.vgpolicy", "--json")
    assert {(each["state"]["trend"], each["after"]) for each in changes} == {
        ("worsening", "medication_and_emergency")
    }
    assert len(policy("show", "triage-2.vgpolicy", "--json")) == 72
    assert "illustrative" in policy("show", "triage.json")

    assert "Good: triage version 2, for home-17" in policy("verify", "triage-2.vgpolicy", "--key", public)
    assert "not signed" in policy("install", "triage.json", *gateway, fails=True)
    policy("install", "triage-2.vgpolicy", *gateway)
    assert "triage: version 2, installed" in policy("show", *gateway)
    assert policy("rollback", *gateway, "--json") == [{"name": "triage", "version": 1}]
    assert "not above 2" in policy("verify", "triage-2.vgpolicy", *gateway, fails=True)


@pytest.mark.parametrize(
    ("written", "method"),
    [("policy_iteration", "policy-iteration"), ("PI", "policy-iteration"), ("QLearning", "q-learning")],
)
def test_a_method_can_be_spelt_in_the_usual_ways(policy, tmp_path, written, method):
    (tmp_path / "toy.toml").write_text(MODEL)
    [line] = policy("train", "toy.toml", "--out", "p.json", "--method", written, "--cases", 50, "--json")
    assert line["method"] == method


@pytest.mark.parametrize(("option", "value"), [("name", "my policy"), ("discount", "nan")])
def test_a_bad_option_is_named_for_arrays_too(policy, tmp_path, option, value):
    np.savez(tmp_path / "m.npz", transitions=[[[1]]], rewards=[[1]], start=[1])
    said = policy("train", "m.npz", "--out", "p.json", "--horizon", 2, f"--{option}", value, fails=True)
    assert f"{option}:" in said and not (tmp_path / "p.json").exists()


def test_copy_gives_the_shipped_files_and_overwrites_nothing(policy, tmp_path):
    policy("copy", "triage")
    for name in ("triage.toml", "triage.json"):
        assert (tmp_path / name).read_bytes() == (FOLDER / name).read_bytes()
    (tmp_path / "triage.toml").unlink()
    assert "triage.json exists already" in policy("copy", "triage", fails=True)
    assert not (tmp_path / "triage.toml").exists()
