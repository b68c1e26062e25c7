"""What the running test finds, and what it must not."""

from datetime import date

import numpy as np
import pytest
from pytest import approx

from decision_lib.redaction import redact
from tests.reports.test_page import assert_whole, text_of
from tests.running.reviews import SPEC, Reviews, after, pump_rows

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def reviews(tmp_path):
    return Reviews(tmp_path)


def test_a_breach_is_dated_from_its_start_and_lifts_when_the_rows_recover(reviews):
    rows = pump_rows(14, a_week=1400, worse_from=8, worse_by=0.06)
    record = reviews.at_once(rows, 14, gates=[{"metric": "cost", "max": 0.5}, {"metric": "recall", "min": 0.58}])
    assert [gate.since for gate in record.running.gates] == [date(2025, 7, 28)] * 2
    page = text_of(record, section="limits")
    assert "Over its limit since week 31 of 2025" in page and "Short of its limit since week 31 of 2025" in page
    assert_whole(record)

    recovered = pump_rows(24, a_week=1400, seed=1, worse_from=0, worse_by=-0.02)
    [soon], [later] = (reviews.review(recovered, after(w), f"{w - 14} weeks").running.gates for w in (15, 24))
    assert (soon.status, later.status) == ("breached", "no_breach")


def test_one_terrible_week_is_no_lasting_breach(reviews):
    rows = pump_rows(6, a_week=1400, worse_from=5, worse_by=0.3)
    record = reviews.at_once(rows, 6)
    assert record.running.gates[0].status == "no_breach"
    assert reviews.at_once(rows[:2800], 2).running.gates[0].status == "too_early"


def worse_by_week(*extra):
    rows = pump_rows(len(extra), a_week=7000)
    chance = rows["p"] + np.repeat(extra, 7000) * (rows["p"] < 0.1)
    return rows.assign(failed=(np.random.default_rng(1).random(len(rows)) < chance) * 1.0)


@pytest.mark.parametrize(
    ("extra", "since"),
    [
        pytest.param([0, 0, 0.3, *[0] * 5, *[0.03] * 8], date(2025, 7, 28), id="after an outage"),
        pytest.param([0.05, 0.3, 0.04, 0.2] * 3, date(2025, 6, 2), id="uneven"),
    ],
)
def test_wild_weeks_do_not_hide_a_breach(reviews, extra, since):
    assert reviews.at_once(worse_by_week(*extra), len(extra)).running.gates[0].since == since


def test_equal_gains_break_no_ratio(reviews):
    decision = SPEC["decision"] | {"true_negative": -2}
    gates = [{"metric": "cost", "by": "site", "compare": "ratio", "min": 0.8}]
    record = reviews.at_once(pump_rows(10, a_week=1400), 10, decision=decision, gates=gates)
    assert record.policies["audited"].cost.high < 0 and record.running.gates[0].status == "no_breach"


def test_a_breach_outlasts_its_group_s_absence_but_not_for_ever(reviews):
    rows, worse = pump_rows(20, a_week=700), pump_rows(20, a_week=700, worse_from=0, worse_by=0.2)
    north = rows["site"] == "North"
    rows = rows.assign(failed=rows["failed"].mask(north, worse["failed"]))[~north | (rows["time"] < after(10, 0))]
    gates = [{"metric": "cost", "by": "site", "max": 0.5}]
    windows = ((10, "70 days"), (11, "7 days"), (20, "63 days"))
    _, soon, later = (reviews.review(rows, after(week, 0), last, gates=gates).running for week, last in windows)
    assert (soon.gates[0].status, later.gates[0].status) == ("breached", "no_breach")


def test_the_groups_in_breach_are_named_unless_they_are_withheld(reviews):
    rows, worse = pump_rows(12, a_week=700), pump_rows(12, a_week=700, worse_from=0, worse_by=0.2)
    small = rows["pump"] % 10 == 0
    rows = rows.assign(site=rows["site"].mask(small, "Quarry"), failed=rows["failed"].mask(small, worse["failed"]))
    cost = {"metric": "cost", "by": "site"}
    gates = [cost | {"max": 0.5}, cost | {"compare": "gap", "max": 0.2}, cost | {"compare": "ratio", "min": 0.8}]
    record = reviews.at_once(rows, 12, gates=[*gates, cost | {"compare": "gap", "max": 2}])
    each, gap, ratio, wide = ([group.level[0] for group in gate.groups] for gate in record.running.gates)
    assert each == gap[:1] == ratio[:1] == ["Quarry"] and len(gap) == len(ratio) == 2 and not wide
    assert "“site = Quarry”" in text_of(record, section="limits")

    shared = redact(record.replace(report=record.report.replace(min_group_rows=1000)))
    assert shared.running.gates[0].status == "breached" and "Quarry" not in shared.to_json()


def test_outcomes_that_nobody_could_see_count_in_the_policy_s_favour(reviews):
    rows = pump_rows(12, a_week=1400).assign(did=lambda rows: (rows["p"] > 0.1) * 1)
    # The rows left alone cost 0.29. The others may cost nothing, though their forecast says 0.14.
    gates = [{"metric": "cost", "max": limit} for limit in (0.33, 0.2)]
    record = reviews.at_once(rows, 12, logged={"effect": "hides", "column": "did"}, gates=gates)
    assert [gate.status for gate in record.running.gates] == ["no_breach", "breached"]
    to_date, own = record.running.saving, record.policies["current"].difference
    assert to_date.saving.bounds_only and to_date.total is None
    assert (to_date.saving.low, to_date.saving.high) == approx((own.low, own.high), abs=0.05)


def test_the_same_few_subjects_are_no_new_evidence_each_week(reviews):
    rows, worse = pump_rows(30, a_week=700), pump_rows(30, a_week=700, worse_from=0, worse_by=0.1)
    crew = rows["pump"] % 10
    rows = rows.assign(crew=crew, failed=rows["failed"].mask(crew < 3, worse["failed"]))  # it costs 0.64
    gates = [{"metric": "cost", "max": 0.48}]
    alone = reviews.at_once(rows, 30, gates=gates).running
    by_crew = reviews.at_once(rows, 30, gates=gates, columns=SPEC["columns"] | {"subject": "crew"}).running
    assert (alone.gates[0].status, by_crew.gates[0].status) == ("breached", "no_breach")


def test_days_that_differ_widen_the_saving_to_date(reviews):
    rows = pump_rows(8, a_week=1400)
    events_first = rows.assign(week=rows["pump"] // 1400).sort_values(["week", "failed"], ascending=[True, False])
    by_day = events_first.assign(time=rows["time"].to_numpy())
    even, uneven = (reviews.at_once(each, 8).running.saving.saving for each in (rows, by_day))
    assert uneven.value == approx(even.value) and uneven.high - uneven.low > 1.5 * (even.high - even.low)
