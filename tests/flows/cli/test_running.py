"""A small lasting breach, followed through a policy's reviews in the terminal."""

from pathlib import Path

import pytest
import yaml

from decision_tasks.archive.runs import ModelArchive
from tests.running.reviews import SPEC, after, pump_rows, savings

pytestmark = pytest.mark.slow


def test_reviews_that_are_each_inconclusive_add_up_to_a_breach(command):
    rows, archive = pump_rows(22, worse_from=8, worse_by=0.022), ModelArchive(Path("audits"), "pumps")
    rows.to_csv("log.csv", index=False)
    spec = SPEC | {"data": {"test": {"path": "log.csv", "window": {"last": "10 days"}}}, "about": {"cost_unit": "EUR"}}
    Path("audit.yaml").write_text(yaml.safe_dump(spec))

    def review(week):
        policy = archive.folder / "policy-in-force.json"
        return command("run", "audit.yaml", "--direct", "--policy", policy, "--as-of", after(week, 0).isoformat())

    command("run", "audit.yaml", "--direct", "--as-of", after(1, 0).isoformat())
    assert not command("approve", archive.runs()[0].folder, "--by", "reviewer-a").status
    first, *_, last = map(review, range(2, 23))
    run = archive.runs()[-1]
    record, since = run.record(), "ver its limit since week 31 of 2025"
    assert record.verdict == "inconclusive" and last.status == first.status
    assert since not in first.out and since in last.out
    assert record.running.saving.total.value == pytest.approx(savings(rows[200:]).sum())

    shown = run.report.read_text("utf-8"), command("history").out, Path("audits/index.html").read_text("utf-8")
    assert all(since in text and "o date" in text for text in shown)
    assert "on 7,500 rows from 2025-06-06 to 2025-11-02, each counted once" in shown[1]

    Path("trial.yaml").write_text(yaml.safe_dump(spec | {"rule": "current"}))
    command("run", "trial.yaml", "--direct", "--as-of", after(22, 1).isoformat())
    shown = command("history").out, Path("audits/index.html").read_text("utf-8")
    assert all("olicy in force" in text and f"{since}." in text and "o date" in text for text in shown)

    changed = archive.runs()[10]
    (changed.folder / "days.json").write_text("{}")
    assert "days.json was changed" in command("verify", changed.folder).err
    assert "left out of the running tests" in review(22).err
    assert archive.runs()[-1].record().running.saving.rows == 7500 - 200
