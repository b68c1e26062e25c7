"""The record's figures against scikit-learn, SciPy, Fairlearn and plain arithmetic."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from pytest import approx
from scipy import stats
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

from decision_lib.stats import ranks
from tests.simple import calibrated_rows, record_of, run


def cost_of(acted, y, miss=4):
    return np.where(acted, 1 - y, miss * y)


@pytest.fixture(scope="module")
def rows():
    rows = calibrated_rows(3000)
    rng = np.random.default_rng(1)
    return rows.assign(sex=rng.choice(["f", "m"], 3000), w=rng.uniform(0.5, 3, 3000), p=rows["p"].round(2))


@pytest.fixture(scope="module")
def record(rows):
    return record_of(rows, columns={"groups": [["site", "sex"]]}, current={"above": 0.4})


@pytest.mark.parametrize("weight", [None, "w"])
def test_group_rates_are_fairlearns(rows, weight):
    groups = record_of(rows, columns={"groups": [["site", "sex"]], "weight": weight}).groups
    rates = {
        "false_positive_rate": fairlearn.false_positive_rate,
        "false_negative_rate": fairlearn.false_negative_rate,
        "action_rate": fairlearn.selection_rate,
    }
    expected = fairlearn.MetricFrame(
        metrics=rates,
        y_true=rows["y"].astype(int),
        y_pred=(rows["p"] > 0.2).astype(int),
        sensitive_features=rows[["site", "sex"]],
        sample_params={name: {"sample_weight": rows[weight]} for name in rates} if weight else None,
    ).by_group
    assert len(groups) == 4
    for group in groups:
        assert {name: getattr(group, name).value for name in rates} == approx(expected.loc[group.level].to_dict())
        highest = expected["action_rate"].max()
        assert group.relative_action_rate.value == approx(expected.loc[group.level, "action_rate"] / highest)


def test_a_rates_interval_is_scipys(record):
    for rate in (group.false_negative_rate for group in record.groups):
        assert (rate.low, rate.high) == approx(tuple(stats.binomtest(rate.count, rate.n).proportion_ci()))


@pytest.mark.parametrize("weight", [None, "w"])
def test_scores_are_scikit_learns(rows, weight):
    rows = rows.assign(p=rows["p"].clip(0.01, 0.99))
    y, p, w = rows["y"], rows["p"], {"sample_weight": rows[weight] if weight else None}
    scores = record_of(rows, columns={"weight": weight}).calibration.raw
    best = metrics.brier_score_loss(y, IsotonicRegression().fit(p, y, **w).predict(p), **w)
    assert scores["auroc"] == approx(metrics.roc_auc_score(y, p, **w))
    assert scores["log_loss"] == approx(metrics.log_loss(y, p, **w))
    assert scores["brier"] == approx(metrics.brier_score_loss(y, p, **w))
    assert scores["miscalibration"] == approx(scores["brier"] - best)


def test_merged_blocks_keep_rank_statistics_within_the_stated_error(monkeypatch):
    rows = calibrated_rows(20_000)
    exact = record_of(rows)
    monkeypatch.setattr(ranks, "MOST_BLOCKS", 2**11)
    merged = record_of(rows)
    assert exact.summary_error == 0
    assert 0 < abs(merged.calibration.raw["auroc"] - exact.calibration.raw["auroc"]) <= merged.summary_error < 0.01
    assert merged.policies == exact.policies


def test_differences_are_paired(rows, record):
    saved = cost_of(rows["p"] > 0.4, rows["y"]) - cost_of(rows["p"] > 0.2, rows["y"])
    difference = record.policies["current"].difference
    assert difference.value == approx(saved.mean())
    assert (difference.low, difference.high) == approx(stats.ttest_1samp(saved, 0).confidence_interval(), abs=0.004)


def test_net_benefit_and_the_curve(rows, record):
    def net_benefit(threshold, acted):
        return (acted * rows["y"]).mean() - (acted * (1 - rows["y"])).mean() * threshold / (1 - threshold)

    assert record.policies["current"].net_benefit == approx(net_benefit(0.2, rows["p"] > 0.4))
    assert len(record.curve) > 30
    for point in record.curve:
        acted = rows["p"] > point.threshold
        assert (point.cost, point.action_rate) == approx((cost_of(acted, rows["y"]).mean(), acted.mean()))
        assert point.net_benefit == approx(net_benefit(point.threshold, acted))
        assert point.net_benefit_always == approx(net_benefit(point.threshold, 1))


def test_each_row_of_the_sensitivity_table_is_the_audit_at_that_ratio(rows, record):
    for row in record.sensitivity.table:
        acted = rows["p"] > row.threshold + 1e-9
        assert row.threshold == approx(1 / (1 + row.ratio))
        assert row.cost == approx(cost_of(acted, rows["y"], row.ratio).mean())
        assert row.changed == approx((acted != (rows["p"] > 0.2)).mean())
        assert row.policies["current"] == approx(cost_of(rows["p"] > 0.4, rows["y"], row.ratio).mean())


def test_at_a_break_even_ratio_two_policies_cost_the_same(rows, record):
    rivals = {"current": rows["p"] > 0.4, "naive": rows["p"] > 0.5, "always": True, "never": False}
    assert {even.against for even in record.sensitivity.break_even} == rivals.keys()
    for even in record.sensitivity.break_even:
        ratio = even.high_ratio if even.against == "always" else even.low_ratio
        own = cost_of(rows["p"] > 0.2, rows["y"], ratio).mean()
        assert own == approx(cost_of(rivals[even.against], rows["y"], ratio).mean())


def test_the_coverage_table_keeps_tie_blocks_whole(rows, record):
    acted = rows["p"] > 0.2
    doubt, error = (acted - rows["p"]).abs().round(6), acted != rows["y"]
    for row in record.selective.table:
        answered = doubt <= np.quantile(doubt, row.coverage, method="inverted_cdf")
        assert (row.achieved, row.risk.value) == approx((answered.mean(), error[answered].mean()))
    assert record.selective.area == approx(np.mean([error[doubt <= own].mean() for own in doubt]))


def test_weight_two_is_a_repeated_row(rows):
    twice = np.arange(len(rows)) % 3 == 0
    weighted = record_of(rows.assign(w=1 + twice), columns={"weight": "w"}).policies
    repeated = record_of(pd.concat([rows, rows[twice]])).policies
    for name, figures in repeated.items():
        assert (weighted[name].cost.value, weighted[name].total_cost) == approx(
            (figures.cost.value, figures.total_cost)
        )
    assert (weighted["audited"].cost.n, weighted["audited"].cost.approximate) == (len(rows), True)


def test_copies_of_a_subjects_row_add_no_certainty(rows):
    rows = rows.assign(person=rows.index)
    once = record_of(rows).policies["audited"].cost
    copied = record_of(pd.concat([rows] * 5), columns={"subject": "person"}).policies["audited"].cost
    assert (copied.low, copied.high, copied.effective_n) == approx((once.low, once.high, len(rows)))


def test_periods_and_the_daily_caseload(rows):
    days = pd.Series(pd.date_range("2025-01-15", periods=300).repeat(10)).mask(rows.index < 10)
    result = run(rows.assign(day=days), columns={"time": "day"}, abstain={"cost": 0.5})
    by_month = result.decisions["cost"].groupby(days.dt.strftime("%Y-%m-01")).mean()
    trend = result.record.trend
    assert (trend.period, trend.undated_rows) == ("month", 10)
    assert {period.start: period.cost.value for period in trend.periods} == approx(by_month.to_dict())
    assert result.record.selective.caseload.per_day == approx((result.decisions["action"] == "abstain").sum() / 299)


def test_the_estimate_without_outcomes_and_the_yield_forecast_come_true():
    rows = calibrated_rows(20_000)
    blind, acted = record_of(rows.assign(y=np.nan)), rows["p"] > 0.2
    assert blind.policies["audited"].cost.value is None
    assert blind.outcomes.estimated_cost == approx(cost_of(acted, rows["y"]).mean(), rel=0.03)
    forecast = blind.decision.forecast
    assert forecast.tried == acted.sum()
    assert forecast.low <= rows["y"][acted].sum() <= forecast.high < forecast.low * 1.05
