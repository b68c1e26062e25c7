"""Follow docs/tutorial.md in a shell, and work the figures of docs/costs.md out again."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from decision_lib import audit
from decision_tasks.archive.runs import ModelArchive
from tests.small_audit import pumps

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL, COSTS = ((DOCS / page).read_text(encoding="utf-8") for page in ("tutorial.md", "costs.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.slow
def test_the_tutorial_leads_from_a_table_to_decisions(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # as an active environment does
    shown = ""
    for language, block in BLOCK.findall(TUTORIAL):
        if language == "sh":
            done = subprocess.run(["sh", "-ec", block], cwd=tmp_path, input="", capture_output=True, encoding="utf-8")
            assert done.returncode == 0, done.stderr
            shown = done.stdout
        elif language == "yaml":
            with (tmp_path / "audit.yaml").open("a", encoding="utf-8") as spec:
                spec.write(block)
        else:
            assert [line for line in block.splitlines() if line not in shown] == [], shown

    [run] = ModelArchive(tmp_path / "audits", "admissions").runs()
    record, decisions = run.record(), pd.read_csv(tmp_path / "decisions.csv")
    saving, [against_today, *_] = record.policies["current"].difference, record.sensitivity.break_even
    children = next(group for group in record.groups if "age" in group.by and "<" in str(group.level))
    assert record.verdict == "pass" and saving.low > 0 and children.false_negative_rate.value > 0.5
    assert f"about {record.decision.raw_cut.value:.2f}." in TUTORIAL and f"About {saving.value:.0f} a row" in TUTORIAL
    assert f"about {200 * round(against_today.low_ratio):,}" in TUTORIAL
    assert f"beats today's above {200 * round(against_today.low_ratio):,}." in COSTS
    assert len(decisions) == 750 and set(decisions["action"]) == {"act", "leave"}
    assert {"probability", "outside_domain"} <= set(decisions) and "admitted" not in pd.read_csv(tmp_path / "new.csv")


def policy_of(**keys):
    spec = {
        "columns": {"outcome": "failed"},
        "prediction": {"probability": "p"},
        "calibration": "none",
        "decision": {"kind": "threshold", "false_positive": 1, "false_negative": 5},
    }
    return audit(test=pumps(200, 1).assign(p=0.3, amount=100), **spec | keys).policy


def acts_just_above(policy, chance, **cells):
    below, above = (policy.decide_one({"p": chance * factor, **cells})["action"] for factor in (0.999, 1.001))
    return (below, above) == ("leave", "act")


@pytest.mark.parametrize("block", [block for _, block in BLOCK.findall(COSTS)])
def test_each_spec_on_the_page_of_costs_acts_where_it_says(block):
    policy = policy_of(**yaml.safe_load(block))
    if stated := re.search(r"acts above (\d+)%", block):
        assert acts_just_above(policy, int(stated[1]) / 100)
    if "amount" in block:
        by_row = re.findall(r"of (\d+) (?:is then stopped )?above (?:a chance of )?(\d+)%", COSTS)
        assert len(by_row) == 2
        assert all(acts_just_above(policy, int(chance) / 100, amount=int(amount)) for amount, chance in by_row)


def test_each_accepted_threshold_implies_its_ratio():
    rows = re.findall(r"^\| (\d+)% \| (\d+) \|$", COSTS, re.MULTILINE)
    assert rows and all(int(chance) * (1 + int(ratio)) == 100 for chance, ratio in rows)
