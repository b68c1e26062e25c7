"""Holdouts, bounds and withheld refits, as the commands show them."""

import pandas as pd
import pytest
import yaml

from decision_tasks.archive.runs import PROPOSAL, ModelArchive
from decision_tasks.delivery.notices import notice_of_run
from tests.reports.records import logged_rows, logged_spec

pytestmark = pytest.mark.slow


@pytest.fixture
def run(command, tmp_path):
    def run(name, effect, seed, *flags):
        logged_rows(seed, effect).to_csv("rows.csv", index=False)
        (tmp_path / "audit.yaml").write_text(yaml.safe_dump(logged_spec(name) | {"data": "rows.csv"}))
        printed = command("run", "audit.yaml", "--direct", *flags).out
        return ModelArchive(tmp_path / "audits", "payments").runs()[-1], printed

    return run


@pytest.mark.parametrize(("name", "effect"), [("undeclared", "prevents"), ("revealing", "none")])
def test_a_withheld_refit_is_not_written_and_cannot_be_adopted(run, command, name, effect):
    first, _ = run(name, "none", 1)
    review, printed = run(name, effect, 2, "--policy", first.folder / "policy.json")
    assert "No refit is proposed, because" in printed
    assert 'id="proposal"' in review.report.read_text(encoding="utf-8")
    assert not (review.folder / PROPOSAL).exists()
    refused = command("approve", review.folder, "--by", "reviewer-a", "--proposal")
    assert refused.status == 2 and "in doubt" in refused.err


def test_decide_counts_the_rows_held_out(run, command):
    first, _ = run("first holdout", "none", 1)
    printed = command("decide", first.folder / "policy.json", "rows.csv", "-o", "out.csv").out
    held = (pd.read_csv("out.csv")["reason"] == "holdout").sum()
    assert held and f"Held out at random: {held:,} rows" in printed


def test_the_history_the_index_and_the_notice_give_bounds(run, command, tmp_path):
    finished, _ = run("hides", "hides", 1)
    cost = finished.record().policies["audited"].cost
    bounds = f"{cost.low:.2f} to {cost.high:.2f}"
    assert f"Cost per row: {bounds}," in notice_of_run(finished, None, address="", publication_failed=False).body
    assert f"{bounds} (bounds)" in command("history", "payments").out
    assert f"{bounds} <small>bounds only" in (tmp_path / "audits" / "index.html").read_text(encoding="utf-8")
