"""The answer: what the first screen, the terminal and the Prefect artifact all say."""

import math
from dataclasses import dataclass
from typing import Self

from decision_lib.record import Record
from decision_lib.record.figures import Estimate, PolicyFigures
from decision_lib.record.verdict import Finding
from decision_reports.numbers import interval, number, percent, sign, summed, value
from decision_reports.words import VERDICTS, Words, capital, counted, sentence

_LEADING_FINDINGS = 3
_LEADING_REASONS = 4


@dataclass(frozen=True)
class KeyFigure:
    id: str
    label: str
    value: str
    unit: str = ""
    detail: str = ""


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
            reasons=_reasons(record),
            advice=next((finding.advice for finding in record.findings if _repeats_verdict(finding)), ""),
            rule_label="Recommended rule" if _recommended(record) else "Audited rule",
            rule=_rule(record),
            answer=_answer(record, words),
            figures=tuple(filter(None, (_cost(record, words), _saving(record, words), _workload(record, words)))),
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


def _reasons(record: Record) -> tuple[str, ...]:
    """Many gates would push the answer off the screen. A reason that is no gate's stands nowhere else, and stays."""
    reasons, of_gates = record.verdict_reasons, {gate.reason for gate in record.gates}
    if len(reasons) <= _LEADING_REASONS:
        return tuple(map(sentence, reasons))
    if record.verdict == "pass" and not any(gate.uncovered_groups for gate in record.gates):
        return (f"All {len(record.gates)} limits are met.",)
    cut = {place for place, reason in enumerate(reasons) if place >= _LEADING_REASONS - 1 and reason in of_gates}
    more = [f"The report has {counted(len(cut), 'more limit')} with the same result."] if cut else []
    return (*(sentence(reason) for place, reason in enumerate(reasons) if place not in cut), *more)


def _rule(record: Record) -> tuple[str, ...]:
    """The rule gives a cut on the model's own scale, and the charts a chance: say that the two are one."""
    decision, chance = record.decision, record.policies["audited"].threshold
    if not (decision.raw_cut and decision.rule == "bayes" and chance and record.calibration.method != "none"):
        return decision.rule_in_words
    first, *others = decision.rule_in_words
    return first, f"That is where the recalibrated chance of the event crosses {percent(chance)}.", *others


def is_todays_rule(record: Record) -> bool:
    current = record.policies.get("current")
    return bool(record.decision.rule == "current" and current and current.difference and current.difference.value == 0)


def baseline(record: Record) -> tuple[str, PolicyFigures, Estimate] | None:
    """Return what the saving is measured against, its figures, and the saving."""
    for name in ("current", "naive", "best_constant"):
        if (figures := record.policies.get(name)) and (saving := figures.difference) and saving.value is not None:
            return name, figures, saving
    return None


def saves(saving: Estimate, against: str, words: Words) -> str:
    """Say what something saves, as a predicate that claims no more than the interval shows."""
    if saving.value is None:
        return f"cannot be compared with {against}"
    if sign(saving) > 0:
        return f"saves {words.mean(saving)} against {against}"
    if sign(saving) < 0:
        return f"loses {words.mean(saving.negated())} against {against}"
    if saving.value == 0:
        return f"costs the same as {against} on these {words.rows}"
    verb, amount = ("saves", saving) if saving.value > 0 else ("loses", saving.negated())
    return f"{verb} {words.mean(amount)} against {against}, a difference that could be chance"


def _recommended(record: Record) -> bool:
    """A rule is recommended only where this audit chose it, and nothing here speaks against it."""
    compared = baseline(record)
    chosen_here = record.decision.rule != "current" and not record.provenance.frozen_policy
    objection = record.verdict == "fail" or any(finding.severity == "critical" for finding in record.findings)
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
    stand_in = "" if name == "current" else " Today's rule was not given, so that one stands in for it."
    return f"This rule {saves(saving, words.policy(name), words)}.{_in_all(other, saving, words)}{stand_in}"


def _in_all(other: PolicyFigures, saving: Estimate, words: Words) -> str:
    """Give a clear saving as a sum too, unless weights make the rows stand for some other number."""
    n, mean, total = saving.n, other.cost.value, other.total_cost
    if sign(saving) <= 0 or mean is None or total is None or not math.isclose(mean * n, total):
        return ""
    amount = words.in_unit(summed(n * (saving.value or 0), saving))
    return f" Over the {words.count(n)} compared, that comes to about {amount}."


def _alternative(record: Record, words: Words) -> str:
    bayes = record.policies.get("bayes")
    if bayes is None or bayes.difference is None:
        return ""
    return f" A rule based on the costs {saves(bayes.difference.negated(), 'it', words)}."


def _without_outcomes(record: Record, words: Words) -> str:
    unmeasured = "No outcome is known yet, so the cost and the saving cannot be measured."
    if record.rows.unlabelled < record.rows.test:
        unmeasured = sentence(f"The cost is {words.mean(record.policies['audited'].cost)}")
    if (estimated := record.outcomes.estimated_cost) is None:
        return unmeasured
    noun = "gain" if estimated < 0 else "cost"
    return f"{unmeasured} The predictions alone suggest a {noun} of {number(abs(estimated), 2)} {words.each}."


def _between(estimate: Estimate, *, rate: bool = False) -> str:
    ends = interval(estimate, rate=rate)
    return f"Likely range {ends}" if ends else capital(estimate.reason or "")


def _cost(record: Record, words: Words) -> KeyFigure | None:
    cost = record.policies["audited"].cost
    if cost.value is None:
        return None
    label, shown = ("Gain", cost.negated()) if cost.value < 0 else ("Cost", cost)
    return KeyFigure("cost", f"{label} with this rule", value(shown), words.each, _between(shown))


def _saving(record: Record, words: Words) -> KeyFigure | None:
    if (compared := baseline(record)) is None or not compared[2].value:
        return None
    name, other, saving = compared
    label, shown = ("Loss", saving.negated()) if (saving.value or 0) < 0 else ("Saving", saving)
    detail, before, after = _between(shown), other.cost.value or 0, record.policies["audited"].cost.value or 0
    if before > 0 and after >= 0 and shown.value:
        detail += f". That is {percent(shown.value / before, 2)} of the {value(other.cost)} it costs."
    return KeyFigure(label.lower(), f"{label} against {words.policy(name)}", value(shown), words.each, detail)


def _workload(record: Record, words: Words) -> KeyFigure | None:
    """Pick the one rate that says most about living with the rule."""
    audited = record.policies["audited"]
    deferred = audited.reject_rate if audited.reject_rate.value else None
    for key, label, rate in (
        ("reject_rate", "Deferred, not decided by the model", deferred),
        ("action_rate", "Acted on", audited.action_rate),
        ("service_level", "Need met in full", audited.service_level),
        ("error_rate", "Decided wrongly", audited.error_rate),
    ):
        if rate and rate.value is not None:
            return KeyFigure(key, label, value(rate, rate=True), f"of {words.rows}", _between(rate, rate=True))
    return None


def _alert(record: Record) -> str:
    trigger = record.provenance.trigger
    if trigger.kind != "alert":
        return ""
    which = f"The alert “{trigger.alert_id}”" if trigger.alert_id else "An alert"
    return sentence(f"{which} started this audit" + (f": {trigger.note}" if trigger.note else ""))


def _proposal(record: Record, words: Words) -> str:
    if record.proposal is None:
        return ""
    return f"A refit on fresh data is proposed. It {saves(record.proposal.saving, 'this rule', words)}."
