"""A Korean page has no English of ours, and the same figures as the English one."""

import re
from pathlib import Path

import pytest

from decision_lib import Record, audit
from decision_lib.core.language import speaking
from decision_lib.record.provenance import Trigger
from decision_lib.record.sentences import with_sentences
from decision_lib.redaction import redact
from decision_reports import render_report, summary_lines
from decision_reports.index import ListedAlarm
from tests.reports.listed import APPROVED, NOW, index_of, listed
from tests.reports.reading import assert_korean, english_in, lay_text, stored, text_of
from tests.reports.records import EXAMPLES, KINDS, KOREAN, LOGS, audited, frame, logged, record, spec


@pytest.mark.parametrize("name", EXAMPLES + KINDS)
def test_an_english_record_renders_in_korean(name):
    assert_korean(record(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", LOGS)
def test_so_does_one_of_changed_outcomes(name):
    assert_korean(logged(name))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_so_do_withheld_groups_and_rows_without_outcomes(kind):
    assert_korean(audited(kind, report={"min_group_rows": 10}))
    assert_korean(audited(kind, frame(1).assign(failed=None, grade=None, y=float("nan"))))


def test_so_does_a_re_audit_with_its_past_and_its_proposal():
    first = audit(spec("threshold"), validation=frame(0), test=frame(1))
    again = audit(spec("threshold"), validation=frame(2), test=frame(3), policy=first.policy).record
    alert = Trigger(kind="alert", alert_id="a-17", note="센서 교체")
    past = first.record.replace(verdict="pass").as_past_run()
    assert_korean(again.replace(history=(past, past), provenance=again.provenance.replace(trigger=alert)))


@pytest.mark.slow
@pytest.mark.parametrize(("korean", "english"), [*zip(KOREAN, EXAMPLES, strict=True)])
def test_a_korean_example_is_the_same_audit_with_no_english_sentence(korean, english):
    def figures(shown):
        return with_sentences(shown, lambda text: "").model_dump(include={"policies", "groups", "gates", "drift"})

    assert figures(record(korean)) == figures(record(english))
    assert re.findall(r"[A-Za-z]{2,} [a-z]{2,}", lay_text(record(korean)).replace("\n", "|")) == []


def test_the_language_changes_nothing_else_in_the_record():
    korean, english = audited("threshold", report={"language": "ko"}), record("threshold")
    assert korean.findings == english.findings and korean.phrases == english.phrases
    assert all(finding.message.isascii() or not re.search("[가-힣]", finding.message) for finding in korean.findings)
    assert "판정" in summary_lines(korean)[0]


def test_a_finding_keeps_its_values():
    shown = stored(record("hospital"))
    finding = next(each for each in shown.findings if each.code == "group_false_negative_rate")
    values, children = shown.phrases[finding.message].values, next(g for g in shown.groups if g.level == ("< 18",))
    assert values["group"].key == children.key
    assert values["rate"].value == pytest.approx(children.false_negative_rate.value)


def test_users_text_is_not_translated_even_where_it_is_a_message_of_ours():
    rows = frame(1).replace({"site": {"north": "Pass", "south": "Cost"}})
    page = render_report(audited("threshold", rows, about={"title": "Recall"}, report={"language": "ko"}))
    assert "<h1>Recall</h1>" in page and '">Pass</th>' in page and '">Cost</th>' in page


def test_a_record_without_phrases_renders_wholly_in_english():
    (path,) = (Path(__file__).parents[1] / "stored" / "format-1" / "pumps").glob("*/audit.json")
    published = redact(audited("threshold", report={"min_group_rows": 10, "language": "ko"}))
    assert published.phrases == {}  # their values are exact, where the sentences are rounded
    for shown in (Record.load(path), published):
        assert render_report(shown, language="ko") == render_report(shown, language="en")


def test_the_index_is_korean_too():
    records = [record(kind) for kind in KINDS]
    declined = APPROVED.replace(decision="declined", by="심사자", reason="비용 재확인")
    with speaking("ko"):
        page = index_of(
            listed(records[0], sign_offs=(declined,)),
            listed(records[1], alarm=ListedAlarm(NOW, NOW, "담당자", "예상된 변화")),
            listed(records[2], broke=(NOW, "The program failed.")),
            listed(records[3], alarm=ListedAlarm(NOW), in_force_since=NOW, unwatched_since=NOW),
        )
    assert '<html lang="ko">' in page and english_in(text_of(page), *records, given="pumps reviewer") == []


def test_the_korean_readmes_spec_gives_a_korean_summary_and_either_report(command):
    readme = (Path(__file__).parents[2] / "README.ko.md").read_text("utf-8")
    Path("audit.yaml").write_text(re.search(r"```yaml\n(.*?)```", readme, re.DOTALL)[1], "utf-8")
    rows = frame(1).rename(columns={"failed": "실제", "p": "예측 확률", "site": "지역"})
    rows.to_csv("scores.csv", encoding="cp949", index=False)
    said = command("run", "audit.yaml", "--direct").out
    (run,) = Path("audits/입원-예측").glob("2*")
    assert english_in(said.partition("Report:")[0], Record.load(run / "audit.json")) == [] and "환자당" in said
    assert '<html lang="ko">' in (run / "report.html").read_text("utf-8")
    assert '<html lang="ko">' in Path("audits/index.html").read_text("utf-8")
    assert command("report", run, "--language", "en", "-o", "copy.html").status == 0
    assert "Who bears the cost" in Path("copy.html").read_text("utf-8")
    assert "Choose from: en, ko" in command("report", run, "--language", "kr").err
