import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

from tests.simple import SPEC, calibrated_rows, codes, record_of, run

VALIDATION, TEST = calibrated_rows(4000, seed=1), calibrated_rows(4000, seed=2)
EVEN = {"kind": "threshold", "false_positive": 1, "false_negative": 1}


def cost_at(rows, threshold):
    return np.where(rows["p"] > threshold, 1 - rows["y"], 4 * rows["y"]).mean()


def test_tuned_is_the_cheapest_of_all_cuts_on_validation():
    validation = VALIDATION[:300].round(2)
    threshold = record_of(TEST, validation, rule="tuned").policies["audited"].threshold
    assert cost_at(validation, threshold) == min(cost_at(validation, cut) for cut in [-1, *validation["p"]])


def test_nothing_is_fitted_on_test_rows():
    settings = {"calibration": "auto", "abstain": {"cost": 0.3, "coverage": 0.8}, "columns": {"features": ["heat"]}}
    assert run(TEST, VALIDATION, **settings).policy == run(TEST.eval("y = 1 - y")[:50], VALIDATION, **settings).policy


@pytest.mark.parametrize("method", ["none", "platt", "beta", "isotonic"])
@pytest.mark.parametrize("cap", [None, 0.1])
def test_the_raw_cut_acts_exactly_as_the_policy(method, cap):
    result = run(TEST, VALIDATION, calibration=method, decision=SPEC["decision"] | {"max_action_rate": cap})
    cut = result.record.decision.raw_cut
    p = [*TEST["p"], cut.value, np.nextafter(cut.value, 1)]
    assert (result.policy.decide(pd.DataFrame({"p": p}))["action"] == "act").tolist() == [
        each > cut.value for each in p
    ]


def test_a_cap_on_actions_is_used_up_on_validation_and_priced():
    record = record_of(TEST, VALIDATION, decision=SPEC["decision"] | {"max_action_rate": 0.1})
    threshold, [cap] = record.policies["audited"].threshold, record.decision.capacities
    assert threshold == approx(VALIDATION["p"].nlargest(401).min())
    assert (cap.binding, cap.cost.value) == (True, approx(cost_at(TEST, threshold) - cost_at(TEST, 0.2)))


def test_a_cap_never_splits_a_tie():
    rows = {"p": [0.9, 0.5, 0.5, 0.5], "y": [1, 0, 1, 0]}
    actions = run(rows, rows, decision=SPEC["decision"] | {"max_action_rate": 0.5}).decisions
    assert actions["action"].tolist() == ["act", "leave", "leave", "leave"]
    assert actions["reason"].tolist() == ["rule", "capacity", "capacity", "capacity"]


def test_a_cap_on_reviews_keeps_those_that_save_most():
    result = run(VALIDATION, VALIDATION, abstain={"cost": 0.2, "max_rate": 0.05})
    expected_cost = np.minimum(1 - VALIDATION["p"], 4 * VALIDATION["p"])
    assert set(np.flatnonzero(result.decisions["action"] == "abstain")) == set(expected_cost.nlargest(200).index)
    assert result.record.decision.capacities[0].cost.value > 0


def test_coverage_by_group_defers_each_group_alike():
    rows = VALIDATION.assign(p=expit(VALIDATION["z"] * np.where(VALIDATION["site"] == "north", 1, 0.1)))

    def reject_rates(**by):
        record = record_of(rows, rows, columns={"groups": ["site"]}, abstain={"cost": 0.1, "coverage": 0.8, **by})
        return [group.reject_rate.value for group in record.groups]

    assert reject_rates(by="site") == approx([0.2, 0.2], abs=1e-3)
    assert np.ptp(reject_rates()) > 0.05


CERTIFY = {"decision": EVEN, "abstain": {"cost": 0.1, "max_error_rate": 0.15}}


def test_a_certificate_uses_rows_that_the_calibrator_has_not_seen():
    unfitted, fitted = (record_of(TEST, VALIDATION, calibration=method, **CERTIFY) for method in ("none", "isotonic"))
    assert (unfitted.selective.guarantee.rows, fitted.selective.guarantee.rows) == (4000, approx(2000, abs=100))
    assert fitted.selective.guarantee.certified
    assert 0.1 < fitted.policies["audited"].error_rate.value < 0.15


