"""The answer: what the first screen, the terminal and the Prefect artifact all say."""

import math
from dataclasses import dataclass
from typing import Self

from decision_lib.record import Record
from decision_lib.record.figures import Estimate, PolicyFigures
from decision_lib.record.verdict import Finding, GateResult
from decision_lib.text.numerals import rounded, with_interval
from decision_reports.comparing import (
    baseline,
    expected_yield,
    is_todays_rule,
    leaning,
    magnitude,
    outlook,
    point,
    say_saving,
    sign,
)
from decision_reports.dating import looks_back
from decision_reports.evidence import doubt, refit_withheld
from decision_reports.key_figures import KeyFigure, key_figures
from decision_reports.running import breaches
from decision_reports.words import VERDICTS, PageWords, joined, moment, sentence

_LEADING_FINDINGS = 3
_LEADING_REASONS = 4


@dataclass(frozen=True)
class Headline:
    title: str
    alarm: str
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
    def of(cls, record: Record, words: PageWords) -> Self:
        return cls(
            title=record.about.title or record.name,
            alarm=_open_alarm(record, words),
            verdict=VERDICTS[record.verdict],
            reasons=_reasons(record, words),
            advice=next((finding.advice for finding in record.findings if _repeats_verdict(finding)), ""),
            rule_label="Recommended rule" if _recommended(record) else "Audited rule",
            rule=_rule(record, words),
            answer=_answer(record, words),
            figures=key_figures(record, words),
            notices=tuple(
                filter(None, (tell(record, words) for tell in (looks_back, _lasting_breaches, _alert, _proposal)))
            ),
            findings=split_findings(record)[0],
        )


def split_findings(record: Record) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    """Return the findings of the first screen, and the rest. They come most severe first."""
    findings = tuple(finding for finding in record.findings if not _repeats_verdict(finding))
    leading = sum(finding.severity != "note" for finding in findings[:_LEADING_FINDINGS])
    return findings[:leading], findings[leading:]


def _repeats_verdict(finding: Finding) -> bool:
    return finding.code == "gate_failed"


def _reasons(record: Record, words: PageWords) -> tuple[str, ...]:
    """Many gates would push the answer off the screen. A reason that is no gate's stands nowhere else, and stays."""
    reasons, of_gates = record.verdict_reasons, {gate.reason: _worst_group(gate, words) for gate in record.gates}
    told = [joined(sentence(reason), of_gates.get(reason)) for reason in reasons]
    if len(reasons) <= _LEADING_REASONS:
        return tuple(told)
    if record.verdict == "pass" and not any(gate.uncovered_groups for gate in record.gates):
        return (words.say("All {n} limits are met.", n=len(record.gates)),)
    cut = {place for place, reason in enumerate(reasons) if place >= _LEADING_REASONS - 1 and reason in of_gates}
    limits = words.say_counted("{n} more limit", "{n:,} more limits", len(cut))
    more = [words.say("The report has {limits} with the same result.", limits=limits)] if cut else []
    return (*(reason for place, reason in enumerate(told) if place not in cut), *more)


def _worst_group(gate: GateResult, words: PageWords) -> str:
    """A gate's reason names no group, so that it survives redaction; the reader wants to know which."""
    broken = [check for check in gate.groups if check.status == "fail" and not gate.compare]
    if not broken:
        return ""
    worst = (min if gate.max is None else max)(broken, key=lambda check: check.estimate.value or 0)
    rate = gate.of_a_rate
    measured = with_interval(worst.estimate, rate=rate, unit="" if rate else words.each)
    return words.say("For “{worst:group}” it is {measured}.", worst=worst, measured=measured)


def _rule(record: Record, words: PageWords) -> tuple[str, ...]:
    """The rule gives a cut on the model's own scale, and the charts a chance: say that the two are one."""
    decision, chance = record.decision, record.policies["audited"].threshold
    one_cut = decision.raw_cut and not decision.stated_as_bands
    if not (one_cut and decision.rule == "bayes" and chance and record.calibration.method != "none"):
        return decision.rule_in_words
    first, *others = decision.rule_in_words
    return first, words.say("Once recalibrated, that value stands for a chance of {p:percent}.", p=chance), *others


def _recommended(record: Record) -> bool:
    """A rule is recommended only where this audit chose it, and nothing here speaks against it."""
    compared = baseline(record)
    chosen_here = record.decision.rule != "current" and not record.provenance.frozen_policy
    critical = any(finding.severity == "critical" for finding in record.findings)
    objection = critical or record.verdict in ("fail", "inconclusive")
    constant = record.policies.get("best_constant")
    savings = [compared and compared[2], *([constant.difference] if constant else [])]
    return chosen_here and not objection and all(saving and leaning(saving) > 0 for saving in savings)


