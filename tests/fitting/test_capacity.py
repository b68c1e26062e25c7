"""A cap counts the actions and reviews that finally happen, whichever step of the policy makes them."""

import pytest
from pytest import approx

from tests.simple import SPEC, calibrated_rows, codes, run

VALIDATION, TEST = calibrated_rows(10_000, seed=1), calibrated_rows(10_000, seed=2)
CAPPED = SPEC["decision"] | {"max_action_rate": 0.1}


def domain(limits, action):
    return {"columns": {"features": ["z"]}, "domain": {"ranges": {"z": limits}, "action": action}}


@pytest.mark.parametrize(
    "settings",
    [
        domain([-9, 1], {"measure": 0.5}),
        domain([-3.5, 9], {"default": "act"}),
        {"abstain": {"cost": 0.6, "coverage": 0.8}},
        {"abstain": {"cost": 0.6, "max_rate": 0.05}},
    ],
)
def test_the_cap_on_actions_is_filled_and_kept(settings):
    decisions = run(TEST, VALIDATION, decision=CAPPED, **settings).decisions
    assert (decisions["action"] == "act").mean() == approx(0.1, abs=0.012)


def test_rows_deferred_for_the_domain_count_towards_the_cap_on_reviews():
    decisions = run(TEST, VALIDATION, abstain={"cost": 0.3, "max_rate": 0.1}, **domain([-3.5, 9], "abstain")).decisions
    assert (decisions["action"] == "abstain").mean() == approx(0.1, abs=0.012)


def test_a_row_beyond_the_budget_is_deferred_where_that_is_cheaper_than_leaving_it():
    decided = run(TEST, VALIDATION, abstain={"cost": 0.6}).policy.decide(TEST, top=50)
    assert (decided["action"] == "act").sum() == 50
    assert 4 * TEST["p"][decided["action"] == "leave"].max() <= 0.6


def test_acting_on_all_is_not_advised_under_a_cap():
    record = run(TEST, VALIDATION, decision=CAPPED | {"false_negative": 20}).record
    assert record.policies["always"].difference.high < 0
    assert "no_better_than_constant" not in codes(record)
