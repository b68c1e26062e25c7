"""The actions outside the domain are priced only on rows that are truly unfamiliar."""

import numpy as np
import pytest
from pytest import approx

from decision_lib.policy.contents import DomainOption
from tests.reports.test_page import text_of
from tests.simple import calibrated_rows, run

TRAINING, VALIDATION, TEST = (calibrated_rows(6000, seed) for seed in (1, 2, 3))
HOT = np.arange(6000) < 300
LISTED = {"columns": {"features": ["heat"]}, "domain": {"action": [{"measure": 0.6}, "flag"]}}
NOT_KNOWN = "is cheapest outside the domain is not known"


def shifted(rows):
    """The model is wrong on the hot rows."""
    return rows.assign(heat=rows["heat"] + 30 * HOT, p=np.where(HOT, 0.9 - 0.8 * rows["y"], rows["p"]))


@pytest.mark.parametrize("training", [TRAINING, None])
def test_rows_flagged_by_chance_price_nothing(training):
    result = run(TEST, VALIDATION, training=training, **LISTED)
    domain = result.record.domain
    assert domain.outside.rows >= 20
    assert [(each.cost, each.chosen) for each in domain.actions] == [(None, True), (None, False)]
    assert result.policy.domain_action.kind == "measure"
    page = text_of(result.record, section="domain")
    assert NOT_KNOWN in page and "Chance may have flagged most of those outside" in page


def test_without_validation_rows_the_cheapest_is_not_known_either():
    assert NOT_KNOWN in run(TEST, training=TRAINING, **LISTED).record.domain.why_unpriced


def test_more_rows_outside_than_chance_gives_price_the_actions():
    validation, listed = shifted(VALIDATION), LISTED | {"domain": {"action": ["flag", {"measure": 0.6}]}}
    result = run(shifted(TEST), validation, training=TRAINING, **listed)
    outside = validation[run(validation, policy=result.policy, **listed).decisions["domain_flags"].notna()]
    as_usual = np.where(outside["p"] > 0.2, 1 - outside["y"], 4 * outside["y"]).mean()
    assert [each.cost for each in result.record.domain.actions] == approx([as_usual, 0.6])
    assert result.policy.domain_action.kind == "measure"
    assert "not known" not in text_of(result.record, section="domain")


def test_a_policy_that_was_priced_on_its_own_rows_keeps_its_action_but_shows_no_prices():
    policy = run(TEST, VALIDATION, **LISTED).policy
    measure, flag = (each.action for each in policy.domain_prices)
    prices = DomainOption(action=measure, cost=0.6, chosen=False), DomainOption(action=flag, cost=0.4, chosen=True)
    result = run(TEST, policy=policy.replace(domain_action=flag, domain_prices=prices), **LISTED)
    assert "measure" not in set(result.decisions["action"])
    assert [(each.cost, each.chosen) for each in result.record.domain.actions] == [(None, False), (None, True)]
