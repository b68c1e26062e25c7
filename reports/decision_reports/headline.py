"""The answer: what the first screen, the terminal and the Prefect artifact all say."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from decision_lib.core.said import joined, tr
from decision_lib.record import Record
from decision_lib.record.verdict import GateResult
from decision_lib.text.dates import moment
from decision_lib.text.gates import measured, proviso
from decision_reports.attention import MOST_LEADING, split_findings
from decision_reports.blocks import ShownFinding
from decision_reports.comparing import (
    baseline,
    expected_yield,
    is_todays_rule,
    leaning,
    magnitude,
    outlook,
    saving_in_all,
    say_saving,
    service_level,
    todays_rule,
    why_alone,
)
from decision_reports.dating import looks_back
from decision_reports.evidence import doubt, refit_withheld
from decision_reports.key_figures import KeyFigure, key_figures
from decision_reports.running import breaches
from decision_reports.words import VERDICTS, PageWords, sentence

_LEADING_REASONS = 4
_RESULTS = {
    "pass": "The limit “{limit}” is met.",
    "fail": "The limit “{limit}” is broken.",
    "inconclusive": "The limit “{limit}” is not settled.",
}


@dataclass(frozen=True)
class Headline:
    title: str
    alarm: str
    verdict: str
    reasons: tuple[str, ...]
    advice: str
    rule_label: str
    rule: tuple[str, ...]
    today: str
    answer: str
    figures: tuple[KeyFigure, ...]
    notices: tuple[str, ...]
    findings: Sequence[ShownFinding]

    @classmethod
    def of(cls, record: Record, words: PageWords, *, with_figures: bool) -> Self:
        """Where the key figures are shown, no sentence says them again."""
        figures, findings = key_figures(record, words), split_findings(record)[0]
        shown = {figure.metric for figure in figures if with_figures}
        said = {finding.code for finding in findings}
        return cls(
            title=record.about.title or record.name,
            alarm=_open_alarm(record, words),
            verdict=tr(VERDICTS[record.verdict]),
            reasons=_reasons(record, shown, words),
            advice=next((finding.advice for finding in record.findings if finding.code == "gate_failed"), ""),
            rule_label=tr("Recommended rule" if _recommended(record) else "Audited rule"),
            rule=(*_rule(record, words), *_the_event(record, words)),
            today="" if is_todays_rule(record) else todays_rule(record),
            answer=joined(
                _answer(record, shown, words), "" if "service_level_missed" in said else service_level(record, words)
            ),
            figures=figures,
            notices=tuple(
                filter(None, (tell(record, words) for tell in (looks_back, _lasting_breaches, _alert, _proposal)))
            ),
            findings=findings,
        )

    @property
    def is_urgent(self) -> bool:
        """Then the findings come before the figures that they put in doubt."""
        return any(finding.severity == "critical" for finding in self.findings)


def _reasons(record: Record, shown: Collection[str], words: PageWords) -> tuple[str, ...]:
    """Many gates would push the answer off the screen. A reason that is no gate's stands nowhere else, and stays."""
    reasons, of_gates = record.verdict_reasons, {gate.reason: _gate(gate, shown, words) for gate in record.gates}
    told = [of_gates.get(reason) or sentence(reason) for reason in reasons]
    if len(reasons) <= _LEADING_REASONS:
        return tuple(told)
    if record.verdict == "pass" and not any(gate.uncovered_groups for gate in record.gates):
        return (words.say("All {n} limits are met.", n=len(record.gates)),)
    cut = {place for place, reason in enumerate(reasons) if place >= _LEADING_REASONS - 1 and reason in of_gates}
    more = words.say_counted(
        "The report has {n} more limit with the same result.",
        "The report has {n:,} more limits with the same result.",
        len(cut),
    )
    return (*(reason for place, reason in enumerate(told) if place not in cut), *[more] * bool(cut))


def _gate(gate: GateResult, shown: Collection[str], words: PageWords) -> str:
    could_be_checked = gate.status != "inconclusive" or gate.more_rows
    if gate.metric in shown and not gate.by and could_be_checked:
        return joined(words.say(_RESULTS[gate.status], limit=words.limit(gate)), proviso(gate, words))
    return joined(sentence(gate.reason), _worst_group(gate, words))


def _worst_group(gate: GateResult, words: PageWords) -> str:
    """A gate's reason names no group, so that it survives redaction; the reader wants to know which."""
    known = sorted(
        (own for own in gate.groups if own.estimate.value is not None), key=lambda own: own.estimate.value or 0
    )
    if gate.compare and gate.status == "fail" and gate.estimate.value is not None and known[1:]:
        text = "The {metric:metric:lower} is highest for “{high:group}”, and lowest for “{low:group}”."
        return words.say(text, metric=gate.metric, high=known[-1], low=known[0])
    broken = [check for check in gate.groups if check.status == "fail" and not gate.compare]
    if not broken:
        return ""
    worst = (min if gate.max is None else max)(broken, key=lambda check: check.estimate.value or 0)
    figure = measured(gate, worst.estimate, words)
    return words.say("For “{worst:group}” it is {figure}.", worst=worst, figure=figure)


