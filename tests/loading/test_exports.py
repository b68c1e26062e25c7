"""What other programs' habits mean for an audit."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from decision_lib import InputError
from tests.simple import calibrated_rows, codes, record_of, run
from tests.test_invariance import differences

pytestmark = pytest.mark.slow

ROWS = calibrated_rows(150).assign(id=np.arange(150))


def outcomes_of(cells, **prediction):
    """Return which cells count as events, read off the cost of leaving every row; None where it is not known."""
    costs = run({"p": 0.0, "y": cells}, prediction={"probability": "p", **prediction}).decisions["cost"]
    return [None if np.isnan(cost) else cost > 0 for cost in costs]


@pytest.mark.parametrize("prediction", [{}, {"positive": True}, {"positive": "t"}, {"positive": 1, "negative": 0}])
def test_a_databases_truth_values_and_nulls_are_outcomes(prediction):
    cells = ["t", "t", "f", "NULL", "NULL", "\\N", "null"]
    assert outcomes_of(cells, **prediction) == [True, True, False, None, None, None, None]


def test_labels_that_only_look_like_those_keep_their_meaning():
    assert outcomes_of(["effect", "null"], positive="effect") == [True, False]
    with pytest.raises(InputError, match='"0" is neither'):
        outcomes_of(["F", "M", "M", "0"], positive="F")


@pytest.mark.parametrize("null", ["NULL", "\\N"])
def test_null_as_the_only_other_outcome_needs_explaining(null):
    rows, event = {"p": 0.0, "y": ["effect", null]}, {"probability": "p", "positive": "effect"}
    with pytest.raises(InputError, match="only outcome besides") as refusal:
        run(rows, prediction=event)
    negative, missing = map(yaml.safe_load, re.findall(r"`(\w+: .*?)`", str(refusal.value)))
    no_event, unknown = run(rows, prediction=event | negative), run(rows, prediction=event, data={"test": missing})
    assert (no_event.record.rows.unlabelled, unknown.record.rows.unlabelled) == (0, 1)
    assert record_of(rows, prediction=event, policy=no_event.policy).policies == no_event.record.policies


@pytest.mark.parametrize(
    "settings",
    [
        {"current": {"column": "did"}},
        {"current": {"column": "did", "means": {"true": "leave", "false": "act"}}},
        {"logged": {"column": "did", "effect": "hides"}},
        {"prediction": {"label": "did", "confidence": "sure"}},
    ],
)
def test_a_databases_truth_values_are_actions_and_predicted_labels(settings):
    rows = ROWS.assign(did=ROWS["p"] > 0.5, sure=np.maximum(ROWS["p"], 1 - ROWS["p"]))
    spelled = rows.assign(did=np.where(rows["did"], "t", "f"))
    assert record_of(spelled, **settings).policies == record_of(rows, **settings).policies


def test_t_is_no_action_where_f_names_the_event():
    rows = {"p": 0.5, "y": ["F", "M"], "did": ["t", "f"]}
    with pytest.raises(InputError, match='"t" is not an action'):
        run(rows, prediction={"probability": "p", "positive": "F"}, current={"column": "did"})


def test_rows_whose_subject_is_na_stand_alone():
    who = pd.Series(np.arange(150) // 2, dtype=object)
    empty, spelled = (
        record_of(ROWS.assign(who=who.mask(who > 30, gap)), columns={"subject": "who"}) for gap in (None, "NA")
    )
    assert differences(spelled, empty) == {}  # the sums over subjects differ in their order


def test_repeats_of_a_case_are_no_new_evidence():
    once = record_of(ROWS).policies["audited"].cost
    gates = [{"metric": "cost", "max": (once.value + once.high) / 2}]
    repeated = pd.concat([ROWS] * 20)
    assert record_of(repeated, gates=gates).verdict == "pass"  # without ids, nothing can tell
    found, told = (record_of(repeated, gates=gates, columns={"id": "id"} | more) for more in ({}, {"subject": "id"}))
    assert found.verdict == "inconclusive" and found.policies == told.policies
    assert found.policies["audited"].cost.high == pytest.approx(once.high, rel=0.1)
    assert codes(found) - codes(told) == {"repeated_id"}


def test_repeats_are_found_across_files(tmp_path):
    for repeat in range(3):
        ROWS.to_csv(tmp_path / f"repeat-{repeat}.csv")
    record = record_of(data={"test": str(tmp_path)}, columns={"id": "id"})
    assert record.policies["audited"].cost.effective_n == pytest.approx(len(ROWS))


def test_a_stray_repeat_leaves_the_figures_as_they_are():
    rows = ROWS.assign(id=ROWS["id"].replace(1, 0))
    assert record_of(rows, columns={"id": "id"}).policies == record_of(rows).policies


def test_a_slip_in_the_filter_of_late_outcomes_is_named(tmp_path):
    ROWS.query("y == 1").assign(kind="failure").to_csv(tmp_path / "events.csv")
    outcomes = {"path": str(tmp_path / "events.csv"), "absent": "negative", "where": {"kind": "failur"}}
    record = record_of(ROWS.drop(columns="y"), data={"outcomes": outcomes}, columns={"id": "id"})
    [finding] = (each for each in record.findings if each.code == "unmatched_filter")
    assert "“outcomes”" in finding.message and "“failur” in “kind”" in finding.message
