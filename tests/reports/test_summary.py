"""The answer claims what the figures show, and no more."""

import html
import re

import pytest
from markdown_it import MarkdownIt

from decision_reports import summary_lines, summary_markdown
from tests.reports.records import HOSTILE, audited, frame, hostile, record, with_figures


def said(shown):
    return "\n".join(summary_lines(shown))


@pytest.mark.parametrize(
    ("saving", "claim"),
    [
        ((0.5, 0.3, 0.8), "saves 0.50 EUR per row (0.30 to 0.80) against today's rule."),
        ((-0.5, -0.8, -0.3), "loses 0.50 EUR per row (0.30 to 0.80) against today's rule."),
        ((0.1, -0.2, 0.4), "saves 0.10 EUR per row (−0.20 to 0.40) against today's rule, a difference that could be"),
        ((-0.1, -0.4, 0.2), "loses 0.10 EUR per row (−0.20 to 0.40) against today's rule, a difference that could be"),
        ((0, -0.1, 0.1), "costs the same as today's rule"),
    ],
)
def test_the_saving_is_worded_by_its_interval(saving, claim):
    assert claim in said(with_figures(record("threshold"), "current", difference=saving))


def test_only_a_rule_that_saves_and_does_not_fail_is_recommended():
    sound = with_figures(record("threshold"), "current", difference=(0.5, 0.3, 0.8)).replace(
        verdict="pass", findings=()
    )
    assert "Recommended rule:" in said(sound)
    assert "Recommended" not in said(sound.replace(verdict="fail"))
    assert "Recommended" not in said(with_figures(sound, "current", difference=(-0.5, -0.8, -0.3)))


def test_without_todays_rule_the_stand_in_is_named():
    text = said(record("quantity"))
    assert "against providing the predicted amount" in text
    assert "Today's rule was not given" in text


def test_todays_rule_is_not_compared_with_itself():
    decision = {"kind": "threshold", "false_positive": 1, "false_negative": 6}
    assert "This is today's rule." in said(audited("threshold", rule="current", abstain=None, decision=decision))


def test_a_negative_cost_is_called_a_gain():
    text = said(with_figures(record("go_no_go"), "audited", cost=(-2, -2.5, -1.4)))
    assert "Gain with this rule: 2.0 EUR per row (likely range 1.4 to 2.5)" in text


def test_without_outcomes_no_saving_is_claimed():
    text = said(audited("threshold", frame(1).assign(failed=None)))
    assert "cannot be measured" in text
    assert "saves" not in text


def test_the_terminal_gets_no_control_character():
    base = record("threshold")
    lines = summary_lines(base.replace(verdict_reasons=("a\x1b[2Jb\x9b1m\r\nc\u202ed.",)))
    assert "a [2Jb 1m c d." in lines[0]
    assert all(line.isprintable() for line in lines)


def test_markdown_shows_markup_as_typed():
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(summary_markdown(hostile()))
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "ul", "li", "strong"}
    assert f"<h1>{HOSTILE}</h1>" in html.unescape(page)
