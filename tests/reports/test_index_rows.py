"""What the index says of a model, read without a browser."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pytest

from decision_lib.record.figures import Estimate, Undefined
from decision_lib.record.running import Running, RunningGate, SavingToDate
from decision_lib.record.verdict import Finding, GateResult
from decision_lib.text.findings import title_of
from decision_lib.text.numerals import with_interval
from decision_reports.index import ListedAlarm
from tests.reports.listed import APPROVED, NOW, index_of, listed, row_text
from tests.reports.records import KINDS, audited, frame, logged, record, with_figures

DECLINED = APPROVED.replace(decision="declined", reason="Too dear")


def gate(measured, status="pass", **limit):
    estimate = Estimate(value=measured, low=measured - 0.01, high=measured + 0.01)
    return GateResult(**limit, status=status, reason="", estimate=estimate)


def sound(*gates, **changes):
    gates = gates or (gate(0.5, metric="cost", max=1),)
    plain = {"verdict": "pass", "verdict_reasons": (), "findings": (), "drift": None, "gates": gates}
    return record("threshold").replace(**plain | changes)


def in_breach():
    saving = SavingToDate(against="current", saving=Estimate(value=0.25, low=0.2, high=0.3))
    return sound(running=Running(gates=(RunningGate(status="breached", since=date(2026, 3, 2)),), saving=saving))


def test_models_are_ranked_by_need_and_each_says_why():
    critical = Finding(code="inverted_model", severity="critical", message="")
    why = {
        "The window holds no rows.": listed(sound(), broke=(NOW, "The window holds no rows.")),
        "Limit broken “Cost at most 1 EUR": listed(sound(gate(2, "fail", metric="cost", max=1), verdict="fail")),
        "over its limit since week 10 of 2026": listed(in_breach()),
        title_of(critical.code): listed(sound(findings=(critical,))),
        "open since 2026-06-01": listed(sound(), alarm=ListedAlarm(NOW)),
        "By reviewer-a on 2026-06-01: Too dear.": listed(sound(), sign_offs=(DECLINED,)),
        "It was due on 2026-05-30": listed(sound(), next_review=NOW - timedelta(2)),
        "Not settled Rows overlap.": listed(sound(verdict="inconclusive", verdict_reasons=("Rows overlap",))),
        "until 2026-06-08 by b: Holiday": listed(sound(), alarm=ListedAlarm(NOW, NOW + timedelta(7), "b", "Holiday")),
        "Not signed": listed(sound(), sign_offs=()),
        "Nothing": listed(sound(), next_review=NOW - timedelta(hours=2)),
    }
    assert [reason for reason, model in why.items() if reason not in row_text(model)] == []
    names = "kjihgfedcba"
    page = index_of(*[replace(model, name=name) for name, model in zip(names, why.values(), strict=True)][::-1])
    assert "".join(re.findall('<th scope="row" data-name="(.)"', page)) == names


def test_a_decline_stands_until_something_is_approved():
    model = listed(sound(history=(sound().as_past_run(),)))
    declined, latest = replace(model.runs[0], sign_offs=(DECLINED,)), model.runs[1]
    assert "Too dear" in row_text(replace(model, runs=(declined, replace(latest, sign_offs=()))))
    approved = replace(latest, sign_offs=(APPROVED.replace(time=NOW + timedelta(1)),))
    assert "Too dear" not in row_text(replace(model, runs=(declined, approved)))


def test_a_row_gives_the_owner_the_version_the_saving_and_who_signed():
    shown = sound(about=sound().about.replace(owner="Maintenance", model_version="2.1"))
    text, saving = (
        row_text(listed(shown)),
        with_interval(shown.policies["current"].difference, unit="{} EUR per row".format),
    )
    assert "Owner: Maintenance Version 2.1" in text and "Approved by reviewer-a on 2026-06-01" in text
    assert f"Saves {saving} against today's rule" in text
    losing = with_figures(shown, "current", difference=(-0.2, -0.5, 0.1))
    assert "Loses 0.20 EUR per row (−0.10 to 0.50) against today's rule; it could be chance" in row_text(listed(losing))


@pytest.mark.parametrize(
    ("other", "nearest"),
    [
        (gate(0.1, metric="error_rate", max=0.2), "Cost at most 100 EUR per row Met: 80.000"),
        (gate(0.19, metric="error_rate", max=0.2), "Error rate at most 20% Met: 19.0%"),
        (gate(0.82, metric="recall", min=0.8), "Recall at least 80% Met: 82.0%"),
        (gate(0.1, "inconclusive", metric="error_rate", max=0.2), "Error rate at most 20% Not settled: 10.0%"),
    ],
)
def test_the_nearest_limit_has_the_worst_result_and_then_the_least_room(other, nearest):
    assert nearest in row_text(listed(sound(gate(80, metric="cost", max=100), other)))


def test_a_trial_hides_neither_the_breach_nor_the_saving_to_date_of_the_policy_in_force():
    review = listed(in_breach())
    text = row_text(listed(sound(), is_trial=True, last_review=(review.runs[-1], review.latest)))
    assert "Lasting breach Policy in force" in text and "Saving to date of the policy in force: 0.25" in text
    assert "to date" not in row_text(listed(in_breach(), is_trial=True))


def test_a_saving_that_is_withheld_is_not_called_unmeasured():
    policies, withheld = sound().policies, Estimate(reason=Undefined.WITHHELD)
    shared = {
        "audited": policies["audited"],
        "current": policies["current"].replace(cost=withheld, difference=withheld),
    }
    assert "Withheld" in row_text(listed(sound(policies=shared)))


def test_doubt_and_bounds_are_marked():
    doubted, bounded = (row_text(listed(logged(name))) for name in ("undeclared", "releases"))
    assert "In doubt" in doubted and "in doubt" in doubted and "Saves" not in doubted and "Loses" not in doubted
    assert bounded.count("bounds only") == 2


def test_the_day_of_a_withheld_period_is_not_shown():
    assert "Newest row 2025-12-20" in row_text(listed(record("quantity")))
    assert "2025-12" not in row_text(listed(audited("quantity", report={"min_group_rows": 10})))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_thin_data_still_gives_a_whole_row(kind):
    for rows in (frame(1).assign(failed=None, grade=None, y=float("nan")), frame(1).dropna().tail(1)):
        shown = audited(kind, rows)
        text = row_text(listed(shown.replace(history=(record(kind).as_past_run(),))))
        assert ("Not measured" in text) == (len(rows) > 1) and not re.search(r"\b(None(?! set)|nan|inf)\b", text)
