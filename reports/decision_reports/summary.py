"""The answer in a few lines, for the terminal and for Markdown."""

import re

from decision_lib.core.said import joined, tr, tr_counted
from decision_lib.record import Record
from decision_reports.attention import split_findings
from decision_reports.headline import Headline
from decision_reports.key_figures import KeyFigure
from decision_reports.showing import showing
from decision_reports.words import PageWords, printable, sentence

# Markup, formulas, and what turns a bare address into a link.
_MARKDOWN = re.compile(r"[\\`*_{}\[\]<>#|~$&@!]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def summary_lines(record: Record) -> list[str]:
    """Return the closing summary as plain text, with no control character."""
    return [printable(f"{label}: {text}") for label, text in _entries(record)]


def summary_markdown(record: Record) -> str:
    """Return the same summary as Markdown, in which the user's text stays text."""
    items = (f"- **{_escaped(label)}:** {_escaped(text)}" for label, text in _entries(record))
    return "\n".join([f"# {_escaped(record.about.title or record.name)}", "", *items, ""])


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def _entries(record: Record) -> list[tuple[str, str]]:
    with showing(record) as (record, words):
        headline, audited = Headline.of(record, words, with_figures=False), record.policies["audited"]
        no_gates = tr("To get a verdict, list limits under “gates” in the spec.") if not record.gates else ""
        entries = [
            (tr("Alarm"), headline.alarm),
            (tr("Verdict"), joined(sentence(headline.verdict), *headline.reasons, no_gates)),
            (headline.rule_label, joined(*headline.rule)),
            *((figure.label, _in_a_line(figure, words)) for figure in headline.figures if figure.id == "cost"),
            (tr("Actions"), sentence(words.tiers(audited))),
            (tr("Result"), headline.answer),
            *((tr("Notice"), notice) for notice in headline.notices),
            *((finding.label, finding.message) for finding in headline.findings),
            (tr("In the report"), _others(len(split_findings(record)[1]), bool(headline.findings))),
        ]
    return [(label, text) for label, text in entries if text]


def _others(n: int, some_shown: bool) -> str:
    if n and some_shown:
        return tr_counted("{n} more finding.", "{n:,} more findings.", n)
    return tr_counted("{n} note.", "{n:,} notes.", n) if n else ""


def _in_a_line(figure: KeyFigure, words: PageWords) -> str:
    line = "{value:each} ({detail:lower})." if figure.detail else "{value:each}."
    return words.say(line, value=figure.value, detail=figure.detail)
