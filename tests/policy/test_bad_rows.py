import numpy as np
import pandas as pd
import pytest

from decision_lib import InputError
from tests.simple import calibrated_rows, run

BY_AMOUNT = {"kind": "threshold", "false_positive": 1, "false_negative": "amount"}


def rows(n=600, seed=0):
    return calibrated_rows(n, seed).assign(amount=5.0, day=pd.Timestamp("2025-03-01"))


def policy_with(decision=BY_AMOUNT, **settings):
    columns = {"features": ["heat", "site"], "time": "day"}
    return run(rows(), rows(seed=1), columns=columns, decision=decision, **settings).policy


@pytest.fixture(scope="module")
def policy():
    return policy_with()


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        ("amount", None, "empty: amount"),
        ("amount", "about 7", "not_a_number: amount"),
        ("heat", np.inf, "not_finite: heat"),
        ("p", -np.inf, "not_finite: p"),
        ("p", 1.7, "out_of_range: p"),
    ],
)
def test_a_bad_row_has_a_reason_and_the_others_are_decided_as_without_it(policy, column, cell, reason):
    sound = rows(40, seed=2)
    spoilt = sound.astype({column: object})
    spoilt.loc[7, column] = cell
    decisions = policy.decide(spoilt)

    assert decisions.loc[7, ["status", "reason"]].tolist() == ["bad_row", reason]
    assert decisions.loc[7, ["action", "probability"]].isna().all()
    assert decisions.drop(7).astype(str).equals(policy.decide(sound).drop(7).astype(str))
    one = policy.decide_one(spoilt.loc[7].to_dict())
    assert (one["action"], one["status"], one["reason"]) == (None, "bad_row", reason)


def test_each_row_keeps_its_own_reason(policy):
    spoilt = rows(4).assign(p=[0.5, np.nan, 2, 0.5], amount=[np.nan, np.nan, 1, 1], heat=[20, 20, 20, np.inf])
    assert policy.decide(spoilt)["reason"].tolist() == [
        "empty: amount",
        "no_prediction",
        "out_of_range: p",
        "not_finite: heat",
    ]


def test_many_empty_costs_stop_nothing_and_many_impossible_values_do(policy):
    assert (policy.decide(rows().assign(amount=[np.nan, 5] * 300))["status"] == "bad_row").sum() == 300
    with pytest.raises(InputError, match="leave the others in doubt"):
        policy.decide(rows().assign(p=[0.7] * 580 + [1.7] * 20))


def test_an_audit_still_stops_at_a_bad_row():
    with pytest.raises(InputError, match="the cost is empty"):
        run(rows().assign(amount=[np.nan] + [5] * 599), decision=BY_AMOUNT)


def test_a_bad_row_takes_none_of_a_capacity():
    policy = policy_with(BY_AMOUNT | {"capacity": "2 per day"})
    new = rows(5).assign(p=[0.99, 0.98, 0.9, 0.8, 0.7])
    new.loc[0, "heat"], new.loc[1, "day"] = np.inf, pd.NaT
    decisions = policy.decide(new)
    assert decisions["reason"].tolist() == ["not_finite: heat", "empty: day", "rule", "rule", "capacity"]


def test_features_that_only_flag_may_be_left_out(policy):
    whole, bare = policy.decide(rows()), policy.decide(rows().drop(columns="heat"))
    assert bare["action"].equals(whole["action"]) and bare["outside_domain"].isna().all()
    assert set(bare["domain_flags"]) == {"not_checked: heat"}

    one = policy.decide_one({"p": 0.5, "amount": 5, "site": "north"})
    assert (one["action"], one["outside_domain"], one["domain_flags"]) == ("act", None, "not_checked: heat")
    assert policy.decide_one({"p": 0.5, "amount": 5, "site": "north", "HEAT ": 99})["outside_domain"] is True


def test_features_that_decide_are_demanded():
    policy = policy_with(domain={"action": {"default": "act"}})
    with pytest.raises(InputError, match='no column "heat"'):
        policy.decide(rows().drop(columns="heat"))
    with pytest.raises(InputError, match='no column "heat"'):
        policy.decide_one({"p": 0.5, "amount": 5, "site": "north"})


def test_a_few_rows_that_are_mostly_impossible_are_refused(policy):
    with pytest.raises(InputError, match="leave the others in doubt"):
        policy.decide(rows(4).assign(p=[70, 45, 0.7, 12]))


def test_an_impossible_date_is_a_bad_row_and_an_unclear_one_stops_all():
    policy = policy_with(BY_AMOUNT | {"capacity": "9 per day"})
    days = ["2025-03-01", "2024-02-30", "0000-00-00", "2025-03-02", "2025-03-03"]
    assert policy.decide(rows(5).assign(day=days))["reason"].tolist().count("not_a_date: day") == 2
    with pytest.raises(InputError, match="ambiguous"):
        policy.decide(rows(3).assign(day=["2025-03-01", "2025-03-01", "03/04/2025"]))


@pytest.mark.parametrize("versions", [["new", "new"], ["new", "old"]])
def test_a_row_without_a_model_version_is_set_aside(versions):
    new, old = (run(rows().assign(v=own), columns={"model_version": "v"}).policy for own in ("new", "old"))
    decisions = new.with_earlier([old]).decide(pd.DataFrame({"p": [0.9, 0.9, 0.9, None], "v": [*versions, None, None]}))
    assert decisions["reason"].tolist() == ["rule", "rule", "empty: v", "no_prediction"]
