"""An interval is as wide as the way the rows were come by calls for, and no wider."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit, logit

from tests.reports.test_page import text_of
from tests.simple import calibrated_rows, record_of
from tests.test_invariance import differences

pytestmark = pytest.mark.filterwarnings("error")
Z = 1.96


def width(estimate):
    return estimate.high - estimate.low


def costs(rows, miss=4):
    return np.where(rows["p"] * miss > 1 - rows["p"], 1 - rows["y"], miss * rows["y"])


def normal_width(values):
    return 2 * Z * stats.sem(values)


def missing_at(miss):
    return {"kind": "threshold", "false_positive": 1, "false_negative": miss}


def down_sampled(n=2000, prevalence=0.002):
    rng, y = np.random.default_rng(0), np.arange(n) % 2.0
    return pd.DataFrame({"y": y, "p": expit(logit(prevalence) + 2 * (rng.normal(2 * y) - 1))})


def test_under_prevalence_the_interval_is_that_of_a_stratified_sample():
    rows = down_sampled()
    record = record_of(rows, decision=missing_at(500), data={"test": {"prevalence": 0.002}})
    cost, event = costs(rows, 500), rows["y"] == 1
    stratified = np.hypot(0.002 * normal_width(cost[event]), 0.998 * normal_width(cost[~event]))
    assert width(record.policies["audited"].cost) == approx(stratified, rel=0.1)


def test_a_cost_that_the_prevalence_fixes_has_no_width():
    never = record_of(down_sampled(), decision=missing_at(500), data={"test": {"prevalence": 0.002}}).policies["never"]
    assert (never.cost.low, never.cost.value, never.cost.high) == approx((1, 1, 1))


def test_a_cost_that_no_outcome_could_change_has_no_width():
    decision = {"kind": "threshold", "action_cost": 2, "event_cost": 10, "effectiveness": 1}
    always = record_of(calibrated_rows(300), decision=decision, logged={"effect": "none"}).policies["always"]
    assert (always.cost.low, always.cost.high) == approx((2, 2))


def test_one_huge_stake_that_is_never_at_risk_does_not_widen_the_interval():
    rows = calibrated_rows(5000).assign(miss=np.random.default_rng(1).lognormal(1, 0.5, 5000))
    rows.loc[0, "miss"] = 1e6  # it is acted on whatever its chance
    cost = record_of(rows, decision=missing_at("miss")).policies["audited"].cost
    assert 1 < width(cost) / normal_width(costs(rows, rows["miss"])) < 1.3


def test_a_dear_error_that_was_at_risk_and_not_seen_still_counts():
    rows = pd.DataFrame({"p": 1e-4, "y": np.zeros(200), "miss": 1000.0})
    cost = record_of(rows, decision=missing_at("miss")).policies["audited"].cost
    assert cost.high == approx(1000 * stats.binomtest(0, 200).proportion_ci().high, rel=0.01)


def test_harm_to_a_small_item_shows_beside_a_large_one():
    rng, item = np.random.default_rng(0), np.repeat(["small", "large"], 300)
    usual = np.where(item == "small", 10.0, 10_000)
    rows = {"item": item, "y": rng.normal(usual, usual / 10), "sd": usual / 10, "today": usual * 1.08}
    rows["mean"] = np.where(item == "small", 7, usual)
    spec = {
        "prediction": {"mean": "mean", "sd": "sd"},
        "decision": {"kind": "quantity", "shortfall": 4, "excess": 1},
        "current": {"column": "today"},
    }
    [small] = (g for g in record_of(rows, columns={"groups": ["item"]}, **spec).groups if g.level == ("small",))
    assert small.worse_off and small.saving.high < 0 and width(small.cost) < 0.3 * small.cost.value


def in_clusters(count, size, effect, seed=0):
    rng, cluster = np.random.default_rng(seed), np.arange(count * size) % count
    z = rng.normal(-2.5, 0.8, len(cluster))
    y = rng.random(len(z)) < expit(z + rng.normal(0, effect, count)[cluster])
    day = pd.Timestamp("2025-01-06") + pd.to_timedelta(cluster, "D")
    return pd.DataFrame({"p": expit(z), "y": y * 1.0, "cluster": cluster, "day": day})


def t_width(rows):
    means = pd.Series(costs(rows)).groupby(rows["cluster"]).mean()
    return 2 * stats.t.ppf(0.975, len(means) - 1) * stats.sem(means)


@pytest.mark.parametrize("columns", [{"subject": "cluster"}, {"time": "day"}])
def test_clusters_that_differ_get_student_s_interval_of_their_means(columns):
    rows = in_clusters(30, 500, effect=0.5)
    cost = record_of(rows, columns=columns).policies["audited"].cost
    assert t_width(rows) > 2 * normal_width(costs(rows))
    assert width(cost) == approx(t_width(rows), rel=0.1)
    assert cost.clustered_by == ("day" if "time" in columns else None)


def test_the_report_says_that_days_count_as_clusters_only_where_they_do():
    rows = in_clusters(30, 500, effect=0.5)
    alike = rows.sort_values(["y", "p"]).assign(day=rows["day"].to_numpy())
    uneven, even = (record_of(each, columns={"time": "day"}) for each in (rows, alike))
    assert even.policies["audited"].cost == record_of(alike).policies["audited"].cost
    assert ["count days as independent" in text_of(each, section="periods") for each in (uneven, even)] == [True, False]


@pytest.mark.parametrize(("days", "period"), [(90, "day"), (300, "week"), (1500, "month")])
def test_a_longer_span_has_longer_clusters(days, period):
    rows = in_clusters(30, 300, effect=0.7)
    rows["day"] = rows["day"].min() + pd.to_timedelta(rows["cluster"] * days // 30, "D")
    assert record_of(rows, columns={"time": "day"}).policies["audited"].cost.clustered_by == period


def test_a_mistyped_date_does_not_make_months_of_the_days():
    rows = in_clusters(30, 300, effect=0.7)
    rows.loc[0, "day"] = pd.Timestamp("2015-01-06")
    assert record_of(rows, columns={"time": "day"}).policies["audited"].cost.clustered_by == "day"


def test_one_dear_row_after_midnight_is_no_second_day():
    rows = in_clusters(1, 5000, effect=0)
    rows.loc[costs(rows).argmax(), "day"] += pd.Timedelta(days=1)
    assert record_of(rows, columns={"time": "day"}).policies["audited"].cost == record_of(rows).policies["audited"].cost


def test_where_one_subject_holds_all_the_dear_errors_the_next_may_be_at_its_worst():
    rows = pd.DataFrame({"p": 0.001, "cluster": np.arange(6000) % 30, "y": 0.0})
    rows.loc[(rows["cluster"] == 0) & (rows.index < 600), "y"] = 1
    cost = record_of(rows, columns={"subject": "cluster"}, decision=missing_at(100)).policies["audited"].cost
    assert cost.high > 100 * (1 - 0.025 ** (1 / 30))  # no site of 30 was all misses


def test_a_subject_s_own_figures_rest_on_its_rows():
    rows = in_clusters(5, 400, effect=0.5)
    as_subjects, as_rows = (
        record_of(rows, columns={"groups": ["cluster"]} | own) for own in ({"subject": "cluster"}, {})
    )
    assert [width(group.cost) for group in as_subjects.groups] == approx([width(each.cost) for each in as_rows.groups])


@pytest.mark.parametrize("source", [{}, {"prevalence": 0.05}])
def test_days_and_classes_may_be_spread_over_files_in_any_way(source, tmp_path):
    rows = in_clusters(20, 100, effect=0.8).assign(miss=np.random.default_rng(1).lognormal(1.5, 1, 2000))
    for number, (_, part) in enumerate(rows.groupby(["y", rows["cluster"] < 5])):
        part.to_parquet(tmp_path / f"{number}.parquet")
    settings = {"columns": {"time": "day"}, "decision": missing_at("miss"), "gates": [{"metric": "cost", "max": 0.6}]}
    whole = record_of(rows, data={"test": source}, **settings)
    split = record_of(data={"test": source | {"path": str(tmp_path)}}, **settings)
    assert whole.policies["audited"].cost.clustered_by == "day"
    assert differences(split, whole) == {}
