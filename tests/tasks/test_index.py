import re
import shutil
import time
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from decision_lib.spec.loading import load_spec
from decision_lib.text import numerals
from decision_tasks.approval import signing
from decision_tasks.approval.alarms import silence_alarm
from decision_tasks.approval.alerts import Alert
from decision_tasks.archive.breakages import note_breakage
from decision_tasks.archive.runs import ModelArchive, Run
from decision_tasks.delivery.index import refresh_index
from decision_tasks.delivery.publishing import publish, refresh_indexes
from decision_tasks.review.reaudits import take_alert
from tests.small_audit import FAILING_GATE, PASSING_GATE, command, run_directly, write_audit  # noqa: F401

pytestmark = pytest.mark.slow


def model_rows(out):
    table = (out / "index.html").read_text().split('id="models"')[1].split("</table>")[0]
    return table.split("<tbody>")[1].split("<tr>")[1:]


def test_the_index_is_in_the_language_of_most_models(tmp_path):
    out, seen = tmp_path / "out", []
    for name, language in (("a", "ko"), ("b", None), ("c", "ko")):
        run_directly(write_audit(tmp_path / name, name=name, report={"language": language}), out)
        page = (out / "index.html").read_text("utf-8")
        seen.append((re.search(r'<html lang="(\w+)"', page)[1], page.count("per row") > 0, page.count("사례") > 0))
    assert seen == [("ko", False, True), ("en", True, False), ("ko", False, True)]


def test_the_index_shows_each_models_verdict_cost_trend_and_link_with_failures_first(tmp_path):
    out = tmp_path / "out"
    passing = write_audit(tmp_path / "a", name="a", gates=PASSING_GATE, about={"title": "<b>Pumps</b> & $x$"})
    runs = [run_directly(passing, out) for _ in range(2)]
    failed = run_directly(write_audit(tmp_path / "b", name="b", gates=FAILING_GATE), out)
    first, second = model_rows(out)

    assert f'href="b/{failed.run_id}/report.html"' in first and ">Fail<" in first and "<polyline" not in first
    assert f'href="a/{runs[1].run_id}/report.html"' in second and ">Pass<" in second and "over 2 runs" in second
    assert numerals.interval(runs[1].record().policies["audited"].cost) in second
    assert "&lt;b&gt;Pumps&lt;/b&gt; &amp; $x$" in second
    page = (out / "index.html").read_text()
    assert {out / link for link in re.findall(r'<a href="([^"]+)"', page)} == {run.report for run in [*runs, failed]}
    assert page.count("<script") == 1 and "http" not in page.replace("http-equiv", "")


def test_a_sign_off_shows_on_its_own_run_only(tmp_path, command):  # noqa: F811
    spec, out = write_audit(tmp_path), tmp_path / "out"
    run = run_directly(spec, out)
    assert "Not signed" in model_rows(out)[0]

    assert command("approve", run.folder, "--by", "reviewer-a").status == 0
    assert "Approved" in model_rows(out)[0] and "reviewer-a" in model_rows(out)[0]

    run_directly(spec, out)
    assert "Not signed" in model_rows(out)[0] and "Policy in force since" in model_rows(out)[0]


def test_damage_is_shown_and_an_older_pass_does_not_stand_in(tmp_path):
    spec, out = write_audit(tmp_path, gates=PASSING_GATE, about={"owner": "Maintenance"}), tmp_path / "out"
    older, newer = (run_directly(spec, out) for _ in range(2))
    (newer.folder / "audit.json").write_text("[]")
    (older.folder / "sign-offs").mkdir()
    (older.folder / "sign-offs" / "0001.json").write_text("?")
    refresh_index(out)

    assert "Unreadable" in model_rows(out)[0] and "Pass" not in model_rows(out)[0]
    assert "record has changed" in model_rows(out)[0] and "policy in force cannot be confirmed" in model_rows(out)[0]
    assert "Owner: Maintenance" in model_rows(out)[0]
    assert (out / "index.html").read_text().split('id="recent"')[1].count(">Unreadable<") == 1


def test_a_broken_run_shows_until_one_finishes(tmp_path):
    spec, out, site = write_audit(tmp_path, gates=PASSING_GATE), tmp_path / "out", tmp_path / "site"
    for _ in ("with no run before it", "after a pass"):
        note_breakage(ModelArchive(out, "pumps"), "The window holds no rows.", str(site))
        refresh_indexes(out, str(site))
        for [row] in map(model_rows, (out, site)):
            assert "Not audited" in row and "holds no rows" in row and "Pass" not in row
        run_directly(spec, out)
        assert ">Pass<" in model_rows(out)[0]


def days_ago(days):
    return datetime.now(UTC) - timedelta(days)


def test_a_back_fill_mends_no_broken_run(tmp_path):
    spec, out = write_audit(tmp_path), tmp_path / "out"
    run_directly(spec, out, as_of=days_ago(7))
    note_breakage(ModelArchive(out, "pumps"), "The window holds no rows.", None)
    run_directly(spec, out, as_of=days_ago(14))
    assert "Not audited" in model_rows(out)[0]
    run_directly(spec, out, as_of=days_ago(0.1))
    assert "Not audited" not in model_rows(out)[0]


