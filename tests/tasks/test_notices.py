from datetime import UTC, datetime, timedelta

from decision_lib.record.provenance import Trigger
from decision_lib.tables import EmptyWindow
from decision_tasks.delivery.notices import Standing, notice_of_breakage, notice_of_run
from tests.small_audit import run_directly, write_audit


def test_a_notice_holds_no_cell_and_none_of_the_specs_text(tmp_path):
    about = {"title": "<!channel>", "cost_unit": "{{token}}"}
    spec = write_audit(tmp_path, about=about, gates=[{"metric": "cost", "max": 0.001, "by": "site"}])
    run = run_directly(spec, tmp_path / "out")
    before = Standing(verdict="pass", alarm=False, findings=())
    notice = notice_of_run(run, before, address="s3://audits/report.html", publication_failed=False)

    assert "Northgate" in run.record().to_json()
    assert not [text for text in ("Northgate", "Southfield", *about.values()) if text in notice.subject + notice.body]
    assert "The limit on “Cost” is broken." in notice.body and "_" not in notice.body, "It has words, not codes."
    assert "Before: passed." in notice.body and notice.body.endswith("Report: s3://audits/report.html")


def test_an_empty_window_is_told_as_such():
    notice = notice_of_breakage("pumps", EmptyWindow("scores.csv: its newest row is of 2026-01-10"))
    assert notice.subject == "Audit of pumps: no rows in the window"
    assert "2026" not in notice.body and "broken_run" in notice.reasons


def test_a_review_that_started_late_is_news_unless_people_know_of_later_data(tmp_path):
    spec, out = write_audit(tmp_path), tmp_path / "out"
    overtook = run_directly(spec, out).record()
    late = run_directly(spec, out, as_of=datetime.now(UTC) - timedelta(hours=3), trigger=Trigger(kind="schedule"))

    def reasons(last):
        return notice_of_run(late, last.replace(verdict="fail"), address="", publication_failed=False).reasons

    assert "change" in reasons(Standing(verdict="fail", alarm=False, findings=()))
    assert "change" not in reasons(Standing.of(overtook))
