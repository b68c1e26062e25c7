"""The three large figures of the first screen."""

import math
from dataclasses import dataclass

from decision_lib.core.said import tr
from decision_lib.record import Record
from decision_lib.record.figures import Estimate
from decision_lib.text.numerals import interval, value, why_undefined
from decision_lib.text.words import capital
from decision_reports.comparing import baseline, cost_where_logged, is_todays_rule, magnitude, saving_in_all, sign
from decision_reports.evidence import doubt
from decision_reports.words import PageWords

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

    @property
    def metric(self) -> str:
        return "saving" if self.id == "loss" else self.id


def key_figures(record: Record, words: PageWords) -> tuple[KeyFigure, ...]:
    return tuple(filter(None, (_saving(record, words), _cost(record, words), _workload(record, words))))


def _between(estimate: Estimate, words: PageWords, *, rate: bool = False) -> str:
    if estimate.bounds_only:
        return words.say("Bounds only: some outcomes could not be seen")
    ends = interval(estimate, rate=rate)
    return words.say("Likely range {ends}", ends=ends) if ends else capital(why_undefined(estimate))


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
    return KeyFigure("cost", tr(label), value(cost), words.each, _between(cost, words), today)


def _saving(record: Record, words: PageWords) -> KeyFigure | None:
    if (compared := baseline(record)) is None or not compared[2].value or doubt(record, words):
        return None
    loses, saving = magnitude(compared[2])
    key, label = ("loss", "Loss against {other:policy}") if loses else ("saving", "Saving against {other:policy}")
    label = words.say(label, other=compared[0])
    unsure = "It may be a saving or a loss" if saving.bounds_only else "The difference could be chance"
    context, tone = (saving_in_all(record, words), key) if sign(saving) else (words.say(unsure), "")
    return KeyFigure(key, label, value(saving), words.each, _between(saving, words), context, tone)


def _workload(record: Record, words: PageWords) -> KeyFigure | None:
    """Pick the one rate that says most about living with the rule."""
    if record.policies["audited"].actions:
        return _tiers(record, words)
    for key, label in _WORKLOADS.items():
        rate: Estimate | None = getattr(record.policies["audited"], key)
        if rate and rate.value is not None and (rate.value or key != "reject_rate"):
            detail, today = _between(rate, words, rate=True), _today(record, key, words)
            return KeyFigure(key, tr(label), value(rate, rate=True), words.say("of {rows}"), detail, today)
    return None


def _tiers(record: Record, words: PageWords) -> KeyFigure:
    """Lead with the rarest action that is taken at all, which is as a rule the dearest."""
    audited, today = record.policies["audited"], record.policies.get("current")
    sizes = audited.action_shares or audited.actions
    lead = min(sizes, key=lambda action: sizes[action] or math.inf)
    others = " · ".join(
        f"“{words.action(action)}”: {words.given(audited, action)}" for action in sizes if action != lead
    )
    context = ""
    if today and not is_todays_rule(record):
        context = words.say("With today's rule: {figure}", figure=words.given(today, lead))
    label = words.say("Given “{action:action}”", action=lead)
    unit = words.say("of {rows}" if words.weighted and audited.action_shares else "{n:noun}", n=audited.actions[lead])
    return KeyFigure("tiers", label, words.given(audited, lead), unit, others, context)
