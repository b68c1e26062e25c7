"""Findings: what a reviewer should know. A check yields a stable code and values, and `text.findings` words them."""

from decision_lib.record.figures import GroupName
from decision_lib.record.verdict import Finding
from decision_lib.text.findings import worded
from decision_lib.text.words import Words
from decision_lib.verdict.findings import data, decisions, feedback, groups, model, shift
from decision_lib.verdict.findings.context import FindingContext, Found

__all__ = ["FindingContext", "find_all"]

_SEVERITIES = ("critical", "warning", "note")


def find_all(audit: FindingContext) -> tuple[Finding, ...]:
    """Return the findings, most severe first."""
    checks = (*feedback.CHECKS, *model.CHECKS, *data.CHECKS, *decisions.CHECKS, *shift.CHECKS, *groups.CHECKS)
    withheld = feedback.NEED_TRUE_OUTCOMES if audit.obstacles.changed_outcomes else frozenset()
    findings = [_in_words(each, audit.words) for check in checks for each in check(audit) if each.code not in withheld]
    return tuple(sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)))


def _in_words(found: Found, words: Words) -> Finding:
    message, advice, mend = worded(found.code, found.variant, found.values, words)
    named = tuple(value for value in found.values.values() if isinstance(value, GroupName))
    return Finding(code=found.code, severity=found.severity, message=message, advice=advice, mend=mend, groups=named)
