"""What is said of one group allows for how many were looked at, and groups are compared by sound intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.simple import codes, record_of

pytestmark = pytest.mark.slow

SITES = {"columns": {"groups": ["site"]}}
EVEN_COSTS = {"decision": {"kind": "threshold", "false_positive": 1, "false_negative": 1}}


def block(p, events, rows=100):
    return pd.DataFrame({"p": p, "y": (np.arange(rows) < events) * 1})


def among(groups, north, usual):
    """Return the north and 39 usual blocks. Only the names of the latter depend on the number of groups."""
    others = (usual.assign(site=f"other {k % (groups - 1)}") for k in range(39))
    return pd.concat([north.assign(site="north"), *others])


def north_of(record):
    return next(group for group in record.groups if group.level == ("north",))


# Each north is about 2.7 standard errors out: beyond the 2.24 of two comparisons, and within the 3.23 of forty.
few_or_many = pytest.mark.parametrize(("groups", "stands_out"), [(2, True), (40, False)])


@few_or_many
def test_a_loss_against_today(groups, stands_out):
    record = record_of(among(groups, block(0.3, 64), block(0.3, 30)), current={"above": 0.1}, **EVEN_COSTS, **SITES)
    assert north_of(record).saving.high < 0
    assert north_of(record).worse_off == ("group_worse_off" in codes(record)) == stands_out


@few_or_many
def test_a_cost_above_the_average(groups, stands_out):
    record = record_of(among(groups, block(0.3, 44), block(0.3, 30)), **EVEN_COSTS, **SITES)
    assert north_of(record).cost.low > record.policies["audited"].cost.value
    assert north_of(record).above_average == stands_out


@few_or_many
def test_a_high_error_rate(groups, stands_out):
    rows = among(groups, block(0.3, 52), block(0.3, 30)).assign(q=0.7)
    classes = {"prediction": {"probabilities": {0: "q", 1: "p"}}, "decision": {"kind": "matrix", "error": 1}}
    record = record_of(rows, **classes, **SITES)
    assert north_of(record).error_rate.low > 1.25 * record.policies["audited"].error_rate.value
    assert ("group_error_rate" in codes(record)) == stands_out


@few_or_many
def test_a_high_share_deferred(groups, stands_out):
    north, usual = (pd.concat([block(0.5, 5, unsure), block(0.1, 9, 100 - unsure)]) for unsure in (21, 10))
    record = record_of(among(groups, north, usual), abstain={"cost": 0.3}, **EVEN_COSTS, **SITES)
    assert north_of(record).reject_rate.low > 0.1
    assert ("abstention_concentrated" in codes(record)) == stands_out


@few_or_many
@pytest.mark.parametrize("events", [18, 43])
def test_predictions_that_are_off_on_average(groups, stands_out, events):
    assert 0.05 / 40 < stats.binomtest(events, 100, 0.3).pvalue < 0.05 / 2
    record = record_of(among(groups, block(0.3, events), block(0.3, 30)), **SITES)
    assert north_of(record).calibration.miscalibrated == ("group_miscalibrated" in codes(record)) == stands_out


@few_or_many
def test_predictions_that_are_right_on_average_but_dear(groups, stands_out):
    north, usual = (pd.concat([block(0.1, low, 200), block(0.5, 120 - low, 200)]) for low in (57, 20))
    rows = among(groups, north, usual)
    record = record_of(rows, rows, calibration="platt", **SITES)
    own = north_of(record).calibration
    assert own.predicted == pytest.approx(own.observed.value, abs=0.001) and own.saving.low > 0
    assert own.miscalibrated == stands_out


@pytest.mark.parametrize(("groups", "needed"), [(1, 80), (4, 107)])
@pytest.mark.parametrize("spare", [-1, 0])
def test_groups_share_the_chance_that_a_certificate_is_wrong(groups, needed, spare):
    level = 0.05 / groups / 3  # the search for a cut starts three times
    assert stats.binom.pmf(0, needed, 0.05) <= level < stats.binom.pmf(0, needed - 1, 0.05)
    faultless = pd.concat(block(0.01, 0, needed + spare).assign(site=f"site {k}") for k in range(groups))
    abstain = {"cost": 0.1, "max_error_rate": 0.05, "by": "site"}
    certificate = record_of(faultless, faultless, abstain=abstain).selective.guarantee
    assert [group.certified for group in certificate.groups] == [spare == 0] * groups
    assert certificate.rows_needed == needed


def test_an_action_rate_over_the_highest_has_zou_and_donners_interval():
    counts = {"highest": (45, 60), "near": (130, 200), "rare": (3, 40), "never": (0, 50)}
    rows = pd.concat(
        block(np.where(np.arange(n) < acted, 0.9, 0.1), 10, n).assign(site=site) for site, (acted, n) in counts.items()
    )
    found = {group.level[0]: group.relative_action_rate for group in record_of(rows, **SITES).groups}
    found = {site: (each.low, each.value, each.high) for site, each in found.items()}

    def exact(site, among=1):
        test = stats.binomtest(*counts[site])
        low, high = test.proportion_ci(1 - 0.05 / among)
        return np.array([low, test.statistic, high])

    def joined(site, over, among=1):
        (l1, t1, u1), (l2, t2, u2) = np.log([exact(site, among), exact(over, among)])
        return np.exp(t1 - t2 + np.array([-np.hypot(t1 - l1, u2 - t2), 0, np.hypot(u1 - t1, t2 - l2)]))

    for site in ("near", "rare"):  # any of the three others might have come out highest
        high = min(joined(site, "highest", among=3)[2], 1)
        assert found[site] == pytest.approx((*joined(site, "highest")[:2], high))
    assert found["never"] == pytest.approx((0, 0, exact("never", among=3)[2] / exact("highest", among=3)[0]))
    assert found["highest"] == pytest.approx((joined("highest", "near")[0], 1, 1))
