"""Which findings the first screen shows, and how a finding is shown."""

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.verdict import Finding
from decision_reports.blocks import ShownFinding
from decision_reports.words import SEVERITIES

MOST_LEADING = 3
# The findings that name a group which the rule serves badly, the gravest kind first.
_ILL_SERVED = (
    "group_false_negative_rate",
    "group_error_rate",
    "group_worse_off",
    "abstention_concentrated",
    "group_false_positive_rate",
)


def worst_served(record: Record) -> Finding | None:
    named = {finding.code: finding for finding in record.findings if finding.groups}
    return next((named[code] for code in _ILL_SERVED if code in named), None)


def split_findings(record: Record) -> tuple[list[ShownFinding], list[ShownFinding]]:
    """Return those of the first screen, and the rest. A broken limit is in neither: the verdict has said it."""
    findings, worst = [each for each in record.findings if each.code != "gate_failed"], worst_served(record)
    leading, rest = list[ShownFinding](), list[ShownFinding]()
    for place, finding in enumerate(findings):  # most severe first
        is_note, is_worst = finding.severity == "note", finding is worst
        label = tr("Worst served" if is_note and is_worst else SEVERITIES[finding.severity])
        advice = finding.advice.removesuffix(finding.mend).rstrip()
        shown = ShownFinding(finding.code, finding.severity, label, finding.message, advice, finding.mend)
        (leading if is_worst or (place < MOST_LEADING and not is_note) else rest).append(shown)
    return leading, rest
