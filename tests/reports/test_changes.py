"""A cost is compared with an earlier one only like with like, in the report and in the index."""

import pytest

from decision_lib.spec.loading import load_spec
from decision_lib.verdict.provenance import cost_basis
from tests.reports.listed import listed, row_text
from tests.reports.records import logged, record, spec, with_figures
from tests.reports.test_page import text_of

DECISION = spec("threshold")["decision"]


def dearer(**changes):
    """A past run that cost far more, under a spec with these changes."""
    past = with_figures(record("threshold"), "audited", cost=(9, 8, 10)).as_past_run()
    return past.replace(cost_basis=cost_basis(load_spec(spec("threshold", **changes))))


def told(*history, now=None):
    shown = (now or record("threshold")).replace(history=history)
    return text_of(shown, section="history"), row_text(listed(shown))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"decision": DECISION | {"false_negative": 60}}, "the stated costs"),
        ({"abstain": {"cost": 6}}, "the stated costs"),
        ({"domain": {"action": {"measure": 6}}}, "the stated costs"),
        ({"about": {"cost_unit": "USD"}}, "the unit of cost"),
        ({"columns": {"outcome": "failed", "groups": ["site"], "weight": "w"}}, "how outcomes are counted"),
    ],
)
def test_a_cost_with_another_meaning_has_not_fallen(changes, named):
    report, index = told(dearer(**changes), dearer(**changes))
    for text in (report, index):
        assert f"cost cannot be compared, because {named} changed" in text and "fell" not in text
    assert report.count("not comparable") == 2 and ("in USD" in report) == ("about" in changes)
    assert "Cost by run" not in report and "polyline" not in index


@pytest.mark.parametrize("changes", [{}, {"gates": None}, {"decision": DECISION | {"max_action_rate": 0.2}}])
def test_other_changes_to_the_spec_leave_it_comparable(changes):
    report, index = told(dearer(**changes).replace(spec_sha256="another"), dearer(**changes))
    assert all("cost fell from 9.0 to" in text and "(with" not in text for text in (report, index))
    assert "Cost by run" in report and "polyline" in index


def test_another_model_version_policy_or_older_rows_are_named():
    now = record("threshold")
    now = now.replace(provenance=now.provenance.replace(model_versions=("v2",)))
    before = dearer().replace(model_versions=("v1",), policy_sha256="another", last_day=now.provenance.time.date())
    report, index = told(before, now=now)
    assert all(
        "(with model version “v2” in place of “v1”, another policy and older rows)" in t for t in (report, index)
    )
    assert "Older data" in index


def test_a_run_of_version_0_1_compares_only_under_the_same_spec():
    released = dearer().replace(cost_basis=None)
    assert all("cost fell" in text for text in told(released))
    assert all("because the spec changed" in text for text in told(released.replace(spec_sha256="another")))


def test_a_cost_in_doubt_is_marked_and_not_compared():
    assert logged("undeclared").as_past_run().cost_in_doubt
    report, index = told(dearer().replace(cost_in_doubt=True))
    assert "in doubt" in report and "fell" not in report + index