def _answer(record: Record, words: PageWords) -> str:
    gains, cost = magnitude(record.policies["audited"].cost)
    if cost.value is None:
        return _without_outcomes(record, words)
    if why := doubt(record, words):
        return joined(why, _at_face_value(record, words))
    if (compared := baseline(record)) is None:
        alone = words.say("This rule gains {cost:per_row}." if gains else "This rule costs {cost:per_row}.", cost=cost)
        return joined(alone, words.say("There is no other rule to compare it with."))
    name, other, saving = compared
    if is_todays_rule(record):
        own = words.say("It gains {cost:per_row}." if gains else "It costs {cost:per_row}.", cost=cost)
        return joined(words.say("This is today's rule."), own, _alternative(record, words))
    claim = say_saving("This rule", saving, words.policy(name), words)
    absent = "Today's rule was not given, so it is not compared."
    withheld = "The comparison with today's rule is withheld from this copy."
    stand_in = "" if name == "current" else words.say(withheld if "current" in record.policies else absent)
    return joined(claim, _in_all(record, other, saving, words) if sign(saving) > 0 else "", stand_in)


def _at_face_value(record: Record, words: PageWords) -> str:
    if (compared := baseline(record)) is None or is_todays_rule(record) or not compared[2].value:
        return ""
    loses, size = magnitude(compared[2])
    saving = "At face value this rule would seem to save {size:per_row} against {other:policy}."
    loss = "At face value this rule would seem to lose {size:per_row} against {other:policy}."
    return words.say(loss if loses else saving, size=size, other=compared[0])


def _in_all(record: Record, other: PolicyFigures, saving: Estimate, words: PageWords) -> str:
    """Give a saving as a share, and as a sum unless weights make the rows stand for some other number."""
    if saving.bounds_only:
        return ""
    n, saved, before = saving.n, saving.value or 0, other.cost.value or 0
    share = (
        saved / before if (point(other.cost) or 0) > 0 and (record.policies["audited"].cost.value or 0) >= 0 else None
    )
    if other.total_cost is None or not math.isclose(before * n, other.total_cost):
        return "" if share is None else words.say("That is {share:percent.2} of the cost.", share=share)
    low, high = (None if end is None else end * n for end in (saving.low, saving.high))
    total = rounded(n * saved, like=Estimate(low=low, high=high))
    if share is None:
        return words.say("That is about {total:in_unit} over the {n:rows} compared.", total=total, n=n)
    both = "That is {share:percent.2} of the cost, or about {total:in_unit} over the {n:rows} compared."
    return words.say(both, share=share, total=total, n=n)


def _alternative(record: Record, words: PageWords) -> str:
    bayes = record.policies.get("bayes")
    if bayes is None or bayes.difference is None:
        return ""
    return say_saving("A rule based on the costs", bayes.difference.negated(), "it", words)


def _without_outcomes(record: Record, words: PageWords) -> str:
    unmeasured = words.say("No outcome is known yet, so the cost and the saving cannot be measured.")
    if record.rows.unlabelled < record.rows.test:
        unmeasured = words.say("The cost is {cost:per_row}.", cost=record.policies["audited"].cost)
    if record.decision.candidates and (expected := expected_yield(record.decision.forecast, words)):
        return joined(unmeasured, expected)
    if (estimated := record.outcomes.estimated_cost) is None:
        return joined(unmeasured, outlook(record, words))
    gain = "The predictions alone suggest a gain of {amount:number.2} {each}."
    cost = "The predictions alone suggest a cost of {amount:number.2} {each}."
    return joined(unmeasured, words.say(gain if estimated < 0 else cost, amount=abs(estimated)), outlook(record, words))


def _lasting_breaches(record: Record, words: PageWords) -> str:
    if not (found := breaches(record, words)):
        return ""
    one, many = "Across reviews, {n} limit has a lasting breach.", "Across reviews, {n} limits have a lasting breach."
    return joined(words.say_counted(one, many, len(found)), *found[:_LEADING_FINDINGS])


def _open_alarm(record: Record, words: PageWords) -> str:
    if (alarm := record.alarm) is None:
        return ""
    since = words.say("A drift alarm is open since {time}.", time=moment(alarm.opened))
    if alarm.recent is None or not alarm.recent.drift.alarm:
        return joined(since, "" if alarm.note == record.provenance.trigger.note else sentence(alarm.note))
    drifted = "The newest {n:rows} have drifted in {causes}."
    older = "The verdict below is on {rows} with outcomes, in which that drift does not show yet."
    unseen = "" if record.drift and record.drift.alarm else words.say(older)
    return joined(since, words.say(drifted, n=alarm.recent.drift.rows, causes=words.causes(alarm.recent.drift)), unseen)


def _alert(record: Record, words: PageWords) -> str:
    trigger = record.provenance.trigger
    if trigger.kind != "alert":
        return ""
    alert = words.say("The alert “{id}”", id=trigger.alert_id) if trigger.alert_id else "An alert"
    started = "{alert} started this audit: {note}" if trigger.note else "{alert} started this audit."
    return sentence(words.say(started, alert=alert, note=trigger.note))


def _proposal(record: Record, words: PageWords) -> str:
    if record.proposal is None:
        return refit_withheld(record, words)
    claim = say_saving("It", record.proposal.saving, words.policy("audited"), words)
    return joined(words.say("A refit on fresh data is proposed."), claim)
