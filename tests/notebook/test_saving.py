"""A saved result is a run like any other."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from decision_lib import InputError, Policy, Record, audit
from decision_tasks.approval.alarms import Alarm, save_alarm
from decision_tasks.archive.runs import ModelArchive, Run
from tests.running.reviews import SPEC, pump_rows, savings
from tests.simple import calibrated_rows, run
from tests.small_audit import run_directly, timeless, write_audit


@pytest.mark.parametrize("partitions", [1, 3])
def test_it_has_the_files_that_the_command_line_writes(partitions, tmp_path):
    spec = write_audit(tmp_path, partitions)
    result, expected = audit(spec), run_directly(spec, tmp_path / "theirs")
    result.decisions["action"] = "changed"
    saved = Run(result.save(tmp_path / "ours"))
    ours, theirs = (json.loads((own.folder / "checksums.json").read_text())["files"] for own in (saved, expected))
    assert ours.keys() == theirs.keys()
    assert {name for name in ours if ours[name] != theirs[name]} == {"audit.json", "report.html"}
    assert timeless(saved.record()) == timeless(expected.record())
    assert saved.record().provenance.run_id == saved.run_id


def test_it_is_verified_approved_and_listed_once(command):
    first, second = (run(table=calibrated_rows(1200, seed)) for seed in (0, 1))
    folders = [first.save(), second.save(), first.save()]
    assert folders[0] == folders[2] and command("verify", folders[1]).status == 0
    assert command("approve", folders[1], "--by", "reviewer-a").status == 0
    assert Policy.load("audits/pumps/policy-in-force.json") == second.policy
    assert [past["run_id"] for past in json.loads(command("history", "--json").out)] == [f.name for f in folders[:2]]
    assert [past.run_id for past in Record.load(folders[1] / "audit.json").history] == [folders[0].name]
    assert folders[1].name in Path("audits/index.html").read_text(encoding="utf-8")


def test_a_review_joins_the_running_saving_and_shows_an_open_alarm(tmp_path):
    rows = pump_rows(10)
    first = audit(SPEC, test=rows[:1750])
    first.save(tmp_path)
    audit(SPEC, test=rows[:1750], policy=first.policy).save(tmp_path)
    alarm = Alarm(
        alert_id="a", policy_sha256=first.policy.sha256, opened=datetime.now(UTC), note="The sensors were changed"
    )
    save_alarm(ModelArchive(tmp_path, "pumps"), alarm)
    record = Run(audit(SPEC, test=rows[1750:], policy=first.policy).save(tmp_path)).record()
    assert record.running.saving.total.value == pytest.approx(savings(rows).sum())
    assert record.alarm.note == alarm.note


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot keep runs here"):
        run(pd.DataFrame({"p": [0.5], "y": [1]})).save(tmp_path / "file")