@pytest.mark.parametrize(
    ("validation", "columns", "reason"),
    [
        (VALIDATION[:20], {}, "takes 26 answered rows"),
        (VALIDATION, {"weight": "heat"}, "unequal weights"),
        (VALIDATION, {"subject": "site"}, "several rows"),
    ],
)
def test_what_cannot_be_certified_is_not_answered(validation, columns, reason):
    record = record_of(TEST, validation, columns=columns, **CERTIFY)
    assert not record.selective.guarantee.certified
    assert reason in record.selective.guarantee.reason
    assert (record.policies["audited"].reject_rate.value, record.policies["audited"].cost.value) == (1, approx(0.1))


def test_drift_voids_a_certificate():
    record = record_of(TEST.eval("heat = heat + 5"), VALIDATION, columns={"features": ["heat"]}, **CERTIFY)
    assert (record.drift.alarm, record.selective.guarantee.certified) == (True, False)


def test_a_group_is_certified_by_itself_and_an_unseen_one_not_at_all():
    test = TEST.assign(site=TEST["site"].mask(TEST.index < 100, "west"))
    abstain = CERTIFY["abstain"] | {"by": "site"}
    record = record_of(test, VALIDATION, columns={"groups": ["site"]}, decision=EVEN, abstain=abstain)
    assert [(group.level, group.certified) for group in record.selective.guarantee.groups] == [
        (("north",), True),
        (("south",), True),
    ]
    assert [group.reject_rate.value < 1 for group in record.groups] == [True, True, False]


@pytest.mark.parametrize(("hottest", "chosen"), [(24, "measure"), (30, "flag")])
def test_the_cheapest_domain_action_is_taken_where_enough_rows_lie_outside(hottest, chosen):
    domain = {"ranges": {"heat": [0, hottest]}, "action": ["flag", {"default": "act"}, {"measure": 0.1}]}
    result = run(TEST, VALIDATION[:1500], columns={"features": ["heat"]}, domain=domain)
    assert result.policy.domain_action.kind == chosen
    outside = result.decisions[TEST["heat"] > hottest]
    assert outside["domain_flags"].str.contains("declared_range: heat").all()
    assert (set(outside["action"]) == {"measure"} and set(outside["cost"]) == {0.1}) == (chosen == "measure")


def test_the_domain_is_learned_from_training_rows_where_given():
    record = record_of(TEST, training=VALIDATION[["heat"]] + 100, columns={"features": ["heat"]})
    assert (record.domain.learned_from, record.domain.flag_rate.value, record.rows.training) == ("training", 1, 4000)
    assert record.domain.inside.cost.value is None


def test_calibrating_by_group_saves_what_the_audit_says_it_would():
    validation, test = (rows.assign(p=expit(rows["z"] + 2 * (rows["site"] == "north"))) for rows in (VALIDATION, TEST))
    pooled, own = (
        record_of(test, validation, columns={"groups": ["site"]}, calibration={"method": "platt", "by": by})
        for by in (None, "site")
    )
    for before, after in zip(pooled.groups, own.groups, strict=True):
        assert before.calibration.miscalibrated and not after.calibration.miscalibrated
        assert before.calibration.saving.value == approx(before.cost.value - after.cost.value)
    assert "group_miscalibrated" in codes(pooled) - codes(own)


def test_a_thin_or_unseen_group_uses_the_pooled_calibrator():
    validation = VALIDATION.assign(site=VALIDATION["site"].mask(VALIDATION.index < 20, "thin"))
    test = TEST[:3].assign(site=["thin", "unseen", "north"], p=0.3)
    result = run(test, validation, calibration={"method": "platt", "by": "site"})
    thin, unseen, north = result.decisions["probability"]
    assert (result.record.calibration.pooled_rows, thin == unseen != north) == (2, True)


def test_a_challenger_is_audited_as_it_would_be_alone():
    validation, test = (rows.assign(p=expit(rows["z"] + rows["heat"] - 20)) for rows in (VALIDATION, TEST))
    settings = {"calibration": "auto", "abstain": {"cost": 0.6}, "columns": {"groups": ["site"]}}
    record = record_of(test, validation, challengers={"v2": {"logit": "z"}}, **settings)
    alone = record_of(test, validation, prediction={"logit": "z"}, **settings)
    assert record.challengers[0].cost == alone.policies["audited"].cost
    for group, own in zip(record.groups, alone.groups, strict=True):
        assert group.challengers["v2"].value == approx(own.cost.value - group.cost.value)
    assert "challenger_better" in codes(record)
