"""A run for an old week, made after that of a later one."""

import json
import re
from pathlib import Path

import pytest

from decision_tasks.delivery.publishing import publish
from tests.daily_logs import Operator, days, on
from tests.reports.test_page import text_of

pytestmark = pytest.mark.slow


@pytest.fixture
def runs(command):
    """In the order of their data. The last fails, and the second was made last."""
    operator = Operator(command)
    operator.set_up(days(0, 14), days(14, 21).assign(y=1))
    first, failed, filled = operator.run(7), operator.run(21), operator.run(14)
    return first, filled, failed


def test_both_indexes_lead_with_the_latest_data(runs):
    for run in sorted(runs, key=lambda run: run.run_id):
        publish(run, "site")
    for place in ("audits", "site"):
        models, recent = Path(place, "index.html").read_text().split('id="recent"')
        assert re.findall(r'href="pumps/([^/]+)/', models) == [runs[-1].run_id]
        assert ">Fail<" in models and on(21) in models and on(20) in models
        assert re.findall(r'href="pumps/([^/]+)/', recent) == [run.run_id for run in reversed(runs)]


def test_its_report_says_so_and_compares_it_with_the_week_before(runs, command):
    first, filled, failed = runs
    text = text_of(filled.record())
    assert f"Data as of {on(14)}, with rows up to {on(13)}" in text
    assert f"It is not the model's latest: there is a run as of {on(21)}." in text
    assert f"Since the run as of {on(7)}, the verdict is still “pass”" in text
    assert "looks back" not in text_of(failed.record())
    following = Operator(command).run(22).record()
    assert [past.run_id for past in following.history] == [first.run_id, filled.run_id, failed.run_id]


def test_history_lists_the_oldest_data_first(runs, command):
    expected = [(run.run_id, on(day)) for run, day in zip(runs, (7, 14, 21), strict=True)]
    assert [tuple(line.split()[:2]) for line in command("history").out.splitlines()[2:5]] == expected
    listed = json.loads(command("history", "pumps", "--json").out)
    assert [(entry["run_id"], entry["as_of"][:10]) for entry in listed] == expected
    assert [entry["verdict"] for entry in listed] == ["pass", "pass", "fail"]

    Operator(command).set_up(days(0, 14), name="fans")
    command("run", "audit.yaml", "--direct", "--as-of", on(10))
    (runs[0].folder / "audit.json").write_text("{")
    listed = [(entry["name"], entry["verdict"]) for entry in json.loads(command("history", "--json").out)]
    assert listed == [("pumps", None), ("fans", "pass"), ("pumps", "pass"), ("pumps", "fail")]
