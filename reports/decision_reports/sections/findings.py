"""The findings that the first screen had no room for."""

from collections import Counter

from decision_lib.core.said import tr, tr_counted
from decision_lib.record import Record
from decision_reports.attention import split_findings
from decision_reports.blocks import FindingList, Section
from decision_reports.words import PageWords


def section(record: Record, words: PageWords) -> Section | None:
    leading, rest = split_findings(record)
    if not rest:
        return None
    n = Counter(finding.severity for finding in rest)
    counts = {
        "critical": tr_counted("{n} critical finding", "{n:,} critical findings", n["critical"]),
        "warning": tr_counted("{n} warning", "{n:,} warnings", n["warning"]),
        "note": tr_counted("{n} note", "{n:,} notes", n["note"]),
    }
    tally = [text for severity, text in counts.items() if n[severity]]
    title, conclusion = "Findings", "The audit has {tally:list}."
    if leading:
        title, conclusion = "Further findings", "Besides what is listed at the top, the audit has {tally:list}."
    return Section("findings", tr(title), [words.say(conclusion, tally=tally)], [FindingList(rest)])