@pytest.mark.parametrize(
    ("review", "as_of", "due"),
    [
        ({}, "2025-03-03T00:00Z", "2025-03-10"),  # a Monday's run stands for that Monday's review
        ({}, "2025-03-02T23:00Z", "2025-03-03"),
        ({"timezone": "Asia/Seoul", "schedule": "0 12 * * 1"}, "2025-03-02T23:00Z", "2025-03-10"),
        ({"schedule": "@monthly"}, "2025-03-03T00:00Z", "2025-04-01"),
    ],
)
def test_a_review_is_overdue_by_the_spec_s_schedule_and_the_data_s_time(tmp_path, review, as_of, due):
    spec, out = write_audit(tmp_path, review=review), tmp_path / "out"
    for moment in (datetime.fromisoformat(as_of), datetime(2024, 1, 1)):
        run_directly(spec, out, as_of=moment)
        assert f"It was due on {due}." in model_rows(out)[0]
    run_directly(spec, out)
    assert "overdue" not in model_rows(out)[0]


def test_a_trial_is_no_review_and_hides_no_failure_of_the_policy_in_force(tmp_path):
    out = tmp_path / "out"
    failed = run_directly(write_audit(tmp_path, gates=FAILING_GATE), out, as_of=days_ago(30))
    signing.approve(failed, by="reviewer-a", reason="Better than nothing")
    run_directly(write_audit(tmp_path, gates=PASSING_GATE, calibration="isotonic"), out)
    [row] = model_rows(out)
    assert "Not of the policy in force" in row and "Review overdue" in row
    assert re.search(f"Limit broken</span> Policy in force.*Cost at most 0.001.*{failed.run_id}", row)


def test_an_outside_alert_shows_at_once_and_a_snooze_only_while_it_lasts(tmp_path):
    site, archive = tmp_path / "site", ModelArchive(tmp_path / "out", "pumps")
    spec = write_audit(tmp_path, review={"publish": str(site)})
    run = run_directly(spec, archive.out)
    policy = signing.approve(run, by="reviewer-a").files["policy.json"]
    publish(run, str(site))
    take_alert(load_spec(spec), archive, Alert("pumps", "a-17"), days_ago(0))
    assert all("A drift alarm is open" in model_rows(place)[0] for place in (archive.out, site))

    def after(snooze, wait=0):
        silence_alarm(archive, policy, "reviewer-b", "A new sensor", snooze)
        refresh_index(archive.out)
        time.sleep(wait)
        refresh_index(archive.out)
        return model_rows(archive.out)[0]

    assert re.search("Alarm snoozed.* by reviewer-b: A new sensor", after(timedelta(7)))
    assert "A drift alarm is open" in after(timedelta(seconds=1), wait=1)
    assert "larm" not in after(None)


def test_a_rebuild_reads_only_the_models_whose_files_changed(tmp_path, monkeypatch):
    out, read, record = tmp_path / "out", [], Run.record
    a, b = (run_directly(write_audit(tmp_path / name, name=name), out) for name in "ab")
    before = model_rows(out)
    monkeypatch.setattr(Run, "record", lambda run: read.append(run) or record(run))
    refresh_index(out)
    assert not read and model_rows(out) == before

    signing.approve(b, by="reviewer-a")
    refresh_index(out)
    assert a not in read and "reviewer-a" in model_rows(out)[1]
    for changed in (b.folder / "sign-offs/0001.json", b.folder / "audit.json", out / "b/policy-in-force.json"):
        whole = changed.read_bytes()
        changed.write_bytes(whole + b" ")
        refresh_index(out)
        assert "Unreadable" in model_rows(out)[0]
        changed.write_bytes(whole)
        refresh_index(out)
        assert "Unreadable" not in "".join(model_rows(out))

    (out / ".index-rows/a.archived.json").write_text("{")
    refresh_index(out)
    assert model_rows(out)[0].strip() == before[0].strip()


def test_each_report_links_to_its_index_and_a_copy_to_none(tmp_path, command):  # noqa: F811
    run, site = run_directly(write_audit(tmp_path), tmp_path / "out"), tmp_path / "site"
    publish(run, str(site))
    assert not command("report", run.folder, "-o", "copy.html").status
    for place in (tmp_path / "out", site):
        report = place / "pumps" / run.run_id / "report.html"
        [link] = re.findall(r'<a [^>]*href="([^#"]+)"', report.read_text())
        assert (report.parent / link).resolve() == place / "index.html"
    assert not re.findall(r'<a [^>]*href="([^#"]+)"', (tmp_path / "copy.html").read_text())


@pytest.mark.parametrize("minimum", [0, 10])
def test_no_index_shows_a_withheld_group_s_figure(tmp_path, minimum):
    gates = [{"metric": "action_rate", "max": 0.6, "by": "site"}]
    spec, site = write_audit(tmp_path, gates=gates, report={"min_group_rows": minimum}), tmp_path / "site"
    rows = pd.read_csv(tmp_path / "test/00.csv")
    rows.loc[:8, ["site", "p_fail"]] = "Tinyville", 0.9
    rows.to_csv(tmp_path / "test/00.csv", index=False)
    publish(run_directly(spec, tmp_path / "out"), str(site))
    for [row] in map(model_rows, (tmp_path / "out", site)):
        assert "Limit broken" in row and "Tinyville" not in row
        assert ("Broken: 100%" in row, "<small>Broken</small>" in row) == (not minimum, bool(minimum))


def test_a_published_run_of_another_archive_is_listed(tmp_path):
    site = tmp_path / "site"
    for name in "ab":
        publish(run_directly(write_audit(tmp_path / name, name=name), tmp_path / name / "out"), str(site))
        shutil.rmtree(tmp_path / name)
    assert [re.search('href="(.)/', row)[1] for row in model_rows(site)] == ["a", "b"]
