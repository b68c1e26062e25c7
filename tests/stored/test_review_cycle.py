"""A review cycle that release 0.1.0 began goes on.

That release wrote `format-1/valves/`: a fitted run, approved; then, on the tables beside it, a run of a minified copy
of its policy, with a proposal, approved too; and then `decided.csv` and `history.txt`. It also wrote
`format-1/alarm.json`, on that policy.
"""

import hashlib
import html
import re
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from decision_reports import render_report
from decision_tasks.approval.sign_offs import read_sign_offs
from decision_tasks.archive.runs import ModelArchive

STORED = Path(__file__).parent / "format-1" / "valves"
IN_FORCE = Path("audits/valves/policy-in-force.json")


@pytest.fixture
def archive(tmp_path):
    return ModelArchive(shutil.copytree(STORED, tmp_path, dirs_exist_ok=True) / "audits", "valves")


def words_of(page):
    body = re.sub(r"<(style|script)\b.*?</\1>", "", page, flags=re.DOTALL)
    return html.unescape(re.sub(r"<[^>]+>", " ", body)).split()


def tabled_figures(page):
    figures = Counter(word for cell in re.findall(r'<td class="n".*?</td>', page, re.DOTALL) for word in words_of(cell))
    assert figures.total() > 300
    return figures


def test_its_runs_verify_and_show_in_the_history(archive, command):
    for run, reviewer in zip(archive.runs(), ("reviewer-a", "reviewer-b"), strict=True):
        status, said, _ = command("verify", run.folder)
        assert status == 0 and f"are unchanged.\nApproved by {reviewer}" in said
    assert command("history").out == (STORED / "history.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("run", ModelArchive(STORED / "audits", "valves").runs(), ids=["fitted", "frozen"])
def test_a_record_renders_with_its_sentences_and_the_figures_of_its_report(run):
    page, record = render_report(run.record()), run.record()
    text, decision = " ".join(words_of(page)), record.decision
    advice = [text for finding in record.findings for text in (finding.message, finding.advice)]
    assert all(said in text for said in (*decision.rule_in_words, *decision.costs_in_words, *advice))
    assert tabled_figures(run.report.read_text(encoding="utf-8")) <= tabled_figures(page)


def test_the_report_command_writes_a_copy_and_leaves_each_run_as_it_was(archive, command):
    for run in archive.runs():
        copy = Path(f"{run.run_id}.html")
        assert command("report", run.folder, "-o", copy).status == 0
        assert read_sign_offs(run)[0].by in copy.read_text(encoding="utf-8")
        assert command("verify", run.folder).status == 0


def test_its_policy_in_force_decides_as_it_did(archive, command):
    assert command("decide", IN_FORCE, "test.csv", "-o", "again.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("decided.csv"), rtol=1e-9)


def test_its_alarm_stays_open_until_it_is_closed(archive, command):
    shutil.copy(STORED.parent / "alarm.json", archive.folder)
    decide = ("decide", IN_FORCE, "test.csv", "-o", "again.csv")
    assert "Sensor 3 was replaced" in command("alarm", "valves").out and "alarm is open" in command(*decide).err

    assert command("alarm", "valves", "--close", "--by", "reviewer-a", "--reason", "Expected").status == 0
    assert command(*decide).err == ""


def test_its_policy_is_reviewed_again_and_stays_the_same_policy(archive, command):
    first, review = archive.runs()
    assert command("run", "audit.yaml", "--direct", "--policy", IN_FORCE).status == 0
    again = archive.runs()[-1]
    now, then = again.record(), review.record()

    assert (again.folder / "policy.json").read_bytes() == (first.folder / "policy.json").read_bytes()
    assert now.provenance.policy_sha256 == hashlib.sha256(IN_FORCE.read_bytes()).hexdigest()
    assert now.provenance.policy_sha256 == read_sign_offs(first)[0].files["policy.json"]
    assert now.provenance.policy_sha256 == then.provenance.policy_sha256
    assert [past.run_id for past in now.history] == [first.run_id, review.run_id]
    assert [finding.code for finding in now.findings] == [finding.code for finding in then.findings]
    assert now.policies["audited"].cost.value == pytest.approx(then.policies["audited"].cost.value)
    assert "adopts no new one" in command("approve", again.folder, "--by", "reviewer-c").out


def test_its_proposal_comes_into_force(archive, command):
    _, review = archive.runs()
    said = command("approve", review.folder, "--by", "reviewer-c", "--proposal").out

    assert f"In force: the proposal of run {review.run_id}" in said
    assert IN_FORCE.read_bytes() == (STORED / "audits/valves" / review.run_id / "proposal.json").read_bytes()
    assert command("verify", review.folder).status == 0
    assert command("decide", IN_FORCE, "test.csv", "-o", "refitted.csv").status == 0