def _rule(record: Record, words: PageWords) -> tuple[str, ...]:
    """The rule gives a cut on the model's own scale, and the charts a chance: say that the two are one."""
    decision, chance = record.decision, record.policies["audited"].threshold
    one_cut = decision.raw_cut and not decision.stated_as_bands
    if not (one_cut and decision.rule == "bayes" and chance and record.calibration.method != "none"):
        return decision.rule_in_words
    first, *others = decision.rule_in_words
    stands_for = "Once recalibrated, that value stands for a {p:percent} chance of {event}."
    return first, words.say(stands_for, p=chance), *others


def _the_event(record: Record, words: PageWords) -> list[str]:
    """Say what the event is, where the spec gives it no name."""
    decision = record.decision
    if decision.kind != "threshold" or "event" in words.names or not decision.outcome_column:
        return []
    text = "The event is that {column:quoted} is “{label:name}”."
    return [words.say(text, column=decision.outcome_column, label=decision.outcomes[1])]


def _recommended(record: Record) -> bool:
    """A rule is recommended only where this audit chose it, and nothing here speaks against it."""
    compared = baseline(record)
    chosen_here = record.decision.rule != "current" and not record.provenance.frozen_policy
    against = any(
        finding.severity == "critical" or finding.code == "no_better_than_constant" for finding in record.findings
    )
    objection = against or record.verdict in ("fail", "inconclusive")
    constant = record.policies.get("best_constant")
    savings = [compared and compared[2], *([constant.difference] if constant else [])]
    return chosen_here and not objection and all(saving and leaning(saving) > 0 for saving in savings)


def _answer(record: Record, shown: Collection[str], words: PageWords) -> str:
    gains, cost = magnitude(record.policies["audited"].cost)
    if cost.value is None:
        return _without_outcomes(record, words)
    if why := doubt(record, words):
        return joined(why, _at_face_value(record, words))
    own = words.say("This rule gains {cost:per_row}." if gains else "This rule costs {cost:per_row}.", cost=cost)
    own = "" if "cost" in shown else own
    if (compared := baseline(record)) is None:
        return joined(own, why_alone(record))
    name, _, saving = compared
    if is_todays_rule(record):
        return joined(words.say("This is today's rule."), own, _alternative(record, words))
    claim = joined(say_saving(tr("This rule"), saving, words.policy(name), words), saving_in_all(record, words))
    absent = "Today's rule was not given, so it is not compared."
    withheld = "The comparison with today's rule is withheld from this copy."
    stand_in = "" if name == "current" else words.say(withheld if "current" in record.policies else absent)
    return joined("" if "saving" in shown else claim, stand_in)


def _at_face_value(record: Record, words: PageWords) -> str:
    if (compared := baseline(record)) is None or is_todays_rule(record) or not compared[2].value:
        return ""
    loses, size = magnitude(compared[2])
    saving = "At face value this rule would seem to save {size:per_row} against {other:policy}."
    loss = "At face value this rule would seem to lose {size:per_row} against {other:policy}."
    return words.say(loss if loses else saving, size=size, other=compared[0])


def _alternative(record: Record, words: PageWords) -> str:
    bayes = record.policies.get("bayes")
    if bayes is None or bayes.difference is None:
        return ""
    return say_saving(tr("A rule based on the costs"), bayes.difference.negated(), words.policy("current"), words)


def _without_outcomes(record: Record, words: PageWords) -> str:
    unmeasured = words.say("No outcome is known yet, so the cost and the saving cannot be measured.")
    if record.rows.unlabelled < record.rows.test:
        unmeasured = words.say("The cost is {cost:per_row}.", cost=record.policies["audited"].cost)
    if record.decision.candidates and (expected := expected_yield(record.decision.forecast, words)):
        return joined(unmeasured, expected)
    if (estimated := record.outcomes.estimated_cost) is None:
        return joined(unmeasured, outlook(record, words))
    gain = "The predictions alone suggest a gain of {amount:number.2:each}."
    cost = "The predictions alone suggest a cost of {amount:number.2:each}."
    return joined(unmeasured, words.say(gain if estimated < 0 else cost, amount=abs(estimated)), outlook(record, words))


def _lasting_breaches(record: Record, words: PageWords) -> str:
    if not (found := breaches(record, words)):
        return ""
    how_many = words.say_counted(
        "Across reviews, {n} limit has a lasting breach.",
        "Across reviews, {n} limits have a lasting breach.",
        len(found),
    )
    return joined(how_many, *found[:MOST_LEADING])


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
    alert = words.say("The alert “{id}”", id=trigger.alert_id) if trigger.alert_id else tr("An alert")
    started = "{alert} started this audit: {note}" if trigger.note else "{alert} started this audit."
    return sentence(words.say(started, alert=alert, note=trigger.note))


def _proposal(record: Record, words: PageWords) -> str:
    if record.proposal is None:
        return refit_withheld(record, words)
    claim = say_saving(tr("The refit"), record.proposal.saving, words.policy("audited"), words)
    return joined(words.say("A refit on fresh data is proposed."), claim)
