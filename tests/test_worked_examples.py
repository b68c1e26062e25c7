"""Four simulated audits whose figures were worked out independently of this code."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

from tests.simple import codes, record_of


@pytest.fixture(scope="module")
def worked():
    rng = np.random.default_rng(0)

    def continuous(n, mean):
        sd = rng.uniform(*mean[1], n)
        return pd.DataFrame({"mean": mean[0], "sd": sd, "y": mean[0] + sd * rng.standard_normal(n)})

    screening = continuous(2000, (rng.normal(0, 1, 2000), (0.2, 1.5)))
    cooling = continuous(20_000, (rng.uniform(5, 15, 20_000), (0.5, 3)))
    z = -3.5 + 1.5 * rng.standard_normal(40_000)
    faults = pd.DataFrame({"p": expit(z), "distorted": expit(2.5 * z + 3), "y": rng.random(40_000) < expit(z)})
    in_b = rng.random(20_000) < 0.2
    p = expit(rng.standard_normal(20_000) * np.where(in_b, 0.8, 2.5))
    unsure = pd.DataFrame({"group": np.where(in_b, "B", "A"), "p": p, "y": rng.random(20_000) < p})
    return {"screening": screening, "cooling": cooling, "faults": faults, "unsure": unsure}


def costs(record):
    return {name: figures.cost.value for name, figures in record.policies.items()}


FAULTS = {"kind": "threshold", "false_positive": 1, "false_negative": 20}
NORMAL = {"mean": "mean", "sd": "sd"}
COOLING = {"kind": "quantity", "shortfall": 9, "excess": 1}


def test_a_dear_miss_lowers_the_threshold(worked):
    record = record_of(worked["faults"][20_000:], worked["faults"][:20_000], decision=FAULTS)
    audited = record.policies["audited"]
    assert audited.threshold == approx(1 / 21)
    assert (costs(record)["naive"], audited.cost.value) == approx((1.18485, 0.5225))
    assert audited.cost.high == approx(0.5529, abs=1e-3)
    assert (costs(record)["tuned"], record.policies["tuned"].threshold) == approx((0.52, 0.049), abs=1e-3)


def test_recalibration_mends_a_distorted_model(worked):
    faults = worked["faults"]
    settings = {"decision": FAULTS, "prediction": {"probability": "distorted"}, "calibration": "auto"}
    record = record_of(faults[20_000:], faults[:20_000], **settings)
    assert (costs(record)["naive"], costs(record)["raw_bayes"]) == approx((0.87005, 0.5577))
    assert costs(record)["audited"] <= 0.526
    assert record.calibration.parameters["slope"] == approx(1 / 2.5, abs=0.02)
    assert "miscalibrated" in codes(record)


def test_screening_by_expected_utility_finds_more_than_by_the_mean(worked):
    decision = {"kind": "go_no_go", "above": 1.5, "gain": 10, "cost": 1}
    policies = record_of(worked["screening"], prediction=NORMAL, decision=decision).policies
    assert {name: (policies[name].tried, policies[name].utility) for name in ("naive", "audited", "always")} == {
        "naive": (127, 733),
        "audited": (673, 1647),
        "always": (2000, 620),
    }
    assert (policies["audited"].found, policies["audited"].missed) == (232, 30)


def test_a_margin_for_each_row_beats_one_for_all(worked):
    record = record_of(worked["cooling"], worked["cooling"], prediction=NORMAL, decision=COOLING)
    found = costs(record)
    assert (found["naive"], found["fixed_margin"], found["audited"]) == approx((6.973, 3.457, 3.052), abs=5e-4)
    assert record.policies["audited"].mean_quantity == approx(12.26, abs=5e-3)
    assert record.policies["audited"].promised_service_level == approx(0.9)
    assert "overlap" in codes(record)


def test_overconfidence_costs_and_is_mended(worked):
    halved = worked["cooling"].eval("sd = sd / 2")
    found = costs(record_of(halved, halved, prediction=NORMAL, decision=COOLING, calibration="auto"))
    assert found["raw_bayes"] == approx(3.847, abs=5e-4)
    assert found["audited"] == approx(3.052, abs=0.01)


def test_abstention_falls_on_the_group_that_the_model_knows_less(worked):
    decision = {"kind": "threshold", "false_positive": 1, "false_negative": 1}
    record = record_of(worked["unsure"], columns={"groups": ["group"]}, decision=decision, abstain={"cost": 0.2})
    assert (costs(record)["bayes"], costs(record)["audited"]) == approx((0.221, 0.143), abs=5e-4)
    assert record.policies["audited"].reject_rate.value == approx(0.52, abs=5e-4)
    at_80 = record.selective.table[2]
    assert (at_80.coverage, at_80.risk.value) == approx((0.8, 0.167), abs=6e-4)
    assert [group.reject_rate.value for group in at_80.groups] == approx([0.146, 0.421], abs=1e-3)
    [finding] = [finding for finding in record.findings if finding.code == "abstention_concentrated"]
    assert finding.groups[0].level == ("B",)
