from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from decision_lib import InputError, audit
from tests.simple import SPEC, calibrated_rows, codes, record_of, run, spec_with

ROWS = calibrated_rows(3000).rename_axis("id").reset_index()


def judged(rows, **settings):
    return set(run(table=rows, **settings).decisions["id"].astype(int))


def test_one_table_is_split_in_half_by_id_whatever_the_order_or_the_size():
    half = judged(ROWS, columns={"id": "id"})
    assert len(half) == approx(1500, abs=100)
    assert judged(ROWS[:2000][::-1], columns={"id": "id"}) == {case for case in half if case < 2000}
    assert len(judged(ROWS, columns={"id": "id"}, seed=1) & half) == approx(750, abs=100)


def test_a_subject_stays_on_one_side_and_unlabelled_rows_are_judged():
    rows = ROWS.assign(person=ROWS["id"] // 3, y=ROWS["y"].mask(ROWS["id"] < 300))
    half = judged(rows, columns={"id": "id", "subject": "person"})
    assert half >= set(range(300))
    assert set(pd.Series(list(half)).floordiv(3).value_counts()) == {3}


def test_few_outcomes_are_cross_fitted_and_the_policy_is_fitted_on_all():
    rows = ROWS[:300]
    result = run(table=rows, calibration="isotonic", columns={"id": "id"})
    counts = result.record.rows
    assert (counts.cross_fitted, counts.test, counts.validation, counts.overlap) == (True, 300, 300, 0)
    assert result.decisions["id"].astype(int).tolist() == list(range(300))
    assert result.policy.calibration == run(rows, rows, calibration="isotonic").policy.calibration
    flipped = run(
        table=rows.assign(y=np.abs(rows["y"] - (rows["id"] == 7))), calibration="isotonic", columns={"id": "id"}
    )
    moved = flipped.decisions["probability"] != result.decisions["probability"]
    assert moved.any() and not moved[7]


def test_overlap_is_a_shared_id_or_row_and_not_an_equal_value(tmp_path):
    path = str(tmp_path / "rows.csv")
    ROWS.to_csv(path, index=False)

    def overlap(first_judged):
        data = {
            "validation": {"path": path, "where": {"id": {"max": 1999}}},
            "test": {"path": path, "where": {"id": {"min": first_judged}}},
        }
        return audit(spec_with(data=data)).record.rows.overlap

    assert (overlap(1990), overlap(2000)) == (10, 0)
    assert record_of(ROWS[5:], ROWS[:10], columns={"id": "id"}).rows.overlap == 5
    assert "overlap" not in codes(record_of(ROWS[5:], ROWS[:10]))


def test_prevalence_undoes_the_down_sampling_of_negatives():
    whole, test = calibrated_rows(100_000, seed=1, shift=-4), calibrated_rows(20_000, seed=2, shift=-4)
    sampled = whole[(whole["y"] == 1) | (whole.index % 20 == 0)]
    data = {"validation": {"prevalence": whole["y"].mean()}, "test": {}}
    right, told, untold = (
        record_of(test, rows, calibration="platt", data=own)
        for rows, own in ((whole, {}), (sampled, data), (sampled, {}))
    )
    assert told.policies["audited"].action_rate.value == approx(right.policies["audited"].action_rate.value, rel=0.15)
    assert untold.policies["audited"].action_rate.value > 5 * right.policies["audited"].action_rate.value
    assert "prevalence_shift" in codes(untold) - codes(told)


@pytest.mark.parametrize(("absent", "known"), [("negative", [10, 1, None, None]), ("unknown", [10, None, None, None])])
def test_late_outcomes_join_by_id_and_young_rows_wait_even_if_positive(tmp_path, absent, known):
    now = datetime.now(UTC)
    rows = {"id": ["007", "7", "c", "d"], "p": [0.9] * 4, "day": [now - timedelta(days) for days in (90, 90, 10, 10)]}
    (tmp_path / "claims.csv").write_text("id,y\n007,1\nc,1\n")
    data = {"outcomes": {"path": str(tmp_path / "claims.csv"), "absent": absent, "after": "60 days"}}
    decision = SPEC["decision"] | {"false_negative": 50, "true_positive": 10}
    result = run(rows, data=data, decision=decision, columns={"id": "id", "time": "day"})
    assert result.decisions["cost"].tolist() == approx(np.array(known, float), nan_ok=True)
    assert result.record.rows.too_young == 2


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ({"p": [0.5, 1.7]}, {}, r'row 2, column "p": 1.7 is not a probability(.|\n)*score: p'),
        ({"y": ["1", "maybe"]}, {}, '"maybe" is neither the positive outcome'),
        ({"y": ["yes", "no"]}, {}, "name the event with `positive`"),
        ({"p": [None, None]}, {}, "no test row has a prediction"),
        ({"w": [1, -1]}, {"columns": {"weight": "w"}}, "-1 is a negative weight"),
        ({"c": [1, None]}, {"abstain": {"cost": "c"}}, 'column "c": the cost is empty'),
        ({"did": ["act", "wait"]}, {"current": {"column": "did"}}, '"wait" is not an action'),
        ({}, {"calibration": "auto"}, "`calibration: auto` is fitted on validation rows"),
        ({}, {"rule": "tuned"}, "`rule: tuned` is fitted on validation rows"),
        ({}, {"abstain": {"cost": 1, "coverage": 0.5}}, "`abstain.coverage` is fitted on validation rows"),
        ({}, {"prediction": {"score": "p"}}, "a `score` has none until it is recalibrated"),
        ({}, {"domain": {"on_drift": {"default": "scrap"}}}, '"scrap" is not an action'),
        ({}, {"decision": {"kind": "threshold", "false_positive": 0, "false_negative": 0}}, "nothing to decide"),
    ],
)
def test_bad_input_is_named(rows, settings, message):
    with pytest.raises(InputError, match=message):
        run({"p": [0.5, 0.6], "y": [0, 1]} | rows, **settings)


def test_todays_rule_on_a_score_needs_no_validation_rows():
    record = record_of(ROWS, prediction={"score": "z"}, calibration="auto", rule="current", current={"at_least": 0})
    assert record.policies.keys() == {"audited", "current", "always", "never", "best_constant"}
    assert record.decision.left_out.keys() == {"bayes", "raw_bayes", "naive", "tuned"}
    assert record.calibration.raw.keys() == {"auroc"}
