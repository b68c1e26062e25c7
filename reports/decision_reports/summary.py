"""The answer in a few lines, for the terminal and for Markdown."""

import re

from decision_lib.record import Record
from decision_lib.redaction import redact
from decision_reports.headline import Headline, split_findings
from decision_reports.key_figures import KeyFigure
from decision_reports.words import SEVERITIES, PageWords, joined, printable, sentence

# Markup, formulas, and what turns a bare address into a link.
_MARKDOWN = re.compile(r"[\\`*_{}\[\]<>#|~$&@!]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def summary_lines(record: Record) -> list[str]:
    """Return the closing summary as plain text, with no control character."""
    return [printable(f"{label}: {text}") for label, text in _entries(redact(record))]


def summary_markdown(record: Record) -> str:
    """Return the same summary as Markdown, in which the user's text stays text."""
    items = (f"- **{_escaped(label)}:** {_escaped(text)}" for label, text in _entries(redact(record)))
    return "\n".join([f"# {_escaped(record.about.title or record.name)}", "", *items, ""])


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def _entries(record: Record) -> list[tuple[str, str]]:
    words = PageWords.of(record)
    headline, audited = Headline.of(record, words), record.policies["audited"]
    entries = [
        *([("Alarm", headline.alarm)] if headline.alarm else []),
        ("Verdict", joined(sentence(headline.verdict), *headline.reasons)),
        (headline.rule_label, joined(*headline.rule)),
        *((figure.label, _in_a_line(figure, words)) for figure in headline.figures if figure.id == "cost"),
        *([("Actions", sentence(words.tiers(audited)))] if audited.actions else []),
        ("Result", headline.answer),
        *(("Notice", notice) for notice in headline.notices),
        *((SEVERITIES[finding.severity], finding.message) for finding in headline.findings),
    ]
    if others := len(split_findings(record)[1]):
        forms = ("{n} more finding.", "{n:,} more findings.") if headline.findings else ("{n} note.", "{n:,} notes.")
        entries.append(("In the report", words.say_counted(*forms, others)))
    return entries


def _in_a_line(figure: KeyFigure, words: PageWords) -> str:
    line = "{value} {each} ({detail})." if figure.detail else "{value} {each}."
    return words.say(line, value=figure.value, detail=figure.detail.lower())
