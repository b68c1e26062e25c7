"""Where similar tools go wrong: empty cells, empty denominators and lone classes."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from decision_lib import InputError
from tests.reports.test_page import text_of
from tests.simple import calibrated_rows, codes, record_of, run


def test_a_rate_without_a_denominator_is_undefined_and_none_of_three_is_not_certain():
    audited = record_of({"p": [0.1, 0.1, 0.1], "y": [0, 0, 0]}).policies["audited"]
    assert (audited.false_negative_rate.value, audited.false_negative_rate.n) == (None, 0)
    assert "positive" in audited.false_negative_rate.reason
    assert (audited.false_positive_rate.value, audited.false_positive_rate.high) == approx((0, 0.7076), abs=1e-4)
    assert (audited.cost.value, audited.normalized_cost) == (0, None)


def test_an_unknown_outcome_is_no_negative_and_every_row_is_counted():
    result = run({"p": [0.9, 0.9, 0.9, None], "y": [1, 0, None, 1]})
    rows, audited = result.record.rows, result.record.policies["audited"]
    assert (rows.test, rows.unlabelled, rows.no_prediction) == (3, 1, 1)
    assert (audited.cost.value, audited.cost.n, audited.action_rate.n) == (0.5, 2, 3)
    assert result.decisions["status"].tolist() == ["answered"] * 3 + ["no_prediction"]


@pytest.mark.parametrize("dtype", ["str", "Int64", "float", "category"])
def test_groups_do_not_depend_on_the_columns_type_and_keep_the_empty_one(dtype):
    site = pd.Series([10, 2, 2, None], dtype="Int64")
    site = site.astype("string") if dtype == "str" else site.astype(dtype)
    groups = record_of({"p": [0.5] * 4, "y": [1, 0, 1, 0], "site": site}, columns={"groups": ["site"]}).groups
    assert [(group.level, group.rows) for group in groups] == [(("2",), 2), (("10",), 1), ((None,), 1)]


def test_a_bin_holds_its_lower_edge():
    rows = {"p": [0.5] * 5, "y": [1] * 5, "age": [39.9, 40, 64, 65, None]}
    groups = record_of(rows, columns={"groups": [{"column": "age", "bins": [40, 65]}]}).groups
    assert [(*group.level, group.rows) for group in groups] == [("< 40", 1), ("[40, 65)", 2), ("≥ 65", 1), (None, 1)]


def test_spellings_of_one_level_are_one_group_under_the_commonest():
    record = record_of(
        {"p": [0.5] * 3, "y": [1, 0, 1], "site": ["north", "North ", "North"]}, columns={"groups": "site"}
    )
    assert [(group.level, group.rows) for group in record.groups] == [(("North",), 3)]
    assert "merged_spellings" in codes(record)


def test_an_identifier_is_no_group():
    with pytest.raises(InputError, match='"site" has 500 levels in 500 rows, so it is an identifier'):
        record_of(calibrated_rows(500).assign(site=np.arange(500)), columns={"groups": ["site"]})


def test_todays_rule_is_judged_where_it_was_logged():
    rows = {"p": [0.9, 0.9, 0.1], "y": [1, 0, 1], "did": ["leave", None, "act"]}
    record = record_of(rows, current={"column": "did"})
    current = record.policies["current"]
    assert (current.rows, current.cost.value, current.difference.value) == (2, 2, 0)
    assert "incomplete_current" in codes(record)


def test_the_waterfall_adds_up_where_todays_rule_has_blanks():
    rows = calibrated_rows(2000)
    rows["did"] = np.where(rows["p"] < 0.15, None, np.where(rows["p"] > 0.6, "act", "leave"))
    record, logged = record_of(rows, current={"column": "did"}, abstain={"cost": 0.7}), rows.dropna()
    costs = [step.cost.value for step in record.waterfall]
    assert -np.diff(costs) == approx([step.saving.value for step in record.waterfall[1:]])
    assert costs[1] == approx(np.where(logged["p"] > 0.2, 1 - logged["y"], 4 * logged["y"]).mean())
    assert costs[0] - costs[-1] == approx(record.policies["current"].difference.value)
    page = text_of(record)
    assert f"the other {2000 - len(logged)} are left out" in page
    assert f"with a logged action: {costs[-1]:.3f}, against" in page


def test_the_cost_without_outcomes_states_its_assumption_and_promises_no_accuracy():
    record = record_of(calibrated_rows(200).assign(y=np.nan))
    assert "assumes that they are right" in text_of(record) and "a third" not in text_of(record)


def test_abstaining_is_the_best_constant_where_it_is_cheapest():
    record = record_of({"p": [0.9, 0.01], "y": [1, 0]}, abstain={"cost": 0.25})
    assert (record.policies["best_constant"].cost.value, record.policies["best_constant"].reject_rate.value) == (
        0.25,
        1,
    )


def test_cells_share_out_the_cost():
    cells = record_of({"p": [0.9, 0.9, 0.1, 0.1], "y": [1, 0, 1, 0]}).decision.cells
    shares = {(cell.action, cell.outcome): (cell.rows, cell.cost_share) for cell in cells}
    assert shares == {("leave", "0"): (1, 0), ("leave", "1"): (1, 0.8), ("act", "0"): (1, 0.2), ("act", "1"): (1, 0)}


def test_a_logged_label_that_could_mean_either_action_is_refused_until_explained():
    rows = {"p": [0.9, 0.1, 0.1, 0.1], "y": [0, 1, 1, 1], "reviewed": [1, 0, 0, 0]}
    settings = {"prediction": {"probability": "p", "positive": 0}}
    with pytest.raises(InputError, match=r"(?s)could be either.*`means: "):
        record_of(rows, current={"column": "reviewed"}, **settings)
    record = record_of(rows, current={"column": "reviewed", "means": {1: "act", 0: "leave"}}, **settings)
    assert record.policies["current"].action_rate.value == 0.25


def test_the_daily_caseload_counts_what_a_row_stands_for():
    rows = {"p": 0.3, "y": [0, 1], "w": [9, 1], "day": "2025-01-01"}
    record = record_of(rows, columns={"weight": "w", "time": "day"}, abstain={"cost": 0.1})
    assert record.selective.caseload.per_day == 10
    assert record.policies["audited"].net_benefit is None
