"""A second version of the model: auditing it beside the first, the cut-over, and rolling back."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from decision_lib import Policy
from decision_tasks.in_force import load_checked_policy
from tests.daily_logs import IN_FORCE, SPEC, Operator, days
from tests.simple import codes

pytestmark = pytest.mark.slow
LOG = pd.concat([days(0, 14), days(10, 20, version="v2")]).sample(frac=1, random_state=0).reset_index(drop=True)
RETRAINED = days(-20, -10, version="v2")


@pytest.fixture
def operator(command):
    return Operator(command)


def both_approved(operator, **changes):
    operator.set_up(LOG, **changes)
    first = operator.approve(7)
    operator.set_up(LOG, validation=RETRAINED, **changes)
    return first, operator.approve(14)


def by_its_own_policy(*runs):
    policies = [Policy.load(run.folder / "policy.json") for run in runs]
    return pd.concat(own.decide(LOG[LOG["version"] == own.model_version]) for own in policies).sort_index()


def test_each_version_is_judged_on_its_own_rows(operator):
    operator.set_up(LOG)
    unknown = operator.run(14).record()
    assert (unknown.rows.test, unknown.rows.other_version, unknown.verdict) == (3500, 2000, "inconclusive")
    assert "model_version" in codes(unknown), "Version 2 has no policy."

    first, second = both_approved(operator)
    record = second.record()
    assert (record.rows.test, record.rows.other_version, record.verdict) == (2000, 3500, "pass")
    assert record.provenance.model_versions == ("v2",) and "model_version" not in codes(record)

    lagging = operator.run(9, "--policy", IN_FORCE)
    assert (lagging.folder / "policy.json").read_bytes() == (first.folder / "policy.json").read_bytes()
    assert lagging.record().proposal is None and "refit_of_other_version" in codes(lagging.record())


def test_each_row_is_decided_by_its_own_version_s_policy_until_that_is_withdrawn(operator):
    first, second = both_approved(operator)
    expected, decided = by_its_own_policy(first, second), operator.decide()
    assert decided["row"].tolist() == list(range(2, len(LOG) + 2))
    assert decided["action"].tolist() == expected["action"].tolist()
    policy, _ = load_checked_policy(IN_FORCE)
    pd.testing.assert_frame_equal(policy.decide(LOG[::-1]), expected[::-1], check_categorical=False)
    assert policy.content == (second.folder / "policy.json").read_bytes()

    LOG.assign(version=LOG["version"].mask(LOG.index == 5, "v3")).to_csv("newer.csv", index=False)
    assert 'row 7, column "version": this row has model version "v3"' in operator.decide("newer.csv")
    operator.sign("decline", second)
    assert 'this row has model version "v2", and the policy belongs to "v1"' in operator.decide()


def test_the_versions_share_a_daily_capacity(operator):
    both_approved(operator, decision=SPEC["decision"] | {"capacity": "20 per day"})
    decided = operator.decide()
    acted = decided["action"] == "act"
    assert set(acted.groupby(LOG["day"]).sum()) == {20}
    gains = decided["expected_gain"].groupby([LOG["day"], acted])
    assert (gains.min().unstack()[True] >= gains.max().unstack()[False]).all()


def test_a_changed_policy_of_an_earlier_version_decides_nothing(operator):
    first, _ = both_approved(operator)
    (first.folder / "policy.json").write_text("{}")
    assert 'this row has model version "v1"' in operator.decide()


def test_a_review_of_the_earlier_version_s_policy_is_no_trial(command):
    operator, log = Operator(command), (days(0, 14), days(14, 20, version="v2"))
    operator.set_up(*log)
    operator.approve(7)
    operator.set_up(*log, validation=days(-20, -10, version="v2"))
    operator.approve(20)
    operator.set_up(days(0, 30))
    for arguments, is_trial in ((("--policy", IN_FORCE), False), ((), True)):
        operator.run(21, *arguments)
        assert ("Not of the policy in force" in Path("audits/index.html").read_text()) == is_trial
        operator.set_up(days(0, 30), calibration="isotonic")


def test_rows_without_a_version_are_counted_and_bar_a_pass(operator):
    both_approved(operator)
    operator.set_up(LOG, days(10, 14).assign(version=None), validation=RETRAINED)
    record = operator.run(14).record()
    assert (record.rows.other_version, record.verdict) == (5500, "inconclusive")
    assert "“(empty)”" in record.findings[0].message


def test_a_removed_run_does_not_bring_back_the_policy_that_it_replaced(operator):
    operator.set_up(LOG, calibration="isotonic")
    operator.approve(6)
    first, second = both_approved(operator)
    shutil.rmtree(first.folder)
    assert "restore the run that was approved" in operator.decide()
    operator.sign("approve", second)
    assert 'this row has model version "v1"' in operator.decide()

    operator.set_up(LOG)
    operator.approve(8)
    assert len(operator.decide()) == len(LOG)


def test_a_policy_without_a_version_gets_no_refit_that_is_judged_on_two(operator):
    operator.set_up(LOG, columns=SPEC["columns"] | {"model_version": None})
    operator.approve(7)
    operator.set_up(LOG, validation=RETRAINED)
    record = operator.run(14, "--policy", IN_FORCE).record()
    assert record.proposal is None and {"mixed_versions", "refit_of_other_version"} <= codes(record)


def test_the_index_says_when_many_rows_are_of_a_version_that_is_not_reviewed(operator):
    _, second = both_approved(operator)
    assert "leave out 3,500 rows of other model versions" in Path("audits/index.html").read_text()
    assert [own.severity for own in second.record().findings if own.code == "mixed_versions"] == ["warning"]
