"""Gates come to a conclusion where the rows allow one, and only there."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tests.simple import record_of

pytestmark = pytest.mark.filterwarnings("error")
FOUR_FIFTHS = {"metric": "action_rate", "by": "site", "compare": "ratio", "min": 0.8}


def acted_on(*counts, of=1000):
    sites = [
        {"site": f"site {site}", "p": np.where(np.arange(of) < count, 0.9, 0.01)} for site, count in enumerate(counts)
    ]
    return pd.concat(map(pd.DataFrame, sites), ignore_index=True).assign(y=lambda rows: rows.index % 2)


@pytest.mark.parametrize(("other", "status"), [(400, "pass"), (320, "inconclusive"), (265, "fail")])
def test_four_fifths_is_judged_as_the_interval_of_a_relative_risk_would(other, status):
    [gate] = record_of(acted_on(400, other), gates=[FOUR_FIFTHS]).gates
    oracle = stats.contingency.relative_risk(other, 1000, 400, 1000).confidence_interval()
    assert gate.status == status
    assert (gate.estimate.low, gate.estimate.high) == approx((oracle.low, min(oracle.high, 1)), abs=0.01)


def test_the_luckiest_of_many_equal_groups_puts_no_more_below_it_than_a_95_percent_interval_may():
    counts = np.random.default_rng(0).binomial(300, 0.3, 200)
    groups = record_of(acted_on(*counts, 30, of=300), columns={"groups": ["site"]}).groups
    below = [group.level for group in groups if group.relative_action_rate.high < 1]
    assert ("site 200",) in below and len(below) - 1 <= 0.025 * 200


@pytest.mark.parametrize(("limit", "passes"), [(0.32, True), (0.28, False)])
def test_the_rows_asked_for_settle_a_rate_four_times_in_five(limit, passes):
    [gate] = record_of(acted_on(300), gates=[{"metric": "action_rate", "max": limit}]).gates
    n = 1000 + gate.more_rows
    at_the_limit, truly = stats.binom(n, limit), stats.binom(n, 0.3)
    power = truly.cdf(at_the_limit.ppf(0.05) - 1) if passes else truly.sf(at_the_limit.isf(0.05))
    assert 0.8 < power < 0.88 and "4 audits of 5" in gate.reason


def test_a_few_weighted_rows_cannot_pass_but_can_fail():
    def judged(n, limit):
        rows = acted_on(n // 2, of=n).assign(weight=lambda rows: 1 + rows.index % 3)
        return record_of(rows, columns={"weight": "weight"}, gates=[{"metric": "action_rate", "max": limit}]).gates[0]

    few = judged(99, 0.9)
    assert (few.status, judged(100, 0.9).status, judged(99, 0.1).status) == ("inconclusive", "pass", "fail")
    assert "100" in few.reason and few.more_rows >= 1


def test_a_breach_that_is_clear_among_rows_is_not_among_days_that_differ():
    rows = acted_on(*[200, 300, 400, 500] * 2)
    rows["day"] = pd.Timestamp("2025-01-06") + pd.to_timedelta(rows.index // 1000, "D")
    gates = [{"metric": "action_rate", "max": limit} for limit in (0.32, 0.38, 0.15)]
    as_rows, as_days = (record_of(rows, gates=gates, columns=columns).gates for columns in ({}, {"time": "day"}))
    assert [gate.status for gate in as_rows] == ["fail", "pass", "fail"]
    assert [gate.status for gate in as_days] == ["inconclusive", "inconclusive", "fail"]
