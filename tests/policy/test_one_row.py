import json
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from decision_lib import InputError, Policy
from tests.policy.databases import on_sqlite
from tests.simple import SPEC, calibrated_rows, run

FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1"


def fitted(**settings):
    return run(
        calibrated_rows(300).assign(id=range(300)), calibrated_rows(900, 1).assign(id=range(300, 1200)), **settings
    )


@pytest.mark.parametrize("method", ["none", "platt", "beta", "isotonic"])
def test_the_floats_to_either_side_of_a_band_s_edge_are_decided_as_in_a_batch(method):
    result = fitted(calibration=method, abstain={"cost": 0.5}, decision=SPEC["decision"] | {"max_action_rate": 0.1})
    edges = np.array([band.high for band in result.record.decision.bands[:-1]])
    rows = pd.DataFrame({"p": [*edges, *np.nextafter(edges, 1)]})
    actions = result.policy.decide(rows)["action"].tolist()

    assert len(edges) == 2 and actions[:2] != actions[2:]
    assert [result.policy.decide_one({"p": p})["action"] for p in rows["p"]] == actions
    assert on_sqlite(rows, result.policy.to_sql("scores"))["action"].tolist() == actions


@pytest.mark.parametrize("cell", [np.float32(0.3), np.float64(0.3), "0.3", "30%", Decimal("0.3")])
def test_a_number_of_any_type_is_read_alike(cell):
    policy = fitted().policy
    assert policy.decide_one({"p": cell}) == policy.decide_one(pd.Series({"P": 0.3})) == policy.decide_one({"p": 0.3})


def test_the_result_is_plain_json_and_the_policy_still_pickles():
    policy = fitted(calibration="platt", columns={"features": ["heat"]}).policy
    for row in ({"p": 0.3, "heat": 20}, {"p": 0.3, "heat": 200}, {"p": None, "heat": 20}):
        decision = policy.decide_one(row)
        assert json.loads(json.dumps(decision, allow_nan=False)) == decision
        assert pickle.loads(pickle.dumps(policy)).decide_one(row) == decision


def test_a_holdout_and_a_drift_alarm_apply_to_one_row():
    policy = fitted(columns={"id": "id"}, holdout={"share": 0.3}).policy
    rows = pd.DataFrame({"id": range(40), "p": 0.9})
    reasons = [policy.decide_one(row)["reason"] for row in rows.to_dict("records")]
    assert "holdout" in reasons and reasons == policy.decide(rows)["reason"].tolist()

    policy = fitted(domain={"on_drift": {"default": "act"}}).policy
    assert [policy.decide_one({"p": 0.01}, drift_alarm=on)["action"] for on in (False, True)] == ["leave", "act"]


def test_each_model_version_is_decided_by_its_own_policy():
    def of(version, miss):
        rows, costs = calibrated_rows(100).assign(v=version), SPEC["decision"] | {"false_negative": miss}
        return run(rows, columns={"model_version": "v"}, decision=costs).policy

    policy = of("new", 1).with_earlier([of("old", 99)])
    assert [policy.decide_one({"p": 0.2, "v": v})["action"] for v in ("new", "OLD")] == ["leave", "act"]
    with pytest.raises(InputError, match='model version "older"'):
        policy.decide_one({"p": 0.2, "v": "older"})
    rows = pd.DataFrame({"p": 0.9, "v": ["new", "old"]})
    assert on_sqlite(rows, policy.to_sql("scores"))["action"].tolist() == ["act", None]


def test_a_capacity_needs_the_whole_period_and_a_frame_is_no_row():
    with pytest.raises(InputError, match="whole period's rows"):
        fitted(decision=SPEC["decision"] | {"capacity": 5}).policy.decide_one({"p": 0.5})
    with pytest.raises(InputError, match="takes a dict"):
        fitted().policy.decide_one(calibrated_rows(1))


@pytest.mark.parametrize("kind", ["threshold", "matrix", "go_no_go", "quantity"])
def test_a_policy_of_format_1_decides_one_row_as_it_does_many(kind):
    policy, rows = Policy.load(FORMAT_1 / f"{kind}.json"), pd.read_csv(FORMAT_1 / "rows.csv")[:100]
    singly = pd.DataFrame(map(policy.decide_one, rows.to_dict("records")))["action"]
    batch = policy.decide(rows)["action"].astype(singly.dtype)
    pd.testing.assert_series_equal(singly, batch)
