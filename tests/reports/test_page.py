"""What the page says, read without a browser."""

import html
import re
from datetime import UTC, datetime

import pytest

from decision_lib import Record, audit
from decision_lib.record.provenance import SignOff, Trigger
from decision_reports import render_report
from tests.reports.records import EXAMPLES, KINDS, audited, frame, record, spec, with_figures


def text_of(shown, sign_offs=(), section=None):
    page = render_report(shown, sign_offs)
    part = re.search(f'<section id="{section}".*?</section>' if section else "<main>.*</main>", page, re.S)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", part)).split())


def assert_whole(shown):
    page = render_report(shown)
    body = page.split("</style>")[1].split("<script>")[0]
    assert not re.search(r"\b(None|nan|inf)\b(?! </th>|</th>| of the \d)|Estimate\(|[^.]\.\.[^.]", body)
    assert len(re.findall(r'</h2>\n<p class="conclusion">[^<]+\.</p>', page)) == page.count("<section")
    assert ' style="' not in page


@pytest.mark.parametrize("name", EXAMPLES + KINDS)
def test_the_page_comes_whole_from_the_stored_record(name):
    page = render_report(record(name))
    assert page == render_report(Record.from_json(record(name).to_json(), "audit.json"))
    assert len(page.encode()) < 500_000
    assert_whole(record(name))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "rows",
    [
        lambda rows: rows.assign(failed=None, grade=None, y=float("nan")),
        lambda rows: rows.assign(failed="0", grade="a", y=0.0),
        lambda rows: rows.dropna().tail(1),
    ],
    ids=["no outcomes", "one outcome", "one row"],
)
@pytest.mark.slow
def test_thin_data_still_gives_a_whole_page(kind, rows):
    assert_whole(audited(kind, rows(frame(1))))


@pytest.mark.parametrize("scale", [1e-9, 1e13])
def test_costs_of_any_size_give_a_whole_page(scale):
    assert_whole(audited("quantity", decision={"kind": "quantity", "shortfall": 9 * scale, "excess": scale}))


def test_the_size_does_not_grow_with_the_rows():
    few, many = (len(render_report(audited("go_no_go", frame(1, rows)))) for rows in (3_000, 30_000))
    assert many < 1.1 * few


@pytest.mark.parametrize(
    ("kind", "section", "phrase"),
    [
        ("threshold", "decisions", "not changed by the actions taken"),
        ("threshold", "decisions", "“Act” is capped at 40%"),
        ("threshold", "saving", "Would another model do better?"),
        ("threshold", "groups", "Extra cost of other models"),
        ("threshold", "limits", "Miss rate at most 30%, in each group by site"),
        ("threshold", "outcomes", "an estimate, not a measurement"),
        ("matrix", "deferral", "The guarantee, group by group"),
        ("go_no_go", "decisions", "Tried Found Missed Utility"),
        ("go_no_go", "decisions", "Expect to find about"),
        ("quantity", "decisions", "Service level, promised and delivered"),
        ("quantity", "calibration", "The model is over-confident"),
    ],
)
def test_each_kind_shows_what_is_its_own(kind, section, phrase):
    assert phrase in text_of(record(kind), section=section)


def test_a_guarantee_for_all_warns_of_groups():
    certified = audited("matrix", abstain={"cost": 0.2, "max_error_rate": 0.3})
    assert certified.selective.guarantee.certified
    assert "promises nothing for any one group" in text_of(certified, section="deferral")


def test_a_section_that_does_not_apply_says_what_the_spec_needs():
    text = text_of(audited("quantity", columns={"outcome": "y"}))
    assert all(f"“columns.{key}”" in text for key in ("groups", "features", "time"))


def test_a_re_audit_shows_its_alert_its_past_and_its_proposal():
    first = audit(spec("threshold"), validation=frame(0), test=frame(1))
    again = audit(spec("threshold"), validation=frame(2), test=frame(3), policy=first.policy).record
    earlier = with_figures(first.record, "audited", cost=(0.01, 0.005, 0.02)).replace(verdict="pass").as_past_run()
    alert = Trigger(kind="alert", alert_id="a-17", note="sensor swapped")
    again = again.replace(
        history=(earlier, earlier), provenance=again.provenance.replace(trigger=alert), verdict="fail"
    )

    assert "The alert “a-17” started this audit: sensor swapped." in text_of(again)
    assert "went from “pass” to “fail” and the cost rose from 0.010 to" in text_of(again, section="history")
    assert again.proposal.rule_in_words[0] in text_of(again, section="proposal")
    assert_whole(again)


def test_sign_offs_are_listed_with_the_latest_on_top_of_the_page():
    first = SignOff(decision="declined", by="reviewer-a", time=datetime(2026, 1, 2, tzinfo=UTC), reason="Too dear")
    second = SignOff(decision="approved", by="reviewer-b", time=datetime(2026, 1, 3, tzinfo=UTC))
    text = text_of(record("quantity"), [first, second])
    assert text.index("approved by reviewer-b on 2026-01-03") < text.index("Contents") < text.index("Too dear")
    text = text_of(record("quantity"), [second, first])
    assert text.index("declined by reviewer-a on 2026-01-02. The reason: Too dear.") < text.index("Contents")
