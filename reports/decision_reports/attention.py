"""Which findings the first screen shows, and how a finding is shown."""

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.verdict import Finding
from decision_reports.blocks import ShownFinding
from decision_reports.words import SEVERITIES

MOST_LEADING = 3
# The findings of a group that the rule serves badly, the gravest kind first, and the label of one that is only a note.
_ILL_SERVED = {
    "group_false_negative_rate": "Worst served",
    "group_error_rate": "Worst served",
    "group_worse_off": "Worst served",
    "abstention_concentrated": "Worst served",
    "group_false_positive_rate": "False alarms",  # their group may have the fewest misses
}


def worst_served(record: Record) -> Finding | None:
    """One whose group is withheld keeps its place, or the next would be called the worst."""
    found = {finding.code: finding for finding in record.findings}
    return next((found[code] for code in _ILL_SERVED if code in found), None)


def split_findings(record: Record) -> tuple[list[ShownFinding], list[ShownFinding]]:
    """Return those of the first screen, and the rest. A broken limit is in neither: the verdict has said it."""
    findings, worst = [each for each in record.findings if each.code != "gate_failed"], worst_served(record)
    leading, rest = list[ShownFinding](), list[ShownFinding]()
    for place, finding in enumerate(findings):  # most severe first
        is_note, is_worst = finding.severity == "note", finding is worst
        label = tr(_ILL_SERVED[finding.code] if is_note and is_worst else SEVERITIES[finding.severity])
        advice = finding.advice.removesuffix(finding.mend).rstrip()
        shown = ShownFinding(finding.code, finding.severity, label, finding.message, advice, finding.mend)
        (leading if is_worst or (place < MOST_LEADING and not is_note) else rest).append(shown)
    return leading, rest
