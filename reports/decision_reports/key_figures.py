"""The three large figures of the first screen."""

import math
from dataclasses import dataclass

from decision_lib.record import Record
from decision_lib.record.figures import Estimate
from decision_lib.text.numerals import interval, value
from decision_reports.comparing import baseline, cost_where_logged, is_todays_rule, magnitude, sign
from decision_reports.evidence import doubt
from decision_reports.words import PageWords, capital

_WORKLOADS = {
    "reject_rate": "Deferred, not decided by the model",
    "action_rate": "Acted on",
    "service_level": "Need met in full",
    "error_rate": "Decided wrongly",
}


@dataclass(frozen=True)
class KeyFigure:
    id: str
    label: str
    value: str
    unit: str
    detail: str
    context: str = ""
    """What to hold the figure against."""
    tone: str = ""


def key_figures(record: Record, words: PageWords) -> tuple[KeyFigure, ...]:
    return tuple(filter(None, (_saving(record, words), _cost(record, words), _workload(record, words))))


def _between(estimate: Estimate, words: PageWords, *, rate: bool = False) -> str:
    if estimate.bounds_only:
        return words.say("Bounds only: some outcomes could not be seen")
    ends = interval(estimate, rate=rate)
    return words.say("Likely range {ends}", ends=ends) if ends else capital(estimate.reason or "")


def _today(record: Record, key: str, words: PageWords, *, negated: bool = False) -> str:
    today: Estimate | None = getattr(record.policies.get("current"), key, None)
    if today is None or today.value is None or is_todays_rule(record):
        return ""
    figure = value(today.negated() if negated else today, rate=key != "cost")
    if not (logged := cost_where_logged(record)):
        return words.say("With today's rule: {figure}", figure=figure)
    if key != "cost":
        return words.say("With today's rule, where it was logged: {figure}", figure=figure)
    both = "On the {n:rows} with a logged action: {own}, against {figure} with today's rule"
    return words.say(both, n=logged.n, own=value(logged.negated() if negated else logged), figure=figure)


def _cost(record: Record, words: PageWords) -> KeyFigure | None:
    gains, cost = magnitude(record.policies["audited"].cost)
    if cost.value is None:
        return None
    label = "Gain with this rule" if gains else "Cost with this rule"
    if doubt(record, words):
        label = "Gain at face value, in doubt" if gains else "Cost at face value, in doubt"
    today = _today(record, "cost", words, negated=gains)
    return KeyFigure("cost", label, value(cost), words.each, _between(cost, words), today)


def _saving(record: Record, words: PageWords) -> KeyFigure | None:
    if (compared := baseline(record)) is None or not compared[2].value or doubt(record, words):
        return None
    loses, saving = magnitude(compared[2])
    key, label = ("loss", "Loss against {other:policy}") if loses else ("saving", "Saving against {other:policy}")
    label = words.say(label, other=compared[0])
    unsure = "It may be a saving or a loss" if saving.bounds_only else "The difference could be chance"
    context, tone = ("", key) if sign(saving) else (words.say(unsure), "")
    return KeyFigure(key, label, value(saving), words.each, _between(saving, words), context, tone)


def _workload(record: Record, words: PageWords) -> KeyFigure | None:
    """Pick the one rate that says most about living with the rule."""
    if record.policies["audited"].actions:
        return _tiers(record, words)
    for key, label in _WORKLOADS.items():
        rate: Estimate | None = getattr(record.policies["audited"], key)
        if rate and rate.value is not None and (rate.value or key != "reject_rate"):
            detail, today = _between(rate, words, rate=True), _today(record, key, words)
            return KeyFigure(key, label, value(rate, rate=True), words.say("of {rows}"), detail, today)
    return None


def _tiers(record: Record, words: PageWords) -> KeyFigure:
    """Lead with the rarest action that is taken at all, which is as a rule the dearest."""
    counts, today = record.policies["audited"].actions, record.policies.get("current")
    lead = min(counts, key=lambda action: counts[action] or math.inf)
    others = [
        words.say("“{action:action}”: {n:,}", action=action, n=n) for action, n in counts.items() if action != lead
    ]
    context = (
        words.say("With today's rule: {n:,}", n=today.actions[lead]) if today and not is_todays_rule(record) else ""
    )
    label = words.say("Given “{action:action}”", action=lead)
    return KeyFigure(
        "tiers", label, f"{counts[lead]:,}", words.say("{n:noun}", n=counts[lead]), " · ".join(others), context
    )
