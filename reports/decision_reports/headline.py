"""The answer: what the first screen, the terminal and the Prefect artifact all say."""

import math
from dataclasses import dataclass
from typing import Self

from decision_lib.record import Record
from decision_lib.record.figures import Estimate, PolicyFigures
from decision_lib.record.verdict import Finding, GateResult
from decision_reports.comparing import baseline, is_todays_rule, saves
from decision_reports.key_figures import KeyFigure, key_figures
from decision_reports.numbers import number, percent, sign, summed, with_interval
from decision_reports.words import VERDICTS, Words, counted, sentence

_LEADING_FINDINGS = 3
_LEADING_REASONS = 4


@dataclass(frozen=True)
class Headline:
    title: str
    verdict: str
    reasons: tuple[str, ...]
    advice: str
    rule_label: str
    rule: tuple[str, ...]
    answer: str
    figures: tuple[KeyFigure, ...]
    notices: tuple[str, ...]
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, record: Record) -> Self:
        words = Words.of(record)
        return cls(
            title=record.about.title or record.name,
            verdict=VERDICTS[record.verdict],
            reasons=_reasons(record, words),
            advice=next((finding.advice for finding in record.findings if _repeats_verdict(finding)), ""),
            rule_label="Recommended rule" if _recommended(record) else "Audited rule",
            rule=_rule(record),
            answer=_answer(record, words),
            figures=key_figures(record, words),
            notices=tuple(filter(None, (_alert(record), _proposal(record, words)))),
            findings=split_findings(record)[0],
        )


def split_findings(record: Record) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    """Return the findings of the first screen, and the rest. They come most severe first."""
    findings = tuple(finding for finding in record.findings if not _repeats_verdict(finding))
    leading = sum(finding.severity != "note" for finding in findings[:_LEADING_FINDINGS])
    return findings[:leading], findings[leading:]


def _repeats_verdict(finding: Finding) -> bool:
    return finding.code == "gate_failed"


def _reasons(record: Record, words: Words) -> tuple[str, ...]:
    """Many gates would push the answer off the screen. A reason that is no gate's stands nowhere else, and stays."""
    reasons, of_gates = record.verdict_reasons, {gate.reason: _worst_group(gate, words) for gate in record.gates}
    told = [sentence(reason) + of_gates.get(reason, "") for reason in reasons]
    if len(reasons) <= _LEADING_REASONS:
        return tuple(told)
    if record.verdict == "pass" and not any(gate.uncovered_groups for gate in record.gates):
        return (f"All {len(record.gates)} limits are met.",)
    cut = {place for place, reason in enumerate(reasons) if place >= _LEADING_REASONS - 1 and reason in of_gates}
    more = [f"The report has {counted(len(cut), 'more limit')} with the same result."] if cut else []
    return (*(reason for place, reason in enumerate(told) if place not in cut), *more)


def _worst_group(gate: GateResult, words: Words) -> str:
    """A gate's reason names no group, so that it survives redaction; the reader wants to know which."""
    broken = [check for check in gate.groups if check.status == "fail" and not gate.compare]
    if not broken:
        return ""
    worst = (min if gate.max is None else max)(broken, key=lambda check: check.estimate.value or 0)
    rate = gate.metric.endswith("_rate")
    measured = with_interval(worst.estimate, rate=rate, unit="" if rate else words.each)
    return f" For “{words.group(worst)}” it is {measured}."


def _rule(record: Record) -> tuple[str, ...]:
    """The rule gives a cut on the model's own scale, and the charts a chance: say that the two are one."""
    decision, chance = record.decision, record.policies["audited"].threshold
    if not (decision.raw_cut and decision.rule == "bayes" and chance and record.calibration.method != "none"):
        return decision.rule_in_words
    first, *others = decision.rule_in_words
    return first, f"Once recalibrated, that value stands for a chance of {percent(chance)}.", *others


def _recommended(record: Record) -> bool:
    """A rule is recommended only where this audit chose it, and nothing here speaks against it."""
    compared = baseline(record)
    chosen_here = record.decision.rule != "current" and not record.provenance.frozen_policy
    critical = any(finding.severity == "critical" for finding in record.findings)
    objection = critical or record.verdict in ("fail", "inconclusive")
    constant = record.policies.get("best_constant")
    savings = [compared and compared[2], *([constant.difference] if constant else [])]
    return chosen_here and not objection and all(saving and (saving.value or 0) > 0 for saving in savings)


def _answer(record: Record, words: Words) -> str:
    cost, compared = record.policies["audited"].cost, baseline(record)
    if cost.value is None:
        return _without_outcomes(record, words)
    if compared is None:
        return f"This rule {words.costs(cost)}. There is no other rule to compare it with."
    name, other, saving = compared
    if is_todays_rule(record):
        return f"This is today's rule. It {words.costs(cost)}.{_alternative(record, words)}"
    stand_in = "" if name == "current" else " Today's rule was not given, so it is not compared."
    return f"This rule {saves(saving, words.policy(name), words)}.{_in_all(record, other, saving, words)}{stand_in}"


def _in_all(record: Record, other: PolicyFigures, saving: Estimate, words: Words) -> str:
    """Give a clear saving as a share, and as a sum unless weights make the rows stand for some other number."""
    n, saved, before, total = saving.n, saving.value or 0, other.cost.value or 0, other.total_cost
    parts = []
    if before > 0 and (record.policies["audited"].cost.value or 0) >= 0:
        parts.append(f"{percent(saved / before, 2)} of the cost")
    if total is not None and math.isclose(before * n, total):
        parts.append(f"about {words.in_unit(summed(n * saved, saving))} over the {words.count(n)} compared")
    return f" That is {', or '.join(parts)}." if parts and sign(saving) > 0 else ""


def _alternative(record: Record, words: Words) -> str:
    bayes = record.policies.get("bayes")
    if bayes is None or bayes.difference is None:
        return ""
    return f" A rule based on the costs {saves(bayes.difference.negated(), 'it', words)}."


def _without_outcomes(record: Record, words: Words) -> str:
    unmeasured = "No outcome is known yet, so the cost and the saving cannot be measured."
    if record.rows.unlabelled < record.rows.test:
        unmeasured = sentence(f"The cost is {words.per_row(record.policies['audited'].cost)}")
    if (estimated := record.outcomes.estimated_cost) is None:
        return unmeasured
    noun = "gain" if estimated < 0 else "cost"
    return f"{unmeasured} The predictions alone suggest a {noun} of {number(abs(estimated), 2)} {words.each}."


def _alert(record: Record) -> str:
    trigger = record.provenance.trigger
    if trigger.kind != "alert":
        return ""
    which = f"The alert “{trigger.alert_id}”" if trigger.alert_id else "An alert"
    return sentence(f"{which} started this audit" + (f": {trigger.note}" if trigger.note else ""))


def _proposal(record: Record, words: Words) -> str:
    if record.proposal is None:
        return ""
    return f"A refit on fresh data is proposed. It {saves(record.proposal.saving, 'the audited rule', words)}."
